"""What the files say about moving one root to each candidate: the rules, the constraints and the state."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tfwrap.assessment.settings import known_workspaces
from tfwrap.base.versions import Version
from tfwrap.base.world import World, repository_top
from tfwrap.facts import state_formats
from tfwrap.facts.constraint_text import moved_pin_value
from tfwrap.facts.invocation import Invocation, read_invocation
from tfwrap.facts.state import local_state_path, state_writer
from tfwrap.facts.state_formats import Release
from tfwrap.language.tree import Configuration
from tfwrap.project.evidence import unread_in_root, unread_modules
from tfwrap.project.session import Root, Session
from tfwrap.rehearsal.installed import Installed
from tfwrap.rehearsal.root import Rehearsal
from tfwrap.rehearsal.run_settings import RootKind, RunSettings
from tfwrap.rules.context import Context
from tfwrap.rules.engine import Engine
from tfwrap.rules.rule import Finding, Harm, Owner, Rule, RuleKind, Severity
from tfwrap.selection.objections import OutsidePin, older_than_state
from tfwrap.workflows.upgrading.blockers import (
    Breaks,
    Concern,
    Forbidden,
    Hold,
    MayBreak,
    MustApplyFirst,
    OutsideBound,
    ReaderCannotRead,
)
from tfwrap.workflows.upgrading.edits import with_bound_moved, with_program_switched
from tfwrap.workflows.upgrading.pin_groups import Bound, Holding, bound_of, bounds_of, is_fetched
from tfwrap.workflows.upgrading.relevant import RelevantRules, narrowed
from tfwrap.workflows.upgrading.request import UpgradeRequest
from tfwrap.workflows.upgrading.results import Reader

_LAST_STOP = (0, 13)

Overlay = Mapping[str, bytes]  # what some of the user's files would hold, by real path


class Judgement(NamedTuple):
    holds: list[Hold]
    notes: list[Concern]
    fixes: list[Concern]


class _View(NamedTuple):
    """A root's files as one tool reads them, with or without edits."""

    configs: list[Configuration]  # one, or one for each unit of a stack
    engines: list[Engine]
    bounds: tuple[Bound, ...]


