"""Function calls whose fault depends on more than a pattern can say about their arguments."""

import re
from collections.abc import Iterator

from tfwrap.language.blocks import Place
from tfwrap.language.evaluate import Scope
from tfwrap.language.syntax import Node, walk
from tfwrap.language.values import Items
from tfwrap.rules import needles, reach
from tfwrap.rules.context import Context
from tfwrap.rules.detectors.search import calls, file_at, is_deprecated_output
from tfwrap.rules.rule import Hit

_IMPURE = re.compile(rb"(?<![$%])[$%]\{[^}]{0,500}\b(timestamp|uuid|bcrypt)\(")


def negative_into_tuple(context: Context) -> Iterator[Hit]:
    return (hit for hit, panics in _negative_elements(context) if panics)


def negative_into_other(context: Context) -> Iterator[Hit]:
    return (hit for hit, panics in _negative_elements(context) if not panics)


def impure_template(context: Context) -> Iterator[Hit]:
    for hit, node, scope in calls(context, ("templatefile",), 2, lambda *_: True):
        if found := _IMPURE.search(file_at(context, node.parts[0], scope) or b""):
            yield hit._replace(detail=f"the template calls {found[1].decode()}()")


def deprecated_and_sensitive(context: Context) -> Iterator[Hit]:
    if context.config.mentions(b"deprecated"):
        for hit, node, scope in calls(context, ("templatefile",), 2, lambda *_: True):
            *_, (variables, scope) = context.evaluator.meanings(node.parts[1], scope)
            parts = list(walk(variables))
            if any(is_deprecated_output(part, scope) for part in parts) and any(
                context.marks.has("sensitive", part, scope) for part in parts
            ):
                yield hit


def typed_variable_as_template_map(context: Context) -> Iterator[Hit]:
    """During validation a variable is unknown, and so is any condition, loop or path that may depend on one."""
    for module in context.config.readable:
        scope = context.evaluator.scopes[module][0]
        for argument in needles.arguments_with(module.folder, [b"templatefile"], called=True):
            block = argument.block
            if block.top.type not in ("resource", "data", "module", "locals", "output") or block.depth > 1:
                continue
            for node, guards in reach.parts(argument.expression) if block.type != "dynamic" else ():
                if node.kind != "call" or node.value != "templatefile" or len(node.parts) != 2 or guards:
                    continue
                fixed = all(part.value[0] == "path" for part in walk(node.parts[0]) if part.kind == "reference")
                if fixed and _is_typed_variable(context, node.parts[1], scope):
                    yield Hit(Place(block.file, node.at), block)


def _is_typed_variable(context: Context, node: Node, scope: Scope) -> bool:
    """An unknown value of no known type never reaches the function."""
    for meaning, where in context.evaluator.meanings(node, scope):
        if meaning.kind != "reference" or meaning.value[0] not in ("local", "var"):
            return False
        if meaning.value[0] == "var":
            declared, rest = where.folder.target(meaning.value)
            type_ = declared.arguments.get("type") if declared and not rest else None
            return type_ is not None and type_.expression.kind == "call" and type_.expression.value in ("map", "object")
    return False


def _negative_elements(context: Context) -> Iterator[tuple[Hit, bool]]:
    """Each call, and whether it is into a tuple. An index that wraps round to 0 is spared the panic."""
    validating = context.invocation is not None and context.invocation.subcommand == "validate"

    def negative(call: Node, scope: Scope) -> bool:
        index = context.evaluator.value(call.parts[1], scope)
        return isinstance(index, int) and index < 0

    for hit, node, scope in calls(context, ("element",), 2, negative):
        items, index = (context.evaluator.value(part, scope) for part in node.parts)
        if isinstance(items, Items):
            yield hit, items.kind == "tuple" and bool(items) and index % len(items) != 0
        elif not validating:  # where the collection is unknown, and the call is put off
            size = _tuple_size(context, node.parts[0], scope)
            if size is None:
                yield hit._replace(severity="warning"), True
            else:
                yield hit, size > 0 and index % size != 0


def _tuple_size(context: Context, node: Node, scope: Scope) -> int | None:
    """None for a tuple of unknown size, and 0 for what is not known to be a tuple."""
    for meaning, where in context.evaluator.meanings(node, scope):
        source = meaning.parts[0] if meaning.kind == "splat" else meaning
        block, rest = where.folder.target(source.value) if source.kind == "reference" else (None, ())
        if block and block.type == "variable" and "type" in block.arguments:
            return 0
        if block and not rest and block.type in ("resource", "data") and "count" in block.arguments:
            keys = context.evaluator.keys(block, where)
            return None if keys is None else len(keys)
        if meaning.kind == "for" and meaning.value[2] == "tuple":
            return None
    return 0
