"""What differs between two plans, as values that a report may hold. No sensitive value gets this far."""

from enum import Enum, auto
from typing import NamedTuple

from tfwrap.rehearsal.plans import CREATE, DESTROY, REPLACE, UPDATE

_GRAVEST_FIRST = (DESTROY, REPLACE, "forget", "fail", UPDATE, CREATE)


class ValueKind(Enum):
    PUBLIC = auto()  # true, false or null
    PRIVATE = auto()  # any other value that nothing marks as sensitive
    SENSITIVE = auto()
    UNKNOWN = auto()  # until `apply`
    ABSENT = auto()  # the list or the map has no such element


class Value(NamedTuple):
    kind: ValueKind
    text: str = ""  # as JSON; only a public or a private value has it


class MapKey(NamedTuple):
    """A step of a path that the user chose, and not the provider's schema. It is as private as a value."""

    text: str | None  # None if it is sensitive


ValuePath = tuple[str | int | MapKey, ...]


class Aspect(Enum):
    """What differs at a path."""

    VALUE = auto()
    ORDER = auto()  # of a list's elements
    LAYOUT = auto()  # of a JSON document that means the same
    SENSITIVITY = auto()
    NOTHING = auto()  # the values are the same, and only the candidate takes them to force a replacement


class ValueChange(NamedTuple):
    path: ValuePath  # it starts with an attribute's name, which for an output is "value"
    old: Value  # what the baseline would leave there
    new: Value
    forces_replacement: bool = False
    aspect: Aspect = Aspect.VALUE


class Difference(NamedTuple):
    address: str
    current_action: str
    candidate_action: str
    # Top-level names. Computed values that only become unknown are left out, unless nothing else differs.
    attributes: tuple[str, ...]
    only_sensitivity: bool = False
    changes: tuple[ValueChange, ...] = ()
    moved_from: str = ""  # the baseline's address, if it has another
    reason: str = ""  # the binary's word for why the candidate chose its action, such as "replace_by_triggers"

    @property
    def verb(self) -> str:
        """The candidate's action without its manner, such as "replace" for "replace, creating first"."""
        return verb_of(self.candidate_action)

    @property
    def gravity(self) -> int:
        """A sort key, by which destruction comes first."""
        return _GRAVEST_FIRST.index(self.verb) if self.verb in _GRAVEST_FIRST else len(_GRAVEST_FIRST)


class AddressChange(NamedTuple):
    old: str
    new: str


def verb_of(action: str) -> str:
    verb, _, _ = action.partition(", ")
    return verb
