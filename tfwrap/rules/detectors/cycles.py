"""Dependency cycles that pass through a module call."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from itertools import islice

from tfwrap.language.blocks import Block
from tfwrap.language.graph import Edge, Graph, Vertex, is_call, knots, path_to, vertex_of
from tfwrap.language.tree import Configuration, Module
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit

_DOTTED = re.compile(rb"(?<![\w\x80-\xff-])(?!var\.)[\w\x80-\xff-]++(?:\.[\w\x80-\xff-]++)++")
_MAX_STARTS = 50  # places in one tangle from which the shortest cycle is sought
_MAX_HOPS = 60  # shown


def module_value_cycle(context: Context) -> Iterator[Hit]:
    for cycle in _cycles(context.config, Graph(with_depends_on=False)):
        yield _hit(_spelled_out(cycle))


def module_depends_on_cycle(context: Context) -> Iterator[Hit]:
    if not any(_cycles(context.config, Graph(with_depends_on=False))):  # which would have to be mended first
        for cycle in _cycles(context.config, Graph(with_depends_on=True)):
            hops = list(islice(_spelled_out(cycle), 100 * _MAX_HOPS))
            start = next((index for index, edge in enumerate(hops) if edge.waits), 0)
            yield _hit(hops[start:] + hops[:start])


def mutual_module_references(context: Context) -> Iterator[Hit]:
    graph = Graph(with_depends_on=True)
    if any(_cycles(context.config, graph)):
        return
    for module, suspects in _suspects(context.config):
        merged: dict[Vertex, list[Vertex]] = {}
        for vertex in _vertices(module, suspects):
            onward = {_owner(edge.target) for edge in graph.edges(module, vertex)} & suspects
            merged.setdefault(_owner(vertex), []).extend(onward)
        for knot in knots(merged, merged.__getitem__):
            calls = [call.block for name, call in module.calls.items() if ("call", name) in knot]
            if len(calls) > 1:
                yield Hit(calls[0].place, calls[0], detail=", ".join(f"module.{call.name}" for call in calls))


def _owner(vertex: Vertex) -> Vertex:
    return ("call", vertex[1]) if is_call(vertex) else vertex


def _vertices(module: Module, suspects: set[Vertex]) -> Iterator[Vertex]:
    for vertex in sorted(suspects):
        yield vertex
        if is_call(vertex):
            _, call_name = vertex
            call = module.calls[call_name].block
            for name in sorted(call.inputs.keys() & call.arguments.keys()):
                yield "in", call_name, name


@lru_cache(maxsize=1)
def _suspects(config: Configuration) -> list[tuple[Module, set[Vertex]]]:
    """Tangles in the text alone, taking each call as one vertex. Most configurations have none to parse."""
    found = []
    for module in config.readable:
        if not module.calls or not module.folder.mentions(b"module."):
            continue

        calls: list[Vertex] = [("call", name) for name in module.calls]
        for tangle in knots(calls, partial(_mentioned_by, module)):
            if any(map(is_call, tangle)):
                found.append((module, tangle))
    return found


def _mentioned_by(module: Module, vertex: Vertex) -> set[Vertex]:
    mentioned = set()
    for word in set(_DOTTED.findall(_text_of(module, vertex))):
        target = vertex_of(module, tuple(word.decode(errors="replace").split(".")))
        if target:
            mentioned.add(_owner(target))
    return mentioned


def _text_of(module: Module, vertex: Vertex) -> bytes:
    match vertex:
        case ("local", name):
            return module.folder.locals[name].text
        case ("call", name):
            block: Block | None = module.calls[name].block
        case _:
            block = module.folder.named(*vertex)
    if block is None:
        return b""
    return b" ".join(each.file.source[each.start : each.end] for each in (block, *block.overrides))


def _cycles(config: Configuration, graph: Graph) -> Iterator[tuple[Edge, ...]]:
    """Yield the shortest cycle that was found in each tangle."""
    for module, suspects in _suspects(config):
        for knot in knots(_vertices(module, suspects), partial(_onward, graph, module, suspects)):
            entries = [vertex for vertex in knot if vertex[0] in ("in", "call")]
            entries.sort(key=partial(_position, module))
            cycles = []
            for start in entries[:_MAX_STARTS]:
                cycles.append(path_to(start, start, graph.paths(module, start, knot.__contains__)))
            if cycles:
                yield min(cycles, key=lambda cycle: sum(edge.length for edge in cycle))


def _onward(graph: Graph, module: Module, suspects: set[Vertex], vertex: Vertex) -> list[Vertex]:
    return [edge.target for edge in graph.edges(module, vertex) if _owner(edge.target) in suspects]


def _position(module: Module, vertex: Vertex) -> tuple[int, Vertex]:
    _, call_name, *_ = vertex
    return module.calls[call_name].block.start, vertex


def _spelled_out(path: Iterable[Edge]) -> Iterator[Edge]:
    for edge in path:
        yield from _spelled_out(edge.inside) if edge.inside else [edge]


def _hit(cycle: Iterable[Edge]) -> Hit:
    hops = list(islice(cycle, _MAX_HOPS))
    related = tuple(
        (edge.place, f"{_name(edge.source, edge.module)} {_verb(edge)} {_name(edge.target, edge.module)}")
        for edge in hops
    )
    # Before 0.13, a reference to a whole module did not wait for everything in it.
    since = (0, 13) if any(edge.source[0] == "all" for edge in hops) else (0, 0)
    return Hit(hops[0].place, hops[0].block, detail="the cycle starts here", related=related, since=since)


def _verb(edge: Edge) -> str:
    return "waits for" if edge.waits or edge.target[0] == "call" or edge.source[0] == "all" else "uses"


def _name(vertex: Vertex, module: Module) -> str:
    match vertex:
        case ("in", call, name):
            text = f"module.{call}.var.{name}"
        case ("out", call, name):
            text = f"module.{call}.output.{name}"
        case ("call" | "all", call):
            text = f"module.{call}"
        case _:
            text = ".".join(vertex).removeprefix("resource.")
    return f"{module.path}.{text}".removeprefix(".")
