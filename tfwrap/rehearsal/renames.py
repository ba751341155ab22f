"""Finding the objects that a candidate only renames, among those that it would destroy and create."""

from collections import Counter
from collections.abc import Hashable, Iterable

from tfwrap.objects.address import Address, Dialect, parse
from tfwrap.rehearsal.differences import AddressChange
from tfwrap.rehearsal.pairing import Sides
from tfwrap.rehearsal.plans import CREATE, DESTROY, ObjectKind, Path, Planned, is_below, is_empty, leaves, marked_paths

Kind = tuple[Hashable, str]  # a provider and a type


def renames(objects: Iterable[Sides]) -> tuple[AddressChange, ...]:
    """Pair a destroy with a create of its type whose known values are the same, where neither fits any other.

    Each module instance is paired by itself first, as two instances of one module may hold equal objects.
    """
    changing = [sides for sides in objects if sides.new.action != sides.old.action]
    by_module: dict[Address, list[Sides]] = {}
    for sides in changing:
        by_module.setdefault((parse(sides.new.address, Dialect()) or ())[:-1], []).append(sides)
    found = [change for own in by_module.values() for change in _only_fits(own)]
    paired = {address for change in found for address in change}
    found += _only_fits(sides for sides in changing if sides.new.address not in paired)
    return tuple(sorted(found))


def _only_fits(objects: Iterable[Sides]) -> list[AddressChange]:
    destroyed: dict[Kind, list[Planned]] = {}
    created: dict[tuple[Kind, frozenset[Path]], list[Planned]] = {}
    for old, new in objects:
        if new.subject is not ObjectKind.RESOURCE or new.action == old.action:
            continue
        kind: Kind = new.provider, new.type
        if new.action == DESTROY and " (deposed " not in new.address:
            destroyed.setdefault(kind, []).append(new)
        elif new.action == CREATE:
            created.setdefault((kind, frozenset(marked_paths(new.unknown))), []).append(new)
    fits: Counter[str] = Counter()  # how many objects each one fits
    found = []
    for (kind, unknown), new_objects in created.items():
        olds = _by_values(((each.address, each.before) for each in destroyed.get(kind, ())), set(unknown))
        news = _by_values(((each.address, each.after) for each in new_objects), set(unknown))
        for values in olds.keys() & news.keys():
            fits.update(dict.fromkeys(olds[values], len(news[values])))
            if len(olds[values]) == 1:
                found.append(AddressChange(olds[values][0], news[values][0]))
    return [change for change in found if fits[change.old] == 1]


def _by_values(objects: Iterable[tuple[str, object]], unknown: set[Path]) -> dict[Hashable, list[str]]:
    """Group addresses by the values that are set and known. A state may hold "" where a plan has null."""
    groups: dict[Hashable, list[str]] = {}
    for address, value in objects:
        known = frozenset(each for each in leaves(value) if not is_empty(each[1]) and not is_below(each[0], unknown))
        groups.setdefault(known, []).append(address)
    return groups
