"""JSON syntax, read into the same outline and expressions as native syntax."""

import json
import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from tfwrap.language.json_depth import is_too_deep
from tfwrap.language.literals import KEYWORDS, number, without_template_escapes
from tfwrap.language.syntax import (
    MAX_DEPTH,
    Broken,
    Literal,
    Names,
    Node,
    Object,
    Opaque,
    Outline,
    RawArguments,
    RawBlock,
    Span,
    TooDeep,
    Tuple,
)

# JSON does not mark blocks. These are the language's own, by the block they stand in, with their label counts.
_RESOURCE = {"lifecycle": 0, "provisioner": 1, "connection": 0, "dynamic": 1, "_": 0}
_CONDITIONS = {"precondition": 0, "postcondition": 0}
_BLOCKS: dict[str, dict[str, int]] = {
    "": dict.fromkeys(("terraform", "locals", "moved", "removed", "import", "language", "variables"), 0)
    | dict.fromkeys(("provider", "variable", "output", "module", "check", "run", "mock_provider"), 1)
    | dict.fromkeys(("resource", "data", "ephemeral", "action", "list"), 2),
    "terraform": {"backend": 1, "cloud": 0, "required_providers": 0, "provider_meta": 1, "encryption": 0},
    "encryption": {"key_provider": 2, "method": 2, "state": 0, "plan": 0},
    "language": {"compatible_with": 0},
    "cloud": {"workspaces": 0},
    "variable": {"validation": 0},
    "output": _CONDITIONS,
    "module": {"lifecycle": 0, "_": 0},
    "lifecycle": _CONDITIONS | {"action_trigger": 0},
    "check": {"data": 2, "assert": 0},
    "run": {"assert": 0, "variables": 0, "module": 0, "plan_options": 0},
    "provisioner": {"connection": 0},
    "dynamic": {"content": 0},
    "content": {"dynamic": 1},
    "provider": {"dynamic": 1},
} | dict.fromkeys(("resource", "data", "ephemeral", "removed"), _RESOURCE)
_BETWEEN = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)
_TEMPLATE = re.compile(r"(?<!\$)\$\{|(?<!%)%\{")
_TEMPLATE_TOKEN = re.compile(rb"""\$\$\{|%%\{|[$%]\{|\\["\\]|[^$%\\"{}\n]+|.""", re.S)
_STRING_PIECE = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.|[^\\]+")
_COMMENT_KEY = "//"


class Strings(Enum):
    """What a JSON string stands for, which depends on the argument that holds it."""

    TEMPLATE = auto()
    EXPRESSION = auto()  # with no "${" around it
    LITERAL = auto()


_META_ARGUMENTS = ("depends_on", "provider", "providers", "ignore_changes", "replace_triggered_by", "iterator")
_STRINGS_BY_BLOCK = {
    "variable": {"type": Strings.EXPRESSION, "default": Strings.LITERAL, "description": Strings.LITERAL},
    "output": {"type": Strings.EXPRESSION, "description": Strings.LITERAL},
    "moved": {"from": Strings.EXPRESSION, "to": Strings.EXPRESSION},
    "removed": {"from": Strings.EXPRESSION},
    "import": {"to": Strings.EXPRESSION},
    "provisioner": {"when": Strings.EXPRESSION, "on_failure": Strings.EXPRESSION},
    "terraform": {"experiments": Strings.EXPRESSION},
}


class _Member(NamedTuple):
    name: str
    start: int
    value_start: int
    end: int


def strings_in(block_type: str, depth: int, argument: str) -> Strings:
    if argument in _STRINGS_BY_BLOCK.get(block_type, {}):
        return _STRINGS_BY_BLOCK[block_type][argument]
    if argument in _META_ARGUMENTS and block_type != "locals" and depth < 2:
        return Strings.EXPRESSION
    return Strings.TEMPLATE


def outline(source: bytes) -> Outline:
    try:
        text, start = _document(source)
    except Broken as error:
        return Outline([], error.at)
    blocks = []
    for body_start, _ in _objects(text, start, len(text)):
        _, found = _body(text, body_start, "")
        blocks += found
    return Outline(blocks, None)


def _document(source: bytes) -> tuple[str, int]:
    """The text, in which an offset counts bytes, and where its one value starts."""
    if is_too_deep(source):
        raise TooDeep
    text = source.decode("latin-1")
    start = len(text) - len(text.removeprefix("\xef\xbb\xbf").lstrip())
    try:
        _, end = _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        raise Broken(error.pos) from None
    if text[start] not in "{[" or text[end:].strip():
        raise Broken(start)
    return text, start


def _values(text: str, at: int) -> Iterator[Span]:
    """The spans of an array's items, or of an object's keys and values in turn."""
    at += 1
    while True:
        gap = _BETWEEN.match(text, at)
        start = gap.end() if gap else at
        if text[start] in "]}":
            return
        _, at = _DECODER.raw_decode(text, start)
        yield start, at


