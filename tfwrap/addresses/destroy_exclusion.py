"""What `destroy -exclude` spares: the excluded objects, and all that the state says they depend on.

`destroy` first refreshes, and that rewrites what the state says. A refreshed object gets the dependencies that the
configuration gives it, and keeps its old ones too if it would have changed.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from tfwrap.addresses.dependencies import Dependencies, Unsure, vertex_of
from tfwrap.addresses.inventory import Inventory
from tfwrap.objects.address import Address, Dialect, in_order, is_within, parse, spell, without_keys
from tfwrap.objects.instances import Presence, look_up


class Spared(NamedTuple):
    objects: set[Address]
    # Blocks whose spared objects would, if refreshed, come to depend on one that is destroyed, and go with it.
    not_to_refresh: set[Address]


def spared_by_destroy(
    inventory: Inventory, graph: Dependencies, excludes: set[Address], escapes_refresh: Callable[[Address], bool] | None
) -> Spared:
    """Return what a destroy spares. `escapes_refresh` tells what OpenTofu does not refresh; None for no refresh."""
    objects = _Objects(inventory)
    configured = cache(graph.resources_needed_by)

    def may_be_refreshed(address: Address) -> bool:
        if escapes_refresh is None or address[-1].kind != "resource" or escapes_refresh(address):
            return False
        return look_up(address, inventory.configured, Dialect()).presence is not Presence.MISSING

    def at_most(address: Address) -> set[Address]:
        if not may_be_refreshed(address):
            return objects.recorded(address)
        return objects.recorded(address) | configured(vertex_of(address))

    def at_least(address: Address) -> set[Address]:
        if not may_be_refreshed(address):
            return objects.recorded(address)
        if look_up(address, inventory.configured, Dialect()).presence is Presence.MAYBE:
            return objects.recorded(address) & configured(vertex_of(address))
        return configured(vertex_of(address))

    starts = {address for address in objects.addresses if is_within(address, excludes)}
    spared = objects.closure(starts, at_most)
    in_doubt = [address for address in spared - objects.closure(starts, at_least) if address[-1].kind == "resource"]
    if in_doubt:
        doubtful = spell(min(in_doubt, key=in_order))
        raise Unsure(f"the state and the configuration disagree on what depends on {doubtful}; apply first")
    for stored in inventory.objects:
        if stored.instance.deposed and inventory.moves.after(stored.address) in spared:
            raise Unsure(f"{spell(stored.address)} is to be spared, but it has a deposed object")
    if escapes_refresh is None:
        return Spared(spared, set())
    doomed_blocks = {without_keys(address) for address in objects.addresses if address not in spared}
    spared_blocks = set(map(without_keys, spared))
    return Spared(spared, {block for block in spared_blocks if configured(vertex_of(block)) & doomed_blocks})


def _block_named(dependency: str) -> Address:
    address = parse(dependency, Dialect())
    if address is None:
        raise Unsure(f"tfwrap cannot read {dependency}, a dependency in the state")
    return without_keys(address)


class _Objects:
    def __init__(self, inventory: Inventory) -> None:
        self._dependencies: dict[Address, list[str]] = {}
        self._by_block: dict[Address, dict[Address, list[Address]]] = {}  # and then by module instance
        self._block_named = cache(_block_named)
        for stored in inventory.objects:
            address = inventory.moves.after(stored.address)
            if address not in self._dependencies:
                self._dependencies[address] = []
                self._by_block.setdefault(without_keys(address), {}).setdefault(address[:-1], []).append(address)
            if not stored.instance.deposed:
                self._dependencies[address] = stored.instance.dependencies
        self.addresses = list(self._dependencies)

    def recorded(self, address: Address) -> set[Address]:
        return set(map(self._block_named, self._dependencies[address]))

    def closure(self, starts: set[Address], needs: Callable[[Address], set[Address]]) -> set[Address]:
        reached = set(starts)
        pending = list(starts)
        followed = set()
        while pending:
            address = pending.pop()
            module = address[:-1]
            calls = without_keys(module)
            for block in needs(address):
                # Within one module, an object depends only on those in its own instance of it.
                within = module if block[:-1] == calls else None
                if (block, within) not in followed:
                    followed.add((block, within))
                    fresh = set(self._of_block(block, within)) - reached
                    reached |= fresh
                    pending += fresh
        return reached

    def _of_block(self, block: Address, within: Address | None) -> Iterator[Address]:
        by_module = self._by_block.get(block, {})
        if within is not None:
            yield from by_module.get(within, ())
            return
        for addresses in by_module.values():
            yield from addresses
