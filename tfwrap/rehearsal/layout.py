"""The folders and files of a private copy, and the limits within which more are added."""

import os
import re
import sys
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

from tfwrap.rehearsal.listings import Listings

_SMALLEST_PACKAGE = 2**20
_PLATFORM = re.compile(r"(darwin|freebsd|linux|openbsd|solaris|windows)_(?:386|amd64|arm)")
_SYSTEM = "windows" if os.name == "nt" else sys.platform.rstrip("0123456789")
# Version managers look for it in every folder above theirs, and a placeholder would count as used.
_SIMPLY_ABSENT = ".config"


class Size(NamedTuple):
    entries: int
    bytes: int

    def __str__(self) -> str:
        return f"{self.entries:,} files or {self.bytes // 2**20} MiB"


class CopyBudget:
    """What is left of a limit."""

    def __init__(self, limit: Size) -> None:
        self.left = limit

    def take(self, size: int) -> bool:
        """Count one entry of this size, if it fits."""
        fits = self.left.entries > 0 and size <= self.left.bytes
        if fits:
            self.left = Size(self.left.entries - 1, self.left.bytes - size)
        return fits


class Layout:
    """Each entry of its folders is copied, is one of the user's own links, or is left out."""

    def __init__(self, listings: Listings) -> None:
        self.listings = listings
        self.folders: dict[str, list[os.DirEntry[str]]] = {}  # a folder comes after its parent
        self.copied: set[str] = set()
        self.is_whole = True  # False if some of the repository is left out for its size

    def copy(self) -> "Layout":
        other = Layout(self.listings)
        other.folders, other.copied, other.is_whole = dict(self.folders), set(self.copied), self.is_whole
        return other

    @cached_property
    def left_out(self) -> set[str]:
        """The paths that get a placeholder. Ask only when nothing more will be added."""
        entries = (entry for listing in self.folders.values() for entry in listing)
        paths = {entry.path for entry in entries if entry.name != ".git" and not entry.is_symlink()}
        return paths - self.copied - self.folders.keys()

    def add_folder(self, folder: str) -> None:
        """Add a folder and those above it, with none of their files."""
        if folder not in self.folders:
            if os.path.dirname(folder) != folder:
                self.add_folder(os.path.dirname(folder))
            self.folders[folder] = list(self.listings.of(folder).values())

    def drop_settings_above(self, top: str) -> None:
        """Give no placeholder to the settings of other programs that lie above the repository."""
        while top != (top := os.path.dirname(top)):
            if os.path.join(top, _SIMPLY_ABSENT) not in self.folders:
                self.folders[top] = [entry for entry in self.folders[top] if entry.name != _SIMPLY_ABSENT]

    def add_way_to(self, path: str) -> str:
        """Add every folder that is passed on the way to an existing path, through any links. Return its real path."""
        parent, name = os.path.split(path)
        if parent == path:
            return path
        parent = self.add_way_to(parent)
        if name in ("", ".", ".."):
            return os.path.normpath(os.path.join(parent, name))
        self.add_folder(parent)
        path = os.path.join(parent, name)
        return self.add_way_to(os.path.join(parent, os.readlink(path))) if os.path.islink(path) else path

    def add_files(self, entries: Iterable[os.DirEntry[str]], budget: CopyBudget) -> bool:
        """Add those that fit, of files whose folders have been added. True if all of them do."""
        all_fit = True
        for entry in entries:
            if entry.path in self.copied or budget.take(size_of(entry)):
                self.copied.add(entry.path)
            else:
                all_fit = False
        return all_fit

    def fill(self, folders: Iterable[str], budget: CopyBudget, is_wanted: Callable[[os.DirEntry[str]], bool]) -> bool:
        """Add folders with their wanted files, until the budget is spent. True if all of them fit."""
        all_fit = True
        for folder in folders:
            if folder not in self.folders and not budget.take(0):
                return False
            self.add_folder(folder)
            all_fit &= self.add_files(filter(is_wanted, self.folders[folder]), budget)
        return all_fit


def size_of(entry: os.DirEntry[str]) -> int:
    try:
        return entry.stat().st_size
    except OSError:  # it has been deleted since it was listed
        return 0


def is_ordinary_file(entry: os.DirEntry[str]) -> bool:
    return _is_readable_file(entry) and not _is_provider(entry)


def is_usable_provider(entry: os.DirEntry[str]) -> bool:
    """True for a provider in a mirror, unless its name or its folder says that it is for another system."""
    if not _is_provider(entry) or not _is_readable_file(entry):
        return False
    platform = _PLATFORM.search(entry.name) or _PLATFORM.search(os.path.basename(os.path.dirname(entry.path)))
    return platform is None or platform.group(1) == _SYSTEM


def _is_readable_file(entry: os.DirEntry[str]) -> bool:
    return entry.is_file(follow_symlinks=False) and entry.name != ".git" and os.access(entry.path, os.R_OK)


def _is_provider(entry: os.DirEntry[str]) -> bool:
    return entry.name.startswith("terraform-provider-") and size_of(entry) >= _SMALLEST_PACKAGE
