"""What a step has to tell the user. Only the entry points print it."""

from typing import NamedTuple


class Message(NamedTuple):
    severity: str  # "error", "warning", or "" for a plain notice
    text: str
    lines: tuple[str, ...] = ()  # that can be pasted into a shell
    only_fails: bool = False  # the command would fail, and do no harm
    policy: bool = False  # so no setting lets the command run
