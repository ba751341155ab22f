"""Whether a part of an expression is evaluated, and whether its value is used. A fault there does no harm otherwise.

Each answer is True, False, or None when we cannot tell.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tfwrap.base.tools import OPENTOFU, Tool
from tfwrap.base.versions import Version
from tfwrap.language.blocks import Argument
from tfwrap.language.evaluate import Scope
from tfwrap.language.syntax import (
    Attribute,
    Conditional,
    For,
    FunctionCall,
    Index,
    Node,
    Operation,
    Splat,
    is_call,
)
from tfwrap.language.values import Items, Members
from tfwrap.rules.context import Context, Instances
from tfwrap.rules.rule import Severity

_RUN_WHEN_AN_OBJECT_CHANGES = ("provisioner", "connection", "action_trigger")
_KEEPING_ARGUMENTS = frozenset(
    """base64encode compact concat distinct flatten format formatlist join jsonencode lower md5 nonsensitive replace
    sensitive sha1 sha256 split tolist tomap toset tostring trimspace upper yamlencode""".split()
)  # the functions whose result is unknown, or holds an unknown, if any part of an argument is


class Guard(NamedTuple):
    """An expression that decides whether one of its parts is evaluated, or whether an error there counts."""

    node: Node
    position: int  # of that part


Path = tuple[Guard, ...]


def parts(node: Node) -> Iterator[tuple[Node, Path]]:
    """Each part of an expression, with the guards around it."""
    pending: list[tuple[Node, Path]] = [(node, ())]
    while pending:
        node, path = pending.pop()
        yield node, path
        guards = _is_guard(node)
        for position in reversed(range(len(node.parts))):
            pending.append((node.parts[position], (*path, Guard(node, position)) if guards else path))


def _is_guard(node: Node) -> bool:
    if isinstance(node, Operation):
        return node.operator in ("&&", "||")
    return isinstance(node, Conditional | For) or is_call(node, "try", "can")


def severity_of(certain: bool | None) -> Severity:
    return Severity.ERROR if certain else Severity.WARNING


def any_of(answers: Iterable[bool | None]) -> bool | None:
    result: bool | None = False
    for answer in answers:
        if answer:
            return True
        if answer is None:
            result = None
    return result


def all_of(answers: Iterable[bool | None]) -> bool | None:
    result: bool | None = True
    for answer in answers:
        if answer is False:
            return False
        if answer is None:
            result = None
    return result


def evaluated(context: Context, argument: Argument, path: Path, scope: Scope, *, instances: bool) -> bool | None:
    """Whether a part of an argument is evaluated, or None if that is uncertain.

    `validate` evaluates a block even when it has no instances, so some rules leave `instances` off.
    """
    answers = [_passes(context, guard, scope) for guard in path]
    answers += _block_answers(context, argument, scope, instances)
    if instances:
        answers.append(_has_instances(context, argument, scope))
    return all_of(answers)


def _passes(context: Context, guard: Guard, scope: Scope) -> bool | None:
    evaluator = context.evaluator
    node, position = guard
    part = node.parts[position]
    match node:
        case FunctionCall():
            is_last_resort = node.name == "try" and part is node.arguments[-1]
            return None if is_last_resort else False
        case Operation():
            other = evaluator.truth(node.operands[1 - position], scope)
            leaves_it_open = other is (node.operator == "&&")
            return True if leaves_it_open else None
        case Conditional() if part is not node.condition:
            holds = evaluator.truth(node.condition, scope)
            return None if holds is None else part is node.branch(holds)
        case For() if part is not node.source:
            kept = True if part is node.condition else evaluator.truth(node.condition, scope)
            return all_of([_has_items(evaluator.value(node.source, scope)), kept])
    return True


def _block_answers(context: Context, argument: Argument, scope: Scope, instances: bool) -> Iterator[bool | None]:
    yield not is_unused_connection(argument)
    for block in argument.block.ancestry():
        if block.type == "content" and block.parent and (repeated_over := block.parent.expression("for_each")):
            yield _has_items(context.evaluator.value(repeated_over, scope))
        if block.parent and block.type in _RUN_WHEN_AN_OBJECT_CHANGES and (instances or block.top.type == "removed"):
            yield None
    if argument.block.type == "variables" and scope.folder.named("variable", argument.name) is None:
        yield None  # some releases evaluate a test's variable only if the configuration declares it
    if argument.block.top.type in ("check", "provider") or argument.name == "error_message":
        yield None  # these only warn, or are evaluated only when they are needed


def is_unused_connection(argument: Argument) -> bool:
    """A resource's own `connection` is read only through a provisioner that does not set the argument itself."""
    block = argument.block
    if block.type != "connection" or block.parent is not block.top:
        return False
    for provisioner in block.top.children("provisioner"):
        if not any(argument.name in own.arguments for own in provisioner.children("connection")):
            return False
    return True


def is_passed_over(argument: Argument, operation: str, tool: Tool, version: Version) -> bool:
    """True if this operation never evaluates the argument, though a plan does."""
    if argument.block.type != "import" or operation not in ("validate", "destroy", "plan-destroy", "refresh"):
        return False
    if tool is OPENTOFU:
        return argument.name == "to" or version.line < (1, 11)
    return version.line < (1, 10)


def _has_instances(context: Context, argument: Argument, scope: Scope) -> bool | None:
    top = argument.block.top
    if argument is not top.repetition and argument is not top.enabled:
        return context.exists(top, scope)
    return {Instances.NONE: False, Instances.SOME: True}.get(context.module_instances(scope))


def _has_items(value: object) -> bool | None:
    return bool(value) if isinstance(value, Items | Members) else None


def used(context: Context, argument: Argument, node: Node, scope: Scope) -> bool | None:
    """Whether the value of an evaluated part ends up in an object. A wrong one that goes unused does no harm."""
    block = argument.block
    answers = [_keeps(context, outer, inner, scope) for outer, inner in _steps_down(argument.expression, node)]
    in_lifecycle = any(enclosing.type == "lifecycle" for enclosing in block.ancestry())
    if block.top.type not in ("resource", "data") or in_lifecycle or block.top.lifecycle_setting("ignore_changes"):
        answers.append(None)
    return all_of(answers)


def _steps_down(whole: Node, node: Node) -> Iterator[tuple[Node, Node]]:
    """Each expression around a part, with the part of it that leads there."""
    parents = {}
    for outer, _ in parts(whole):
        for inner in outer.parts:
            parents[inner] = outer
    while node in parents:
        yield parents[node], node
        node = parents[node]


def _keeps(context: Context, outer: Node, inner: Node, scope: Scope) -> bool | None:
    match outer:
        case FunctionCall(name="coalesce"):
            earlier = outer.arguments[: outer.arguments.index(inner)]
            if any(_is_filled(context.evaluator.value(each, scope)) for each in earlier):
                return False
            return None if earlier else True
        case FunctionCall(name="merge") if inner is outer.arguments[-1]:
            return True
        case FunctionCall() if outer.name not in _KEEPING_ARGUMENTS:
            return None
        case Index() | Attribute() | Splat() | For() if inner is outer.source:
            return None  # it may pick another element
        case Operation(operator="&&" | "||" | "==" | "!="):
            return None
    return True


def _is_filled(value: object) -> bool:
    return isinstance(value, str | int | float) and value != ""
