"""What one rehearsal found, for programs. Without `values`, it has no value but true, false and null."""

from tfwrap.assessment.verdicts import Trial, Verdict
from tfwrap.rehearsal.differences import AddressChange, Aspect, Difference, ValueChange
from tfwrap.rehearsal.failures import Diagnostic, Failure
from tfwrap.rehearsal.plans import Counts
from tfwrap.rehearsal.unplanned import Unplanned
from tfwrap.report.values import path_text, value_text

Fields = dict[str, object]
_ASPECTS = {
    Aspect.VALUE: "value",
    Aspect.ORDER: "order",
    Aspect.LAYOUT: "layout",
    Aspect.SENSITIVITY: "sensitivity",
    Aspect.NOTHING: "nothing",
}


def trial_fields(trial: Trial, values: bool = False) -> Fields:
    found = trial.comparison
    not_compared = [_object(each) | {"because": "unsteady"} for each in found.unsteady]
    not_compared += [_object(each) | {"because": "unknown"} for each in found.unknown]
    is_untold = trial.verdict is Verdict.CANNOT_TELL
    return {
        "root": trial.root,
        "workspace": found.workspace,
        "basis": str(trial.basis),
        "verdict": str(trial.verdict),
        "agrees": trial.verdict is Verdict.AGREES,
        "failure": _failure(found.failure),
        "differences": [_difference(each, values) for each in found.differences],
        "accepted": [_difference(each, values) for each in found.accepted],
        "moved": [_address_change(each) for each in found.moved],
        "renames": [_address_change(each) for each in found.renames],
        "unplanned": [_unplanned(each) for each in found.unplanned],
        "warnings": [_diagnostic(each) for each in found.warnings],
        "not_compared": not_compared,
        "no_plan_because": _failure(found.no_plan),
        "cannot_tell_because": [str(each) for each in trial.obstacles] if is_untold else [],
        "state_has_objects": found.has_objects,
        "pending": _counts(found.pending),
        "planned": _counts(found.planned),
        "workspaces_left_out": found.workspaces_left_out,
        "copy_is_whole": found.copy_is_whole,
    }


def _object(difference: Difference) -> Fields:
    return {
        "address": difference.address,
        "current_action": difference.current_action,
        "candidate_action": difference.candidate_action,
        "attributes": difference.attributes,
        "only_sensitivity": difference.only_sensitivity,
    }


def _difference(difference: Difference, values: bool) -> Fields:
    return _object(difference) | {
        "moved_from": difference.moved_from or None,
        "changes": [_change(each, values) for each in difference.changes],
    }


def _change(change: ValueChange, values: bool) -> Fields:
    has_values = change.aspect is Aspect.VALUE
    return {
        "path": path_text(change.path, values),
        "differs_in": _ASPECTS[change.aspect],
        "from": value_text(change.old, values) if has_values else None,
        "to": value_text(change.new, values) if has_values else None,
        "forces_replacement": change.forces_replacement,
    }


def _address_change(change: AddressChange) -> Fields:
    return {"from": change.old, "to": change.new}


def _unplanned(change: Unplanned) -> Fields:
    return {
        "kind": str(change.kind),
        "address": change.address,
        "file": change.path or None,
        "line": change.line or None,
    }


def _diagnostic(diagnostic: Diagnostic) -> Fields:
    return {
        "summary": diagnostic.summary,
        "detail": diagnostic.detail or None,
        "file": diagnostic.path or None,
        "line": diagnostic.line or None,
    }


def _failure(failure: Failure | None) -> Fields | None:
    if failure is None:
        return None
    errors = [_diagnostic(each) for each in failure.errors]
    return {"step": str(failure.step), "message": failure.message, "errors": errors}


def _counts(counts: Counts | None) -> Fields | None:
    return {"add": counts.add, "change": counts.change, "destroy": counts.destroy} if counts else None
