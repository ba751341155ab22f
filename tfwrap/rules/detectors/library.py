"""Built-in functions that mishandle certain values, where the value takes some finding."""

import re
from collections.abc import Iterator

from tfwrap.language.evaluate import Scope
from tfwrap.language.syntax import Node
from tfwrap.language.values import Items
from tfwrap.rules.context import Context
from tfwrap.rules.detectors.search import calls, file_at
from tfwrap.rules.rule import Hit

_NULL_DOCUMENTS = (["---"], ["null"], ["~"], ["---", "null"], ["---", "~"])


def sum_starting_with_string(context: Context) -> Iterator[Hit]:
    def faulty(call: Node, scope: Scope) -> bool:
        items = context.evaluator.value(call.parts[0], scope)
        return isinstance(items, Items) and len(items) > 1 and isinstance(items[0], str)

    return (hit for hit, _, _ in calls(context, ("sum",), 1, faulty))


def format_untyped_null(context: Context) -> Iterator[Hit]:
    def faulty(call: Node, scope: Scope) -> bool:
        return any(_is_untyped_null(context, part, scope) for part in call.parts[1:])

    return (_never_known(hit) for hit, _, _ in calls(context, ("format", "formatlist"), 1, faulty))


def flatten_untyped_null(context: Context) -> Iterator[Hit]:
    def faulty(call: Node, scope: Scope) -> bool:
        given = call.parts[0]
        return given.kind == "tuple" and any(_is_untyped_null(context, part, scope) for part in given.parts)

    return (_never_known(hit) for hit, _, _ in calls(context, ("flatten",), 1, faulty))


def yaml_null_document(context: Context) -> Iterator[Hit]:
    def faulty(call: Node, scope: Scope) -> bool:
        return " ".join(_yaml_lines(context, call, scope)).split() in _NULL_DOCUMENTS

    return (_never_known(hit) for hit, _, _ in calls(context, ("yamldecode",), 1, faulty))


def yaml_lone_plus(context: Context) -> Iterator[Hit]:
    def faulty(call: Node, scope: Scope) -> bool:
        lines = _yaml_lines(context, call, scope)
        found = any(line.endswith("+") and re.fullmatch(r"(- )*(- |[\w.-]+: )\+", line) for line in lines)
        # In a block scalar such a line is only text.
        return found and not any(re.search(r"[|>][-+\d]{0,2}$", line) for line in lines)

    return (hit for hit, _, _ in calls(context, ("yamldecode",), 1, faulty))


def _never_known(hit: Hit) -> Hit:
    """A result that stays unknown is certain to do harm only in a resource. Elsewhere it may go unused."""
    return hit if hit.block and hit.block.top.type in ("resource", "data") else hit._replace(severity="warning")


def _is_untyped_null(context: Context, node: Node, scope: Scope) -> bool:
    """A variable's type gives a null one, and so may the other branch of a conditional."""
    for meaning, where in context.evaluator.meanings(node, scope):
        if meaning.kind != "reference":
            return meaning.kind == "literal" and meaning.value is None and context.evaluator.value(node, scope) is None
        block = where.folder.target(meaning.value)[0]
        if block and block.constrains_type:
            return False
    return False


def _yaml_lines(context: Context, call: Node, scope: Scope) -> list[str]:
    """The document that is decoded, without indentation or comments. There are none if it is not known."""
    text = context.evaluator.value(call.parts[0], scope)
    for node, where in context.evaluator.meanings(call.parts[0], scope):
        if node.kind == "call" and node.value == "file" and node.parts:
            source = file_at(context, node.parts[0], where)
            text = None if source is None else source.decode(errors="replace")
    return [f" {line}".partition(" #")[0].strip() for line in text.splitlines()] if isinstance(text, str) else []
