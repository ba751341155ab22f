"""`-exclude` for a release that lacks it: the targets that select what OpenTofu's flag does.

OpenTofu leaves out what is excluded and all that depends on it; in `destroy`, all that it depends on. What is left
depends on nothing that is left out, so as targets it pulls in nothing more.
"""

from typing import NamedTuple

from tfwrap.addresses.dependencies import Dependencies, Unsure, leftover_of, vertex_of
from tfwrap.addresses.destroy_exclusion import spared_by_destroy
from tfwrap.addresses.expansion import MAX_MODULE_INSTANCES, TooMany, keys_unknown
from tfwrap.addresses.inventory import Inventory
from tfwrap.objects.address import Address, Dialect, containers, in_order, is_within, spell, with_key, without_keys
from tfwrap.objects.instances import Entry, Level, Presence, look_up
from tfwrap.objects.moves import declaration, implied_key

_NO_INSTANCE = "tfwrap: no instance"  # a key that selects a resource's block, and none of its objects


class Exclusion(NamedTuple):
    targets: list[Address]  # none if nothing is left
    also_left_out: list[Address]  # beyond what was excluded by name


class _LeftOut:
    def __init__(self, excludes: set[Address], blocks: set[Address], objects: set[Address]) -> None:
        self.excludes = excludes  # each with all that it contains
        self.blocks = blocks  # resources, in every instance of their modules
        self.objects = objects
        self._above_places = {place for address in excludes | objects for place in containers(address)}
        self._above_blocks = {place for address in blocks for place in containers(address)}

    def has_object(self, address: Address) -> bool:
        return address in self.objects or self.has_all_of(address)

    def has_all_of(self, address: Address) -> bool:
        return without_keys(address) in self.blocks or is_within(address, self.excludes)

    def has_part_of(self, address: Address) -> bool:
        return address in self._above_places or without_keys(address) in self._above_blocks


def targets_for(inventory: Inventory, excludes: list[Address], *, destroys: bool, refreshes: bool) -> Exclusion:
    """Return the targets that select all but what is excluded. Raises Unsure or TooMany."""
    if inventory.state_failure:
        raise Unsure(str(inventory.state_failure))
    excluded = set(excludes)
    _check_moves(inventory, excluded)
    graph = Dependencies(inventory.config.root)
    left_out = _left_out_of_plan(inventory, graph, excluded)
    if destroys:
        return _for_destroy(inventory, graph, left_out, refreshes=refreshes)
    return _for_plan(inventory, graph, left_out)


def _left_out_of_plan(inventory: Inventory, graph: Dependencies, excludes: set[Address]) -> _LeftOut:
    leftovers = []
    for stored in inventory.objects:
        address = inventory.moves.after(stored.address)
        if stored.instance.deposed or vertex_of(address) not in graph.resources:
            graph.add_leftover(address, stored)
            leftovers.append(address)
    # What depends on one instance of a resource is left out as if it depended on them all.
    excluded_blocks = set(map(without_keys, excludes))
    starts = [vertex for vertex, address in graph.resources.items() if is_within(address, excluded_blocks)]
    starts += [leftover_of(address) for address in leftovers if is_within(address, excludes)]
    dependents = graph.dependents(starts)
    blocks = set()
    for vertex, address in graph.resources.items():
        if vertex in dependents or is_within(address, excludes):
            blocks.add(address)
    objects = {address for address in leftovers if leftover_of(address) in dependents}
    return _LeftOut(excludes, blocks, objects)


def _for_plan(inventory: Inventory, graph: Dependencies, left_out: _LeftOut) -> Exclusion:
    _check_deposed(inventory, left_out)
    root = inventory.planned
    kept_blocks = [address for address in graph.resources.values() if address not in left_out.blocks]
    stored = list(map(inventory.moves.after, inventory.addresses))
    kept_objects = [address for address in stored if not left_out.has_object(address)]
    targets = _Cover(left_out, [*kept_blocks, *kept_objects], needs_every_key=True).of_level(root, ())
    if all(look_up(target, root, Dialect()).presence in (Presence.EMPTY, Presence.HOLLOW) for target in targets):
        return Exclusion([], [])
    _check_removed_modules(inventory, graph, left_out)
    targets += _origins_of_moves(inventory, targets)
    # An output is planned only if each block that it rests on is, even a block with no instance left.
    targets += _placeholders(kept_blocks, targets)
    _check_none_selected(targets, left_out, inventory)
    also = sorted(left_out.blocks | left_out.objects, key=in_order)
    return Exclusion(targets, [address for address in also if not is_within(address, left_out.excludes)])


def _for_destroy(inventory: Inventory, graph: Dependencies, in_plan: _LeftOut, *, refreshes: bool) -> Exclusion:
    spared = spared_by_destroy(inventory, graph, in_plan.excludes, in_plan.has_object if refreshes else None)
    left_out = _LeftOut(in_plan.excludes, set(), spared.objects)
    stored = map(inventory.moves.after, inventory.addresses)
    doomed = [address for address in stored if address not in spared.objects]
    if all(address[-1].kind != "resource" for address in doomed):
        return Exclusion([], [])
    # The refresh that comes first is a plan, and it fails on a reference to an instance that the targets leave out.
    targets = _Cover(left_out, doomed, needs_every_key=False).of_level(inventory.planned, ())
    targets += _origins_of_moves(inventory, targets)
    targets += _placeholders(sorted(spared.not_to_refresh, key=in_order), targets)
    _check_none_selected(targets, left_out, inventory)
    also = sorted(spared.objects, key=in_order)
    return Exclusion(targets, [address for address in also if not is_within(address, left_out.excludes)])


