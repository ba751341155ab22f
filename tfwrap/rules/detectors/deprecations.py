"""Uses of a deprecated output. Its value carries a mark, which passing through a local or a variable removes."""

from collections.abc import Iterator

from tfwrap.language.blocks import Argument, Place
from tfwrap.language.evaluate import Scope
from tfwrap.language.syntax import walk
from tfwrap.rules import needles, reach
from tfwrap.rules.context import Context
from tfwrap.rules.detectors.search import is_deprecated_output
from tfwrap.rules.rule import Hit, node_hit


def in_enabled(context: Context) -> Iterator[Hit]:
    for argument, scope in _module_readers(context):
        if argument.name == "enabled" and argument.block.type == "lifecycle":
            for node in walk(argument.expression):
                if is_deprecated_output(node, scope):
                    # A larger expression may drop the mark, or the part that has it.
                    certain = node is argument.expression and context.module_instances(scope) == "some"
                    yield node_hit(argument, node, "error" if certain else "warning")


def together(context: Context) -> Iterator[Hit]:
    for argument, scope in _module_readers(context):
        node, block = argument.expression, argument.block
        if node.kind in ("object", "tuple") and argument.name != "depends_on":
            members = node.parts
        elif block.type in ("resource", "data") and is_deprecated_output(node, scope):
            members = tuple(each.expression for each in block.arguments.values() if each is not block.repetition)
        else:
            continue
        if sum(is_deprecated_output(member, scope) for member in members) > 1:
            certain = reach.evaluated(context, argument, (), scope, instances=True)
            if certain is not False:
                yield Hit(argument.place, block, "error" if certain else "warning")


def in_assertion(context: Context) -> Iterator[Hit]:
    outputs = context.config.root.folder.of("output")
    deprecated = {("output", output.name) for output in outputs if "deprecated" in output.arguments}
    for run in context.test_blocks if deprecated else ():
        for assertion in [] if run.children("module") else run.children("assert"):
            if condition := assertion.arguments.get("condition"):
                for node in walk(condition.expression):
                    if node.kind == "reference" and node.value[:2] in deprecated:
                        yield Hit(Place(run.file, node.at), assertion)


def _module_readers(context: Context) -> Iterator[tuple[Argument, Scope]]:
    for module in context.config.readable:
        called = [call.module.folder for call in module.calls.values() if call.module]
        if any(folder.mentions(b"deprecated") for folder in called):
            for argument in needles.arguments_with(module.folder, [b"module"], called=False):
                yield from ((argument, scope) for scope in context.evaluator.scopes[module])
