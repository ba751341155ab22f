"""The .terraform folder of a copy."""

import os
import shutil

DATA_FOLDER = ".terraform"
_DEFAULT = "default"


def prepare_data_folder(folder: str, workspace: str, modules: str) -> None:
    """Selects the workspace, and copies in modules that were fetched before, if there are any."""
    data = os.path.join(folder, DATA_FOLDER)
    os.makedirs(data, exist_ok=True)
    if workspace != _DEFAULT:
        with open(os.path.join(data, "environment"), "w", encoding="utf-8") as file:
            file.write(workspace)
    destination = os.path.join(data, "modules")
    if os.path.isdir(modules) and not os.path.exists(destination):
        shutil.copytree(modules, destination, symlinks=True, ignore=shutil.ignore_patterns(".git"))


def selected_workspace(folder: str) -> str:
    """`init` selects another if the backend lacks the one that was asked for."""
    try:
        with open(os.path.join(folder, DATA_FOLDER, "environment"), encoding="utf-8") as file:
            return file.read().strip() or _DEFAULT
    except FileNotFoundError:
        return _DEFAULT
