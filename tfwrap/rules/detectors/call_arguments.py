"""Function calls whose fault depends on more than a pattern can say about their arguments."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tfwrap.language.blocks import Block
from tfwrap.language.evaluate import Scope
from tfwrap.language.syntax import For, FunctionCall, Node, Reference, Splat, references, walk
from tfwrap.language.values import Items, Kind, as_integer
from tfwrap.rules.context import Context
from tfwrap.rules.detectors.search import calls, file_at, is_deprecated_output, target_of, written_calls
from tfwrap.rules.rule import Hit, Severity, node_hit

_IMPURE = rb"(?<![$%])[$%]\{[^}]{0,500}\b(timestamp|uuid|bcrypt)\("
_VALIDATED_BLOCKS = ("resource", "data", "module", "locals", "output")


class _NegativeIndex(NamedTuple):
    hit: Hit
    panics: bool  # as it does for a tuple, unless the index wraps round to 0


def element_negative_index(context: Context) -> Iterator[Hit]:
    return (hit for hit, panics in _negative_indexes(context) if panics)


def element_negative_index_in_list(context: Context) -> Iterator[Hit]:
    return (hit for hit, panics in _negative_indexes(context) if not panics)


def templatefile_impure_function(context: Context) -> Iterator[Hit]:
    for hit, call, scope in calls(context, ("templatefile",), 2, lambda *_: True):
        path, *_ = call.arguments
        if found := re.search(_IMPURE, file_at(context, path, scope) or b""):
            yield hit._replace(detail=f"the template calls {found.group(1).decode()}()")


def templatefile_deprecated_and_sensitive(context: Context) -> Iterator[Hit]:
    def faulty(call: FunctionCall, scope: Scope) -> bool:
        _, variables, *_ = call.arguments
        variables, scope = context.evaluator.last_meaning(variables, scope)
        has_deprecated = any(is_deprecated_output(part, scope) for part in walk(variables))
        return has_deprecated and any(context.marks.has("sensitive", part, scope) for part in walk(variables))

    if context.config.mentions(b"deprecated"):
        for hit, _, _ in calls(context, ("templatefile",), 2, faulty):
            yield hit


def templatefile_unknown_map(context: Context) -> Iterator[Hit]:
    """Find `templatefile` calls whose map is a typed variable, where validation is sure to evaluate them.

    During validation a variable is unknown, and so is any condition, loop or path that may depend on one.
    """
    for module in context.config.readable:
        scope, *_ = context.evaluator.scopes[module]
        for argument, call, guards in written_calls(module, ("templatefile",), 2):
            if guards or not _is_always_validated(argument.block):
                continue
            path, variables, *_ = call.arguments
            is_fixed = all(reference.names[0] == "path" for reference in references(path))
            if is_fixed and _is_typed_variable(context, variables, scope):
                yield node_hit(argument, call)


def _is_always_validated(block: Block) -> bool:
    return block.top.type in _VALIDATED_BLOCKS and block.depth < 2 and block.type not in ("dynamic", "connection")


def _is_typed_variable(context: Context, node: Node, scope: Scope) -> bool:
    """Whether it stands for a map or object variable. An unknown value with no type never reaches the function."""
    for meaning, where in context.evaluator.meanings(node, scope):
        match meaning:
            case Reference(names=("local", *_)):
                continue
            case Reference(names=("var", name)) if declared := where.folder.named("variable", name):
                return declared.constrains_type and declared.type_name in (Kind.MAP, Kind.OBJECT)
        break
    return False


def _negative_indexes(context: Context) -> Iterator[_NegativeIndex]:
    def is_negative(call: FunctionCall, scope: Scope) -> bool:
        _, index, *_ = call.arguments
        value = context.evaluator.value(index, scope)
        return isinstance(value, int) and value < 0

    for hit, call, scope in calls(context, ("element",), 2, is_negative):
        collection, written_index, *_ = call.arguments
        if not any(references(written_index)):
            hit = hit._replace(quoted=written_index)
        items = context.evaluator.value(collection, scope)
        if isinstance(items, Items):
            size: int | None = len(items) if items.kind is Kind.TUPLE else 0
        elif context.runs("validate"):
            continue  # there the collection is unknown, and the call is put off
        else:
            size = _tuple_size(context, collection, scope)
        if size is None:
            yield _NegativeIndex(hit.at_most(Severity.WARNING), panics=True)
        else:
            index = as_integer(context.evaluator.value(written_index, scope))
            yield _NegativeIndex(hit, panics=size > 0 and index % size != 0)


def _tuple_size(context: Context, node: Node, scope: Scope) -> int | None:
    """Return a tuple's size: None if that is unknown, and 0 for what is not known to be a tuple."""
    for meaning, where in context.evaluator.meanings(node, scope):
        if isinstance(meaning, For) and meaning.key is None:
            return None
        block, rest = target_of(meaning.source if isinstance(meaning, Splat) else meaning, where)
        if block and block.type == "variable" and "type" in block.arguments:
            return 0
        if block and not rest and block.type in ("resource", "data") and "count" in block.arguments:
            keys = context.evaluator.keys(block, where)
            return None if keys is None else len(keys)
    return 0
