"""A failing validation that prints the value of a child module's sensitive variable."""

from collections.abc import Iterator

from tfwrap.language.blocks import Argument, Block
from tfwrap.language.evaluate import Evaluator, Scope
from tfwrap.language.syntax import references
from tfwrap.rules.context import Context, Instances
from tfwrap.rules.rule import Hit, argument_hit


def validation_prints_module_constant(context: Context) -> Iterator[Hit]:
    """Find failing conditions on a value with no variable in it, which `validate` tries at the start of a plan."""
    return (hit for hit, is_constant in _failing(context) if is_constant)


def validation_prints_module_variable(context: Context) -> Iterator[Hit]:
    return (hit for hit, is_constant in _failing(context) if not is_constant)


def _failing(context: Context) -> Iterator[tuple[Hit, bool]]:
    if not context.config.uses_mark("sensitive"):
        return
    for module in context.config.readable:
        if not (module.callers and module.folder.mentions(b"sensitive") and module.folder.mentions(b"validation")):
            continue
        for variable in module.folder.of("variable"):
            if variable.blocks and variable.literal("sensitive") is True:
                yield from _failing_calls(context, variable, context.evaluator.scopes[module])


def _failing_calls(context: Context, variable: Block, scopes: list[Scope]) -> Iterator[tuple[Hit, bool]]:
    with_values = Evaluator(context.config, context.inputs if context.values_known else None)
    without_values = Evaluator(context.config, None)
    for scope in scopes:
        given = scope.call and scope.call.block.arguments.get(variable.name)
        if not given or scope.parent is None or context.module_instances(scope) is not Instances.SOME:
            continue
        if context.marks.has("sensitive", given.expression, scope.parent):
            continue  # it is hidden already
        if not isinstance(with_values.value(given.expression, scope.parent), str):
            continue
        for validation in variable.children("validation"):
            condition = validation.arguments.get("condition")
            if condition and _quotes(condition, variable) and with_values.value(condition.expression, scope) is False:
                yield argument_hit(condition), isinstance(without_values.value(given.expression, scope.parent), str)


def _quotes(condition: Argument, variable: Block) -> bool:
    return any(reference.names == ("var", variable.name) for reference in references(condition.expression))
