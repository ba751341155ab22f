"""Files, blocks and arguments. Each is unpacked from the outline only when something asks for it."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from tfwrap.base.world import World
from tfwrap.language.syntax import Literal, Node, Opaque, RawBlock, Reference, TooDeep, traversal

_SIMPLE = re.compile(rb'"[^"\\$%]*"|true|false|null|0|[1-9]\d{0,17}')
_DOTTED = re.compile(rb"[a-z_][\w-]*(?:\.[a-z_][\w-]*)*")
# In JSON, the arguments whose strings are not templates.
_JSON_EXPRESSIONS = ("depends_on", "provider", "providers", "ignore_changes", "replace_triggered_by", "iterator")
_JSON_BY_BLOCK = {
    "variable": {"type": "expression", "default": "literal", "description": "literal"},
    "output": {"type": "expression", "description": "literal"},
    "moved": {"from": "expression", "to": "expression"},
    "removed": {"from": "expression"},
    "import": {"to": "expression"},
    "provisioner": {"when": "expression", "on_failure": "expression"},
    "terraform": {"experiments": "expression"},
}


class File:
    def __init__(self, path: str, source: bytes) -> None:
        self.path = path
        self.source = source
        self.is_json = path.endswith(".json")
        self.blocks: list[Block] = []
        self.broken_at: int | None = None
        self.too_deep = False  # set when an expression in it had to be left unread

    @cached_property
    def _newlines(self) -> list[int]:
        return [match.start() for match in re.finditer(b"\n", self.source)]

    def line_at(self, offset: int) -> int:
        return bisect_left(self._newlines, offset) + 1


class Place(NamedTuple):
    file: File
    offset: int

    @property
    def line(self) -> int:
        return self.file.line_at(self.offset)

    def shown(self, world: World) -> str:
        return f"{world.shown(self.file.path)}:{self.line}"


class Argument:
    __slots__ = ("_expression", "block", "end", "name", "start", "value_start")

    def __init__(self, block: "Block", name: str, span: tuple[int, int, int]) -> None:
        self.block = block  # where it is written, which for an override is not the block it ends up in
        self.name = name
        self.start, self.value_start, self.end = span
        self._expression: Node | None = None

    @property
    def place(self) -> Place:
        return Place(self.block.file, self.start)

    @property
    def text(self) -> bytes:
        return self.block.file.source[self.value_start : self.end]

    @property
    def expression(self) -> Node:
        if self._expression is None:
            try:
                self._expression = self._parse()
            except TooDeep:
                self.block.file.too_deep = True
                self._expression = Opaque((self.value_start, self.end))
        return self._expression

    def _parse(self) -> Node:
        text, block = self.text, self.block
        bound = frozenset(block.iterators(self.name))
        if block.file.is_json:
            from tfwrap.language import json_syntax

            meta = self.name in _JSON_EXPRESSIONS and block.type != "locals" and block.depth < 2
            strings = _JSON_BY_BLOCK.get(block.type, {}).get(self.name, "expression" if meta else "template")
            return json_syntax.expression(text, self.value_start, bound, strings)
        if _SIMPLE.fullmatch(text):  # most arguments that are asked for, and it spares importing the parser
            words = {b"true": True, b"false": False, b"null": None}
            value = int(text) if text.isdigit() else words.get(text, text[1:-1].decode(errors="replace"))
            return Literal((self.value_start, self.end), value)
        if _DOTTED.fullmatch(text) and (names := tuple(text.decode().split(".")))[0] not in (*bound, "true", "false"):
            return Reference((self.value_start, self.end), names)
        from tfwrap.language import hcl

        return hcl.expression(text, self.value_start, bound)


class Block:
    def __init__(self, file: File, raw: RawBlock, parent: "Block | None" = None) -> None:
        self.file = file
        self.type, self.labels, self.start, self.end, self._spans, self._nested = raw
        self.parent = parent
        self.top: Block = parent.top if parent else self
        self.depth: int = parent.depth + 1 if parent else 0
        self.overrides: tuple[Block, ...] = ()

    @property
    def place(self) -> Place:
        return Place(self.file, self.start)

    @property
    def name(self) -> str:
        return self.labels[-1] if self.labels else ""

    @cached_property
    def arguments(self) -> dict[str, Argument]:
        return {name: Argument(self, name, span) for name, span in self._spans.items()}

    @cached_property
    def blocks(self) -> list["Block"]:
        return [Block(self.file, raw, self) for raw in self._nested]

    def children(self, type_: str) -> list["Block"]:
        return [block for block in self.blocks if block.type == type_]

    def walk(self) -> Iterator["Block"]:
        yield self
        if self._nested or self.overrides:
            for block in self.blocks:
                yield from block.walk()

    def literal(self, name: str) -> object:
        """An argument's value if it is written as a literal, else None."""
        argument = self.arguments.get(name)
        return argument.expression.value if argument and argument.expression.kind == "literal" else None

    def names(self, argument: str) -> tuple[str, ...]:
        """The names in an argument that is an address, such as `to`, without its keys."""
        return traversal(self.arguments[argument].expression) if argument in self.arguments else ()

    @property
    def written(self) -> set[str]:
        """The names of its arguments, and the types of the blocks that it holds or generates."""
        return {*self.arguments, *(block.generated_type for block in self.blocks)}

    @property
    def constrains_type(self) -> bool:
        """Whether it is a variable that converts the value it is given."""
        return self.type == "variable" and "type" in self.arguments and self.arguments["type"].text != b"any"

    def all_arguments(self) -> Iterator[Argument]:
        """Its own, and those of every block inside it."""
        return (argument for block in self.walk() for argument in block.arguments.values())

    @property
    def repetition(self) -> Argument | None:
        if self.type not in ("resource", "data", "ephemeral", "module", "import", "action", "list", "provider"):
            return None
        return self.arguments.get("count") or self.arguments.get("for_each")

    @property
    def enabled(self) -> Argument | None:
        """OpenTofu's way to have one instance or none."""
        return next((inner.arguments.get("enabled") for inner in self.children("lifecycle")), None)

    def iterators(self, argument: str) -> Iterator[str]:
        """The names that enclosing `dynamic` blocks bind for one of this block's arguments."""
        block = self.parent if self.type == "dynamic" and argument != "labels" else self
        while block is not None:
            if block.type == "dynamic":
                named = block.arguments.get("iterator")
                yield named.text.strip(b'"').decode(errors="replace") if named else block.name
            block = block.parent

    def merge(self, override: "Block") -> None:
        """Apply a block from an override file: arguments one by one, nested blocks by type."""
        self.overrides += (override,)
        self.arguments.update(override.arguments)
        replacing = []
        for block in override.blocks:
            if block.type == "lifecycle" and (own := self.children("lifecycle")):
                own[0].merge(block)
            else:
                replacing.append(block)
        kinds = {block.generated_type for block in replacing}
        self.blocks = [block for block in self.blocks if block.generated_type not in kinds] + replacing
        for block in replacing:
            block.parent = self
            for inner in block.walk():
                inner.top = self.top

    @property
    def generated_type(self) -> str:
        return self.name if self.type == "dynamic" else self.type
