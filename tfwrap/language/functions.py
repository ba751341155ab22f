"""The built-in functions that instance keys and conditions are commonly made with.

Each takes values and gives one. It raises NotKnown for whatever the binary would refuse, and wherever releases differ.
"""

import re
from collections.abc import Callable
from itertools import product
from math import prod

from tfwrap.language.literals import normalized
from tfwrap.language.unify import unify
from tfwrap.language.values import (
    MAX_ITEMS,
    UNKNOWN,
    Items,
    Kind,
    Members,
    NotKnown,
    Value,
    as_bool,
    as_integer,
    as_items,
    as_members,
    as_number,
    as_string,
    equal,
    is_convertible,
    kind_of,
    set_of,
)

Arguments = list[Value]
_MAX_RANGE = 1024
_FORMAT_VERB = r"%(%|s|v|(?:0[1-9])?d)?"
_SEQUENCE_OF = {Kind.MAP: Kind.LIST, Kind.OBJECT: Kind.TUPLE, None: None}


def _exactly(count: int, arguments: Arguments) -> Arguments:
    if len(arguments) != count:
        raise NotKnown
    return arguments


def _ordered(value: Value) -> Items:
    items = as_items(value)
    if items.kind is Kind.SET:
        raise NotKnown
    return items


def _ascii(value: Value) -> str:
    """Return a string if it is ASCII. Beyond that, what a letter is depends on each side's Unicode tables."""
    text = as_string(value)
    if not text.isascii():
        raise NotKnown
    return text


def _of_one_type(value: Value) -> list[Value]:
    items = as_items(value)
    return list(items) if items.kind in (Kind.LIST, Kind.SET) else unify(items)


def to_list(value: Value) -> Value:
    return Items(Kind.LIST, _of_one_type(value))


def to_set(value: Value) -> Value:
    return set_of(_of_one_type(value))


def to_map(value: Value) -> Value:
    members = as_members(value)
    if members.kind is Kind.MAP:
        return members
    return Members(Kind.MAP, zip(members, unify(members.values()), strict=True))


def _coalesce(arguments: Arguments) -> Value:
    """Evaluate `coalesce`. Collections are unknown, as the binary passes over one that it fails to convert."""
    for value in unify(arguments):
        if isinstance(value, Items | Members):
            break
        if value is not None and value != "":
            return value
    raise NotKnown


def _compact(value: Value) -> Value:
    texts = [as_string(item) for item in as_items(value) if item is not None]
    return Items(Kind.LIST, filter(None, texts))


def _concat(arguments: Arguments) -> Value:
    sequences = [_ordered(argument) for argument in arguments]
    if not sequences or sum(map(len, sequences)) > MAX_ITEMS:
        raise NotKnown
    kinds = {sequence.kind for sequence in sequences}
    items = [item for sequence in sequences for item in sequence]
    if Kind.TUPLE in kinds:
        return Items(Kind.TUPLE, items)
    if None in kinds:
        return Items(None, (_converted_or_not(item) for item in items))
    # Lists whose types cannot be unified give a tuple.
    lists = unify(sequences)
    return Items(Kind.LIST, (item for sequence in lists for item in as_items(sequence)))


def _converted_or_not(value: Value) -> Value:
    kept, _ = unify([value, UNKNOWN])
    return kept


def _contains(arguments: Arguments) -> Value:
    items, wanted = _exactly(2, arguments)
    if wanted is None:
        raise NotKnown
    return any(equal(item, wanted) for item in as_items(items))


def _distinct(value: Value) -> Value:
    items = _of_one_type(value)
    set_of(items)  # which refuses what cannot be compared plainly
    return Items(Kind.LIST, dict.fromkeys(items))


def _element(arguments: Arguments) -> Value:
    sequence, index = _exactly(2, arguments)
    items = _ordered(sequence)
    if not items or not 0 <= as_integer(index) < 2**31:
        raise NotKnown
    return items[as_integer(index) % len(items)]


