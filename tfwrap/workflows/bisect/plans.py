"""Finding the first version that fails to plan, or that plans something other than a good one does."""

from collections.abc import Sequence

from tfwrap.assessment.assessments import Before, Change
from tfwrap.assessment.assessor import Assessor
from tfwrap.assessment.tolerance import Tolerance
from tfwrap.assessment.verdicts import Trial, Verdict
from tfwrap.base.errors import TfwrapError
from tfwrap.base.versions import Version
from tfwrap.rehearsal.failures import Phase
from tfwrap.workflows.bisect.axis import Axis, Boundary, neighbours


def bisect_plans(axis: Axis, good: Version, bad: Version) -> Boundary:
    """Only the plans count here, and not the rules. A difference that an [[accept]] entry covers is none."""
    assessor = Assessor(axis.rehearser, axis.editor, Tolerance(moves_ranges=True))
    before = Before(str(good), axis.variant(good))
    disagreements: dict[Version, list[Trial]] = {}

    def agrees(version: Version) -> bool:
        found = assessor.assess(Change(axis.root, axis.moves(version), before=before))
        axis.done_with(version)
        if found.error:
            raise TfwrapError(f"{version} cannot be judged: {found.error}")
        for failure in filter(None, (each.failure for each in found.comparisons)):
            axis.refuse(failure, version)
        disagreements[version] = _differing(found.trials, version)
        axis.log(f"{version}: {'bad' if disagreements[version] else 'good'}")
        return not disagreements[version]

    if agrees(bad):
        raise TfwrapError(f"{bad} plans the same as {good}")
    last, first = neighbours(good, axis.versions_after(good, bad), agrees)
    return Boundary(last, first, disagreements=disagreements[first])


def _differing(trials: Sequence[Trial], candidate: Version) -> list[Trial]:
    """Return the trials that differ. It is an error if they show the candidate to be neither good nor bad."""
    for trial in trials:
        failure = trial.comparison.failure
        if failure and failure.step is Phase.POLICY:
            raise TfwrapError(f"on {candidate}, {failure}")
        if no_plan := trial.comparison.no_plan:
            raise TfwrapError(f"there is no plan to compare with, because on {trial.baseline} {no_plan}")
    differing = [trial for trial in trials if trial.verdict is Verdict.DIFFERS]
    doubts = [doubt for trial in trials for doubt in trial.comparison.doubts]
    if doubts and not differing:
        raise TfwrapError(f"cannot tell whether {candidate} plans the same: {doubts[0]}")
    return differing
