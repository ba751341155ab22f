"""What expressions stand for in a module tree, and their values where those are plainly known."""

from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple, Protocol

from tfwrap.language.blocks import Argument, Block
from tfwrap.language.syntax import Conditional, Names, Node, Object, Reference
from tfwrap.language.tree import Call, Configuration, Module
from tfwrap.language.values import (
    MAX_ITEMS,
    UNKNOWN,
    Budget,
    Items,
    Kind,
    Members,
    NotKnown,
    Value,
    as_bool,
    as_integer,
    attribute,
)

MAX_SCOPES = 32  # the ways of reaching one module that are each evaluated
_MAX_HOPS = 200  # from a reference to what it stands for
_WORKSPACE = (("terraform", "workspace"), ("terraform", "env"), ("tofu", "workspace"))
Key = int | str | None


class GivenValues(Protocol):
    """The values that a command gives to root variables."""

    def gives(self, name: str) -> bool:
        """Whether a variable is given a value, or may be. This reads no value."""

    def given(self, name: str, *, structured: bool) -> Iterator[Value]:
        """Each value given for a variable, the one that wins first. `structured` ones are HCL, not strings."""

    def workspace(self) -> Value:
        """The name of the selected workspace."""


class Host(Protocol):
    """A program that uses the language with names and functions of its own, as Terragrunt does."""

    def definition(self, names: Names) -> "Definition | None": ...

    def call(self, function: str, arguments: list[Value]) -> Value: ...


class Scope:
    """A module as reached through one chain of calls, which is what gives its variables their values."""

    def __init__(
        self, module: Module, call: Call | None = None, parent: "Scope | None" = None, host: Host | None = None
    ) -> None:
        self.module = module
        self.folder = module.folder
        self.call = call
        self.parent = parent
        self.host = host
        self.whole = self  # differs in the view from one instance of a block
        self.repetition: Mapping[Names, Value] = {}  # each.key, each.value or count.index, in such a view
        self._children: dict[str, Scope] = {}

    def child(self, name: str) -> "Scope | None":
        call = self.module.calls.get(name)
        if call is None or call.module is None:
            return None
        children = self.whole._children
        if name not in children:
            children[name] = Scope(call.module, call, self.whole)
        return children[name]

    def seen_from_instance(self, repetition: Mapping[Names, Value]) -> "Scope":
        view = Scope(self.module, self.call, self.parent)
        view.whole = self.whole
        view.repetition = repetition
        return view

    def calls(self) -> Iterator[tuple[Block, "Scope"]]:
        """The calls that lead here, nearest first, each with the scope it stands in."""
        scope = self
        while scope.call and scope.parent:
            yield scope.call.block, scope.parent
            scope = scope.parent


class Definition(NamedTuple):
    """What gives a local, a variable or a module's output its value."""

    argument: Argument
    scope: Scope  # where that argument stands
    rest: Names  # the reference's names after those of the local, variable or output


