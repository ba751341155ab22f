"""Dependency cycles that pass through a module call."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice

from tfwrap.language.graph import Edge, Graph, Vertex, is_call, knots, path_to, vertex_of
from tfwrap.language.tree import Configuration, Module
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit

_DOTTED = re.compile(rb"[\w\x80-\xff-]+(?:\.[\w\x80-\xff-]+)*")
_MAX_STARTS = 50  # places in one tangle from which the shortest cycle is sought
_MAX_HOPS = 60  # shown


def through_values(context: Context) -> Iterator[Hit]:
    for cycle in _cycles(context.config, Graph(with_depends_on=False)):
        yield _hit(_spelled_out(cycle))


def through_depends_on(context: Context) -> Iterator[Hit]:
    if not any(_cycles(context.config, Graph(with_depends_on=False))):  # which would have to be mended first
        for cycle in _cycles(context.config, Graph(with_depends_on=True)):
            hops = list(islice(_spelled_out(cycle), 100 * _MAX_HOPS))
            start = next((index for index, edge in enumerate(hops) if edge.waits), 0)
            yield _hit(hops[start:] + hops[:start])


def mutual_references(context: Context) -> Iterator[Hit]:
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
            inputs = module.calls[vertex[1]].block.arguments.keys() - {"depends_on", "providers"}
            yield from (("in", vertex[1], name) for name in sorted(inputs))


@lru_cache(maxsize=1)
def _suspects(config: Configuration) -> list[tuple[Module, set[Vertex]]]:
    """Tangles in the text alone, taking each call as one vertex. Most configurations have none to parse."""
    found = []
    for module in config.readable:
        if not module.calls or not module.folder.mentions(b"module."):
            continue

        def mentioned(vertex: Vertex, module: Module = module) -> set[Vertex]:
            if vertex[0] == "local":
                text = module.folder.locals[vertex[1]].text
            else:
                block = module.calls[vertex[1]].block if is_call(vertex) else module.folder.named(*vertex)
                written = (block, *block.overrides) if block else ()
                text = b" ".join(each.file.source[each.start : each.end] for each in written)
            dotted = (word for word in set(_DOTTED.findall(text)) if b"." in word and not word.startswith(b"var."))
            targets = (vertex_of(module, tuple(word.decode(errors="replace").split("."))) for word in dotted)
            return {_owner(target) for target in targets if target}

        tangles = knots([("call", name) for name in module.calls], mentioned)
        found += [(module, tangle) for tangle in tangles if any(map(is_call, tangle))]
    return found


def _cycles(config: Configuration, graph: Graph) -> Iterator[tuple[Edge, ...]]:
    for module, suspects in _suspects(config):

        def onward(vertex: Vertex, module: Module = module, suspects: set[Vertex] = suspects) -> list[Vertex]:
            return [edge.target for edge in graph.edges(module, vertex) if _owner(edge.target) in suspects]

        for knot in knots(_vertices(module, suspects), onward):
            starts = sorted(
                (vertex for vertex in knot if vertex[0] in ("in", "call")),
                key=lambda vertex: (module.calls[vertex[1]].block.start, vertex),
            )
            cycles = [path_to(v, v, graph.paths(module, v, knot.__contains__)) for v in starts[:_MAX_STARTS]]
            if cycles:
                yield min(cycles, key=lambda cycle: sum(edge.length for edge in cycle))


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
