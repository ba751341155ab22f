"""Choosing the release for one group of roots: the files are judged first, and then the binaries are asked."""

from collections.abc import Sequence
from functools import partial
from itertools import takewhile

from tfwrap.assessment.verdicts import Trial, Verdict, worst
from tfwrap.base.versions import Version, newest_first
from tfwrap.project.evidence import Basis, coverage
from tfwrap.project.roots import has_configuration
from tfwrap.project.session import Root
from tfwrap.rehearsal.failures import Phase
from tfwrap.rehearsal.process_pool import together
from tfwrap.rehearsal.root import Rehearsal
from tfwrap.rehearsal.search import newest_good
from tfwrap.rehearsal.variant import NewFiles, NewRelease, Variant
from tfwrap.selection.objections import AwaitsPatch, UnknownMajor, awaits_patch, patched_lines
from tfwrap.workflows.rehearsing.rehearser import Rehearser
from tfwrap.workflows.upgrading.blockers import (
    Concern,
    Forbidden,
    Hold,
    MayBreak,
    MustApplyFirst,
    NoEvidence,
    NoPlan,
    Weight,
    weight_of,
)
from tfwrap.workflows.upgrading.judging import Judgement, RootJudge
from tfwrap.workflows.upgrading.request import UpgradeRequest
from tfwrap.workflows.upgrading.results import Candidate, Status


