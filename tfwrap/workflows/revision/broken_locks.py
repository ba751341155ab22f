"""What a change has broken in a root's locks and constraints, so that no `init` would take its versions."""

from tfwrap.base.errors import TfwrapError
from tfwrap.facts.lock import find_lock, locked_modules
from tfwrap.facts.module_drift import DriftKind
from tfwrap.objects.provider_lock import read_provider_lock
from tfwrap.workflows.choosing import predict_release
from tfwrap.workflows.dependencies.uses import constraints_on_providers, own_folders
from tfwrap.workflows.findings import Reported, describe
from tfwrap.workflows.init_refusals import init_refusals
from tfwrap.workflows.mismatches import module_mismatch, release_mismatch
from tfwrap.workflows.module_lock import module_drift
from tfwrap.workflows.revision.moves import Side


def may_be_broken(base: Side, today: Side) -> bool:
    """False if the locks and the constraints are as they were, which spares judging a root whose code was edited."""
    return _locks_and_constraints(base) != _locks_and_constraints(today)


def _locks_and_constraints(side: Side) -> tuple[object, ...]:
    session, root = side
    folders = own_folders(session, root)
    calls = [block for folder in folders for block in folder.of("module")]
    return (
        read_provider_lock(side.world, root.directory).file.source,
        find_lock(side.world, *root),
        locked_modules(side.world, root.directory),
        {(source, place.value) for source, place in constraints_on_providers(session, root)},
        {requirement.constraint for folder in folders for requirement in folder.requirements},
        {(block.text_of("source"), block.text_of("version")) for block in calls},
    )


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
