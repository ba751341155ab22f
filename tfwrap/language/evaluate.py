"""What expressions stand for, and their values where those are plainly known."""

import operator
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import Any

from tfwrap.language import values
from tfwrap.language.blocks import Argument, Block
from tfwrap.language.given import GivenValues
from tfwrap.language.syntax import Node, Reference
from tfwrap.language.tree import Call, Configuration, Module
from tfwrap.language.values import UNKNOWN, Items, Members, NotKnown, as_bool, as_number, as_string

MAX_SCOPES = 32  # the ways of reaching one module that are each evaluated
_MAX_STEPS = 200_000  # for one value
_MAX_HOPS = 200
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}
Bindings = Mapping[str, Any]
Key = int | str | None


class Scope:
    """A module as reached through one chain of calls, which is what gives its variables their values."""

    def __init__(self, module: Module, call: Call | None = None, parent: "Scope | None" = None) -> None:
        self.module = module
        self.folder = module.folder
        self.call = call
        self.parent = parent
        self._children: dict[str, Scope] = {}

    def child(self, name: str) -> "Scope | None":
        call = self.module.calls.get(name)
        if call is None or call.module is None:
            return None
        if name not in self._children:
            self._children[name] = Scope(call.module, call, self)
        return self._children[name]

    def calls(self) -> Iterator[tuple[Block, "Scope"]]:
        """The calls that lead here, nearest first, each with the scope it stands in."""
        scope = self
        while scope.call and scope.parent:
            yield scope.call.block, scope.parent
            scope = scope.parent


