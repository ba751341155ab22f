"""Values that are sensitive on newer releases only, which mark a conditional with more of its parts."""

import re
from collections.abc import Iterator
from functools import cached_property

from tfwrap.language.blocks import Argument
from tfwrap.language.evaluate import Evaluator, Scope
from tfwrap.language.marks import Mark, Marks
from tfwrap.language.syntax import Conditional, Node, Object, Reference, Tuple
from tfwrap.rules.context import Context, Instances
from tfwrap.rules.rule import Hit, Severity, argument_hit

_MODULE_CALL = re.compile(rb"module\.([\w-]+)")


class _ByBranchTaken(Marks):
    """As releases before Terraform 1.6 mark a conditional."""

    def _parts_that_pass_on(self, mark: Mark, node: Node, scope: Scope) -> tuple[Node, ...]:
        if not isinstance(node, Conditional):
            return super()._parts_that_pass_on(mark, node, scope)
        taken = self.evaluator.truth(node.condition, scope)
        return () if taken is None else (node.branch(taken),)


class _ByEveryPart(_ByBranchTaken):
    """As later releases do."""

    def _parts_that_pass_on(self, mark: Mark, node: Node, scope: Scope) -> tuple[Node, ...]:
        parts = list(super()._parts_that_pass_on(mark, node, scope))
        if not isinstance(node, Conditional):
            return tuple(parts)
        if parts:
            # A branch that is more than a name may fail to evaluate, and then it marks nothing.
            parts += [branch for branch in (node.if_true, node.if_false) if isinstance(branch, Reference | Conditional)]
        # Before 1.10 only an unknown condition marks the result, as one with a variable is during validation.
        if self._without_variables.truth(node.condition, scope) is None:
            parts.append(node.condition)
        return tuple(dict.fromkeys(parts))

    @cached_property
    def _without_variables(self) -> Evaluator:
        return Evaluator(self.evaluator.config, None)


def in_root_output(context: Context) -> Iterator[Hit]:
    before, after = _ByBranchTaken(context.evaluator), _ByEveryPart(context.evaluator)
    root = context.evaluator.root
    if not context.config.uses_mark(Mark.SENSITIVE) or root.folder.problems:
        return
    for output in root.folder.of("output"):
        value = output.arguments.get("value")
        if value is None or ("sensitive" in output.arguments and output.literal("sensitive") is not False):
            continue
        if not _may_reach_a_conditional(value, root):
            continue
        members = list(_members(value.expression))
        if _any_sensitive(after, members, root) and not _any_sensitive(before, members, root):
            yield argument_hit(value)


def _may_reach_a_conditional(value: Argument, root: Scope) -> bool:
    """Spares parsing most outputs. One that only passes on values from modules with nothing sensitive is left out."""
    if b"?" in value.text or (b"local." in value.text and root.folder.sets_or_calls(Mark.SENSITIVE)):
        return True
    for name in _MODULE_CALL.findall(value.text):
        child = root.child(name.decode())
        if child and child.folder.sets_or_calls(Mark.SENSITIVE):
            return True
    return False


def in_for_each(context: Context) -> Iterator[Hit]:
    before, after = _ByBranchTaken(context.evaluator), _ByEveryPart(context.evaluator)
    if not context.config.uses_mark(Mark.SENSITIVE):
        return
    for module in context.config.readable:
        if not module.folder.sets_or_calls(Mark.SENSITIVE):
            continue
        for block in module.folder.blocks:
            for_each = block.repetition
            if for_each is None or for_each.name != "for_each" or b"?" not in for_each.text:
                continue
            whole = [for_each.expression]
            for scope in context.evaluator.scopes[module]:
                if _any_sensitive(after, whole, scope) and not _any_sensitive(before, whole, scope):
                    instances = context.module_instances(scope)
                    if instances is not Instances.NONE:
                        yield argument_hit(
                            for_each, Severity.ERROR if instances is Instances.SOME else Severity.WARNING
                        )


def _any_sensitive(marks: Marks, nodes: list[Node], scope: Scope) -> bool:
    return any(marks.has(Mark.SENSITIVE, node, scope) for node in nodes)


def _members(node: Node) -> Iterator[Node]:
    """An output is refused if any member of its value is sensitive."""
    if isinstance(node, Object | Tuple):
        for part in node.parts:
            yield from _members(part)
    else:
        yield node
