"""`tfwrap rehearse`: which versions a change has moved, and which of them are to blame."""
