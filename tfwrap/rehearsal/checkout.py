"""Which of the user's files a private copy holds: the whole repository, or as much as the limits allow."""

import os
import tempfile
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from tfwrap.base.files import is_under
from tfwrap.base.tools import STACK_FILE, UNIT_FILES
from tfwrap.base.world import upwards
from tfwrap.facts.terragrunt_unit import CACHE_FOLDER
from tfwrap.rehearsal.data_folder import DATA_FOLDER, INSTALLED_BY_INIT

FOLDER_PREFIX = "tfwrap-rehearsal-"
_COPIED_LAST = ("node_modules", ".venv")


class Size(NamedTuple):
    entries: int
    bytes: int

    def __str__(self) -> str:
        return f"{self.entries:,} files or {self.bytes // 2**20} MiB"


MOST_OF_REPOSITORY = Size(20_000, 256 * 2**20)
_MOST_AROUND = Size(1_000, 16 * 2**20)  # of what lies beside the repository, or behind a link in it


class Layout:
    """The folders of a copy, each with its entries. A file that is not `copied` is a link, and so is a folder."""

    def __init__(self) -> None:
        self.folders: dict[str, list[os.DirEntry[str]]] = {}  # a folder comes after its parent
        self.copied: set[str] = set()
        self.is_whole = True  # False if some of the repository is only linked


class Checkout:
    """One repository, listed once for all its roots. Any thread may ask it for a layout."""

    def __init__(self, top: str, home: str | None) -> None:
        self.top = top
        self.data_folders: set[str] = set()  # those that TF_DATA_DIR has given another name
        self.only_linked: set[str] = set()  # tfwrap's releases, which a CI cache may keep in the repository
        self._home = home
        self._listings: dict[str, list[os.DirEntry[str]]] = {}
        self._whole: Layout | None = None
        self._laying_out = threading.Lock()

    def layout(self, root: str, *, for_terragrunt: bool) -> Layout:
        """Return the files for a run in `root`. Past the limit, those nearest to it are the ones that are copied."""
        with self._laying_out:
            if self._whole:
                return self._whole
            layout = Layout()
            layout.is_whole = self._fill(layout, self._nearest_first(root), MOST_OF_REPOSITORY)
            if layout.is_whole:
                self._whole = layout
            elif for_terragrunt:  # it writes in the folder of each unit whose outputs it reads
                for unit in self._terragrunt_folders:
                    self._fill(layout, [unit], _MOST_AROUND)
            self._fill(layout, self._around(layout), _MOST_AROUND)
            return layout

    def _fill(self, layout: Layout, folders: Iterable[str], limit: Size) -> bool:
        """Add these folders, and their files, until the limit is reached. True if all of them fit."""
        entries_left, bytes_left = limit
        all_fit = True
        for folder in folders:
            if entries_left <= 0:
                return False
            self._add_folder(layout, folder)
            entries_left -= 1
            for entry in filter(_is_worth_copying, layout.folders[folder]):
                size = entry.stat().st_size
                if entries_left > 0 and size <= bytes_left:
                    layout.copied.add(entry.path)
                    entries_left -= 1
                    bytes_left -= size
                else:
                    all_fit = False
        return all_fit

    def _add_folder(self, layout: Layout, folder: str) -> None:
        if folder not in layout.folders:
            if os.path.dirname(folder) != folder:
                self._add_folder(layout, os.path.dirname(folder))
            layout.folders[folder] = self.listing(folder)

    def _nearest_first(self, root: str) -> Iterator[str]:
        """Yield the repository's folders by their distance from the root."""
        pending = deque([root])
        last: deque[str] = deque()
        seen = {root}
        while pending or last:
            folder = (pending or last).popleft()
            yield folder
            above = [] if folder == self.top else [os.path.dirname(folder)]
            for neighbour in (*self._inner(folder), *above):
                if neighbour not in seen:
                    seen.add(neighbour)
                    (last if os.path.basename(neighbour) in _COPIED_LAST else pending).append(neighbour)

    def _around(self, layout: Layout) -> Iterator[str]:
        """Yield the folders that the repository links to, and those beside it that are not repositories."""
        inside = [folder for folder in layout.folders if is_under(folder, self.top)]
        links = [entry for folder in inside for entry in self.listing(folder) if entry.is_symlink()]
        pending = deque(os.path.realpath(link.path) for link in links if os.path.isdir(link.path))
        pending.append(os.path.dirname(self.top))
        seen = set()
        while pending:
            folder = pending.popleft()
            if folder not in seen and not is_under(folder, self.top) and not is_wide(folder, self._home):
                seen.add(folder)
                yield folder
                pending += [inner for inner in self._inner(folder) if not _has_git(inner)]

    @cached_property
    def _terragrunt_folders(self) -> list[str]:
        folders = []
        for folder in self._nearest_first(self.top):
            if any(entry.name in (*UNIT_FILES, STACK_FILE) for entry in self.listing(folder)):
                folders.append(folder)
        return folders

    def _inner(self, folder: str) -> list[str]:
        folders = [entry for entry in self.listing(folder) if entry.is_dir(follow_symlinks=False)]
        return [entry.path for entry in folders if entry.name != ".git" and entry.path not in self.only_linked]

    def listing(self, folder: str) -> list[os.DirEntry[str]]:
        """Return a folder's entries, without what the tools install."""
        if folder not in self._listings:
            left_out: tuple[str, ...] = (CACHE_FOLDER,)
            if os.path.basename(folder) == DATA_FOLDER or folder in self.data_folders:
                left_out = INSTALLED_BY_INIT
            try:
                with os.scandir(folder) as entries:
                    found = [each for each in entries if each.name not in left_out]
            except (PermissionError, FileNotFoundError):  # a folder above the project may allow only passing through
                found = []
            self._listings[folder] = [each for each in found if not each.name.startswith(FOLDER_PREFIX)]
        return self._listings[folder]


def _is_worth_copying(entry: os.DirEntry[str]) -> bool:
    """A provider in a mirror or a cache is large, and nothing writes to it."""
    is_file = entry.is_file(follow_symlinks=False) and os.access(entry.path, os.R_OK)
    return is_file and entry.name != ".git" and not entry.name.startswith("terraform-provider-")


def _has_git(folder: str) -> bool:
    return os.path.lexists(os.path.join(folder, ".git"))


def is_wide(folder: str, home: str | None) -> bool:
    """True for a folder that may hold anything: a top-level one, the home or temporary folder, or one above those."""
    parent = os.path.dirname(folder)
    others = [os.path.realpath(path) for path in (home, tempfile.gettempdir()) if path]
    return os.path.dirname(parent) == parent or any(is_under(other, folder) for other in others)


def checkout_top(directory: str, home: str | None) -> str:
    """Return the outermost repository that holds a folder. Outside any, the folder above it stands for one."""
    tops = [folder for folder in upwards(directory) if _has_git(folder) and folder != home]
    if tops:
        return tops[-1]
    parent = os.path.dirname(directory)
    return directory if is_wide(parent, home) else parent
