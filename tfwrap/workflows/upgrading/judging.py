"""What the files say about moving one root to each candidate: the rules, the constraints and the state."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tfwrap.base.versions import Version
from tfwrap.base.world import World
from tfwrap.facts import state_formats
from tfwrap.facts.constraint_text import moved_pin_value
from tfwrap.facts.invocation import Invocation, read_invocation
from tfwrap.facts.state import local_state_path, state_writer
from tfwrap.facts.state_formats import Release
from tfwrap.language.tree import Configuration, Loader
from tfwrap.rules.context import Context
from tfwrap.rules.engine import Engine
from tfwrap.rules.rule import Finding, Harm, Rule, RuleKind, Severity
from tfwrap.selection.objections import OutsidePin, older_than_state
from tfwrap.workflows.evidence import unread_in_root, unread_modules
from tfwrap.workflows.rehearsal.script import Script, is_fetched
from tfwrap.workflows.rehearsal.side import Overlay, Side
from tfwrap.workflows.session import Root, Session
from tfwrap.workflows.upgrading.blockers import (
    Breaks,
    Concern,
    Hold,
    MayBreak,
    MustApplyFirst,
    OutsideBound,
    ReaderCannotRead,
)
from tfwrap.workflows.upgrading.edits import with_bound_moved, with_program_switched
from tfwrap.workflows.upgrading.pin_groups import Bound, Holding, bound_of, bounds_of
from tfwrap.workflows.upgrading.relevant import RelevantRules, narrowed
from tfwrap.workflows.upgrading.request import UpgradeRequest
from tfwrap.workflows.upgrading.results import Reader

_LAST_STOP = (0, 13)


class Judgement(NamedTuple):
    holds: list[Hold]
    notes: list[Concern]
    fixes: list[Concern]


class _View(NamedTuple):
    """A root's files as one tool reads them, with or without edits."""

    config: Configuration
    world: World
    engines: list[Engine]
    bounds: tuple[Bound, ...]


class Judge:
    def __init__(
        self,
        session: Session,
        holding: Holding,
        scripts: Sequence[Script],
        request: UpgradeRequest,
        candidates: Sequence[Version],
        relevant: RelevantRules,
    ) -> None:
        self.session = session
        self.holding = holding
        self.scripts = scripts
        self.request = request
        self.name = session.world.shown(holding.root.directory)
        self.current = Release(holding.root.tool, holding.current)
        self.readers: list[Reader] = []  # those that do not move with it
        self.unread = unread_in_root(session, holding.root)
        self._new_root = request.moved(holding.root)
        self._candidates = candidates
        self._relevant = relevant
        self._fetched: Side | None = None
        self._views: dict[tuple[Root, frozenset[tuple[str, bytes]]], _View] = {}
        self._fixes: dict[Version, Overlay] = {}
        self._writers = self._local_writers()

    def read_fetched_modules(self, side: Side) -> None:
        """From now on, also judge the modules that this side's `init` has fetched."""
        if self.unread and os.path.isdir(os.path.join(side.working_folder, ".terraform")):
            self._fetched = side
            self._views.clear()
            self.unread = unread_modules(self._before.config)

    @property
    def _before(self) -> _View:
        return self._view(self.holding.root, {})

    def _after(self, version: Version) -> _View:
        return self._view(self._new_root, self._fixed_files(version))

    def has_fixes(self, version: Version) -> bool:
        """Fixed files are kept only where plans were compared."""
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
            config, world, bounds = session.configuration(root), session.world, bounds_of(session, root)
            # Terragrunt's copy of a module is not the file that a fix edits.
            if self._fetched and not (overlay and self.scripts[0].units):
                config, world = _as_fetched(self._fetched, root, world, overlay)
                bounds += _fetched_bounds(self._fetched, root, config, bounds, session.world)
            self._views[key] = _View(config, world, self._engines(root, config, world), bounds)
        return self._views[key]

    def _engines(self, root: Root, config: Configuration, world: World) -> list[Engine]:
        """For any command, with each workspace's variables; and for the commands that are given flags."""
        unit_folder = root.directory if self.scripts[0].units else None
        contexts = []
        for script in self.scripts:
            plan = _elsewhere(script.plan, "plan", config, world)
            contexts.append(Context(config, world, variables_of=plan, unit_folder=unit_folder))
            if script.init.flags and not unit_folder:
                contexts.append(Context(config, world, _elsewhere(script.init, "init", config, world)))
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
            concern = _concern(finding, after.world)
            is_error = finding.severity == Severity.ERROR and finding.rule.is_everyday
            is_new = name not in had or (is_error and had[name].severity != Severity.ERROR)
            if finding.rule.until_init:
                judgement.notes.append(concern)
            elif name in avoidable or (is_error and is_new):
                judgement.holds.append(Breaks(concern))
            elif is_new and (name in doubted or finding.severity != Severity.NOTE):
                judgement.holds.append(MayBreak(concern, _plan_would_show(finding.rule)))
        for finding in self._crossed(after, version).values():
            concern = _concern(finding, after.world)
            if finding.rule.kind == RuleKind.DEPRECATION or finding.severity == Severity.NOTE:
                judgement.notes.append(concern)
            else:
                judgement.holds.append(MayBreak(concern, _plan_would_show(finding.rule)))
        for name, finding in had.items():
            if name not in has:
                judgement.fixes.append(_concern(finding, before.world))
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
        ranges_move = self.request.to is not None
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
        """The releases that wrote each workspace's state, where that is a local file."""
        writers: list[Version] = []
        for script in self.scripts:
            world = World({**script.environ, "TF_WORKSPACE": script.workspace}, self.session.world.cwd)
            path = local_state_path(self.session.configuration(script.root), script.plan, world)
            if script.units:
                path = script.units[0].local_state_path
            writers += filter(None, [state_writer(path, world)])
        return writers

    @property
    def _has_remote_state(self) -> bool:
        script = self.scripts[0]
        if script.units:
            return script.units[0].local_state_path is None
        return local_state_path(self.session.configuration(script.root), None, self.session.world) is None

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
        contents = state_formats.contents_of(self._after(version).config)
        for reader in self.readers:
            problem = state_formats.cannot_read_outputs(reader.release, writer, contents)
            # One that cannot read it now does not depend on it.
            if problem and not state_formats.cannot_read_outputs(reader.release, self.current, contents):
                cure = state_formats.first_tolerant(reader.release.version)
                yield ReaderCannotRead(reader.root, reader.release, problem, cure, reader.certain)

    def cannot_go_back(self, version: Version) -> state_formats.Incompatibility | None:
        contents = state_formats.contents_of(self._after(version).config)
        return state_formats.cannot_take_over(self.current, Release(self._new_root.tool, version), contents)

    def lacking(self, version: Version) -> list[Concern]:
        """What the project uses that this release of the other tool does not have."""
        view = self._after(version)
        found = _first_of_each(found for engine in view.engines for found in engine.findings(version))
        concerns = [_concern(each, view.world) for each in found.values() if each.rule.kind == RuleKind.GATE]
        for folder in self._before.config.folders:
            for file in folder.files:
                if not file.path.endswith(self._new_root.tool.suffixes):
                    message = f"{self._new_root.tool.title} does not read this file"
                    concerns.append(Concern("tofu-file", message, self._before.world.shown(file.path)))
        return concerns


