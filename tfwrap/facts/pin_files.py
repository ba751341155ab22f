"""The simple files that hold a pin, and what every reader of a pin file returns."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import TERRAFORM, Tool
from tfwrap.base.world import World

_COMMENT = re.compile(r"#.*|^\s*//.*")


class PinValues(NamedTuple):
    """A pin's values as they stand in a file, the preferred one first."""

    values: list[str]
    path: str
    line: int
    changed_with: str = ""  # the command that changes it, where editing this line would not do


class Line(NamedTuple):
    number: int
    text: str


def meaningful_lines(text: str) -> list[Line]:
    lines = []
    for number, raw in enumerate(text.split("\n"), 1):
        stripped = _COMMENT.sub("", raw).strip()
        if stripped:
            lines.append(Line(number, stripped))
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


def read_tool_versions(world: World, tool: Tool, path: str) -> PinValues | None:
    names = (tool.name, tool.command)
    found = None
    for line in meaningful_lines(shared_text(world, path, names)):
        # A template of mise's may hold spaces.
        name, *values = re.findall(r"(?:\{\{.*?\}\}|\S)+", line.text)
        if name.lower().removesuffix(":") not in names:
            continue
        if found and found.values != values:
            # asdf takes the first line, and tenv the last.
            raise TfwrapError(f"{world.shown(path)}:{line.number}: this is a second line for {name}; keep only one")
        found = found or PinValues(values or [""], path, line.number)
    return found


def read_tfswitch(world: World, tool: Tool, path: str, key: str = "version") -> PinValues | None:
    text = shared_text(world, path, [key])
    table = _lower_case_keys(world.parse_toml(path, text))
    if key not in table or tfswitch_product(world, table) != tool.name:
        return None
    return PinValues([quoted_value(table[key])], path, line_of(text, key, table[key]))


def tfswitch_product(world: World, table: dict[str, Any]) -> str:
    named = world.env("TF_PRODUCT").strip() or _lower_case_keys(table).get("product", TERRAFORM.name)
    return str(named).lower()


def _lower_case_keys(table: dict[str, Any]) -> dict[str, Any]:
    return {key.lower(): value for key, value in table.items()}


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
