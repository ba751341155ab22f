"""The graph that a plan walks, across all modules. As in the binary, it has one vertex for all instances of a block."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tfwrap.addresses.expansion import MAX_MODULE_INSTANCES, TooMany, module_unread
from tfwrap.addresses.inventory import StoredObject
from tfwrap.base.errors import TfwrapError
from tfwrap.language.blocks import Argument, Block
from tfwrap.language.graph import holds_only_names, references_in
from tfwrap.language.syntax import FunctionCall, Names, Opaque, walk
from tfwrap.language.tree import Module
from tfwrap.objects.address import Address, Dialect, Step, parse, spell, without_keys
from tfwrap.objects.instances import addressable_blocks, step_of
from tfwrap.objects.moves import endpoint
from tfwrap.objects.provider_source import stored_source
from tfwrap.objects.providers import ProviderName, provider_of, providers_in, providers_passed, source_of

_RESOURCE_KINDS = ("resource", "data", "ephemeral")
_STORED_PROVIDER = r'(?:(?P<module>.*)\.)?provider\["[^"]+"\](?:\.(?P<alias>[\w-]+))?(?:\[.*\])?'


class Unsure(TfwrapError):
    """Says why we cannot be sure what a command would select."""


class Vertex(NamedTuple):
    module: Address  # with no keys
    # A block's type, or: "local"; "start" and "end", of a module; "leftover", for objects that only the state has.
    kind: str
    name: str = ""


def vertex_of(address: Address) -> Vertex:
    *modules, last = without_keys(address)
    return Vertex(tuple(modules), last.kind, last.name)


def leftover_of(address: Address) -> Vertex:
    """Return the vertex of a deposed object, or one with no block. It has no references, only a provider."""
    declared = vertex_of(address)
    return Vertex(declared.module, "leftover", f"{declared.kind}.{declared.name}")


class Dependencies:
    def __init__(self, root: Module) -> None:
        """Build the graph. Raises Unsure or TooMany."""
        self.resources: dict[Vertex, Address] = {}  # those that are declared
        self._leftovers: dict[Vertex, Address] = {}
        self._needs: dict[Vertex, set[Vertex]] = {}
        self._needed_by: dict[Vertex, set[Vertex]] = {}
        self._modules: dict[Address, Module] = {(): root}
        self._providers: dict[Module, dict[ProviderName, Block]] = {}
        pending: list[Address] = [()]
        for path in pending:
            pending += self._add_children(path)
            if len(pending) > MAX_MODULE_INSTANCES:
                raise TooMany
        for path in pending:
            self._add_module(path)
        for block in root.folder.of("import"):
            self._add_import(block)

    def add_leftover(self, address: Address, stored: StoredObject) -> None:
        vertex = leftover_of(address)
        self._leftovers[vertex] = without_keys(address)
        if vertex.module in self._modules:
            self._add_member(vertex)
        match = re.fullmatch(_STORED_PROVIDER, stored.instance.provider)
        source = stored_source(stored.instance.provider)
        if match is None or source is None:
            raise Unsure(f"the state does not say which provider {spell(address)} has")
        path = parse(match.group("module") or "", Dialect()) or ()
        if path in self._modules:
            # OpenTofu moves an object to its own registry, unless the configuration names the other one.
            for each in {source, source.short.for_tool(self._modules[path].folder.tool)}:
                self._connect_provider(vertex, path, ProviderName(each, match.group("alias") or ""))

    def dependents(self, starts: Iterable[Vertex]) -> set[Vertex]:
        """All that depends on any of these. A start is among them only if it depends on another."""
        return _reachable(starts, self._needed_by)

    def resources_needed_by(self, vertex: Vertex) -> set[Address]:
        """What a plan records in the state as the dependencies of this resource's objects."""
        needed = set()
        for each in _reachable([vertex], self._needs) - {vertex}:
            address = self.resources.get(each) or self._leftovers.get(each)
            if address:
                needed.add(address)
        return needed

    def _connect(self, vertex: Vertex, needed: Vertex) -> None:
        if vertex != needed:
            self._needs.setdefault(vertex, set()).add(needed)
            self._needed_by.setdefault(needed, set()).add(vertex)

    def _add_children(self, path: Address) -> list[Address]:
        module = self._modules[path]
        if module.folder.problems:
            raise Unsure(module_unread(path))
        if module not in self._providers:
            self._providers[module] = providers_in(module.folder)
        children = []
        for name, call in module.calls.items():
            child = (*path, Step("module", name))
            if call.module is None:
                raise Unsure(module_unread(child))
            self._modules[child] = call.module
            children.append(child)
        return children

    def _add_member(self, vertex: Vertex) -> None:
        """Put a vertex after its module's count, for_each and depends_on, and before any use of the whole module."""
        if vertex.module:
            self._connect(vertex, Vertex(vertex.module, "start"))
            self._connect(Vertex(vertex.module, "end"), vertex)

    def _add_module(self, path: Address) -> None:
        folder = self._modules[path].folder
        if path:
            self._add_call(path)
        for block in addressable_blocks(folder):
            if block.type != "module":
                self._add_resource(path, block)
        for name, argument in folder.locals.items():
            self._add_value(Vertex(path, "local", name), [argument])
        for block in (*folder.of("output"), *folder.of("check")):
            self._add_value(Vertex(path, block.type, block.name), block.all_arguments())
        for block in folder.of("variable"):
            rules = [argument for rule in block.children("validation") for argument in rule.all_arguments()]
            self._add_value(Vertex(path, "variable", block.name), rules)
        for block in folder.of("action"):
            vertex = Vertex(path, "action", ".".join(block.labels))
            self._add_references(vertex, path, block.all_arguments())
            self._connect_provider(vertex, path, provider_of(block, folder))
        for provider, block in self._providers[self._modules[path]].items():
            vertex = Vertex(path, "provider", str(provider))
            self._add_references(vertex, path, block.all_arguments())
            if path:
                self._connect(vertex, Vertex(path, "start"))

    def _add_call(self, path: Address) -> None:
        caller = path[:-1]
        block = self._call_block(path)
        start, end = Vertex(path, "start"), Vertex(path, "end")
        self._connect(end, start)
        if caller:
            self._connect(start, Vertex(caller, "start"))
            self._connect(Vertex(caller, "end"), end)
        for name, argument in block.inputs.items():
            self._add_references(Vertex(path, "variable", name), caller, [argument])
        settings = [block.repetition, block.arguments.get("depends_on"), block.enabled]
        self._add_references(start, caller, filter(None, settings))

    def _call_block(self, path: Address) -> Block:
        return self._modules[path[:-1]].calls[path[-1].name].block

    def _add_value(self, vertex: Vertex, arguments: Iterable[Argument]) -> None:
        self._add_member(vertex)
        self._add_references(vertex, vertex.module, arguments)

    def _add_resource(self, path: Address, block: Block) -> None:
        address = (*path, step_of(block))
        vertex = vertex_of(address)
        self.resources[vertex] = address
        self._add_value(vertex, block.all_arguments())
        self._connect_provider(vertex, path, provider_of(block, self._modules[path].folder))
        # Terraform plans a resource's actions with it, and so all that they refer to.
        for inner in block.walk():
            if inner.type == "action_trigger":
                for argument in inner.arguments.values():
                    self._connect_mentions(vertex, path, argument)

    def _add_import(self, block: Block) -> None:
        destination = endpoint(block, "to")
        if destination is None:
            raise Unsure("an import block has an address that tfwrap cannot read")
        vertex = vertex_of(destination)
        if vertex not in self.resources:  # its block is yet to be generated
            self.resources[vertex] = without_keys(destination)
            name = provider_of(block, self._modules[()].folder, destination[-1].name)
            self._connect_provider(vertex, (), name)
        self._add_references(vertex, (), block.all_arguments())

    def _add_references(self, vertex: Vertex, path: Address, arguments: Iterable[Argument]) -> None:
        for argument in arguments:
            if not holds_only_names(argument):
                self._connect_mentions(vertex, path, argument)

    def _connect_mentions(self, vertex: Vertex, path: Address, argument: Argument) -> None:
        for node in walk(argument.expression):
            if isinstance(node, Opaque):
                raise Unsure(
                    f"tfwrap cannot read `{argument.name}` at {argument.place.file.path}:{argument.place.line}"
                )
            if isinstance(node, FunctionCall) and node.name.startswith("provider::"):
                self._connect_function(vertex, path, node.name)
        # In `to`, only a key can be a reference.
        is_destination = argument.block.type == "import" and argument.name == "to"
        for names, at in references_in(argument):
            if not (is_destination and at == argument.expression.at):
                for needed in _vertices_named(path, names):
                    self._connect(vertex, needed)

    def _connect_function(self, vertex: Vertex, path: Address, function: str) -> None:
        """Connect a provider's function to the module's own configuration of it, else the root's, as OpenTofu does."""
        _, local_name, *alias, _ = function.split("::")
        module = self._modules[path]
        name = ProviderName(source_of(module.folder, local_name), "".join(alias))
        if name in self._providers[module] or name in self._passed(path):
            self._connect_provider(vertex, path, name)
        else:
            self._connect_provider(vertex, (), name._replace(alias=""))

    def _connect_provider(self, vertex: Vertex, path: Address, name: ProviderName) -> None:
        while True:
            passed = self._passed(path)
            if name in passed:
                name = passed[name]
            elif name in self._providers[self._modules[path]]:
                self._connect(vertex, Vertex(path, "provider", str(name)))
                return
            elif not path:
                return  # it has no block, so it refers to nothing
            path = path[:-1]

    def _passed(self, path: Address) -> dict[ProviderName, ProviderName]:
        if not path:
            return {}
        return providers_passed(self._call_block(path), self._modules[path[:-1]].folder, self._modules[path].folder)


def _vertices_named(path: Address, names: Names) -> Iterator[Vertex]:
    """Yield what a reference leads to. An undeclared vertex, as for `each.key`, has no edges and does no harm."""
    match names:
        case ("var", name, *_):
            yield Vertex(path, "variable", name)
        case ("local", name, *_):
            yield Vertex(path, "local", name)
        case ("module", call):
            yield Vertex((*path, Step("module", call)), "end")
        case ("module", call, output, *_):
            yield Vertex((*path, Step("module", call)), "output", output)
        case (kind, type_, name, *_) if kind in (*_RESOURCE_KINDS, "action"):
            yield Vertex(path, kind, f"{type_}.{name}")
        case (type_, name, *_):
            yield Vertex(path, "resource", f"{type_}.{name}")


def _reachable(starts: Iterable[Vertex], edges: dict[Vertex, set[Vertex]]) -> set[Vertex]:
    reached: set[Vertex] = set()
    pending = list(starts)
    while pending:
        fresh = edges.get(pending.pop(), set()) - reached
        reached |= fresh
        pending += fresh
    return reached