class RootJudge:
    def __init__(
        self,
        session: Session,
        holding: Holding,
        settings: RunSettings,
        request: UpgradeRequest,
        candidates: Sequence[Version],
        relevant: RelevantRules,
    ) -> None:
        self.session = session
        self.holding = holding
        self.settings = settings
        self.request = request
        self.name = session.world.shown(holding.root.directory)
        self.current = Release(holding.root.tool, holding.current)
        self.readers: list[Reader] = []  # those that do not move with it
        self.unread = unread_in_root(session, holding.root)
        self._new_root = request.moved(holding.root)
        self._candidates = candidates
        self._relevant = relevant
        self._workspaces = list(known_workspaces(settings))
        self._fetched: list[Installed] = []
        self._views: dict[tuple[Root, frozenset[tuple[str, bytes]]], _View] = {}
        self._fixes: dict[Version, Overlay] = {}
        self._writers = self._local_writers()

    def learn_from(self, rehearsal: Rehearsal) -> bool:
        """Also judge the workspaces that a rehearsal found, and the modules that it fetched. True if any are new."""
        workspaces = list(dict.fromkeys(site.workspace for site in rehearsal.sites))
        fetched = self._fetched or (rehearsal.installed if self.unread else [])
        if (workspaces, fetched) == (self._workspaces, self._fetched):
            return False
        self._workspaces, self._fetched = workspaces, fetched
        self._writers = self._local_writers()
        self._views.clear()
        if fetched:
            self.unread = tuple(name for config in self._before.configs for name in unread_modules(config))
        return True

    @property
    def _before(self) -> _View:
        return self._view(self.holding.root, {})

    def _after(self, version: Version) -> _View:
        return self._view(self._new_root, self._fixed_files(version))

    def has_fixes(self, version: Version) -> bool:
        return bool(self._fixed_files(version))

    def fixes_backend(self, version: Version) -> bool:
        return self.request.fixes is not None and self.request.fixes.changes_backend(self._new_root, version)

    def _fixed_files(self, version: Version) -> Overlay:
        if version not in self._fixes:
            fixed = self.request.fixes(self._new_root, version) if self.request.fixes else {}
            self._fixes[version] = {os.path.realpath(path): data for path, data in fixed.items()}
        return self._fixes[version]

    def _view(self, root: Root, overlay: Overlay) -> _View:
        key = root, frozenset(overlay.items())
        if key not in self._views:
            session = Session(self.session.world.with_overlay(overlay)) if overlay else self.session
            read = [(session.configuration(root), session.world, root.directory)]
            bounds = bounds_of(session, root)
            # Terragrunt's copy of a module is not the file that a fix edits.
            if self._fetched and not (overlay and self.settings.through_terragrunt):
                read = [_as_fetched(installed, root, session.world) for installed in self._fetched]
                for installed, (config, view, _) in zip(self._fetched, read, strict=True):
                    if self.settings.kind is RootKind.STACK:
                        bounds += _bounds_of_generated(installed, root, view)
                    bounds += _fetched_bounds(installed, root, config, bounds, session.world)
            engines = [engine for each in read for engine in self._engines(root, *each)]
            self._views[key] = _View([config for config, _, _ in read], engines, tuple(dict.fromkeys(bounds)))
        return self._views[key]

    def _engines(self, root: Root, config: Configuration, world: World, folder: str) -> list[Engine]:
        """Return an engine for any command, with each workspace's variables, and one for each command with flags."""
        unit_folder = folder if self.settings.through_terragrunt else None
        contexts = []
        commands = {(self.settings.init(name), self.settings.plan(name)): None for name in self._workspaces}
        for init, written_plan in commands:
            plan = _elsewhere(written_plan, "plan", config, world)
            contexts.append(Context(config, world, variables_of=plan, unit_folder=unit_folder))
            if init.flags and not unit_folder:
                contexts.append(Context(config, world, _elsewhere(init, "init", config, world)))
            if plan.flags and not unit_folder:
                contexts.append(Context(config, world, plan))
        catalogue = self.session.catalogue(root)
        ignored = self.session.settings(root).ignore
        versions = [self.holding.current, *self._candidates]
        relevant = self._relevant.of(catalogue, root.tool, frozenset(versions))
        return [narrowed(Engine(relevant, context, ignored)) for context in contexts]

    @property
    def is_broken(self) -> bool:
        """Whether the current release has an error here that another could avoid."""
        return any(engine.breaks(self.holding.current) for engine in self._before.engines)

    def judge(self, version: Version) -> Judgement:
        judgement = self._by_rules(version)
        holds = [*self._by_constraints(version), *self._by_state(version), *judgement.holds]
        return judgement._replace(holds=holds)

    def _by_rules(self, version: Version) -> Judgement:
        before, after = self._before, self._after(version)
        had = _first_of_each(found for engine in before.engines for found in engine.findings(self.holding.current))
        has = _first_of_each(found for engine in after.engines for found in engine.findings(version))
        avoidable = {found.rule.id for engine in after.engines for found in engine.breaks(version)}
        doubted = {found.rule.id for engine in after.engines for found in engine.doubts(version)}
        judgement = Judgement([], [], [])
        for name, finding in has.items():
            concern = self._concern(finding)
            is_error = finding.severity == Severity.ERROR and finding.rule.is_everyday
            is_new = name not in had or (is_error and had[name].severity != Severity.ERROR)
            is_policy = finding.rule.owner is Owner.POLICY and finding.severity == Severity.ERROR
            if is_policy and ((is_error and is_new) or finding.rule.concerns("plan")):
                judgement.holds.append(Forbidden(str(concern)))
            elif finding.rule.until_init:
                judgement.notes.append(concern)
            elif name in avoidable or (is_error and is_new):
                judgement.holds.append(Breaks(concern))
            elif is_new and (name in doubted or finding.severity != Severity.NOTE):
                judgement.holds.append(MayBreak(concern, plan_would_show(finding.rule)))
        for finding in self._crossed(after, version).values():
            concern = self._concern(finding)
            if finding.rule.kind == RuleKind.DEPRECATION or finding.severity == Severity.NOTE:
                judgement.notes.append(concern)
            else:
                judgement.holds.append(MayBreak(concern, plan_would_show(finding.rule)))
        for name, finding in had.items():
            if name not in has:
                judgement.fixes.append(self._concern(finding))
        return judgement

    def _crossed(self, view: _View, version: Version) -> dict[str, Finding]:
        if self._new_root == self.holding.root:
            return _first_of_each(
                found for engine in view.engines for found in engine.crossed(self.holding.current, version)
            )
        crossed: list[Finding] = []
        for engine in view.engines:
            for rule in engine.catalogue.rules:
                had, has = rule.affects(*self.current), rule.affects(self._new_root.tool, version)
                if (rule.kind == RuleKind.CHANGE and had != has) or (rule.kind == RuleKind.DEPRECATION and has > had):
                    crossed += engine.findings_of(rule, version)
        return _first_of_each(crossed)

    def _refusing_bounds(self, version: Version) -> list[Bound]:
        current = self.holding.current if self._new_root == self.holding.root else None
        return [bound for bound in self._after(version).bounds if bound.refuses(version, current)]

    def needs_a_range_moved(self, version: Version) -> bool:
        pin = self.holding.floating_pin
        if pin and not self.request.switch_to and not pin.spec.allows(version):
            return True
        return any(not bound.constraint.exact for bound in self._refusing_bounds(version))

    def _by_constraints(self, version: Version) -> Iterator[Hold]:
        ranges_move = self.request.moves_ranges
        pin = self.holding.floating_pin
        if pin and not self.request.switch_to and not pin.spec.allows(version):
            is_movable = pin.path and not pin.changed_with and moved_pin_value(pin.spec, version)
            if not (ranges_move and (is_movable or self.request.only)):
                yield OutsidePin(str(pin))
        for bound in self._refusing_bounds(version):
            is_editable = bound.own and self._edited(bound, version, self._fixed_files(version)) is not None
            if not is_editable or not (ranges_move or bound.constraint.exact):
                yield OutsideBound(bound.shown(self.session.world), moves_for_to=is_editable)

    def _edited(self, bound: Bound, version: Version, overlay: Overlay) -> bytes | None:
        content = overlay.get(bound.path) or self.session.world.read(bound.path) or b""
        return with_bound_moved(content, bound, version)

    def add_edits(self, version: Version, overlay: dict[str, bytes]) -> None:
        """Add what this root's files must hold for it to run on the release. Other roots' edits may be there."""
        for path, data in self._fixed_files(version).items():
            overlay.setdefault(path, data)
        for bound in self._refusing_bounds(version):
            edited = self._edited(bound, version, overlay) if bound.own else None
            if edited is not None:
                overlay[bound.path] = edited
        setting = self.holding.program_setting
        if setting and self._new_root != self.holding.root:
            content = overlay.get(setting.path) or self.session.world.read(setting.path) or b""
            overlay[setting.path] = with_program_switched(content, setting, self._new_root.tool)

    def _local_writers(self) -> list[Version]:
        """Return the releases that wrote each workspace's state, where that is a local file."""
        paths = {self._local_state_path(workspace) for workspace in self._workspaces}
        return list(filter(None, [state_writer(path, self.session.world) for path in paths]))

    def _local_state_path(self, workspace: str) -> str | None:
        if self.settings.through_terragrunt:
            unit = self.session.unit(self.holding.root)
            return unit.local_state_path if unit else None
        world = World({**self.session.world.environ, "TF_WORKSPACE": workspace}, self.session.world.cwd)
        return local_state_path(self.session.configuration(self.holding.root), self.settings.plan(workspace), world)

    @property
    def _has_remote_state(self) -> bool:
        return self._local_state_path(self._workspaces[0]) is None

    def _by_state(self, version: Version) -> Iterator[Hold]:
        oldest = min([self.holding.current, *self._writers], key=lambda writer: writer.core)
        line = state_formats.line_to_apply_first(Release(self.current.tool, oldest), version)
        if line:
            yield MustApplyFirst(self.name, line)
        elif self.current.version.line == _LAST_STOP < version.line and self._has_remote_state:
            yield MustApplyFirst(self.name, _LAST_STOP, certain=False)
        if self._new_root == self.holding.root:
            for writer in self._writers:
                yield from filter(None, [older_than_state(version, writer)])
        if self.readers:
            yield from self._by_readers(version)

    def _by_readers(self, version: Version) -> Iterator[Hold]:
        writer = Release(self._new_root.tool, version)
        contents = self._contents(version)
        for reader in self.readers:
            problem = state_formats.cannot_read_outputs(reader.release, writer, contents)
            # One that cannot read it now does not depend on it.
            if problem and not state_formats.cannot_read_outputs(reader.release, self.current, contents):
                cure = state_formats.first_tolerant(reader.release.version)
                yield ReaderCannotRead(reader.root, reader.release, problem, cure, reader.certain)

    def cannot_go_back(self, version: Version) -> state_formats.Incompatibility | None:
        contents = self._contents(version)
        return state_formats.cannot_take_over(self.current, Release(self._new_root.tool, version), contents)

    def _contents(self, version: Version) -> state_formats.Contents:
        """Return what the new release will put in the state, of any unit of a stack."""
        each = [state_formats.contents_of(config) for config in self._after(version).configs]
        return state_formats.Contents(*map(any, zip(*each, strict=True)))

    @property
    def bound_paths(self) -> set[str]:
        return {bound.path for bound in self._before.bounds}

    def _concern(self, finding: Finding) -> Concern:
        rule, place = finding.rule, finding.hit.place
        shown = f"{self._shown(place.file.path)}:{place.line}" if place else ""
        workaround = finding.hit.workaround or rule.workaround
        is_deprecation = rule.kind == RuleKind.DEPRECATION
        return Concern(
            rule.id, finding.message, shown, tuple(rule.upstream), workaround, bool(rule.fix), is_deprecation
        )

    def _shown(self, path: str) -> str:
        for installed in self._fetched:
            path = installed.real_path(path)
        return self.session.world.shown(path)

    def lacking(self, version: Version) -> list[Concern]:
        """Return what the project uses that this release of the other tool does not have."""
        view = self._after(version)
        found = _first_of_each(found for engine in view.engines for found in engine.findings(version))
        concerns = [self._concern(each) for each in found.values() if each.rule.kind == RuleKind.GATE]
        for folder in (each for config in self._before.configs for each in config.folders):
            for file in folder.files:
                if not file.path.endswith(self._new_root.tool.suffixes):
                    message = f"{self._new_root.tool.title} does not read this file"
                    concerns.append(Concern("tofu-file", message, self._shown(file.path)))
        return concerns


