"""One tool's releases: those on this machine, those that the server offers, and getting one to run."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import TYPE_CHECKING

from tfwrap.base import cache
from tfwrap.base.errors import TfwrapError, Unreachable
from tfwrap.base.settings import Settings
from tfwrap.base.text import without_credentials
from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version
from tfwrap.base.world import World
from tfwrap.binaries.machine import Machine
from tfwrap.binaries.store import Binary
from tfwrap.facts.lock import Lock

if TYPE_CHECKING:
    from tfwrap.binaries.http import Progress
    from tfwrap.binaries.server import Server

# Given a download's name, it shows the progress for as long as it is open.
ProgressDisplay = Callable[[str], AbstractContextManager["Progress"]]


def no_display(_label: str) -> AbstractContextManager["Progress"]:
    return nullcontext(lambda _done, _total: None)


class Releases:
    def __init__(self, world: World, tool: Tool, settings: Settings, display: ProgressDisplay = no_display) -> None:
        self.world = world
        self.tool = tool
        self.settings = settings
        self.machine = Machine(world, tool, settings)
        self._display = display
        self._listing: set[Version] | Unreachable | None = None

    @cached_property
    def server(self) -> "Server":
        from tfwrap.binaries.server import Server

        return Server(self.world, self.tool, self.settings)

    def listed(self) -> set[Version]:
        """The releases that the server offers now. It is asked once."""
        if self._listing is None:
            try:
                self._listing = self.server.versions()
                cache.put(self.world, "releases", self._list_key, [tuple(version) for version in self._listing])
            except Unreachable as error:
                self._listing = error
        if isinstance(self._listing, Unreachable):
            raise self._listing
        return self._listing

    def last_listed(self) -> set[Version]:
        """What the server offered when it was last asked, if it ever was."""
        remembered = cache.get(self.world, "releases", self._list_key) or []
        return {Version(*fields) for fields in remembered}

    def obtainable(self) -> tuple[set[Version], str]:
        """Every release that can be had now, and why the server's are left out, if they are."""
        installed = set(self.machine.binaries())
        if self.settings.without_server:
            return installed, "tfwrap is offline"
        try:
            return installed | self.listed(), ""
        except Unreachable as error:
            return installed, f"the release list is out of reach ({error})"

    def obtain(self, version: Version, lock: Lock | None, found: Binary | None = None) -> Binary:
        """The release's binary. It is downloaded if need be, unless automatic installs are off."""
        binary = found or self.machine.find(version)
        if binary is None and not self.settings.auto_install:
            raise TfwrapError(
                f"{self.tool.title} {version} is not installed, and automatic installs are off; "
                f"run `tfwrap install --tool {self.tool.name} {version}`"
            )
        return self.install(version, lock, binary)

    def install(self, version: Version, lock: Lock | None, found: Binary | None = None) -> Binary:
        """The release's binary, downloaded if need be, for a user who has asked for that."""
        if lock and lock.version != version:
            lock = None
        binary = found or self.machine.find(version) or self._download(version, lock)
        if lock and binary.archive:
            lock.enforce(binary.archive, binary.archive_sha256)
        return binary

    def _download(self, version: Version, lock: Lock | None) -> Binary:
        from tfwrap.binaries.download import download

        try:
            return download(self.machine.store, self.server, version, lock, self._display)
        except TfwrapError as error:
            raise TfwrapError(f"{self.tool.title} {version} was not installed: {error}") from None

    @property
    def _list_key(self) -> str:
        return self.tool.name + without_credentials(self.settings.mirror)