def _flatten(value: Value) -> Value:
    flat = Items(Kind.TUPLE)
    pending = as_items(value)[::-1]
    for _ in range(2 * MAX_ITEMS):
        if not pending:
            return flat
        item = pending.pop()
        if item is UNKNOWN or item is None:
            break
        if isinstance(item, Items):
            pending += reversed(item)
        else:
            flat.append(item)
        if len(pending) > MAX_ITEMS:
            break
    raise NotKnown


def _format(arguments: Arguments) -> Value:
    if not arguments:
        raise NotKnown
    template, *unused = arguments

    def filled(match: re.Match[str]) -> str:
        verb = match.group(1)
        if verb == "%":
            return "%"
        if verb is None or not unused:
            raise NotKnown
        value = unused.pop(0)
        if verb.endswith("d"):
            return format(as_integer(value), verb)
        if verb == "v" and kind_of(value) is Kind.NUMBER and abs(as_integer(value)) >= 10**6:
            raise NotKnown  # it may be written with an exponent
        return as_string(value)

    text = re.sub(_FORMAT_VERB, filled, as_string(template))
    if unused:
        raise NotKnown
    return normalized(text)


def _join(arguments: Arguments) -> Value:
    separator, sequence = _exactly(2, arguments)
    return joined([as_string(item) for item in as_items(sequence)], as_string(separator))


def joined(texts: list[str], separator: str = "") -> str:
    if sum(map(len, texts)) + len(separator) * len(texts) > MAX_ITEMS:
        raise NotKnown
    return normalized(separator.join(texts))


def _keys(value: Value) -> Value:
    members = as_members(value)
    return Items(_SEQUENCE_OF[members.kind], sorted(members))


def _values(value: Value) -> Value:
    members = as_members(value)
    return Items(_SEQUENCE_OF[members.kind], (members[key] for key in sorted(members)))


def _length(value: Value) -> Value:
    if isinstance(value, Items | Members):
        return len(value)
    if isinstance(value, str):
        return len(_ascii(value).replace("\r\n", "\n"))  # which is one character there
    raise NotKnown


def _lookup(arguments: Arguments) -> Value:
    match arguments:
        case [Members() as members, key] | [Members() as members, key, _] if as_string(key) in members:
            return members[as_string(key)]
        case [Members(kind=Kind.OBJECT), _, default]:
            return default
        case [Members(kind=Kind.MAP) as members, _, str() | None as default] if members:
            # The default takes the type of the map's elements.
            if default is None or any(isinstance(member, str) for member in members.values()):
                return default
        case [Members(), _, None]:
            return None
        case [Members(), _, Items() | Members() as default] if not default:
            return type(default)(None)
        case [Members(), _, str() as default] if not is_convertible(default):
            return default
    raise NotKnown


def _merge(arguments: Arguments) -> Value:
    maps = [as_members(argument) for argument in arguments if argument is not None]
    if not maps:
        raise NotKnown
    merged = Members(Kind.OBJECT if any(each.kind is Kind.OBJECT for each in maps) else None)
    for each in maps:
        merged.update(each)
    return merged


def _numbers(arguments: Arguments) -> list[int | float]:
    if not arguments:
        raise NotKnown
    return [as_number(argument) for argument in arguments]


def _range(arguments: Arguments) -> Value:
    match [as_integer(argument) for argument in arguments]:
        case [end]:
            start, step = 0, 1 if end >= 0 else -1
        case [start, end]:
            step = 1 if end >= start else -1
        case [start, end, step] if step and (end - start) * step >= 0:
            pass
        case _:
            raise NotKnown
    if abs(end - start) > abs(step) * _MAX_RANGE:
        raise NotKnown
    return Items(Kind.LIST, range(start, end, step))


def _replace(arguments: Arguments) -> Value:
    text, old, new = map(as_string, _exactly(3, arguments))
    if not old or (old.startswith("/") and old.endswith("/") and len(old) > 1):  # a regular expression
        raise NotKnown
    return joined(text.split(old), new)


