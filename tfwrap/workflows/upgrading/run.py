"""Moving roots to the newest release that the rules, the state and a rehearsal all allow."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.versions import Version, newest_first
from tfwrap.language.folder import Requirement
from tfwrap.selection.matching import matching_releases
from tfwrap.workflows.rehearsal import providers
from tfwrap.workflows.rehearsal.rehearser import Rehearser
from tfwrap.workflows.rehearsal.script import Script, scripts_for
from tfwrap.workflows.rehearsal.workshop import Workshop, together
from tfwrap.workflows.roots import core_count
from tfwrap.workflows.session import Root, Session
from tfwrap.workflows.upgrading.chooser import Chooser, OnTrial
from tfwrap.workflows.upgrading.judging import Judge
from tfwrap.workflows.upgrading.moving import edited_meanwhile, make_move, plan_move
from tfwrap.workflows.upgrading.pin_groups import Group, Grouping, Unmovable, surroundings
from tfwrap.workflows.upgrading.readers import Match, Reading, readings_in, same_state, state_locations
from tfwrap.workflows.upgrading.relevant import RelevantRules
from tfwrap.workflows.upgrading.request import UpgradeRequest
from tfwrap.workflows.upgrading.results import Reader, RootOutcome, Switch, Upgrade

_FORK = (1, 5)  # the line of Terraform that OpenTofu began from


class _Decision(NamedTuple):
    result: Upgrade
    group: Group | None = None
    chooser: Chooser | None = None
    paths: Sequence[str] = ()  # that the move writes


def upgrade(
    session: Session, workshop: Workshop, roots: Sequence[Root], request: UpgradeRequest, on_trial: OnTrial
) -> list[Upgrade]:
    """One result for each group of roots that move together. No file is written until every group is decided."""
    run = _Run(session, workshop, request, on_trial)
    groups = run.grouping.groups(roots)
    prepared = [run.prepare(group) for group in groups]
    decisions = together([partial(run.decide, each) for each in prepared], core_count())
    edited = edited_meanwhile(session.world, [path for decision in decisions for path in decision.paths])
    return [run.carry_out(decision, edited) for decision in decisions]


class _Prepared(NamedTuple):
    result: Upgrade
    group: Group | None = None
    chooser: Chooser | None = None


class _Run:
    def __init__(self, session: Session, workshop: Workshop, request: UpgradeRequest, on_trial: OnTrial) -> None:
        self.session = session
        self.world = session.world
        self.request = request
        self.on_trial = on_trial
        self.grouping = Grouping(session, request)
        self.rehearser = Rehearser(session, workshop)
        self._relevant = RelevantRules()
        self._readings: dict[str, list[Reading]] = {}

    def prepare(self, group: Group | Unmovable) -> _Prepared:
        """Everything that is read from the user's files, before any thread starts."""
        roots = group.roots if isinstance(group, Unmovable) else [member.root for member in group.members]
        names = [self.world.shown(root.directory) for root in roots]
        result = Upgrade(roots[0].tool, names, self.request.moved(roots[0]).tool)
        if isinstance(group, Unmovable):
            return _Prepared(result._replace(error=group.error))
        try:
            offered, unlisted = self.session.releases(self.request.moved(roots[0])).obtainable()
            wanted = self._wanted(group, offered, unlisted)
            judges = []
            for member in group.members:
                scripts = scripts_for(self.session, member.root, self.request.plan_flags)
                judges.append(Judge(self.session, member, scripts, self.request, wanted, self._relevant))
            readers = []
            for judge in judges if wanted else ():
                found = self._readers_of(judge.scripts)
                judge.readers = [reader for reader in found if reader.root not in names]
                readers += found
            if self.request.to:
                wanted = _within_ranges(wanted, judges)
        except TfwrapError as error:
            return _Prepared(result._replace(error=str(error)))
        chooser = Chooser(self.rehearser, judges, self.request, wanted, offered, self.on_trial)
        return _Prepared(result._replace(unlisted=unlisted, readers=readers), group, chooser)

    def _wanted(self, group: Group, offered: set[Version], unlisted: str) -> list[Version]:
        """The candidates, the preferred one first."""
        first = group.members[0]
        request = self.request
        tool = request.moved(first.root).tool
        if request.to:
            requirements = [each for member in group.members for each in self._requirements(member.root)]
            wanted = matching_releases(request.to, offered, lambda: requirements)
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

    def _requirements(self, root: Root) -> list[Requirement]:
        return self.session.configuration(self.request.moved(root)).requirements

    @staticmethod
    def _all_on(group: Group, version: Version) -> bool:
        return all(member.current == version for member in group.members)

    def _readers_of(self, scripts: Sequence[Script]) -> list[Reader]:
        producer = scripts[0].root
        top = surroundings(self.world, producer.directory)
        if top not in self._readings:
            self._readings[top] = readings_in(self.session, self.grouping.roots_near(top))
        readings = [reading for reading in self._readings[top] if reading.root.directory != producer.directory]
        if not readings:
            return []
        locations = [location for script in scripts for location in state_locations(self.session, script)]
        readers: dict[Root, Reader] = {}
        for reading in readings:
            matches = {same_state(location, reading.location) for location in locations}
            name = self.world.shown(reading.root.directory)
            reader = Reader(name, reading.release, self.world.shown(producer.directory), Match.YES in matches)
            if reader.certain or (Match.MAYBE in matches and reading.root not in readers):
                readers[reading.root] = reader
        return list(readers.values())

    def decide(self, prepared: _Prepared) -> _Decision:
        result, group, chooser = prepared
        if group is None or chooser is None:
            return _Decision(result)
        try:
            result = result._replace(candidates=chooser.choose())
            with self.rehearser.using_session:
                return self._decision(result, group, chooser)
        except TfwrapError as error:
            return _Decision(result._replace(error=str(error)))
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)[:300]
            return _Decision(result._replace(error=f"cannot rehearse ({cause}); --no-rehearse uses the rules alone"))
        finally:
            chooser.clean_up()

    def _decision(self, result: Upgrade, group: Group, chooser: Chooser) -> _Decision:
        target = result.chosen.version if result.chosen else None
        outcomes = []
        for judge in chooser.judges:
            problem = judge.cannot_go_back(target) if target else None
            outcomes.append(RootOutcome(judge.name, judge.holding.current, judge.unread, problem))
        result = result._replace(outcomes=outcomes)
        if self.request.switch_to:
            result = result._replace(switch=self._switch(result, chooser, target or chooser.wanted[0]))
        if target is None:
            return _Decision(result._replace(error=self._refusal(result, group)))
        pin_paths = [pin.path for member in group.members for pin in member.pins if pin.path]
        self._refuse_edited(edited_meanwhile(self.world, pin_paths))
        move = plan_move(self.world, group, self.request, target, chooser.edits(target))
        result = result._replace(
            target=target,
            files=[self.world.shown(path) for path in move.paths],
            pins_left=move.pins_left,
            backend_changed=any(judge.fixes_backend(target) for judge in chooser.judges),
        )
        return _Decision(result, group, chooser, move.paths)

    def _refusal(self, result: Upgrade, group: Group) -> str:
        """Staying is a failure only if the user named where to go."""
        request = self.request
        if request.switch_to:
            return f"no {request.switch_to.title} release suits this configuration, so nothing was changed"
        if request.to is None or not result.candidates:
            return ""
        if not request.to.oldest and all(request.to.allows(member.current) for member in group.members):
            return ""
        return f"{request.to.text} does not suit this configuration, so nothing was changed"

    def _switch(self, result: Upgrade, chooser: Chooser, version: Version) -> Switch:
        lacking = [concern for judge in chooser.judges for concern in judge.lacking(version)]
        folders = [judge.holding.root.directory for judge in chooser.judges]
        folders += [each.baseline.working_folder for each in chooser.rehearsals if each.baseline]
        renamed = {}
        for folder in folders:
            for entry in providers.locked_providers(providers.read_provider_lock(folder)):
                host, _, name = entry.address.partition("/")
                if host == providers.REGISTRIES[result.tool]:
                    renamed[entry.address] = f"{providers.REGISTRIES[result.new_tool]}/{name}"
        has_units = any(judge.scripts[0].units for judge in chooser.judges)
        return Switch(tuple(sorted(renamed.items())), tuple(dict.fromkeys(lacking)), has_units)

    def _refuse_edited(self, paths: set[str]) -> None:
        if paths:
            raise TfwrapError(f"{self.world.shown(min(paths))} was edited during the rehearsal")

    def carry_out(self, decision: _Decision, edited: set[str]) -> Upgrade:
        result, group, chooser, paths = decision
        if self.request.dry_run or group is None or chooser is None or result.target is None:
            return result
        try:
            self._refuse_edited(edited.intersection(paths))
            # Worked out again, since the group of the other tool may just have written to the same files.
            move = plan_move(self.world, group, self.request, result.target, chooser.edits(result.target))
            make_move(self.session, group, self.request, result.target, move)
        except TfwrapError as error:
            return result._replace(target=None, files=(), error=f"{error}; nothing was changed")
        return result


def _before(current: Version, ordered: list[Version]) -> list[Version]:
    return ordered[: ordered.index(current)] if current in ordered else ordered


def _within_ranges(wanted: list[Version], judges: Sequence[Judge]) -> list[Version]:
    """A range moves only if --to names no release that it allows."""
    within = []
    for version in wanted:
        if not any(judge.needs_a_range_moved(version) for judge in judges):
            within.append(version)
    return within or wanted
