"""The one judgement of a move. `upgrade`, `rehearse`, blame, `bisect --compare-plans` and `--fix` all ask it."""

import os
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol

from tfwrap.assessment.assessments import Assessment, Before, Change, Depth
from tfwrap.assessment.checks.installation import refuse_failed_download
from tfwrap.assessment.checks.readers import Readers
from tfwrap.assessment.examination import Examiner
from tfwrap.assessment.leeway import Leeway
from tfwrap.assessment.tolerance import Tolerance
from tfwrap.assessment.verdicts import Trial, Verdict
from tfwrap.base.errors import TfwrapError
from tfwrap.project.evidence import some_of
from tfwrap.project.rehearser import Rehearser
from tfwrap.project.roots import has_configuration
from tfwrap.project.session import Root
from tfwrap.rehearsal.baseline import Unsteady
from tfwrap.rehearsal.comparison import Comparison
from tfwrap.rehearsal.failures import Failure, Phase
from tfwrap.rehearsal.root import Rehearsal
from tfwrap.rehearsal.variant import Variant
from tfwrap.versions.editor import Editor
from tfwrap.versions.subjects import ReleaseSubject, WrittenMove


class Progress(Protocol):
    def started(self, root: str, candidate: str, why: str) -> None: ...

    def ended(self, root: str, candidate: str, why: str, trials: Sequence[Trial]) -> None: ...


