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
_CALL_SETTINGS = ("source", "version", "providers", "count", "for_each", "depends_on")
_NAMING_ARGUMENTS = {"lifecycle": "ignore_changes", "dynamic": "iterator", "output": "type"}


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
            yield from self._references(module, vertex, (a for a in block.all_arguments() if not holds_only_names(a)))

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
                for names, at in references_in(argument):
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


def holds_only_names(argument: Argument) -> bool:
    """Whether what looks like a reference in it is not one."""
    block = argument.block
    if block.type == "action_trigger":
        return True  # an action may refer to the resource that triggers it
    if argument.name == "provider":
        return block.parent is None or block.parent.type == "check"
    return argument.name == _NAMING_ARGUMENTS.get(block.type)


def references_in(argument: Argument) -> Iterator[Mention]:
    """`module.a[0].b` names one output, but with a computed key the reference is to the whole module."""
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
    """The binary's traversal ends at a parenthesis, so `(module.a).b` refers to the whole module too."""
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