def _string(token: str) -> str:
    return str(json.loads(token.encode("latin-1").decode(errors="replace")))


def _members(text: str, at: int) -> Iterator[_Member]:
    spans = _values(text, at)
    for (key_start, key_end), (value_start, end) in zip(spans, spans, strict=True):
        name = _string(text[key_start:key_end])
        if name != _COMMENT_KEY:
            yield _Member(name, key_start, value_start, end)


def _objects(text: str, start: int, end: int) -> list[Span]:
    """Return the objects in a value. Wherever one is expected, an array of them may stand."""
    spans = list(_values(text, start)) if text[start] == "[" else [(start, end)]
    return [(start, end) for start, end in spans if text[start] == "{"]


def _body(text: str, at: int, block_type: str) -> tuple[RawArguments, list[RawBlock]]:
    label_counts = _BLOCKS.get(block_type, {})
    arguments: RawArguments = {}
    blocks: list[RawBlock] = []
    for member in _members(text, at):
        if member.name in label_counts:
            blocks += _blocks(text, member.name, (), label_counts[member.name], member)
        else:
            arguments[member.name] = member.start, member.value_start, member.end
    return arguments, blocks


def _blocks(text: str, type_: str, labels: Names, label_count: int, member: _Member) -> Iterator[RawBlock]:
    """Yield the blocks of one type. Each label is one more level of objects."""
    for start, end in _objects(text, member.value_start, member.end):
        if len(labels) < label_count:
            for inner in _members(text, start):
                yield from _blocks(text, type_, (*labels, inner.name), label_count, inner)
        else:
            arguments, blocks = _body(text, start, type_)
            is_in_array = start != member.value_start
            yield type_, labels, start if is_in_array else member.start, end, arguments, blocks


def expression(data: bytes, at: int, bound: frozenset[str], strings: Strings) -> Node:
    text = data.decode("latin-1")

    def read(start: int, end: int, depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise TooDeep
        span = at + start, at + end
        if text[start] not in "[{":
            return _scalar(text[start:end], span, bound, strings)
        parts = [read(inner_start, inner_end, depth + 1) for inner_start, inner_end in _values(text, start)]
        return Tuple(span, parts) if text[start] == "[" else Object(span, parts)

    return read(0, len(text), 0)


def _scalar(token: str, span: Span, bound: frozenset[str], strings: Strings) -> Node:
    if token in KEYWORDS:
        return Literal(span, KEYWORDS[token])
    if not token.startswith('"'):
        amount = number(token)
        return Opaque(span) if amount is None else Literal(span, amount)
    value = _string(token)
    if strings is Strings.LITERAL:
        return Literal(span, value)
    is_template = _TEMPLATE.search(value) is not None
    if strings is Strings.TEMPLATE and not is_template:
        return Literal(span, without_template_escapes(value))
    start, _ = span
    return _native_expression(token, start, bound, quoted=is_template)


def _native_expression(token: str, at: int, bound: frozenset[str], *, quoted: bool) -> Node:
    """Read what a JSON string holds, so that each part is placed where it is written in the string."""
    from tfwrap.language import hcl

    native, offsets = unescaped(token, at)
    if quoted:
        native, offsets = _quoted(native, offsets)
        return hcl.expression(b'"' + native + b'"', at, bound, [at, *offsets, at + len(token)])
    return hcl.expression(native, at, bound, offsets)


def unescaped(token: str, at: int) -> tuple[bytes, list[int]]:
    """A JSON string's content, and where in the file each byte of it, and its end, is written."""
    content = bytearray()
    offsets: list[int] = []
    for match in _STRING_PIECE.finditer(token, 1, len(token) - 1):
        if match[0].startswith("\\"):
            piece = json.loads(f'"{match[0]}"').encode(errors="replace")
            offsets += [at + match.start()] * len(piece)
        else:
            piece = match[0].encode("latin-1")
            offsets += range(at + match.start(), at + match.end())
        content += piece
    return bytes(content), [*offsets, at + len(token) - 1]


def _quoted(template: bytes, offsets: list[int]) -> tuple[bytes, list[int]]:
    """A bare template as it would stand in quotes: outside its interpolations, some characters need escaping."""
    escaped = bytearray()
    moved: list[int] = []
    unclosed: list[bytes] = []
    for match in _TEMPLATE_TOKEN.finditer(template):
        token = match[0]
        innermost = unclosed[-1] if unclosed else b""
        if token in (b"${", b"%{") or (token == b"{" and innermost == b"{"):
            unclosed.append(b"{")
        elif not unclosed:
            token = token.replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
        elif (innermost, token) in ((b"{", b"}"), (b'"', b'"')):
            unclosed.pop()
        elif token == b'"':
            unclosed.append(token)
        escaped += token
        moved += [offsets[match.start()]] * (len(token) - len(match[0]))
        moved += offsets[match.start() : match.end()]
    return bytes(escaped), [*moved, offsets[-1]]
