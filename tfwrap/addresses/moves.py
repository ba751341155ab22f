"""Where a plan will move the objects in the state, by `moved` blocks and by adding or removing `count`."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from tfwrap.addresses.grammar import Address, Dialect, Key, Part, from_parts, with_key
from tfwrap.language.blocks import Block
from tfwrap.language.literals import normalized
from tfwrap.language.syntax import Attribute, Index, Literal, Node, Reference
from tfwrap.language.tree import Module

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


class _Route(NamedTuple):
    statements: list[Statement]
    end: Address


class Moves:
    def __init__(self, root: Module, stored: list[Address]) -> None:
        self._root = root
        self._stored = stored
        self._written: dict[Module, dict[Address, list[Statement]]] = {}
        self.destinations: dict[Address, Address] = {}  # of each object that will move
        self.contested: list[Address] = []  # those whose destination may be taken, which makes the binary leave them
        for address in stored:
            self._place(address)

    def after(self, address: Address) -> Address:
        return self.destinations.get(address, address)

    def follow(self, address: Address) -> Address:
        """Where the `moved` blocks lead, whether or not anything is there to move."""
        return self._route(address).end

    def _place(self, address: Address) -> None:
        statements, destination = self._route(address)
        if any(map(self._is_taken, statements)):
            self.contested.append(address)
        if not statements:
            destination = self._implied(address)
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

    def _route(self, address: Address) -> _Route:
        used: list[Statement] = []  # each only once, as a module may be moved into a child of its own name
        while len(used) < _MAX_CHAIN:
            for statement in self._statements_about(address):
                moved = statement.applied(address)
                if moved is not None and statement not in used:
                    used.append(statement)
                    address = moved
                    break
            else:
                break
        return _Route(used, address)

    def _statements_about(self, address: Address) -> Iterator[Statement]:
        """Those whose source starts as this address does, in each module on the way to it."""
        for depth, module in enumerate(modules_along(self._root, address)):
            prefix = address[:depth]
            for statement in self._written_in(module).get((address[depth].at(None),), ()):
                yield Statement((*prefix, *statement.source), (*prefix, *statement.destination))

    def _written_in(self, module: Module) -> dict[Address, list[Statement]]:
        if module not in self._written:
            by_start: dict[Address, list[Statement]] = {}
            for block in module.folder.of("moved"):
                source, destination = endpoint(block, "from"), endpoint(block, "to")
                if source and destination:
                    by_start.setdefault((source[0].at(None),), []).append(Statement(source, destination))
            self._written[module] = by_start
        return self._written[module]

    def _implied(self, address: Address) -> Address:
        """A resource's only object becomes [0] when it gains `count`, and the other way round."""
        if address[-1].key not in (None, 0):
            return address
        block = declaration(self._root, address)
        if block is None:
            return address
        if address[-1].key is None and "count" in block.arguments:
            destination = with_key(address, 0)
        elif address[-1].key == 0 and block.repetition is None:
            destination = with_key(address, None)
        else:
            return address
        if self._is_mentioned(address) or self._is_taken(Statement(address, destination)):
            return address
        return destination

    def _is_mentioned(self, address: Address) -> bool:
        """A `moved` block that names a resource, at either end, turns its implied move off."""
        for depth, module in enumerate(modules_along(self._root, address)):
            relative = with_key(address[depth:], None)
            for statements in self._written_in(module).values():
                if any(with_key(end, None) == relative for statement in statements for end in statement):
                    return True
        return False


def modules_along(root: Module, address: Address) -> Iterator[Module]:
    """The module that each step stands in, for as long as the configuration has it."""
    module: Module | None = root
    for step in address:
        if module is None:
            return
        yield module
        call = module.calls.get(step.name)
        module = call.module if call else None


def declaration(root: Module, address: Address) -> Block | None:
    """The block that declares an address, whatever its keys."""
    modules = list(modules_along(root, address))
    if len(modules) < len(address):
        return None
    return modules[-1].folder.named(address[-1].kind, *address[-1].name.split("."))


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
