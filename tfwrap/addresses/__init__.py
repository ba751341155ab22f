"""Addresses on a command line: left alone, repaired, or refused with suggestions.

docs/reference/addresses.md has the laws.
"""
