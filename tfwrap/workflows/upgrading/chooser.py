"""Choosing the release for one group of roots: the files are judged first, and then the binaries are asked."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import takewhile

from tfwrap.base.errors import TfwrapError
from tfwrap.base.versions import Version, newest_first
from tfwrap.selection.objections import AwaitsPatch, UnknownMajor, awaits_patch, patched_lines
from tfwrap.workflows.evidence import Basis, coverage
from tfwrap.workflows.rehearsal.rehearser import Rehearser
from tfwrap.workflows.rehearsal.side import Overlay, Program
from tfwrap.workflows.rehearsal.trials import Rehearsal, Unsteady
from tfwrap.workflows.rehearsal.workshop import together
from tfwrap.workflows.roots import core_count, has_configuration
from tfwrap.workflows.upgrading.blockers import (
    Concern,
    Hold,
    MayBreak,
    NoEvidence,
    NoPlan,
    Weight,
    is_answered_by_plan,
    weight_of,
)
from tfwrap.workflows.upgrading.judging import Judge, Judgement
from tfwrap.workflows.upgrading.request import UpgradeRequest
from tfwrap.workflows.upgrading.results import Candidate, RootTrial, Status
from tfwrap.workflows.upgrading.search import newest_good

# Told of each rehearsal as it starts: the root's name, and the release.
OnTrial = Callable[[str, str], None]


class Chooser:
    def __init__(
        self,
        rehearser: Rehearser,
        judges: Sequence[Judge],
        request: UpgradeRequest,
        wanted: Sequence[Version],
        offered: set[Version],
        on_trial: OnTrial,
    ) -> None:
        """`wanted` are the candidates, the preferred one first."""
        self.rehearser = rehearser
        self.judges = judges
        self.request = request
        self.wanted = wanted
        self.on_trial = on_trial
        self.rehearsals: dict[Rehearsal, Judge] = {}
        self._root = request.moved(judges[0].holding.root)
        catalogue = rehearser.session.catalogue(self._root)
        self._coverage = {version: coverage(catalogue, self._root.tool, version) for version in wanted}
        self._patched = patched_lines(offered)
        self._judgements: dict[Version, dict[Judge, Judgement]] = {}
        self._trials: dict[Version, dict[Rehearsal, RootTrial]] = {}
        self._suspects: set[Rehearsal] = set()  # those that have disagreed
        self._bases: dict[Judge, Basis] = {}  # the most that each root's rehearsals can give
        for judge in judges:
            can_run = request.rehearse and has_configuration(rehearser.session, judge.holding.root)
            self._bases[judge] = Basis.PLAN if can_run else Basis.RULES

    def choose(self) -> list[Candidate]:
        """Every candidate with its status. At most one is chosen."""
        target = self._choose()
        candidates = []
        is_past_target = False
        for version in self.wanted:
            candidate = self._candidate(version)
            candidates.append(candidate._replace(status=self._status(candidate, target, is_past_target)))
            is_past_target |= version == target
        return candidates

    def _choose(self) -> Version | None:
        eligible = self._eligible()
        if Basis.PLAN not in self._bases.values() or not eligible:
            return next(iter(eligible), None)
        self._prepare()
        # The first trial shows what evidence there is to be had, and that decides which releases are eligible.
        for version in self._eligible()[:1]:
            self._agrees(version)
        eligible = self._eligible()
        if not eligible:
            return None
        best = eligible[0]
        if self._agrees(best) or self.request.force:
            return best
        if self.request.to and self.request.to.oldest:
            return None
        target = newest_good(newest_first(eligible)[::-1], self._agrees)
        self._try_unpatched_after(target)
        return target

    def _try_unpatched_after(self, target: Version | None) -> None:
        """An x.y.0 that is never chosen may still be the first release that disagrees."""
        for version in reversed(list(takewhile(lambda each: each != target, self.wanted))):
            holds = self._candidate(version).holds
            is_unpatched = bool(holds) and all(isinstance(hold, AwaitsPatch) for hold in holds)
            if (is_unpatched or version in self._trials) and not self._agrees(version):
                return

    def _eligible(self) -> list[Version]:
        """A doubt is accepted only when no release is free of one: if asked for, or to leave a broken release."""
        accepted: list[set[Weight]] = [set()]
        if self.request.to:
            accepted.append({Weight.DOUBT, Weight.CAUTION})
        elif self._any_broken():
            accepted.append({Weight.DOUBT})
        if self.request.force:
            accepted.append({Weight.DOUBT, Weight.CAUTION, Weight.FAULT})
        pool = self.wanted[:1] if self.request.to and self.request.to.oldest else self.wanted
        weights = {version: set(map(weight_of, self._candidate(version).holds)) for version in pool}
        for allowed in accepted:
            eligible = [version for version in pool if weights[version] <= allowed]
            if eligible:
                return eligible
        return []

    def _any_broken(self) -> bool:
        with self.rehearser.using_session:
            return any(judge.is_broken for judge in self.judges)

    def _candidate(self, version: Version) -> Candidate:
        known = self._coverage[version]
        holds: list[Hold] = []
        notes = []
        fixes = []
        for judge, judgement in self._judged(version).items():
            has_plan = self._bases[judge] is Basis.PLAN
            for hold in judgement.holds:
                if not (has_plan and is_answered_by_plan(hold)):
                    holds.append(hold)
                elif isinstance(hold, MayBreak):
                    notes.append(hold.concern)
            if (self.request.require_plan or judge.has_fixes(version)) and not has_plan:
                holds.append(NoPlan(judge.name))
            notes += judgement.notes
            fixes += judgement.fixes
        if not known.major_known:
            holds.append(UnknownMajor(version.major))
        elif not known.line_known and Basis.RULES in self._bases.values():
            holds.append(NoEvidence(known.end))
        holds += filter(None, [awaits_patch(version, self._patched)])
        trials = tuple(self._trials.get(version, {}).values())
        return Candidate(version, known, _distinct_holds(holds), _distinct(notes), _distinct(fixes), trials)

    def _judged(self, version: Version) -> dict[Judge, Judgement]:
        if version not in self._judgements:
            with self.rehearser.using_session:
                self._judgements[version] = {judge: judge.judge(version) for judge in self.judges}
        return self._judgements[version]

    def _status(self, candidate: Candidate, target: Version | None, is_past_target: bool) -> Status:
        if candidate.version == target:
            return Status.CHOSEN
        if candidate.disagreements:
            return Status.DISAGREES
        if candidate.holds:
            return Status.HELD
        if candidate.trials:
            return Status.AGREES
        return Status.NOT_NEEDED if is_past_target else Status.PASSED_OVER

    def _prepare(self) -> None:
        for judge in self.judges:
            for rehearsal in self.rehearser.rehearsals(judge.scripts, judge.holding.current):
                self.rehearsals[rehearsal] = judge
        together([partial(self._prepare_one, rehearsal) for rehearsal in self.rehearsals], core_count())
        with self.rehearser.using_session:
            for rehearsal, judge in self.rehearsals.items():
                if judge.unread and rehearsal.baseline:
                    judge.read_fetched_modules(rehearsal.baseline)
                    self._judgements.clear()

    def _prepare_one(self, rehearsal: Rehearsal) -> None:
        judge = self.rehearsals[rehearsal]
        with self.rehearser.workshop.turns:
            self.on_trial(judge.name, str(judge.current))
            rehearsal.prepare()

    def edits(self, version: Version) -> dict[str, bytes]:
        overlay: dict[str, bytes] = {}
        with self.rehearser.using_session:
            for judge in self.judges:
                judge.add_edits(version, overlay)
        return overlay

    def _agrees(self, version: Version) -> bool:
        """The roots that have disagreed before go first, and the rest are spared if one does again."""
        if version not in self._trials:
            program = self.rehearser.program(self._root, version)
            overlay = self.edits(version)
            trials = self._trials.setdefault(version, {})
            suspects = [rehearsal for rehearsal in self.rehearsals if rehearsal in self._suspects]
            others = [rehearsal for rehearsal in self.rehearsals if rehearsal not in self._suspects]
            for batch in (suspects, others):
                if all(each.trial.agrees for each in trials.values()):
                    jobs = [partial(self._attempt, rehearsal, program, overlay) for rehearsal in batch]
                    trials |= dict(together(jobs, core_count()))
        return all(each.trial.agrees for each in self._trials[version].values())

    def _attempt(self, rehearsal: Rehearsal, program: Program, overlay: Overlay) -> tuple[Rehearsal, RootTrial]:
        judge = self.rehearsals[rehearsal]
        with self.rehearser.workshop.turns:
            self.on_trial(judge.name, f"{program.tool.title} {program.version}")
            try:
                trial = rehearsal.attempt(program, overlay)
            except Unsteady as error:
                raise TfwrapError(
                    f"{judge.name}: {judge.current} planned once and then failed, so {program.version} cannot be "
                    f"judged ({error}); try again"
                ) from None
        if not trial.agrees:
            self._suspects.add(rehearsal)
        self._bases[judge] = min(self._bases[judge], trial.basis, key=lambda basis: basis.strength)
        return rehearsal, RootTrial(judge.name, rehearsal.script.workspace, trial)

    def clean_up(self) -> None:
        for rehearsal in self.rehearsals:
            rehearsal.remove()


def _distinct(items: list[Concern]) -> tuple[Concern, ...]:
    return tuple(dict.fromkeys(items))


def _distinct_holds(holds: list[Hold]) -> tuple[Hold, ...]:
    """Named tuples of two kinds are equal if their fields are."""
    return tuple({(type(hold), hold): hold for hold in holds}.values())
