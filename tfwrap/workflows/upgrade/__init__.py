"""`tfwrap upgrade`: which roots move together, how far, and the writing of the files."""