class Chooser:
    def __init__(
        self,
        rehearser: Rehearser,
        judges: Sequence[RootJudge],
        request: UpgradeRequest,
        wanted: Sequence[Version],
        offered: set[Version],
    ) -> None:
        """`wanted` are the candidates, the preferred one first."""
        self.rehearser = rehearser
        self.judges = judges
        self.request = request
        self.wanted = wanted
        self.rehearsals: dict[RootJudge, Rehearsal] = {}
        self.proven: dict[tuple[Root, Version], Sequence[Trial]] = {}  # with the providers and modules moved too
        self._root = request.moved(judges[0].holding.root)
        session = rehearser.session
        catalogue = session.catalogue(self._root)
        self._coverage = {version: coverage(catalogue, self._root.tool, version) for version in wanted}
        self._patched = patched_lines(offered)
        self._judgements: dict[Version, dict[RootJudge, Judgement]] = {}
        self._trials: dict[Version, dict[RootJudge, list[Trial]]] = {}
        configured = [judge for judge in judges if has_configuration(session, judge.holding.root)]
        self._runnable = configured if request.rehearse else []
        # What each root's rehearsals can give. It is the best that there is, until a trial shows less.
        self._run = set(self._runnable)
        self._planned = set(self._runnable)
        self._compared_in_full = set(self._runnable)
        self._suspects: set[RootJudge] = set()  # those that have differed

    def choose(self) -> list[Candidate]:
        """Return every candidate with its status. At most one is chosen."""
        best = self._best()
        self._complete_first_disagreement(best)
        candidates = []
        is_past_best = False
        for version in self.wanted:
            candidate = self._candidate(version)
            candidates.append(candidate._replace(status=self._status(candidate, best, is_past_best)))
            is_past_best |= version == best
        return candidates

    def _best(self) -> Version | None:
        """Return the preferred release that no root differs on. A trial may show that fewer are eligible."""
        while eligible := self._eligible():
            self._passes(eligible[0])
            if self._eligible()[:1] == eligible[:1]:
                best = self._search(self._eligible())
                if best is None or best in self._eligible():
                    return best
        return None

    def _search(self, eligible: list[Version]) -> Version | None:
        if self._passes(eligible[0]) or self.request.force:
            return eligible[0]
        if self.request.to and self.request.to.oldest:
            return None
        best = newest_good(newest_first(eligible)[::-1], self._passes)
        # An x.y.0 that is never chosen may still be the first release that disagrees.
        for version in self._preferred_to(best):
            holds = self._candidate(version).holds
            is_unpatched = bool(holds) and all(isinstance(hold, AwaitsPatch) for hold in holds)
            if (is_unpatched or version in self._trials) and not self._passes(version):
                break
        return best

    def _preferred_to(self, best: Version | None) -> list[Version]:
        """Return the candidates that come before it, the nearest first."""
        return list(takewhile(lambda each: each != best, self.wanted))[::-1]

    def _complete_first_disagreement(self, best: Version | None) -> None:
        """Rehearse the roots that were spared there, so that the report can say which of them agree."""
        for version in self._preferred_to(best):
            if self._candidate(version).disagreements:
                self._rehearse(version, self._runnable)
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
        trials = self._trials.get(version, {})
        holds: list[Hold] = []
        notes: list[Concern] = []
        fixes: list[Concern] = []
        objecting = []
        for judge, judgement in self._judged(version).items():
            own = self._holds_of(judge, judgement, version)
            holds += own
            notes += [hold.concern for hold in judgement.holds if isinstance(hold, MayBreak) and hold not in own]
            notes += judgement.notes
            fixes += judgement.fixes
            if own or worst(trials.get(judge, ())) is not Verdict.AGREES:
                objecting.append(judge.name)
        if not known.major_known:
            holds.append(UnknownMajor(version.major))
        elif not known.line_known and len(self._run) < len(self.judges):
            holds.append(NoEvidence(known.end))
        holds += filter(None, [awaits_patch(version, self._patched)])
        tried = [trial for judge in self.judges for trial in trials.get(judge, ())]
        if Weight.LIMIT in map(weight_of, holds):  # as a module that only the trial fetched may have shown
            tried = []
        distinct_holds = tuple({(type(hold), hold): hold for hold in holds}.values())  # two kinds may be equal tuples
        return Candidate(
            version, known, distinct_holds, _distinct(notes), _distinct(fixes), tuple(tried), tuple(objecting)
        )

    def _holds_of(self, judge: RootJudge, judgement: Judgement, version: Version) -> list[Hold]:
        """Return what holds one root back, bar the doubts that its plans settle."""
        holds: list[Hold] = []
        for hold in judgement.holds:
            is_shown = isinstance(hold, MayBreak) and hold.plan_would_show and judge in self._compared_in_full
            is_converted = isinstance(hold, MustApplyFirst) and not hold.certain and judge in self._planned
            if not is_shown and not is_converted:
                holds.append(hold)
        if (self.request.require_plan or judge.has_fixes(version)) and judge not in self._planned:
            holds.append(NoPlan(judge.name))
        failures = [trial.comparison.failure for trial in self._trials.get(version, {}).get(judge, ())]
        if not any(isinstance(hold, Forbidden) for hold in holds):
            holds += [Forbidden(each.message) for each in failures if each and each.step is Phase.POLICY]
        return holds

    def _judged(self, version: Version) -> dict[RootJudge, Judgement]:
        if version not in self._judgements:
            with self.rehearser.using_session:
                self._judgements[version] = {judge: judge.judge(version) for judge in self.judges}
        return self._judgements[version]

    def _status(self, candidate: Candidate, best: Version | None, is_past_best: bool) -> Status:
        if candidate.version == best:
            moves_anyway = self.request.to or self.request.force
            is_untold = worst(candidate.trials) is Verdict.CANNOT_TELL
            return Status.CANNOT_TELL if is_untold and not moves_anyway else Status.CHOSEN
        if candidate.disagreements:
            return Status.DISAGREES
        if candidate.holds:
            return Status.HELD
        if candidate.trials and worst(candidate.trials) is Verdict.AGREES:
            return Status.AGREES
        return Status.NOT_NEEDED if is_past_best else Status.PASSED_OVER

    def edits(self, version: Version) -> dict[str, bytes]:
        overlay: dict[str, bytes] = {}
        with self.rehearser.using_session:
            for judge in self.judges:
                judge.add_edits(version, overlay)
        return overlay

    def variant(self, version: Version) -> Variant:
        program = self.rehearser.program(self._root, version)
        release = NewRelease(program, frozenset(judge.holding.root.directory for judge in self.judges))
        return Variant(program).changed_by(release, NewFiles(self.edits(version)))

    @property
    def first_to_try(self) -> Version | None:
        return next(iter(self._eligible()), None)

    def _passes(self, version: Version) -> bool:
        """True if no root differs. Those that have differed before go first, and spare the rest if one does again."""
        for batch in (self._suspects.copy(), self._runnable):
            self._rehearse(version, [judge for judge in self._runnable if judge in batch])
            if any(worst(trials) is Verdict.DIFFERS for trials in self._trials.get(version, {}).values()):
                return False
        return True

    def _rehearse(self, version: Version, judges: Sequence[RootJudge]) -> None:
        untried = [judge for judge in judges if judge not in self._trials.get(version, {})]
        if not untried:
            return
        candidate = self.variant(version)
        jobs = [partial(self._trials_of, judge, candidate) for judge in untried]
        results = dict(zip(untried, together(jobs, self.rehearser.pool.jobs), strict=True))
        with self.rehearser.using_session:
            if [judge for judge in untried if judge.learn_from(self.rehearsals[judge])]:
                self._judgements.clear()
        if (
            self.edits(version) != candidate.files
        ):  # a stack's units have constraints that were not known before they were made
            self._rehearse(version, untried)
            return
        self._trials.setdefault(version, {}).update(results)
        for judge, trials in results.items():
            self._note(judge, trials)

    def _trials_of(self, judge: RootJudge, candidate: Variant) -> list[Trial]:
        root, current = judge.holding.root, judge.holding.current
        self.rehearsals[judge] = self.rehearser.rehearsal_on(root, judge.settings, current)
        if proven := self.proven.get((root, candidate.program.version)):
            return list(proven)
        names = str(current), str(candidate.program.version)
        if self.request.switch_to:
            names = f"{root.tool.title} {current}", f"{self._root.tool.title} {candidate.program.version}"
        return self.rehearser.trials(self.rehearsals[judge], candidate, names)

    def _note(self, judge: RootJudge, trials: list[Trial]) -> None:
        if worst(trials) is Verdict.DIFFERS:
            self._suspects.add(judge)
        for trial in trials:
            if trial.comparison.failure and trial.comparison.pending is not None:
                continue  # that shows only what this candidate cannot do
            if trial.basis is Basis.RULES:
                self._run.discard(judge)
            if not trial.compared_plans:
                self._planned.discard(judge)
            if not trial.left_nothing_out:
                self._compared_in_full.discard(judge)


def _distinct(items: list[Concern]) -> tuple[Concern, ...]:
    return tuple(dict.fromkeys(items))
