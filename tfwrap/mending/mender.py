"""A judge that gives each change the edits that it needs, and then asks the assessor about the edited change."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from tfwrap.assessment.assessments import Assessment, Change, Depth
from tfwrap.assessment.assessor import Assessor
from tfwrap.assessment.verdicts import Verdict
from tfwrap.base.errors import TfwrapError, UsageError
from tfwrap.mending.drafts import Drafter, Selection
from tfwrap.mending.proving import prove, with_harmful_removals_named
from tfwrap.mending.sharing import Sharing
from tfwrap.project.session import Root


class Mender:
    def __init__(self, assessor: Assessor) -> None:
        self._assessor = assessor
        self._session = assessor.rehearser.session
        self._sharing = Sharing(self._session)
        self._drafter = Drafter(self._session, assessor.editor, self._sharing)
        self._proved: dict[tuple[Change, ...], list[Assessment]] = {}

    def company(self, root: Root) -> Iterable[Root]:
        return self._sharing.company(root)

    def assess_all(self, changes: Sequence[Change], depth: Depth, why: str = "") -> list[Assessment]:
        """Assess changes with their edits. A root that moves nothing is in the answer only if an edit reaches it."""
        try:
            return self._mended(tuple(changes), depth, why)
        except UsageError:
            raise
        except TfwrapError as error:
            shown = self._session.world.shown
            return [
                Assessment(each, shown(each.root.directory), Verdict.CANNOT_TELL, error=str(error)) for each in changes
            ]

    def _mended(self, changes: tuple[Change, ...], depth: Depth, why: str) -> list[Assessment]:
        if depth is Depth.FILES:  # nothing may be fetched
            return self._assessed(changes, Selection({}), depth, why)
        if depth < Depth.PLAN:
            first = self._drafter.first_selection(changes)
            assessments = self._assessed(changes, first, depth, why)
            return [each if each.agrees else with_harmful_removals_named(each, first) for each in assessments]
        if changes not in self._proved:
            self._proved[changes] = prove(partial(self._assessed, changes), self._drafter.first_selection(changes), why)
        return self._proved[changes]

    def _assessed(self, changes: Sequence[Change], selection: Selection, depth: Depth, why: str) -> list[Assessment]:
        drafts = self._drafter.drafts(changes, selection)
        drafts = [draft for draft in drafts if draft.change.own_moves or draft.change.fixes]
        assessments = self._assessor.assess_all([draft.change for draft in drafts], depth, why)
        return [replace(each, mends=draft.mends) for each, draft in zip(assessments, drafts, strict=True)]
