"""The language gates that a pattern cannot express."""

from collections.abc import Iterator

from tfwrap.language.blocks import Argument, Block
from tfwrap.language.evaluate import Scope
from tfwrap.language.syntax import Node, Reference, walk
from tfwrap.rules import needles, reach
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit, node_hit

_REFUSE_NULL = frozenset(
    "contains endswith keys length lower regex regexall split startswith substr trimspace upper values".split()
)


def _blocks(context: Context, type_: str) -> Iterator[Block]:
    return (block for module in context.config.readable for block in module.folder.of(type_))


def _validation_arguments(context: Context) -> Iterator[tuple[Block, Argument]]:
    for variable in _blocks(context, "variable"):
        for validation in variable.children("validation"):
            yield from ((variable, argument) for argument in validation.arguments.values())


def validation_other_references(context: Context) -> Iterator[Hit]:
    for variable, argument in _validation_arguments(context):
        if b"." not in argument.text:
            continue
        for node in walk(argument.expression):
            if node.kind == "reference" and len(node.value) > 1 and node.value[:2] != ("var", variable.name):
                yield node_hit(argument, node)
                break


def moved_across_types(context: Context) -> Iterator[Hit]:
    for block in _blocks(context, "moved"):
        types = {_resource_type(block.names(end)) for end in ("from", "to")}
        if len(types) == 2 and None not in types:
            yield Hit(block.place, block)


def _resource_type(names: tuple[str, ...]) -> str | None:
    while names[:1] == ("module",):
        names = names[2:]
    return names[-2] if len(names) > 1 else None


def chdir(context: Context) -> Iterator[Hit]:
    """It stands before the subcommand, so it is not among the command's flags."""
    if context.invocation and context.invocation.chdir_words:
        yield Hit()


def short_circuit(context: Context) -> Iterator[Hit]:
    """A use of null that only goes unevaluated if `&&` and `||` stop at the operand that decides them."""
    for module in context.config.readable:
        for argument in needles.arguments_with(module.folder, [b"&&", b"||"], called=False):
            if b"null" in argument.text:
                for scope in context.evaluator.scopes[module]:
                    yield from _guarded_nulls(context, argument, scope)


def _guarded_nulls(context: Context, argument: Argument, scope: Scope) -> Iterator[Hit]:
    value = context.evaluator.value
    for node, path in reach.parts(argument.expression):
        guards = [(outer, index) for outer, index in path if outer.kind == "operation"]
        if not guards or not any(value(operand, scope) is None for operand in _needed(node)):
            continue
        if not any(value(outer.parts[1 - index], scope) is (outer.value == "||") for outer, index in guards):
            continue
        others = tuple(step for step in path if step[0].kind != "operation")
        certain = reach.evaluated(context, argument, others, scope, instances=True)
        if certain is not False:
            yield node_hit(argument, node, "error" if certain else "warning")
            return


def _needed(node: Node) -> tuple[Node, ...]:
    """What must not be null for this expression to have a value."""
    if node.kind == "reference":
        return tuple(Reference(node.span, node.value[:length]) for length in range(2, len(node.value)))
    if node.kind in ("attribute", "index", "for"):
        return node.parts[:1]
    if node.kind == "operation" and node.value not in ("==", "!=", "&&", "||"):
        return node.parts
    return node.parts if node.kind == "call" and node.value in _REFUSE_NULL else ()
