"""Faults that depend on what the state holds."""

import os
from collections.abc import Iterator

from tfwrap.facts.backends.objects import remote_states
from tfwrap.facts.state import (
    MAX_STATE_BYTES,
    Resource,
    State,
    StateUnavailable,
    local_state,
    local_state_path,
    state_writer,
)
from tfwrap.language.blocks import Block
from tfwrap.language.syntax import references
from tfwrap.objects.moves import declaration
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit, Severity
from tfwrap.rules.stored import Stored, stored

_HEAD_BYTES = 4096  # a state names its lineage within these


def _local(context: Context) -> State | None:
    """Return the state only if it is local, for faults too rare to be worth a `state pull` or that make it fail."""
    if context.unit_folder:
        return None  # Terragrunt decides where the state is
    try:
        return local_state(context.config, context.invocation, context.world)
    except StateUnavailable:
        return None


def _local_resources(context: Context) -> list[Resource]:
    state = _local(context)
    try:
        return state.resources if state else []
    except StateUnavailable:
        return []


def state_has_variable_checks(context: Context) -> Iterator[Hit]:
    return _states_with_checks(context, "var")


def state_has_check_blocks(context: Context) -> Iterator[Hit]:
    return _states_with_checks(context, "check")


def _states_with_checks(context: Context, kind: str) -> Iterator[Hit]:
    if _has_checks(_local(context), kind):
        yield Hit()
    if context.invocation and context.invocation.operation not in ("plan", "apply", "refresh"):
        return
    may_be_skipped = context.evaluator.runs_remotely or (context.invocation and context.invocation.is_narrowed)
    for block, state, severity in _states_read_from_files(context):
        if _has_checks(state, kind):
            yield Hit(block.place, block, Severity.WARNING if may_be_skipped else severity, "this reads such a state")


def _has_checks(state: State | None, kind: str) -> bool:
    try:
        return state is not None and any(result.get("object_kind") == kind for result in state.check_results)
    except StateUnavailable:
        return False


def _states_read_from_files(context: Context) -> Iterator[tuple[Block, State, Severity]]:
    for use in remote_states(context.evaluator):
        part = next((part for part in reversed(use.parts) if "path" in part.settings), None)
        if use.reader is None or part is None or part.backend != "local":
            continue
        block, scope = use.reader
        path = context.evaluator.value(part.settings["path"].expression, part.scope)
        exists = context.exists(block, scope)
        if not isinstance(path, str) or exists is False or "workspace" in block.arguments:
            continue
        try:
            data = context.world.read(os.path.join(context.config.root.folder.path, path), MAX_STATE_BYTES)
        except OSError:
            continue
        certain = exists and "depends_on" not in block.arguments
        yield block, State(data or b""), Severity.ERROR if certain else Severity.WARNING


def state_has_legacy_providers(context: Context) -> Iterator[Hit]:
    """Find providers in a state from before 0.13. `upgrade` finds this by itself."""
    if not context.as_it_stands:
        return
    writer = state_writer(local_state_path(context.config, context.invocation, context.world), context.world)
    if writer is None or writer.line >= (0, 13):
        return
    for resource in _local_resources(context):
        # The built-in provider is the one whose address later releases still work out.
        if "provider[" not in resource.provider and not resource.type.startswith("terraform_"):
            yield Hit(detail=f"Terraform {writer} wrote it")
            return


def deposed_object_already_gone(context: Context) -> Iterator[Hit]:
    return (Hit(block.place, block) for block in _with_deposed_objects(context))


def deposed_object_with_conditions(context: Context) -> Iterator[Hit]:
    if not (context.config.mentions(b"precondition") or context.config.mentions(b"postcondition")):
        return
    for block in _with_deposed_objects(context):
        if any(inner.type in ("precondition", "postcondition") for inner in block.walk()):
            yield Hit(block.place, block)


def _with_deposed_objects(context: Context) -> Iterator[Block]:
    for resource in _local_resources(context):
        block = declaration(context.config.root, resource.address)
        if block and any(instance.deposed for instance in resource.instances):
            yield block


def empty(context: Context) -> Iterator[Hit]:
    """A state with no resources, for empty-destroy-plan-saved and destroy-indexes-missing-instance."""
    if context.state is not None and not context.state.resources:
        yield Hit()


def refresh_only_with_waiting_data(context: Context) -> Iterator[Hit]:
    root = context.evaluator.root
    for block in root.folder.of("data"):
        if not context.exists(block, root):
            continue
        for argument in block.arguments.values():
            for reference in references(argument.expression):
                target, _ = root.folder.target(reference.names)
                if (
                    target
                    and target.type == "resource"
                    and context.exists(target, root)
                    and stored(context, target, root) is Stored.NONE
                ):
                    yield Hit(argument.place, block)


def first_plan_applied_again(context: Context) -> Iterator[Hit]:
    """A plan that was made with no state, where there is one by now.

    It serves first-plan-applied-twice and first-plan-applied-twice-remote.
    """
    import zipfile

    if context.plan is None or context.plan.version is None:
        return
    with zipfile.ZipFile(context.plan.path) as archive:
        if "tfstate" not in archive.namelist():
            return
        with archive.open("tfstate") as planned_with:
            had_no_state = b'"lineage": ""' in planned_with.read(_HEAD_BYTES)
    if had_no_state and context.state is not None and context.state.resources:
        yield Hit()
