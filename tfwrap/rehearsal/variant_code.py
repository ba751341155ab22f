"""The code of one side of a rehearsal, with the modules that its `init` installed. It is read only if asked for."""

import os
from collections.abc import Iterator
from functools import cached_property

from tfwrap.base.edited_world import EditedWorld
from tfwrap.base.world import World
from tfwrap.language.blocks import Place
from tfwrap.language.evaluate import Evaluator, Scope
from tfwrap.language.tree import Configuration
from tfwrap.language.values import UNKNOWN, Value
from tfwrap.objects.address import Address, Dialect, Step, parse, spell, with_key, without_keys
from tfwrap.objects.moves import Moves, route
from tfwrap.rehearsal.installed import Installed
from tfwrap.rehearsal.variant import Variant


class UnknownInputs:
    """Makes the root's variables unknown, so that only what the code itself decides is worked out."""

    def gives(self, name: str) -> bool:
        return True

    def given(self, name: str, *, structured: bool) -> Iterator[Value]:
        yield UNKNOWN

    def workspace(self) -> Value:
        return UNKNOWN


class VariantCode:
    def __init__(self, variant: Variant, installed: Installed, users_world: World) -> None:
        self.variant = variant
        self.installed = installed
        self._users_world = users_world

    @cached_property
    def world(self) -> World:
        files = self.variant.files
        mirrored = {self.installed.path(path): content for path, content in files.items()}
        world = EditedWorld(self.installed.view(self._users_world), {**files, **mirrored})
        world.writable_home = None  # nothing about it is worth caching
        return world

    @cached_property
    def configuration(self) -> Configuration:
        return self.installed.configuration(self.world, self.variant.program.tool)

    @cached_property
    def evaluator(self) -> Evaluator:
        return Evaluator(self.configuration, UnknownInputs())

    def shown(self, place: Place) -> str:
        """Return a file's path from the folder in which the binary ran, as its own messages give it."""
        return os.path.relpath(self.installed.real_path(place.file.path), self.installed.working_folder)

    def new_addresses(self, addresses: list[str]) -> dict[str, str]:
        """Return where this code's `moved` blocks, and an added or removed `count`, would move these objects."""
        parsed = {address: text for text in addresses if (address := parse(text, Dialect()))}
        moves = Moves(self.configuration.root, list(parsed))
        return {parsed[old]: spell(new) for old, new in moves.destinations.items()}

    def new_block_address(self, block: Address) -> Address:
        """Return the address, without keys, of the block that takes over another version's block."""
        for address in (block, with_key(block, 0)):
            if stops := route(self.configuration.root, address):
                *_, last = stops.values()
                return without_keys(last)
        return block


def module_address(scope: Scope) -> Address:
    """Return the calls that lead to a module, without keys."""
    return tuple(Step("module", call.name) for call, _ in scope.calls())[::-1]
