"""The language gates that a pattern cannot express."""

from collections.abc import Iterator, Sequence

from tfwrap.language.blocks import Argument, Block
from tfwrap.language.evaluate import Scope
from tfwrap.language.syntax import Attribute, For, FunctionCall, Index, Names, Node, Operation, Reference, references
from tfwrap.rules import prefilter, reach
from tfwrap.rules.context import Context
from tfwrap.rules.detectors.search import blocks_of
from tfwrap.rules.rule import Hit, node_hit

_REFUSE_NULL = frozenset(
    "contains endswith keys length lower regex regexall split startswith substr trimspace upper values".split()
)


def validation_other_references(context: Context) -> Iterator[Hit]:
    for variable, module in blocks_of(context, "variable"):
        if not module.folder.mentions(b"validation"):
            continue
        for validation in variable.children("validation"):
            for argument in validation.arguments.values():
                if other := _first_other_reference(argument, variable):
                    yield node_hit(argument, other)


def _first_other_reference(argument: Argument, variable: Block) -> Reference | None:
    if b"." not in argument.text:
        return None
    for reference in references(argument.expression):
        if len(reference.names) > 1 and reference.names[:2] != ("var", variable.name):
            return reference
    return None


def moved_across_types(context: Context) -> Iterator[Hit]:
    for block, module in blocks_of(context, "moved"):
        old_type = _resource_type(block.names("from"))
        new_type = _resource_type(block.names("to"))
        if not old_type or not new_type or old_type == new_type:
            continue
        for scope in context.evaluator.scopes[module]:
            exists = context.exists(block, scope)
            if exists is not False:
                yield Hit(block.place, block, reach.severity_of(exists))


def _resource_type(names: Names) -> str | None:
    while names[:1] == ("module",):
        names = names[2:]
    match names:
        case (*_, type_, _):
            return type_
    return None


def flag_chdir(context: Context) -> Iterator[Hit]:
    """It stands before the subcommand, so it is not among the command's flags."""
    if context.invocation and context.invocation.chdir_words:
        yield Hit()


def short_circuit(context: Context) -> Iterator[Hit]:
    """A use of null that only goes unevaluated if `&&` and `||` stop at the operand that decides them."""
    for module in context.config.readable:
        for argument in prefilter.arguments_with(module.folder, [b"&&", b"||"], called=False):
            if b"null" not in argument.text:
                continue
            for scope in context.evaluator.scopes[module]:
                if hit := _first_guarded_null(context, argument, scope):
                    yield hit


def _first_guarded_null(context: Context, argument: Argument, scope: Scope) -> Hit | None:
    for node, path in reach.parts(argument.expression):
        other_guards = tuple(guard for guard in path if not isinstance(guard.node, Operation))
        if other_guards == path:
            continue
        if not any(context.evaluator.value(operand, scope) is None for operand in _needed(node)):
            continue
        if not any(_is_decided_without(context, guard, scope) for guard in path):
            continue
        certain = reach.evaluated(context, argument, other_guards, scope, instances=True)
        if certain is not False:
            return node_hit(argument, node, reach.severity_of(certain))
    return None


def _is_decided_without(context: Context, guard: reach.Guard, scope: Scope) -> bool:
    node, position = guard
    if not isinstance(node, Operation):
        return False
    return context.evaluator.truth(node.operands[1 - position], scope) is (node.operator == "||")


def _needed(node: Node) -> Sequence[Node]:
    """What must not be null for this expression to have a value."""
    match node:
        case Reference():
            return [node.with_names(node.names[:length]) for length in range(2, len(node.names))]
        case Attribute() | Index() | For():
            return [node.source]
        case Operation() if node.operator not in ("==", "!=", "&&", "||"):
            return node.operands
        case FunctionCall() if node.name in _REFUSE_NULL:
            return node.arguments
    return ()
