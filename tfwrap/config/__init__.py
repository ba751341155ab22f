"""The module tree, as facts with file and line."""
