"""Addresses on a command line: left alone, repaired, or refused with suggestions. docs/addresses.md has the laws."""
