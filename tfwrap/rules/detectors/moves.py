"""Moved blocks whose endpoints are modules."""

from collections.abc import Iterator

from tfwrap.config.blocks import Block
from tfwrap.config.syntax import traversal
from tfwrap.config.tree import Module
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit


def module_with_children(context: Context) -> Iterator[Hit]:
    for block, destination in _module_moves(context):
        for call in list(destination.calls.values())[:1]:
            yield Hit(block.place, block, related=((call.block.place, "this call's resources are left behind"),))


def key_change_around_move(context: Context) -> Iterator[Hit]:
    for block, destination in _module_moves(context):
        if _names(block, "from") == _names(block, "to"):
            for inner in destination.folder.of("moved")[:1]:
                yield Hit(block.place, block, related=((inner.place, "the module has this move"),))


def _module_moves(context: Context) -> Iterator[tuple[Block, Module]]:
    for module in context.config.readable:
        for block in module.folder.of("moved"):
            destination: Module | None = module
            names = _names(block, "to")
            while destination and len(names) > 1 and names[0] == "module":
                call = destination.calls.get(names[1])
                destination, names = call.module if call else None, names[2:]
            if destination and destination is not module and not names:
                yield block, destination


def _names(block: Block, argument: str) -> tuple[str, ...]:
    return traversal(block.arguments[argument].expression) if argument in block.arguments else ()
