"""Where a plan will move the objects in the state, by `moved` blocks and by adding or removing `count`."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from tfwrap.language.blocks import Block
from tfwrap.language.literals import normalized
from tfwrap.language.syntax import Attribute, Index, Literal, Node, Reference
from tfwrap.language.tree import Module
from tfwrap.objects.address import Address, Dialect, Key, Part, Step, from_parts, with_key

_MAX_CHAIN = 100


class Statement(NamedTuple):
    """A `moved` block, with addresses that start at the root."""

    source: Address
    destination: Address

    @property
    def moves_every_instance(self) -> bool:
        return self.source[-1].key is None and self.destination[-1].key is None

    def applied(self, address: Address) -> Address | None:
        depth = len(self.source)
        start, rest = address[:depth], address[depth:]
        if start == self.source:
            return (*self.destination, *rest)
        if self.moves_every_instance and with_key(start, None) == self.source:
            return (*with_key(self.destination, start[-1].key), *rest)
        return None


class Moves:
    """Where a plan will move each of these objects."""

    def __init__(self, root: Module, stored: list[Address]) -> None:
        self._root = root
        self._stored = stored
        self.destinations: dict[Address, Address] = {}  # of each object that will move
        self.contested: list[Address] = []  # those whose destination may be taken, which makes the binary leave them
        for address in stored:
            self._place(address)

    def after(self, address: Address) -> Address:
        return self.destinations.get(address, address)

    def _place(self, address: Address) -> None:
        stops = route(self._root, address)
        if any(map(self._is_taken, stops)):
            self.contested.append(address)
        *_, destination = stops.values() or [self._implied(address)]
        if destination != address:
            self.destinations[address] = destination

    def _is_taken(self, statement: Statement) -> bool:
        if statement.moves_every_instance:
            return statement.destination in self._occupied_wholes
        return statement.destination in self._occupied_instances

    @cached_property
    def _occupied_instances(self) -> set[Address]:
        """Each instance of a resource or a module that holds an object."""
        return {address[:depth] for address in self._stored for depth in range(1, len(address) + 1)}

    @cached_property
    def _occupied_wholes(self) -> set[Address]:
        return {with_key(address, None) for address in self._occupied_instances}

    def _implied(self, address: Address) -> Address:
        destination = with_key(address, implied_key(declaration(self._root, address), address[-1].key))
        if destination == address or is_mentioned(self._root, address):
            return address
        return address if self._is_taken(Statement(address, destination)) else destination


def implied_key(block: Block | None, key: Key) -> Key:
    """Return the key that the binary gives by itself: 0 where `count` was added, and none where it was taken away."""
    if block and key is None and "count" in block.arguments:
        return 0
    if block and key == 0 and block.repetition is None:
        return None
    return key


def route(root: Module, address: Address) -> dict[Statement, Address]:
    """Return each `moved` block that would move an object at this address, in turn, with where it leaves it."""
    stops: dict[Statement, Address] = {}  # each only once, as a module may be moved into a child of its own name
    while len(stops) < _MAX_CHAIN:
        for statement in _statements_about(root, address):
            moved = statement.applied(address)
            if moved is not None and statement not in stops:
                address = stops[statement] = moved
                break
        else:
            break
    return stops


def is_mentioned(root: Module, address: Address) -> bool:
    """True if a `moved` block names this resource or call, at either end. That turns its implied move off."""
    for depth, module in enumerate(modules_along(root, address)):
        relative = with_key(address[depth:], None)
        for statements in _written_in(module).values():
            if any(with_key(end, None) == relative for statement in statements for end in statement):
                return True
    return False


def _statements_about(root: Module, address: Address) -> Iterator[Statement]:
    """Yield those whose source starts as this address does, in each module on the way to it."""
    for depth, module in enumerate(modules_along(root, address)):
        prefix = address[:depth]
        for statement in _written_in(module).get(address[depth].at(None), ()):
            yield Statement((*prefix, *statement.source), (*prefix, *statement.destination))


@lru_cache(maxsize=1024)
def _written_in(module: Module) -> dict[Step, list[Statement]]:
    by_start: dict[Step, list[Statement]] = {}
    for block in module.folder.of("moved"):
        source, destination = endpoint(block, "from"), endpoint(block, "to")
        if source and destination:
            by_start.setdefault(source[0].at(None), []).append(Statement(source, destination))
    return by_start


def modules_along(root: Module, address: Address) -> Iterator[Module]:
    """The module that each step stands in, for as long as the configuration has it."""
    module: Module | None = root
    for step in address:
        if module is None:
            return
        yield module
        call = module.calls.get(step.name)
        module = call.module if call else None


def declaration(root: Module, address: Address | None) -> Block | None:
    """The block that declares an address, whatever its keys."""
    modules = list(modules_along(root, address or ()))
    if not address or len(modules) < len(address):
        return None
    return modules[-1].folder.named(address[-1].kind, *address[-1].name.split("."))


def missing_call(root: Module, address: Address | None) -> tuple[Module, Address] | None:
    """Find the first undeclared call on the way to a resource. Return the module that lacks it, and the rest."""
    if address is None or address[-1].kind == "module":
        return None
    for depth, module in enumerate(modules_along(root, address[:-1])):
        if module.folder.problems:
            return None
        if address[depth].name not in module.calls:
            return module, address[depth:]
    return None


def endpoint(block: Block, argument: str) -> Address | None:
    """The address in `from` or `to`. Keys that have to be evaluated, as in an import with for_each, are left out."""
    if argument not in block.arguments:
        return None
    node = block.arguments[argument].expression
    backwards: list[Part] = []
    key: Key = None
    while isinstance(node, Attribute | Index):
        if isinstance(node, Attribute):
            backwards.append(Part(node.name, key))
            key = None
        else:
            key = _literal_key(node.key)
        node = node.source
    if not isinstance(node, Reference):
        return None
    *names, last = node.names
    return from_parts([*map(Part, names), Part(last, key), *reversed(backwards)], Dialect())


def _literal_key(node: Node) -> Key:
    if not isinstance(node, Literal):
        return None
    if isinstance(node.value, str):
        return normalized(node.value)
    return node.value if isinstance(node.value, int) else None
