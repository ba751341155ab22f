"""Values that are sensitive on newer releases only, which mark a conditional with more of its parts."""

import re
from collections.abc import Iterator

from tfwrap.language.blocks import Argument
from tfwrap.language.evaluate import Evaluator, Scope
from tfwrap.language.marks import Mark, Marks
from tfwrap.language.syntax import Conditional, Names, Node, Object, Reference, Tuple
from tfwrap.rules.context import Context, Instances
from tfwrap.rules.rule import Hit, Severity, argument_hit

_MODULE_CALL = re.compile(rb"module\.([\w-]+)")


class _ByBranchTaken(Marks):
    """Marks a conditional as the branch that is taken, as releases before Terraform 1.6 do."""

    def _parts_that_pass_on(self, mark: Mark, node: Node, scope: Scope) -> tuple[Node, ...]:
        if not isinstance(node, Conditional):
            return super()._parts_that_pass_on(mark, node, scope)
        taken = self.evaluator.truth(node.condition, scope)
        return () if taken is None else (node.branch(taken),)


class _ByEveryPart(_ByBranchTaken):
    """Marks a conditional as any of its parts is marked, as releases from 1.10 do."""

    def _parts_that_pass_on(self, mark: Mark, node: Node, scope: Scope) -> tuple[Node, ...]:
        parts = list(super()._parts_that_pass_on(mark, node, scope))
        if not isinstance(node, Conditional) or not self._marks_with_every_part(node, scope):
            return tuple(parts)
        if parts:
            # A branch that is more than a name may fail to evaluate, and then it marks nothing.
            parts += [branch for branch in (node.if_true, node.if_false) if isinstance(branch, Reference | Conditional)]
        parts.append(node.condition)
        return tuple(dict.fromkeys(parts))

    def _marks_with_every_part(self, node: Conditional, scope: Scope) -> bool:
        return True


class _ByEveryPartIfUnknown(_ByEveryPart):
    """Marks a conditional by every part only if its condition is unknown, as releases from 1.6 to 1.9 do.

    A plan starts with a validation, in which every variable is unknown.
    """

    def __init__(self, evaluator: Evaluator) -> None:
        super().__init__(evaluator)
        self._from_a_variable: dict[tuple[Names, Scope], bool] = {}

    def _marks_with_every_part(self, node: Conditional, scope: Scope) -> bool:
        return self._reads_a_variable(node.condition, scope)

    def _reads_a_variable(self, node: Node, scope: Scope) -> bool:
        if isinstance(node, Reference):
            return self._stands_for_a_variable(node, scope)
        parts = (node.condition,) if isinstance(node, Conditional) else node.parts
        return any(self._reads_a_variable(part, scope) for part in parts)

    def _stands_for_a_variable(self, node: Reference, scope: Scope) -> bool:
        key = node.names, scope
        if key not in self._from_a_variable:
            self._from_a_variable[key] = False  # which is what a cycle back to it finds
            self._from_a_variable[key] = self._leads_to_a_variable(node, scope)
        return self._from_a_variable[key]

    def _leads_to_a_variable(self, node: Reference, scope: Scope) -> bool:
        for meaning, where in self.evaluator.meanings(node, scope):
            if not isinstance(meaning, Reference):
                return self._reads_a_variable(meaning, where)
            if meaning.names[0] == "var":
                return True
        return False


def sensitive_branch(context: Context) -> Iterator[Hit]:
    return _outputs(context, _ByBranchTaken(context.evaluator), _ByEveryPartIfUnknown(context.evaluator))


def sensitive_branch_in_for_each(context: Context) -> Iterator[Hit]:
    return _for_each(context, _ByBranchTaken(context.evaluator), _ByEveryPartIfUnknown(context.evaluator))


def sensitive_branch_constant(context: Context) -> Iterator[Hit]:
    return _outputs(context, _ByEveryPartIfUnknown(context.evaluator), _ByEveryPart(context.evaluator))


def sensitive_branch_constant_in_for_each(context: Context) -> Iterator[Hit]:
    return _for_each(context, _ByEveryPartIfUnknown(context.evaluator), _ByEveryPart(context.evaluator))


def _outputs(context: Context, before: Marks, after: Marks) -> Iterator[Hit]:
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
    """Whether an output's text could lead to a conditional with a sensitive branch. This spares parsing most."""
    if b"?" in value.text or (b"local." in value.text and root.folder.sets_or_calls(Mark.SENSITIVE)):
        return True
    for name in _MODULE_CALL.findall(value.text):
        child = root.child(name.decode())
        if child and child.folder.sets_or_calls(Mark.SENSITIVE):
            return True
    return False


def _for_each(context: Context, before: Marks, after: Marks) -> Iterator[Hit]:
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
    """Yield the innermost members of a value. An output is refused if any of them is sensitive."""
    if isinstance(node, Object | Tuple):
        for part in node.parts:
            yield from _members(part)
    else:
        yield node
