"""The token that the binary would send to a registry or a mirror, or the program that it would ask for one."""

import glob
import os
from typing import NamedTuple

from tfwrap.base.tools import Tool
from tfwrap.base.world import World
from tfwrap.facts.cli_configuration import (
    configuration_files,
    configuration_folder,
    hcl_blocks,
    is_json,
    json_blocks,
    strings_of,
)
from tfwrap.language.json_depth import load_json


class Credentials(NamedTuple):
    token: str = ""
    helper: tuple[str, ...] = ()  # a command that prints the token, in JSON


class _Written(NamedTuple):
    tokens: dict[str, str]  # by host
    helpers: dict[str, tuple[str, ...]]  # the arguments, by the helper's name


def credentials_for(world: World, tool: Tool, host: str) -> Credentials:
    """A variable comes first, then a `credentials` block, and then a helper."""
    for name, value in world.environ.items():
        spelled = name.removeprefix("TF_TOKEN_").replace("__", "-").replace("_", ".")
        if name.startswith("TF_TOKEN_") and _compared(spelled) == _compared(host):
            return Credentials(value)
    written = _Written({}, {})
    for path in configuration_files(world, tool):
        content = world.read_if_possible(path) or b""
        if is_json(content):
            _add_json(written, content)
        else:
            _add_hcl(written, path, content)
    if _compared(host) in written.tokens:
        return Credentials(written.tokens[_compared(host)])
    for name, arguments in written.helpers.items():
        if program := _helper_program(world, tool, name):
            return Credentials(helper=(program, *arguments, "get", _compared(host)))
    return Credentials()


def _compared(host: str) -> str:
    return host.lower().removesuffix(":443")


def _add_hcl(written: _Written, path: str, content: bytes) -> None:
    for block in hcl_blocks(path, content) or ():
        if block.type == "credentials":
            written.tokens[_compared(block.name)] = str(block.literal("token") or "")
        elif block.type == "credentials_helper":
            written.helpers[block.name] = strings_of(block, "args")


def _add_json(written: _Written, content: bytes) -> None:
    try:
        document = load_json(content)
        for hosts in json_blocks(document.get("credentials")):
            for host, body in hosts.items():
                written.tokens[_compared(host)] = str(json_blocks(body)[0].get("token", ""))
        for helpers in json_blocks(document.get("credentials_helper")):
            for name, body in helpers.items():
                written.helpers[name] = tuple(map(str, json_blocks(body)[0].get("args", ())))
    except (ValueError, LookupError, AttributeError, TypeError):
        return  # the binary reports it


def _helper_program(world: World, tool: Tool, name: str) -> str | None:
    plugins = glob.escape(os.path.join(configuration_folder(world, tool), "plugins"))
    stem = glob.escape(f"terraform-credentials-{name}")
    found = []
    for folder in (plugins, os.path.join(plugins, "*_*")):
        for ending in ("", ".exe", "_v*"):
            found += glob.glob(os.path.join(folder, stem + ending))
    return max(found, default=None)
