"""Values that are sensitive only because the branch of a conditional that is not taken is."""

from collections.abc import Iterator

from tfwrap.language.evaluate import Scope
from tfwrap.language.marks import Marks
from tfwrap.language.syntax import Conditional, Node, Object, Reference, Tuple
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit, Severity, argument_hit


class _MarksOfBothBranches(Marks):
    """As HCL does from 2.18.1. A branch that is more than a name may fail to evaluate, and then it marks nothing."""

    def has(self, mark: str, node: Node, scope: Scope) -> bool:
        if isinstance(node, Conditional) and isinstance(self.evaluator.value(node.condition, scope), bool):
            branches = (node.if_true, node.if_false)
            if any(
                isinstance(branch, Reference | Conditional) and self.has(mark, branch, scope) for branch in branches
            ):
                return True
        return super().has(mark, node, scope)


def in_root_output(context: Context) -> Iterator[Hit]:
    if not context.config.mentions(b"sensitive") or context.config.root.folder.problems:
        return
    combined = _MarksOfBothBranches(context.evaluator)
    root = context.evaluator.root
    for output in root.folder.of("output"):
        value = output.arguments.get("value")
        if value is None or ("sensitive" in output.arguments and output.literal("sensitive") is not False):
            continue
        members = list(_members(value.expression))
        if any(context.marks.has("sensitive", member, root) for member in members):
            continue  # every release refuses it
        if any(combined.has("sensitive", member, root) for member in members):
            yield argument_hit(value)


def in_for_each(context: Context) -> Iterator[Hit]:
    if not context.config.mentions(b"sensitive"):
        return
    combined = _MarksOfBothBranches(context.evaluator)
    for module in context.config.readable:
        if not module.folder.mentions(b"sensitive"):
            continue
        for block in module.folder.blocks:
            for_each = block.repetition
            if for_each is None or for_each.name != "for_each" or b"?" not in for_each.text:
                continue
            for scope in context.evaluator.scopes[module]:
                node = for_each.expression
                if combined.has("sensitive", node, scope) and not context.marks.has("sensitive", node, scope):
                    instances = context.module_instances(scope)
                    if instances != "none":
                        yield argument_hit(for_each, Severity.ERROR if instances == "some" else Severity.WARNING)


def _members(node: Node) -> Iterator[Node]:
    """An output is refused if any member of its value is sensitive."""
    if isinstance(node, Object | Tuple):
        for part in node.parts:
            yield from _members(part)
    else:
        yield node
