"""Which release runs."""
