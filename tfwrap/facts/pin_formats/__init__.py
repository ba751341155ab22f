"""The kinds of file that hold a pin, one in each module here, and what their readers share.

A module has `find(search, folder)`, which yields the folder's pins, the one that wins first. It needs no writer:
versions/pin_edits.py changes a value at the one place where `find` shows the change.
"""

import os
import re
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import Tool
from tfwrap.base.world import World

_BY_RANK = ("version_file", "tfswitch", "mise")  # within one folder; any other kind comes after these
_COMMENT = re.compile(r"#.*|^\s*//.*")


class PinValues(NamedTuple):
    """A pin's values as they stand in a file, the preferred one first."""

    values: list[str]
    path: str
    line: int
    changed_with: str = ""  # the command that changes it, where editing this line would not do
    is_default: bool = False  # it is the user's default, which also hides the files that would follow


class PinSearch(NamedTuple):
    """One search for a tool's pins, from a directory upwards."""

    world: World
    tool: Tool
    folders: Sequence[str]  # the directory and its parents
    remembered: dict[str, Any]  # what a format has worked out once for all the folders


@cache
def pin_formats() -> list[ModuleType]:
    names = {name.removesuffix(".py") for name in os.listdir(__path__[0]) if re.fullmatch(r"[a-z]\w*\.py", name)}
    return [import_module(f"{__name__}.{name}") for name in (*_BY_RANK, *sorted(names - set(_BY_RANK)))]


class NumberedLine(NamedTuple):
    number: int
    text: str


def meaningful_lines(text: str) -> list[NumberedLine]:
    lines = []
    for number, raw in enumerate(text.split("\n"), 1):
        stripped = _COMMENT.sub("", raw).strip()
        if stripped:
            lines.append(NumberedLine(number, stripped))
    return lines


def shared_text(world: World, path: str, words: Sequence[str]) -> str:
    """Read a file that other programs use too. Unless it has one of these words, nothing about it can be an error."""
    try:
        data = world.read(path) or b""
    except OSError as error:
        raise TfwrapError(f"cannot read {world.shown(path)}: {error.strerror}") from None
    searched = data.replace(b"\0", b"").lower()  # so that UTF-16 is searched too
    if not any(word.encode() in searched for word in words):
        return ""
    if b"\0" in data:
        raise TfwrapError(f"{world.shown(path)}:1: this is not UTF-8 text; save it as UTF-8")
    if b"\r" in data.rstrip() and b"\n" not in data:
        raise TfwrapError(f"{world.shown(path)}:1: its lines end in CR alone; save it with LF or CRLF")
    return data.decode("utf-8-sig", errors="replace")


def read_one_value(world: World, path: str) -> PinValues | None:
    lines = meaningful_lines(world.text(path) or "")
    if not lines:
        return None
    first = lines[0]
    for other in lines:
        if other.text != first.text:
            raise TfwrapError(f"{world.shown(path)}:{other.number}: this is a second value; the file must hold one")
    return PinValues([first.text.strip("\"'")], path, first.number)


def quoted_value(value: object) -> str:
    """Return a TOML string, or else text that is no version, since an unquoted 1.10 is the number 1.1."""
    if isinstance(value, str):
        return value
    return f"{value} (without quotes)"


def line_of(text: str, key: str, value: object) -> int:
    """Return the first line, from the key's on, that has the value. Parsers of TOML give no positions."""
    names_key = re.compile(rf"""(^|[\s.{{,\[])["']?{re.escape(key)}["']?\s*[=:.\]]""", re.I)
    key_line = 0
    for line in meaningful_lines(text):
        if not key_line and names_key.search(line.text):
            key_line = line.number
        if key_line and str(value) in line.text:
            return line.number
    return key_line or 1
