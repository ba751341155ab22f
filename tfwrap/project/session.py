"""Reading each fact about a root module once, however many steps ask for it."""

import os
from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, NamedTuple

from tfwrap.base.settings import Settings, read_settings
from tfwrap.base.tools import UNIT_FILES, Tool
from tfwrap.base.world import World
from tfwrap.binaries.releases import ProgressDisplay, Releases, no_display
from tfwrap.facts.invocation import Invocation
from tfwrap.language.tree import Configuration, Loader

if TYPE_CHECKING:
    from tfwrap.facts.plan import SavedPlan
    from tfwrap.facts.state import State
    from tfwrap.facts.terragrunt_unit import Unit
    from tfwrap.rules.catalogue import Catalogue
    from tfwrap.rules.engine import Engine


class Root(NamedTuple):
    """A root module, and the tool that runs it."""

    tool: Tool
    directory: str  # absolute, with links resolved


class Session:
    """Only workflows and entry points hold one. They hand each step below them the values that it needs."""

    def __init__(self, world: World, display: ProgressDisplay = no_display) -> None:
        self.world = world
        self.loader = Loader(world)
        self._display = display
        self._settings: dict[Root, tuple[Settings, list[str]]] = {}
        self._releases: dict[Tool, Releases] = {}
        self._catalogues: dict[tuple[tuple[str, ...], ...], Catalogue] = {}
        self._configurations: dict[tuple[Root, bool, bool], Configuration] = {}
        self._units: dict[str, Unit | None] = {}
        self._unit_configurations: dict[Root, Configuration] = {}
        self._plans: dict[Invocation, SavedPlan | None] = {}
        self._engines: dict[tuple[Root, Invocation | None], Engine] = {}

    def with_overlay(self, overlay: Mapping[str, bytes]) -> "Session":
        """A session in which these files of configuration hold these bytes. Settings and rules are shared."""
        if not overlay:
            return self
        world = self.world.with_overlay(overlay)
        return self._in_world(world, world.overlay)

    def with_files(self, files: Mapping[str, bytes | None]) -> "Session":
        """A session in which the files at these real paths are added, changed or, for None, deleted."""
        from tfwrap.base.edited_world import EditedWorld

        return self._in_world(EditedWorld(self.world, files), files) if files else self

    def _in_world(self, world: World, changed: Collection[str]) -> "Session":
        edited = Session(world, self._display)
        edited._settings = self._settings
        edited._catalogues = self._catalogues
        edited.loader.reuse(self.loader, unless_holding=changed)
        return edited

    def settings(self, root: Root) -> Settings:
        return self._read_settings(root)[0]

    def complaints(self, root: Root) -> list[str]:
        """What was wrong with the project's settings and rules, among those read so far."""
        return self._read_settings(root)[1]

    def _read_settings(self, root: Root) -> tuple[Settings, list[str]]:
        if root not in self._settings:
            self._settings[root] = read_settings(self.world, root.tool, root.directory)
        return self._settings[root]

    def releases(self, root: Root) -> Releases:
        """Return the tool's releases. Roots share them, as a project cannot set where releases come from."""
        if root.tool not in self._releases:
            self._releases[root.tool] = Releases(self.world, root.tool, self.settings(root), self._display)
        return self._releases[root.tool]

    def configuration(self, root: Root, invocation: Invocation | None = None) -> Configuration:
        unit = self._unit_to_read(root, invocation)
        if unit:
            if root not in self._unit_configurations:
                self._unit_configurations[root] = unit.configuration(self.loader, root.tool)
            return self._unit_configurations[root]
        # What is installed says nothing about the modules that this command is about to fetch.
        installed = invocation is None or not invocation.replaces_modules
        computed = invocation is None or invocation.subcommand not in ("init", "get")
        key = root, installed, computed
        if key not in self._configurations:
            config = self.loader.load(root.tool, root.directory, installed=installed, computed=computed)
            self._configurations[key] = config
        return self._configurations[key]

    def unit(self, root: Root) -> "Unit | None":
        """The Terragrunt unit that this root is, if it is one."""
        if not any(self.world.is_file(os.path.join(root.directory, name)) for name in UNIT_FILES):
            return None
        if root.directory not in self._units:
            from tfwrap.facts.terragrunt_unit import find_unit

            self._units[root.directory] = find_unit(self.world, root.directory)
        return self._units[root.directory]

    def _unit_to_read(self, root: Root, invocation: Invocation | None) -> "Unit | None":
        """Return the root's Terragrunt unit, unless a command is typed in a folder with files of its own."""
        if invocation and self.world.names(root.directory, root.tool.suffixes):
            return None
        return self.unit(root)

    def saved_plan(self, invocation: Invocation | None) -> "SavedPlan | None":
        if invocation is None or invocation.subcommand not in ("apply", "show", "graph"):
            return None
        if invocation not in self._plans:
            from tfwrap.facts.plan import find_saved_plan

            self._plans[invocation] = find_saved_plan(invocation, self.world)
        return self._plans[invocation]

    def catalogue(self, root: Root) -> "Catalogue":
        from tfwrap.rules.catalogue import load_catalogue

        settings = self.settings(root)
        folders = settings.rules, settings.policy
        if folders not in self._catalogues:
            self._catalogues[folders] = load_catalogue(self.world, settings.rules, settings.policy)
        catalogue = self._catalogues[folders]
        complaints = self.complaints(root)
        complaints += [problem for problem in catalogue.problems if problem not in complaints]
        return catalogue

    def engine(
        self, root: Root, invocation: Invocation | None = None, read_state: "Callable[[], State] | None" = None
    ) -> "Engine":
        """Return the engine for this command or, without one, for the configuration under any command."""
        if (root, invocation) not in self._engines:
            self._engines[root, invocation] = self.new_engine(root, invocation)
        engine = self._engines[root, invocation]
        if read_state:
            engine.use_state(read_state)
        return engine

    def new_engine(self, root: Root, invocation: Invocation | None, *, as_it_stands: bool = False) -> "Engine":
        """Return an engine that nothing else shares. `Context` says what `as_it_stands` does."""
        from tfwrap.rules.context import Context
        from tfwrap.rules.engine import Engine

        plan = self.saved_plan(invocation)
        if plan:
            from tfwrap.facts.plan import planned_configuration

            config = planned_configuration(plan, root.tool, root.directory)
        else:
            config = self.configuration(root, invocation)
        unit = self._unit_to_read(root, invocation)
        unit_folder = unit.directory if unit else None
        context = Context(config, self.world, invocation, plan, unit_folder=unit_folder, as_it_stands=as_it_stands)
        return Engine(self.catalogue(root), context, self.settings(root).ignore)