class Evaluator:
    def __init__(self, config: Configuration, inputs: GivenValues | None, *, secrets: bool = True) -> None:
        """Without `inputs`, every variable is unknown, as it is to `validate`.

        Without `secrets`, sensitive and ephemeral variables are.
        """
        self.secrets = secrets
        self.config = config
        self.inputs = inputs
        self.root = Scope(config.root)
        self._known: dict[tuple[Scope, tuple[str, ...]], Any] = {}
        self._steps = 0
        storage = config.root.folder.storage
        # There a workspace may have variables of its own, and runs a release of its own.
        self.runs_remotely = storage is not None and (storage.type == "cloud" or storage.name == "remote")

    @cached_property
    def scopes(self) -> dict[Module, list[Scope]]:
        found = {self.config.root: [self.root]}
        for module in self.config.modules[1:]:
            ways = (scope.child(call.block.name) for call in module.callers for scope in found[call.caller])
            found[module] = list(islice(filter(None, ways), MAX_SCOPES))
        return found

    def definition(self, names: tuple[str, ...], scope: Scope) -> tuple[Argument, Scope, tuple[str, ...]] | None:
        """The argument that gives a local, a variable or a module's output its value, and the names left over."""
        argument = None
        match names:
            case ("local", name, *rest):
                argument = scope.folder.locals.get(name)
            case ("var", name, *rest) if self.inputs and (declared := scope.folder.named("variable", name)):
                if scope.call and scope.parent and name in scope.call.block.arguments:
                    argument, scope = scope.call.block.arguments[name], scope.parent
                elif scope.call or not (self.runs_remotely or list(self.inputs.given(name, structured=False))):
                    argument = declared.arguments.get("default")
            case ("module", call, name, *rest) if (child := scope.child(call)) and child.call:
                if not child.call.block.repetition and (output := child.folder.named("output", name)):
                    argument, scope = output.arguments.get("value"), child
        return (argument, scope, tuple(rest)) if argument else None

    def meanings(self, node: Node, scope: Scope) -> Iterator[tuple[Node, Scope]]:
        """The expression, then each thing that it stands for."""
        names: tuple[str, ...] = ()
        for _ in range(_MAX_HOPS):
            if node.kind == "reference":
                node, names = Reference(node.span, node.value + names), ()
            if not names:
                yield node, scope
            if node.kind == "reference" and (found := self.definition(node.value, scope)):
                node, scope, names = found[0].expression, found[1], found[2]
            elif node.kind == "object" and names:
                members = dict(zip((key.value for key in node.parts[::2]), node.parts[1::2], strict=True))
                if names[0] not in members or any(key.kind != "literal" for key in node.parts[::2]):
                    return
                node, names = members[names[0]], names[1:]
            elif node.kind == "conditional" and isinstance(taken := self.value(node.parts[0], scope), bool):
                node = node.parts[1 if taken else 2]
            else:
                return

    def keys(self, block: Block, scope: Scope) -> list[Key] | None:
        """A block's instance keys, or None when they are not known."""
        if (argument := block.repetition) is None:
            return [None]
        value = self.value(argument.expression, scope)
        if argument.name == "count":
            try:
                count = as_number(value)
            except (NotKnown, ValueError):
                return None
            return list(range(count)) if isinstance(count, int) and 0 <= count <= values.MAX_ITEMS else None
        if isinstance(value, Members):
            return [*sorted(value)]
        if isinstance(value, Items) and (not value or value.kind == "set" or block.type == "import"):
            return list(value) if block.type == "import" or all(isinstance(key, str) for key in value) else None
        return None

    def value(self, node: Node, scope: Scope) -> Any:
        self._steps = 0
        try:
            return self._value(node, scope, {})
        except RecursionError:
            return UNKNOWN

    def _value(self, node: Node, scope: Scope, bound: Bindings) -> Any:
        if node.kind == "literal":
            return node.value
        self._steps += 1
        if self._steps > _MAX_STEPS:
            return UNKNOWN
        try:
            result = self._evaluate(node, scope, bound)
        except (NotKnown, ValueError, TypeError, LookupError, AttributeError, OverflowError):
            return UNKNOWN  # whatever the binary would reject, we do not know
        return UNKNOWN if isinstance(result, str | Items | Members) and len(result) > values.MAX_ITEMS else result

    def _evaluate(self, node: Node, scope: Scope, bound: Bindings) -> Any:
        match node.kind:
            case "symbol":
                return bound[node.value]
            case "reference":
                return self._reference(node.value, scope)
            case "for":
                return self._loop(node, scope, bound)
            case "call" if node.value not in values.FUNCTIONS:
                return UNKNOWN
        parts = [self._value(part, scope, bound) for part in node.parts]
        match node.kind:
            case "tuple":
                return Items("tuple", parts)
            case "object":
                return Members("object", zip(map(as_string, parts[::2]), parts[1::2], strict=True))
            case "template" if node.value:
                return "".join(map(as_string, parts))
            case "attribute":
                return values.as_members(parts[0])[node.value]
            case "index" if isinstance(parts[0], Members):
                return parts[0][as_string(parts[1])]
            case "index" if values.as_items(parts[0]).kind != "set" and as_number(parts[1]) >= 0:
                return parts[0][as_number(parts[1])]
            case "call" if not any(part.kind == "spread" for part in node.parts):
                return values.FUNCTIONS[node.value](*parts)
            case "conditional":
                return _choose(*parts)
            case "operation":
                return _operate(node.value, parts)
        return UNKNOWN

    def _reference(self, names: tuple[str, ...], scope: Scope) -> Any:
        head = names[: 3 if names[0] == "module" else 2]
        if (scope, head) not in self._known:
            self._known[scope, head] = UNKNOWN  # which is what a cycle back to it finds
            found = self.definition(head, scope)
            value = self._value(found[0].expression, found[1], {}) if found else UNKNOWN
            if head[0] == "var" and self.inputs and (declared := scope.folder.named("variable", head[1])):
                value = self._variable(declared, value, scope, self.inputs)
            self._known[scope, head] = value
        value = self._known[scope, head]
        for name in names[len(head) :]:
            value = values.as_members(value)[name]
        return value

    def _variable(self, declared: Block, value: Any, scope: Scope, inputs: GivenValues) -> Any:
        if not self.secrets and any(declared.literal(mark) is True for mark in ("sensitive", "ephemeral")):
            return UNKNOWN
        type_ = declared.arguments["type"].expression if "type" in declared.arguments else None
        if scope.call is None and not self.runs_remotely:
            structured = type_ is not None and _type_name(type_) not in ("string", "number", "bool")
            value = next(inputs.given(declared.name, structured=structured), value)
        if value is None and declared.literal("nullable") is False:
            value = self._value(declared.arguments["default"].expression, scope, {})
        return value if type_ is None else self._convert(value, type_, scope)

    def _convert(self, value: Any, type_: Node, scope: Scope) -> Any:
        name = _type_name(type_)
        if value is None or value is UNKNOWN or name == "any":
            return value
        if name in ("string", "number", "bool"):
            return {"string": as_string, "number": as_number, "bool": as_bool}[name](value)
        element = type_.parts[0] if type_.parts else Reference(type_.span, ("any",))
        if name in ("list", "set"):
            items = Items("list", (self._convert(item, element, scope) for item in values.as_items(value)))
            return values.FUNCTIONS[f"to{name}"](items)
        if name == "map":
            members = values.as_members(value).items()
            converted = Members("map", ((key, self._convert(item, element, scope)) for key, item in members))
            return values.FUNCTIONS["tomap"](converted)
        if name == "tuple":
            pairs = zip(values.as_items(value), element.parts, strict=True)
            return Items("tuple", (self._convert(item, wanted, scope) for item, wanted in pairs))
        if name != "object":
            return UNKNOWN
        result = Members("object")
        for key, wanted in zip(element.parts[::2], element.parts[1::2], strict=True):
            member = values.as_members(value).get(key.value)
            if _type_name(wanted) == "optional":
                wanted, *default = wanted.parts
                member = self._value(default[0], scope, {}) if member is None and default else member
            result[key.value] = self._convert(member, wanted, scope)
        return result

    def _loop(self, node: Node, scope: Scope, bound: Bindings) -> Any:
        key_name, value_name, form = node.value
        source = self._value(node.parts[0], scope, bound)
        if isinstance(source, Members):
            pairs: list[tuple[Any, Any]] = [(key, source[key]) for key in sorted(source)]
        elif values.as_items(source).kind or not key_name:
            pairs = [(item if source.kind == "set" else index, item) for index, item in enumerate(source)]
        else:
            return UNKNOWN
        results = []
        for key, item in pairs:
            inner = {**bound, key_name: key, value_name: item}
            if as_bool(self._value(node.parts[1], scope, inner)):
                results.append([self._value(part, scope, inner) for part in node.parts[2:]])
            self._steps += 1
            if self._steps > _MAX_STEPS:
                return UNKNOWN
        if form == "tuple":
            return Items("tuple", (result[0] for result in results))
        return Members("object", ((as_string(key), UNKNOWN if form == "groups" else item) for item, key in results))


