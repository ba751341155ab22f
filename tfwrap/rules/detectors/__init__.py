"""Triggers that need more than a pattern.

`detector = "file.function"` in a rule names a function here, which has that rule's name. It takes a `Context` and
yields a `Hit` for each place. docs/built-in-rules.md says how to write one.
"""
