"""Trying a set of moves on roots: by the rules, and then in a rehearsal. Nothing is tried twice."""

from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from tfwrap.assessment.verdicts import Trial, Verdict, worst
from tfwrap.base.errors import TfwrapError
from tfwrap.binaries.modules.fetching import FetchFailed
from tfwrap.project.evidence import some_of
from tfwrap.project.session import Root
from tfwrap.rehearsal.comparison import Comparison
from tfwrap.rehearsal.failures import Phase, Unmet
from tfwrap.rehearsal.installed import Installed
from tfwrap.rehearsal.plans import NOTHING
from tfwrap.rehearsal.process_pool import together
from tfwrap.rehearsal.root import Rehearsal
from tfwrap.rehearsal.run_settings import RunSettings
from tfwrap.rehearsal.variant import Variant
from tfwrap.workflows.dependencies.changes import Dependencies, Moves
from tfwrap.workflows.dependencies.judging import RuleHold, findings_as_installed, holds_in_files
from tfwrap.workflows.dependencies.newest import Faults
from tfwrap.workflows.dependencies.uses import shown
from tfwrap.workflows.rehearsing.rehearser import Rehearser


class Ground(NamedTuple):
    """What one root's moves are made on, and compared with."""

    start: Variant
    settings: RunSettings
    rehearsal: Rehearsal | None  # None to run only `init`, which writes the provider lock


class Leniency(NamedTuple):
    is_named: bool = False  # the user chose the version, so a doubt does not hold it
    force: bool = False
    require_plan: bool = False


class Outcome(NamedTuple):
    """Of one root."""

    root: Root
    variant: Variant | None = None
    holds: Sequence[RuleHold] = ()  # bar the warnings that the plans settled
    trials: Sequence[Trial] = ()
    installation: Comparison | None = None  # in place of trials, if there is no rehearsal
    mends_a_plan: bool = False  # so the baseline may plan the very harm that the move is meant to end
    error: str = ""  # so nothing is known of the moves

    @property
    def comparisons(self) -> list[Comparison]:
        return [self.installation] if self.installation else [trial.comparison for trial in self.trials]

    @property
    def installed(self) -> Installed | None:
        return next((each.installed for each in self.comparisons if each.installed), None)

    @property
    def unmet(self) -> Unmet | None:
        return next((each.failure.unmet for each in self.comparisons if each.failure and each.failure.unmet), None)

    def faults(self, leniency: Leniency) -> Faults:
        """Return what is wrong with the versions themselves. An older version may be free of it."""
        found: set[Hashable] = {hold.finding.rule.id for hold in self.holds if stops(hold, leniency)}
        for comparison in self.comparisons:
            failure = comparison.failure
            if leniency.is_named and self.mends_a_plan:
                remaining = tuple(each for each in comparison.differences if each.candidate_action != NOTHING)
                comparison = comparison._replace(differences=remaining)
            if not leniency.force or (failure and failure.step in (Phase.INIT, Phase.POLICY)):
                found |= faults_of(comparison)
        return frozenset(found)

    def is_untold(self, leniency: Leniency) -> bool:
        """True if the evidence is too weak for a move, as it would be for any other version."""
        if leniency.require_plan:
            return not all(trial.compared_plans for trial in self.trials)
        return worst(self.trials) is Verdict.CANNOT_TELL and not leniency.is_named

    def allows(self, leniency: Leniency) -> bool:
        return not (self.error or self.faults(leniency) or self.is_untold(leniency))


def stops(hold: RuleHold, leniency: Leniency) -> bool:
    return hold.is_policy or not (leniency.force if hold.is_error else leniency.is_named)


def faults_of(comparison: Comparison) -> Faults:
    """Return what tells one fault from another, across versions."""
    if comparison.failure:
        return frozenset([(comparison.failure.step, comparison.failure.place)])
    return frozenset((each.address, each.candidate_action) for each in comparison.differences)


