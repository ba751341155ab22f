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
        stored = self.store.find(version)
        if stored:
            return stored
        for binary in self._others():
            if binary.version == version:
                return binary
        return None

    def binaries(self) -> dict[Version, Binary]:
        """For each release, the binary that `find` gives."""
        found: dict[Version, Binary] = {}
        for binary in (*map(self.store.find, self.store.versions()), *self._others()):
            if binary:
                found.setdefault(binary.version, binary)
        return found

    def first_on_path(self) -> Binary | None:
        return next(self._on_path(), None)

    def _on_path(self) -> Iterator[Binary]:
        for version, path in system_binaries(self.world, self.tool):
            yield Binary(version, path, "PATH")

    def _others(self) -> Iterator[Binary]:
        for version, path, manager in managed_binaries(self.world, self.tool):
            yield Binary(version, path, manager)
        yield from self._on_path()