def _as_fetched(side: Side, root: Root, world: World, overlay: Overlay) -> tuple[Configuration, World]:
    environ = {name: value for name, value in world.environ.items() if name != "TF_DATA_DIR"}
    staged = World(environ, side.stage.path(world.cwd))
    staged = staged.with_overlay({side.stage.path(path): data for path, data in overlay.items()})
    staged.writable_home = None  # nothing about this copy is worth caching
    return Loader(staged).load(root.tool, side.working_folder), staged


def _fetched_bounds(
    side: Side, root: Root, config: Configuration, known: Sequence[Bound], world: World
) -> tuple[Bound, ...]:
    """The constraints of modules that only the rehearsal has fetched, at the paths where `init` would put them."""
    seen = {(os.path.basename(bound.path), bound.constraint) for bound in known}
    bounds = []
    for requirement in config.requirements:
        path = side.stage.unstaged(requirement.place.file.path)
        is_installed = f"{os.sep}.terraform{os.sep}" in path
        if is_installed or (is_fetched(path) and (os.path.basename(path), requirement.constraint) not in seen):
            bounds.append(bound_of(world, root, requirement)._replace(path=path, own=False))
    return tuple(bounds)


def _elsewhere(invocation: Invocation, command: str, config: Configuration, world: World) -> Invocation:
    """The same command, in the folder that this configuration was read from."""
    _, *flags = invocation.args
    return read_invocation([command, *flags], world, config.root.folder.path)


def _first_of_each(findings: Iterable[Finding]) -> dict[str, Finding]:
    """The gravest for each rule. Constraints are left out, since an upgrade may move them."""
    firsts: dict[str, Finding] = {}
    for finding in findings:
        earlier = firsts.get(finding.rule.id)
        is_graver = earlier is None or (finding.severity == Severity.ERROR and earlier.severity != Severity.ERROR)
        if is_graver and finding.rule.kind != RuleKind.PROJECT:
            firsts[finding.rule.id] = finding
    return firsts


def _concern(finding: Finding, world: World) -> Concern:
    place = finding.hit.place.shown(world) if finding.hit.place else ""
    workaround = finding.hit.workaround or finding.rule.workaround
    return Concern(finding.rule.id, finding.message, place, tuple(finding.rule.upstream), workaround)


def _plan_would_show(rule: Rule) -> bool:
    """Whether two plans that agree answer the rule's warning."""
    if rule.flaky or not rule.trigger or (rule.commands and "plan" not in rule.commands):
        return False
    return rule.kind == RuleKind.CHANGE or rule.harm == Harm.FAILS
