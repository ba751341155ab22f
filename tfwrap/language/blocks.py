"""Files, blocks and arguments. Each is unpacked from the outline only when something asks for it."""

import os
import re
from bisect import bisect_left
from collections.abc import Iterator
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from tfwrap.base.world import World
from tfwrap.language.literals import KEYWORDS
from tfwrap.language.syntax import (
    MAX_DEPTH,
    Literal,
    Names,
    Node,
    Opaque,
    RawBlock,
    Reference,
    Scalar,
    TooDeep,
    traversal,
)

_SIMPLE_VALUE = re.compile(rb'"([^"\\$%]*)"|(\d{1,18})|([a-z_][\w-]*(?:\.[a-z_][\w-]*)*)')
ESCAPED_ASCII = re.compile(rb"\\(?:u|U0000)00[2-7]")  # this can spell a label, and in JSON any name or operator
_REPEATABLE = ("resource", "data", "ephemeral", "module", "import", "action", "list", "provider")
_CALL_SETTINGS = ("source", "version", "providers", "count", "for_each", "depends_on")
_ESCAPING_BLOCK = "_"  # its arguments belong to the block around it, and none is taken for a setting


class Unread(StrEnum):
    """Why an expression could not be read. The value follows the file's name in a message."""

    REFUSED = "has an expression that tfwrap cannot read"
    TOO_DEEP = f"has an expression nested more than {MAX_DEPTH} deep"


class File:
    def __init__(self, path: str, source: bytes) -> None:
        self.path = path
        self.source = source
        self.is_json = path.endswith(".json")
        self.blocks: list[Block] = []
        self.broken_at: int | None = None
        self.unread: dict[int, Unread] = {}  # by offset, the expressions that were asked for and could not be read

    @property
    def is_override(self) -> bool:
        stem, _, _ = os.path.basename(self.path).removesuffix(".json").rpartition(".")
        return stem == "override" or stem.endswith("_override")

    @cached_property
    def escapes(self) -> list[int]:
        """Where a search of the text could miss a name."""
        return [match.start() for match in ESCAPED_ASCII.finditer(self.source)]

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

    @property
    def column(self) -> int:
        source = self.file.source
        before = source[source.rfind(b"\n", 0, self.offset) + 1 : self.offset]
        return len(before.decode("utf-8-sig", errors="replace")) + 1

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
            self._expression = self._read()
        return self._expression

    def _read(self) -> Node:
        unread = self.block.file.unread
        try:
            node = self._parse()
        except TooDeep:
            unread[self.value_start] = Unread.TOO_DEEP
            return Opaque((self.value_start, self.end))
        if isinstance(node, Opaque) and not self.text.lstrip(b"-")[:1].isdigit():
            unread[self.value_start] = Unread.REFUSED
        return node

    def _parse(self) -> Node:
        block = self.block
        bound = frozenset(block.iterators(self.name))
        if block.file.is_json:
            from tfwrap.language import json_syntax

            strings = json_syntax.strings_in(block.type, block.depth, self.name)
            return json_syntax.expression(self.text, self.value_start, bound, strings)
        if simple := self._simple_value(bound):
            return simple
        from tfwrap.language import hcl

        return hcl.expression(self.text, self.value_start, bound)

    def _simple_value(self, bound: frozenset[str]) -> Node | None:
        """Read a plain string, number or name, which most arguments are, without importing the parser."""
        match = _SIMPLE_VALUE.fullmatch(self.text)
        if match is None:
            return None
        span = self.value_start, self.end
        string, digits, dotted = match.groups()
        if string is not None:
            return Literal(span, string.decode(errors="replace"))
        if digits:
            return Literal(span, int(digits))
        if dotted.decode() in KEYWORDS:
            return Literal(span, KEYWORDS[dotted.decode()])
        names = tuple(dotted.decode().split("."))
        if names[0] in bound or names[0] in ("true", "false"):
            return None
        return Reference(span, names)


