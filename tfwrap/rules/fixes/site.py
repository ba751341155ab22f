"""The place that a fix works on."""

from typing import NamedTuple

from tfwrap.language.blocks import Argument, Block
from tfwrap.language.syntax import Conditional, Node, Operation
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit, Table


class NoFix(Exception):
    """The rule has a fix, but here it would be a guess. The text says why."""


class FixSite(NamedTuple):
    context: Context
    hit: Hit
    fix: Table  # the rule's `[fix]`
    source: bytes  # of the file that the hit is in

    @property
    def block(self) -> Block:
        if self.hit.block is None:
            raise NoFix("the finding is not about one block")
        return self.hit.block

    @property
    def argument(self) -> Argument:
        if self.hit.argument is None:
            raise NoFix("the finding is not about an argument in a file")
        return self.hit.argument

    @property
    def node(self) -> Node:
        return self.hit.node or self.argument.expression

    def text(self, node: Node) -> bytes:
        return self.source[node.at : node.end]

    def operand(self, node: Node) -> bytes:
        """A node's text, in a form that means the same next to any operator."""
        if isinstance(node, Conditional | Operation):
            return b"(" + self.text(node) + b")"
        return self.text(node)
