"""A private view of the file system, in which a project can run without being changed.

Each file is at its own path below the copy's top. What the layout does not copy is a link to the real thing. So
`file("../x")` works, `path.module` is what it always is, and what a plan writes stays here. After a run the copy is
put back as it was, which costs far less than making another.
"""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress

from tfwrap.base import stamps
from tfwrap.base.world import upwards
from tfwrap.rehearsal.checkout import FOLDER_PREFIX, Layout

_NOT_SHARED_WITH_GIT = ("HEAD", "index")


def mirrored(top: str, real: str) -> str:
    """Return the place of a real path below a top."""
    _, rest = os.path.splitdrive(real)
    return os.path.normpath(top + rest)


class PrivateCopy:
    def __init__(self, top: str) -> None:
        self.top = top
        self.layout = Layout()
        self._signatures: dict[str, stamps.Signature] = {}  # of each copied file, as it was laid
        self._written: set[str] = set()
        self._dirty: Iterable[str] = ()  # the folders that the last run may have changed

    def path(self, real: str) -> str:
        return mirrored(self.top, real)

    def with_real_paths(self, text: str) -> str:
        return text.replace(self.top, "")

    def move_to(self, top: str) -> None:
        os.rename(self.top, top)
        self.top = top

    def lay_out(self, layout: Layout) -> None:
        """Undo the last run, and add what this layout has."""
        for real in self._written:
            remove(self.path(real))
            if os.path.lexists(real) and os.path.isdir(os.path.dirname(self.path(real))):
                self._link(real)
        written_in = {os.path.dirname(real) for real in self._written}
        for folder in (*self._dirty, *written_in):
            if folder in self.layout.folders:
                self._restore(folder, self.layout)
        if layout is not self.layout:
            for folder in layout.folders:
                self._restore(folder, layout)
        self.layout = layout
        self._written = set()
        self._dirty = layout.folders

    def only_changed(self, folders: Iterable[str]) -> None:
        """Say that this run could write nowhere else, so that the rest need not be looked at again."""
        self._dirty = list(folders)

    def write(self, real: str, content: bytes | None, mode: int | None = None) -> None:
        """Give a file other content, or delete it. A link at that path is replaced, and not followed."""
        self.open(os.path.dirname(real))
        self._written.add(real)
        remove(self.path(real))
        if content is not None:
            with open(self.path(real), "wb") as file:
                file.write(content)
        if mode is not None:
            os.chmod(self.path(real), mode)

    def open(self, folder: str) -> None:
        """Make sure that a folder, and each one above it, is the copy's own and not a link."""
        for each in reversed(list(upwards(folder))):
            if os.path.islink(self.path(each)) or not os.path.isdir(self.path(each)):
                remove(self.path(each))
                os.mkdir(self.path(each))
                link_entries(self.top, each)

    def changed_files(self, folder: str) -> Iterator[str]:
        """Yield the real path of each file below a folder that a run has made or changed."""
        for parent, _, names in os.walk(self.path(folder)):
            for path in (os.path.join(parent, name) for name in names):
                real = self.with_real_paths(path)
                if not os.path.islink(path) and stamps.signature(path) != self._signatures.get(real):
                    yield real

    def _restore(self, folder: str, layout: Layout) -> None:
        path = self.path(folder)
        if os.path.islink(path) or not os.path.isdir(path):
            remove(path)
            os.makedirs(path)
        with os.scandir(path) as listing:
            present = {entry.name: entry for entry in listing}
        for entry in layout.folders[folder]:
            found = present.pop(entry.name, None)
            if entry.path in layout.folders or (found and self._is_intact(entry, found, layout)):
                continue
            if found:
                remove(found.path)
            with suppress(FileNotFoundError):  # /tmp may be above the project, and changes all the time
                self._lay(entry, layout)
        for left_over in present.values():
            remove(left_over.path)

    def _is_intact(self, entry: os.DirEntry[str], found: os.DirEntry[str], layout: Layout) -> bool:
        if found.is_symlink():
            return entry.path not in layout.copied
        if found.is_dir():  # another root's layout has copied it, or it is .git
            return entry.is_dir() or entry.name == ".git"
        return stamps.signature(found.path) == self._signatures.get(entry.path)

    def _lay(self, entry: os.DirEntry[str], layout: Layout) -> None:
        path = self.path(entry.path)
        if entry.path in layout.copied:
            shutil.copy2(entry.path, path)
            self._signatures[entry.path] = stamps.signature(path)
        elif entry.name == ".git":
            _share_git(entry.path, path)
        else:
            self._link(entry.path)

    def _link(self, real: str) -> None:
        """The user's own link leads to its target's copy. It is relative, since the copy may be moved."""
        target = real
        if os.path.islink(real):
            target = os.readlink(real)
            if os.path.isabs(target) and os.path.splitdrive(target)[0] == os.path.splitdrive(real)[0]:
                target = os.path.relpath(target, os.path.dirname(real))
        os.symlink(target, self.path(real), target_is_directory=os.path.isdir(real))


def link_entries(top: str, folder: str) -> None:
    """Give the mirror of a real folder a link to each entry that it lacks."""
    for name in stamps.listing(folder, ("",)):
        real = os.path.join(folder, name)
        if not name.startswith(FOLDER_PREFIX) and not os.path.lexists(mirrored(top, real)):
            os.symlink(real, mirrored(top, real), target_is_directory=os.path.isdir(real))


def _share_git(real: str, path: str) -> None:
    """Make the copy a worktree of the real repository, with an index of its own.

    With a plain link, `git describe --dirty` would write the real index, and in a submodule git would name the real
    folder as the top, where Terragrunt would then write.
    """
    if os.path.isfile(real):
        real = os.path.join(os.path.dirname(real), _first_line(real).removeprefix("gitdir: "))
    common = os.path.join(real, _first_line(os.path.join(real, "commondir")))
    os.mkdir(path)
    with open(os.path.join(path, "commondir"), "w", encoding="utf-8") as file:
        file.write(os.path.normpath(common))
    for name in stamps.listing(real, ("",)):
        source = os.path.join(real, name)
        if name in _NOT_SHARED_WITH_GIT:
            shutil.copy2(source, path)
        elif name != "commondir":
            os.symlink(source, os.path.join(path, name), target_is_directory=os.path.isdir(source))


def _first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline()).strip()
    except OSError:
        return ""


def remove(path: str) -> None:
    """Delete whatever is at a path, if anything is. A link is not followed."""
    if os.path.islink(path) or not os.path.isdir(path):
        with suppress(FileNotFoundError, NotADirectoryError):
            os.unlink(path)
        return
    shutil.rmtree(path, ignore_errors=True)
    # A module's archive may have unpacked as read-only.
    for folder, inner, files in os.walk(path):
        for entry in (os.path.join(folder, name) for name in (*inner, *files)):
            if not os.path.islink(entry) and (os.name == "nt" or os.path.isdir(entry)):
                with suppress(OSError):
                    os.chmod(entry, 0o700)
    shutil.rmtree(path, ignore_errors=True)