def _type_name(type_: Node) -> str:
    """0.11 quotes its types, which makes them literals."""
    return str(type_.value[0] if type_.kind == "reference" else type_.value)


def _choose(condition: Any, first: Any, second: Any) -> Any:
    """The result takes a type that suits both branches, so the one not taken can change it."""
    taken, other = (first, second) if as_bool(condition) else (second, first)
    if other is None:
        return taken
    if isinstance(taken, Items):
        if taken.kind == "set" and isinstance(other, Items) and other.kind != "list":
            return taken
        if isinstance(other, Items) and other.kind == "set" and taken.kind == "tuple":
            return values.to_set(taken)
        same = isinstance(other, Items) and other.kind == taken.kind and len(other) == len(taken)
        return Items(taken.kind if same or taken.kind == "set" else None, taken)
    if isinstance(taken, Members):
        return Members(None, taken.items())
    if other is UNKNOWN and not isinstance(taken, str | None):
        return UNKNOWN
    return as_string(taken) if isinstance(other, str) and taken is not None else taken


def _operate(symbol: str, operands: list[Any]) -> Any:
    if symbol == "!":
        return not as_bool(operands[0])
    if symbol in ("==", "!="):
        return values.equal(*operands) == (symbol == "==")
    if symbol in ("&&", "||"):
        return (all if symbol == "&&" else any)([as_bool(operand) for operand in operands])
    numbers = [as_number(operand) for operand in operands]
    if len(numbers) == 1:
        symbol, numbers = "*", [-1, *numbers]
    if symbol == "*" and min(numbers) < 0 == max(numbers):
        return UNKNOWN  # the binary has a negative zero, which as a string is "-0"
    return _ARITHMETIC[symbol](*numbers)
