"""Finding the edits that make the plans agree. An edit is a guess until two plans prove it.

The plan on today's state must agree. And a plan from an empty state must create what the old code created, or else a
dropped input could pass today and be missed at the next rebuild.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from tfwrap.assessment.assessments import Assessment, Depth
from tfwrap.assessment.mends import Mend, MendKind
from tfwrap.base.text import series
from tfwrap.mending.drafts import Selection
from tfwrap.mending.from_plans import Remedy, Symptom, remedies_for, symptoms_in
from tfwrap.mending.module_change import ModuleChange
from tfwrap.mending.standing import with_standing
from tfwrap.rehearsal.comparison import Comparison
from tfwrap.rehearsal.plans import without_instance_keys

_MOST_ROUNDS = 4  # one edit may uncover the need for another, as a kept default lets two objects be paired
_VARIABLE = re.compile(r"\bvar\.([\w-]+)")

Assess = Callable[[Selection, Depth, str], list[Assessment]]  # the text is for the display of progress


@dataclass(frozen=True)
class _Outcome:
    """What the plans of every root show with one selection of edits."""

    selection: Selection
    assessments: list[Assessment]

    @property
    def comparisons(self) -> list[Comparison]:
        return _comparisons(self.assessments)

    @property
    def symptoms(self) -> set[Symptom]:
        return {symptom for each in self.comparisons for symptom in symptoms_in(each)}

    @property
    def fails_today(self) -> bool:
        return any(trial.comparison.failure for each in self.assessments for trial in each.trials)

    @property
    def variables_in_errors(self) -> set[str]:
        failures = filter(None, (each.failure for each in self.comparisons))
        return {name for failure in failures for error in failure.errors for name in _VARIABLE.findall(error.detail)}

    @property
    def agrees(self) -> bool:
        return all(each.agrees for each in self.assessments)

    @property
    def is_clean(self) -> bool:
        """True if every root agrees, and not just because of --force."""
        return self.agrees and not any(each.differs for each in self.comparisons)

    @property
    def has_unprovable_removal(self) -> bool:
        """True if an argument would be removed, though no plan from an empty state was made."""
        is_forced_past_failure = self.agrees and self.fails_today
        for each in self.assessments:
            has_no_rebuild = is_forced_past_failure or any(trial.comparison.no_plan for trial in each.rebuilds)
            if has_no_rebuild and any(mend.is_removal for mend in each.mends):
                return True
        return False


def prove(assess: Assess, first: Selection, why: str) -> list[Assessment]:
    """Start from the edits that the code calls for, add those that the plans call for, and drop the needless ones."""
    outcome = _planned(assess, first, why)
    outcome, remedies = _with_remedies(assess, outcome)
    outcome = _without_needless(assess, outcome, remedies)
    if outcome.has_unprovable_removal:
        outcome = _planned(assess, outcome.selection.without_removals(), "with no argument removed")
    if outcome.agrees:
        return [with_standing(each, outcome.selection.mends) for each in outcome.assessments]
    return [with_harmful_removals_named(each, outcome.selection) for each in outcome.assessments]


def _planned(assess: Assess, selection: Selection, why: str) -> _Outcome:
    """Plan on today's state and, if that agrees, from an empty one."""
    today = _Outcome(selection, assess(selection, Depth.PLAN, why))
    if not today.is_clean:
        return today
    return _Outcome(selection, assess(selection, Depth.REBUILD, "to prove the edits from an empty state"))


def _with_remedies(assess: Assess, outcome: _Outcome) -> tuple[_Outcome, list[Remedy]]:
    """Add the mends that the differences point to, until none is left to try. Return those that were tried too."""
    tried: list[Remedy] = []
    for _ in range(_MOST_ROUNDS):
        known = {(each.change, each.mend) for each in tried}
        remedies = [each for each in _remedies(outcome) if (each.change, each.mend) not in known]
        in_hand = {each.symptom for each in remedies if not each.is_last_resort}
        remedies = [each for each in remedies if not (each.is_last_resort and each.symptom in in_hand)]
        if not remedies:
            break
        tried += remedies
        outcome = _with_those_that_plan(assess, outcome, remedies)
    return outcome, tried


