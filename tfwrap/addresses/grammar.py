"""The address grammar that every command shares."""

import re
from typing import NamedTuple

from tfwrap.base.tools import TERRAFORM, Tool
from tfwrap.base.versions import Version

Key = int | str | None
MAX_LENGTH = 4096
_TOKEN = re.compile(
    r"""(?:\s|/\*.*?\*/|(?:\#|//)[^\n]*)*+
    (?:(?P<name>[^\W\d](?:[\w-]|[\u0300-\u036f\u0900-\u0dff\u0e31-\u0e4e])*)
      |(?P<number>[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)
      |(?P<string>"(?:\$\$\{|%%\{|[$%](?!\{)|[^"\\\n$%]|\\[nrt"\\]|\\u[0-9a-fA-F]{4}|\\U[0-9a-fA-F]{8})*+")
      |(?P<mark>[.\[\]])|$)""",
    re.S | re.X,
)


class Step(NamedTuple):
    kind: str  # module, resource, data or ephemeral
    name: str  # a call's name, or TYPE.NAME
    key: Key = None


Address = tuple[Step, ...]


class Dialect(NamedTuple):
    """How one release reads addresses."""

    modes: tuple[str, ...] = ("data", "ephemeral", "resource")  # the words that may stand before a type
    legacy: bool = False  # before 0.12


def dialect_of(tool: Tool, version: Version) -> Dialect:
    since = {"data": (0, 0), "ephemeral": (1, 10), "resource": (1, 9)}
    if tool is not TERRAFORM:
        since = {"data": (0, 0), "ephemeral": (1, 11)}
    return Dialect(tuple(mode for mode, line in since.items() if version.line >= line), version.line < (0, 12))


def parse(text: str, dialect: Dialect) -> Address | None:
    """What the binary takes this to be, or None if it refuses it. It allows spaces and comments, as HCL does."""
    tokens = []
    at = 0
    while (match := _TOKEN.match(text, at)) and match.lastgroup:
        tokens.append(
            match[match.lastgroup] if match.lastgroup == "mark" else (match.lastgroup, match[match.lastgroup])
        )
        at = match.end()
    if match is None:
        return None
    parts: list[tuple[str, Key]] = []
    rest = [".", *tokens][::-1]
    while rest:
        match rest[:-4:-1]:
            case [".", ("name", name), *_]:
                parts.append((name, None))
                del rest[-2:]
            case ["[", ("number" | "string" as kind, literal), "]"] if parts and parts[-1][1] is None:
                if (key := _key(kind, literal)) is None:
                    return None
                parts[-1] = parts[-1][0], key
                del rest[-3:]
            case _:
                return None
    return from_parts(parts, dialect)


def from_parts(parts: list[tuple[str, Key]], dialect: Dialect) -> Address | None:
    """From dotted names, each with the key that follows it."""
    steps = []
    while parts and parts[0][0] == "module":
        if len(parts) < 2 or parts[0][1] is not None:
            return None
        steps.append(Step("module", *parts[1]))
        parts = parts[2:]
    if parts:
        kind = parts[0][0] if parts[0][0] in dialect.modes else ""
        if len(parts) != 2 + bool(kind) or any(key is not None for _, key in parts[:-1]):
            return None
        steps.append(Step(kind or "resource", f"{parts[-2][0]}.{parts[-1][0]}", parts[-1][1]))
    return tuple(steps) or None


def _key(kind: str, literal: str) -> Key:
    if kind == "number":
        number = float(literal)
        return int(number) if number.is_integer() and number < 2**53 else None
    if "\\" not in literal and "{" not in literal:
        return normal(literal[1:-1])
    from tfwrap.language.hcl import unescape

    return normal(unescape(literal[1:-1]))


def normal(key: str) -> str:
    """The binary compares strings in Unicode's composed form."""
    if key.isascii():
        return key
    import unicodedata

    return unicodedata.normalize("NFC", key)


def spell_key(key: Key) -> str:
    if not isinstance(key, str):
        return "" if key is None else f"[{key}]"
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
    text = "".join(escapes.get(char) or (char if char.isprintable() else f"\\U{ord(char):08x}") for char in key)
    return '["' + text.replace("${", "$${").replace("%{", "%%{") + '"]'


def spell(address: Address) -> str:
    words = []
    for kind, name, key in address:
        implied = kind == "resource" and not name.startswith(("module.", "data.", "resource."))
        words.append(f"{'' if implied else kind + '.'}{name}{spell_key(key)}")
    return ".".join(words)
