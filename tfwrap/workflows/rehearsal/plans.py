"""Comparing two plans, as `show -json` prints them. Values stay in memory; only names come out."""

import json
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any, NamedTuple

Path = tuple[str | int, ...]
_UNKNOWN = object()
_NOTHING = "no change"
_ACTION_NAMES = {
    ("no-op",): _NOTHING,
    ("delete", "create"): "replace",
    ("create", "delete"): "replace, creating first",
    ("delete",): "destroy",
}


class UnreadablePlan(Exception):
    """What `show -json` printed is not a plan."""


class Number(NamedTuple):
    """Never equal to a boolean, as 1 is to True."""

    value: Decimal


class Change(NamedTuple):
    action: str
    after: Any = None
    unknown: Any = None  # has the shape of `after`, with True for what only `apply` can tell
    is_output: bool = False


class Spot(NamedTuple):
    """One place where two plans differ."""

    address: str
    path: Path | None  # None for the action


class Difference(NamedTuple):
    address: str
    current_action: str
    candidate_action: str
    attributes: tuple[str, ...]  # only those of the schema: the keys of a map may be secret


class Plan:
    def __init__(self, text: str) -> None:
        self.changes: dict[str, Change] = {}
        self._marked: list[tuple[Any, Any]] = []  # values, each with the shape that says what in it is sensitive
        try:
            document = json.loads(text[text.index("{") :], parse_int=_number, parse_float=_number)
        except (ValueError, RecursionError):
            raise UnreadablePlan from None
        if not str(document.get("format_version")).startswith(("0.", "1.")):
            raise UnreadablePlan
        for resource in document.get("resource_changes") or ():
            self._add_resource(resource)
        for name, change in (document.get("output_changes") or {}).items():
            self._add(f"output.{name}", change, _action(change), is_output=True)
        declared = document.get("configuration", {}).get("root_module", {}).get("variables", {})
        for name, variable in (document.get("variables") or {}).items():
            self._marked.append((variable.get("value"), declared.get(name, {}).get("sensitive")))

    def _add_resource(self, resource: dict[str, Any]) -> None:
        change = resource["change"]
        action = _action(change)
        address = resource["address"]
        if resource.get("deposed"):
            address += f" (deposed {resource['deposed']})"
        if change.get("importing") is not None:
            action += ", import"
        if resource.get("previous_address", resource["address"]) != resource["address"]:
            action += f", move from {resource['previous_address']}"
        # Releases differ in when they read a data source. That matters only through what uses it.
        if resource.get("mode") != "data":
            self._add(address, change, action, is_output=False)

    def _add(self, address: str, change: dict[str, Any], action: str, *, is_output: bool) -> None:
        if is_output and action == "update" and _only_becomes_sensitive(change):
            action = _NOTHING
        self.changes[address] = Change(action, change.get("after"), change.get("after_unknown"), is_output)
        self._marked.append((change.get("before"), change.get("before_sensitive")))
        self._marked.append((change.get("after"), change.get("after_sensitive")))

    def sensitive_values(self) -> Iterator[str]:
        for value, marks in self._marked:
            secret_paths = [path for path, mark in _leaves(marks) if mark is True]
            if not secret_paths:
                continue
            for path, leaf in _leaves(value):
                if isinstance(leaf, str) and _is_below(path, secret_paths):
                    yield leaf


def _number(text: str) -> Number:
    return Number(Decimal(text))


def _only_becomes_sensitive(change: dict[str, Any]) -> bool:
    """As when `sensitive = true` is added to an output. The other way round would expose a value, so that counts."""
    same_value = change.get("before") == change.get("after") and not change.get("after_unknown")
    return same_value and change.get("after_sensitive") is True


def _action(change: dict[str, Any]) -> str:
    actions = tuple(change["actions"])
    return _ACTION_NAMES.get(actions, " and ".join(actions))


def _leaves(value: Any) -> Iterator[tuple[Path, Any]]:
    """An empty collection is a leaf. A null attribute is left out, as a newer release may add one."""
    pending: list[tuple[Path, Any]] = [((), value)]
    while pending:
        path, value = pending.pop()
        if isinstance(value, dict) and value:
            for key, member in value.items():
                if member is not None or path:
                    pending.append(((*path, key), member))
        elif isinstance(value, list) and value:
            pending += [((*path, index), item) for index, item in enumerate(value)]
        elif value is not None or path:
            yield path, value


def _is_below(path: Path, tops: Iterable[Path]) -> bool:
    return any(path[: len(top)] == top for top in tops)


def _values(change: Change) -> dict[Path, Any]:
    values = dict(_leaves(change.after))
    if not change.is_output:
        values.pop((), None)  # a resource of which nothing is known yet
    for path, unknown in _leaves(change.unknown):
        if unknown is True:
            values[path] = _UNKNOWN
    return values


def differing_spots(current: Plan, candidate: Plan, *, output_actions: bool = True) -> set[Spot]:
    """Without `output_actions`, outputs are compared by value only: before 0.14, each is always "created"."""
    spots: set[Spot] = set()
    absent = Change(_NOTHING)
    for address in current.changes.keys() | candidate.changes.keys():
        old = current.changes.get(address, absent)
        new = candidate.changes.get(address, absent)
        if old == new or old.action == new.action == _NOTHING:
            continue
        same_action = old.action == new.action or (not output_actions and (old.is_output or new.is_output))
        if not same_action:
            spots.add(Spot(address, None))
        spots.update(Spot(address, path) for path in _differing_paths(old, new))
    return spots


def _differing_paths(old: Change, new: Change) -> Iterator[Path]:
    before = _values(old)
    after = _values(new)
    # A newer release may know a value sooner. That contradicts nothing.
    open_ = {path for path, value in before.items() if value is _UNKNOWN}
    missing = object()
    for path in before.keys() | after.keys():
        if before.get(path, missing) == after.get(path, missing):
            continue
        if not any(path[:length] in open_ for length in range(len(path) + 1)):
            yield path


def differences(spots: Iterable[Spot], current: Plan, candidate: Plan) -> list[Difference]:
    paths: dict[str, list[Path]] = {}
    for spot in spots:
        listed = paths.setdefault(spot.address, [])
        if spot.path:
            listed.append(spot.path)
    found = []
    for address in sorted(paths):
        old = current.changes.get(address, Change(_NOTHING))
        new = candidate.changes.get(address, Change(_NOTHING))
        names = ("value",) if old.is_output or new.is_output else _attribute_names(paths[address], new)
        found.append(Difference(address, old.action, new.action, names))
    return found


def _attribute_names(paths: list[Path], new: Change) -> tuple[str, ...]:
    """A replacement makes every computed attribute unknown, which says nothing of its cause."""
    values = _values(new)
    names = {str(name) for name, *_ in paths}
    causes = {name for name in names if values.get((name,)) is not _UNKNOWN}
    return tuple(sorted(causes or names))
