"""tfswitch's `.tfswitchrc` and `.tfswitch.toml`."""

import os
from collections.abc import Iterator
from typing import Any

from tfwrap.base.tools import TERRAFORM, Tool
from tfwrap.base.world import World
from tfwrap.facts.pin_formats import PinSearch, PinValues, line_of, quoted_value, read_one_value, shared_text

SETTINGS = ".tfswitch.toml"


def find(search: PinSearch, folder: str) -> Iterator[PinValues | None]:
    if search.tool is TERRAFORM:
        yield read_one_value(search.world, os.path.join(folder, ".tfswitchrc"))
    if folder != search.world.user_home:  # there it is a default
        yield read_settings_file(search.world, search.tool, os.path.join(folder, SETTINGS))


def naming_line(path: str, tool: Tool) -> str:
    """Return the line that makes a file which names no tool speak for this one."""
    return f'product = "{tool.name}"' if os.path.basename(path) == SETTINGS else ""


def read_settings_file(world: World, tool: Tool, path: str, key: str = "version") -> PinValues | None:
    text = shared_text(world, path, [key])
    table = _lower_case_keys(world.parse_toml(path, text))
    if key not in table or product_of(world, table) != tool.name:
        return None
    return PinValues([quoted_value(table[key])], path, line_of(text, key, table[key]))


def product_of(world: World, table: dict[str, Any]) -> str:
    named = world.env("TF_PRODUCT").strip() or _lower_case_keys(table).get("product", TERRAFORM.name)
    return str(named).lower()


def _lower_case_keys(table: dict[str, Any]) -> dict[str, Any]:
    return {key.lower(): value for key, value in table.items()}
