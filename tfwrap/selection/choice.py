"""A chosen release, with why it was chosen."""

from enum import Enum, auto
from typing import NamedTuple

from tfwrap.base.versions import Version
from tfwrap.binaries.store import Binary
from tfwrap.selection.objections import Objection
from tfwrap.selection.request import Request


class Origin(Enum):
    """The step that decided a release."""

    EXACT_PIN = auto()
    SYSTEM_PIN = auto()
    SAVED_PLAN = auto()
    EXACT_LIMIT = auto()
    LOCK = auto()
    REMEMBERED = auto()
    DEFAULT = auto()
    PATH = auto()
    STATE = auto()
    FIRST_CHOICE = auto()
    UPGRADE = auto()  # by `tfwrap upgrade`


class Candidate(NamedTuple):
    version: Version
    origin: Origin
    source: str  # the file and line, the variable, or a few words
    binary: Binary | None = None  # when it is one binary, and not just a release


class PassedOver(NamedTuple):
    candidate: Candidate
    objections: tuple[Objection, ...]


class Choice(NamedTuple):
    version: Version
    origin: Origin
    source: str
    binary: Binary | None
    request: Request
    passed_over: tuple[PassedOver, ...] = ()
    flaws: tuple[Objection, ...] = ()  # that it has, because nothing better is allowed
    unlisted: str = ""  # why only the releases on this machine were considered
    unobtainable: str = ""  # the pin's first value, when a later one was used
    limits_set_aside: bool = False  # nothing meets them, and this command does not enforce them


def chosen(candidate: Candidate, request: Request) -> Choice:
    return Choice(candidate.version, candidate.origin, candidate.source, candidate.binary, request)
