"""Quotes that 0.11 needed, and that later releases warn of."""

from collections.abc import Iterator

from tfwrap.language.blocks import Argument, Block
from tfwrap.language.syntax import Literal, Node, Object, Template, Tuple
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit, argument_hit, node_hit

# The arguments that hold references, by the type of their block.
_REFERRING = {
    "resource": ("depends_on", "provider"),
    "data": ("depends_on", "provider"),
    "module": ("depends_on", "providers"),
    "output": ("depends_on",),
    "lifecycle": ("ignore_changes",),
}


def quoted_references(context: Context) -> Iterator[Hit]:
    for top in _native_blocks(context):
        for block in (top, *top.children("lifecycle")):
            for name in _REFERRING.get(block.type, ()):
                argument = block.arguments.get(name)
                if argument and b'"' in argument.text and not argument.block.file.is_json:
                    yield from _quoted_items(argument)


def _quoted_items(argument: Argument) -> Iterator[Hit]:
    whole = argument.expression
    items: tuple[Node, ...] = whole.parts if isinstance(whole, Tuple | Object) else (whole,)
    for item in items:
        is_quoted = argument.block.file.source.startswith(b'"', item.at)
        # `ignore_changes = ["*"]` has a gate of its own.
        if is_quoted and isinstance(item, Literal) and item.value != "*":
            yield node_hit(argument, item)


def interpolation_only(context: Context) -> Iterator[Hit]:
    for block in _native_blocks(context):
        for argument in block.all_arguments():
            if not (argument.text.startswith(b'"${') and argument.text.endswith(b'}"')):
                continue
            # Such a string is read as the expression inside it, which then starts after the quote.
            node = argument.expression
            if node.at > argument.value_start and not isinstance(node, Template):
                yield argument_hit(argument)


def _native_blocks(context: Context) -> Iterator[Block]:
    for module in context.config.readable:
        for block in module.folder.blocks:
            if not block.file.is_json:
                yield block
