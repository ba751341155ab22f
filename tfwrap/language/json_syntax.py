"""JSON syntax, read into the same outline and expressions as native syntax."""

import json
import re
from collections.abc import Iterator

from tfwrap.language.literals import number, without_template_escapes
from tfwrap.language.syntax import MAX_DEPTH, Literal, Node, Object, Outline, RawBlock, TooDeep, Tuple

# JSON does not mark blocks. These are the language's own, by the block they stand in, with their label counts.
_RESOURCE = {"lifecycle": 0, "provisioner": 1, "connection": 0, "dynamic": 1}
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
    "module": {"lifecycle": 0},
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
_KEYWORDS = {"true": True, "false": False, "null": None}


def outline(source: bytes) -> Outline:
    text = source.decode("latin-1")  # so that offsets count bytes
    start = len(text) - len(text.removeprefix("\xef\xbb\xbf").lstrip())
    try:
        end = _DECODER.raw_decode(text, start)[1]
        if text[start] not in "{[" or text[end:].strip():
            return Outline([], start)
        return Outline([block for at in _objects(text, start) for block in _body(text, at, "", 0)[1]], None)
    except json.JSONDecodeError as error:
        return Outline([], error.pos)
    except RecursionError:
        raise TooDeep from None


def _values(text: str, at: int) -> Iterator[tuple[int, int]]:
    """The spans of an array's items, or of an object's keys and values in turn."""
    at += 1
    while True:
        gap = _BETWEEN.match(text, at)
        start = gap.end() if gap else at
        if text[start] in "]}":
            return
        at = _DECODER.raw_decode(text, start)[1]
        yield start, at


def _string(text: str, start: int, end: int) -> str:
    return str(json.loads(text[start:end].encode("latin-1").decode(errors="replace")))


def _members(text: str, at: int) -> Iterator[tuple[str, int, int, int]]:
    spans = _values(text, at)
    for key, value in zip(spans, spans, strict=True):
        yield _string(text, *key), key[0], *value


def _objects(text: str, at: int) -> list[int]:
    """Wherever an object is expected, an array of them may stand."""
    starts = [start for start, _ in _values(text, at)] if text[at] == "[" else [at]
    return [start for start in starts if text[start] == "{"]


def _body(text: str, at: int, within: str, depth: int) -> tuple[dict[str, tuple[int, int, int]], list[RawBlock]]:
    if depth > MAX_DEPTH:
        raise TooDeep
    nested = _BLOCKS.get(within, {})
    arguments = {}
    blocks: list[RawBlock] = []
    for name, key, start, end in _members(text, at):
        if name in nested:
            found: list[tuple[tuple[str, ...], int, int, int]] = [((), key, start, end)]
            for _ in range(nested[name]):
                found = [
                    ((*labels, label), first, inner, last)
                    for labels, _, value, _ in found
                    for holder in _objects(text, value)
                    for label, first, inner, last in _members(text, holder)
                    if label != "//"
                ]
            for labels, key, value, end in found:
                for inner in _objects(text, value):
                    span = (key, end) if inner == value else (inner, _DECODER.raw_decode(text, inner)[1])
                    blocks.append((name, labels, *span, *_body(text, inner, name, depth + 1)))
        elif name != "//":
            arguments[name] = (key, start, end)
    return arguments, blocks


def expression(data: bytes, at: int, bound: frozenset[str], strings: str) -> Node:
    """`strings` says what a string is here: a "template", a bare "expression", or a "literal"."""
    text = data.decode("latin-1")

    def read(start: int, end: int, depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise TooDeep
        span = at + start, at + end
        if text[start] in "[{":
            parts = [read(*inner, depth + 1) for inner in _values(text, start)]
            return Tuple(span, parts) if text[start] == "[" else Object(span, parts)
        token = text[start:end]
        if token in _KEYWORDS:
            return Literal(span, _KEYWORDS[token])
        if text[start] != '"':
            return Literal(span, number(token))
        value = _string(text, start, end)
        is_template = _TEMPLATE.search(value)
        if strings == "literal":
            return Literal(span, value)
        if strings == "template" and not is_template:
            return Literal(span, without_template_escapes(value))
        return _native_expression(token, at + start, bound, quoted=bool(is_template))

    return read(0, len(text), 0)


def _native_expression(token: str, at: int, bound: frozenset[str], *, quoted: bool) -> Node:
    """Read what a JSON string holds, so that each part is placed where it is written in the string."""
    from tfwrap.language import hcl

    native, offsets = _unescaped(token, at)
    if quoted:
        native, offsets = _quoted(native, offsets)
        return hcl.expression(b'"' + native + b'"', at, bound, [at, *offsets, at + len(token)])
    return hcl.expression(native, at, bound, offsets)


def _unescaped(token: str, at: int) -> tuple[bytes, list[int]]:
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
