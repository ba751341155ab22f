"""Where `init` looks for a provider. `providers lock` must be told, as it ignores the configured mirrors."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import OPENTOFU, Tool
from tfwrap.base.world import World
from tfwrap.language.blocks import Block, File
from tfwrap.language.folder import fill_in
from tfwrap.language.syntax import Literal, Tuple
from tfwrap.objects.provider_source import ProviderSource

# Each kind of mirror: the argument that says where it is, and the flag of `providers lock` that takes that.
_MIRRORS = {
    "filesystem_mirror": ("path", "-fs-mirror"),
    "network_mirror": ("url", "-net-mirror"),
    "oci_mirror": ("repository_template", "-oci-mirror"),
}


class Origin(NamedTuple):
    flags: tuple[str, ...] = ()  # none for the provider's own registry


class _Method(NamedTuple):
    kind: str
    location: str = ""
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()


def origins_of(
    world: World, tool: Tool, root: str, source: ProviderSource, plugin_dirs: Sequence[str] = ()
) -> list[Origin]:
    """Return the places that `init` would ask for this provider, in its order."""
    methods = [_Method("filesystem_mirror", os.path.join(root, folder)) for folder in plugin_dirs]
    methods = methods or _configured_methods(world, tool)
    if not methods:
        implied = [_Method("filesystem_mirror", folder) for folder in _implied_mirrors(world, tool, root)]
        methods = [method for method in implied if _serves(world, tool, method, source)] or [_Method("direct")]
    origins = []
    for method in methods:
        if _serves(world, tool, method, source):
            flags = (f"{_MIRRORS[method.kind][1]}={method.location}",) if method.kind in _MIRRORS else ()
            origins.append(Origin(flags))
    return origins


def _serves(world: World, tool: Tool, method: _Method, source: ProviderSource) -> bool:
    if method.kind == "filesystem_mirror" and not world.is_folder(os.path.join(method.location, *source)):
        return False
    is_included = not method.include or any(_matches(pattern, tool, source) for pattern in method.include)
    return is_included and not any(_matches(pattern, tool, source) for pattern in method.exclude)


def _matches(pattern: str, tool: Tool, source: ProviderSource) -> bool:
    full = pattern if pattern.count("/") == 2 else f"{tool.registry}/{pattern}"
    return fnmatchcase(str(source), full.lower().replace(":443/", "/"))


def _configured_methods(world: World, tool: Tool) -> list[_Method]:
    for path in configuration_files(world, tool):
        content = world.read_if_possible(path) or b""
        if b"provider_installation" not in content:
            continue
        methods = _methods_in_json(content) if content.lstrip().startswith(b"{") else _methods_in_hcl(path, content)
        if methods is None:
            raise TfwrapError(f"cannot read `provider_installation` in {world.shown(path)}; write it as plain blocks")
        if methods:
            return [_located(world, method) for method in methods if method.kind in (*_MIRRORS, "direct")]
    return []


def _located(world: World, method: _Method) -> _Method:
    return method._replace(location=world.absolute(method.location)) if method.kind == "filesystem_mirror" else method


def _methods_in_hcl(path: str, content: bytes) -> list[_Method] | None:
    # The file is in an older HCL, whose names may be quoted, as those in `dev_overrides` are.
    file = File(path.removesuffix(".json"), re.sub(rb'(?m)(^|\{)([ \t]*)"[^"\n]*"(?=[ \t]*=)', rb"\1\2quoted", content))
    fill_in([file], {})
    if file.broken_at is not None:
        return None
    methods = []
    for block in (inner for outer in file.blocks if outer.type == "provider_installation" for inner in outer.blocks):
        name = _MIRRORS[block.type][0] if block.type in _MIRRORS else ""
        location = block.literal(name)
        if not isinstance(location, str):  # a template, whose `${type}` the flag spells `{type}`
            location = (block.text_of(name) or b"").decode(errors="replace").strip('"').replace("${", "{")
        methods.append(_Method(block.type, location, _patterns(block, "include"), _patterns(block, "exclude")))
    return methods


def _patterns(block: Block, name: str) -> tuple[str, ...]:
    listed = block.expression(name)
    items = listed.items if isinstance(listed, Tuple) else ()
    return tuple(str(item.value) for item in items if isinstance(item, Literal))


def _methods_in_json(content: bytes) -> list[_Method] | None:
    from tfwrap.language.json_depth import load_json

    methods = []
    try:
        for installation in _each(load_json(content).get("provider_installation")):
            for kind, bodies in installation.items():
                for body in _each(bodies):
                    location = body[_MIRRORS[kind][0]] if kind in _MIRRORS else ""
                    methods.append(_Method(kind, location, (*body.get("include", ()),), (*body.get("exclude", ()),)))
    except (ValueError, KeyError, AttributeError, TypeError):
        return None
    return methods


def _each(blocks: Any) -> list[Any]:
    """In JSON, a block is an object or a list of them."""
    return blocks if isinstance(blocks, list) else [blocks or {}]


def configuration_files(world: World, tool: Tool) -> list[str]:
    if named := world.env("TF_CLI_CONFIG_FILE") or world.env("TERRAFORM_CONFIG"):
        return [world.absolute(named)]
    home = world.env("APPDATA") if os.name == "nt" else world.user_home or ""
    names = ["tofu.rc", "terraform.rc"] if os.name == "nt" else [".tofurc", ".terraformrc"]
    mains = [os.path.join(home, name) for name in names[0 if tool is OPENTOFU else 1 :]]
    if tool is OPENTOFU and world.env("XDG_CONFIG_HOME"):
        mains.append(os.path.join(world.env("XDG_CONFIG_HOME"), "opentofu", "tofurc"))
    folder = _configuration_folder(world, tool)
    others = [os.path.join(folder, name) for name in world.names(folder, (".tfrc", ".tfrc.json"))]
    return [path for path in mains if world.is_file(path)][:1] + others


def _configuration_folder(world: World, tool: Tool) -> str:
    if os.name == "nt":
        return os.path.join(world.env("APPDATA"), "terraform.d")
    folder = os.path.join(world.user_home or "", ".terraform.d")
    if tool is OPENTOFU and world.env("XDG_CONFIG_HOME") and not world.is_folder(folder):
        return os.path.join(world.env("XDG_CONFIG_HOME"), "opentofu")
    return folder


def _implied_mirrors(world: World, tool: Tool, root: str) -> list[str]:
    """The folders that serve as mirrors when none is configured. A provider in one is not asked of its registry."""
    home = world.user_home or ""
    shared = [world.env("XDG_DATA_HOME") or os.path.join(home, ".local", "share")]
    shared += (world.env("XDG_DATA_DIRS") or "/usr/local/share:/usr/share").split(":")
    folders = [os.path.join(root, "terraform.d"), _configuration_folder(world, tool)]
    folders += [os.path.join(folder, name) for folder in shared for name in dict.fromkeys((tool.name, "terraform"))]
    folders += [os.path.join(top, "Library/Application Support/io.terraform") for top in (home, "/")]
    folders += [os.path.join(world.env("APPDATA"), "HashiCorp", "Terraform")] if os.name == "nt" else []
    return [os.path.join(folder, "plugins") for folder in folders]
