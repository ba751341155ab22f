"""The failures that are shown to the user as one message, with no traceback."""


class TfwrapError(Exception):
    """Says what happened, where, and what to do next."""


class UsageError(TfwrapError):
    """A `tfwrap` command was given something that it cannot use."""


class Unreachable(TfwrapError):
    """A release server did not give a usable answer."""


class NotFound(Unreachable):
    """A release server answered that it has no such file."""
