"""The address grammar that every command shares, and which objects an address selects."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tfwrap.base.tools import TERRAFORM, Tool
from tfwrap.base.versions import Version
from tfwrap.language.lexicon import NOT_AN_OPENING, SPACE
from tfwrap.language.literals import normalized, unescape

Key = int | str | None
MAX_LENGTH = 4096
_TOKEN = rf"""{SPACE.decode()}
    (?:(?P<name>[^\W\d](?:[\w-]|[\u0300-\u036f\u0900-\u0dff\u0e31-\u0e4e])*)
      |(?P<number>[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)
      |(?P<string>"(?:{NOT_AN_OPENING.decode()}|[^"\\\n$%]|\\[nrt"\\]|\\u[0-9a-fA-F]{{4}}|\\U[0-9a-fA-F]{{8}})*+")
      |(?P<mark>[.\[\]])|$)"""
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}


class Step(NamedTuple):
    kind: str  # module, resource, data or ephemeral: the type of the block that declares it
    name: str  # a call's name, or TYPE.NAME
    key: Key = None

    def at(self, key: Key) -> "Step":
        return Step(self.kind, self.name, key)


Address = tuple[Step, ...]


class Part(NamedTuple):
    """One dotted name, with the key that follows it."""

    name: str
    key: Key = None


class Dialect(NamedTuple):
    """How one release reads addresses."""

    modes: tuple[str, ...] = ("data", "ephemeral", "resource")  # the words that may stand before a type
    legacy: bool = False  # before 0.12
    state_takes_calls: bool = True  # from 0.15, `state rm module.a` selects every instance of the call


class _Token(NamedTuple):
    kind: str  # name, number, string or mark
    text: str


def dialect_of(tool: Tool, version: Version) -> Dialect:
    since = {"data": (0, 0), "ephemeral": (1, 10), "resource": (1, 9)}
    if tool is not TERRAFORM:
        since = {"data": (0, 0), "ephemeral": (1, 11)}
    modes = tuple(mode for mode, line in since.items() if version.line >= line)
    return Dialect(modes, legacy=version.line < (0, 12), state_takes_calls=version.line >= (0, 15))


def parse(text: str, dialect: Dialect) -> Address | None:
    """Parse an address as the binary does, or return None if it refuses it. Spaces and comments are allowed."""
    tokens = _tokens(text)
    if tokens is None:
        return None
    tokens.insert(0, _Token("mark", "."))
    parts: list[Part] = []
    at = 0
    while at < len(tokens):
        match tokens[at : at + 3]:
            case [("mark", "."), ("name", name), *_]:
                parts.append(Part(name))
                at += 2
            case [("mark", "["), literal, ("mark", "]")] if parts and parts[-1].key is None:
                key = _key(literal)
                if key is None:
                    return None
                parts[-1] = parts[-1]._replace(key=key)
                at += 3
            case _:
                return None
    return from_parts(parts, dialect)


def parse_key(text: str) -> Key:
    """The number or the quoted string between two brackets, or None if it is neither."""
    tokens = _tokens(text)
    # A comment could swallow the rest of an address.
    if tokens is None or [token.text for token in tokens] != [text.strip()]:
        return None
    return _key(tokens[0])


def _tokens(text: str) -> list[_Token] | None:
    token = re.compile(_TOKEN, re.S | re.X)
    tokens: list[_Token] = []
    at = 0
    while True:
        match = token.match(text, at)
        if match is None:
            return None
        if match.lastgroup is None:
            return tokens
        tokens.append(_Token(match.lastgroup, match.group(match.lastgroup)))
        at = match.end()


def from_parts(parts: list[Part], dialect: Dialect) -> Address | None:
    steps = []
    while parts and parts[0].name == "module":
        if len(parts) < 2 or parts[0].key is not None:
            return None
        _, call, *parts = parts
        steps.append(Step("module", call.name, call.key))
    if not parts:
        return tuple(steps) or None
    if any(part.key is not None for part in parts[:-1]):
        return None
    kind = "resource"
    if parts[0].name in dialect.modes:
        mode, *parts = parts
        kind = mode.name
    if len(parts) != 2:
        return None
    type_, name = parts
    return (*steps, Step(kind, f"{type_.name}.{name.name}", name.key))


def _key(token: _Token) -> Key:
    if token.kind == "number":
        number = float(token.text)
        return int(number) if number.is_integer() and number < 2**53 else None
    if token.kind != "string":
        return None
    return normalized(unescape(token.text[1:-1]))


def spell_key(key: Key) -> str:
    if key is None:
        return ""
    if isinstance(key, int):
        return f"[{key}]"
    text = "".join(map(_escaped, key))
    return '["' + text.replace("${", "$${").replace("%{", "%%{") + '"]'


def _escaped(char: str) -> str:
    if char in _ESCAPES:
        return _ESCAPES[char]
    return char if char.isprintable() else f"\\U{ord(char):08x}"


def spell(address: Address) -> str:
    words = []
    for kind, name, key in address:
        needs_prefix = kind != "resource" or name.startswith(("module.", "data.", "resource."))
        if needs_prefix:
            words.append(kind)
        words.append(name + spell_key(key))
    return ".".join(words)


def with_key(address: Address, key: Key) -> Address:
    return (*address[:-1], address[-1].at(key))


def without_keys(address: Address) -> Address:
    """The place in the configuration, which all its instances share."""
    return tuple(step.at(None) for step in address)


def containers(address: Address) -> Iterator[Address]:
    """Each address that, as a target, selects this one. Only in last place does no key mean every key."""
    for depth in range(1, len(address) + 1):
        prefix = address[:depth]
        yield prefix
        if prefix[-1].key is not None:
            yield with_key(prefix, None)


def is_within(address: Address, targets: set[Address]) -> bool:
    return not targets.isdisjoint(containers(address))


def in_order(address: Address) -> list[tuple[str, str, str, Key]]:
    """A sort key, by which [2] comes before [10]. Keys of two types are never compared."""
    return [(kind, name, type(key).__name__, key) for kind, name, key in address]
