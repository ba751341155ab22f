"""What values become where they must share a type: in a list, set or map, or as the branches of a conditional.

Numbers and bools among strings become strings, at any depth. A null or an unknown value has a type that we do not
track, so beside one, whatever such a conversion could change becomes unknown.
"""

from collections.abc import Iterable
from itertools import islice

from tfwrap.language.values import (
    MAX_ITEMS,
    UNKNOWN,
    Items,
    Kind,
    Members,
    NotKnown,
    Value,
    as_string,
    elements,
    is_convertible,
    kind_of,
    set_of,
)

_MAX_VISITS = 10 * MAX_ITEMS  # one collection may stand in many places, so its size has no other bound
_OF_ONE_TYPE = (Kind.LIST, Kind.SET, Kind.MAP)


def unify(group: Iterable[Value]) -> list[Value]:
    return _Unifier().unify(list(group))


class _Unifier:
    def __init__(self) -> None:
        self._visits = 0

    def unify(self, group: list[Value]) -> list[Value]:
        self._visit(len(group))
        present: list[Value] = [value for value in group if value is not None and value is not UNKNOWN]
        collections = [value for value in present if isinstance(value, Items | Members)]
        if not collections:
            return _unified_scalars(group, present)
        if len(group) == 1:
            return group
        if len({type(value) for value in present}) > 1:
            return [UNKNOWN] * len(group)  # the binary refuses this
        kinds = {collection.kind for collection in collections}
        if len(present) < len(group) or None in kinds:
            return [self._beside_unknown(value) for value in group]
        if kinds.isdisjoint(_OF_ONE_TYPE) and _have_one_shape(collections):
            return self._by_position(collections)
        return self._pooled(collections)

    def _visit(self, count: int) -> None:
        self._visits += count
        if self._visits > _MAX_VISITS:
            raise NotKnown

    def _by_position(self, collections: list[Items | Members]) -> list[Value]:
        """Unify tuples of one length, or objects with the same names, which keep a type for each place."""
        first = collections[0]
        if isinstance(first, Members):
            objects = [collection for collection in collections if isinstance(collection, Members)]
            by_name = {name: self.unify([each[name] for each in objects]) for name in first}
            return [
                Members(Kind.OBJECT, ((name, column[row]) for name, column in by_name.items()))
                for row in range(len(objects))
            ]
        columns = [self.unify(list(column)) for column in zip(*collections, strict=True)]
        return [Items(Kind.TUPLE, (column[row] for column in columns)) for row in range(len(collections))]

    def _pooled(self, collections: list[Items | Members]) -> list[Value]:
        """Unify other collections into lists, sets or maps, whose elements all share one type."""
        pool = [element for collection in collections for element in elements(collection)]
        typed = [collection for collection in collections if collection.kind in _OF_ONE_TYPE]
        kinds = {collection.kind for collection in collections}
        shares_a_type = len(typed) == 1 and len(typed[0]) == len(pool)  # the others are empty
        if not shares_a_type:
            if {Kind.SET, Kind.TUPLE} <= kinds and not _is_plainly_one_type(pool, typed):
                return [UNKNOWN] * len(collections)  # the tuple is forced into the set's type, if it fits
            if not all(typed):
                pool.append(UNKNOWN)  # an empty list still has a type of element
            pool = self.unify(pool)
        converted = iter(pool)
        results: list[Value] = []
        for collection in collections:
            own = list(islice(converted, len(collection)))
            if isinstance(collection, Members):
                results.append(Members(Kind.MAP, zip(collection, own, strict=True)))
            elif Kind.SET in kinds and Kind.LIST not in kinds:
                results.append(_as_set(own))
            elif collection.kind is Kind.SET and own != collection:
                results.append(UNKNOWN)  # which order its converted items take is not plain
            else:
                results.append(Items(Kind.LIST, own))
        return results

    def _beside_unknown(self, value: Value) -> Value:
        """What still holds of a value after conversion to a type that we do not know."""
        if value is None or isinstance(value, str):
            return value
        if not isinstance(value, Items | Members):
            return UNKNOWN
        self._visit(len(value))
        converted = [self._beside_unknown(element) for element in elements(value)]
        if isinstance(value, Members):
            return Members(Kind.MAP if value.kind is Kind.MAP else None, zip(value, converted, strict=True))
        if value.kind is Kind.LIST:
            return Items(Kind.LIST, converted)
        if len(converted) > 1 and _as_set(converted) != converted:
            return UNKNOWN  # it may become a set, which has an order of its own and no repeats
        return Items(None, converted)


def _unified_scalars(group: list[Value], present: list[Value]) -> list[Value]:
    kinds = {kind_of(value) for value in present}
    if Kind.STRING in kinds:
        return group if len(kinds) == 1 else [_as_text(value) for value in group]
    if len(kinds) > 1 or len(present) < len(group):
        return [None if value is None else UNKNOWN for value in group]
    return group


def _is_plainly_one_type(pool: list[Value], typed: list[Items | Members]) -> bool:
    if all(isinstance(value, str) and not is_convertible(value) for value in pool):
        return True
    return all(typed) and {kind_of(value) for value in pool} in ({Kind.STRING}, {Kind.NUMBER})


def _as_text(value: Value) -> Value:
    try:
        return None if value is None else as_string(value)
    except NotKnown:
        return UNKNOWN


def _as_set(items: list[Value]) -> Value:
    try:
        return set_of(items)
    except NotKnown:
        return UNKNOWN


def _have_one_shape(collections: list[Items | Members]) -> bool:
    first = collections[0]
    if isinstance(first, Members):
        return all(first.keys() == set(collection) for collection in collections)
    return all(len(first) == len(collection) for collection in collections)
