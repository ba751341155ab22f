"""What a command asks of an address, and what is decided about it."""

from enum import StrEnum
from typing import NamedTuple

from tfwrap.objects.address import Address


class Role(NamedTuple):
    instance: bool = False  # one resource instance, not a module or a whole resource
    several: bool = False  # it may be given more than once, so a list or a pattern can stand for it
    from_state: bool = False  # the command looks only in the state
    from_configuration: bool = False  # it looks only in the configuration, as `import` does
    excludes: bool = False
    destroys: bool = False
    untaints: bool = False


class Action(StrEnum):
    KEEP = "keep"
    REWRITE = "rewrite"
    EXPAND = "expand"  # it is a pattern, or a list that holds one
    WARN = "warn"  # and run as typed
    STOP = "stop"


class Ruling(NamedTuple):
    action: Action
    addresses: tuple[Address, ...] = ()  # what it was read as
    problem: str = ""
    advice: str = "did you mean:"  # introduces the suggestions
    suggestions: tuple[Address | str, ...] = ()  # a string is a pattern
    invalid: bool = False  # the binary would refuse it, rather than do nothing
    matches: tuple[Address, ...] = ()  # what a pattern matched, instance by instance
    lacks_state: bool = False  # it stops only because the state could not be read


def stop(problem: str, *, invalid: bool) -> Ruling:
    return Ruling(Action.STOP, problem=problem, invalid=invalid)