def _as_fetched(installed: Installed, root: Root, world: World) -> tuple[Configuration, World, str]:
    view = installed.view(world)
    config = installed.configuration(view, root.tool)
    return config, view, installed.path(installed.folder)


def _bounds_of_generated(installed: Installed, stack: Root, view: World) -> tuple[Bound, ...]:
    """Return the constraints on one unit of a stack. Those in the files that were generated cannot be edited."""
    bounds = []
    for bound in bounds_of(Session(view), stack._replace(directory=installed.path(installed.folder))):
        path = installed.real_path(bound.path)
        is_own = path == bound.path and repository_top(os.path.dirname(path)) == repository_top(stack.directory)
        bounds.append(bound._replace(path=path, own=is_own))
    return tuple(bounds)


def _fetched_bounds(
    installed: Installed, root: Root, config: Configuration, known: Sequence[Bound], world: World
) -> tuple[Bound, ...]:
    """Return the constraints of modules that only the rehearsal has fetched, where `init` would put them."""
    seen = {(os.path.basename(bound.path), bound.constraint) for bound in known}
    bounds = []
    for requirement in config.requirements:
        path = installed.real_path(requirement.place.file.path)
        is_installed = f"{os.sep}.terraform{os.sep}" in path
        if is_installed or (is_fetched(path) and (os.path.basename(path), requirement.constraint) not in seen):
            bounds.append(bound_of(world, root, requirement)._replace(path=path, own=False))
    return tuple(bounds)


def _elsewhere(invocation: Invocation, command: str, config: Configuration, world: World) -> Invocation:
    """Return the same command, in the folder that this configuration was read from."""
    _, *flags = invocation.args
    return read_invocation([command, *flags], world, config.root.folder.path)


def _first_of_each(findings: Iterable[Finding]) -> dict[str, Finding]:
    """Return the gravest finding of each rule. Constraints are left out, since an upgrade may move them."""
    firsts: dict[str, Finding] = {}
    for finding in findings:
        earlier = firsts.get(finding.rule.id)
        is_graver = earlier is None or (finding.severity == Severity.ERROR and earlier.severity != Severity.ERROR)
        if is_graver and finding.rule.kind != RuleKind.PROJECT:
            firsts[finding.rule.id] = finding
    return firsts


def plan_would_show(rule: Rule) -> bool:
    """Whether two plans that agree answer the rule's warning."""
    if rule.flaky or not rule.trigger or (rule.commands and "plan" not in rule.commands):
        return False
    return rule.kind == RuleKind.CHANGE or rule.harm == Harm.FAILS
