"""What depends on what within a module, as the binary's graph has it.

A call is not one vertex: each of its inputs and outputs is, which is why two modules may refer to each other.
An output's edges to the inputs come from a summary of the child, so each module is searched once.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import NamedTuple

from tfwrap.language.blocks import Argument, Block, Place
from tfwrap.language.syntax import Node, walk
from tfwrap.language.tree import Module

# A reference's names, or for a call: ("call", name), ("in", name, input), ("out", name, output), ("all", name).
Vertex = tuple[str, ...]
_CALL_SETTINGS = ("source", "version", "providers", "count", "for_each", "depends_on")
_NOT_REFERENCES = ("provider", "ignore_changes", "iterator", "type")


class Edge(NamedTuple):
    source: Vertex
    target: Vertex
    module: Module
    place: Place
    block: Block
    waits: bool = False  # it comes from depends_on
    inside: tuple["Edge", ...] = ()  # the path through the child module that this stands for
    length: int = 1


class Graph:
    def __init__(self, *, with_depends_on: bool) -> None:
        self.with_depends_on = with_depends_on
        self._edges: dict[tuple[Module, Vertex], list[Edge]] = {}
        self._summaries: dict[tuple[Module, str], dict[Vertex, tuple[Edge, ...]]] = {}

    def edges(self, module: Module, vertex: Vertex) -> list[Edge]:
        if (module, vertex) not in self._edges:
            found = self._of_call(module, vertex) if is_call(vertex) else self._of_block(module, vertex)
            self._edges[module, vertex] = list(found)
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
        if vertex[0] == "local":
            yield from self._references(module, vertex, [module.folder.locals[vertex[1]]])
        elif vertex[0] != "var" and (block := module.folder.named(*vertex)):
            yield from self._references(module, vertex, (a for a in block.all_arguments() if not _names_only(a)))

    def _of_call(self, module: Module, vertex: Vertex) -> Iterator[Edge]:
        kind, name, *rest = vertex
        block, _, child = module.calls[name]
        if kind == "call":
            settings = [block.arguments[key] for key in ("count", "for_each", "depends_on") if key in block.arguments]
            yield from self._references(module, vertex, settings)
            return
        yield Edge(vertex, ("call", name), module, block.place, block)
        if kind == "in":
            yield from self._references(module, vertex, [block.arguments[rest[0]]])
        elif kind == "all":
            for given in block.arguments.keys() - _CALL_SETTINGS:
                yield Edge(vertex, ("in", name, given), module, block.place, block)
        elif child and not child.folder.problems:
            for (_, variable), path in self._summary(child, rest[0]).items():
                if variable in block.arguments and variable not in _CALL_SETTINGS:
                    length = sum(edge.length for edge in path)
                    yield Edge(vertex, ("in", name, variable), module, block.place, block, False, path, length)

    def _summary(self, child: Module, output: str) -> dict[Vertex, tuple[Edge, ...]]:
        if (child, output) not in self._summaries:
            start = "output", output
            reached = self.paths(child, start)
            self._summaries[child, output] = {end: path_to(end, start, reached) for end in reached if end[0] == "var"}
        return self._summaries[child, output]

    def _references(self, module: Module, source: Vertex, arguments: Iterable[Argument]) -> Iterator[Edge]:
        for argument in arguments:
            waits = argument.name == "depends_on" and argument.block.type != "locals" and not argument.block.parent
            if self.with_depends_on or not waits:
                for names, at in _references_in(argument.expression):
                    # A resource that refers to itself gets a different error.
                    if (target := vertex_of(module, names)) and (target != source or is_call(source)):
                        yield Edge(source, target, module, Place(argument.block.file, at), argument.block, waits)


def is_call(vertex: Vertex) -> bool:
    return vertex[0] in ("call", "in", "out", "all")


def vertex_of(module: Module, names: tuple[str, ...]) -> Vertex | None:
    if names[0] == "local":
        return names[:2] if names[1:2] and names[1] in module.folder.locals else None
    block, rest = module.folder.target(names)
    if block is None:
        return None
    if block.type == "module":
        return ("out", block.name, rest[0]) if rest else ("all", block.name)
    return ("var", block.name) if block.type == "variable" else (block.type, *block.labels)


def path_to(end: Vertex, start: Vertex, reached: dict[Vertex, Edge]) -> tuple[Edge, ...]:
    path = [reached[end]]
    while path[-1].source != start:
        path.append(reached[path[-1].source])
    return tuple(reversed(path))


def _names_only(argument: Argument) -> bool:
    meta = argument.block.type in ("lifecycle", "dynamic", "output") or argument.name == "provider"
    # An action may refer to the resource that triggers it.
    return (meta and argument.name in _NOT_REFERENCES) or argument.block.type == "action_trigger"


def _references_in(expression: Node) -> Iterator[tuple[tuple[str, ...], int]]:
    """`module.a[0].b` names one output, but with a computed key the reference is to the whole module."""
    taken = set()
    for node in walk(expression):
        if node.kind == "attribute" and node.parts[0].kind == "index":
            call, key = node.parts[0].parts
            if (
                call.kind == "reference"
                and call.value[0] == "module"
                and len(call.value) == 2
                and key.kind == "literal"
            ):
                taken.add(id(call))
                yield (*call.value, node.value), node.at
        elif node.kind == "reference" and id(node) not in taken:
            yield node.value, node.at


def knots(starts: Iterable[Vertex], successors: Callable[[Vertex], Iterable[Vertex]]) -> Iterator[set[Vertex]]:
    """The strongly connected components that hold a cycle, by Tarjan's algorithm."""
    index: dict[Vertex, int] = {}
    low: dict[Vertex, int] = {}  # only while a vertex is on the stack
    stack: list[Vertex] = []
    self_referring = set()
    work: list[tuple[Vertex, Iterator[Vertex]]] = [((), iter(starts))]
    while work:
        vertex, onward = work[-1]
        if (following := next(onward, None)) is None:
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
