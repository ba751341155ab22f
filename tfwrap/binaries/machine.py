"""Every binary on this machine: in the store, then other managers', then on PATH."""

from collections.abc import Iterator

from tfwrap.base.settings import Settings
from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version
from tfwrap.base.world import World
from tfwrap.binaries.store import Binary, Store, host_platform
from tfwrap.binaries.system import system_binaries
from tfwrap.facts.managers import managed_binaries


class Machine:
    def __init__(self, world: World, tool: Tool, settings: Settings) -> None:
        self.world = world
        self.tool = tool
        self.store = Store(world, tool, host_platform(settings.arch))

    def find(self, version: Version) -> Binary | None:
        return self.store.find(version) or next((each for each in self._others() if each.version == version), None)

    def binaries(self) -> dict[Version, Binary]:
        own = [binary for version in self.store.versions() if (binary := self.store.find(version))]
        return {binary.version: binary for binary in reversed([*own, *self._others()])}

    def first_on_path(self) -> Binary | None:
        return next((Binary(*found, "PATH") for found in system_binaries(self.world, self.tool)), None)

    def _others(self) -> Iterator[Binary]:
        yield from (Binary(*found) for found in managed_binaries(self.world, self.tool))
        yield from (Binary(*found, "PATH") for found in system_binaries(self.world, self.tool))
