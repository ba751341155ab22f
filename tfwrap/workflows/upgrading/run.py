"""Moving roots to the newest release that the rules, the state and a rehearsal all allow."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from tfwrap.assessment.checks.readers import Match, Reading, readings_in, same_state, state_locations
from tfwrap.assessment.settings import known_workspaces, run_settings
from tfwrap.base.errors import TfwrapError
from tfwrap.base.versions import Version, newest_first
from tfwrap.objects.provider_lock import read_provider_lock
from tfwrap.project.roots import Search
from tfwrap.project.session import Root
from tfwrap.rehearsal.process_pool import together
from tfwrap.rehearsal.run_settings import RootKind
from tfwrap.selection.matching import matching_releases
from tfwrap.workflows.rehearsing.rehearser import Rehearser
from tfwrap.workflows.upgrading.chooser import Chooser
from tfwrap.workflows.upgrading.judging import RootJudge
from tfwrap.workflows.upgrading.moving import Move, edited_meanwhile, make_move, plan_move
from tfwrap.workflows.upgrading.pin_groups import Group, Grouping, Holding, Unmovable, bounds_of, surroundings
from tfwrap.workflows.upgrading.relevant import RelevantRules
from tfwrap.workflows.upgrading.request import UpgradeRequest
from tfwrap.workflows.upgrading.results import Reader, RootOutcome, Status, Switch, Upgrade

_FORK = (1, 5)  # the line of Terraform that OpenTofu began from


class _Part(NamedTuple):
    """Roots that move together or not at all. A group is one part, unless --leave-behind splits it."""

    result: Upgrade
    group: Group | None = None
    chooser: Chooser | None = None


class _Parting(NamedTuple):
    """The parts of one group, once each has chosen."""

    parts: list[_Part]
    target: Version | None  # the best that any of them can take

    def moves(self, part: _Part) -> bool:
        return part.result.chosen is not None and part.result.chosen.version == self.target

    def members(self, *, moving: bool) -> list[Holding]:
        groups = [part.group for part in self.parts if part.group and self.moves(part) == moving]
        return [member for group in groups for member in group.members]

    @property
    def group(self) -> Group:
        locks = next(part.group.locks for part in self.parts if part.group)
        return Group(self.members(moving=True), locks)


class ReleaseUpgrade:
    """Its steps are apart so that providers and modules can be decided before any file is written."""

    def __init__(self, rehearser: Rehearser, roots: Sequence[Root], request: UpgradeRequest, search: Search) -> None:
        self._run = run = _Run(rehearser, request, search)
        self._prepared = [[run.prepare(part) for part in run.parts(group)] for group in run.grouping.groups(roots)]
        self._partings: list[_Parting] = []

    @property
    def choosers(self) -> list[Chooser]:
        return [part.chooser for parts in self._prepared for part in parts if part.chooser]

    def decide(self) -> list[tuple[Chooser, Version]]:
        """Choose for every group. Returns those that are to move, each with its release."""
        run = self._run
        jobs = [partial(run.decide, part) for parts in self._prepared for part in parts]
        decided = iter(together(jobs, run.rehearser.pool.jobs))
        self._partings = [run.parting([next(decided) for _ in parts]) for parts in self._prepared]
        moving = [(part, parting.target) for parting in self._partings for part in filter(parting.moves, parting.parts)]
        return [(part.chooser, target) for part, target in moving if part.chooser and target]

    def paths(self) -> list[str]:
        """Return the files that `carry_out` would write."""
        paths = []
        for parting in self._partings:
            with suppress(TfwrapError):  # which `carry_out` reports
                paths += self._run.plan(parting, parting.target).paths if parting.target else []
        return paths

    def carry_out(self) -> list[Upgrade]:
        """Write the files. Returns one result for each set of roots that move together."""
        edited = self._run.edited_meanwhile(self._partings)
        return [result for parting in self._partings for result in self._run.carry_out(parting, edited)]


class _Run:
    def __init__(self, rehearser: Rehearser, request: UpgradeRequest, search: Search) -> None:
        self.rehearser = rehearser
        self.session = rehearser.session
        self.world = self.session.world
        self.request = request
        self.grouping = Grouping(self.session, request, search)
        self._relevant = RelevantRules()
        self._readings: dict[str, list[Reading]] = {}

    def parts(self, group: Group | Unmovable) -> Sequence[Group | Unmovable]:
        return self.grouping.parts(group) if self.request.leave_behind and isinstance(group, Group) else [group]

    def prepare(self, group: Group | Unmovable) -> _Part:
        """Read everything from the user's files, before any thread starts."""
        roots = group.roots if isinstance(group, Unmovable) else [member.root for member in group.members]
        names = [self.world.shown(root.directory) for root in roots]
        result = Upgrade(roots[0].tool, names, self.request.moved(roots[0]).tool)
        if isinstance(group, Unmovable):
            return _Part(result._replace(error=group.error))
        try:
            offered, unlisted = self.session.releases(self.request.moved(roots[0])).obtainable()
            wanted = self._wanted(group, offered, unlisted)
            judges = []
            for member in group.members:
                settings = run_settings(self.session, member.root, self.request.plan_flags)
                judges.append(RootJudge(self.session, member, settings, self.request, wanted, self._relevant))
            readers = []
            for judge in judges if wanted else ():
                found = self._readers_of(judge)
                judge.readers = [reader for reader in found if reader.root not in names]
                readers += found
            if self.request.to and not self._means_newest and not self.request.bump:
                wanted = _within_ranges(wanted, judges)
        except TfwrapError as error:
            return _Part(result._replace(error=str(error)))
        chooser = Chooser(self.rehearser, judges, self.request, wanted, offered)
        return _Part(result._replace(unlisted=unlisted, readers=readers), group, chooser)

    def _wanted(self, group: Group, offered: set[Version], unlisted: str) -> list[Version]:
        """Return the candidates, the preferred one first."""
        first = group.members[0]
        request = self.request
        tool = request.moved(first.root).tool
        if request.to:
            bounds = [each for member in group.members for each in bounds_of(self.session, request.moved(member.root))]
            binding = [each.constraint for each in bounds if not self._means_newest]
            wanted = matching_releases(request.to, offered, lambda: binding)
        else:
            wanted = [version for version in newest_first(offered) if not version.pre]
        if request.switch_to and not request.to:
            wanted = [version for version in wanted if version.line >= _FORK]
        is_met = request.to is not None and request.to.exact == first.current and not request.switch_to
        if not wanted and (request.to or request.switch_to) and not is_met:
            where = f"on this machine, and {unlisted}" if unlisted else "on the server; see `tfwrap list --remote`"
            matching = f" that matches {request.to.text}" if request.to else ""
            raise TfwrapError(f"there is no {tool.title} release{matching} {where}")
        if request.switch_to:
            return wanted
        if request.to:
            return _before(first.current, wanted) if self._all_on(group, first.current) else wanted
        kept = request.reach.value
        newer = _before(first.current, newest_first({*wanted, first.current}))
        return [version for version in newer if version.core[:kept] == first.current.core[:kept]]

    @property
    def _means_newest(self) -> bool:
        """True for `--to latest`. In a pin that word keeps to the project's constraints, but here they move."""
        return self.request.to is not None and self.request.to.text.strip().lower() in ("latest", "latest-stable")

    @staticmethod
    def _all_on(group: Group, version: Version) -> bool:
        return all(member.current == version for member in group.members)

    def _readers_of(self, judge: RootJudge) -> list[Reader]:
        producer = judge.holding.root
        top = surroundings(self.world, producer.directory)
        if top not in self._readings:
            self._readings[top] = readings_in(self.session, self.grouping.roots_near(top))
        readings = [reading for reading in self._readings[top] if reading.root.directory != producer.directory]
        if not readings:
            return []
        inits = map(judge.settings.init, known_workspaces(judge.settings))
        locations = [location for init in inits for location in state_locations(self.session, producer, init)]
        readers: dict[Root, Reader] = {}
        for reading in readings:
            matches = {same_state(location, reading.location) for location in locations}
            name = self.world.shown(reading.root.directory)
            reader = Reader(name, reading.release, self.world.shown(producer.directory), Match.YES in matches)
            if reader.certain or (Match.MAYBE in matches and reading.root not in readers):
                readers[reading.root] = reader
        return list(readers.values())

    def decide(self, part: _Part) -> _Part:
        result, group, chooser = part
        if group is None or chooser is None:
            return part
        try:
            result = result._replace(candidates=chooser.choose())
            with self.rehearser.using_session:
                return part._replace(result=self._described(result, group, chooser))
        except TfwrapError as error:
            problem = str(error)
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)[:300]
            problem = f"cannot rehearse ({cause}); --no-rehearse uses the rules alone"
        return part._replace(result=part.result._replace(error=problem))

    def _described(self, result: Upgrade, group: Group, chooser: Chooser) -> Upgrade:
        target = result.chosen.version if result.chosen else None
        outcomes = []
        for judge in chooser.judges:
            problem = judge.cannot_go_back(target) if target else None
            outcomes.append(RootOutcome(judge.name, judge.holding.current, judge.unread, problem))
        result = result._replace(outcomes=outcomes)
        if self.request.switch_to:
            result = result._replace(switch=self._switch(result, chooser, target or chooser.wanted[0]))
        if target is None:
            return result._replace(error=self._refusal(result, group), is_refusal=True)
        return result._replace(backend_changed=[judge.name for judge in chooser.judges if judge.fixes_backend(target)])

    def _refusal(self, result: Upgrade, group: Group) -> str:
        """Return the error for staying. There is one only if the user named where to go."""
        request = self.request
        if request.switch_to and result.with_status(Status.CANNOT_TELL):
            return "a rehearsal cannot tell whether the switch is safe, so nothing was changed"
        if request.switch_to:
            return f"no {request.switch_to.title} release suits this configuration, so nothing was changed"
        if request.to is None or not result.candidates:
            return ""
        if not request.to.oldest and all(request.to.allows(member.current) for member in group.members):
            return ""
        return f"{request.to.text} does not suit this configuration, so nothing was changed"

    def _switch(self, result: Upgrade, chooser: Chooser, version: Version) -> Switch:
        lacking = [concern for judge in chooser.judges for concern in judge.lacking(version)]
        locks = [read_provider_lock(self.world, judge.holding.root.directory) for judge in chooser.judges]
        locks += [installed.lock for rehearsal in chooser.rehearsals.values() for installed in rehearsal.installed]
        sources = {source for lock in locks for source in lock.entries if source.host == result.tool.registry}
        renamed = [(str(source), str(source._replace(host=result.new_tool.registry))) for source in sorted(sources)]
        has_units = any(judge.settings.through_terragrunt for judge in chooser.judges)
        return Switch(tuple(renamed), tuple(dict.fromkeys(lacking)), has_units)

    def parting(self, parts: list[_Part]) -> _Parting:
        chosen = [part.result.chosen.version for part in parts if part.result.chosen]
        ordered = newest_first(chosen)
        if self.request.to and self.request.to.oldest:
            ordered.reverse()
        return _Parting(parts, next(iter(ordered), None))

    def plan(self, parting: _Parting, target: Version) -> Move:
        edits: dict[str, bytes] = {}
        for part in parting.parts:
            for judge in part.chooser.judges if part.chooser and parting.moves(part) else ():
                judge.add_edits(target, edits)
        for part in parting.parts:
            for judge in part.chooser.judges if part.chooser and not parting.moves(part) else ():
                if judge.settings.kind is RootKind.STACK and (shared := judge.bound_paths & edits.keys()):
                    raise TfwrapError(f"{judge.name} cannot be left behind, as {self.world.shown(min(shared))} moves")
        return plan_move(self.world, parting.group, self.request, target, edits, parting.members(moving=False))

    def edited_meanwhile(self, partings: Sequence[_Parting]) -> set[str]:
        """Return the files that the moves rest on, and that someone has changed during the rehearsals."""
        paths: set[str] = set()
        for parting in partings:
            for part in filter(parting.moves, parting.parts):
                assert part.group and part.chooser and parting.target
                paths.update(pin.path for member in part.group.members for pin in member.pins if pin.path)
                paths.update(lock.path for lock in part.group.locks)
                paths.update(part.chooser.edits(parting.target))
        return edited_meanwhile(self.world, list(paths))

    def carry_out(self, parting: _Parting, edited: set[str]) -> list[Upgrade]:
        """Work out the move only now, since the group of the other tool may just have written to the same files."""
        target = parting.target
        if target is None:
            return [part.result for part in parting.parts]
        try:
            self._refuse_edited(edited, [pin.path for member in parting.group.members for pin in member.pins])
            move = self.plan(parting, target)
            self._refuse_edited(edited, move.paths)
            if not self.request.dry_run:
                make_move(self.session, parting.group, self.request, target, move, parting.members(moving=False))
        except TfwrapError as error:
            problem = f"{error}; nothing was changed"
            return [part.result._replace(error=part.result.error or problem) for part in parting.parts]
        return [self._with_files(parting, part, move) for part in parting.parts]

    def _refuse_edited(self, edited: set[str], paths: Sequence[str]) -> None:
        if changed := edited.intersection(paths):
            raise TfwrapError(f"{self.world.shown(min(changed))} was edited during the rehearsal")

    def _with_files(self, parting: _Parting, part: _Part, move: Move) -> Upgrade:
        result = part.result
        if parting.moves(part):
            files = [self.world.shown(path) for path in move.paths if path not in move.keeping]
            return result._replace(target=parting.target, files=files, pins_left=move.pins_left)
        folders = [member.root.directory for member in part.group.members] if part.group else []
        files = [self.world.shown(path) for path in move.keeping if os.path.dirname(path) in folders]
        waiting = {Status.CHOSEN: Status.LEFT_BEHIND}
        candidates = [each._replace(status=waiting.get(each.status, each.status)) for each in result.candidates]
        error = "" if result.is_refusal else result.error  # --to asked only for the roots that agree
        return result._replace(files=files, candidates=candidates, left_behind=True, error=error)


def _before(current: Version, ordered: list[Version]) -> list[Version]:
    return ordered[: ordered.index(current)] if current in ordered else ordered


def _within_ranges(wanted: list[Version], judges: Sequence[RootJudge]) -> list[Version]:
    """Prefer the releases that the ranges allow. A range moves only if --to names no release that it allows."""
    within = []
    for version in wanted:
        if not any(judge.needs_a_range_moved(version) for judge in judges):
            within.append(version)
    return within or wanted
