"""Whether a plan has used what an edit changes. One that none has is only as good as the guess behind it."""

from collections.abc import Collection

from tfwrap.assessment.mends import Mend, MendKind
from tfwrap.language.blocks import Argument, Block
from tfwrap.language.folder import Folder
from tfwrap.language.syntax import references
from tfwrap.mending.flows import Flows
from tfwrap.mending.interface import ModuleChange
from tfwrap.versions.subjects import address_of


def is_exercised(change: ModuleChange, mend: Mend, planned: Collection[str]) -> bool:
    """`planned` are the addresses, without keys, of the resources that a plan from an empty state creates."""
    key = change.module.key if change.module.call else ""
    if mend.kind is MendKind.RENAME_INPUT:
        return any(_is_planned(block, key, planned) for block, _ in change.flows.sinks()[mend.new_name])
    if mend.kind is MendKind.REMOVE_INPUT:  # the plans show that it had no effect, unless the whole module is off
        return (
            any(address.startswith(f"{address_of(key)}." if key else "") for address in planned)
            or not Flows(change.old).sinks()[mend.name]
        )
    if mend.kind is MendKind.RENAME_OUTPUT:
        caller = change.caller.module(change.session, change.module.root)
        uses = change.caller.output_uses(change.session, change.module.root)
        own = [
            use.argument
            for use in uses
            if use.name == mend.name and use.argument.block.file.line_at(use.node.at) == mend.line
        ]
        return any(
            _is_planned(block, key.rpartition(".")[0], planned) for each in own for block in _holders(caller, each)
        )
    return True


def _is_planned(block: Block, key: str, planned: Collection[str]) -> bool:
    prefix = f"{address_of(key)}." if key else ""
    if block.type == "module":
        return any(address.startswith(f"{prefix}module.{block.name}.") for address in planned)
    return (
        prefix + ".".join(block.labels) in planned if block.type == "resource" else block.type == "output" and not key
    )


def _holders(folder: Folder, start: Argument) -> set[Block]:
    """Return the top-level blocks that an argument's value reaches, through locals."""
    reached = [start]
    for argument in reached:
        if argument.block.type == "locals":
            for other in (each for block in folder.blocks for each in block.all_arguments()):
                names = (reference.names[:2] for reference in references(other.expression))
                if other not in reached and argument.name.encode() in other.text and ("local", argument.name) in names:
                    reached.append(other)
    return {argument.block.top for argument in reached}
