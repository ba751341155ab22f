"""Judging a change that someone else made: which versions it moves since a git revision, and what they do."""
