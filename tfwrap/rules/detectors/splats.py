"""A splat on something that has for_each, which is a map and not a list."""

import re
from collections.abc import Iterator

from tfwrap.language.blocks import Argument, Block
from tfwrap.language.evaluate import Scope
from tfwrap.language.folder import Folder
from tfwrap.language.lexicon import COMMENT
from tfwrap.language.syntax import Node, Reference, Splat
from tfwrap.rules import prefilter, reach
from tfwrap.rules.context import Context
from tfwrap.rules.detectors.search import target_of
from tfwrap.rules.rule import Hit, node_hit

_SPLAT = rb"([\w\x80-\xff-]+)[\s)]*(?:\[\s*\*\s*\]|\.\s*\*)\s*\."
_SPACE_AT_A_DOT = rb"(?<!\s)\s*\.\s*"
_MAX_REFERENCE_BYTES = 200


def splat_on_for_each(context: Context) -> Iterator[Hit]:
    if not context.config.mentions(b"for_each"):
        return
    for module in context.config.readable:
        for argument in prefilter.arguments_with(module.folder, [b"*"], called=False):
            closed_up = re.sub(_SPACE_AT_A_DOT, b".", re.sub(COMMENT, b" ", argument.text))
            # What looks like a comment may be part of a string, so the text is also tried as it is.
            if any(_may_have_one(text, module.folder) for text in {argument.text, closed_up}):
                for scope in context.evaluator.scopes[module]:
                    yield from _in_argument(context, argument, scope)


def _may_have_one(text: bytes, folder: Folder) -> bool:
    """Whether the text may have a splat on something with for_each. Most are plainly on a resource with count."""
    for match in re.finditer(_SPLAT, text):
        before = text[max(match.start() - _MAX_REFERENCE_BYTES, 0) : match.end(1)]
        *_, reference = re.split(r"[^\w.-]", before.decode(errors="replace"))
        if reference.startswith("."):
            continue  # an attribute of one instance
        block, _ = folder.target(tuple(reference.split(".")))
        if block is None or block.type in ("variable", "module") or "for_each" in block.arguments:
            return True
    return False


def _in_argument(context: Context, argument: Argument, scope: Scope) -> Iterator[Hit]:
    for node, path in reach.parts(argument.expression):
        if not isinstance(node, Splat) or not node.names:
            continue
        found = _whole_map(context, node.source, scope)
        if found is None:
            continue
        block, where = found
        taken_as_key, *further = node.names
        keys = context.evaluator.keys(block, where)
        if keys is not None and taken_as_key in keys:
            continue
        certain = reach.evaluated(context, argument, path, scope, instances=True)
        if certain is False:
            continue
        if keys is None and further:
            certain = None  # `x[*].a.b` may be meant as the instance with key "a"
        source = ".".join(node.source.names) if isinstance(node.source, Reference) else "..."
        yield node_hit(argument, node, reach.severity_of(certain))._replace(
            detail=f"{source} is a map, so this looks for an instance with the key {taken_as_key!r}",
            related=((block.arguments["for_each"].place, "for_each makes it a map"),),
            workaround=f"Write `values({source})[*].{'.'.join(node.names)}`.",
        )


def _whole_map(context: Context, node: Node, scope: Scope) -> tuple[Block, Scope] | None:
    for meaning, where in context.evaluator.meanings(node, scope):
        block, rest = target_of(meaning, where)
        if block and block.constrains_type:
            return None
        if block and not rest and block.repetition and block.repetition.name == "for_each":
            return block, where
    return None
