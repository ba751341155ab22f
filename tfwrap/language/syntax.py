"""What both configuration syntaxes are read into: an outline for each file, and expressions on demand.

These are plain classes because making dataclasses would add several milliseconds to every first call.
"""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import ClassVar, NamedTuple

MAX_DEPTH = 100  # of blocks, and of one expression

Span = tuple[int, int]  # start and end, as byte offsets in a file
Names = tuple[str, ...]  # `var.a.b` is ("var", "a", "b")
Scalar = str | int | float | bool | None

# An outline is made of plain tuples and holds no values, which is what lets it be cached.
RawArguments = dict[str, tuple[int, int, int]]  # by name: start, the value's start, end
RawBlock = tuple[str, Names, int, int, RawArguments, list["RawBlock"]]  # type, labels, start, end, arguments, blocks


class TooDeep(Exception):
    """Nesting went past MAX_DEPTH."""


class Broken(Exception):
    """A file has a syntax error."""

    def __init__(self, at: int) -> None:
        super().__init__(at)
        self.at = at


class Outline(NamedTuple):
    blocks: list[RawBlock]
    broken_at: int | None  # the first syntax error


class NodeKind(StrEnum):
    """What a rule's `node` key calls each class of expression."""

    LITERAL = "literal"
    TEMPLATE = "template"
    REFERENCE = "reference"
    SYMBOL = "symbol"
    ATTRIBUTE = "attribute"
    INDEX = "index"
    SPLAT = "splat"
    CALL = "call"
    OPERATION = "operation"
    CONDITIONAL = "conditional"
    TUPLE = "tuple"
    OBJECT = "object"
    FOR = "for"
    SPREAD = "spread"
    OPAQUE = "opaque"


class Node:
    """An expression. Its text is `source[at:end]`, without any parentheses or "${...}" around the whole of it."""

    kind: ClassVar[NodeKind]

    def __init__(self, span: Span, parts: Sequence["Node"] = ()) -> None:
        self.at, self.end = span
        self.parts = tuple(parts)  # the expressions directly inside it

    @property
    def span(self) -> Span:
        return self.at, self.end


class Literal(Node):
    kind = NodeKind.LITERAL

    def __init__(self, span: Span, value: Scalar) -> None:
        super().__init__(span)
        self.value: Scalar = value


class Template(Node):
    """If it is `plain`, its value is its parts joined. Else, as with a heredoc, the parts are only its expressions."""

    kind = NodeKind.TEMPLATE

    def __init__(self, span: Span, pieces: Sequence[Node], *, plain: bool) -> None:
        super().__init__(span, pieces)
        self.plain = plain


class Reference(Node):
    """Names joined by dots, such as `var.a.b`."""

    kind = NodeKind.REFERENCE

    def __init__(self, span: Span, names: Names) -> None:
        super().__init__(span)
        self.names = names

    def with_names(self, names: Names) -> "Reference":
        return Reference(self.span, names)


class Symbol(Node):
    """A name that a `for` expression or a `dynamic` block binds."""

    kind = NodeKind.SYMBOL

    def __init__(self, span: Span, name: str) -> None:
        super().__init__(span)
        self.name = name


class Attribute(Node):
    """`source.name`, where the source is not a plain reference."""

    kind = NodeKind.ATTRIBUTE

    def __init__(self, span: Span, source: Node, name: str) -> None:
        super().__init__(span, (source,))
        self.source = source
        self.name = name


class Index(Node):
    """`source[key]`, or the older `source.0`."""

    kind = NodeKind.INDEX

    def __init__(self, span: Span, source: Node, key: Node) -> None:
        super().__init__(span, (source, key))
        self.source = source
        self.key = key


class Splat(Node):
    """`source[*].a[0].b`, which has the names `a` and `b` and the key 0."""

    kind = NodeKind.SPLAT

    def __init__(self, span: Span, source: Node, names: Names, keys: Sequence[Node]) -> None:
        super().__init__(span, (source, *keys))
        self.source = source
        self.names = names


class FunctionCall(Node):
    kind = NodeKind.CALL

    def __init__(self, span: Span, name: str, arguments: Sequence[Node]) -> None:
        super().__init__(span, arguments)
        self.name = name
        self.arguments = self.parts


class Spread(Node):
    """A call's last argument, where `...` follows it."""

    kind = NodeKind.SPREAD

    def __init__(self, span: Span, source: Node) -> None:
        super().__init__(span, (source,))
        self.source = source


class Operation(Node):
    kind = NodeKind.OPERATION

    def __init__(self, span: Span, operator: str, operands: Sequence[Node]) -> None:
        super().__init__(span, operands)
        self.operator = operator
        self.operands = self.parts


class Conditional(Node):
    kind = NodeKind.CONDITIONAL

    def __init__(self, span: Span, condition: Node, if_true: Node, if_false: Node) -> None:
        super().__init__(span, (condition, if_true, if_false))
        self.condition = condition
        self.if_true = if_true
        self.if_false = if_false

    def branch(self, taken: bool) -> Node:
        return self.if_true if taken else self.if_false


class Tuple(Node):
    kind = NodeKind.TUPLE

    def __init__(self, span: Span, items: Sequence[Node]) -> None:
        super().__init__(span, items)
        self.items = self.parts


class Object(Node):
    """Its parts are key, value, key, value, and so on. A key that is a bare name is a literal."""

    kind = NodeKind.OBJECT

    @property
    def keys(self) -> tuple[Node, ...]:
        return self.parts[::2]

    @property
    def values(self) -> tuple[Node, ...]:
        return self.parts[1::2]

    def named_members(self) -> dict[str, Node]:
        """The members whose keys are written as names or strings."""
        members = {}
        for key, value in zip(self.keys, self.values, strict=True):
            if isinstance(key, Literal) and isinstance(key.value, str):
                members[key.value] = value
        return members


class For(Node):
    """`[for key_name, value_name in source : item if condition]`. One that makes an object has a `key` too."""

    kind = NodeKind.FOR

    def __init__(
        self,
        span: Span,
        names: Sequence[str],
        *,
        source: Node,
        condition: Node,
        item: Node,
        key: Node | None = None,
        groups: bool = False,
    ) -> None:
        parts = [source, condition, item]
        if key:
            parts.append(key)
        super().__init__(span, parts)
        self.key_name, self.value_name = ["", *names][-2:]
        self.source = source
        self.condition = condition  # the literal `true` where none is written
        self.item = item
        self.key = key
        self.groups = groups  # `...` follows the item


class Opaque(Node):
    """An expression that could not be read, or a number that Python cannot hold as the binary does."""

    kind = NodeKind.OPAQUE


def walk(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(node.parts))


def references(node: Node) -> Iterator[Reference]:
    for part in walk(node):
        if isinstance(part, Reference):
            yield part


def is_call(node: Node, *functions: str) -> bool:
    return isinstance(node, FunctionCall) and node.name in functions


def traversal(node: Node) -> Names:
    """The names in `a.b[0].c` or `a.b[*].c`, leaving out keys; none if it does not start at a reference."""
    names: Names = ()
    while isinstance(node, Attribute | Index | Splat):
        if isinstance(node, Attribute):
            names = (node.name, *names)
        elif isinstance(node, Splat):
            names = node.names + names
        node = node.source
    if isinstance(node, Reference):
        return node.names + names
    return ()
