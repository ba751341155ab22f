"""Import blocks that were left behind when their module was retired."""

from collections.abc import Iterator

from tfwrap.language.blocks import Block
from tfwrap.language.tree import Module
from tfwrap.objects.address import Address, without_keys
from tfwrap.objects.moves import endpoint, missing_call
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit, argument_hit


def spent_import(context: Context) -> Iterator[Hit]:
    """Find imports into a module that is gone. A `moved` or `removed` block shows that its name is no typo."""
    root = context.config.root
    for block in root.folder.of("import"):
        missing = missing_call(root, endpoint(block, "to"))
        # With for_each, the block may have no instances, and is then not looked at.
        if missing and not block.repetition and (retirement := _retirement(*missing)):
            related = ((retirement.place, f"this `{retirement.type}` block retired it"),)
            yield argument_hit(block.arguments["to"])._replace(related=related)


def _retirement(module: Module, address: Address) -> Block | None:
    for block in (*module.folder.of("moved"), *module.folder.of("removed")):
        retired = endpoint(block, "from")
        if retired and without_keys(retired) == without_keys(address[: len(retired)]):
            return block
    return None
