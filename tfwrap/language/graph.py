"""What depends on what within a module, as the binary's graph has it.

A call is not one vertex: each of its inputs and outputs is, which is why two modules may refer to each other.
An output's edges to the inputs come from a summary of the child, so each module is searched once.
"""

import heapq
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import NamedTuple

from tfwrap.language.blocks import Argument, Block, Place
from tfwrap.language.syntax import Attribute, Index, Literal, Names, Node, Reference, walk
from tfwrap.language.tree import Module

# A reference's names, or for a call: ("call", name), ("in", name, input), ("out", name, output), ("all", name).
Vertex = tuple[str, ...]


class Edge(NamedTuple):
    source: Vertex
    target: Vertex
    module: Module
    place: Place
    block: Block
    waits: bool = False  # it comes from depends_on
    inside: tuple["Edge", ...] = ()  # the path through the child module that this stands for
    length: int = 1


class Mention(NamedTuple):
    names: Names
    at: int


class Graph:
    def __init__(self, *, with_depends_on: bool) -> None:
        self.with_depends_on = with_depends_on
        self._edges: dict[tuple[Module, Vertex], list[Edge]] = {}
        self._summaries: dict[tuple[Module, str], dict[Vertex, tuple[Edge, ...]]] = {}

    def edges(self, module: Module, vertex: Vertex) -> list[Edge]:
        if (module, vertex) not in self._edges:
            edges_of = self._of_call if is_call(vertex) else self._of_block
            self._edges[module, vertex] = list(edges_of(module, vertex))
        return self._edges[module, vertex]

    def paths(
        self, module: Module, start: Vertex, within: Callable[[Vertex], bool] = lambda _: True
    ) -> dict[Vertex, Edge]:
        """The last edge of the shortest path to each vertex, `start` included if it is on a cycle."""
        reached: dict[Vertex, Edge] = {}
        order = count()
        pending = [(edge.length, next(order), edge) for edge in self.edges(module, start)]
        heapq.heapify(pending)
        while pending:
            distance, _, edge = heapq.heappop(pending)
            if edge.target not in reached and within(edge.target):
                reached[edge.target] = edge
                for onward in self.edges(module, edge.target):
                    heapq.heappush(pending, (distance + onward.length, next(order), onward))
        return reached

    def _of_block(self, module: Module, vertex: Vertex) -> Iterator[Edge]:
        kind, name, *_ = vertex
        if kind == "local":
            yield from self._references(module, vertex, [module.folder.locals[name]])
            return
        block = module.folder.named(*vertex)
        if block:
            arguments = (argument for argument in block.all_arguments() if not holds_only_names(argument))
            yield from self._references(module, vertex, arguments)

    def _of_call(self, module: Module, vertex: Vertex) -> Iterator[Edge]:
        kind, name, *_ = vertex
        block, child = module.calls[name].block, module.calls[name].module
        if kind == "call":
            settings = [block.repetition, block.arguments.get("depends_on")]
            yield from self._references(module, vertex, filter(None, settings))
            return
        yield Edge(vertex, ("call", name), module, block.place, block)
        inputs = block.inputs
        match vertex:
            case ("in", _, given) if given in inputs:
                yield from self._references(module, vertex, [inputs[given]])
            case ("all", _):
                for given in inputs:
                    yield Edge(vertex, ("in", name, given), module, block.place, block)
            case ("out", _, output) if child and not child.folder.problems:
                for (_, variable), path in self._summary(child, output).items():
                    if variable in inputs:
                        direct = Edge(vertex, ("in", name, variable), module, block.place, block)
                        yield direct._replace(inside=path, length=sum(edge.length for edge in path))

    def _summary(self, child: Module, output: str) -> dict[Vertex, tuple[Edge, ...]]:
        """The path from an output to each variable that it depends on."""
        if (child, output) not in self._summaries:
            start = "output", output
            reached = self.paths(child, start)
            variables = [end for end in reached if end[0] == "var"]
            self._summaries[child, output] = {end: path_to(end, start, reached) for end in variables}
        return self._summaries[child, output]

    def _references(self, module: Module, source: Vertex, arguments: Iterable[Argument]) -> Iterator[Edge]:
        for argument in arguments:
            block = argument.block
            waits = argument.name == "depends_on" and block.type != "locals" and block.parent is None
            if waits and not self.with_depends_on:
                continue
            for names, at in references_in(argument):
                target = vertex_of(module, names)
                # A resource that refers to itself gets a different error.
                if target and (target != source or is_call(source)):
                    yield Edge(source, target, module, Place(block.file, at), block, waits)


