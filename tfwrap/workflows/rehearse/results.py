"""What `tfwrap rehearse` is asked, and what it found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tfwrap.assessment.assessments import Assessment
from tfwrap.assessment.reasons import Concern
from tfwrap.assessment.verdicts import Trial, Verdict, worst
from tfwrap.base.tools import Tool
from tfwrap.rehearsal.failures import Failure
from tfwrap.versions.subjects import WrittenMove


@dataclass(frozen=True)
class ReviewRequest:
    base: str = "HEAD"
    tool: Tool | None = None
    plan_flags: Sequence[str] = ()
    allow_validate: bool = False
    blame: bool = True
    fix: bool = False


@dataclass(frozen=True)
class RootReview:
    root: str  # as it is shown
    moves: Sequence[WrittenMove]
    renamed_from: str = ""
    refusals: Sequence[Concern] = ()  # what stops `init`, so that nothing was rehearsed
    obstacle: str = ""  # why it could not be rehearsed
    assessment: Assessment | None = None
    old_versions_fail: Failure | None = None  # on today's code, so that the baseline is the base as it was
    blamed: Mapping[WrittenMove, Assessment] = field(default_factory=dict)  # each with what it is blamed for
    is_guess: bool = False  # the blame rests on the addresses that differ, and on no plan of its own
    only_together: bool = False  # none of the blamed moves shows the difference by itself
    has_tied_moves: bool = False  # some of them do not run without the others, so they could not be tried apart

    @property
    def verdict(self) -> Verdict:
        if self.refusals:
            return Verdict.DIFFERS
        return self.assessment.verdict if self.assessment and not self.obstacle else Verdict.CANNOT_TELL

    @property
    def trials(self) -> Sequence[Trial]:
        return self.assessment.telling_trials if self.assessment else ()

    @property
    def uses_base_code(self) -> bool:
        before = self.assessment and self.assessment.change.before
        return bool(before and before.is_old_code)


@dataclass(frozen=True)
class Alternative:
    """The newest version, of those that were tried, to which every root that blames a move agrees."""

    version: str = ""  # empty if none does
    error: str = ""  # why the search could not be made


@dataclass(frozen=True)
class Review:
    base: str  # as it was named
    commit: str
    results: Sequence[RootReview] = ()  # only of the roots whose versions differ
    alternatives: Mapping[str, Alternative] = field(default_factory=dict)  # by the move's text
    is_identical: bool = False  # no file differs from the base's
    written: Sequence[str] = ()  # the files that --fix changed
    is_interrupted: bool = False

    @property
    def verdict(self) -> Verdict:
        unfinished = [Verdict.CANNOT_TELL] if self.is_interrupted else []
        return worst([*unfinished, *(result.verdict for result in self.results)])
