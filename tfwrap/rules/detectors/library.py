"""Built-in functions that mishandle certain values, where the value takes some finding."""

import os
import re
from collections.abc import Callable, Iterator

from tfwrap.config.blocks import Place
from tfwrap.config.evaluate import Scope
from tfwrap.config.syntax import Node
from tfwrap.config.values import Items
from tfwrap.rules import needles, reach
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit

_MAX_YAML_BYTES = 2**20
_NULL_DOCUMENTS = (["---"], ["null"], ["~"], ["---", "null"], ["---", "~"])


def sum_starting_with_string(context: Context) -> Iterator[Hit]:
    def faulty(call: Node, scope: Scope) -> bool:
        items = context.evaluator.value(call.parts[0], scope)
        return isinstance(items, Items) and len(items) > 1 and isinstance(items[0], str)

    return _calls(context, ("sum",), faulty)


def format_untyped_null(context: Context) -> Iterator[Hit]:
    def faulty(call: Node, scope: Scope) -> bool:
        return any(_is_untyped_null(context, part, scope) for part in call.parts[1:])

    return map(_never_known, _calls(context, ("format", "formatlist"), faulty))


def flatten_untyped_null(context: Context) -> Iterator[Hit]:
    def faulty(call: Node, scope: Scope) -> bool:
        given = call.parts[0]
        return given.kind == "tuple" and any(_is_untyped_null(context, part, scope) for part in given.parts)

    return map(_never_known, _calls(context, ("flatten",), faulty))


def yaml_null_document(context: Context) -> Iterator[Hit]:
    def faulty(call: Node, scope: Scope) -> bool:
        return " ".join(_yaml_lines(context, call, scope)).split() in _NULL_DOCUMENTS

    return map(_never_known, _calls(context, ("yamldecode",), faulty))


def yaml_lone_plus(context: Context) -> Iterator[Hit]:
    def faulty(call: Node, scope: Scope) -> bool:
        lines = _yaml_lines(context, call, scope)
        found = any(line.endswith("+") and re.fullmatch(r"(- )*(- |[\w.-]+: )\+", line) for line in lines)
        # In a block scalar such a line is only text.
        return found and not any(re.search(r"[|>][-+\d]{0,2}$", line) for line in lines)

    return _calls(context, ("yamldecode",), faulty)


def _never_known(hit: Hit) -> Hit:
    """A result that stays unknown is certain to do harm only in a resource. Elsewhere it may go unused."""
    return hit if hit.block and hit.block.top.type in ("resource", "data") else hit._replace(severity="warning")


def _is_untyped_null(context: Context, node: Node, scope: Scope) -> bool:
    """A variable's type gives a null one, and so may the other branch of a conditional."""
    for meaning, where in context.evaluator.meanings(node, scope):
        if meaning.kind != "reference":
            return meaning.kind == "literal" and meaning.value is None and context.evaluator.value(node, scope) is None
        block = where.folder.target(meaning.value)[0]
        if block and block.type == "variable" and "type" in block.arguments and block.arguments["type"].text != b"any":
            return False
    return False


def _yaml_lines(context: Context, call: Node, scope: Scope) -> list[str]:
    """The document that is decoded, without indentation or comments. There are none if it is not known."""
    text = context.evaluator.value(call.parts[0], scope)
    for node, where in context.evaluator.meanings(call.parts[0], scope):
        if node.kind == "call" and node.value == "file" and node.parts:
            text = _read(context, node.parts[0], where)
    return [f" {line}".partition(" #")[0].strip() for line in text.splitlines()] if isinstance(text, str) else []


def _read(context: Context, path: Node, scope: Scope) -> str | None:
    root = context.config.root.folder.path
    path, scope = list(context.evaluator.meanings(path, scope))[-1]
    folders = {("path", "module"): scope.folder.path, ("path", "root"): root}
    pieces = [
        folders.get(piece.value if piece.kind == "reference" else ("", "")) or context.evaluator.value(piece, scope)
        for piece in (path.parts if path.kind == "template" and path.value else (path,))
    ]
    if not all(isinstance(piece, str) for piece in pieces):
        return None
    try:
        source = context.world.read(os.path.join(root, "".join(pieces)), _MAX_YAML_BYTES)
    except (OSError, ValueError):
        return None
    return None if source is None else source.decode(errors="replace")


def _calls(context: Context, functions: tuple[str, ...], faulty: Callable[[Node, Scope], bool]) -> Iterator[Hit]:
    """The faulty calls that may be evaluated."""
    for module in context.config.readable:
        for argument in needles.arguments_with(module.folder, [name.encode() for name in functions], called=True):
            for node, path in reach.parts(argument.expression):
                if node.kind != "call" or node.value not in functions or not node.parts:
                    continue
                for scope in context.evaluator.scopes[module]:
                    certain = faulty(node, scope) and reach.evaluated(context, argument, path, scope, instances=True)
                    if certain is not False:
                        yield Hit(
                            Place(argument.block.file, node.at), argument.block, "error" if certain else "warning"
                        )