class Attempts:
    """Only one thread may use it. It runs the roots of one attempt side by side."""

    def __init__(self, rehearser: Rehearser, leniency: Leniency) -> None:
        self.rehearser = rehearser
        self.dependencies = Dependencies(rehearser)
        self.leniency = leniency
        self._outcomes: dict[Hashable, Outcome] = {}

    def outcomes(self, moves: Moves, grounds: Mapping[Root, Ground]) -> list[Outcome]:
        """Return each root's outcome with those of the moves that are its own."""
        own = {root: {use: revision for use, revision in moves.items() if use.root == root} for root in grounds}
        keys = {root: _key(root, grounds[root].start, own[root]) for root in grounds}
        prepared = [
            self._prepare(root, grounds[root], own[root]) for root in grounds if keys[root] not in self._outcomes
        ]
        jobs = [partial(self._run, outcome, grounds[outcome.root], own[outcome.root]) for outcome in prepared]
        for outcome in together(jobs, self.rehearser.pool.jobs):
            self._outcomes[keys[outcome.root]] = self._judge(outcome, own[outcome.root])
        return [self._outcomes[keys[root]] for root in grounds]

    def holds_in_files(self, root: Root, ground: Ground, moves: Moves) -> list[RuleHold]:
        """Return what stops these moves whatever a plan shows, so that they need not be fetched."""
        holds = holds_in_files(self.rehearser.session, root, ground.start.program.version, moves)
        may_be_settled = ground.rehearsal is not None
        return [hold for hold in holds if stops(hold, self.leniency) and not (hold.plan_would_show and may_be_settled)]

    def _prepare(self, root: Root, ground: Ground, moves: Moves) -> Outcome:
        try:
            if holds := self.holds_in_files(root, ground, moves):
                return Outcome(root, holds=holds)
            return Outcome(root, self.dependencies.variant(ground.start, root, moves))
        except TfwrapError as error:
            return Outcome(root, error=str(error))

    def _run(self, outcome: Outcome, ground: Ground, moves: Moves) -> Outcome:
        variant = outcome.variant
        if variant is None:
            return outcome
        try:
            if ground.rehearsal:
                outcome = outcome._replace(trials=self.rehearser.trials(ground.rehearsal, variant, _names(moves)))
            else:
                outcome = outcome._replace(installation=self.rehearser.install(ground.settings, variant))
            refuse_failed_download(outcome.comparisons)
        except TfwrapError as error:
            return Outcome(outcome.root, error=str(error))
        return outcome

    def _judge(self, outcome: Outcome, moves: Moves) -> Outcome:
        if outcome.variant is None:
            return outcome
        if outcome.installed is None:
            if outcome.allows(self.leniency):  # both sides failed to start, so there is no lock to write
                reason = next((each.no_plan for each in outcome.comparisons if each.no_plan), "`init` did not run")
                return outcome._replace(error=f"the binary could not install it, because {reason}")
            return outcome
        in_each_folder = {each.folder: each.installed for each in outcome.comparisons if each.installed}
        judge = partial(findings_as_installed, self.rehearser.session, outcome.root, outcome.variant, moves)
        found = list(map(judge, in_each_folder.values()))
        holds = [hold for each in found for hold in each.holds]
        outcome = outcome._replace(mends_a_plan=any(each.mends_a_plan for each in found))
        is_settled = bool(outcome.trials) and all(trial.left_nothing_out for trial in outcome.trials)
        is_settled = is_settled and worst(outcome.trials) is Verdict.AGREES
        return outcome._replace(holds=[hold for hold in holds if not (hold.plan_would_show and is_settled)])


def refuse_failed_download(comparisons: Sequence[Comparison]) -> None:
    """Raise FetchFailed, since that is no verdict on a version."""
    for comparison in comparisons:
        for failure in (comparison.failure, comparison.no_plan):
            if failure and failure.is_download:
                raise FetchFailed(f"a download failed: {failure.message}")


def _names(moves: Moves) -> tuple[str, str]:
    """Return what a report calls the baseline, and what a terminal calls the candidate."""
    moved = [f"{use.name} {shown(revision)}" for use, revision in moves.items()]
    return "the current version", some_of(tuple(moved))


def _key(root: Root, start: Variant, moves: Moves) -> Hashable:
    """A use's places are left out, as an edit for a new release may shift them."""
    moved = frozenset((use.source, use.key, use.template, revision) for use, revision in moves.items())
    return root, start.program, frozenset(start.files.items()), moved
