"""The values that differ in one object, each at its nested path. This is where sensitive ones are removed."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from tfwrap.objects.provider_source import BUILT_IN
from tfwrap.rehearsal.arguments import is_expression
from tfwrap.rehearsal.differences import Aspect, MapKey, Value, ValueChange, ValueKind, ValuePath
from tfwrap.rehearsal.plans import Number, ObjectKind, Path, Planned, is_below, parse_json, value_at
from tfwrap.rehearsal.redaction import Redaction
from tfwrap.rehearsal.value_trees import Marked, Missing, aligned, frozen, tree_of

SENSITIVE = Value(ValueKind.SENSITIVE)
_SCHEMA_NAME = re.compile(r"[a-z][a-z0-9_]*")
# These keys belong to the grammar of AWS policies, so they tell nothing about the user.
_POLICY_WORDS = frozenset(
    "Version Id Statement Sid Effect Principal NotPrincipal Action NotAction Resource NotResource Condition".split()
)


class _Place(NamedTuple):
    shown: ValuePath
    path: Path = ()  # in the candidate's value, as far as a JSON document
    is_shifted: bool = False  # the baseline's value has another path, so the spots say nothing of it
    is_in_json: bool = False


class ValueChanges:
    """Walks the two values of one object."""

    def __init__(self, old: Planned, new: Planned, redaction: Redaction, is_noise: Callable[[Path], bool]) -> None:
        """`is_noise` is true for the path of an unknown value that is not worth showing."""
        self._old = old
        self._new = new
        self._redaction = redaction
        self._is_noise = is_noise
        self._wanted: set[Path] = set()
        self._replace_paths = set(new.replace_paths)
        marks = [shape for side in (old, new) for shape in (side.sensitive, side.before_sensitive) if shape is not None]
        self._has_marks = bool(marks)  # before 0.15 a plan has none, so any value may be sensitive
        if new.provider == BUILT_IN:  # terraform_data copies its input to its output, without the marks
            marks += [{"output": shape.get("input")} for shape in marks if isinstance(shape, dict)]
        self._trees = [tree_of(side.after, side.unknown, marks) for side in (old, new)]

    def at(self, paths: Collection[Path]) -> list[ValueChange]:
        """Return the changes that account for the differences at these paths."""
        self._wanted = {path[:length] for path in paths for length in range(len(path) + 1)}
        old, new = self._trees
        return list(self._between(old, new, _Place(("value",) if self._new.subject is ObjectKind.OUTPUT else ())))

    def unchanged_causes(self, changed: Collection[Path]) -> Iterator[ValueChange]:
        """Yield what forces a replacement though none of the changed paths leads to it."""
        leading = {path[:length] for path in changed for length in range(len(path) + 1)}
        ends = set(changed)
        for path in self._new.replace_paths:
            if path and path not in leading and not is_below(path, ends):
                place = _Place(())
                for step in path:
                    place = self._inside(place, step)
                    if any(isinstance(value_at(tree, place.path), Marked) for tree in self._trees):
                        break
                yield ValueChange(place.shown, SENSITIVE, SENSITIVE, True, Aspect.NOTHING)

    def _between(self, old: Any, new: Any, place: _Place) -> Iterator[ValueChange]:
        is_filtered = not place.is_shifted and not place.is_in_json
        if (is_filtered and place.path not in self._wanted) or old is Missing.UNKNOWN:
            return
        if new is Missing.UNKNOWN:
            if not self._is_noise(place.path):
                yield self._change(place, self._value(old), self._value(new))
        elif isinstance(old, dict) and isinstance(new, dict):
            yield from self._in_members(old, new, place)
        elif isinstance(old, list) and isinstance(new, list):
            yield from self._in_items(old, new, place)
        elif frozen(old) != frozen(new):
            yield from self._in_unlike(old, new, place)

    def _in_members(self, old: dict[str, Any], new: dict[str, Any], place: _Place) -> Iterator[ValueChange]:
        for key in sorted(old.keys() | new.keys()):
            if not place.is_shifted and not place.is_in_json and (*place.path, key) not in self._wanted:
                continue
            inner = self._inside(place, key)
            is_attribute = not place.is_in_json and isinstance(inner.shown[-1], str)
            if is_attribute and place.is_shifted and (key in old) != (key in new):
                continue  # only one version of the schema has it
            default = None if is_attribute else Missing.ABSENT
            yield from self._between(old.get(key, default), new.get(key, default), inner)

    def _in_items(self, old: list[Any], new: list[Any], place: _Place) -> Iterator[ValueChange]:
        alignment = aligned(old, new)
        for before, after in alignment.pairs:
            inner = self._inside(place, (before or 0) if after is None else after)
            inner = inner._replace(is_shifted=place.is_shifted or before != after)
            was = Missing.ABSENT if before is None else old[before]
            yield from self._between(was, Missing.ABSENT if after is None else new[after], inner)
        if alignment.is_reordered:
            yield self._change(place, SENSITIVE, SENSITIVE, Aspect.ORDER)

    def _in_unlike(self, old: Any, new: Any, place: _Place) -> Iterator[ValueChange]:
        """Describe two values that differ, and are not collections of one kind."""
        if self._is_sensitive(old) or self._is_sensitive(new):
            was, becomes = (self._value(each) if each is Missing.ABSENT else SENSITIVE for each in (old, new))
            yield self._change(place, was, becomes)
        elif (documents := (_as_document(old), _as_document(new))) and None not in documents:
            inner = list(self._between(documents[0], documents[1], place._replace(is_in_json=True)))
            yield from inner or [self._change(place, SENSITIVE, SENSITIVE, Aspect.LAYOUT)]
        elif not _has_parts(old) and not _has_parts(new):
            yield self._change(place, self._value(old), self._value(new))
        elif place.is_in_json and {type(old), type(new)} in ({list, str}, {list, dict}):
            # A policy may give one action, or one statement, without a list around it.
            was_list, becomes_list = (each if isinstance(each, list) else [each] for each in (old, new))
            yield from self._in_items(was_list, becomes_list, place)
        else:
            yield from (self._change(at, value, Value(ValueKind.ABSENT)) for at, value in self._parts(old, place))
            yield from (self._change(at, Value(ValueKind.ABSENT), value) for at, value in self._parts(new, place))

    def _parts(self, tree: Any, place: _Place) -> Iterator[tuple[_Place, Value]]:
        """Yield what is set in a value that only one side has."""
        if tree is None or tree is Missing.ABSENT or (tree is Missing.UNKNOWN and self._is_noise(place.path)):
            return
        if not _has_parts(tree):
            yield place, self._value(tree)
            return
        members = sorted(tree.items()) if isinstance(tree, dict) else list(enumerate(tree))
        parts = [
            part
            for step, member in members
            if member not in ([], {})
            for part in self._parts(member, self._inside(place, step))
        ]
        yield from parts or [(place, self._value(tree))]

    def _inside(self, place: _Place, step: str | int) -> _Place:
        path = place.path if place.is_in_json else (*place.path, step)
        if isinstance(step, int) or (step in _POLICY_WORDS if place.is_in_json else self._is_name(place, step)):
            return place._replace(shown=(*place.shown, step), path=path)
        key = MapKey(None if self._is_sensitive(step) else step)
        return place._replace(shown=(*place.shown, key), path=path)

    def _is_name(self, parent: _Place, key: str) -> bool:
        """True for an attribute of the schema. A plan has no schema, so whatever may be a map's key counts as one."""
        if not parent.shown:
            return True
        is_dynamic = self._new.subject is not ObjectKind.RESOURCE or self._new.provider == BUILT_IN
        if is_dynamic or any(isinstance(step, MapKey) for step in parent.shown) or not _SCHEMA_NAME.fullmatch(key):
            return False
        written = [side.expressions for side in (self._old, self._new) if side.expressions is not None]
        for step in parent.path:
            written = _written_under(written, step)
            if any(map(is_expression, written)):
                return False
        is_single_block = any(isinstance(each, dict) for each in written)
        return is_single_block or isinstance(parent.path[-1], int)

    def _change(self, place: _Place, old: Value, new: Value, aspect: Aspect = Aspect.VALUE) -> ValueChange:
        leads_to_one = any(path[: len(place.path)] == place.path for path in self._replace_paths)
        forces = leads_to_one or is_below(place.path, self._replace_paths)
        return ValueChange(place.shown or ("value",), old, new, forces, aspect)

    def _is_sensitive(self, value: Any) -> bool:
        if isinstance(value, str | Number):
            return not self._has_marks or self._redaction.hides(value if isinstance(value, str) else str(value.value))
        return isinstance(value, Marked)

    def _value(self, value: Any) -> Value:
        if isinstance(value, Missing):
            return Value(ValueKind.UNKNOWN if value is Missing.UNKNOWN else ValueKind.ABSENT)
        if self._is_sensitive(value):
            return SENSITIVE
        if _has_parts(value):
            return Value(ValueKind.PRIVATE, "{...}" if isinstance(value, dict) else "[...]")
        text = str(value.value) if isinstance(value, Number) else json.dumps(value, ensure_ascii=False)
        return Value(ValueKind.PUBLIC if value is None or isinstance(value, bool) else ValueKind.PRIVATE, text)


def _written_under(written: list[Any], step: str | int) -> list[Any]:
    """Return the entries of `expressions` one step further in. Any block of a list may be the one at an index."""
    if isinstance(step, int):
        return [block for blocks in written if isinstance(blocks, list) for block in blocks if block]
    return [block[step] for block in written if isinstance(block, dict) and step in block]


def _has_parts(value: Any) -> bool:
    return isinstance(value, dict | list) and bool(value)


def _as_document(value: Any) -> Any:
    """Parse a string that holds a JSON object or array. None for any other value."""
    if not isinstance(value, str) or not value.lstrip().startswith(("{", "[")):
        return None
    try:
        return parse_json(value)
    except (ValueError, RecursionError):
        return None