class Assessor:
    """It remembers its answers, and never runs one variant of a root twice."""

    def __init__(
        self,
        rehearser: Rehearser,
        editor: Editor,
        tolerance: Tolerance,
        progress: Progress | None = None,
        *,
        rehearses: bool = True,
    ) -> None:
        """If it never `rehearses`, it runs only `init`, and only for a provider or a module."""
        self.rehearser = rehearser
        self.editor = editor
        self.tolerance = tolerance
        self.rehearses = rehearses
        self._world = rehearser.session.world
        self._progress = progress
        self._readers = Readers(rehearser)
        self._examiners: dict[Root, Examiner] = {}
        self._rehearsals: dict[tuple[Root, Before | None], Rehearsal] = {}
        self._comparisons: dict[Hashable, list[Comparison]] = {}
        self._answers: dict[Hashable, Assessment] = {}

    def company(self, root: Root) -> Iterable[Root]:
        return ()

    def assess_all(self, changes: Sequence[Change], depth: Depth, why: str = "") -> list[Assessment]:
        """Assess changes of different roots, side by side. `why` is for the display of progress."""
        jobs = [partial(self.assess, change, depth, why) for change in changes]
        return self.rehearser.side_by_side(jobs) if depth >= Depth.VALIDATE else [job() for job in jobs]

    def assess(self, change: Change, depth: Depth = Depth.PLAN, why: str = "") -> Assessment:
        """Judge one root's change. What keeps it from being judged is in the answer's `error`."""
        name = self._world.shown(change.root.directory)
        try:
            examiner = self._examiner(change.root)
            key = change, depth, examiner.knowledge if depth < Depth.VALIDATE else None
            if key not in self._answers:
                self._answers[key] = self._assessed(examiner, change, depth, name, why)
            return self._answers[key]
        except TfwrapError as error:
            problem = str(error)
        except OSError as error:
            cause = f"{os.fsdecode(error.filename)}: {error.strerror}" if error.filename else str(error)[:300]
            problem = f"cannot rehearse ({cause})"
        self._answers[change, depth, None] = Assessment(change, name, Verdict.CANNOT_TELL, error=problem)
        return self._answers[change, depth, None]

    def _examiner(self, root: Root) -> Examiner:
        if root not in self._examiners:
            rehearses = self.rehearses and has_configuration(self.rehearser.session, root)
            self._examiners[root] = Examiner(self.rehearser, self.editor, self._readers, root, rehearses=rehearses)
        return self._examiners[root]

    def _assessed(self, examiner: Examiner, change: Change, depth: Depth, name: str, why: str) -> Assessment:
        needs_plan = self.tolerance.require_plan
        only_release = all(isinstance(move.subject, ReleaseSubject) for move in change.own_moves)
        if depth < Depth.VALIDATE or (only_release and not examiner.rehearses):
            findings = examiner.from_files(change, needs_plan=needs_plan, reads_code=depth is Depth.CODE)
            return self.tolerance.weigh(change, name, findings, ())
        after = self.variant(change)
        if depth >= Depth.PLAN and examiner.rehearses:
            rehearsal = self.rehearsal(change)
            trials = self._trials(change, examiner.leeway, after, why, from_empty=False)
            findings = examiner.from_rehearsal(change, rehearsal, after, trials, needs_plan=needs_plan)
            is_edited = depth is Depth.REBUILD and bool(change.fixes or change.unset)
            rebuilds = self._trials(change, examiner.leeway, after, why, from_empty=True) if is_edited else []
            assessment = self.tolerance.weigh(change, name, findings, trials, rebuilds)
            assessment = replace(assessment, outgrown=examiner.leeway.outgrown_by(change.own_moves))
        else:
            installation = self.rehearser.install(change.root, after, validate=depth is Depth.VALIDATE)
            refuse_failed_download([installation])
            findings = examiner.from_installation(change, after, installation, needs_plan=needs_plan)
            assessment = self.tolerance.weigh_installation(change, name, findings, installation)
        _refuse_without_locks(assessment)
        return replace(assessment, after=after)

    def variant(self, change: Change) -> Variant:
        """Return the candidate. It installs for itself whatever its baseline does."""
        undone = [move.undo for move in change.undone if move.undo]
        after = self.editor.variant(change.root, change.moves, undone, dict(change.fixes))
        if change.before is None:
            return after
        before = change.before.variant
        return after._replace(
            own_lock=after.own_lock or before.own_lock, own_modules=after.own_modules or before.own_modules
        )

    def rehearsal(self, change: Change) -> Rehearsal:
        """Return the rehearsal of a change's baseline, which is planned once, whoever asks."""
        key = change.root, change.before
        if key not in self._rehearsals:
            baseline = change.before.variant if change.before else self._checkout(change.root)
            self._rehearsals[key] = self.rehearser.rehearsal(change.root, baseline)
        return self._rehearsals[key]

    def _checkout(self, root: Root) -> Variant | Failure:
        try:
            return self.editor.variant(root, ())
        except TfwrapError as error:
            return Failure(Phase.INSTALL, str(error))

    def _trials(self, change: Change, leeway: Leeway, after: Variant, why: str, *, from_empty: bool) -> list[Trial]:
        root = self._world.shown(change.root.directory)
        baseline, candidate = _names(change)
        key = change.root, change.before, after.key, from_empty
        is_new = key not in self._comparisons
        if is_new and self._progress:
            self._progress.started(root, candidate, why)
        try:
            if is_new:
                self._comparisons[key] = self.rehearser.compare(self.rehearsal(change), after, from_empty=from_empty)
        except Unsteady as error:
            raise TfwrapError(
                f"{root}: {baseline} planned once and then failed, so {candidate} cannot be judged ({error}); try again"
            ) from None
        comparisons = self._comparisons[key]
        judge = self.tolerance.rebuilds if from_empty else self.tolerance.trials
        trials = judge(change, leeway, baseline, comparisons)
        if is_new and self._progress:
            self._progress.ended(root, candidate, why, trials)
        if not all(isinstance(move.subject, ReleaseSubject) for move in change.own_moves):
            refuse_failed_download(comparisons)  # where only the release moves, that may be the release's own fault
        return trials


def _refuse_without_locks(assessment: Assessment) -> None:
    """Raise TfwrapError if a provider or a module may move, and no `init` has shown what its lock must hold."""
    moves = assessment.change.own_moves
    needs_lock = any(
        not isinstance(each.subject, ReleaseSubject) and not isinstance(each, WrittenMove) for each in moves
    )
    if needs_lock and assessment.agrees and assessment.installed is None:
        reason = next((each.no_plan for each in assessment.comparisons if each.no_plan), "`init` did not run")
        raise TfwrapError(f"the binary could not install it, because {reason}")


def _names(change: Change) -> tuple[str, str]:
    """Return what a report calls the baseline and the candidate."""
    moves, release = change.own_moves, change.release_move
    baseline, candidate = "the current version", some_of(tuple(move.target for move in moves)) or "the edited files"
    if release and len(moves) == 1 and not isinstance(release, WrittenMove):
        assert isinstance(release.subject, ReleaseSubject)
        if release.subject.switches_tool:
            baseline = f"{release.name} {release.old}"
        else:
            baseline, candidate = str(release.old), str(release.new)
    return change.before.name if change.before else baseline, candidate