class Block:
    def __init__(self, file: File, raw: RawBlock, parent: "Block | None" = None) -> None:
        self.file = file
        self.type, self.labels, self.start, self.end, self._spans, self._nested = raw
        self.parent = parent
        self.top: Block = parent.top if parent else self
        self.depth: int = parent.depth + 1 if parent else 0
        self.overrides: tuple[Block, ...] = ()
        if not self._nested:
            self.blocks = []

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

    def text_of(self, name: str) -> bytes | None:
        """An argument's value as written. This spares unpacking the block's other arguments."""
        if "arguments" in vars(self):
            return self.arguments[name].text if name in self.arguments else None
        if name not in self._spans:
            return None
        _, start, end = self._spans[name]
        return self.file.source[start:end]

    def expression(self, name: str) -> Node | None:
        argument = self.arguments.get(name)
        return argument.expression if argument else None

    def literal(self, name: str) -> Scalar:
        """An argument's value if it is written as a literal, else None."""
        node = self.expression(name)
        return node.value if isinstance(node, Literal) else None

    def is_true(self, name: str) -> bool:
        """Whether a switch such as `sensitive` is on. The binary converts a string."""
        return name in self.arguments and self.literal(name) in (True, "true")

    def names(self, argument: str) -> Names:
        """The names in an argument that is an address, such as `to`, without its keys."""
        node = self.expression(argument)
        return traversal(node) if node else ()

    @cached_property
    def inputs(self) -> dict[str, Argument]:
        """What a module call gives to the module's variables."""
        inputs = {name: argument for name, argument in self.arguments.items() if name not in _CALL_SETTINGS}
        for escaped in self.children(_ESCAPING_BLOCK):
            inputs |= escaped.arguments
        return inputs

    @property
    def written(self) -> set[str]:
        """The names of its arguments, and the types of the blocks that it holds or generates."""
        names = set(self.arguments)
        for block in self.blocks:
            names.add(block.generated_type)
            if block.type == _ESCAPING_BLOCK:
                names |= block.written
        return names

    @property
    def constrains_type(self) -> bool:
        """Whether it is a variable that converts the value it is given."""
        return self.type == "variable" and "type" in self.arguments and self._type_text != b"any"

    @property
    def takes_structure(self) -> bool:
        """Whether it is a variable for which -var and TF_VAR_ hold HCL, and not just a string."""
        return "type" in self.arguments and self._type_text not in (b"string", b"number", b"bool")

    @property
    def type_name(self) -> str:
        """A variable's type without its parameters, such as "map"."""
        name, _, _ = self._type_text.partition(b"(")
        return name.strip().decode(errors="replace")

    @property
    def _type_text(self) -> bytes:
        return self.arguments["type"].text.strip(b'"')

    def all_arguments(self) -> Iterator[Argument]:
        """Yield its own arguments, and those of every block inside it."""
        for block in self.walk():
            yield from block.arguments.values()

    @property
    def repetition(self) -> Argument | None:
        if self.type not in _REPEATABLE:
            return None
        return self.arguments.get("count") or self.arguments.get("for_each")

    @property
    def enabled(self) -> Argument | None:
        """The `enabled` argument, which is OpenTofu's way to have one instance or none."""
        return self.lifecycle_setting("enabled")

    def lifecycle_setting(self, name: str) -> Argument | None:
        for lifecycle in self.children("lifecycle"):
            return lifecycle.arguments.get(name)
        return None

    def ancestry(self) -> Iterator["Block"]:
        """The block itself, then each block around it."""
        block: Block | None = self
        while block is not None:
            yield block
            block = block.parent

    def iterators(self, argument: str) -> Iterator[str]:
        """The names that enclosing `dynamic` blocks bind for one of this block's arguments."""
        for block in self.ancestry():
            if block.type != "dynamic" or (block is self and argument != "labels"):
                continue
            if named := block.arguments.get("iterator"):
                yield named.text.strip(b'"').decode(errors="replace")
            else:
                yield block.name

    def merge(self, override: "Block") -> None:
        """Apply a block from an override file: arguments one by one, nested blocks by type."""
        self.overrides += (override,)
        self.arguments.update(override.arguments)
        replacing = []
        for block in override.blocks:
            own = self.children(block.type)
            if own and block.type in ("lifecycle", _ESCAPING_BLOCK):
                own[0].merge(block)
            else:
                replacing.append(block)
        replaced_types = {block.generated_type for block in replacing}
        self.blocks = [block for block in self.blocks if block.generated_type not in replaced_types] + replacing
        for block in replacing:
            block.parent = self
            for inner in block.walk():
                inner.top = self.top

    @property
    def generated_type(self) -> str:
        return self.name if self.type == "dynamic" else self.type
