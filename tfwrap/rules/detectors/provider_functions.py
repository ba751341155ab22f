"""The places where OpenTofu has overlooked a call to a provider's function, and so not loaded it."""

from collections.abc import Callable, Iterator

from tfwrap.language.blocks import Argument
from tfwrap.language.syntax import FunctionCall, Node, walk
from tfwrap.language.tree import Module
from tfwrap.rules import prefilter, reach
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit, node_hit

_PREFIX = "provider::"
_PLAIN_BLOCKS = ("locals", "output", "module", "validation", "precondition", "postcondition")


def provider_function_in_import(context: Context) -> Iterator[Hit]:
    root = context.config.root
    if not root.folder.of("import") or root.folder.problems:
        return
    arguments = _arguments(root)
    used_elsewhere = any(_calls(each.expression) for each in arguments if each.block.type != "import")
    for argument in arguments:
        if argument.block.type != "import":
            continue
        reached = reach.evaluated(context, argument, (), context.evaluator.root, instances=True)
        if reached is not False:
            for call in _calls(argument.expression):
                yield node_hit(argument, call, reach.severity_of(reached and not used_elsewhere))


def provider_function_in_dynamic_block(context: Context) -> Iterator[Hit]:
    return _in_arguments(context, lambda argument: argument.block.type == "dynamic" and argument.name == "for_each")


def provider_function_in_parentheses(context: Context) -> Iterator[Hit]:
    return _in_arguments(context, lambda argument: _stands_alone(argument) and _is_parenthesised(argument))


def _in_arguments(context: Context, overlooked: Callable[[Argument], bool]) -> Iterator[Hit]:
    for module in context.config.readable:
        for argument in filter(overlooked, _arguments(module)):
            for node, path in reach.parts(argument.expression):
                if _is_call(node):
                    yield node_hit(argument, node, _severity(context, module, argument, path))


def _stands_alone(argument: Argument) -> bool:
    """Whether no provider's schema describes the argument. Where one does, the binary sees into parentheses."""
    block = argument.block
    return block.type in _PLAIN_BLOCKS or (argument is block.repetition and block.type != "import")


def _is_parenthesised(argument: Argument) -> bool:
    """Whether parentheses enclose the whole expression, which its span leaves out."""
    return argument.text.startswith(b"(") and argument.expression.at > argument.value_start


def _severity(context: Context, module: Module, argument: Argument, path: reach.Path) -> str:
    """Return an error if the call is sure to be evaluated, else a warning: under `try` it goes wrong silently."""
    scopes = context.evaluator.scopes[module]
    certain = any(reach.evaluated(context, argument, path, scope, instances=False) for scope in scopes)
    return reach.severity_of(certain)


def _arguments(module: Module) -> list[Argument]:
    return list(prefilter.arguments_with(module.folder, [_PREFIX.encode()], called=False))


def _is_call(node: Node) -> bool:
    return isinstance(node, FunctionCall) and node.name.startswith(_PREFIX)


def _calls(expression: Node) -> list[Node]:
    return [node for node in walk(expression) if _is_call(node)]
