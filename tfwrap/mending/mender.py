"""Assessing changes together with the edits that they need. An edit is a guess until two plans prove it.

The plan on today's state must agree. And a plan from an empty state must create what the old code created, or else a
dropped input could pass today and be missed at the next rebuild.
"""

from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from tfwrap.assessment.assessments import Assessment, Change, Depth
from tfwrap.assessment.assessor import Assessor
from tfwrap.assessment.mends import Mend, MendKind
from tfwrap.assessment.search.groups import connected
from tfwrap.assessment.verdicts import Verdict
from tfwrap.base.errors import TfwrapError, UsageError
from tfwrap.mending.drafts import Drafter
from tfwrap.mending.exercised import is_exercised
from tfwrap.mending.from_plans import Remedy, remedies, symptoms_in
from tfwrap.mending.interface import ModuleChange
from tfwrap.project.git import configured_folders
from tfwrap.project.ownership import surroundings
from tfwrap.project.roots import roots_to_run
from tfwrap.project.session import Root
from tfwrap.rehearsal.comparison import Comparison

_MOST_ROUNDS = 4  # one edit may uncover the need for another, as a kept default lets two objects be paired
_Mends = dict[ModuleChange, list[Mend]]


class Mender:
    def __init__(self, assessor: Assessor) -> None:
        self._assessor = assessor
        self._session = assessor.rehearser.session
        self._drafter = Drafter(self._session, assessor.editor)
        self._company: dict[Root, list[Root]] = {}
        self._answers: dict[Hashable, list[Assessment]] = {}

    def company(self, root: Root) -> Iterable[Root]:
        """Return the roots that share a file with this one, directly or through one another."""
        if root not in self._company:
            top = surroundings(self._session.world, root.directory)
            near = roots_to_run(self._session, [top], None, configured_folders(self._session.world, top))
            roots = [root, *(each for each in near if each.directory != root.directory)]
            for sharing in connected(roots, self._paths_read_by):
                self._company |= {each: [other for other in sharing if other != each] for each in sharing}
        return self._company[root]

    def _paths_read_by(self, root: Root) -> set[str]:
        with suppress(TfwrapError):
            return self._drafter.paths_read_by(root)
        return set()

    def assess_all(self, changes: Sequence[Change], depth: Depth, why: str = "") -> list[Assessment]:
        """A root that moves nothing is in the answer only if an edit reaches it."""
        key = tuple(changes), depth
        if key in self._answers:
            return self._answers[key]
        try:
            moving = [each for change in changes for each in self._drafter.module_changes(change)] if depth else []
            mends = {each: list(each.interface_mends()) for each in moving}
            if depth < Depth.PLAN:
                return self._assessed(changes, mends, depth, why)
            self._answers[key] = self._mended(changes, mends, why)
        except UsageError:
            raise
        except TfwrapError as error:
            shown = self._session.world.shown
            return [
                Assessment(each, shown(each.root.directory), Verdict.CANNOT_TELL, error=str(error)) for each in changes
            ]
        return self._answers[key]

    def _assessed(self, changes: Sequence[Change], mends: _Mends, depth: Depth, why: str) -> list[Assessment]:
        drafts = [each for each in self._drafter.drafts(changes, mends) if each.change.own_moves or each.change.fixes]
        found = self._assessor.assess_all([each.change for each in drafts], depth, why)
        return [replace(assessment, mends=draft.mends) for assessment, draft in zip(found, drafts, strict=True)]

    def _proved(self, changes: Sequence[Change], mends: _Mends, why: str) -> list[Assessment]:
        """Plan on today's state, and if that agrees, from an empty one."""
        found = self._assessed(changes, mends, Depth.PLAN, why)
        if any(each.differs for each in _comparisons(found)) or not all(each.agrees for each in found):
            return found
        return self._assessed(changes, mends, Depth.REBUILD, "to prove the edits from an empty state")

    def _mended(self, changes: Sequence[Change], mends: _Mends, why: str) -> list[Assessment]:
        found = self._proved(changes, mends, why)
        tried: list[tuple[ModuleChange, Remedy]] = []
        for _ in range(_MOST_ROUNDS):
            suggested = [
                (each, remedy)
                for each in mends
                for comparison in _comparisons(one for one in found if one.change.root == each.module.root)
                for remedy in remedies(each, comparison)
            ]
            fresh = [(each, remedy) for each, remedy in suggested if remedy.mend not in mends[each]]
            if not fresh:
                break
            tried += fresh
            more = {
                each: list(dict.fromkeys([*own, *(remedy.mend for one, remedy in fresh if one is each)]))
                for each, own in mends.items()
            }
            attempt = self._proved(changes, more, "with edits for the differences")
            if any(each.failure for each in _comparisons(attempt)):  # an old default may not suit the new code
                break
            mends, found = more, attempt
        mends, found = self._without_needless(changes, mends, found, tried)
        if any(trial.comparison.no_plan for each in found for trial in each.rebuilds):
            kept = {each: [_not_removed(mend) for mend in own] for each, own in mends.items()}
            found = found if kept == mends else self._proved(changes, kept, "with no input removed")
        return [_with_proof(each, mends) for each in found]

    def _without_needless(
        self,
        changes: Sequence[Change],
        mends: _Mends,
        found: list[Assessment],
        tried: Sequence[tuple[ModuleChange, Remedy]],
    ) -> tuple[_Mends, list[Assessment]]:
        """Keep only the defaults and switches that the plans need. A plan is spent only where that is not evident."""
        left = symptoms_in(_comparisons(found))
        for module_change, mend in dict.fromkeys((each, remedy.mend) for each, remedy in tried):
            own = [remedy for each, remedy in tried if each is module_change and remedy.mend == mend]
            is_needed = any(remedy.is_only_one and remedy.symptom not in left for remedy in own)
            if is_needed or mend.kind is MendKind.BY_HAND or mend not in mends[module_change]:
                continue
            fewer = {**mends, module_change: [each for each in mends[module_change] if each != mend]}
            if left:  # nothing will be written, so the report names only the edits that may have helped
                if all(remedy.symptom in left for remedy in own) and not self._assessor.tolerance.force:
                    mends, found = (
                        fewer,
                        [replace(each, mends=tuple(one for one in each.mends if one != mend)) for each in found],
                    )
                continue
            attempt = self._proved(changes, fewer, f"to see whether `{mend.name}` is needed")
            if all(each.agrees for each in attempt) and not symptoms_in(_comparisons(attempt)):
                mends, found = fewer, attempt
        return mends, found


def _comparisons(assessments: Iterable[Assessment]) -> list[Comparison]:
    return [trial.comparison for each in assessments for trial in (*each.trials, *each.rebuilds)]


def _not_removed(mend: Mend) -> Mend:
    if mend.kind is not MendKind.REMOVE_INPUT:
        return mend
    text = f"remove the input `{mend.name}` if it has no effect; no plan from an empty state could be made to show that"
    return replace(mend, kind=MendKind.BY_HAND, text=text)


def _with_proof(assessment: Assessment, mends: _Mends) -> Assessment:
    """Mark the edits that no plan has exercised."""
    planned = {address for trial in assessment.rebuilds for address in trial.comparison.planned_blocks}
    owners = {mend: each for each, own in mends.items() if each.module.root == assessment.change.root for mend in own}
    marked = [
        replace(mend, is_exercised=is_exercised(owners[mend], mend, planned))
        if mend in owners and assessment.rebuilds
        else mend
        for mend in assessment.mends
    ]
    return replace(assessment, mends=tuple(marked))
