"""Asking git about a repository. No index is written, and no hook runs."""

import os
import subprocess
from collections.abc import Sequence

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import OPENTOFU, STACK_FILE, UNIT_FILES
from tfwrap.base.world import World, repository_top
from tfwrap.project.ownership import FETCHED_FOLDERS

CONFIGURATION = (*OPENTOFU.suffixes, *UNIT_FILES, STACK_FILE)  # how the names of a root's own files end
_NAME_ONE_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")  # as they are in a hook


class Git:
    def __init__(self, world: World, top: str) -> None:
        self.world = world
        self.top = top
        self._environ = {name: value for name, value in world.environ.items() if name not in _NAME_ONE_REPOSITORY}
        self._environ |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}

    def _run(self, args: Sequence[str], given: bytes = b"") -> "subprocess.CompletedProcess[bytes]":
        command = ["git", "-c", "core.fsmonitor=", *args]
        try:
            return subprocess.run(command, cwd=self.top, env=self._environ, input=given, capture_output=True)
        except FileNotFoundError:
            raise TfwrapError("this needs git, and there is none on PATH") from None

    def output(self, *args: str, given: bytes = b"") -> bytes:
        done = self._run(args, given)
        if done.returncode != 0:
            said = " ".join(done.stderr.decode(errors="replace").split())
            raise TfwrapError(f"`git {args[0]}` fails in {self.world.shown(self.top)}: {said}")
        return done.stdout

    def answer(self, *args: str) -> str:
        """Return what a question prints, or "" if it has no answer."""
        done = self._run(args)
        return done.stdout.decode(errors="replace").strip() if done.returncode == 0 else ""

    def commit(self, name: str) -> str:
        return self.answer("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")


def configured_folders(world: World, top: str) -> list[str]:
    """Return each folder under `top` with configuration that git does not ignore, hidden ones too.

    There are none outside a repository, or where git cannot be asked.
    """
    if repository_top(top) is None:
        return []
    patterns = [f"*{ending}" for ending in CONFIGURATION]
    try:
        listed = Git(world, top).output("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *patterns)
    except TfwrapError:
        return []
    folders = {os.path.dirname(os.fsdecode(name)) for name in listed.split(b"\0") if name}
    own = [folder for folder in folders if FETCHED_FOLDERS.isdisjoint(folder.split("/"))]
    return sorted(os.path.normpath(os.path.join(top, folder)) for folder in own)
