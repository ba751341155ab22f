"""The one place where the flags and the settings overrule what the checks have found."""

from collections.abc import Sequence
from dataclasses import dataclass

from tfwrap.assessment.assessments import Assessment, Change, Fault, Findings
from tfwrap.assessment.reasons import Reason, ReasonKind, Weight
from tfwrap.assessment.verdicts import Trial, Verdict, worst
from tfwrap.rehearsal.comparison import Comparison, Reached
from tfwrap.rehearsal.plans import NOTHING

_UNSURE = (Weight.DOUBT, Weight.CAUTION)
_OF_ANY_MOVE = (ReasonKind.NEEDS_PROVIDER, ReasonKind.FAILS_TO_INSTALL, ReasonKind.NOT_LOCKED, ReasonKind.DOES_NOT_FIT)


@dataclass(frozen=True)
class Tolerance:
    is_named: bool = False  # --to: the user chose the version
    force: bool = False
    moves_ranges: bool = False  # --to or --bump
    allow_validate: bool = False
    require_plan: bool = False

    def overrules(self, reason: Reason, findings: Findings) -> bool:
        match reason.weight:
            case Weight.RANGE:
                return self.moves_ranges
            case Weight.DOUBT:
                return self.is_named or self.force or findings.leaves_an_error
            case Weight.CAUTION:
                return self.is_named or self.force
            case Weight.FAULT:
                return self.force
        return False

    def trials(self, comparisons: Sequence[Comparison], names: Sequence[str], baseline: str) -> list[Trial]:
        """Give each comparison its verdict. `names` are their folders, as they are shown."""
        return [Trial(name, baseline, each, self._verdict_on(each)) for name, each in zip(names, comparisons, strict=True)]

    def _verdict_on(self, comparison: Comparison) -> Verdict:
        if comparison.differs:
            return Verdict.DIFFERS
        if comparison.reached is Reached.PLAN:
            return Verdict.CANNOT_TELL if comparison.doubts else Verdict.AGREES
        if comparison.reached is Reached.VALIDATE and (self.allow_validate or comparison.is_stateless):
            return Verdict.AGREES
        return Verdict.CANNOT_TELL

    def weigh(self, change: Change, name: str, findings: Findings, trials: Sequence[Trial]) -> Assessment:
        """Return the verdict on all that was found."""
        holds = [reason for reason in findings.reasons if not self.overrules(reason, findings)]
        differing = frozenset(fault for trial in trials for fault in self._faults_in(trial.comparison, findings))
        faults = differing | set(map(_fault_in, holds))
        is_untold = any(trial.verdict is Verdict.CANNOT_TELL for trial in trials) and not (self.is_named or self.force)
        verdicts = [Verdict.DIFFERS if reason.weight not in _UNSURE else Verdict.CANNOT_TELL for reason in holds]
        verdicts += [Verdict.DIFFERS] if differing else []
        verdicts += [Verdict.CANNOT_TELL] if is_untold else []
        return Assessment(change, name, worst(verdicts), findings, holds, faults, trials)

    def _faults_in(self, comparison: Comparison, findings: Findings) -> list[Fault]:
        failure = comparison.failure
        if self.force or (failure and failure.unmet):  # what `init` cannot install is a reason of its own
            return []
        if failure:
            return [Fault(failure.step, place=failure.place)]
        differences = comparison.differences
        if self.is_named and findings.mends_a_plan:  # the old version wrongly plans a change, which the new one drops
            differences = tuple(each for each in differences if each.candidate_action != NOTHING)
        return [Fault(each.candidate_action, each.address) for each in differences]


def _fault_in(reason: Reason) -> Fault:
    what = reason.kind, reason.concern.rule if reason.concern else reason.text
    return Fault(what, subject=reason.subject, is_of_release=not reason.subject and reason.kind not in _OF_ANY_MOVE)