def _set_product(arguments: Arguments) -> Value:
    """Evaluate `setproduct` on sequences.

    With a set among them the result is a set of tuples, whose order is not plain.
    """
    factors = [_ordered(argument) for argument in arguments]
    if len(factors) < 2 or any(factor.kind is None for factor in factors) or prod(map(len, factors)) > MAX_ITEMS:
        raise NotKnown
    combinations = product(*map(_of_one_type, factors))
    return Items(Kind.LIST, (Items(Kind.TUPLE, combination) for combination in combinations))


def _sets_of_one_type(arguments: Arguments) -> list[Items]:
    sets = [to_set(argument) for argument in arguments]
    texts = all(isinstance(item, str) for each in sets for item in as_items(each))
    return [as_items(each) for each in (sets if texts else unify(sets))]


def _set_subtract(arguments: Arguments) -> Value:
    kept, removed = _sets_of_one_type(_exactly(2, arguments))
    return set_of(set(kept) - set(removed))


def _set_union(arguments: Arguments) -> Value:
    if not arguments:
        raise NotKnown
    return set_of(item for each in _sets_of_one_type(arguments) for item in each)


def _slice(arguments: Arguments) -> Value:
    sequence, start, end = _exactly(3, arguments)
    items = _ordered(sequence)
    if not 0 <= as_integer(start) <= as_integer(end) <= len(items):
        raise NotKnown
    return Items(items.kind, items[as_integer(start) : as_integer(end)])


def _split(arguments: Arguments) -> Value:
    separator, text = map(_ascii, _exactly(2, arguments))
    return Items(Kind.LIST, text.split(separator) if separator else text)


def _to_number(value: Value) -> Value:
    return None if value is None else as_number(value)


def _zipmap(arguments: Arguments) -> Value:
    keys, sequence = _exactly(2, arguments)
    items = _ordered(sequence)
    if len(as_items(keys)) != len(items):
        raise NotKnown
    kind = {Kind.LIST: Kind.MAP, Kind.TUPLE: Kind.OBJECT}.get(items.kind) if items.kind else None
    return Members(kind, zip(map(as_string, as_items(keys)), items, strict=True))


_OF_ONE_ARGUMENT: dict[str, Callable[[Value], Value]] = {
    "compact": _compact,
    "distinct": _distinct,
    "flatten": _flatten,
    "keys": _keys,
    "length": _length,
    "lower": lambda value: _ascii(value).lower(),
    "nonsensitive": lambda value: value,
    "sensitive": lambda value: value,
    "tobool": as_bool,
    "tolist": to_list,
    "tomap": to_map,
    "tonumber": _to_number,
    "toset": to_set,
    "tostring": as_string,
    "trimspace": lambda value: _ascii(value).strip(" \t\n\r\f\v"),
    "upper": lambda value: _ascii(value).upper(),
    "values": _values,
}
_OF_SEVERAL_ARGUMENTS: dict[str, Callable[[Arguments], Value]] = {
    "coalesce": _coalesce,
    "concat": _concat,
    "contains": _contains,
    "element": _element,
    "format": _format,
    "join": _join,
    "lookup": _lookup,
    "max": lambda arguments: max(_numbers(arguments)),
    "merge": _merge,
    "min": lambda arguments: min(_numbers(arguments)),
    "range": _range,
    "replace": _replace,
    "setproduct": _set_product,
    "setsubtract": _set_subtract,
    "setunion": _set_union,
    "slice": _slice,
    "split": _split,
    "zipmap": _zipmap,
}


def is_known(name: str) -> bool:
    return name in _OF_ONE_ARGUMENT or name in _OF_SEVERAL_ARGUMENTS


def call(name: str, arguments: Arguments) -> Value:
    if name in _OF_SEVERAL_ARGUMENTS:
        return _OF_SEVERAL_ARGUMENTS[name](arguments)
    [argument] = _exactly(1, arguments)
    return _OF_ONE_ARGUMENT[name](argument)
