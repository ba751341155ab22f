"""A private view of the file system, in which a project can run without being changed.

Each file is at its own path below the copy's top. So `file("../x")` works, `path.module` is what it always is, and
what a plan writes stays here. No link leads out: what the layout does not copy has a placeholder. After a run the copy
is put back as it was, which costs far less than making another.
"""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress

from tfwrap.base import stamps
from tfwrap.base.files import is_under
from tfwrap.base.world import upwards
from tfwrap.rehearsal import placeholders
from tfwrap.rehearsal.layout import Layout
from tfwrap.rehearsal.listings import Listings
from tfwrap.rehearsal.private_git import copy_git


def mirrored(top: str, real: str) -> str:
    """Return the place of a real path below a top."""
    _, rest = os.path.splitdrive(real)
    return os.path.normpath(top + rest)


class PrivateCopy:
    def __init__(self, top: str) -> None:
        """`top` is an empty folder."""
        self.top = top
        self.layout = Layout(Listings())
        self.can_watch = placeholders.can_watch(top)
        self._signatures: dict[str, stamps.Signature] = {}  # of each copied file, as it was laid
        self._links: dict[str, str] = {}  # the target of each link, as it was laid
        self._changed: set[str] = set()  # the files that were written, and the folders that were opened
        self._more_left_out: set[str] = set()  # in those folders
        self._dirty: Iterable[str] = ()  # the folders that the last run may have changed

    def path(self, real: str) -> str:
        return mirrored(self.top, real)

    def with_real_paths(self, text: str) -> str:
        return text.replace(self.top, "")

    def move_to(self, top: str) -> None:
        os.rename(self.top, top)
        self.top = top

    def lay_out(self, layout: Layout) -> None:
        """Undo the last run, and make the copy hold what this layout has."""
        dirty = {*self._dirty, *map(os.path.dirname, self._changed)}
        deleted = self._changed.intersection(layout.folders)
        for folder in layout.folders:
            if folder in dirty or layout is not self.layout or any(is_under(folder, each) for each in deleted):
                self._restore(folder, layout)
        self.layout = layout
        self._changed = set()
        self._more_left_out = set()
        self._dirty = layout.folders

    def only_changed(self, folders: Iterable[str]) -> None:
        """Say that this run could write nowhere else, so that the rest need not be looked at again."""
        self._dirty = list(folders)

    def write(self, real: str, content: bytes | None, mode: int | None = None) -> None:
        """Give a file other content, or delete it. A link at that path is replaced, and not followed."""
        self.open(os.path.dirname(real))
        self._changed.add(real)
        remove(self.path(real))
        if content is not None:
            with open(self.path(real), "wb") as file:
                file.write(content)
        if mode is not None:
            os.chmod(self.path(real), mode)

    def open(self, folder: str) -> None:
        """Make sure that a folder, and each one above it, is a folder in the copy and not a link or a placeholder."""
        for each in reversed(list(upwards(folder))):
            if os.path.islink(self.path(each)) or not os.path.isdir(self.path(each)):
                remove(self.path(each))
                os.mkdir(self.path(each))
                self._changed.add(each)
                self._lay_opened(each)

    def _lay_opened(self, folder: str) -> None:
        """If the user has a link there, each entry leads to its copy. Otherwise all of them were left out."""
        target = os.path.realpath(folder)
        for name in self.layout.listings.of(target):
            real = os.path.join(folder, name)
            if target == folder:
                placeholders.make_placeholder(self.path(real))
                self._more_left_out.add(real)
            else:
                link_within(self.top, self.path(real), os.path.join(target, name))

    def watch(self) -> None:
        """Start to note which of the files that are left out are used."""
        if self.can_watch:
            placeholders.watch(self._placeholders())

    def missed(self) -> list[str]:
        """Return the real paths of what is left out, and has been used since `watch`."""
        followed = placeholders.followed(self._placeholders()) if self.can_watch else ()
        return sorted(map(self.with_real_paths, followed))

    def _placeholders(self) -> Iterator[str]:
        return map(self.path, self.layout.left_out | self._more_left_out)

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
            if os.path.join(folder, left_over.name) not in layout.folders:
                remove(left_over.path)

    def _is_intact(self, entry: os.DirEntry[str], found: os.DirEntry[str], layout: Layout) -> bool:
        if found.is_symlink():
            return entry.path not in layout.copied and os.readlink(found.path) == self._links.get(entry.path)
        if found.is_dir():
            return entry.name == ".git"
        return entry.path in layout.copied and stamps.signature(found.path) == self._signatures.get(entry.path)

    def _lay(self, entry: os.DirEntry[str], layout: Layout) -> None:
        path = self.path(entry.path)
        if entry.path in layout.copied:
            shutil.copy2(entry.path, path)
            self._signatures[entry.path] = stamps.signature(path)
        elif entry.name == ".git":
            copy_git(entry.path, path)
        elif entry.is_symlink():
            link_within(self.top, path, os.readlink(entry.path))
            self._links[entry.path] = os.readlink(path)
        else:
            placeholders.make_placeholder(path)
            self._links[entry.path] = entry.name


def link_within(top: str, path: str, target: str) -> None:
    """Make a link in a copy that leads to the copy of its target. It is relative, since the copy may be moved."""
    folder = os.path.dirname(path)
    real_target = os.path.normpath(os.path.join(folder.removeprefix(top) or os.sep, target))
    if not is_under(os.path.normpath(os.path.join(folder, target)), top):
        target = os.path.relpath(mirrored(top, real_target), folder)
    os.symlink(target, path, target_is_directory=os.path.isdir(real_target))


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
