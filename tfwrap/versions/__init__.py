"""What can move, where it is written, and the files in which it has moved."""
