"""Judging the roots whose versions have moved, and finding what is to blame in those that differ."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from tfwrap.assessment.assessments import Assessment, Before, Change
from tfwrap.assessment.assessor import Assessor, Progress
from tfwrap.assessment.checks.installation import installed_version
from tfwrap.assessment.reasons import concern_in
from tfwrap.assessment.tolerance import Tolerance
from tfwrap.assessment.verdicts import Verdict
from tfwrap.base.errors import TfwrapError, UsageError
from tfwrap.facts.acceptances import read_acceptances
from tfwrap.project.rehearser import Rehearser
from tfwrap.rehearsal.failures import Failure
from tfwrap.versions.editor import Editor
from tfwrap.versions.subjects import WrittenMove, version_in
from tfwrap.workflows.rehearse.baselines import Baselines, without_narrowing
from tfwrap.workflows.rehearse.blame import alternatives, by_clues, with_blame
from tfwrap.workflows.rehearse.broken_locks import wrong_checksums
from tfwrap.workflows.rehearse.changes import ChangeFinder
from tfwrap.workflows.rehearse.fixing import with_fixes
from tfwrap.workflows.rehearse.git import BaseRevision
from tfwrap.workflows.rehearse.provider_moves import ignored_lock
from tfwrap.workflows.rehearse.resolving import Resolver
from tfwrap.workflows.rehearse.results import Review, ReviewRequest, RootReview
from tfwrap.workflows.rehearse.sides import RootChange


class Reviewer:
    def __init__(
        self, rehearser: Rehearser, revision: BaseRevision, request: ReviewRequest, progress: Progress | None
    ) -> None:
        self._rehearser = rehearser
        self._revision = revision
        self._request = request
        self._editor = Editor(rehearser, exactly=True)
        tolerance = Tolerance(moves_ranges=True, allow_validate=request.allow_validate)
        self._assessor = Assessor(rehearser, self._editor, tolerance, progress)
        finder = ChangeFinder(rehearser.session, revision, request.tool, rehearser.plan_flags)
        self._resolver = Resolver(rehearser, finder, revision)
        self.review = Review(revision.name, revision.commit)  # as far as it is known

    def run(self, changes: Sequence[RootChange], on_verdict: Callable[[Review], None]) -> Review:
        """`on_verdict` is told the verdict before any plan is spent on blame. Ctrl-C gives what is known so far."""
        try:
            self._run(changes, on_verdict)
        except KeyboardInterrupt:
            return replace(self.review, is_interrupted=True)
        return self.review

    def _run(self, changes: Sequence[RootChange], on_verdict: Callable[[Review], None]) -> None:
        # Only Terragrunt can say which of the other folders are just parts of its units.
        units = [each for each in changes if each.is_unresolved and each.today.is_run_by_terragrunt]
        self._rehearser.side_by_side([partial(self._judge, change) for change in units])
        others = [each for each in changes if each not in units and not self._resolver.borrowed.is_all_of(each.today)]
        self._rehearser.side_by_side([partial(self._judge, change) for change in others])
        if self._request.fix:
            self.review = with_fixes(self._assessor, self.review)
        elif self._request.blame and self.review.verdict is Verdict.DIFFERS:
            on_verdict(self.review)
            self.review = replace(self.review, results=with_blame(self._assessor, self.review.results))
            self.review = replace(self.review, alternatives=alternatives(self._assessor, self.review.results))

    def _judge(self, change: RootChange) -> None:
        if found := self._judged(change):
            results = sorted([*self.review.results, found], key=lambda each: each.root)
            self.review = replace(self.review, results=results)

    def _judged(self, change: RootChange) -> RootReview | None:
        """Return None for a root whose computed versions turn out to be the base's."""
        shown = self._rehearser.session.world.shown
        name, before = shown(change.today.root.directory), shown(change.base.root.directory)
        refusals = list(map(concern_in, change.refusals))
        review = RootReview(name, change.moves, before if before != name else "", refusals, change.obstacle)
        if refusals or change.obstacle:
            return review
        try:
            root = change.today.root
            read_acceptances(change.today.world, root.directory)  # a mistake in one is an error, and no verdict
            settings = without_narrowing(self._rehearser.settings(root), change, self._rehearser.plan_flags)
            stand_ins = {**settings.stand_ins, **ignored_lock(change.today, self._revision)}
            self._rehearser.use_settings(root, settings._replace(stand_ins=stand_ins))
            if change.is_unresolved:
                old = Baselines(self._rehearser, self._editor, self._revision, change).old_code.variant
                change = self._resolver.resolved(change, old, self._editor.variant(root, ()))
            return self._assessed(change, replace(review, moves=change.moves)) if change.moves else None
        except UsageError:
            raise
        except TfwrapError as error:
            return replace(review, obstacle=str(error))

    def _assessed(self, change: RootChange, review: RootReview) -> RootReview:
        baselines = Baselines(self._rehearser, self._editor, self._revision, change)
        first = self._against(change, baselines.old_versions or baselines.old_code)
        if any(each.failure and each.failure.is_checksum for each in first.comparisons):
            return replace(review, refusals=[concern_in(wrong_checksums(change.today, change.moves))])
        best, failure = first, None
        is_settled = first.error or (first.agrees and not _no_plan(first))
        if not is_settled and baselines.old_versions and baselines.has_edits:
            second = self._against(change, baselines.old_code, "against the base's own code")
            best, failure = self._either(change, first, second)
        moves = [move for move in best.change.moves if isinstance(move, WrittenMove)]
        review = replace(review, moves=moves, assessment=best, obstacle=best.error, old_versions_fail=failure)
        has_culprit = best.verdict is Verdict.DIFFERS or any(fault.address for fault in best.faults)
        return by_clues(self._assessor, review, best) if has_culprit else review

    def _against(self, change: RootChange, before: Before, why: str = "") -> Assessment:
        """Assess the root as it is. Its moves then name the versions that `init` chose, in place of constraints."""
        whole = Change(change.today.root, tuple(change.moves), before=before)
        found = self._assessor.assess(whole, why=why)
        if found.error:
            return found
        world, old = change.today.world, next(iter(self._assessor.rehearsal(whole).installed), None)
        moves = []
        for move in change.moves:
            was, now = (installed_version(world, move.subject, each) for each in (old, found.installed))
            is_exact = version_in(move.new) is not None  # so `init` must have taken that one
            new = move.new if is_exact or not now else now
            moves.append(
                replace(move, old=was or move.old, new=new) if (was or move.old) != new and was != now else move
            )
        return self._assessor.assess(replace(whole, moves=tuple(moves)))

    def _either(self, change: RootChange, first: Assessment, second: Assessment) -> tuple[Assessment, Failure | None]:
        """Choose between today's code on the old versions, and the base as it was. To match either is to agree."""
        failure = _no_plan(first)
        if second.error or _no_plan(second):  # `validate` alone never overrules the other baseline
            return first, None
        if second.agrees:
            return second, failure
        if failure is None or any(_is_alike(each.failure, failure) for each in second.comparisons):
            return first, None  # today's code fails on any version, so the base tells no more
        # If a server failed only for a moment, an edit to the code would now be blamed on a version.
        assert first.change.before is not None
        again = self._against(change, replace(first.change.before), "to see whether the old versions fail again")
        return (second, failure) if _no_plan(again) or again.error else (again, None)


def _no_plan(assessment: Assessment) -> Failure | None:
    return next((each.no_plan for each in assessment.comparisons if each.no_plan), None)


def _is_alike(failure: Failure | None, other: Failure) -> bool:
    """True if both are the same error in the configuration, whichever command met it."""
    if failure is None:
        return False
    return failure.place == other.place if other.place else failure == other
