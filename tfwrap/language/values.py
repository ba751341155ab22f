"""Values that are plainly known before anything runs, and the few functions that produce instance keys."""

from collections.abc import Callable, Iterable
from typing import Any

MAX_ITEMS = 100_000


class _Unknown:
    def __repr__(self) -> str:
        return "UNKNOWN"


UNKNOWN = _Unknown()  # may also stand inside a collection whose keys or length are known


class NotKnown(Exception):
    """Raised where a value is needed and there is none."""


class Items(list[Any]):
    def __init__(self, kind: str | None, items: Iterable[Any] = ()) -> None:
        super().__init__(items)
        self.kind = kind  # tuple, list or set; None when we cannot tell which


class Members(dict[str, Any]):
    def __init__(self, kind: str | None, members: Iterable[tuple[str, Any]] = ()) -> None:
        super().__init__(members)
        self.kind = kind  # object or map; None when we cannot tell which


def from_plain(value: Any) -> Any:
    if isinstance(value, list):
        return Items("tuple", map(from_plain, value))
    if isinstance(value, dict):
        return Members("object", ((key, from_plain(item)) for key, item in value.items()))
    return value


def kind_of(value: Any) -> str | None:
    if isinstance(value, Items | Members):
        return value.kind
    return {str: "string", bool: "bool", int: "number", float: "number"}.get(type(value))


def wholly_known(value: Any) -> bool:
    pending, seen = [value], set()
    while pending:
        value = pending.pop()
        if value is UNKNOWN:
            return False
        if isinstance(value, Items | Members) and id(value) not in seen:
            seen.add(id(value))
            pending += value.values() if isinstance(value, Members) else value
    return True


def as_string(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return value
    if isinstance(value, int | float) and value == int(value):
        return str(int(value))
    raise NotKnown


def as_number(value: Any) -> int | float:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        raise NotKnown
    number = float(value)
    if not abs(number) < 2**53:
        raise NotKnown
    return int(number) if number.is_integer() else number


def as_bool(value: Any) -> bool:
    if value is True or value is False:
        return value
    if value in ("true", "false"):
        return bool(value == "true")
    raise NotKnown


def as_items(value: Any) -> Items:
    if not isinstance(value, Items):
        raise NotKnown
    return value


def as_members(value: Any) -> Members:
    if not isinstance(value, Members):
        raise NotKnown
    return value


def equal(left: Any, right: Any) -> bool:
    if left is UNKNOWN or right is UNKNOWN:
        raise NotKnown
    if isinstance(left, Items | Members) and isinstance(right, Items | Members):
        raise NotKnown  # it depends on their exact types
    return kind_of(left) == kind_of(right) and bool(left == right)


def _unified(items: Iterable[Any]) -> list[Any]:
    """The elements of a list, set or map share a type, so numbers among strings become strings."""
    items = list(items)
    if any(isinstance(item, str) for item in items):
        return [item if item is None or item is UNKNOWN else as_string(item) for item in items]
    return items


def to_set(value: Any) -> Items:
    items = _unified(as_items(value))
    if not all(isinstance(item, str | int | float) for item in items):
        raise NotKnown
    return Items("set", sorted(set(items)))


def _to_map(value: Any) -> Members:
    return Members("map", zip(as_members(value), _unified(value.values()), strict=True))


def _flatten(value: Any, into: Items) -> Items:
    for item in as_items(value):
        if item is UNKNOWN or len(into) > MAX_ITEMS:
            raise NotKnown
        if isinstance(item, Items):
            _flatten(item, into)
        else:
            into.append(item)
    return into


def _concat(*lists: Any) -> Items:
    items = [item for each in lists for item in as_items(each)]
    kinds = {each.kind for each in lists}
    return Items("tuple", items) if "tuple" in kinds else Items("list" if kinds == {"list"} else None, _unified(items))


def _length(value: Any) -> int:
    if isinstance(value, Items | Members) or (isinstance(value, str) and value.isascii()):
        return len(value)
    raise NotKnown


def _range(*bounds: Any) -> Items:
    numbers = range(*map(as_number, bounds))  # type: ignore[arg-type]
    if not 0 < len(numbers) <= 1024 and bounds != (0,):  # an empty one here may count downwards there
        raise NotKnown
    return Items("list", numbers)


def _ascii(value: Any) -> str:
    if not as_string(value).isascii():
        raise NotKnown
    return as_string(value)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "concat": _concat,
    "contains": lambda items, wanted: any(equal(item, wanted) for item in as_items(items)),
    "flatten": lambda value: _flatten(value, Items("tuple")),
    "keys": lambda value: Items({"map": "list", "object": "tuple"}.get(value.kind), sorted(as_members(value))),
    "length": _length,
    "lookup": lambda members, key, *default: as_members(members).get(as_string(key), *default or [UNKNOWN]),
    "lower": lambda value: _ascii(value).lower(),
    "merge": lambda *maps: Members(None, (m for each in maps if each is not None for m in as_members(each).items())),
    "nonsensitive": lambda value: value,
    "range": _range,
    "sensitive": lambda value: value,
    "setunion": lambda *sets: to_set(_concat(*sets)),
    "tolist": lambda value: Items("list", _unified(as_items(value))),
    "tomap": _to_map,
    "tonumber": as_number,
    "toset": to_set,
    "tostring": as_string,
    "upper": lambda value: _ascii(value).upper(),
    "values": lambda value: Items(
        {"map": "list", "object": "tuple"}.get(value.kind), (value[key] for key in sorted(as_members(value)))
    ),
    "zipmap": lambda keys, items: Members(None, zip(map(as_string, as_items(keys)), as_items(items), strict=True)),
}