def _remedies(outcome: _Outcome) -> Iterator[Remedy]:
    for change, own in outcome.selection.mends.items():
        comparisons = _comparisons(each for each in outcome.assessments if each.change.root == change.root)
        yield from (each for each in remedies_for(change, comparisons) if each.mend not in own)


def _with_those_that_plan(assess: Assess, outcome: _Outcome, remedies: Sequence[Remedy]) -> _Outcome:
    """Add the remedies, but none that makes a plan fail, as an old default may not suit the new code."""
    selection = outcome.selection
    for remedy in remedies:
        selection = selection.adding(remedy.change, remedy.mend)
    attempt = _planned(assess, selection, "with edits for the differences")
    if not attempt.fails_today or outcome.fails_today:
        return attempt
    refused = attempt.variables_in_errors
    others = [each for each in remedies if each.mend.name not in refused]
    if len(others) < len(remedies):
        return _with_those_that_plan(assess, outcome, others) if others else outcome
    parts = _apart(remedies)
    for part in parts if len(parts) > 1 else ():
        outcome = _with_those_that_plan(assess, outcome, part)
    return outcome


def _apart(remedies: Sequence[Remedy]) -> list[list[Remedy]]:
    """Split remedies into one part for each input, and one for all the `moved` blocks, which may be thousands."""
    parts: dict[Mend | None, list[Remedy]] = {}
    for remedy in remedies:
        is_move = remedy.mend.kind is MendKind.MOVE_OBJECT
        parts.setdefault(None if is_move else remedy.mend, []).append(remedy)
    return list(parts.values())


def _without_needless(assess: Assess, outcome: _Outcome, tried: Sequence[Remedy]) -> _Outcome:
    """Keep only the remedies that the plans need. A plan is spent on one only where that is not evident."""
    selected = {mend for own in outcome.selection.mends.values() for mend in own}
    by_mend: dict[Mend, list[Remedy]] = {}
    for remedy in tried:
        if remedy.mend in selected and remedy.mend.kind is not MendKind.BY_HAND:
            by_mend.setdefault(remedy.mend, []).append(remedy)
    left = outcome.symptoms
    if not outcome.is_clean:
        useless = [mend for mend, own in by_mend.items() if all(each.symptom in left for each in own)]
        return _planned(assess, outcome.selection.without(useless), "with only the edits that help")
    for mend, own in by_mend.items():
        if not any(each.is_only_one for each in own):
            attempt = _planned(assess, outcome.selection.without([mend]), f"to see whether `{mend.name}` is needed")
            outcome = attempt if attempt.is_clean else outcome
    return outcome


def with_harmful_removals_named(assessment: Assessment, selection: Selection) -> Assessment:
    """In a refusal, do not say that it helps to remove an input whose value the plans miss, or may miss."""
    outcome = _Outcome(selection, [assessment])
    instead = {}
    for change, own in selection.mends.items():
        for mend in own:
            if mend.is_removal and (harm := _harm_of_removing(change, mend.name, outcome)):
                text = f"the input `{mend.name}` is gone, and {harm}"
                instead[mend] = replace(mend, kind=MendKind.BY_HAND, text=text, is_removal=False)
    return replace(assessment, mends=tuple(instead.get(mend, mend) for mend in assessment.mends))


def _harm_of_removing(change: ModuleChange, name: str, outcome: _Outcome) -> str:
    if addresses := _objects_missing(change, name, outcome.symptoms):
        return f"{series(addresses[:3])} would differ without it"
    blocks = sorted({block for block, _ in change.once_set_by(name)})
    if blocks and (outcome.fails_today or not outcome.comparisons):
        return f"{series(blocks[:3])} used it"
    return ""


def _objects_missing(change: ModuleChange, name: str, symptoms: Iterable[Symptom]) -> list[str]:
    """Return the objects that differ in something that an input used to set."""
    found = set()
    for block, attribute in change.once_set_by(name):
        for symptom in symptoms:
            is_in_block = f"{without_instance_keys(symptom.address)}.".startswith(f"{block}.")
            if is_in_block and attribute in ("", symptom.attribute):
                found.add(symptom.address)
    return sorted(found)


def _comparisons(assessments: Iterable[Assessment]) -> list[Comparison]:
    return [trial.comparison for each in assessments for trial in (*each.trials, *each.rebuilds)]
