"""What a change has broken in a root's locks and constraints, so that no `init` would take its versions."""

import os
import shlex
from collections.abc import Sequence

from tfwrap.base.errors import TfwrapError
from tfwrap.facts.lock import find_lock, locked_modules
from tfwrap.facts.module_drift import DriftKind
from tfwrap.facts.pins import winning_pin
from tfwrap.objects.provider_lock import PROVIDER_LOCK, ProviderLock, read_provider_lock
from tfwrap.objects.provider_lock_faults import lock_faults
from tfwrap.project.choosing import predict_release
from tfwrap.project.findings import Reported, describe, locate
from tfwrap.project.init_refusals import PROVIDER_LOCK_RULE, init_refusals
from tfwrap.project.mismatches import module_mismatch, release_mismatch
from tfwrap.project.module_lock import module_drift
from tfwrap.project.ownership import own_folders
from tfwrap.rules.engine import REQUIRED_VERSION
from tfwrap.rules.rule import Severity
from tfwrap.versions.providers import read_providers
from tfwrap.versions.subjects import SHORT_COMMIT, Move
from tfwrap.workflows.rehearse.git import BaseRevision
from tfwrap.workflows.rehearse.sides import Side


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
        {(each.source, place.value) for each in read_providers(*side, despite_damage=True) for place in each.places},
        {requirement.constraint for folder in folders for requirement in folder.requirements},
        {(block.text_of("source"), block.text_of("version")) for block in calls},
    )


def new_refusals(base: Side, today: Side, revision: BaseRevision) -> list[Reported]:
    """A fault that the base had too is not this change's."""
    found = _refusals(today)
    if not found:
        return []
    try:
        known = set(map(_identity, _refusals(base)))
    except TfwrapError:
        known = set()
    return [_with_command(each, today, revision) for each in found if _identity(each) not in known]


def _identity(refusal: Reported) -> tuple[str, ...]:
    places = (refusal.location, *refusal.related)
    return refusal.rule, refusal.message, *(place.label for place in places if place)


def _refusals(side: Side) -> list[Reported]:
    session, root = side
    choice = predict_release(session, root)
    engine = session.engine(root)
    findings = [*engine.unmet_requirements(choice.version), *init_refusals(session, engine, choice.version)]
    errors = [finding for finding in findings if finding.severity == Severity.ERROR]
    refusals = [describe(engine, finding, choice.version) for finding in errors]
    refusals += release_mismatch(session, root, choice)
    if lock := locked_modules(side.world, root.directory):
        # What this machine has installed is no part of the change.
        drifts = [drift for drift in module_drift(session, root, lock) if drift.kind is DriftKind.CALL_CHANGED]
        refusals += [module_mismatch(session, root, choice, drift) for drift in drifts]
    return refusals


def _with_command(refusal: Reported, side: Side, revision: BaseRevision) -> Reported:
    """Give the whole command that mends it, where `check` only says what is wrong."""
    if refusal.rule == REQUIRED_VERSION.id and refusal.clean_releases:
        pin = winning_pin(side.world, *side.root)
        if pin and pin.path:  # it may be above the root
            side = side._replace(root=side.root._replace(directory=os.path.dirname(pin.path)))
        return refusal._replace(workaround=_advice(side, f"tfwrap pin {refusal.clean_releases[0]}", "the pin"))
    if refusal.rule != PROVIDER_LOCK_RULE.id:
        return refusal
    command = f"{_program(side)} init -upgrade"
    lock = read_provider_lock(side.world, side.root.directory)
    if any(lock_faults(lock)):  # no command of the binary reads such a lock
        before = revision.files.get(lock.file.path)
        is_sound = before is not None and not any(lock_faults(ProviderLock(before)))
        restoring = f"git restore --source={revision.commit[:SHORT_COMMIT]}" if is_sound else "rm"
        command = f"{restoring} {PROVIDER_LOCK} && {command}"
    return refusal._replace(workaround=_advice(side, command, "the lock"))


def wrong_checksums(side: Side, moves: Sequence[Move]) -> Reported:
    """Describe a lock in which only the version was changed, or which lacks this platform. Only `init` finds that."""
    lock = read_provider_lock(side.world, side.root.directory)
    moved = {move.name for move in moves}
    entry = min(lock.entries.values(), key=lambda each: str(each.source.short) not in moved, default=None)
    return Reported(
        rule=PROVIDER_LOCK_RULE.id,
        severity=Severity.ERROR,
        message="a provider's package matches none of the checksums in the lock",
        release="",
        location=entry and locate(side.world, entry.block.arguments["version"].place),
        workaround=_advice(side, f"{_program(side)} providers lock", "the lock"),
    )


def _program(side: Side) -> str:
    return "terragrunt run --" if side.session.unit(side.root) else side.root.tool.command


def _advice(side: Side, command: str, changed: str) -> str:
    folder = side.world.shown(side.root.directory)
    entering = "" if folder == "." else f"cd {shlex.quote(folder)} && "
    return f"Run `{entering}{command}`, and commit {changed}."
