"""Where two plans differ, and where they could not be compared."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from tfwrap.objects.provider_source import ProviderSource
from tfwrap.rehearsal.plans import NOTHING, Number, Path, Plan, Planned, Subject, is_below, leaves, marked_paths

_UNKNOWN = object()
_ABSENT = object()
_EXPRESSION_KEYS = {"constant_value", "references"}


class Spot(NamedTuple):
    """One place in a plan."""

    address: str
    path: Path | None  # None for the action
    is_mark: bool = False  # the value is the same there, and sensitive on one side only


class Difference(NamedTuple):
    address: str
    current_action: str
    candidate_action: str
    attributes: tuple[str, ...]  # only those of the schema: the keys of a map may be secret
    only_sensitivity: bool = False


class PlanPair:
    def __init__(
        self,
        current: Plan,
        candidate: Plan,
        moved_providers: Collection[ProviderSource] = (),
        *,
        output_actions: bool = True,
    ) -> None:
        """Without `output_actions`, outputs are compared by value only: before 0.14, each is always "created"."""
        self.current = current
        self.candidate = candidate
        self.differing: set[Spot] = set()
        self.unknown: set[Spot] = set()  # arguments whose value one plan, or each, leaves to `apply`
        self._moved_providers = {source.short for source in moved_providers}
        self._output_actions = output_actions
        for address in current.objects.keys() | candidate.objects.keys():
            self._compare(address, *self._sides(address))

    def _sides(self, address: str) -> tuple[Planned, Planned]:
        old = self.current.objects.get(address)
        new = self.candidate.objects.get(address)
        either = old or new
        assert either is not None
        left_alone = Planned(either.subject, NOTHING, after=either.before, provider=either.provider)
        return old or left_alone, new or left_alone

    def _compare(self, address: str, old: Planned, new: Planned) -> None:
        if old.action == new.action == NOTHING:  # the binary plans an update if a value's marks change
            if old.unknown is True or new.unknown is True:
                self.unknown.add(Spot(address, ()))
            return
        if old.action != new.action and (self._output_actions or old.subject is not Subject.OUTPUT):
            self.differing.add(Spot(address, None))
        if old.importing and new.importing and old.importing != new.importing:
            self.differing.add(Spot(address, ("import",)))
        before = _values(old)
        after = _values(new)
        open_ = {path for path, value in before.items() if value is _UNKNOWN}
        self.unknown.update(Spot(address, path) for path in open_ if self._is_argument(path, old.expressions))
        for path in before.keys() | after.keys():
            was, becomes = before.get(path, _ABSENT), after.get(path, _ABSENT)
            # A later version may know a value sooner. That contradicts nothing.
            if was != becomes and not is_below(path, open_):
                self._add_value(Spot(address, path), old, new, was, becomes)
        self.differing.update(Spot(address, path, is_mark=True) for path in _remarked(old, new, before, after))

    def _add_value(self, spot: Spot, old: Planned, new: Planned, was: Any, becomes: Any) -> None:
        """Count a value that differs, unless it comes only from another version of the provider's schema."""
        path = spot.path or ()
        if new.provider is None or new.provider.short not in self._moved_providers:
            self.differing.add(spot)
        elif _is_unset(was) and _is_empty(becomes) and (old.action == new.action or _is_unset(becomes)):
            return
        elif old.action != new.action:  # the object differs anyway, and a new attribute's default is often why
            self.differing.add(spot)
        elif self._is_unset_and_one_sided(path, old, new):
            return
        elif becomes is _UNKNOWN and _is_unset(was):
            self.unknown.update([spot] if self._is_argument(path, new.expressions) else [])
        elif self._is_argument(path, new.expressions) or not (_is_empty(was) and _is_empty(becomes)):
            self.differing.add(spot)

    def _is_unset_and_one_sided(self, path: Path, old: Planned, new: Planned) -> bool:
        """True for an attribute that only one schema has, and that the configuration does not set."""
        for length in range(1, len(path) + 1):
            *parents, name = top = path[:length]
            if _has(old, top) != _has(new, top) and isinstance(name, str):
                is_in_block = bool(parents) and isinstance(parents[-1], int)
                if is_in_block and name not in self._words:
                    return True
                return not any(self._is_argument(top, side.expressions) for side in (old, new) if _has(side, top))
        return False

    def _is_argument(self, path: Path, expressions: Any) -> bool:
        """True if the configuration may set the value at this path, and False for one that a provider works out."""
        if expressions is None or not path:
            return True
        step, *rest = path
        if isinstance(expressions, list):  # nested blocks, which a set puts in another order
            return any(not rest or self._is_argument(tuple(rest), block) for block in expressions)
        if step in expressions:
            inner = expressions[step]
            return (isinstance(inner, dict) and inner.keys() <= _EXPRESSION_KEYS) or self._is_argument(
                tuple(rest), inner
            )
        first_name = next((each for each in rest if isinstance(each, str)), step)
        return step in self._dynamic_blocks and first_name in self._words

    @cached_property
    def _words(self) -> set[str]:
        return set(re.findall(r"[\w-]+", self.current.code + self.candidate.code))

    @cached_property
    def _dynamic_blocks(self) -> set[str]:
        code = self.current.code + self.candidate.code
        if '"dynamic"' in code:  # in JSON, any name may be the label
            return self._words
        return set(re.findall(r'\bdynamic\s+"?([\w-]+)', code))

    def described(self, spots: Iterable[Spot]) -> tuple[Difference, ...]:
        """Gather spots by object, with the names of its attributes and none of its values."""
        by_address: dict[str, list[Spot]] = {}
        for spot in spots:
            by_address.setdefault(spot.address, []).append(spot)
        found = []
        for address, own in sorted(by_address.items()):
            old, new = self._sides(address)
            only_marks = all(spot.is_mark for spot in own)
            found.append(Difference(address, old.action, new.action, _attribute_names(own, new), only_marks))
        return tuple(found)


