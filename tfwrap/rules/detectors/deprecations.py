"""Uses of a deprecated output. Its value carries a mark, which passing through a local or a variable removes."""

from collections.abc import Iterator, Sequence

from tfwrap.language.blocks import Argument
from tfwrap.language.evaluate import Scope
from tfwrap.language.syntax import Node, Object, Tuple, references, walk
from tfwrap.rules import prefilter, reach
from tfwrap.rules.context import Context, Instances
from tfwrap.rules.detectors.search import is_deprecated_output
from tfwrap.rules.rule import Hit, argument_hit, node_hit


def enabled_from_deprecated_output(context: Context) -> Iterator[Hit]:
    for argument, scope in _module_readers(context):
        if argument is not argument.block.top.enabled or context.module_instances(scope) is Instances.NONE:
            continue
        for node in walk(argument.expression):
            if is_deprecated_output(node, scope):
                # A larger expression may drop the mark, or the part that has it.
                certain = node is argument.expression and context.module_instances(scope) is Instances.SOME
                yield node_hit(argument, node, reach.severity_of(certain))


def deprecated_outputs_together(context: Context) -> Iterator[Hit]:
    for argument, scope in _module_readers(context):
        deprecated = [member for member in _members(argument, scope) if is_deprecated_output(member, scope)]
        if len(deprecated) > 1:
            certain = reach.evaluated(context, argument, (), scope, instances=True)
            if certain is not False:
                yield argument_hit(argument, reach.severity_of(certain))


def _members(argument: Argument, scope: Scope) -> Sequence[Node]:
    """The values that make up one value with this argument: its own items, or a resource's arguments."""
    node = argument.expression
    block = argument.block
    if isinstance(node, Object | Tuple) and argument.name != "depends_on":
        return node.parts
    if block.type in ("resource", "data") and is_deprecated_output(node, scope):
        return [each.expression for each in block.arguments.values() if each is not block.repetition]
    return ()


def deprecated_output_in_test(context: Context) -> Iterator[Hit]:
    outputs = context.config.root.folder.of("output")
    deprecated = {("output", output.name) for output in outputs if "deprecated" in output.arguments}
    if not deprecated:
        return
    for condition in _assertions_about_root(context):
        for reference in references(condition.expression):
            if reference.names[:2] in deprecated:
                yield node_hit(condition, reference)


def _assertions_about_root(context: Context) -> Iterator[Argument]:
    for run in context.test_blocks:
        if run.children("module"):
            continue
        for assertion in run.children("assert"):
            if "condition" in assertion.arguments:
                yield assertion.arguments["condition"]


def _module_readers(context: Context) -> Iterator[tuple[Argument, Scope]]:
    """The arguments that may read a deprecated output."""
    for module in context.config.readable:
        if not any(call.module and call.module.folder.mentions(b"deprecated") for call in module.calls.values()):
            continue
        for argument in prefilter.arguments_with(module.folder, [b"module"], called=False):
            for scope in context.evaluator.scopes[module]:
                yield argument, scope
