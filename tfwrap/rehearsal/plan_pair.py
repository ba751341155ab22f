"""Where two plans differ, and where they could not be compared."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from tfwrap.objects.provider_source import ProviderSource
from tfwrap.rehearsal.arguments import Arguments, is_expression
from tfwrap.rehearsal.differences import AddressChange
from tfwrap.rehearsal.pairing import NewAddresses, paired_objects
from tfwrap.rehearsal.plans import (
    NOTHING,
    ObjectKind,
    Path,
    Plan,
    Planned,
    is_below,
    is_empty,
    leaves,
    marked_paths,
    value_at,
)

IMPORT = ("import",)  # the path that stands for what an object is imported from
_TIMEOUTS = ("timeouts",)  # they say how long a provider waits, and nothing of what it creates
_UNKNOWN = object()
_ABSENT = object()
_NOT_OBJECTS = ("var.", "local.", "each.", "count.", "path.", "terraform.", "tofu.")


class Spot(NamedTuple):
    """One place in a plan."""

    address: str  # a key of `PlanPair.sides`
    path: Path | None  # None for the action
    is_mark: bool = False  # the value is the same there, and sensitive on one side only


class PlanPair:
    def __init__(
        self,
        current: Plan,
        candidate: Plan,
        moved_providers: Collection[ProviderSource] = (),
        *,
        output_actions: bool = True,
        new_addresses: NewAddresses | None = None,
        only_known: bool = False,
    ) -> None:
        """Without `output_actions`, outputs are compared by value only: before 0.14, each is always "created".

        With `only_known`, a value that only one side knows is no difference, though it may be `lost`.
        """
        self.current = current
        self.candidate = candidate
        self.sides = paired_objects(current, candidate, new_addresses)
        self.arguments = Arguments(current.code, candidate.code)
        self.differing: set[Spot] = set()
        self.unknown: set[Spot] = set()  # arguments whose value one plan, or each, leaves to `apply`
        self.lost: set[Spot] = set()
        self._moved_providers = {source.short for source in moved_providers}
        self._output_actions = output_actions
        self._only_known = only_known
        for address, (old, new) in self.sides.items():
            self._compare(address, old, new)

    @property
    def moved(self) -> tuple[AddressChange, ...]:
        """The objects that the candidate has at another address than the baseline."""
        changes = (AddressChange(old.address, new.address) for old, new in self.sides.values())
        return tuple(sorted(change for change in changes if change.old != change.new))

    def _compare(self, address: str, old: Planned, new: Planned) -> None:
        if old.action == new.action == NOTHING:  # the binary plans an update if a value's marks change
            if old.unknown is True or new.unknown is True:
                self.unknown.add(Spot(address, ()))
            return
        if old.action != new.action and (self._output_actions or old.subject is not ObjectKind.OUTPUT):
            self.differing.add(Spot(address, None))
        if old.importing and new.importing and old.importing != new.importing:
            self.differing.add(Spot(address, IMPORT))
        before = _values(old)
        after = _values(new)
        open_ = {path for path, value in before.items() if value is _UNKNOWN}
        self.unknown.update(Spot(address, path) for path in open_ if self._either_sets(path, old, new))
        if self._only_known and old.action == new.action:
            unknown = self._not_known_to_both(old, new, before.keys() | after.keys())
            self.unknown.update(Spot(address, path) for path in unknown if self._either_sets(path, old, new))
            self.lost.update(Spot(address, path) for path in self._lost(old, new, before, unknown))
            open_ |= unknown
            if new.subject is ObjectKind.RESOURCE:
                open_.add(_TIMEOUTS)
        for path in before.keys() | after.keys():
            was, becomes = before.get(path, _ABSENT), after.get(path, _ABSENT)
            # A later version may know a value sooner. That contradicts nothing.
            if was != becomes and not is_below(path, open_):
                self._add_value(Spot(address, path), old, new, was, becomes)
        self.differing.update(Spot(address, path, is_mark=True) for path in _remarked(old, new, before, after))

    def _either_sets(self, path: Path, old: Planned, new: Planned) -> bool:
        may_set = self.arguments.may_set
        return may_set(path, old.expressions) or (new.expressions is not None and may_set(path, new.expressions))

    def _not_known_to_both(self, old: Planned, new: Planned, paths: Iterable[Path]) -> set[Path]:
        """Return what the candidate leaves to `apply`, and the attributes that only one version of a schema has."""
        found = marked_paths(new.unknown)
        for path in paths if self._has_moved_provider(new) else ():
            for length in range(1, len(path) + 1):
                top = path[:length]
                is_attribute = isinstance(top[-1], str) and (length == 1 or isinstance(top[-2], int))
                if is_attribute and _has(old, top[:-1]) and _has(new, top[:-1]) and _has(old, top) != _has(new, top):
                    found.add(top)
        return found

    def _lost(self, old: Planned, new: Planned, before: dict[Path, Any], unknown: set[Path]) -> Iterator[Path]:
        """Yield the values that the baseline's code sets, and that the candidate may no longer set.

        A provider may work out an argument that is left unset, such as a database's name. That makes it unknown.
        """
        for path, value in before.items() if new.subject is ObjectKind.RESOURCE else ():
            was_given = value is not _UNKNOWN and not is_empty(value) and self.arguments.may_set(path, old.expressions)
            if was_given and is_below(path, unknown) and not _reads_an_object(path, new.expressions):
                yield path

    def _has_moved_provider(self, planned: Planned) -> bool:
        return planned.provider is not None and planned.provider.short in self._moved_providers

    def _add_value(self, spot: Spot, old: Planned, new: Planned, was: Any, becomes: Any) -> None:
        """Count a value that differs, unless it comes only from another version of the provider's schema."""
        path = spot.path or ()
        if not self._has_moved_provider(new):
            self.differing.add(spot)
        elif _is_unset(was) and _is_empty(becomes) and (old.action == new.action or _is_unset(becomes)):
            return
        elif old.action != new.action:  # the object differs anyway, and a new attribute's default is often why
            self.differing.add(spot)
        elif self._is_unset_and_one_sided(path, old, new) or _is_new_and_left_alone(path, old, new):
            return
        elif becomes is _UNKNOWN and _is_unset(was):
            self.unknown.update([spot] if self.arguments.may_set(path, new.expressions) else [])
        elif self.arguments.may_set(path, new.expressions) or not (_is_empty(was) and _is_empty(becomes)):
            self.differing.add(spot)

    def _is_unset_and_one_sided(self, path: Path, old: Planned, new: Planned) -> bool:
        """True for an attribute that only one schema has, and that the configuration does not set."""
        for length in range(1, len(path) + 1):
            *parents, name = top = path[:length]
            if _has(old, top) != _has(new, top) and isinstance(name, str):
                is_in_block = bool(parents) and isinstance(parents[-1], int)
                if is_in_block and name not in self.arguments.words:
                    return True
                return not any(self.arguments.may_set(top, side.expressions) for side in (old, new) if _has(side, top))
        return False


