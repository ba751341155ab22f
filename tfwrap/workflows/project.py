"""One root module and one tool. Each fact about it is read only when something needs it."""

from functools import cached_property
from typing import TYPE_CHECKING

from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version
from tfwrap.binaries.store import Binary
from tfwrap.facts.invocation import Invocation
from tfwrap.facts.lock import Lock, find_lock
from tfwrap.facts.pins import Pin, default_pin, pins
from tfwrap.language.tree import Configuration
from tfwrap.workflows.session import Root, Session

if TYPE_CHECKING:
    from tfwrap.binaries.server import Server
    from tfwrap.facts.plan import SavedPlan
    from tfwrap.rules.catalogue import Catalogue
    from tfwrap.rules.engine import Engine


class Project:
    def __init__(self, session: Session, tool: Tool, directory: str, invocation: Invocation | None = None) -> None:
        self.session = session
        self.world = session.world
        self.tool = tool
        self.directory = directory
        self.invocation = invocation
        self.root = Root(tool, directory)
        self.settings, self.complaints = session.settings(self.root), session.complaints(self.root)
        self.releases = session.releases(self.root)
        self.machine = self.releases.machine

    @cached_property
    def pin(self) -> Pin | None:
        return next(pins(self.world, self.tool, self.directory), None)

    @cached_property
    def default(self) -> Pin | None:
        return default_pin(self.world, self.tool)

    @cached_property
    def lock(self) -> Lock | None:
        return find_lock(self.world, self.tool, self.directory)

    @property
    def plan(self) -> "SavedPlan | None":
        return self.session.saved_plan(self.invocation)

    @property
    def config(self) -> Configuration:
        return self.session.configuration(self.root, self.invocation)

    @property
    def catalogue(self) -> "Catalogue":
        return self.session.catalogue(self.root)

    @cached_property
    def engine(self) -> "Engine":
        from tfwrap.rules.context import Context
        from tfwrap.rules.engine import Engine

        return Engine(self.catalogue, Context(self.config, self.world), self.settings.ignore)

    @property
    def command_engine(self) -> "Engine":
        return self.session.engine(self.root, self.invocation)

    @property
    def server(self) -> "Server":
        return self.releases.server

    def listed(self) -> set[Version]:
        return self.releases.listed()

    def last_listed(self) -> set[Version]:
        return self.releases.last_listed() or set(self.catalogue.releases(self.tool))

    def obtain(self, version: Version, found: Binary | None = None, *, asked: bool = False) -> Binary:
        if asked or self.settings.auto_install:
            return self.releases.install(version, self.lock, found)
        return self.releases.obtain(version, self.lock, found)