def _values(planned: Planned) -> dict[Path, Any]:
    values = dict(leaves(planned.after))
    if planned.subject is not Subject.OUTPUT:
        values.pop((), None)  # a resource of which nothing is known yet
    return values | dict.fromkeys(marked_paths(planned.unknown), _UNKNOWN)


def _remarked(old: Planned, new: Planned, before: dict[Path, Any], after: dict[Path, Any]) -> Iterator[Path]:
    """Yield the values that only one side marks as sensitive. An output may gain the mark, as a fix adds it."""
    if old.sensitive is None or new.sensitive is None or old.sensitive == new.sensitive:
        return
    old_marks, new_marks = marked_paths(old.sensitive), marked_paths(new.sensitive)
    for path, value in before.items():
        is_shared = value is not _UNKNOWN and not _is_unset(value) and value == after.get(path)
        was_marked, is_marked = is_below(path, old_marks), is_below(path, new_marks)
        if is_shared and was_marked != is_marked and (was_marked or old.subject is not Subject.OUTPUT):
            yield path


def _is_unset(value: Any) -> bool:
    return value is None or value is _ABSENT or value in ([], {})


def _is_empty(value: Any) -> bool:
    return _is_unset(value) or value is False or value == "" or (isinstance(value, Number) and not value.value)


def _has(planned: Planned, path: Path) -> bool:
    return _reaches(planned.after, path) or _reaches(planned.unknown, path)


def _reaches(value: Any, path: Path) -> bool:
    try:
        for step in path:
            if not isinstance(value, dict | list):
                return False
            value = value[step]  # type: ignore[index]
    except (KeyError, IndexError, TypeError):
        return False
    return True


def _attribute_names(spots: list[Spot], new: Planned) -> tuple[str, ...]:
    """Name the top-level attributes. A replacement makes each computed one unknown, which is not its cause."""
    if new.subject is Subject.OUTPUT:
        return ("value",)
    if new.subject is Subject.CHECK:
        return ()
    values = _values(new)
    names = {str(spot.path[0]) for spot in spots if spot.path}
    causes = {name for name in names if values.get((name,)) is not _UNKNOWN}
    return tuple(sorted(causes or names))
