"""Errors, versions, settings, recorded reads and caches."""
