"""The files that hold pins. Each reader gives the values for one tool, best first, and the line they are on."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import TERRAFORM, Tool
from tfwrap.base.world import World


class Written(NamedTuple):
    values: list[str]
    line: int
    constraint_only: bool = False


Reader = Callable[[World, Tool, str, str], Written | None]


def _lines(text: str) -> list[tuple[int, str]]:
    stripped = (re.sub(r"#.*|^\s*//.*", "", line).strip() for line in text.split("\n"))
    return [(number, line) for number, line in enumerate(stripped, 1) if line]


def one_value(world: World, _tool: Tool, path: str, text: str) -> Written | None:
    lines = _lines(text)
    if other := next((line for line in lines if line[1] != lines[0][1]), None):
        raise TfwrapError(f"{world.shown(path)}:{other[0]}: this is a second value; the file must hold one")
    return Written([lines[0][1].strip("\"'")], lines[0][0]) if lines else None


def _tool_versions(_world: World, tool: Tool, _path: str, text: str) -> Written | None:
    for number, line in _lines(text):
        name, *values = line.split()
        if name.lower() in (tool.name, tool.command):
            return Written(values or [""], number)
    return None


def _tfswitch(world: World, tool: Tool, path: str, text: str) -> Written | None:
    table = {key.lower(): value for key, value in (world.toml(path) or {}).items()}
    if "version" not in table or str(table.get("product", TERRAFORM.name)).lower() != tool.name:
        return None
    return _located(text, "version", [table["version"]])


def _mise(world: World, tool: Tool, path: str, text: str) -> Written | None:
    if tool.command not in text.lower():
        return None
    tools = (world.toml(path) or {}).get("tools")
    for key, value in tools.items() if isinstance(tools, dict) else ():
        if re.split("[:/]", key.lower())[-1] in (tool.name, tool.command):  # also aqua:hashicorp/terraform
            items = value if isinstance(value, list) else [value]
            values = [item.get("version", "") if isinstance(item, dict) else item for item in items]
            return _located(text, key, values or [""])
    return None


def _terragrunt(world: World, _tool: Tool, path: str, text: str) -> Written | None:
    key = "terraform_version_constraint"
    if not any(key in line for _, line in _lines(text)):
        return None
    from tfwrap.language.plain import read_plain

    try:
        value = read_plain(text.encode(), path.endswith(".json")).get(key)
    except ValueError as error:
        raise TfwrapError(f"{world.shown(path)}: cannot read {key}: {error}") from None
    # One that has to be evaluated is left for Terragrunt to enforce.
    return _located(text, key, [value])._replace(constraint_only=True) if isinstance(value, str) else None


def _located(text: str, key: str, values: list[Any]) -> Written:
    """Parsers of TOML give no positions: this is the first line, from the key's on, that has the value."""
    lines = _lines(text)
    named = re.compile(rf"""(^|[\s.{{,])["']?{re.escape(key)}["']?\s*[=:.\]]""", re.I)
    start = next((number for number, line in lines if named.search(line)), 1)
    number = next((number for number, line in lines if number >= start and str(values[0]) in line), start)
    # An unquoted 1.10 is the number 1.1, so only strings are taken.
    return Written([value if isinstance(value, str) else f"{value} (without quotes)" for value in values], number)


def readers(tool: Tool) -> list[tuple[str, Reader]]:
    """In the order in which they win within one directory."""
    return [
        (tool.pin_file, one_value),
        *([(".tfswitchrc", one_value)] if tool is TERRAFORM else []),
        (".tfswitch.toml", _tfswitch),
        (".tool-versions", _tool_versions),
        ("mise.toml", _mise),
        (".mise.toml", _mise),
        ("terragrunt.hcl", _terragrunt),
        ("root.hcl", _terragrunt),
    ]
