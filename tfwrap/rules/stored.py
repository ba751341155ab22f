"""Whether the state holds the object that a block is about. Some faults do harm only if it does, others if not."""

from enum import Enum, auto
from functools import lru_cache
from math import prod

from tfwrap.facts.state import Instance, Resource, State
from tfwrap.language.blocks import Block
from tfwrap.language.evaluate import Key, Scope
from tfwrap.language.syntax import Attribute, Index, Node, walk
from tfwrap.language.tree import Module
from tfwrap.objects.address import Address, containers, without_keys
from tfwrap.objects.instances import step_of
from tfwrap.objects.moves import endpoint, route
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
    """Say how much of a block's object is in the state.

    The object is a resource or a module call itself, the `to` of an `import`, or the `from` of `moved` and `removed`.
    """
    address = _address(block, scope)
    state = context.state
    if state is None or address is None:
        return Stored.UNKNOWN
    resources = _resources_at(state, address)
    if not resources:
        return Stored.UNKNOWN if address in _moved_into(context.config.root, state) else Stored.NONE
    wanted = _wanted_keys(context, block, scope)
    module_count = _module_count(context, block, scope)
    if wanted is None or module_count is None:
        return Stored.AT_LEAST_ONE
    complete = [resource for resource in resources if wanted <= _with_implied(resource.keys)]
    if len(complete) >= module_count:
        return Stored.ALL
    if address in _moved_into(context.config.root, state):
        return Stored.AT_LEAST_ONE
    return Stored.SOME if any(wanted & _with_implied(resource.keys) for resource in resources) else Stored.NONE


def kept_objects(context: Context, block: Block, scope: Scope) -> list[Instance] | None:
    """Return a resource's objects, bar those that will go anyway: deposed, or with a key that it has lost.

    None if the state cannot be read, or a `moved` block may bring the objects.
    """
    address = _address(block, scope)
    state = context.state
    if state is None or address is None:
        return None
    wanted = _wanted_keys(context, block, scope)
    wanted = wanted and _with_implied(wanted)
    objects = []
    for resource in _resources_at(state, address):
        for instance in resource.instances:
            if not instance.deposed and (wanted is None or instance.key in wanted):
                objects.append(instance)
    return None if not objects and address in _moved_into(context.config.root, state) else objects


def _address(block: Block, scope: Scope) -> Address | None:
    """Return the address, with no keys, of what a block is about."""
    own = endpoint(block, _ADDRESS_ARGUMENT[block.type]) if block.type in _ADDRESS_ARGUMENT else (step_of(block),)
    calls = [step_of(call) for call, _ in scope.calls()]
    return own and without_keys((*reversed(calls), *own))


def _resources_at(state: State, address: Address) -> list[Resource]:
    """Return those at an address that has no keys, or beneath it if it is a module's."""
    return _by_container(state).get(address, [])


@lru_cache(maxsize=1)
def _by_container(state: State) -> dict[Address, list[Resource]]:
    """List each resource under its own address and each of its modules', all with no keys."""
    found: dict[Address, list[Resource]] = {}
    for resource in state.resources:
        for container in containers(without_keys(resource.address)):
            found.setdefault(container, []).append(resource)
    return found


def _with_implied(keys: set[Key]) -> set[Key]:
    """The binary moves an object by itself between no key and key 0, when `count` is added or taken away."""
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


@lru_cache(maxsize=1)
def _moved_into(root: Module, state: State) -> set[Address]:
    """Return each resource and module, with no keys, that a `moved` block brings an object of the state to."""
    reached: set[Address] = set()
    for resource in state.resources:
        for address in resource.addresses:
            for stop in route(root, address).values():
                reached.update(containers(without_keys(stop)))
    return reached
