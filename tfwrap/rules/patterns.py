"""Matching a trigger's patterns against expressions."""

import re
from collections.abc import Callable
from itertools import islice
from typing import Any

from tfwrap.language import values
from tfwrap.language.blocks import Block
from tfwrap.language.evaluate import Scope
from tfwrap.language.syntax import Node, traversal, walk
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Table, listed

SHAPE_KEYS = frozenset(("node", "call", "operator", "args", "any_arg", "refers_to", "target"))
_VALUE_TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "equals": lambda value, wanted: values.kind_of(value) == values.kind_of(wanted) and value == wanted,
    "matches": lambda value, wanted: isinstance(value, str) and re.search(wanted, value) is not None,
    "below": lambda value, wanted: values.kind_of(value) == "number" and value < wanted,
    "above": lambda value, wanted: values.kind_of(value) == "number" and value > wanted,
    "null": lambda value, wanted: value is not values.UNKNOWN and (value is None) == wanted,
    "empty": lambda value, wanted: isinstance(value, str | list | dict) and (not value) == wanted,
    "known": lambda value, wanted: values.wholly_known(value) == wanted,
}
_RESULT_TYPES = {"tolist": "list", "toset": "set", "tomap": "map", "tostring": "string", "split": "list"}


def glob(patterns: Any, name: str) -> bool:
    for pattern in listed(patterns):
        if "*" not in pattern and "?" not in pattern:
            if name == pattern:
                return True
        elif pattern == "*" or re.fullmatch(re.escape(pattern).replace(r"\*", ".*").replace(r"\?", "."), name, re.S):
            return True
    return False


def uses_values(pattern: Table) -> bool:
    """Whether a pattern asks about more than how the expression is written."""
    inner = [item for key in ("args", "any", "any_arg", "contains", "not") for item in listed(pattern.get(key, []))]
    return bool(pattern.keys() & {*_VALUE_TESTS, "type"}) or any(map(uses_values, inner))


class Patterns:
    def __init__(self, context: Context, block_matches: Callable[[Table, Block, Scope], bool]) -> None:
        self.context = context
        self.evaluator = context.evaluator
        self.block_matches = block_matches
        self._led: dict[tuple[int, tuple[str, ...], Scope], bool] = {}

    def match(self, pattern: Table, node: Node, scope: Scope, *, direct: bool = False) -> bool:
        direct = pattern.get("direct", direct)
        if not SHAPE_KEYS.isdisjoint(pattern):
            meanings = [(node, scope)] if direct else self.evaluator.meanings(node, scope)
            if not any(self._shape(pattern, *meaning) for meaning in meanings):
                return False
        for key, wanted in pattern.items():
            if key in _VALUE_TESTS:
                holds = _VALUE_TESTS[key](self.evaluator.value(node, scope), wanted)
            elif key == "type":
                holds = self._type(node, scope) in listed(wanted)
            elif key in ("sensitive", "ephemeral", "computed"):
                holds = self.context.marks.has(key, node, scope) == wanted
            elif key == "contains":
                written = (self.match(wanted, part, scope, direct=True) for part in walk(node))
                holds = any(written) if direct else self.holds(wanted, node, scope)
            elif key == "not":
                holds = not self.match(wanted, node, scope, direct=direct)
            else:
                holds = key != "any" or any(self.match(each, node, scope, direct=direct) for each in wanted)
            if not holds:
                return False
        return True

    def holds(self, pattern: Table, node: Node, scope: Scope) -> bool:
        """Whether a part of an expression matches, or a part of a definition that it leads to."""
        return any(
            self.match(pattern, part, scope, direct=True) or self.leads_to(pattern, part, scope) for part in walk(node)
        )

    def leads_to(self, pattern: Table, node: Node, scope: Scope) -> bool:
        if node.kind != "reference":
            return False
        key = id(pattern), node.value, scope
        if key not in self._led:
            self._led[key] = False  # which is what a cycle back to it finds
            further = next(islice(self.evaluator.meanings(node, scope), 1, None), None)
            if further is None and (whole := self.evaluator.definition(node.value, scope)):
                further = whole[0].expression, whole[1]
            self._led[key] = further is not None and self.holds(pattern, *further)
        return self._led[key]

    def _shape(self, pattern: Table, node: Node, scope: Scope) -> bool:
        if "node" in pattern and node.kind not in listed(pattern["node"]):
            return False
        for key, kind in (("call", "call"), ("operator", "operation")):
            if key in pattern and not (node.kind == kind and glob(pattern[key], node.value)):
                return False
        if "refers_to" in pattern and not ((names := traversal(node)) and glob(pattern["refers_to"], ".".join(names))):
            return False
        if "target" in pattern:
            block = scope.folder.target(traversal(node))[0]
            if block is None or not self.block_matches(pattern["target"], block, scope):
                return False
        parts = node.parts[1::2] if node.kind == "object" else node.parts
        wanted = pattern.get("args", ())
        if len(wanted) > len(parts) or not all(self.match(*pair, scope) for pair in zip(wanted, parts, strict=False)):
            return False
        return "any_arg" not in pattern or any(self.match(pattern["any_arg"], part, scope) for part in parts)

    def _type(self, node: Node, scope: Scope) -> str | None:
        value = self.evaluator.value(node, scope)
        if value is not values.UNKNOWN and value is not None:
            return values.kind_of(value)
        for meaning, where in self.evaluator.meanings(node, scope):
            if meaning.kind == "reference" and meaning.value[0] == "var":
                declared, rest = where.folder.target(meaning.value)
                if declared and declared.constrains_type:
                    written = re.match(rb'"?(\w*)', declared.arguments["type"].text)
                    return written[1].decode() if written and not rest else None
            elif meaning.kind == "for":
                return "tuple" if meaning.value[2] == "tuple" else "object"
            elif meaning.kind != "reference":
                called = _RESULT_TYPES.get(meaning.value) if meaning.kind == "call" else None
                return {"template": "string", "object": "object"}.get(meaning.kind, called)
        return None
