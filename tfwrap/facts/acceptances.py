"""The [[accept]] entries of .tfwrap.toml: the differences that a person has looked at, and allows a move to make."""

import os
import re
from collections.abc import Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from tfwrap.base.errors import UsageError
from tfwrap.base.settings import ACCEPT_TABLE, PROJECT_FILE
from tfwrap.base.text import series
from tfwrap.base.world import World
from tfwrap.objects.address_pattern import AddressPattern, parse_pattern

_KEYS = ("move", "up_to", "address", "attributes", "action", "reason")
_EXAMPLES = {
    "move": '"module.assets"',
    "up_to": '"5.15.4"',
    "address": '"aws_s3_bucket.logs"',
    "reason": '"It only changes what destroy does."',
}
_ATTRIBUTE = re.compile(r"[A-Za-z_][\w-]*")
# Strings and comments are matched only to be skipped, as they may hold what looks like a header.
_HEADER_OR_TEXT = re.compile(
    r'^[ \t]*\[\[[ \t]*(?P<name>[\w"\']+)[ \t]*\]\]'
    r'|"""(?:[^\\]|\\.)*?"{3,5}|\'\'\'.*?\'{3,5}|"(?:[^"\\\n]|\\.)*"|\'[^\'\n]*\'|#[^\n]*',
    re.M | re.S,
)


class AcceptedAction(StrEnum):
    CREATE = "create"
    REPLACE = "replace"
    DESTROY = "destroy"


class Acceptance(NamedTuple):
    move: str  # as --module or --provider names it, or "terraform" or "opentofu"
    up_to: str  # it holds for a move to this version or an older one
    address: AddressPattern
    attributes: tuple[str, ...]  # whose update it accepts; none if it has an action
    action: AcceptedAction | None
    reason: str
    path: str = ""  # of the file that it is written in
    line: int = 0


class _Mistake(Exception):
    """What is wrong with an entry, in words that follow its name."""


def read_acceptances(world: World, directory: str) -> list[Acceptance]:
    """Return the entries of every .tfwrap.toml at or above a root, the nearest file first."""
    paths = [os.path.join(folder, PROJECT_FILE) for folder in world.project_folders(directory)]
    distinct = {os.path.realpath(path): path for path in reversed(paths)}  # a link may lead to one file twice
    return [entry for path in paths if path in distinct.values() for entry in _entries_of(world, path)]


def _entries_of(world: World, path: str) -> Iterator[Acceptance]:
    text = world.text(path) or ""
    for key, tables in world.parse_toml(path, text).items():
        if key.lower() != ACCEPT_TABLE:
            continue
        mention = _first_mention(text, key)
        if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
            where = f"{world.shown(path)}:{mention}"
            raise UsageError(f"{where}: start each accepted difference with [[{ACCEPT_TABLE}]], in double brackets")
        lines = _header_lines(text, key)
        for index, table in enumerate(tables):
            line = lines[index] if len(lines) == len(tables) else mention
            try:
                yield _entry(table)._replace(path=path, line=line)
            except _Mistake as mistake:
                raise UsageError(f"{world.shown(path)}:{line}: {_name(table, index)} {mistake}") from None


def _header_lines(text: str, key: str) -> list[int]:
    lines = []
    line, counted_to = 1, 0
    for found in _HEADER_OR_TEXT.finditer(text):
        if (found["name"] or "").strip("\"'") == key:
            line += text.count("\n", counted_to, found.start())
            counted_to = found.start()
            lines.append(line)
    return lines


def _first_mention(text: str, key: str) -> int:
    found = re.search(rf"^[ \t\[\"']*{key}\b", text, re.M)
    return text.count("\n", 0, found.start()) + 1 if found else 1


def _name(table: dict[str, Any], index: int) -> str:
    address = table.get("address")
    subject = f" (for {address[:200]})" if isinstance(address, str) and address.strip() else ""
    return f"[[{ACCEPT_TABLE}]] entry {index + 1}{subject}"


def _entry(table: dict[str, Any]) -> Acceptance:
    values = {key.strip().lower(): value for key, value in table.items()}
    if len(values) < len(table):
        raise _Mistake("has one key twice, in different letter case")
    for key in values:
        if key not in _KEYS:
            raise _Mistake(
                f"has the key {key[:60]}, but an entry takes only {series(list(_KEYS))}; "
                "a setting of the whole file must stand above the first entry"
            )
    move, up_to, written, reason = (_text(values, key) for key in _EXAMPLES)
    address = parse_pattern(written)
    if address is None:
        raise _Mistake("needs the address of a resource, or output.NAME, as the report gives it; [*] is any one key")
    action = _action(values.get("action"))
    attributes = _attributes(values.get("attributes"))
    if action and attributes:
        raise _Mistake("has both attributes and action; keep the one that says what you accept")
    if action in (AcceptedAction.REPLACE, AcceptedAction.DESTROY) and address.has_wildcard:
        raise _Mistake(f"accepts a {action}, which takes no [*]; write one entry for each object")
    if address.is_output and not action:
        if attributes not in ((), ("value",)):
            raise _Mistake("is for an output, which has only a value; remove attributes")
        attributes = ("value",)
    if not action and not attributes:
        raise _Mistake('needs attributes, as in attributes = ["tags"], or an action, as in action = "create"')
    return Acceptance(move, up_to, address, attributes, action, reason)


def _text(values: dict[str, Any], key: str) -> str:
    value = values.get(key)
    if not isinstance(value, str) or not value.strip():
        raise _Mistake(f"needs {key} as text in quotes, as in {key} = {_EXAMPLES[key]}")
    return value.strip()


def _action(value: Any) -> AcceptedAction | None:
    if value is None:
        return None
    try:
        return AcceptedAction(str(value).strip().lower())
    except ValueError:
        actions = series([f'"{action}"' for action in AcceptedAction], "or")
        raise _Mistake(f"has an action that is not {actions}; to accept an update, name its attributes") from None


def _attributes(value: Any) -> tuple[str, ...]:
    names = [value] if isinstance(value, str) else [] if value is None else value
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise _Mistake('needs attributes as a list of names, as in attributes = ["tags"]')
    for name in names:
        if not _ATTRIBUTE.fullmatch(name.strip()):
            raise _Mistake(f"names the attribute {name[:60]!r}; give each by its top-level name alone, such as tags")
    return tuple(dict.fromkeys(name.strip() for name in names))
