"""What an address names as typed, and what a mistyped one can be read as."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from tfwrap.addresses.grammar import Address, Dialect, Key, Step, normal, parse
from tfwrap.addresses.inventory import Entry, Level

MAX_LISTED = 10  # of the addresses that one message offers
_MAX_READINGS = 20
_QUOTES = (("'", "'"), ('\\"', '\\"'), ("“", "”"), ("”", "”"), ("„", "“"), ("‘", "’"))
_NAME = re.compile(r"[^.\[\]]*")


class Match(NamedTuple):
    status: str  # "found", "maybe" (the configuration cannot tell) or "missing"
    depth: int  # how many steps are not in doubt, or were found before one went missing
    level: Level  # where the last step that was looked up stands
    entry: Entry | None  # its entry, if its name exists


def look_up(address: Address, root: Level, dialect: Dialect) -> Match:
    level, status = root, "found"
    for depth, step in enumerate(address):
        entry = level.entries.get(step[:2])
        last = depth == len(address) - 1
        if entry is None:
            return Match("maybe" if level.unread else "missing", depth, level, None)
        # 0.11 makes no difference between a resource's only instance and its instance 0.
        known = step.key in entry.keys or (dialect.legacy and step.key == 0 and None in entry.keys)
        if not known and not (last and step.key is None):
            if not entry.may_have(step.key) and not level.unread:
                return Match("missing", depth, level, entry)
            status = "maybe"
        if last:
            return Match(status, depth, level, entry)
        level = entry.inside(step.key)
    raise ValueError("an address has at least one step")


def readings(text: str, root: Level) -> list[Address]:
    """The addresses that differ from this text only in `module.` words and in how keys are quoted."""
    return list(dict.fromkeys(islice(_read(text.strip(), root), _MAX_READINGS)))


def _read(text: str, level: Level) -> Iterator[Address]:
    names = [match[0] for part in text.split(".", 3)[:3] if (match := _NAME.match(part))] + ["", ""]
    first, second, third = names[:3]
    spellings = [(first, "module", first), (f"module.{second}", "module", second)]
    spellings += [(f"{first}.{second}", "resource", f"{first}.{second}")]
    spellings += [(f"{first}.{second}.{third}", first, f"{second}.{third}")]
    for written, kind, name in spellings:
        if text.startswith(written) and (entry := level.entries.get((kind, name))):
            for key, rest in _keys(text[len(written) :], entry):
                step = Step(kind, name, key)
                if not rest:
                    yield (step,)
                elif kind == "module" and rest.startswith(".") and (key is not None or None in entry.keys):
                    yield from ((step, *more) for more in _read(rest[1:], entry.inside(key)))


def _keys(text: str, entry: Entry) -> Iterator[tuple[Key, str]]:
    """Each key that the start of this text can be, with the text after it. A key may hold any character."""
    yield None, text
    if text.startswith("."):
        for end in (match.start() for match in re.finditer(r"\.|$", text) if match.start() > 1):
            for key in _as_keys(text[1:end]):
                # Where keys are unknown, only a number is surely a key and not a name.
                if key in entry.keys or (isinstance(key, int) and entry.may_have(key)):
                    yield key, text[end:]
    elif text.startswith("["):
        for end in (match.end() for match in re.finditer(r"\](?=\.|$)", text)):
            content = text[1 : end - 1]
            quoted = _unquoted(content.strip())
            options = _as_keys(content) + (_as_keys(quoted) if quoted is not None else [])
            known = [key for key in options if key in entry.keys]
            if not known and (quoted is not None or re.fullmatch(r"""[^\[\]"'*\\$]+""", content)):
                known = [key for key in _as_keys(content if quoted is None else quoted) if entry.may_have(key)]
            yield from ((key, text[end:]) for key in known)


def _unquoted(content: str) -> str | None:
    if content.startswith('"') and (address := parse(f"a.b[{content}]", Dialect())):
        return str(address[0].key)
    for opening, closing in _QUOTES:
        if len(content) >= len(opening + closing) and content.startswith(opening) and content.endswith(closing):
            return content[len(opening) : -len(closing)]
    return None


def _as_keys(text: str) -> list[Key]:
    return [normal(text), *([int(text)] if re.fullmatch(r"0|[1-9][0-9]{0,14}", text) else [])]


def split_list(text: str) -> list[str]:
    """At the commas that are outside brackets."""
    return [
        part.strip() for part in re.findall(r'(?:\[(?:"(?:[^"\\]|\\.)*"\]|[^\]]*\]?)|[^,\[])+', text) if part.strip()
    ]
