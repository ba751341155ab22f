"""Where other version managers keep their binaries and their default."""

import os
from collections.abc import Iterator

from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version, parse_version
from tfwrap.base.world import World

EXE = ".exe" if os.name == "nt" else ""


def path_folders(world: World) -> list[str]:
    """A relative entry is left out, since it would let a repository supply the binary."""
    return list(dict.fromkeys(entry for entry in world.env("PATH").split(os.pathsep) if os.path.isabs(entry)))


def _roots(world: World, variables: tuple[str, ...], *in_home: str) -> list[str]:
    named = [world.env(variable) for variable in variables]
    usual = [os.path.join(world.user_home, name) for name in in_home] if world.user_home else []
    return [root for root in dict.fromkeys(named + usual) if os.path.isabs(root)]


def _tfenv_roots(world: World, tool: Tool) -> list[str]:
    name = tool.manager.lower()
    roots = _roots(world, (f"{tool.manager}_CONFIG_DIR", f"{tool.manager}_ROOT"), f".{name}", f".config/{name}")
    for program in (os.path.join(folder, name) for folder in path_folders(world)):
        if world.is_file(program):
            roots.append(os.path.dirname(os.path.dirname(os.path.realpath(program))))
    return roots


def _tenv_folders(world: World, tool: Tool) -> list[str]:
    return [os.path.join(root, tool.title) for root in _roots(world, ("TENV_ROOT", f"{tool.manager}_ROOT"), ".tenv")]


def default_files(world: World, tool: Tool) -> list[str]:
    return [os.path.join(folder, "version") for folder in _tfenv_roots(world, tool) + _tenv_folders(world, tool)]


def managed_binaries(world: World, tool: Tool) -> Iterator[tuple[Version, str, str]]:
    """Each one's release, path and manager."""
    data = [os.path.join(root, "mise") for root in _roots(world, ("XDG_DATA_HOME", "LOCALAPPDATA"), ".local/share")]
    installs = os.path.join("installs", tool.name)
    places = {
        tool.manager.lower(): [os.path.join(root, "versions") for root in _tfenv_roots(world, tool)],
        "tenv": _tenv_folders(world, tool),
        "mise": [os.path.join(root, installs) for root in _roots(world, ("MISE_DATA_DIR",)) + data],
        "asdf": [os.path.join(root, installs) for root in _roots(world, ("ASDF_DATA_DIR",), ".asdf")],
        "tfswitch": _roots(world, (), ".terraform.versions"),
    }
    for manager, folders in places.items():
        for folder, name in ((each, name) for each in folders for name in world.names(each)):
            prefix, _, number = name.removesuffix(".exe").rpartition("_")
            inside = [os.path.join(name, middle, tool.command + EXE) for middle in ("", "bin")]
            if (version := parse_version(number)) and prefix in ("", tool.name, tool.command):
                for path in (os.path.join(folder, each) for each in ([name] if prefix else inside)):
                    if is_program(world, path):
                        yield version, path, manager


def is_program(world: World, path: str) -> bool:
    return world.is_file(path) and os.access(path, os.X_OK) and os.path.getsize(path) > 0