class Evaluator:
    def __init__(self, config: Configuration, inputs: GivenValues | None, *, secrets: bool = True) -> None:
        """Without `inputs`, every variable is unknown, as it is to `validate`.

        Without `secrets`, sensitive and ephemeral variables are.
        """
        self.secrets = secrets
        self.config = config
        self.inputs = inputs
        self.root = Scope(config.root)
        self._known: dict[tuple[Scope, Names], Value] = {}
        self._budget = Budget()
        self._repeated_over: dict[tuple[Scope, Block], Value] = {}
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

    def definition(self, names: Names, scope: Scope) -> Definition | None:
        scope = scope.whole
        if scope.host and (found := scope.host.definition(names)):
            return found
        match names:
            case ("local", name, *rest) if name in scope.folder.locals:
                return Definition(scope.folder.locals[name], scope, tuple(rest))
            case ("var", name, *rest):
                return self._variable_definition(name, scope, tuple(rest))
            case ("module", call, name, *rest):
                return _output_definition(scope.child(call), name, tuple(rest))
        return None

    def _variable_definition(self, name: str, scope: Scope, rest: Names) -> Definition | None:
        declared = scope.folder.named("variable", name)
        if self.inputs is None or declared is None:
            return None
        if scope.call and scope.parent and name in scope.call.block.inputs:
            return Definition(scope.call.block.inputs[name], scope.parent, rest)
        if scope.call is None and (self.runs_remotely or self.inputs.gives(name)):
            return None
        default = declared.arguments.get("default")
        return Definition(default, scope, rest) if default else None

    def meanings(self, node: Node, scope: Scope) -> Iterator[tuple[Node, Scope]]:
        """The expression, then each thing that it stands for."""
        wanted: Names = ()  # the attributes that are still to be taken of `node`
        for _ in range(_MAX_HOPS):
            if isinstance(node, Reference) and wanted:
                node = node.with_names(node.names + wanted)
                wanted = ()
            if not wanted:
                yield node, scope
            if isinstance(node, Reference) and (found := self.definition(node.names, scope)):
                node, scope, wanted = found.argument.expression, found.scope, found.rest
            elif isinstance(node, Object) and wanted:
                members = node.named_members()
                if wanted[0] not in members or len(members) < len(node.keys):  # a computed key may replace it
                    return
                node = members[wanted[0]]
                wanted = wanted[1:]
            elif isinstance(node, Conditional) and (holds := self.truth(node.condition, scope)) is not None:
                node = node.branch(holds)
            else:
                return

    def last_meaning(self, node: Node, scope: Scope) -> tuple[Node, Scope]:
        *_, last = self.meanings(node, scope)
        return last

    def keys(self, block: Block, scope: Scope) -> list[Key] | None:
        """A block's instance keys, or None when they are not known."""
        if block.enabled:
            enabled = self.truth(block.enabled.expression, scope)
            if not enabled:
                return None if enabled is None else []
        if block.repetition is None:
            return [None]
        value = self._repetition_value(block, block.repetition, scope)
        if block.repetition.name == "count":
            return _count_keys(value)
        if isinstance(value, Members):
            return [*sorted(value)]
        if not isinstance(value, Items):
            return None
        if block.type == "import" and value.kind in (Kind.TUPLE, Kind.LIST):
            return list(range(len(value)))
        names: list[Key] = [item for item in value if isinstance(item, str)]
        # What may be a set is taken for one, since the binary refuses a list.
        if len(names) == len(value) and (not value or value.kind in (Kind.SET, None)):
            return names
        return None

    def instance(self, scope: Scope, call_name: str, key: Key) -> Scope | None:
        """One instance of a module call, whose arguments see `each` or `count`."""
        call = scope.module.calls.get(call_name)
        if call is None or call.module is None or call.block.repetition is None or key is None:
            return scope.child(call_name)
        return Scope(call.module, call, self.seen_from(call.block, scope, key))

    def seen_from(self, block: Block, scope: Scope, key: Key) -> Scope:
        """The scope as one instance of a block sees it, with `each` or `count`."""
        if block.repetition is None or key is None:
            return scope
        if block.repetition.name == "count":
            return scope.seen_from_instance({("count", "index"): key})
        collection = self._repetition_value(block, block.repetition, scope)
        return scope.seen_from_instance({("each", "key"): key, ("each", "value"): _each_value(collection, key)})

    def _repetition_value(self, block: Block, repetition: Argument, scope: Scope) -> Value:
        if (scope, block) not in self._repeated_over:
            self._repeated_over[scope, block] = self.value(repetition.expression, scope)
        return self._repeated_over[scope, block]

    def truth(self, node: Node, scope: Scope) -> bool | None:
        """A condition's value, or None when it is not known."""
        try:
            return as_bool(self.value(node, scope))
        except NotKnown:
            return None

    def value(self, node: Node, scope: Scope) -> Value:
        self._budget.renew()
        try:
            return self._value(node, scope)
        except RecursionError:  # locals may refer to each other in a chain of any length
            return UNKNOWN

    def _value(self, node: Node, scope: Scope) -> Value:
        from tfwrap.language.calculate import Calculator

        host_call = scope.host.call if scope.host else None
        return Calculator(partial(self._look_up, scope), self._budget, host_call).value(node, {})

    def _look_up(self, scope: Scope, names: Names) -> Value:
        head = names[:3] if names[0] == "module" else names[:2]
        if scope.host and (found := scope.host.definition(names)):
            head = names[: len(names) - len(found.rest)]
        value = scope.repetition[head] if head in scope.repetition else self._named_value(head, scope.whole)
        for name in names[len(head) :]:
            value = attribute(value, name)
        return value

    def _named_value(self, names: Names, scope: Scope) -> Value:
        if (scope, names) not in self._known:
            self._known[scope, names] = UNKNOWN  # which is what a cycle back to it finds
            self._known[scope, names] = self._work_out(names, scope)
        return self._known[scope, names]

    def _work_out(self, names: Names, scope: Scope) -> Value:
        if names in _WORKSPACE and self.inputs and not self.runs_remotely:
            return self.inputs.workspace()
        found = self.definition(names, scope)
        value = self._value(found.argument.expression, found.scope) if found else UNKNOWN
        if found and found.argument.block.type == "output" and "type" in found.argument.block.top.arguments:
            from tfwrap.language.declared_types import converter

            return converter(found.argument.block.top.expression("type"))(value)
        if names[0] == "var" and self.inputs and (declared := scope.folder.named("variable", names[-1])):
            return self._variable(declared, value, scope, self.inputs)
        return value

    def _variable(self, declared: Block, value: Value, scope: Scope, inputs: GivenValues) -> Value:
        """Return a variable's value, converted to its type. `value` is what the caller or the default gives it."""
        from tfwrap.language.declared_types import converter

        if not self.secrets and (declared.is_true("sensitive") or declared.is_true("ephemeral")):
            return UNKNOWN
        if scope.call is None and not self.runs_remotely:
            value = next(inputs.given(declared.name, structured=declared.takes_structure), value)
        if value is None and declared.literal("nullable") in (False, "false"):
            default = declared.expression("default")
            value = self._value(default, scope) if default else UNKNOWN
        return converter(declared.expression("type"))(value)


def _output_definition(child: Scope | None, name: str, rest: Names) -> Definition | None:
    if child is None or child.call is None or child.call.block.repetition or child.call.block.enabled:
        return None
    output = child.folder.named("output", name)
    if output is None or "value" not in output.arguments:
        return None
    return Definition(output.arguments["value"], child, rest)


def _count_keys(value: Value) -> list[Key] | None:
    try:
        count = as_integer(value)
    except NotKnown:
        return None
    return list(range(count)) if 0 <= count <= MAX_ITEMS else None


def _each_value(collection: Value, key: int | str) -> Value:
    if isinstance(collection, Members) and isinstance(key, str):
        return collection.get(key, UNKNOWN)
    if not isinstance(collection, Items):
        return UNKNOWN
    return collection[key] if isinstance(key, int) else key
