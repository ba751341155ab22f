"""What the assessments of a move come to: its cause, its next step, and all that a reviewer should see."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tfwrap.assessment.assessments import Assessment
from tfwrap.assessment.mends import MendKind
from tfwrap.assessment.reasons import Reason, ReasonKind, Weight
from tfwrap.assessment.verdicts import NO_STATE, Trial, Verdict, hidden_in
from tfwrap.base.settings import PROJECT_FILE
from tfwrap.base.text import counted
from tfwrap.base.world import World
from tfwrap.project.evidence import Basis
from tfwrap.rehearsal.accepting import can_be_accepted
from tfwrap.rehearsal.differences import Difference
from tfwrap.rehearsal.plans import CREATE, DESTROY, REPLACE, UPDATE
from tfwrap.report.outline import Code, Item, Line, Section
from tfwrap.report.reasons import few, is_of_a_rule
from tfwrap.report.trials import accepted_items, moved_items, unplanned_items, warning_items
from tfwrap.versions.subjects import ModuleSubject, ReleaseSubject, Subject

_VERBS = {DESTROY: "destroy", REPLACE: "replace", UPDATE: "change", CREATE: "create"}


@dataclass(frozen=True)
class Style:
    """How much a report shows, and from where it names files."""

    world: World
    values: bool = False  # beside true, false and null
    is_fixing: bool = False  # --fix was given, so it is no advice


def trials_of(assessments: Iterable[Assessment]) -> list[Trial]:
    return [trial for each in assessments for trial in each.telling_trials]


def differences_in(trials: Iterable[Trial]) -> list[Difference]:
    """Return all that an [[accept]] entry could be asked for."""
    return [each for trial in trials for each in (*trial.comparison.differences, *hidden_in(trial.comparison))]


def name_in_entry(subject: Subject) -> str:
    """Return the `move` of an [[accept]] entry."""
    return subject.tool.name if isinstance(subject, ReleaseSubject) else subject.name


def circumstances(trials: Sequence[Trial]) -> str:
    """Return what a headline must add to its verdict, in brackets."""
    accepted = sum(len(trial.comparison.accepted) for trial in trials)
    agreeing = [trial.comparison for trial in trials if trial.verdict is Verdict.AGREES]
    destroyed = sum(each.planned.destroy for each in agreeing if each.planned)
    notes = [
        f"{counted(accepted, 'difference')} accepted" if accepted else "",
        "the plan was partial" if any(trial.comparison.is_partial for trial in trials) else "",
        f"the plan destroys or replaces {counted(destroyed, 'object')}" if destroyed else "",
    ]
    return f" ({'; '.join(filter(None, notes))})" if any(notes) else ""


def cause(trials: Sequence[Trial], reasons: Sequence[Reason]) -> str:
    """Return the gravest thing that speaks against a version, in words that follow its name."""
    failures = [trial.comparison.failure for trial in trials if trial.comparison.failure]
    differences = sorted(
        (each for trial in trials for each in trial.comparison.differences), key=lambda each: each.gravity
    )
    limits = [reason for reason in reasons if reason.weight is Weight.LIMIT]
    if failures and not limits:
        more = len({error for each in failures for error in each.errors}) - 1
        first = failures[0].errors[0] if failures[0].errors else None
        error = f"{first.summary}{first.place and f' ({first.place})'}" if first else failures[0].message
        return f"does not run, as {failures[0].outcome}: {error}" + (
            f", and {counted(more, 'more error')}" if more > 0 else ""
        )
    if differences and not limits:
        return _effect(differences)
    for reason in (*limits, *reasons):
        return (
            f"is held back by {reason.concern.cited}"
            if reason.concern and is_of_a_rule(reason)
            else reason.text.partition("; ")[0]
        )
    obstacles = [each for trial in trials if trial.verdict is Verdict.CANNOT_TELL for each in trial.obstacles]
    obstacle = NO_STATE if NO_STATE in obstacles else next(iter(obstacles), "nothing was compared")
    return f"may not be safe: {obstacle}"


def _effect(differences: Sequence[Difference]) -> str:
    first = differences[0]
    attributes = f" ({few(first.attributes)})" if first.attributes and first.verb == UPDATE else ""
    others = len({each.address for each in differences}) - 1
    rest = f", and {counted(others, 'more object differs', 'more objects differ')}" if others else ""
    verb = _VERBS.get(first.verb) if first.current_action != first.candidate_action else None
    return Line(f"would {verb} " if verb else "plans something else for ", Code(first.address), attributes, rest)


def agreement(trials: Sequence[Trial]) -> str:
    """Return why a move that agrees is taken to be safe."""
    if not trials:
        return "no rule speaks against it; no plan was made"
    if not all(trial.compared_plans for trial in trials):
        planned = (
            "the plans agree where they could be compared, and elsewhere "
            if any(each.compared_plans for each in trials)
            else ""
        )
        return (
            f"{planned}`validate` passes"
            if all(each.verdict is not Verdict.DIFFERS for each in trials)
            else "you chose it"
        )
    rest = ", apart from what you accepted" if any(trial.comparison.accepted for trial in trials) else ""
    return f"the old and the new versions plan the same{rest}"


def way_on(assessments: Sequence[Assessment], style: Style) -> str:
    """Return what a person can do about a version that was refused."""
    trials = trials_of(assessments)
    holds = [reason for each in assessments for reason in each.holds]
    has_fix = any(reason.concern and reason.concern.has_fix for reason in holds)
    has_module = any(isinstance(move.subject, ModuleSubject) for each in assessments for move in each.change.own_moves)
    does_not_fit = any(each.kind is ReasonKind.DOES_NOT_FIT for each in holds)
    fails = does_not_fit or any(trial.comparison.failure for trial in trials)
    has_work = any(mend.kind is MendKind.BY_HAND for each in assessments for mend in each.mends)
    can_fix = not style.is_fixing and (
        has_fix or (has_module and (fails or any(each.comparison.differs for each in trials)))
    )
    fixing = "add `--fix` to work out the edits" if can_fix else ""
    fixing = 'make the edits under "To do by hand"' if has_work else fixing
    if holds and not does_not_fit:
        return fixing or _way_past(holds[0])
    if fails:
        return fixing or "mend the errors below"
    if any(map(can_be_accepted, differences_in(trials))):
        return ", or ".join(filter(None, [fixing, "review the differences below and accept those that you want"]))
    if any(trial.verdict is Verdict.DIFFERS for trial in trials):
        return "review the differences below"
    if any(trial.lacks_state for trial in trials):
        return "give the rehearsal the real state, or add the lines below if there is none"
    if all(each.basis is Basis.VALIDATE for each in trials if each.verdict is Verdict.CANNOT_TELL):
        return "let `plan` run here, or pass `--allow-validate`"
    return "mend what keeps the plans from being compared"


def _way_past(reason: Reason) -> str:
    if reason.weight is Weight.RANGE:
        return "add `--bump`"
    if reason.concern and reason.concern.workaround:
        return as_clause(reason.concern.workaround)
    if reason.concern:
        return f"read `tfwrap rules {reason.concern.rule}`"
    _, _, advice = reason.text.partition("; ")
    return advice or "mend that, and run it again"


def as_clause(sentence: str) -> str:
    """Return a sentence without its capital and its full stop."""
    text = " ".join(sentence.split()).removesuffix(".")
    return text[:1].lower() + text[1:] if text[1:2].islower() else text


def stateless_items(assessments: Iterable[Assessment], world: World) -> list[Item]:
    """Give the lines that declare these roots to have no state, for the nearest settings file above them."""
    tables: dict[str, dict[str, None]] = {}
    for each in assessments:
        if any(trial.lacks_state for trial in each.trials):
            directory = each.change.root.directory
            folders = world.project_folders(directory)
            home = next((folder for folder in folders if world.is_file(os.path.join(folder, PROJECT_FILE))), directory)
            name = json.dumps(
                os.path.relpath(directory, os.path.realpath(home)).replace(os.sep, "/"), ensure_ascii=False
            )
            tables.setdefault(world.shown(os.path.join(home, PROJECT_FILE)), {})[
                f"[rehearsal.{name}]\nstateless = true"
            ] = None
    return [
        Item(f"if there is no state anywhere, add this to {path}:", block="\n\n".join(lines), language="toml")
        for path, lines in tables.items()
    ]


def later_error_items(assessments: Iterable[Assessment]) -> list[Item]:
    return [Item(text) for text in dict.fromkeys(text for each in assessments for text in each.findings.later_errors)]


def outgrown_items(assessments: Iterable[Assessment], world: World) -> list[Item]:
    entries = {
        (entry.path, entry.up_to): entry for each in assessments if each.faults for entry in reversed(each.outgrown)
    }
    return [
        Item(f"the [[accept]] entry at {world.shown(entry.path)}:{entry.line} holds only up to {entry.up_to}")
        for entry in entries.values()
    ]


def side_effect_sections(trials: Sequence[Trial], style: Style) -> list[Section]:
    """Return what a reviewer should see even of a move that agrees."""
    return [
        Section("Accepted", accepted_items(trials, style.values)),
        Section("New warnings", warning_items(trials)),
        Section("Not in any plan", unplanned_items(trials)),
        Section("New addresses", moved_items(trials)),
    ]
