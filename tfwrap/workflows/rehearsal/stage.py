"""A private view of the file system, in which a project can run without being changed.

The project's folders are copied to their own paths below the stage's top. Everything beside and above them is a link
to the real thing. So `file("../x")` works, `path.module` is what it always is, and what a plan writes stays here.
"""

import os
import shutil
from collections import deque
from collections.abc import Collection, Iterable

from tfwrap.base.world import upwards

MOST_FILES = 2000  # past either limit, files are linked and not copied
MOST_BYTES = 128 * 2**20
_LEFT_OUT = (".terraform", ".terragrunt-cache")
_ONLY_LINKED = (".git", "node_modules", ".venv")


class Stage:
    def __init__(self, top: str, left_out: Collection[str] = ()) -> None:
        self.top = top
        self._left_out = {*left_out, os.path.dirname(top)}
        self._opened: set[str] = set()  # the real folders that are folders here too
        self._copied: set[str] = set()
        self._files_left = MOST_FILES
        self._bytes_left = MOST_BYTES

    def path(self, real: str) -> str:
        _, rest = os.path.splitdrive(real)
        return os.path.normpath(self.top + rest)

    def unstaged(self, text: str) -> str:
        """Text that names paths here, with the real ones in their place."""
        return text.replace(self.top, "")

    def copy(self, paths: Iterable[str]) -> None:
        """Each of these files and folders, then as much of what is below them as the limits allow."""
        below: deque[str] = deque()
        for path in paths:
            if os.path.isdir(path):
                below += self._copy_folder(path)
            elif os.path.isfile(path):
                self._open(os.path.dirname(path))
                self._copy_file(path)
            else:
                self._open(next(filter(os.path.isdir, upwards(path))))  # where it would be made
        while below and self._files_left > 0:
            self._files_left -= 1
            below += self._copy_folder(below.popleft())

    def write(self, real: str, data: bytes) -> None:
        real = os.path.realpath(real)
        self._open(os.path.dirname(real))
        self._clear(real)
        with open(self.path(real), "wb") as file:
            file.write(data)

    def _open(self, folder: str) -> None:
        """Make it a folder of links, and likewise each folder above it."""
        if folder in self._opened:
            return
        self._make_folder(folder)
        for entry in self._entries(folder):
            self._link(entry)

    def _make_folder(self, folder: str) -> None:
        parent = os.path.dirname(folder)
        if parent != folder:
            self._open(parent)
            self._clear(folder)
        os.makedirs(self.path(folder), exist_ok=True)
        self._opened.add(folder)

    def _copy_folder(self, folder: str) -> list[str]:
        """Gives the folders inside it, which are links so far."""
        if folder in self._copied:
            return []
        self._copied.add(folder)
        self._open(folder)
        inner = []
        for entry in self._entries(folder):
            if entry.is_file(follow_symlinks=False):
                self._copy_file(entry.path)
            elif entry.is_dir(follow_symlinks=False) and entry.name not in _ONLY_LINKED:
                inner.append(entry.path)
        return inner

    def _copy_file(self, real: str) -> None:
        if not os.path.islink(self.path(real)) or not os.access(real, os.R_OK):
            return
        size = os.path.getsize(real)
        if self._files_left > 0 and size <= self._bytes_left:
            self._files_left -= 1
            self._bytes_left -= size
            self._clear(real)
            shutil.copy(real, self.path(real))

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(folder) as listing:
                entries = list(listing)
        except PermissionError:  # a folder above the project may allow only passing through
            return []
        return [entry for entry in entries if entry.name not in _LEFT_OUT and entry.path not in self._left_out]

    def _link(self, entry: os.DirEntry[str]) -> None:
        target = entry.path
        try:
            if entry.is_symlink():  # it must lead to the copy, where there is one
                target = os.readlink(entry.path)
                if os.path.isabs(target):
                    target = self.path(target)
        except FileNotFoundError:  # /tmp may be above the project, and changes all the time
            return
        os.symlink(target, self.path(entry.path), target_is_directory=os.path.isdir(entry.path))

    def _clear(self, real: str) -> None:
        if os.path.lexists(self.path(real)):
            os.unlink(self.path(real))