def is_call(vertex: Vertex) -> bool:
    return vertex[0] in ("call", "in", "out", "all")


def vertex_of(module: Module, names: Names) -> Vertex | None:
    match names:
        case ("local", name, *_) if name in module.folder.locals:
            return "local", name
    block, rest = module.folder.target(names)
    if block is None:
        return None
    if block.type == "variable":
        return "var", block.name
    if block.type != "module":
        return block.type, *block.labels
    if rest:
        return "out", block.name, rest[0]
    return "all", block.name


def path_to(end: Vertex, start: Vertex, reached: dict[Vertex, Edge]) -> tuple[Edge, ...]:
    path = [reached[end]]
    while path[-1].source != start:
        path.append(reached[path[-1].source])
    return tuple(reversed(path))


def holds_only_names(argument: Argument) -> bool:
    """Whether what looks like a reference in it is not one."""
    block = argument.block
    if block.type == "action_trigger":
        return True  # an action may refer to the resource that triggers it
    # A provider's schema may have blocks and arguments of these names too.
    is_top = block.parent is None or block.parent.type == "check"
    match block.type, argument.name:
        case ("resource" | "data" | "ephemeral" | "action" | "import", "provider") | ("output", "type"):
            return is_top
        case ("lifecycle", "ignore_changes"):
            return block.parent is block.top
        case ("dynamic", "iterator"):
            return True
    return False


def references_in(argument: Argument) -> Iterator[Mention]:
    """Yield an argument's references. `module.a[0].b` names an output; with a computed key, the whole module."""
    indexed = set()
    for node in walk(argument.expression):
        if isinstance(node, Attribute) and isinstance(node.source, Index):
            call = node.source.source
            if isinstance(call, Reference) and isinstance(node.source.key, Literal) and _names_a_call(call.names):
                indexed.add(call)
                yield _mention(argument, node, (*call.names, node.name))
        elif isinstance(node, Reference) and node not in indexed:
            yield _mention(argument, node, node.names)


def _names_a_call(names: Names) -> bool:
    return len(names) == 2 and names[0] == "module"


def _mention(argument: Argument, node: Node, names: Names) -> Mention:
    """Return one reference. A traversal ends at a parenthesis, so `(module.a).b` names the whole module."""
    if names[0] == "module":
        text = argument.block.file.source[node.at : node.end]
        if re.search(rb"[()]|\$\{", re.sub(rb'"[^"$]*"', b"", text)):
            names = names[:2]
    return Mention(names, node.at)


def knots(starts: Iterable[Vertex], successors: Callable[[Vertex], Iterable[Vertex]]) -> Iterator[set[Vertex]]:
    """The strongly connected components that hold a cycle, by Tarjan's algorithm."""
    index: dict[Vertex, int] = {}
    low: dict[Vertex, int] = {}  # only while a vertex is on the stack
    stack: list[Vertex] = []
    self_referring = set()
    work: list[tuple[Vertex, Iterator[Vertex]]] = [((), iter(starts))]
    while work:
        vertex, onward = work[-1]
        following = next(onward, None)
        if following is None:
            work.pop()
            if vertex and low[vertex] == index[vertex]:
                members = {stack.pop()}
                while vertex not in members:
                    members.add(stack.pop())
                for member in members:
                    del low[member]
                if len(members) > 1 or vertex in self_referring:
                    yield members
            elif vertex:
                low[work[-1][0]] = min(low[work[-1][0]], low[vertex])
        elif following not in index:
            index[following] = low[following] = len(index)
            stack.append(following)
            work.append((following, iter(successors(following))))
        elif following in low:
            low[vertex] = min(low[vertex], index[following])
            if following == vertex:
                self_referring.add(vertex)
