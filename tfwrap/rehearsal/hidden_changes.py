"""Finding the values that the plans could not compare, and that the two versions work out with different code."""

from collections.abc import Iterable
from functools import cache

from tfwrap.language.evaluate import Scope
from tfwrap.rehearsal.fingerprints import Fingerprints
from tfwrap.rehearsal.plan_pair import PlanPair, Spot
from tfwrap.rehearsal.plans import ObjectKind, Path, Planned, without_instance_keys
from tfwrap.rehearsal.variant_code import VariantCode


def hidden_changes(pair: PlanPair, spots: Iterable[Spot], before: VariantCode, after: VariantCode) -> set[Spot]:
    """Of the spots that were not compared, return those whose code has changed, or may have."""
    old_prints = Fingerprints(before, pair.current.variables, after.new_block_address)
    new_prints = Fingerprints(after, pair.candidate.variables)

    @cache
    def has_changed(old_address: str, new_address: str, path: Path) -> bool:
        try:
            old = _fingerprint(old_prints, before, old_address, path)
            new = _fingerprint(new_prints, after, new_address, path)
        except RecursionError:
            old = new = None
        return pair.current.code != pair.candidate.code if old is None or new is None else old != new

    found = set()
    for spot in spots:
        old, new = pair.sides[spot.address]
        is_set_by_both = spot.path is not None and _has_values(old) and _has_values(new)
        if is_set_by_both and has_changed(_block_address(old), _block_address(new), spot.path):
            found.add(spot)
    return found


def _has_values(planned: Planned) -> bool:
    return planned.subject is not ObjectKind.CHECK and (planned.after is not None or bool(planned.unknown))


def _block_address(planned: Planned) -> str:
    address, _, _ = without_instance_keys(planned.address).partition(" ")
    return address


def _fingerprint(prints: Fingerprints, code: VariantCode, address: str, path: Path) -> str | None:
    """Return the digest of the code that sets a path of a block. None if the block cannot be read."""
    names = address.split(".")
    scope: Scope | None = code.evaluator.root
    while scope and names[0] == "module" and names[2:]:
        scope = scope.child(names[1])
        names = names[2:]
    if scope is None or scope.folder.problems:
        return None
    if names[0] == "output":
        block, path = scope.folder.named(*names), ("value", *path)
    elif names[0] == "action":
        block, path = scope.folder.named(*names), ("config", *path)
    else:
        block = scope.folder.named("resource", *names)
    return prints.of_path(block, scope, path) if block else None
