"""Matching a trigger's patterns against expressions."""

import re
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

from tfwrap.language.blocks import Block
from tfwrap.language.evaluate import Scope
from tfwrap.language.syntax import (
    For,
    FunctionCall,
    Names,
    Node,
    Object,
    Operation,
    Reference,
    Template,
    traversal,
    walk,
)
from tfwrap.language.values import UNKNOWN, Items, Kind, Members, Value, kind_of, wholly_known
from tfwrap.rules.context import Context
from tfwrap.rules.keys import MARK_KEYS, SHAPE_KEYS, VALUE_KEYS, inner_patterns
from tfwrap.rules.rule import Table, listed

_RESULT_KINDS = {"tolist": Kind.LIST, "toset": Kind.SET, "tomap": Kind.MAP, "tostring": Kind.STRING, "split": Kind.LIST}
_CONTENT_KEYS = ("equals", "matches", "below", "above")


def has_wildcard(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


def glob(patterns: str | Iterable[str], name: str) -> bool:
    """Whether a name matches any of them. `*` stands for any text and `?` for one character."""
    for pattern in listed(patterns):
        if pattern in (name, "*"):
            return True
        if has_wildcard(pattern) and name.startswith(pattern.replace("?", "*").partition("*")[0]):
            expression = re.escape(pattern).replace(r"\*", ".*").replace(r"\?", ".")
            if re.fullmatch(expression, name, re.S):
                return True
    return False


def uses_values(pattern: Table) -> bool:
    """Whether a pattern asks about more than how the expression is written."""
    return not VALUE_KEYS.isdisjoint(pattern) or any(map(uses_values, inner_patterns(pattern)))


def is_about_content(pattern: Table) -> bool:
    """Whether a pattern asks what a literal says, and not just that there is one."""
    return any(key in pattern for key in _CONTENT_KEYS)


class Patterns:
    def __init__(self, context: Context, block_matches: Callable[[Table, Block, Scope], bool]) -> None:
        self.context = context
        self.evaluator = context.evaluator
        self.block_matches = block_matches
        self._leads_to: dict[tuple[int, Names, Scope], bool] = {}

    def match(self, pattern: Table, node: Node, scope: Scope, *, direct: bool = False) -> bool:
        """Whether an expression matches. Unless `direct`, the shape may be that of anything that it stands for."""
        direct = pattern.get("direct", direct)
        if not SHAPE_KEYS.isdisjoint(pattern):
            meanings = [(node, scope)] if direct else self.evaluator.meanings(node, scope)
            if not any(self._has_shape(pattern, meaning, where) for meaning, where in meanings):
                return False
        return all(self._key_holds(key, wanted, node, scope, direct) for key, wanted in pattern.items())

    def _key_holds(self, key: str, wanted: Any, node: Node, scope: Scope, direct: bool) -> bool:
        match key:
            case "type":
                return self._kind(node, scope) in listed(wanted)
            case "contains" if direct:
                return any(self.match(wanted, part, scope, direct=True) for part in walk(node))
            case "contains":
                return self.holds(wanted, node, scope)
            case "not":
                return not self.match(wanted, node, scope, direct=direct)
            case "any":
                return any(self.match(choice, node, scope, direct=direct) for choice in wanted)
        if key in VALUE_KEYS:
            return value_holds(key, wanted, self.evaluator.value(node, scope))
        if key in MARK_KEYS:
            marks = self.context.marks
            return marks.has(key, node, scope) if wanted else marks.lacks(key, node, scope)
        return True  # the shape, which has matched already

    def holds(self, pattern: Table, node: Node, scope: Scope) -> bool:
        """Whether a part of an expression matches, or a part of a definition that it leads to."""
        for part in walk(node):
            if self.match(pattern, part, scope, direct=True) or self.leads_to(pattern, part, scope):
                return True
        return False

    def leads_to(self, pattern: Table, node: Node, scope: Scope) -> bool:
        if not isinstance(node, Reference):
            return False
        key = id(pattern), node.names, scope
        if key not in self._leads_to:
            self._leads_to[key] = False  # which is what a cycle back to it finds
            further = self._next_meaning(node, scope)
            self._leads_to[key] = further is not None and self.holds(pattern, *further)
        return self._leads_to[key]

    def _next_meaning(self, node: Reference, scope: Scope) -> tuple[Node, Scope] | None:
        for meaning in islice(self.evaluator.meanings(node, scope), 1, None):
            return meaning
        whole = self.evaluator.definition(node.names, scope)
        return (whole.argument.expression, whole.scope) if whole else None

    def _has_shape(self, pattern: Table, node: Node, scope: Scope) -> bool:
        if "node" in pattern and node.kind not in listed(pattern["node"]):
            return False
        if "call" in pattern and not (isinstance(node, FunctionCall) and glob(pattern["call"], node.name)):
            return False
        if "operator" in pattern and not (isinstance(node, Operation) and glob(pattern["operator"], node.operator)):
            return False
        if "refers_to" in pattern:
            names = traversal(node)
            if not names or not glob(pattern["refers_to"], ".".join(names)):
                return False
        if "target" in pattern:
            block, _ = scope.folder.target(traversal(node))
            if block is None or not self.block_matches(pattern["target"], block, scope):
                return False
        members = node.named_members() if "members" in pattern and isinstance(node, Object) else {}
        for name, wanted in pattern.get("members", {}).items():
            if name not in members or not self.match(wanted, members[name], scope):
                return False
        return self._parts_match(pattern, node.values if isinstance(node, Object) else node.parts, scope)

    def _parts_match(self, pattern: Table, parts: tuple[Node, ...], scope: Scope) -> bool:
        in_order = pattern.get("args", ())
        if len(in_order) > len(parts):
            return False
        for wanted, part in zip(in_order, parts, strict=False):
            if not self.match(wanted, part, scope):
                return False
        return "any_arg" not in pattern or any(self.match(pattern["any_arg"], part, scope) for part in parts)

    def _kind(self, node: Node, scope: Scope) -> str | None:
        value = self.evaluator.value(node, scope)
        if value is not UNKNOWN and value is not None:
            return kind_of(value)
        for meaning, where in self.evaluator.meanings(node, scope):
            if not isinstance(meaning, Reference):
                return _kind_as_written(meaning)
            declared, rest = where.folder.target(meaning.names)
            if declared and declared.constrains_type:
                return None if rest else declared.type_name
        return None


def _kind_as_written(node: Node) -> Kind | None:
    match node:
        case For():
            return Kind.OBJECT if node.key else Kind.TUPLE
        case Template():
            return Kind.STRING
        case Object():
            return Kind.OBJECT
        case FunctionCall():
            return _RESULT_KINDS.get(node.name)
    return None


def value_holds(key: str, wanted: Any, value: Value) -> bool:
    match key:
        case "equals":
            return kind_of(value) == kind_of(wanted) and bool(value == wanted)
        case "matches":
            return isinstance(value, str) and re.search(wanted, value) is not None
        case "below":
            return kind_of(value) is Kind.NUMBER and bool(value < wanted)
        case "above":
            return kind_of(value) is Kind.NUMBER and bool(value > wanted)
        case "null":
            return value is not UNKNOWN and (value is None) is wanted
        case "empty":
            return isinstance(value, str | Items | Members) and (not value) is wanted
    return wholly_known(value) is wanted
