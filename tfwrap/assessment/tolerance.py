"""The one place where the flags and the settings overrule what the checks have found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tfwrap.assessment.assessments import Assessment, Change, Fault, Findings
from tfwrap.assessment.leeway import Leeway
from tfwrap.assessment.reasons import Reason, ReasonKind, Weight
from tfwrap.assessment.verdicts import Trial, Verdict, hidden_in, worst
from tfwrap.facts.acceptances import Acceptance
from tfwrap.rehearsal.accepting import split_accepted
from tfwrap.rehearsal.comparison import Comparison, HiddenChange, Reached
from tfwrap.rehearsal.differences import Difference
from tfwrap.rehearsal.plans import CREATE, DESTROY, NOTHING, REPLACE, without_instance_keys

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

    def trials(self, change: Change, leeway: Leeway, baseline: str, comparisons: Sequence[Comparison]) -> list[Trial]:
        """Give each comparison its verdict, once the accepted differences are taken out."""
        entries = leeway.entries_for(change.own_moves)
        with_objects = {each.folder for each in comparisons if each.has_objects}
        trials = []
        for comparison in (_with_accepted(each, entries) for each in comparisons):
            if comparison.has_objects is False and comparison.folder in with_objects:
                comparison = _without_hidden_changes(comparison)
            needs_no_state = self.allow_validate or leeway.has_no_state(comparison)
            is_empty = comparison.has_objects is False and comparison.folder not in with_objects
            has_other_doubt = any(not isinstance(doubt, HiddenChange) for doubt in comparison.doubts)
            lacks_state = is_empty and not needs_no_state and not has_other_doubt
            if comparison.differs:
                verdict = Verdict.DIFFERS
            elif comparison.reached is Reached.PLAN:
                verdict = Verdict.CANNOT_TELL if comparison.doubts or lacks_state else Verdict.AGREES
            else:
                verdict = (
                    Verdict.AGREES if comparison.reached is Reached.VALIDATE and needs_no_state else Verdict.CANNOT_TELL
                )
            name = leeway.world.shown(comparison.folder)
            trials.append(Trial(name, baseline, comparison, verdict, lacks_state and not comparison.differs))
        return trials

    def rebuilds(self, change: Change, leeway: Leeway, baseline: str, comparisons: Sequence[Comparison]) -> list[Trial]:
        """Do the same for plans from an empty state. A value that a removed input used to set is a difference."""
        entries = leeway.entries_for(change.own_moves)
        judged = []
        for comparison in comparisons:
            differences = (*comparison.differences, *_lost(change, comparison))
            remaining = tuple(each for each in differences if not _follows_from_accepted(each, entries))
            judged.append(comparison._replace(differences=remaining))
        trials = replace(self, allow_validate=True).trials(change, leeway, baseline, judged)
        return [trial._replace(is_rebuild=True) for trial in trials]

    def weigh(
        self, change: Change, name: str, findings: Findings, trials: Sequence[Trial], rebuilds: Sequence[Trial] = ()
    ) -> Assessment:
        """Return the verdict on all that was found."""
        holds = [reason for reason in findings.reasons if not self.overrules(reason, findings)]
        differing = frozenset(
            fault for trial in (*trials, *rebuilds) for fault in self._faults_in(trial.comparison, findings)
        )
        faults = differing | set(map(_fault_in, holds))
        is_untold = any(trial.verdict is Verdict.CANNOT_TELL for trial in trials) and not (self.is_named or self.force)
        if is_untold and not any(trial.lacks_state for trial in trials):  # another version may leave that code as it is
            faults |= {Fault(HiddenChange, each.address) for trial in trials for each in hidden_in(trial.comparison)}
        verdicts = [Verdict.DIFFERS if reason.weight not in _UNSURE else Verdict.CANNOT_TELL for reason in holds]
        verdicts += [Verdict.DIFFERS] if differing else []
        verdicts += [Verdict.CANNOT_TELL] if is_untold else []
        return Assessment(change, name, worst(verdicts), findings, holds, faults, trials, rebuilds=rebuilds)

    def weigh_installation(self, change: Change, name: str, findings: Findings, found: Comparison) -> Assessment:
        """Do the same where only `init` or `validate` was run. A failure gives the faults that a rehearsal would."""
        assessment = replace(self.weigh(change, name, findings, ()), installation=found)
        others = [reason for reason in assessment.holds if reason.kind is not ReasonKind.DOES_NOT_FIT]
        if others == assessment.holds:
            return assessment
        return replace(assessment, faults=frozenset([*self._faults_in(found, findings), *map(_fault_in, others)]))

    def _faults_in(self, comparison: Comparison, findings: Findings) -> list[Fault]:
        failure = comparison.failure
        if self.force or (failure and failure.unmet):  # what `init` cannot install is a reason of its own
            return []
        if failure:
            return [
                Fault(failure.step, place=place) for place in [each.place for each in failure.errors] or [failure.place]
            ]
        differences = comparison.differences
        if self.is_named and findings.mends_a_plan:  # the old version wrongly plans a change, which the new one drops
            differences = tuple(each for each in differences if each.candidate_action != NOTHING)
        return [Fault(each.candidate_action, each.address) for each in differences]


def _with_accepted(comparison: Comparison, entries: Sequence[Acceptance]) -> Comparison:
    differences, accepted = split_accepted(comparison.differences, entries)
    hidden, accepted_unseen = split_accepted(hidden_in(comparison), entries)
    doubts = tuple(each for each in comparison.doubts if not isinstance(each, HiddenChange))
    return comparison._replace(
        differences=differences,
        accepted=(*accepted, *accepted_unseen),
        doubts=(*doubts, HiddenChange(hidden)) if hidden else doubts,
    )


def _follows_from_accepted(difference: Difference, entries: Sequence[Acceptance]) -> bool:
    """From an empty state, an object that may be destroyed is not created, and one that may be replaced differs."""
    if difference.current_action != CREATE:
        return False
    action = DESTROY if difference.candidate_action == NOTHING else REPLACE
    remaining, _ = split_accepted([difference._replace(current_action=NOTHING, candidate_action=action)], entries)
    return not remaining


def _without_hidden_changes(comparison: Comparison) -> Comparison:
    """An empty workspace knows few values. The workspace beside it that has objects shows what the code does."""
    return comparison._replace(doubts=tuple(each for each in comparison.doubts if not isinstance(each, HiddenChange)))


def _lost(change: Change, comparison: Comparison) -> Iterator[Difference]:
    for difference in comparison.lost:
        block = without_instance_keys(difference.moved_from or difference.address)
        for address, attribute in change.unset:
            if f"{block}.".startswith(f"{address}.") and attribute in ("", *difference.attributes):
                yield difference
                break


def _fault_in(reason: Reason) -> Fault:
    what = reason.kind, reason.concern.rule if reason.concern else reason.text
    place = reason.concern.place if reason.concern and reason.subject else ""
    return Fault(
        what, place=place, subject=reason.subject, is_of_release=not reason.subject and reason.kind not in _OF_ANY_MOVE
    )
