"""What both configuration syntaxes are read into: an outline for each file, and expressions on demand."""

from collections.abc import Iterator
from typing import Any, NamedTuple

MAX_DEPTH = 100  # of blocks, and of one expression

# A block: type, labels, start, end, {argument: (start, value's start, end)}, blocks. The numbers are byte
# offsets. An outline holds no values, which is what lets it be cached.
RawBlock = tuple[str, tuple[str, ...], int, int, dict[str, tuple[int, int, int]], list[Any]]


class TooDeep(Exception):
    """Nesting went past MAX_DEPTH."""


class Outline(NamedTuple):
    blocks: list[RawBlock]
    broken_at: int | None  # the first syntax error


class Node(NamedTuple):
    """An expression.

    kind        value                          parts
    literal     the value
    template    whether its text is plain      its pieces
    reference   the dotted names
    symbol      a `for` variable's name
    attribute   the name                       object
    index                                      collection, key
    splat       the names that follow it       source, then any keys that follow it
    call        the function                   arguments
    operation   the operator                   operands
    conditional                                condition, if true, if false
    tuple                                      items
    object                                     key, value, key, value...
    for         key name, value name, form     collection, condition, value, and for an object its key
    spread                                     the final argument before `...`
    opaque      (could not be read)
    """

    kind: str
    value: Any
    parts: tuple["Node", ...]
    at: int


def walk(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(node.parts))


def traversal(node: Node) -> tuple[str, ...]:
    """The names in `a.b[0].c` or `a.b[*].c`, leaving out keys; none if it does not start at a reference."""
    names: tuple[str, ...] = ()
    while node.kind in ("attribute", "index", "splat"):
        if node.kind != "index":
            names = (node.value if node.kind == "splat" else (node.value,)) + names
        node = node.parts[0]
    return node.value + names if node.kind == "reference" else ()
