"""The `.git` of a private copy. Terragrunt asks git for the top folder, and a hook may run any git command."""

import os
import shutil

from tfwrap.base import stamps

_OF_A_WORKTREE = ("HEAD", "index", "sharedindex.", "config.worktree")
_OF_A_REPOSITORY = ("config", "packed-refs", "refs", "reftable", "shallow", "info")
# A submodule's settings name its real folder, and those of a worktree may be a bare repository's.
_OWN_SETTINGS = "\n[core]\n\tbare = false\n\tworktree = ..\n"


def copy_git(real: str, path: str) -> None:
    """Make a repository with its own refs, index and settings. It borrows the objects, which git never alters."""
    if os.path.isfile(real):
        real = os.path.join(os.path.dirname(real), _first_line(real).removeprefix("gitdir: "))
    common = os.path.normpath(os.path.join(real, _first_line(os.path.join(real, "commondir"))))
    os.makedirs(os.path.join(path, "objects", "info"))
    with open(os.path.join(path, "objects", "info", "alternates"), "wb") as file:
        file.write(os.fsencode(os.path.join(common, "objects")) + b"\n")
    for name in stamps.listing(common, ("",)):
        if name in _OF_A_REPOSITORY:
            _copy(os.path.join(common, name), os.path.join(path, name))
    for name in stamps.listing(real, ("",)):
        if name.startswith(_OF_A_WORKTREE):
            _copy(os.path.join(real, name), os.path.join(path, name))
    for name in ("config", "config.worktree"):
        with open(os.path.join(path, name), "a", encoding="utf-8") as settings:
            settings.write(_OWN_SETTINGS)


def _copy(source: str, destination: str) -> None:
    if os.path.isdir(source):
        shutil.copytree(source, destination, ignore=shutil.ignore_patterns("*.lock"), ignore_dangling_symlinks=True)
    else:
        shutil.copy2(source, destination)


def _first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline()).strip()
    except OSError:
        return ""
