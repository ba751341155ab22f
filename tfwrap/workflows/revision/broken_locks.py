"""What a change has broken in a root's locks and constraints, so that no `init` would take its versions."""

from tfwrap.base.errors import TfwrapError
from tfwrap.facts.lock import locked_modules
from tfwrap.facts.module_drift import DriftKind
from tfwrap.workflows.choosing import predict_release
from tfwrap.workflows.findings import Reported, describe
from tfwrap.workflows.init_refusals import init_refusals
from tfwrap.workflows.mismatches import module_mismatch, release_mismatch
from tfwrap.workflows.module_lock import module_drift
from tfwrap.workflows.revision.moves import Side


def new_refusals(base: Side, today: Side) -> list[Reported]:
    """A fault that the base had too is not this change's."""
    found = _refusals(today)
    if not found:
        return []
    try:
        known = set(map(_identity, _refusals(base)))
    except TfwrapError:
        known = set()
    return [each for each in found if _identity(each) not in known]


def _identity(refusal: Reported) -> tuple[str, ...]:
    places = (refusal.location, *refusal.related)
    return refusal.rule, refusal.message, *(place.label for place in places if place)


def _refusals(side: Side) -> list[Reported]:
    session, root = side
    choice = predict_release(session, root)
    engine = session.engine(root)
    findings = [*engine.unmet_requirements(choice.version), *init_refusals(session, engine, choice.version)]
    refusals = [describe(engine, finding, choice.version) for finding in findings if finding.severity == "error"]
    refusals += release_mismatch(session, root, choice)
    if lock := locked_modules(side.world, root.directory):
        # What this machine has installed is no part of the change.
        drifts = [drift for drift in module_drift(session, root, lock) if drift.kind is DriftKind.CALL_CHANGED]
        refusals += [module_mismatch(session, root, choice, drift) for drift in drifts]
    return refusals
