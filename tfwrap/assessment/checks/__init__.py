"""The checks of a move. Each gives reasons, and none knows what overrules them."""
