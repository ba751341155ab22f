"""JSON syntax, read into the same outline and expressions as native syntax."""

import json
import re
from collections.abc import Iterator

from tfwrap.language.syntax import MAX_DEPTH, Node, Outline, RawBlock, TooDeep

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
_TEMPLATE_TOKEN = re.compile(r"""\$\$\{|%%\{|[$%]\{|\\.|["{}\n]""", re.S)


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
        if text[start] in "[{":
            parts = tuple(read(*span, depth + 1) for span in _values(text, start))
            return Node("tuple" if text[start] == "[" else "object", None, parts, at + start)
        if text[start] != '"':
            token = text[start:end]
            return Node("literal", json.loads(token) if len(token) < 40 else float(token), (), at + start)
        value = _string(text, start, end)
        is_template = _TEMPLATE.search(value)
        if strings == "literal":
            return Node("literal", value, (), at + start)
        if strings == "template" and not is_template:
            return Node("literal", value.replace("$${", "${").replace("%%{", "%{"), (), at + start)
        from tfwrap.language import hcl

        native = _quoted(value) if is_template else value
        return hcl.expression(native.encode(errors="replace"), at + start, bound, exact=False)

    return read(0, len(text), 0)


def _quoted(template: str) -> str:
    """A bare template as a quoted one: quotes and backslashes outside its interpolations need escaping."""
    open_: list[str] = []

    def one(match: re.Match[str]) -> str:
        token = match[0]
        if token in ("${", "%{") or (token == "{" and open_[-1:] == ["{"]):
            open_.append("{")
        elif not open_:
            return token.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        elif (token, open_[-1]) in (("}", "{"), ('"', '"')):
            open_.pop()
        elif token == '"':
            open_.append('"')
        return token

    return '"' + _TEMPLATE_TOKEN.sub(one, template) + '"'
