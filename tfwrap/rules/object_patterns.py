"""The trigger key `stored`: what a resource's objects hold in the state."""

from collections.abc import Iterator
from enum import Enum
from typing import Any

from tfwrap.facts.state import Instance
from tfwrap.language.blocks import Block
from tfwrap.language.evaluate import Scope
from tfwrap.language.syntax import Literal, Node, Tuple, traversal
from tfwrap.language.values import Items, Members, Value, from_plain, wholly_known
from tfwrap.rules import reach
from tfwrap.rules.context import Context
from tfwrap.rules.patterns import glob, value_holds
from tfwrap.rules.rule import Table, listed
from tfwrap.rules.stored import kept_objects


class _Missing(Enum):
    MISSING = "missing"


def holds_object(context: Context, spec: Table, block: Block, scope: Scope) -> bool | None:
    """True if the state has an object of this resource that matches the trigger's `stored`. None if we cannot tell."""
    if block.type != "resource":
        return False
    wanted = spec["stored"]
    objects = kept_objects(context, block, scope)
    if objects is None:
        return None
    answer = reach.any_of(_Stored(context, block, scope, each).matches(wanted) for each in objects)
    asked_about = [path.partition(".")[0] for path in wanted.get("attributes", ())]
    if answer and _ignores_changes(block, [*asked_about, *listed(spec.get("argument", ()))]):
        return None
    return answer


def _ignores_changes(resource: Block, names: list[str]) -> bool:
    setting = resource.lifecycle_setting("ignore_changes")
    if setting is None:
        return False
    if not isinstance(setting.expression, Tuple):
        return True  # `all`
    for item in setting.expression.items:
        path = str(item.value).split(".") if isinstance(item, Literal) else traversal(item)
        if not path or path[0] == "*" or glob(names, path[0]):
            return True
    return False


class _Stored:
    """One object, beside the block that describes it."""

    def __init__(self, context: Context, block: Block, scope: Scope, instance: Instance) -> None:
        self._evaluator = context.evaluator
        self._block = block
        self._scope = scope
        self._instance = instance

    def matches(self, wanted: Table) -> bool | None:
        answers: list[bool | None] = [bool(self._instance.status) is wanted.get("tainted", False)]
        if "schema_version" in wanted:
            answers.append(self._fits(wanted["schema_version"], self._instance.raw.get("schema_version", 0), ""))
        parts = {"attributes": self._instance.attributes, "identity": self._instance.raw.get("identity")}
        for name, part in parts.items():
            for path, pattern in wanted.get(name, {}).items():
                answers.append(reach.any_of(self._fits(pattern, value, path) for value in _at(part, path.split("."))))
        return reach.all_of(answers)

    def _fits(self, pattern: Table, stored: Any, path: str) -> bool | None:
        return reach.all_of(self._key_holds(key, wanted, stored, path) for key, wanted in pattern.items())

    def _key_holds(self, key: str, wanted: Any, stored: Any, path: str) -> bool | None:
        value = None if stored is _Missing.MISSING else from_plain(stored)
        match key:
            case "absent":
                return (stored is _Missing.MISSING) is wanted
            case "any":
                return reach.any_of(self._fits(choice, stored, path) for choice in wanted)
            case "contains":
                return reach.any_of(self._fits(wanted, member, "") for member in _at(stored, ["*"]))
            case "not":
                fits = self._fits(wanted, stored, path)
                return None if fits is None else not fits
            case "changed":
                differs = self._differs(path, value)
                return None if differs is None else differs is wanted
        return value_holds(key, wanted, value)

    def _differs(self, path: str, stored: Value) -> bool | None:
        """True if the block gives this argument another value. One that it does not set is the provider's to choose."""
        expression = _expression_at(self._block, path.split("."))
        if expression is None:
            return False
        keys = self._evaluator.keys(self._block, self._scope)
        if not keys:
            return None
        key = self._instance.key if self._instance.key in keys else keys[0]  # `count` was added or taken away
        configured = self._evaluator.value(expression, self._evaluator.seen_from(self._block, self._scope, key))
        if not wholly_known(configured):
            return None
        return configured is not None and _converted(configured) != _converted(stored)


def _expression_at(block: Block, path: list[str]) -> Node | None:
    """Return the argument at a path such as `spec.0.replicas`."""
    match path:
        case [name]:
            return block.expression(name)
        case [block_type, index, *rest] if index.isdecimal() and int(index) < len(block.children(block_type)):
            return _expression_at(block.children(block_type)[int(index)], rest)
    return None


def _converted(value: Value) -> object:
    """Return a value in a form that storing would not change: 1 may become "1", a list a set, and `{}` null."""
    if value is None:
        return None
    if isinstance(value, Members):
        return {name: _converted(member) for name, member in value.items() if member is not None} or None
    if isinstance(value, Items):
        return sorted(repr(_converted(item)) for item in value) or None
    return str(value).lower() if isinstance(value, bool) else str(value)


def _at(value: Any, path: list[str]) -> Iterator[Any]:
    """Yield the values at a path, in which `*` is every member or item. A missing one is yielded as missing."""
    if not path:
        yield value
        return
    step, *rest = path
    members = dict(enumerate(value)) if isinstance(value, list) else value if isinstance(value, dict) else {}
    by_name = {str(name): member for name, member in members.items()}
    for member in by_name.values() if step == "*" else [by_name.get(step, _Missing.MISSING)]:
        yield from _at(member, rest)
