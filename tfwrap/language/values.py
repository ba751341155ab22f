"""Values that are plainly known before anything runs. Each is right or unknown, never a guess."""

from collections.abc import Iterable
from enum import Enum, StrEnum
from typing import Final, TypeAlias

from tfwrap.language.literals import MAX_DIGITS, normalized, number
from tfwrap.language.syntax import Scalar

MAX_ITEMS = 100_000  # in one collection or string
_MAX_STEPS = 200_000  # for one value, with everything that it refers to
_LARGEST_NUMBER = 10**MAX_DIGITS


class Kind(StrEnum):
    STRING = "string"
    NUMBER = "number"
    BOOL = "bool"
    TUPLE = "tuple"
    LIST = "list"
    SET = "set"
    OBJECT = "object"
    MAP = "map"


class Unknown(Enum):
    UNKNOWN = "unknown"

    def __repr__(self) -> str:
        return self.name


UNKNOWN: Final = Unknown.UNKNOWN  # may also stand inside a collection whose keys or length are known
Value: TypeAlias = "Scalar | Items | Members | Unknown"


class NotKnown(Exception):
    """A value is needed and there is none: it is not known yet, or the binary would refuse the expression."""


class Absent(NotKnown):
    """An attribute or an element is known not to exist, which is an error that `try` catches."""


class Budget:
    """Nested loops can ask for more work than any person would wait for."""

    def __init__(self) -> None:
        self._steps = 0

    def renew(self) -> None:
        self._steps = 0

    def spend(self) -> None:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise NotKnown


class Items(list[Value]):
    """A tuple, a list or a set. Its kind is None when we cannot tell which."""

    __slots__ = ("kind",)

    def __init__(self, kind: Kind | None, items: Iterable[Value] = ()) -> None:
        super().__init__(items)
        self.kind = kind


class Members(dict[str, Value]):
    """An object or a map. Its kind is None when we cannot tell which."""

    __slots__ = ("kind",)

    def __init__(self, kind: Kind | None, members: Iterable[tuple[str, Value]] = ()) -> None:
        super().__init__(members)
        self.kind = kind


def from_plain(plain: object) -> Value:
    """Convert what a JSON decoder gives into a value."""
    if isinstance(plain, str):
        return normalized(plain)
    if isinstance(plain, list):
        return Items(Kind.TUPLE, map(from_plain, plain))
    if isinstance(plain, dict):
        return Members(Kind.OBJECT, zip(map(normalized, plain), map(from_plain, plain.values()), strict=True))
    if plain is None or isinstance(plain, int | float):
        return plain
    return UNKNOWN


def kind_of(value: object) -> Kind | None:
    match value:
        case Items() | Members():
            return value.kind
        case str():
            return Kind.STRING
        case bool():
            return Kind.BOOL
        case int() | float():
            return Kind.NUMBER
    return None


def elements(collection: Items | Members) -> Iterable[Value]:
    return collection.values() if isinstance(collection, Members) else collection


def wholly_known(value: Value) -> bool:
    pending = [value]
    seen = set()  # one collection may stand in many places
    while pending:
        value = pending.pop()
        if value is UNKNOWN:
            return False
        if isinstance(value, Items | Members) and id(value) not in seen:
            seen.add(id(value))
            pending += elements(value)
    return True


def as_string(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float) and "e" not in str(value):  # the binary writes no exponent
        return str(value)
    raise NotKnown


def as_number(value: object) -> int | float:
    if isinstance(value, str):
        value = number(value)
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < _LARGEST_NUMBER:
        raise NotKnown
    return value


def as_integer(value: object) -> int:
    amount = as_number(value)
    if not isinstance(amount, int):
        raise NotKnown
    return amount


def as_bool(value: object) -> bool:
    if isinstance(value, bool):
        return value
    if value in ("true", "false"):
        return value == "true"
    raise NotKnown


def is_convertible(text: str) -> bool:
    """Whether the binary may take a string for a number or a bool, where one of those is wanted."""
    unsigned = text.lstrip("+-.")
    return unsigned[:1].isdigit() or unsigned.lower() in ("true", "false", "inf")


def as_items(value: object) -> Items:
    if not isinstance(value, Items):
        raise NotKnown
    return value


def as_members(value: object) -> Members:
    if not isinstance(value, Members):
        raise NotKnown
    return value


def attribute(source: Value, name: str) -> Value:
    if source is None or (isinstance(source, Members) and name not in source):
        raise Absent
    return as_members(source)[name]


def equal(left: Value, right: Value) -> bool:
    if left is UNKNOWN or right is UNKNOWN:
        raise NotKnown
    if isinstance(left, Items | Members) and isinstance(right, Items | Members):
        raise NotKnown  # it depends on their exact types
    return kind_of(left) == kind_of(right) and left == right


def set_of(items: Iterable[Value]) -> Items:
    """Make a set of strings, numbers or bools, which must have one type. Any other set has no plain order."""
    unique = set()
    for item in items:
        if not isinstance(item, str | int | float):
            raise NotKnown
        unique.add(item)
    return Items(Kind.SET, sorted(unique))
