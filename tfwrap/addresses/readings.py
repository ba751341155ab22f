"""What a mistyped address can be read as."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from tfwrap.language.lexicon import QUOTED
from tfwrap.language.literals import normalized
from tfwrap.objects.address import Address, Dialect, Key, parse, parse_key, spell_key
from tfwrap.objects.instances import Entry, Level

_MAX_READINGS = 50
_QUOTES = (("'", "'"), ('\\"', '\\"'), ("“", "”"), ("”", "”"), ("„", "“"), ("‘", "’"))
_WHOLE_NUMBER = r"0|[1-9][0-9]{0,14}"
_BARE_KEY = r"""[^\[\]"'“”„‘’*\\$]+"""
_LIST_ITEM = rf"(?:\[(?:{QUOTED.decode()}\]|[^\]]*\]?)|[^,\[])*"


class Reading(NamedTuple):
    address: Address
    # It differs from the text only in `module.` words and in how keys are quoted. Any other reading takes a guess,
    # such as a resource's type, or a number for a string. So it stands in the way of a rewrite, and is never made one.
    faithful: bool


class _KeyReading(NamedTuple):
    key: Key
    rest: str  # the text after it
    faithful: bool = True


class _NameReading(NamedTuple):
    entry: Entry
    rest: str
    faithful: bool


def readings(text: str, root: Level) -> list[Reading]:
    found: dict[Address, bool] = {}
    for address, faithful in islice(_read(text.strip(), root), _MAX_READINGS):
        found[address] = faithful or found.get(address, False)
    return [Reading(address, faithful) for address, faithful in found.items()]


def _read(text: str, level: Level) -> Iterator[Reading]:
    for entry, after_name, faithful_name in _names(text, level):
        for key, rest, faithful_key in _keys(after_name, entry):
            step = entry.step(key)
            faithful = faithful_name and faithful_key
            if not rest:
                yield Reading((step,), faithful)
            elif entry.kind == "module" and rest.startswith(".") and (key in entry.keys or entry.may_have(key)):
                for inner in _read(rest[1:], entry.inside(key)):
                    yield Reading((step, *inner.address), faithful and inner.faithful)


def _names(text: str, level: Level) -> Iterator[_NameReading]:
    """Each call or resource that the start of this text can be."""
    for entry in level.entries.values():
        spellings = {f"{entry.kind}.{entry.name}": True, entry.name: entry.kind in ("module", "resource")}
        if entry.kind != "module":
            type_, _, name = entry.name.partition(".")
            spellings[name] = False
            if text == type_:
                spellings[type_] = False
        for spelling, faithful in spellings.items():
            if text.startswith(spelling):
                yield _NameReading(entry, text.removeprefix(spelling), faithful)


def _keys(text: str, entry: Entry) -> Iterator[_KeyReading]:
    """Each key that the start of this text can be. A key may hold any character."""
    yield _KeyReading(None, text)
    if text.startswith("."):
        for end in re.finditer(r"(?<!^\.)(?:(?!^)\.|$)", text):
            yield from _dotted_keys(text[1 : end.start()], text[end.start() :], entry)
    elif text.startswith("["):
        for end in re.finditer(r"\](?=\.|$)", text):
            yield from _bracketed_keys(text[1 : end.start()], text[end.end() :], entry)


def _dotted_keys(content: str, rest: str, entry: Entry) -> Iterator[_KeyReading]:
    """Yield the keys that a dotted name can be. `web.1` does not say whether it is a number or a string."""
    if re.fullmatch(_WHOLE_NUMBER, content) and (int(content) in entry.keys or entry.may_have(int(content))):
        yield _KeyReading(int(content), rest)
    if normalized(content) in entry.keys:
        yield _KeyReading(normalized(content), rest)
    elif entry.may_have(content) and "." not in content and re.fullmatch(_BARE_KEY, content):
        yield _KeyReading(normalized(content), rest, faithful=False)  # it may as well be a misspelt name


def _bracketed_keys(content: str, rest: str, entry: Entry) -> Iterator[_KeyReading]:
    written = written_key(content)
    if written is not None and (written in entry.keys or entry.may_have(written)):
        yield _KeyReading(written, rest)
    # A shell takes the quotes from a string, whatever it holds.
    literal = normalized(content)
    if literal and literal != written and literal in entry.keys:
        yield _KeyReading(literal, rest, faithful=not isinstance(written, int))
    elif isinstance(written, int) and entry.may_have(literal):
        yield _KeyReading(literal, rest, faithful=False)
    number = parse_key(written) if isinstance(written, str) else None
    if isinstance(number, int) and (number in entry.keys or entry.may_have(number)):
        yield _KeyReading(number, rest, faithful=False)


def written_key(content: str) -> Key:
    """The key between two brackets, in any kind of quotes or in none. With none, 1 is a number, but 01 is not."""
    key = parse_key(content)
    quoted = content.strip()
    if isinstance(key, str) or re.fullmatch(_WHOLE_NUMBER, quoted):
        return key
    for opening, closing in _QUOTES:
        if len(quoted) > len(opening + closing) and quoted.startswith(opening) and quoted.endswith(closing):
            return normalized(quoted.removeprefix(opening).removesuffix(closing))
    if content.strip() and re.fullmatch(_BARE_KEY, content):
        return normalized(content)
    return None


def with_quotes(text: str) -> Address | None:
    """What the text would be with its keys quoted. It need not exist."""

    def quoted(bracket: re.Match[str]) -> str:
        return spell_key(written_key(bracket.group(1))) or bracket.group()

    return parse(re.sub(r"\[([^\[\]]*)\]", quoted, text), Dialect())


def lacks_only_quotes(text: str) -> bool:
    """Whether each key is a string that can be read in no other way, whatever keys exist."""
    for content in re.findall(r"\[([^\[\]]*)\]", text):
        key = parse_key(content)
        if isinstance(key, int) or (key is None and not re.fullmatch(_BARE_KEY, content)):
            return False
    return True


def split_list(text: str) -> list[str]:
    """Split a list of addresses at the commas that are outside brackets."""
    return [item.strip() for item in re.findall(rf"(?:^|,)({_LIST_ITEM})", text)]
