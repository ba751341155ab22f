"""What `tfwrap rehearse` found."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tfwrap.assessment.verdicts import Trial, Verdict, worst
from tfwrap.project.findings import Reported
from tfwrap.rehearsal.failures import Failure
from tfwrap.workflows.revision.moves import Move


class RuleFinding(NamedTuple):
    """What a rule finds with the new versions, and did not with the old."""

    reported: Reported
    verdict: Verdict  # `agrees` for a warning that the plans have settled
    move: Move | None  # that brings it


class RootResult(NamedTuple):
    root: str  # as it is shown
    moves: Sequence[Move]
    renamed_from: str = ""
    refusals: Sequence[Reported] = ()  # what stops `init`, so that nothing was rehearsed
    obstacle: str = ""  # why it could not be rehearsed
    trials: Sequence[Trial] = ()
    findings: Sequence[RuleFinding] = ()
    uses_base_code: bool = False  # the baseline is the base as it was, so a difference may come from an edit
    old_versions_fail: Failure | None = None  # on today's code, which is why
    blamed: Sequence[Move] = ()
    only_together: bool = False  # none of the blamed moves shows the difference by itself

    @property
    def verdict(self) -> Verdict:
        verdicts = [worst(self.trials), *(finding.verdict for finding in self.findings)]
        verdicts += [Verdict.DIFFERS] if self.refusals else []
        verdicts += [Verdict.CANNOT_TELL] if self.obstacle else []
        return max(verdicts, key=list(Verdict).index)


class Alternative(NamedTuple):
    """The newest version, of those that were tried, to which every root that blames a move agrees."""

    version: str = ""  # empty if none does
    error: str = ""  # why the search could not be made


class Review(NamedTuple):
    base: str  # as it was named
    commit: str
    results: Sequence[RootResult] = ()  # only of the roots whose versions differ
    alternatives: Mapping[str, Alternative] = {}  # by the move's text
    is_identical: bool = False  # no file differs from the base's

    @property
    def verdict(self) -> Verdict:
        return max((result.verdict for result in self.results), key=list(Verdict).index, default=Verdict.AGREES)
