"""`tfwrap explain`: which known fault an error comes from."""
