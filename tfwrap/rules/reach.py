"""Which parts of an expression are evaluated, so that an error in them is the command's error."""

from collections.abc import Iterator

from tfwrap.language.blocks import Argument
from tfwrap.language.evaluate import Scope
from tfwrap.language.syntax import Node
from tfwrap.language.values import Items, Members
from tfwrap.rules.context import Context

Path = tuple[tuple[Node, int], ...]  # each enclosing expression, and which of its parts leads on


def parts(node: Node) -> Iterator[tuple[Node, Path]]:
    pending: list[tuple[Node, Path]] = [(node, ())]
    while pending:
        node, path = pending.pop()
        yield node, path
        for index in reversed(range(len(node.parts))):
            decides = node.kind in ("conditional", "for") or node.value in ("try", "can", "&&", "||")
            pending.append((node.parts[index], (*path, (node, index)) if decides else path))


def evaluated(context: Context, argument: Argument, path: Path, scope: Scope, *, instances: bool) -> bool | None:
    """True if it is, False if it is not, None if we cannot tell.

    `validate` evaluates a block even when it has no instances, so some rules leave `instances` off.
    """
    value = context.evaluator.value
    answers: list[bool | None] = []
    for node, index in path:
        if node.kind == "call":
            answers.append(None if node.value == "try" and index == len(node.parts) - 1 else False)
        elif node.kind == "operation":
            other = value(node.parts[1 - index], scope)
            answers.append(other is (node.value == "&&") or None)
        elif node.kind == "conditional" and index:
            taken = value(node.parts[0], scope)
            answers.append(taken == (index == 1) if isinstance(taken, bool) else None)
        elif index:
            answers.append(_has_items(value(node.parts[0], scope)))
            answers.append(index == 1 or value(node.parts[1], scope) is True or None)
    block = argument.block
    while block.parent:
        if block.parent.type == "dynamic" and (repeat := block.parent.arguments.get("for_each")):
            answers.append(_has_items(value(repeat.expression, scope)))
        if instances and block.type in ("provisioner", "connection", "action_trigger"):
            answers.append(None)  # only when an object is made, changed or destroyed
        block = block.parent
    if block.type in ("check", "provider") or argument.name == "error_message":
        answers.append(None)  # these only warn, or are evaluated only when they are needed
    if instances:
        counts = [context.module_instances(scope)]
        if argument not in (block.repetition, block.enabled):
            counts.append(context.instances(argument.block.top, scope))
        answers += [{"none": False, "some": True}.get(count) for count in counts]
    return False if False in answers else None if None in answers else True


def _has_items(value: object) -> bool | None:
    return bool(value) if isinstance(value, Items | Members) else None
