"""The .terraform folder: the user's own, and what a copy's holds before `init`."""

import os
import shutil
from typing import NamedTuple

from tfwrap.base.world import World
from tfwrap.facts.terragrunt_unit import find_unit
from tfwrap.language.tree import data_folder

DATA_FOLDER = ".terraform"
DEFAULT_WORKSPACE = "default"
INSTALLED_BY_INIT = ("providers", "plugins", "plugin_path", "modules", "terraform.tfstate", "environment")
LOCAL_STATES = ("terraform.tfstate", "terraform.tfstate.d")


class Seeds(NamedTuple):
    """What `init` finds in place, and so need not fetch."""

    workspace: str
    modules: str = ""  # a folder to copy
    providers: dict[str, str] = {}  # packages to link, by their path below `providers`


def plant(seeds: Seeds, data: str) -> None:
    """Select the workspace, and put the modules and providers in place."""
    os.makedirs(data, exist_ok=True)
    if seeds.workspace != DEFAULT_WORKSPACE:
        with open(os.path.join(data, "environment"), "w", encoding="utf-8") as file:
            file.write(seeds.workspace)
    modules = os.path.join(data, "modules")
    if os.path.isdir(seeds.modules) and not os.path.exists(modules):
        shutil.copytree(seeds.modules, modules, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    for package, source in seeds.providers.items():
        link = os.path.join(data, "providers", package)
        if not os.path.lexists(link):
            os.makedirs(os.path.dirname(link), exist_ok=True)
            os.symlink(source, link, target_is_directory=True)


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
