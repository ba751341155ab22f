"""A root's configuration as the checks read it: from the checkout, or with the modules that a rehearsal fetched."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version
from tfwrap.base.world import World
from tfwrap.facts.invocation import Invocation, read_invocation
from tfwrap.language.tree import Configuration
from tfwrap.project.evidence import Evidence, coverage, evidence_of, unread_in_root, unread_modules
from tfwrap.project.rehearser import Rehearser
from tfwrap.project.run_settings import known_workspaces
from tfwrap.project.session import Root
from tfwrap.rehearsal.installed import Installed
from tfwrap.rules.context import Context
from tfwrap.rules.dependencies import Versions
from tfwrap.rules.engine import Engine


@dataclass(frozen=True)
class View:
    world: World  # the real one
    configs: Sequence[Configuration]  # one, or one for each unit of a stack
    engines: Sequence[Engine]
    installed: Sequence[Installed]
    unread: tuple[str, ...]
    _evidence: dict[Hashable, Evidence] = field(default_factory=dict)

    def real_path(self, path: str) -> str:
        """Return where a file would be in the checkout."""
        for installed in self.installed:
            path = installed.real_path(path)
        return path

    def shown(self, path: str) -> str:
        return self.world.shown(self.real_path(path))

    def evidence(self, release: Version, versions: Versions) -> Evidence:
        """Return what the rules can judge here. Only the coverage depends on the release."""
        engine = self.engines[0]
        key = frozenset(versions.providers.items()), frozenset(versions.modules.items())
        if key not in self._evidence:
            self._evidence[key] = evidence_of(engine, release, self.unread, versions)
        return self._evidence[key]._replace(coverage=coverage(engine.catalogue, engine.tool, release))

    @cached_property
    def narrowed(self) -> Sequence[Engine]:
        """The engines, with only the rules that match, so that a hundred releases are as quick to judge as one."""
        for engine in self.engines:
            rules, gates = (
                list(filter(engine.hits, each)) for each in (engine.catalogue.rules, engine.catalogue.gates)
            )
            engine.catalogue = engine.catalogue._replace(rules=rules, gates=gates)
        return self.engines


class Views:
    """The views of one root. Each is made once."""

    def __init__(self, rehearser: Rehearser, root: Root) -> None:
        self._session = rehearser.session
        self._root = root
        self._settings = rehearser.settings(root)
        self._views: dict[Hashable, View] = {}
        self.workspaces = tuple(known_workspaces(self._settings))
        self.unread = unread_in_root(self._session, root)  # in the checkout

    def of(self, tool: Tool, files: Mapping[str, bytes], installed: Sequence[Installed]) -> View:
        """Return the root as a tool reads it with these files edited, and with any modules that were installed."""
        key = tool, frozenset(files.items()), tuple(each.top for each in installed), self.workspaces
        if key not in self._views:
            self._views[key] = self._read(self._root._replace(tool=tool), files, installed)
        return self._views[key]

    def _read(self, root: Root, files: Mapping[str, bytes], installed: Sequence[Installed]) -> View:
        session = self._session.with_overlay(files)
        read = []
        for each in installed:
            world = each.view(session.world)
            read.append((each.configuration(world, root.tool), world, each.path(each.folder)))
        configs = [config for config, _, _ in read]
        unread = tuple(name for config in configs for name in unread_modules(config))
        if not installed:
            read, unread = [(session.configuration(root), session.world, root.directory)], self.unread
        catalogue, ignored = self._session.catalogue(root), self._session.settings(root).ignore
        engines = [Engine(catalogue, context, ignored) for each in read for context in self._contexts(*each)]
        return View(self._session.world, [config for config, _, _ in read], engines, installed, unread)

    def _contexts(self, config: Configuration, world: World, folder: str) -> list[Context]:
        """Return one for any command, with each workspace's variables, and one for each command that has flags."""
        unit_folder = folder if self._settings.through_terragrunt else None
        contexts = []
        for init, plan in {(self._settings.init(name), self._settings.plan(name)): None for name in self.workspaces}:
            plan = _elsewhere(plan, config, world)
            contexts.append(Context(config, world, variables_of=plan, unit_folder=unit_folder))
            if init.flags and not unit_folder:
                contexts.append(Context(config, world, _elsewhere(init, config, world)))
            if plan.flags and not unit_folder:
                contexts.append(Context(config, world, plan))
        return contexts


def _elsewhere(invocation: Invocation, config: Configuration, world: World) -> Invocation:
    """Return the same command, in the folder that this configuration was read from."""
    return read_invocation(invocation.args, world, config.root.folder.path)
