"""A splat on something that has for_each, which is a map and not a list."""

import re
from collections.abc import Iterator

from tfwrap.language.blocks import Argument, Block, Place
from tfwrap.language.evaluate import Scope
from tfwrap.language.syntax import Node
from tfwrap.rules import needles, reach
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit

_SPLAT = re.compile(rb"([\w\x80-\xff-]+)[\s)]*(?:\[\s*\*\s*\]|\.\s*\*)\s*\.")


def on_for_each(context: Context) -> Iterator[Hit]:
    for module in context.config.readable:
        folder = module.folder
        if not folder.mentions(b"*") or not context.config.mentions(b"for_each"):
            continue
        for argument in needles.arguments_with(folder, [b"*]", b".*", b"* ]"], called=False):
            if _may_have_one(argument, context.evaluator.scopes[module][0]):
                for scope in context.evaluator.scopes[module]:
                    yield from _in_argument(context, argument, scope)


def _may_have_one(argument: Argument, scope: Scope) -> bool:
    """Most splats are on a resource with count, which the text alone shows."""
    for match in _SPLAT.finditer(argument.text):
        before = argument.text[max(match.start() - 200, 0) : match.end(1)]
        names = re.split(r"[^\w.-]", before.decode(errors="replace"))[-1].split(".")
        block = scope.folder.target(tuple(names))[0]
        if block is None or block.type in ("variable", "module") or "for_each" in block.arguments:
            return True
    return False


def _in_argument(context: Context, argument: Argument, scope: Scope) -> Iterator[Hit]:
    for node, path in reach.parts(argument.expression):
        if node.kind != "splat" or not node.value or (found := _whole_map(context, node.parts[0], scope)) is None:
            continue
        block, where = found
        keys = context.evaluator.keys(block, where)
        if keys is not None and node.value[0] in keys:
            continue
        certain = reach.evaluated(context, argument, path, scope, instances=True)
        if certain is False:
            continue
        # `x[*].a.b` may be meant as the instance with key "a".
        certain = certain and (keys is not None or len(node.value) == 1)
        source = ".".join(node.parts[0].value) if node.parts[0].kind == "reference" else "..."
        yield Hit(
            Place(argument.block.file, node.at),
            argument.block,
            "error" if certain else "warning",
            detail=f"{source} is a map, so this looks for an instance with the key {node.value[0]!r}",
            related=((block.arguments["for_each"].place, "for_each makes it a map"),),
            workaround=f"Write `values({source})[*].{'.'.join(node.value)}`.",
            argument=argument,
            node=node,
        )


def _whole_map(context: Context, node: Node, scope: Scope) -> tuple[Block, Scope] | None:
    for meaning, where in context.evaluator.meanings(node, scope):
        block, rest = where.folder.target(meaning.value) if meaning.kind == "reference" else (None, ())
        if block and block.constrains_type:
            return None
        if block and not rest and block.repetition and block.repetition.name == "for_each":
            return block, where
    return None
