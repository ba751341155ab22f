"""Where other version managers keep their binaries and their default."""

import os
from collections.abc import Iterator

from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version, parse_version
from tfwrap.base.world import World

EXE = ".exe" if os.name == "nt" else ""


def path_folders(world: World) -> list[str]:
    """Return the folders on PATH. A relative entry is left out, since it would let a repository supply the binary."""
    return list(dict.fromkeys(entry for entry in world.env("PATH").split(os.pathsep) if os.path.isabs(entry)))


def _roots(world: World, variables: tuple[str, ...], *in_home: str) -> list[str]:
    """The folders that these variables name, then the usual ones under the home directory."""
    roots = [world.env(variable) for variable in variables]
    if world.user_home:
        roots += [os.path.join(world.user_home, name) for name in in_home]
    return [root for root in dict.fromkeys(roots) if os.path.isabs(root)]


def _under(roots: list[str], *names: str) -> list[str]:
    return [os.path.join(root, *names) for root in roots]


def _tfenv_roots(world: World, tool: Tool) -> list[str]:
    name = tool.manager.lower()
    roots = _roots(world, (f"{tool.manager}_CONFIG_DIR", f"{tool.manager}_ROOT"), f".{name}", f".config/{name}")
    for program in _under(path_folders(world), name):
        if world.is_file(program):
            its_bin_folder = os.path.dirname(os.path.realpath(program))
            roots.append(os.path.dirname(its_bin_folder))
    return roots


def _tenv_folders(world: World, tool: Tool) -> list[str]:
    return _under(_roots(world, ("TENV_ROOT", f"{tool.manager}_ROOT"), ".tenv"), tool.title)


def _mise_roots(world: World) -> list[str]:
    data_folders = _roots(world, ("XDG_DATA_HOME", "LOCALAPPDATA"), ".local/share")
    return _roots(world, ("MISE_DATA_DIR",)) + _under(data_folders, "mise")


def default_files(world: World, tool: Tool) -> list[str]:
    return _under(_tfenv_roots(world, tool) + _tenv_folders(world, tool), "version")


def managed_binaries(world: World, tool: Tool) -> Iterator[tuple[Version, str, str]]:
    """Yield the release, path and manager of each binary that another version manager installed."""
    places = {
        tool.manager.lower(): _under(_tfenv_roots(world, tool), "versions"),
        "tenv": _tenv_folders(world, tool),
        "mise": _under(_mise_roots(world), "installs", tool.name),
        "asdf": _under(_roots(world, ("ASDF_DATA_DIR",), ".asdf"), "installs", tool.name),
        "tfswitch": _roots(world, (), ".terraform.versions"),
    }
    for manager, folders in places.items():
        for folder in folders:
            for version, path in _binaries_in(world, tool, folder):
                yield version, path, manager


def _binaries_in(world: World, tool: Tool, folder: str) -> Iterator[tuple[Version, str]]:
    """Yield the binaries in a manager's folder: tfswitch's `terraform_1.9.8`, or another's `1.9.8/`."""
    for name in world.names(folder):
        prefix, _, number = name.removesuffix(".exe").rpartition("_")
        version = parse_version(number)
        if version is None or prefix not in ("", tool.name, tool.command):
            continue
        entry = os.path.join(folder, name)
        paths = [entry] if prefix else _under([entry, os.path.join(entry, "bin")], tool.command + EXE)
        for path in paths:
            if is_program(world, path):
                yield version, path


def is_program(world: World, path: str) -> bool:
    return world.is_file(path) and os.access(path, os.X_OK) and os.path.getsize(path) > 0
