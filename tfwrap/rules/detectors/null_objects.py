"""Nulls that are given to common functions. Few calls have one, so the text is searched before it is parsed."""

import re
from collections.abc import Iterator

from tfwrap.language.blocks import Argument
from tfwrap.language.evaluate import Scope
from tfwrap.language.syntax import Literal, Node, Reference, is_call
from tfwrap.rules import prefilter, reach
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit, node_hit

_ONE_VARIABLE = re.compile(rb"merge\(var\.[\w-]+\s*\)")
_SEEKS_NULL = re.compile(rb"contains\s*\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*?,\s*null[\s,]*\)")


def merge_null_object(context: Context) -> Iterator[Hit]:
    for module in context.config.readable:
        if not any(_ONE_VARIABLE.search(file.source) for file in module.folder.files):
            continue
        for argument in prefilter.arguments_with(module.folder, [b"merge(var."], called=False):
            if _ONE_VARIABLE.search(argument.text):
                for scope in context.evaluator.scopes[module]:
                    yield from _null_merges(context, argument, scope)


def sought_by_contains(context: Context) -> Iterator[Hit]:
    """Calls of `contains` that seek the keyword `null`, for contains-null and contains-untyped-null.

    A variable that may be null does not count, as it is usually tested first.
    """
    if not any(_SEEKS_NULL.search(file.source) for folder in context.config.folders for file in folder.files):
        return
    from tfwrap.rules.detectors.search import calls

    for hit, _, _ in calls(context, ("contains",), 2, lambda call, _: _is_null_keyword(call.arguments[1])):
        yield hit


def _is_null_keyword(node: Node) -> bool:
    return isinstance(node, Literal) and node.value is None


def _null_merges(context: Context, argument: Argument, scope: Scope) -> Iterator[Hit]:
    for node, path in reach.parts(argument.expression):
        if is_call(node, "merge") and len(node.parts) == 1 and _is_null_object(context, node.parts[0], scope):
            certain = reach.evaluated(context, argument, path, scope, instances=True)
            if certain is not False:
                yield node_hit(argument, node, reach.severity_of(certain))


def _is_null_object(context: Context, node: Node, scope: Scope) -> bool:
    if not isinstance(node, Reference):
        return False
    variable, rest = scope.folder.target(node.names)
    if variable is None or rest or not variable.constrains_type:
        return False
    return variable.arguments["type"].text.startswith(b"object(") and context.evaluator.value(node, scope) is None
