"""One root module and one tool. Each fact about it is read only when something needs it."""

from functools import cached_property
from typing import TYPE_CHECKING

from tfwrap import cache
from tfwrap.config.tree import Configuration, Loader
from tfwrap.errors import TfwrapError, Unreachable
from tfwrap.install.machine import Machine
from tfwrap.install.store import Binary
from tfwrap.invocation import Invocation
from tfwrap.pin.lock import Lock, find_lock
from tfwrap.pin.sources import Pin, default_pin, pins
from tfwrap.settings import read_settings
from tfwrap.text import without_credentials
from tfwrap.tools import Tool
from tfwrap.versions import Version
from tfwrap.world import World

if TYPE_CHECKING:
    from tfwrap.config.plan import SavedPlan
    from tfwrap.install.server import Server
    from tfwrap.rules.catalogue import Catalogue
    from tfwrap.rules.engine import Engine


class Session:
    """What the projects that one process looks at have in common."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.loader = Loader(world)
        self.catalogues: dict[tuple[str, ...], Catalogue] = {}
        self.listings: dict[Tool, set[Version] | Unreachable] = {}


class Project:
    def __init__(self, session: Session, tool: Tool, directory: str, invocation: Invocation | None = None) -> None:
        self.session = session
        self.world = session.world
        self.tool = tool
        self.directory = directory
        self.invocation = invocation
        self.settings, self.complaints = read_settings(self.world, tool, directory)
        self.machine = Machine(self.world, tool, self.settings)

    @cached_property
    def pin(self) -> Pin | None:
        return next(pins(self.world, self.tool, self.directory), None)

    @cached_property
    def default(self) -> Pin | None:
        return default_pin(self.world, self.tool)

    @cached_property
    def lock(self) -> Lock | None:
        return find_lock(self.world, self.tool, self.directory)

    @cached_property
    def plan(self) -> "SavedPlan | None":
        if not self.invocation or self.invocation.subcommand not in ("apply", "show", "graph"):
            return None
        from tfwrap.config.plan import find_saved_plan

        return find_saved_plan(self.invocation, self.world)

    @cached_property
    def config(self) -> Configuration:
        # What is installed says nothing about the modules that this command is about to fetch.
        installed = not (self.invocation and self.invocation.replaces_modules)
        return self.session.loader.load(self.tool, self.directory, installed=installed)

    @cached_property
    def catalogue(self) -> "Catalogue":
        from tfwrap.rules.catalogue import load_catalogue

        folders = self.settings.rules
        if folders not in self.session.catalogues:
            try:
                self.session.catalogues[folders] = load_catalogue(self.world, folders)
            except TfwrapError as error:
                self.complaints.append(f"{error}; your own rules are ignored")
                return load_catalogue(self.world)
        return self.session.catalogues[folders]

    @cached_property
    def engine(self) -> "Engine":
        """For the configuration under any command, so that all commands get the same release."""
        from tfwrap.rules.context import Context
        from tfwrap.rules.engine import Engine

        return Engine(self.catalogue, Context(self.config, self.world), self.settings.ignore)

    @cached_property
    def command_engine(self) -> "Engine":
        if self.invocation is None:
            return self.engine
        from tfwrap.rules.context import Context
        from tfwrap.rules.engine import Engine

        if self.plan:
            from tfwrap.config.plan import planned_configuration

            config = planned_configuration(self.plan, self.tool, self.directory)
        else:
            config = self.config
        return Engine(self.catalogue, Context(config, self.world, self.invocation, self.plan), self.settings.ignore)

    @cached_property
    def server(self) -> "Server":
        from tfwrap.install.server import Server

        return Server(self.world, self.tool, self.settings)

    def listed(self) -> set[Version]:
        """The releases that the server offers now."""
        if self.tool not in self.session.listings:
            try:
                self.session.listings[self.tool] = found = self.server.versions()
                cache.put(self.world, "releases", self._list_key, [tuple(version) for version in found])
            except Unreachable as error:
                self.session.listings[self.tool] = error
        if isinstance(listing := self.session.listings[self.tool], Unreachable):
            raise listing
        return listing

    def last_listed(self) -> set[Version]:
        """The best guess at that without asking."""
        known = cache.get(self.world, "releases", self._list_key)
        return set(map(Version._make, known) if known else self.catalogue.releases(self.tool))

    @property
    def _list_key(self) -> str:
        return self.tool.name + without_credentials(self.settings.mirror)

    def obtain(self, version: Version, found: Binary | None = None, *, asked: bool = False) -> Binary:
        """The release's binary, downloaded if need be. Unless the user `asked` for that, auto_install decides."""
        lock = self.lock if self.lock and self.lock.version == version else None
        if (binary := found or self.machine.find(version)) is None:
            if not asked and not self.settings.auto_install:
                raise TfwrapError(
                    f"{self.tool.title} {version} is not installed, and automatic installs are off; "
                    f"run `tfwrap install --tool {self.tool.name} {version}`"
                )
            from tfwrap.install.download import download

            try:
                binary = download(self.machine.store, self.server, version, lock)
            except TfwrapError as error:
                raise TfwrapError(f"{self.tool.title} {version} was not installed: {error}") from None
        if lock and binary.archive:
            lock.enforce(binary.archive, binary.archive_sha256)
        return binary
