"""The binary's own configuration files, such as `.terraformrc`: where they are, and their blocks."""

import os
import re
from typing import Any

from tfwrap.base.tools import OPENTOFU, Tool
from tfwrap.base.world import World
from tfwrap.language.blocks import Block, File
from tfwrap.language.folder import fill_in
from tfwrap.language.syntax import Literal, Tuple


def configuration_files(world: World, tool: Tool) -> list[str]:
    if named := world.env("TF_CLI_CONFIG_FILE") or world.env("TERRAFORM_CONFIG"):
        return [world.absolute(named)]
    home = world.env("APPDATA") if os.name == "nt" else world.user_home or ""
    names = ["tofu.rc", "terraform.rc"] if os.name == "nt" else [".tofurc", ".terraformrc"]
    mains = [os.path.join(home, name) for name in names[0 if tool is OPENTOFU else 1 :]]
    if tool is OPENTOFU and world.env("XDG_CONFIG_HOME"):
        mains.append(os.path.join(world.env("XDG_CONFIG_HOME"), "opentofu", "tofurc"))
    folder = configuration_folder(world, tool)
    others = [os.path.join(folder, name) for name in world.names(folder, (".tfrc", ".tfrc.json"))]
    return [path for path in mains if world.is_file(path)][:1] + others


def configuration_folder(world: World, tool: Tool) -> str:
    if os.name == "nt":
        return os.path.join(world.env("APPDATA"), "terraform.d")
    folder = os.path.join(world.user_home or "", ".terraform.d")
    if tool is OPENTOFU and world.env("XDG_CONFIG_HOME") and not world.is_folder(folder):
        return os.path.join(world.env("XDG_CONFIG_HOME"), "opentofu")
    return folder


def is_json(content: bytes) -> bool:
    return content.lstrip().startswith(b"{")


def hcl_blocks(path: str, content: bytes) -> list[Block] | None:
    """Return None if the file cannot be read."""
    # The file is in an older HCL, whose names may be quoted, as those in `dev_overrides` are.
    file = File(path.removesuffix(".json"), re.sub(rb'(?m)(^|\{)([ \t]*)"[^"\n]*"(?=[ \t]*=)', rb"\1\2quoted", content))
    fill_in([file], {})
    return file.blocks if file.broken_at is None else None


def strings_of(block: Block, name: str) -> tuple[str, ...]:
    listed = block.expression(name)
    items = listed.items if isinstance(listed, Tuple) else ()
    return tuple(str(item.value) for item in items if isinstance(item, Literal))


def json_blocks(blocks: Any) -> list[Any]:
    """In JSON, a block is an object or a list of them."""
    return blocks if isinstance(blocks, list) else [blocks or {}]