def _is_new_and_left_alone(path: Path, old: Planned, new: Planned) -> bool:
    """True for an attribute that only the candidate's schema has, and that its plan leaves as the object has it.

    aws 6 gives every resource a `region`, which modules set from a variable that is null.
    """
    attribute = path[:1]
    is_new = not _has(old, attribute) and not marked_paths(value_at(new.unknown, attribute))
    return is_new and value_at(new.before, attribute, _ABSENT) == value_at(new.after, attribute)


def _reads_an_object(path: Path, expressions: Any) -> bool:
    """True if the argument at this path refers to a resource, a data source or a module's output."""
    if is_expression(expressions):
        return not all(name.startswith(_NOT_OBJECTS) for name in expressions.get("references", ()))
    if not path:
        return False
    if isinstance(expressions, list):
        return any(_reads_an_object(path[1:], block) for block in expressions)
    return isinstance(expressions, dict) and _reads_an_object(path[1:], expressions.get(path[0]))


def _values(planned: Planned) -> dict[Path, Any]:
    values = dict(leaves(planned.after))
    if planned.subject is not ObjectKind.OUTPUT:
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
        if is_shared and was_marked != is_marked and (was_marked or old.subject is not ObjectKind.OUTPUT):
            yield path


def _is_unset(value: Any) -> bool:
    return value is None or value is _ABSENT or value in ([], {})


def _is_empty(value: Any) -> bool:
    return value is _ABSENT or is_empty(value)


def _has(planned: Planned, path: Path) -> bool:
    return any(value_at(shape, path, _ABSENT) is not _ABSENT for shape in (planned.after, planned.unknown))