class _Cover:
    """The fewest addresses that select all that is kept."""

    def __init__(self, left_out: _LeftOut, kept: list[Address], *, needs_every_key: bool) -> None:
        self._needs_every_key = needs_every_key
        self._left_out = left_out
        self._above_kept = {place for address in kept for place in containers(without_keys(address))}
        self._visits = 0

    def of_level(self, level: Level, prefix: Address) -> list[Address]:
        self._visits += 1
        if self._visits > MAX_MODULE_INSTANCES:
            raise TooMany
        targets = []
        for entry in level.entries.values():
            whole = (*prefix, entry.step())
            if without_keys(whole) in self._above_kept and not self._left_out.has_all_of(whole):
                targets += self._of_entry(entry, whole)
        return targets

    def _of_entry(self, entry: Entry, whole: Address) -> list[Address]:
        if not self._left_out.has_part_of(whole):
            return [whole]
        if entry.configured is None and self._needs_every_key:
            raise Unsure(f"{keys_unknown(whole, entry)}, and a target can name only part of it by key")
        targets = []
        for key in entry.keys:
            instance = with_key(whole, key)
            if self._left_out.has_object(instance):
                continue
            if key is None and entry.kind != "module" and key not in entry.stored and not self._needs_every_key:
                continue  # it has no object to destroy, and its address would select the other keys too
            if entry.kind != "module" or (key is not None and not self._left_out.has_part_of(instance)):
                targets.append(instance)
            else:
                targets += self.of_level(entry.inside(key), instance)
        return targets


def _placeholders(blocks: list[Address], targets: list[Address]) -> list[Address]:
    """A target for each of these blocks that has none, which selects no object."""
    targeted = set(map(without_keys, targets))
    return [with_key(block, _NO_INSTANCE) for block in blocks if not is_within(block, targeted)]


def _origins_of_moves(inventory: Inventory, targets: list[Address]) -> list[Address]:
    """Return where the targets' objects move from. Terraform makes no plan unless it has both ends of a move."""
    targeted = set(targets)
    origins = []
    for origin, destination in inventory.moves.destinations.items():
        if not is_within(destination, targeted):
            problem = f"{spell(destination)} must be left out, but it has yet to move there from {spell(origin)}"
            raise Unsure(f"{problem}, and Terraform makes no plan that leaves out a move; apply the move first")
        if not is_within(origin, targeted):
            origins.append(origin)
    return origins


def _check_moves(inventory: Inventory, excludes: set[Address]) -> None:
    for origin, destination in inventory.moves.destinations.items():
        if is_within(origin, excludes) or is_within(destination, excludes):
            problem = f"{spell(origin)} has yet to move to {spell(destination)}"
            raise Unsure(f"{problem}, and no plan may leave out a move; apply the move first")
    if inventory.moves.contested:
        raise Unsure(
            f"a moved block sends {spell(inventory.moves.contested[0])} to an address that the state already has"
        )
    modules = {inventory.moves.after(address)[:-1] for address in inventory.addresses}
    for module in sorted(modules, key=in_order):
        for depth in range(1, len(module) + 1):
            if _gained_or_lost_count(inventory, module[:depth]):
                problem = f"{spell(with_key(module[:depth], None))} has gained or lost count"
                raise Unsure(f"{problem}, which some releases take as a move and others do not; add a moved block")


def _gained_or_lost_count(inventory: Inventory, instance: Address) -> bool:
    key = instance[-1].key
    return implied_key(declaration(inventory.config.root, instance), key) != key


def _check_deposed(inventory: Inventory, left_out: _LeftOut) -> None:
    """Refuse to part a deposed object from its resource. OpenTofu can, but a target selects both."""
    for stored in inventory.objects:
        address = inventory.moves.after(stored.address)
        if not stored.instance.deposed or is_within(address, left_out.excludes):
            continue
        is_declared = declaration(inventory.config.root, address) is not None
        if is_declared and (address in left_out.objects) != (without_keys(address) in left_out.blocks):
            raise Unsure(f"{spell(address)} has a deposed object, and no target selects one without the other")


def _check_removed_modules(inventory: Inventory, graph: Dependencies, left_out: _LeftOut) -> None:
    """Refuse if an excluded object is in a module instance that is gone: planning any sibling destroys it."""
    for address in map(inventory.moves.after, inventory.addresses):
        is_planned = vertex_of(address) in graph.resources and without_keys(address) not in left_out.blocks
        if len(address) == 1 or not is_planned or not left_out.has_object(address):
            continue
        level = inventory.configured
        for step in address[:-1]:
            entry = level.entry(step)
            if entry is None or step.key not in entry.keys:
                problem = f"the configuration may no longer have the module instance that {spell(address)} is in"
                raise Unsure(f"{problem}, and then a plan destroys it whatever the targets are")
            level = entry.inside(step.key)


def _check_none_selected(targets: list[Address], left_out: _LeftOut, inventory: Inventory) -> None:
    """Refuse a list of targets that selects anything excluded, whatever built it."""
    targeted = set(targets)
    targeted_blocks = set(map(without_keys, targets))
    selected = [block for block in left_out.blocks if is_within(block, targeted_blocks)]
    selected += [address for address in left_out.excludes | left_out.objects if is_within(address, targeted)]
    selected += [target for target in targets if is_within(target, left_out.excludes) and not _is_placeholder(target)]
    for address in map(inventory.moves.after, inventory.addresses):
        if left_out.has_object(address) and is_within(address, targeted):
            selected.append(address)
    if selected:
        raise Unsure(f"no list of targets leaves out {spell(min(selected, key=in_order))} and keeps the rest")


def _is_placeholder(target: Address) -> bool:
    return target[-1].key == _NO_INSTANCE
