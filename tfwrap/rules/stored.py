"""Whether the state holds the object that a block is about. Some faults do harm only if it does, others if not."""

from collections.abc import Iterator
from enum import Enum, auto
from math import prod

from tfwrap.facts.state import Instance, Resource, State
from tfwrap.language.blocks import Block
from tfwrap.language.evaluate import Key, Scope
from tfwrap.language.syntax import Attribute, Index, Names, Node, walk
from tfwrap.rules.context import Context

_ADDRESS_ARGUMENT = {"import": "to", "moved": "from", "removed": "from"}


class Stored(Enum):
    """How many of the object's instances the state holds."""

    ALL = auto()
    SOME = auto()  # and certainly not all
    AT_LEAST_ONE = auto()
    NONE = auto()
    UNKNOWN = auto()

    @property
    def has_any(self) -> bool | None:
        return None if self is Stored.UNKNOWN else self is not Stored.NONE

    @property
    def lacks_any(self) -> bool | None:
        return None if self in (Stored.UNKNOWN, Stored.AT_LEAST_ONE) else self is not Stored.ALL


def stored(context: Context, block: Block, scope: Scope) -> Stored:
    """For a resource or a module call, itself; for an `import`, its `to`; for `moved` and `removed`, their `from`."""
    address = _calls_to(scope) + _own_address(block)
    state = context.state
    if state is None:
        return Stored.UNKNOWN
    resources = list(resources_at(state, address))
    if not resources:
        return Stored.UNKNOWN if _may_be_moved_in(context, state, block, address) else Stored.NONE
    wanted = _wanted_keys(context, block, scope)
    module_count = _module_count(context, block, scope)
    if wanted is None or module_count is None:
        return Stored.AT_LEAST_ONE
    complete = [resource for resource in resources if wanted <= _keys_in(resource)]
    if len(complete) >= module_count:
        return Stored.ALL
    if _may_be_moved_in(context, state, block, address):
        return Stored.AT_LEAST_ONE
    return Stored.SOME if any(wanted & _keys_in(resource) for resource in resources) else Stored.NONE


def kept_objects(context: Context, block: Block, scope: Scope) -> list[Instance] | None:
    """Return a resource's objects, bar those that will go anyway: tainted, deposed, or with a key that it has lost.

    None if the state cannot be read, or a `moved` block may bring the objects.
    """
    address = _calls_to(scope) + _own_address(block)
    state = context.state
    if state is None:
        return None
    wanted = _wanted_keys(context, block, scope)
    if wanted and wanted & {None, 0}:
        wanted |= {None, 0}
    objects = []
    for resource in resources_at(state, address):
        for instance in resource.instances:
            if not instance.deposed and not instance.status and (wanted is None or instance.key in wanted):
                objects.append(instance)
    return None if not objects and _may_be_moved_in(context, state, block, address) else objects


def resources_at(state: State, address: Names) -> Iterator[Resource]:
    """Those at an address that has no keys, or beneath it if it is a module's."""
    for resource in state.resources:
        if address_of(resource)[: len(address)] == address:
            yield resource


def address_of(resource: Resource) -> Names:
    names: list[str] = []
    for call in resource.calls:
        names += ["module", call]
    if resource.mode == "data":
        names.append("data")
    return (*names, resource.type, resource.name)


def _calls_to(scope: Scope) -> Names:
    names: Names = ()
    for call, _ in scope.calls():
        names = ("module", call.name, *names)
    return names


def _own_address(block: Block) -> Names:
    if block.type in _ADDRESS_ARGUMENT:
        return block.names(_ADDRESS_ARGUMENT[block.type])
    return block.labels if block.type == "resource" else (block.type, *block.labels)


def _keys_in(resource: Resource) -> set[Key]:
    """The binary moves an object by itself between no key and key 0, when `count` is added or taken away."""
    keys = {instance.key for instance in resource.instances if not instance.deposed}
    return keys | {None, 0} if keys & {None, 0} else keys


def _wanted_keys(context: Context, block: Block, scope: Scope) -> set[Key] | None:
    """The instance keys that the block names in each instance of its module. None if we cannot tell."""
    if block.type in ("resource", "data"):
        keys = context.evaluator.keys(block, scope)
        return None if keys is None else set(keys)
    target = block.expression("to") if block.type == "import" else None
    if target is None or _has_module_key(target):
        return None
    if not isinstance(target, Index):
        return {None}
    instance_keys = context.evaluator.keys(block, scope)
    if instance_keys is None:
        return None
    wanted: set[Key] = set()
    for each in instance_keys:
        key = context.evaluator.value(target.key, context.evaluator.seen_from(block, scope, each))
        if not isinstance(key, int | str):
            return None
        wanted.add(key)
    return wanted


def _has_module_key(address: Node) -> bool:
    return any(isinstance(node, Attribute) for node in walk(address))


def _module_count(context: Context, block: Block, scope: Scope) -> int | None:
    counts = [context.evaluator.keys(call, caller) for call, caller in scope.calls()]
    if None in counts:
        return None
    return prod(len(keys or ()) for keys in counts)


def _may_be_moved_in(context: Context, state: State, block: Block, address: Names) -> bool:
    """A `moved` block may bring an object from elsewhere in the state before anything else happens."""
    if not state.resources:
        return False
    for folder in context.config.folders:
        for moved in folder.of("moved"):
            if moved is not block and _is_within(moved.names("to"), address):
                return True
    return False


def _is_within(part: Names, whole: Names) -> bool:
    return any(whole[start : start + len(part)] == part for start in range(len(whole)))
