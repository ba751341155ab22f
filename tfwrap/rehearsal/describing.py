"""Gathering the spots at which two plans differ into one Difference for each object."""

from collections.abc import Iterable

from tfwrap.rehearsal.comparison import Comparison
from tfwrap.rehearsal.differences import Aspect, Difference, ValueChange, verb_of
from tfwrap.rehearsal.failures import Secrets
from tfwrap.rehearsal.plan_pair import IMPORT, PlanPair, Spot
from tfwrap.rehearsal.plans import NOTHING, REPLACE, UPDATE, ObjectKind, Path, Planned, marked_paths
from tfwrap.rehearsal.redaction import Redaction
from tfwrap.rehearsal.renames import renames
from tfwrap.rehearsal.value_changes import SENSITIVE, ValueChanges


def with_differences(comparison: Comparison, pair: PlanPair, spots: set[Spot], secrets: Secrets) -> Comparison:
    """Add the differences at these spots, with their values. Both plans must have been read, for their marks."""
    addresses = {spot.address for spot in spots}
    marks = {spot for spot in pair.differing if spot.is_mark and spot.address in addresses}
    differences = described(pair, spots | marks, Redaction(secrets, pair.current, pair.candidate))
    return comparison._replace(differences=differences, renames=renames(pair.sides[each] for each in addresses))


def described(pair: PlanPair, spots: Iterable[Spot], redaction: Redaction | None = None) -> tuple[Difference, ...]:
    """Return the differences, destruction first. Without a `redaction`, they have names and no values."""
    by_address: dict[str, list[Spot]] = {}
    for spot in spots:
        by_address.setdefault(spot.address, []).append(spot)
    found = [_Object(pair, address).difference(own, redaction) for address, own in by_address.items()]
    return tuple(sorted(found, key=lambda each: (each.gravity, each.address)))


class _Object:
    def __init__(self, pair: PlanPair, address: str) -> None:
        self._arguments = pair.arguments
        self._old, self._new = pair.sides[address]
        self._unknown = marked_paths(self._new.unknown)

    def difference(self, spots: list[Spot], redaction: Redaction | None) -> Difference:
        old, new = self._old, self._new
        only_marks = all(spot.is_mark for spot in spots)
        moved_from = old.address if old.address != new.address else ""
        found = Difference(new.address, old.action, new.action, (), only_marks, (), moved_from, new.reason)
        if new.subject is ObjectKind.CHECK or _exists_on_one_side(old, new):
            return found
        with_paths = [spot for spot in spots if spot.path is not None]
        causes = [spot for spot in with_paths if not self._is_computed(spot.path or ())]
        listed = causes or with_paths
        names = {self._attribute(spot) for spot in listed} - {""}
        changes = self._changes(listed, redaction, hides_computed=bool(causes)) if redaction else []
        return found._replace(attributes=tuple(sorted(names)), changes=tuple(dict.fromkeys(changes)))

    def _attribute(self, spot: Spot) -> str:
        if self._new.subject is ObjectKind.OUTPUT:
            return "value"
        return str(spot.path[0]) if spot.path else ""

    def _is_computed(self, path: Path) -> bool:
        """True where a provider's own value becomes unknown. That follows from a change, and is not its cause."""
        tops = (path[:length] for length in range(len(path) + 1))
        top = next((each for each in tops if each in self._unknown), None)
        if top is None:
            return False
        written = [side.expressions for side in (self._old, self._new) if side.expressions is not None]
        return bool(written) and not any(self._arguments.may_set(top, each) for each in written)

    def _changes(self, spots: list[Spot], redaction: Redaction, *, hides_computed: bool) -> list[ValueChange]:
        paths = [spot.path or () for spot in spots if not spot.is_mark]
        try:
            walk = ValueChanges(self._old, self._new, redaction, self._is_computed if hides_computed else _never)
            changes = walk.at(paths)
        except RecursionError:  # the names of the attributes must do for a value that is nested so deep
            return []
        if verb_of(self._old.action) != REPLACE:
            changes += walk.unchanged_causes(paths)
        if IMPORT in paths and self._old.importing != self._new.importing:
            changes.append(ValueChange(IMPORT, SENSITIVE, SENSITIVE))
        for name in sorted({self._attribute(spot) for spot in spots if spot.is_mark}):
            changes.append(ValueChange((name,), SENSITIVE, SENSITIVE, aspect=Aspect.SENSITIVITY))
        return sorted(changes, key=lambda change: not change.forces_replacement)


def _never(_: Path) -> bool:
    return False


def _exists_on_one_side(old: Planned, new: Planned) -> bool:
    """True for a create or a destroy that only one side plans."""
    verbs = {verb_of(old.action), verb_of(new.action)}
    return len(verbs) > 1 and not verbs <= {NOTHING, UPDATE, REPLACE}
