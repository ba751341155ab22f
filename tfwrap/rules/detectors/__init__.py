"""Triggers that need more than a pattern.

`detector = "file.function"` in a rule names a function here. It takes a `Context` and yields a `Hit` for each
place. It reads files and variables only through `context.world`, so that the warm path sees them change.
"""
