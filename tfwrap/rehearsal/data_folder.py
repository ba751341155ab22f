"""The .terraform folder: the user's own, and what a copy's holds before `init`."""

import json
import os
import re
import shutil
from typing import NamedTuple

from tfwrap.base.files import replace_file
from tfwrap.base.world import World
from tfwrap.facts.terragrunt_unit import find_unit
from tfwrap.language.tree import data_folder

DATA_FOLDER = ".terraform"
DEFAULT_WORKSPACE = "default"
INSTALLED_BY_INIT = ("providers", "plugins", "plugin_path", "modules", "terraform.tfstate", "environment")
LOCAL_STATES = ("terraform.tfstate", "terraform.tfstate.d")
_MANIFEST = "modules.json"


class Seeds(NamedTuple):
    """What `init` finds in place, and so need not fetch."""

    workspace: str
    modules: str = ""  # a folder to copy
    providers: dict[str, str] = {}  # packages to link, by their path below `providers`
    data_name: str = DATA_FOLDER  # of the data folder in which those modules were installed


def plant(seeds: Seeds, data: str, data_name: str = DATA_FOLDER) -> None:
    """Select the workspace, and put the modules and providers in place. The binary will call `data` by that name."""
    os.makedirs(data, exist_ok=True)
    if seeds.workspace != DEFAULT_WORKSPACE:
        with open(os.path.join(data, "environment"), "w", encoding="utf-8") as file:
            file.write(seeds.workspace)
    modules = os.path.join(data, "modules")
    if os.path.isdir(seeds.modules) and not os.path.exists(modules):
        shutil.copytree(seeds.modules, modules, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        # The binary records a module's inner folders by their real paths.
        for old in (seeds.data_name, os.path.dirname(os.path.realpath(seeds.modules))):
            rename_in_manifest(modules, old, data_name)
    for package, source in seeds.providers.items():
        link = os.path.join(data, "providers", package)
        if not os.path.lexists(link):
            os.makedirs(os.path.dirname(link), exist_ok=True)
            os.symlink(source, link, target_is_directory=True)


def moved_manifest(modules: str, old: str, new: str) -> bytes | None:
    """Return the list of these modules for a data folder with another name. None if it would be the same.

    Each record's folder starts with the name that TF_DATA_DIR gave, which may be an absolute path.
    """
    try:
        with open(os.path.join(modules, _MANIFEST), "rb") as file:
            manifest = file.read()
    except OSError:
        return None
    moved = re.sub(rb'("Dir":\s*)' + re.escape(_start_of(old)), lambda match: match[1] + _start_of(new), manifest)
    return None if moved == manifest else moved


def _start_of(data: str) -> bytes:
    folder = os.path.normpath(os.path.join(data, "modules")).replace(os.sep, "/")
    return os.fsencode(json.dumps(folder, ensure_ascii=False).removesuffix('"') + "/")


def rename_in_manifest(modules: str, old: str, new: str) -> None:
    if manifest := moved_manifest(modules, old, new):
        replace_file(os.path.join(modules, _MANIFEST), manifest, durable=False)


def selected_workspace(data: str) -> str:
    try:
        with open(os.path.join(data, "environment"), encoding="utf-8", errors="replace") as file:
            return file.read().strip() or DEFAULT_WORKSPACE
    except OSError:
        return DEFAULT_WORKSPACE


def users_data_folder(world: World, folder: str) -> str:
    """Return where the user's own `init` installs. For a Terragrunt unit, that is in its cache."""
    unit = find_unit(world, folder)
    return os.path.normpath(data_folder(world, (unit and unit.working_folder) or folder))


def users_workspace(world: World, folder: str) -> str:
    return world.env("TF_WORKSPACE") or selected_workspace(users_data_folder(world, folder))
