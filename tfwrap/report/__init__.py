"""Findings as people and other programs read them. Each format is a file."""
