"""What the plans have shown of each edit. One that no plan uses is only as good as the guess behind it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from tfwrap.assessment.assessments import Assessment
from tfwrap.assessment.mends import Mend, MendKind, Standing
from tfwrap.language.blocks import Argument, Block
from tfwrap.language.folder import Folder
from tfwrap.language.syntax import references
from tfwrap.mending.module_change import ModuleChange


def with_standing(assessment: Assessment, mends: Mapping[ModuleChange, Sequence[Mend]]) -> Assessment:
    """Return an assessment that agrees, with each of its edits saying how well it is proven."""
    owners = {mend: change for change in mends if change.root == assessment.change.root for mend in mends[change]}
    judged = [replace(mend, standing=_standing(assessment, mend, owners.get(mend))) for mend in assessment.mends]
    return replace(assessment, mends=tuple(judged))


def _standing(assessment: Assessment, mend: Mend, change: ModuleChange | None) -> Standing:
    if mend.kind is MendKind.BY_HAND:
        return Standing.GUESS
    rebuilds = [trial.comparison for trial in assessment.rebuilds]
    if not rebuilds or any(each.differs for each in rebuilds):
        return Standing.FORCED
    if any(each.no_plan for each in rebuilds):
        return Standing.NO_REBUILD
    planned = {address for each in rebuilds for address in each.planned_blocks}
    is_used = _is_used(change, mend, planned) if change else _is_in_planned_resource(mend, planned)
    return Standing.PROVEN if is_used else Standing.UNUSED


def _is_in_planned_resource(mend: Mend, planned: Collection[str]) -> bool:
    """Judge a rule's fix. What lies outside a resource, such as a provider's settings, is part of every plan."""
    return not mend.resource or any(f".{address}".endswith(f".{mend.resource}") for address in planned)


def _is_used(change: ModuleChange, mend: Mend, planned: Collection[str]) -> bool:
    """Judge a module's edit. `planned` are the addresses, without keys, that a plan from an empty state creates."""
    match mend.kind:
        case MendKind.RENAME_INPUT:
            sinks = change.new_flows.sinks[mend.new_name]
            return any(_is_planned(sink.block, change.prefix, planned) for sink in sinks)
        case MendKind.REMOVE_INPUT:  # the plans show that it had no effect, unless the whole module is turned off
            has_objects = any(address.startswith(change.prefix) for address in planned)
            return has_objects or not change.old_flows.sinks[mend.name]
        case MendKind.RENAME_OUTPUT:
            prefix = change.prefix.removesuffix(f"module.{change.caller.call_name}.")
            return any(_is_planned(block, prefix, planned) for block in _blocks_reading(change, mend))
    return True  # a plan's difference called for it


def _is_planned(block: Block, prefix: str, planned: Collection[str]) -> bool:
    """True if the plan shows the values of a block, which is in the module whose addresses have this prefix."""
    match block.type:
        case "module":
            return any(address.startswith(f"{prefix}module.{block.name}.") for address in planned)
        case "resource":
            return prefix + ".".join(block.labels) in planned
    return block.type == "output" and not prefix


def _blocks_reading(change: ModuleChange, mend: Mend) -> set[Block]:
    """Return the caller's top-level blocks that the renamed use of an output reaches, directly or through locals."""
    assert change.module.call is not None
    reached = []
    for use in change.site.output_uses:
        if use.name == mend.name and use.argument.block.file.line_at(use.node.at) == mend.line:
            reached.append(use.argument)
    for argument in reached:
        if argument.block.type == "locals":
            readers = _arguments_reading(change.module.call.scope.folder, argument.name)
            reached += [each for each in readers if each not in reached]
    return {argument.block.top for argument in reached}


def _arguments_reading(folder: Folder, local: str) -> list[Argument]:
    arguments = [each for block in folder.blocks for each in block.all_arguments() if local.encode() in each.text]
    return [each for each in arguments if any(one.names[:2] == ("local", local) for one in references(each.expression))]
