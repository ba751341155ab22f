"""Moved blocks whose endpoints are modules."""

from collections.abc import Iterator

from tfwrap.language.blocks import Block
from tfwrap.language.tree import Module
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit


def moved_module_leaves_nested(context: Context) -> Iterator[Hit]:
    for block, destination in _module_moves(context):
        for call in list(destination.calls.values())[:1]:
            yield Hit(block.place, block, related=((call.block.place, "this call's resources are left behind"),))


def moved_module_key_cycle(context: Context) -> Iterator[Hit]:
    for block, destination in _module_moves(context):
        if block.names("from") == block.names("to"):
            for inner in destination.folder.of("moved")[:1]:
                yield Hit(block.place, block, related=((inner.place, "the module has this move"),))


def _module_moves(context: Context) -> Iterator[tuple[Block, Module]]:
    for module in context.config.readable:
        for block in module.folder.of("moved"):
            destination, names = module.descend(block.names("to"))
            if destination and destination is not module and not names:
                yield block, destination
