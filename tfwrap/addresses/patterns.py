"""The syntax of address patterns. No pattern is a valid address, so none changes a command that works."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from tfwrap.addresses.readings import written_key
from tfwrap.language.lexicon import QUOTED
from tfwrap.language.literals import normalized
from tfwrap.objects.address import Key

_MAX_PARSES = 8
_MAX_PIECES = 64
_PIECE = re.compile(rf"""(?P<name>[\w*-]+)(?:\[(?P<key>{QUOTED.decode()}|[^\]]*)\])?(?:\.(?!$)|$)""")
_MODES = ("data", "ephemeral", "resource")


class Glob(NamedTuple):
    """Text in which `*` stands for any run of characters."""

    text: str

    def matches(self, candidate: str) -> bool:
        if "*" not in self.text:
            return candidate == self.text
        first, *middle, last = self.text.split("*")
        if not candidate.startswith(first):
            return False
        at = len(first)
        for piece in middle:
            at = candidate.find(piece, at)
            if at < 0:
                return False
            at += len(piece)
        return candidate[at:].endswith(last)


EVERY_KEY = Glob("*")


class StepPattern(NamedTuple):
    kind: str  # as in a Step, or "**"
    names: tuple[Glob, ...]  # a call's name, or a type and a name
    key: Glob | Key

    def matches_name(self, kind: str, name: str) -> bool:
        if self is ANY_DEPTH:
            return kind == "module"
        return kind == self.kind and all(map(Glob.matches, self.names, name.split(".")))

    def matches_key(self, key: Key) -> bool:
        if not isinstance(self.key, Glob):
            return key == self.key
        return self.key == EVERY_KEY or (key is not None and self.key.matches(str(key)))


ANY_DEPTH = StepPattern("**", (), EVERY_KEY)  # no modules, or any number of them
Pattern = tuple[StepPattern, ...]


class _Piece(NamedTuple):
    name: str
    key: Glob | Key


def parse_pattern(text: str) -> list[Pattern]:
    """Each way to read the text as a pattern. In `module.a.*.b.*`, the first star may be a key or a type."""
    pieces = _pieces(text.strip())
    if not any("*" in piece.name or isinstance(piece.key, Glob) for piece in pieces):
        return []
    return list(islice(_patterns(pieces), _MAX_PARSES))


def _pieces(text: str) -> list[_Piece]:
    pieces = []
    at = 0
    while at < len(text):
        match = _PIECE.match(text, at)
        if match is None:
            return []
        name, content = match.group("name", "key")
        key: Glob | Key = None
        if content is not None:
            key = written_key(content)
            if key is None and re.fullmatch(r"""[^"'“”„‘’\\$]*\*[^"'“”„‘’\\$]*""", content):
                key = Glob(normalized(content))
            if key is None:
                return []
        if "**" in name and (name != "**" or key is not None):
            return []
        pieces.append(_Piece(name, key))
        at = match.end()
    return pieces if len(pieces) <= _MAX_PIECES else []


def _patterns(pieces: list[_Piece]) -> Iterator[Pattern]:
    match pieces:
        case [("**", None), *rest] if rest:
            for inner in _patterns(rest):
                yield (ANY_DEPTH, *inner)
        case [("module", None), ("**", None), *rest]:
            yield from _in_module(_Piece("*", None), [_Piece("**", None), *rest])
        case [("module", None), call, *rest]:
            yield from _in_module(call, rest)
            if call.key is None and rest[:1] == [_Piece("*", None)]:
                yield from _in_module(call._replace(key=EVERY_KEY), rest[1:])
        case [(mode, None), *rest] if mode in _MODES:
            yield from _resource(mode, rest)
        case _:
            yield from _resource("resource", pieces)


def _in_module(call: _Piece, rest: list[_Piece]) -> Iterator[Pattern]:
    is_last = rest in ([], [_Piece("**", None)])  # a module selects all that is in it
    key = call.key
    # As in an address, a plain name with no key is the instance that has none.
    if key is None and (is_last or "*" in call.name):
        key = EVERY_KEY
    step = StepPattern("module", (Glob(call.name),), key)
    if is_last:
        yield (step,)
        return
    for inner in _patterns(rest):
        yield (step, *inner)


def _resource(kind: str, pieces: list[_Piece]) -> Iterator[Pattern]:
    if any(piece.name == "**" for piece in pieces):
        return
    match pieces:
        case [(type_, None), (name, None)] | [(type_, None), (name, None), ("*", None)]:
            yield (StepPattern(kind, (Glob(type_), Glob(name)), EVERY_KEY),)
        case [(type_, None), (name, key)]:
            yield (StepPattern(kind, (Glob(type_), Glob(name)), key),)
