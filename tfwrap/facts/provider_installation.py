"""Where `init` looks for a provider. `providers lock` must be told, as it ignores the configured mirrors."""

import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError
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
from tfwrap.objects.provider_source import ProviderSource

# Each kind of mirror: the argument that says where it is, and the flag of `providers lock` that takes that.
_MIRRORS = {
    "filesystem_mirror": ("path", "-fs-mirror"),
    "network_mirror": ("url", "-net-mirror"),
    "oci_mirror": ("repository_template", "-oci-mirror"),
}


class ProviderOrigin(NamedTuple):
    """One place that has providers, as the configuration of this tool names it."""

    tool: Tool
    kind: str  # "direct", or a kind of mirror
    location: str

    @property
    def flags(self) -> tuple[str, ...]:
        return (f"{_MIRRORS[self.kind][1]}={self.location}",) if self.kind in _MIRRORS else ()


class _Method(NamedTuple):
    kind: str
    location: str = ""
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()


def origins_of(
    world: World, tool: Tool, root: str, source: ProviderSource, plugin_dirs: Sequence[str] = ()
) -> list[ProviderOrigin]:
    """Return the places that `init` would ask for this provider, in its order."""
    methods = [_Method("filesystem_mirror", os.path.join(root, folder)) for folder in plugin_dirs]
    methods = methods or _configured_methods(world, tool)
    if not methods:
        implied = [_Method("filesystem_mirror", folder) for folder in _implied_mirrors(world, tool, root)]
        methods = [method for method in implied if _serves(world, tool, method, source)] or [_Method("direct")]
    return [
        ProviderOrigin(tool, method.kind, method.location) for method in methods if _serves(world, tool, method, source)
    ]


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
        methods = _methods_in_json(content) if is_json(content) else _methods_in_hcl(path, content)
        if methods is None:
            raise TfwrapError(f"cannot read `provider_installation` in {world.shown(path)}; write it as plain blocks")
        if methods:
            return [_located(world, method) for method in methods if method.kind in (*_MIRRORS, "direct")]
    return []


def _located(world: World, method: _Method) -> _Method:
    return method._replace(location=world.absolute(method.location)) if method.kind == "filesystem_mirror" else method


def _methods_in_hcl(path: str, content: bytes) -> list[_Method] | None:
    blocks = hcl_blocks(path, content)
    if blocks is None:
        return None
    methods = []
    for block in (inner for outer in blocks if outer.type == "provider_installation" for inner in outer.blocks):
        name = _MIRRORS[block.type][0] if block.type in _MIRRORS else ""
        location = block.literal(name)
        if not isinstance(location, str):  # a template, whose `${type}` the flag spells `{type}`
            location = (block.text_of(name) or b"").decode(errors="replace").strip('"').replace("${", "{")
        methods.append(_Method(block.type, location, strings_of(block, "include"), strings_of(block, "exclude")))
    return methods


def _methods_in_json(content: bytes) -> list[_Method] | None:
    from tfwrap.language.json_depth import load_json

    methods = []
    try:
        for installation in json_blocks(load_json(content).get("provider_installation")):
            for kind, bodies in installation.items():
                for body in json_blocks(bodies):
                    location = body[_MIRRORS[kind][0]] if kind in _MIRRORS else ""
                    methods.append(_Method(kind, location, (*body.get("include", ()),), (*body.get("exclude", ()),)))
    except (ValueError, KeyError, AttributeError, TypeError):
        return None
    return methods


def _implied_mirrors(world: World, tool: Tool, root: str) -> list[str]:
    """The folders that serve as mirrors when none is configured. A provider in one is not asked of its registry."""
    home = world.user_home or ""
    shared = [world.env("XDG_DATA_HOME") or os.path.join(home, ".local", "share")]
    shared += (world.env("XDG_DATA_DIRS") or "/usr/local/share:/usr/share").split(":")
    folders = [os.path.join(root, "terraform.d"), configuration_folder(world, tool)]
    folders += [os.path.join(folder, name) for folder in shared for name in dict.fromkeys((tool.name, "terraform"))]
    folders += [os.path.join(top, "Library/Application Support/io.terraform") for top in (home, "/")]
    folders += [os.path.join(world.env("APPDATA"), "HashiCorp", "Terraform")] if os.name == "nt" else []
    return [os.path.join(folder, "plugins") for folder in folders]
