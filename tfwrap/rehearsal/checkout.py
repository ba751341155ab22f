"""Which of the user's files a private copy holds: what the root names, and as much of the repository as fits."""

import os
import tempfile
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import filterfalse

from tfwrap.base.files import is_under
from tfwrap.base.tools import STACK_FILE, UNIT_FILES
from tfwrap.base.world import upwards
from tfwrap.rehearsal.layout import CopyBudget, Layout, Size, is_ordinary_file, is_usable_provider, size_of
from tfwrap.rehearsal.listings import Listings, ignored_by_git
from tfwrap.rehearsal.named_paths import NamedPaths

MOST_OF_REPOSITORY = Size(20_000, 256 * 2**20)  # and as much again of what the root names
_MOST_AROUND = Size(1_000, 16 * 2**20)  # of what lies beside the repository, or behind a link in it
_MOST_OF_PROVIDERS = Size(1_000, 4 * 2**30)  # in the mirrors that the root reaches by a relative path
_USUALLY_IGNORED = ("node_modules", ".venv")  # also where git cannot be asked


class Checkout:
    """One repository, listed once for all its roots. Any thread may ask it for a layout."""

    def __init__(self, top: str, home: str | None) -> None:
        self.top = top
        self.listings = Listings()
        self._home = home
        self._named_paths = NamedPaths(self.listings, top)
        self._layouts: dict[tuple[str, ...], Layout] = {}
        self._laying_out = threading.Lock()

    def layout(
        self, root: str, texts: Mapping[str, bytes] = {}, words: Sequence[str] = (), *, for_terragrunt: bool = False
    ) -> Layout:
        """Return the files for a run in `root`. `texts` and `words` may name more, as `NamedPaths.of` says."""
        with self._laying_out:
            named = self._named_paths.of(root, texts, words)
            if self._whole:  # then most roots name nothing more, and share one layout
                named = [path for path in named if self._may_add_to_whole(path)]
            key = ("" if self._whole else root, *named)
            if key not in self._layouts:
                self._layouts[key] = self._new_layout(root, named, for_terragrunt=for_terragrunt)
            return self._layouts[key]

    def _new_layout(self, root: str, named: Sequence[str], *, for_terragrunt: bool) -> Layout:
        layout = self._whole.copy() if self._whole else Layout(self.listings)
        layout.add_folder(root)
        named = [layout.add_way_to(path) for path in named]
        self._add_named(layout, named)
        if not self._whole:
            if for_terragrunt:  # it writes in the folder of each unit whose outputs it reads
                for unit in self._terragrunt_folders:
                    layout.fill([unit], CopyBudget(_MOST_AROUND), is_ordinary_file)
            layout.is_whole = self._add_what_fits(layout, root)
        self._add_surroundings(layout)
        self._add_providers(layout, named)
        layout.drop_settings_above(self.top)
        return layout

    @cached_property
    def _whole(self) -> Layout | None:
        """The whole repository, if it is within the limit."""
        layout = Layout(self.listings)
        fits = layout.fill(self.listings.below([self.top]), CopyBudget(MOST_OF_REPOSITORY), is_ordinary_file)
        return layout if fits else None

    @cached_property
    def _providers(self) -> list[str]:
        assert self._whole is not None
        return [each.path for entries in self._whole.folders.values() for each in entries if is_usable_provider(each)]

    def _may_add_to_whole(self, path: str) -> bool:
        is_inside = is_under(path, self.top) and os.path.realpath(path) == path
        return not is_inside or any(is_under(provider, path) for provider in self._providers)

    def _add_named(self, layout: Layout, paths: Sequence[str]) -> None:
        budget = CopyBudget(MOST_OF_REPOSITORY)
        layout.add_files(filter(is_ordinary_file, self._entries(paths)), budget)
        folders = [path for path in paths if os.path.isdir(path) and self._may_be_walked(path)]
        layout.fill(self.listings.below(folders, self._is_ignored), budget, is_ordinary_file)

    def _add_providers(self, layout: Layout, named: Sequence[str]) -> None:
        """A mirror may be far larger than the rest of the repository, so only a root that names it gets a copy."""
        tops = tuple(os.path.join(path, "") for path in named if self._may_be_walked(path))
        entries = self._entries(named)
        for folder, listing in layout.folders.items():
            if os.path.join(folder, "").startswith(tops):
                entries += listing
        layout.add_files(filter(is_usable_provider, entries), CopyBudget(_MOST_OF_PROVIDERS))

    def _may_be_walked(self, folder: str) -> bool:
        """False for a folder that holds far more than a path that ends there can mean."""
        if is_under(folder, self.top):
            return folder not in self.listings.stores
        return not is_under(self.top, folder) and not is_wide(folder, self._home)

    def _add_what_fits(self, layout: Layout, root: str) -> bool:
        """Add the nearest files that git does not ignore, and then those that it does. True if all of them fit."""
        budget = CopyBudget(MOST_OF_REPOSITORY)
        folders = list(self._nearest_first(root))
        if not layout.fill(folders, budget, lambda entry: is_ordinary_file(entry) and not self._is_ignored(entry.path)):
            return False
        all_fit = True
        for folder in folders:
            all_fit &= layout.add_files(filter(is_ordinary_file, layout.folders[folder]), budget)
            for inner in filter(self._is_ignored, self.listings.inner(folder)):
                # A part of such a folder is of no use, and takes long to copy.
                fits = self._fits(inner, budget.left)
                all_fit &= fits and layout.fill(self.listings.below([inner]), budget, is_ordinary_file)
        return all_fit

    def _fits(self, top: str, limit: Size) -> bool:
        budget = CopyBudget(limit)
        for folder in self.listings.below([top]):
            files = filter(is_ordinary_file, self.listings.of(folder).values())
            if not budget.take(0) or not all(budget.take(size_of(file)) for file in files):
                return False
        return True

    @cached_property
    def _ignored(self) -> set[str]:
        return ignored_by_git(self.top)

    def _is_ignored(self, path: str) -> bool:
        """True for what is the first to be left out of a repository that is too large."""
        if self._whole or not is_under(path, self.top):
            return False
        return path in self._ignored or os.path.basename(path) in _USUALLY_IGNORED

    def _nearest_first(self, root: str) -> Iterator[str]:
        """Yield the repository's folders by their distance from the root, but for those that are ignored."""
        pending = deque([root])
        seen = {root}
        while pending:
            folder = pending.popleft()
            yield folder
            above = [] if folder == self.top else [os.path.dirname(folder)]
            for neighbour in (*filterfalse(self._is_ignored, self.listings.inner(folder)), *above):
                if neighbour not in seen:
                    seen.add(neighbour)
                    pending.append(neighbour)

    def _add_surroundings(self, layout: Layout) -> None:
        """Add a little of what the repository links to, and of the folders beside it that are not repositories."""
        inside = [entries for folder, entries in layout.folders.items() if is_under(folder, self.top)]
        links = [entry.path for entries in inside for entry in entries if entry.is_symlink() and os.path.exists(entry)]
        targets = [target for target in map(layout.add_way_to, links) if not is_under(target, self.top)]
        budget = CopyBudget(_MOST_AROUND)
        layout.add_files(filter(is_ordinary_file, self._entries(targets)), budget)
        folders = [*filter(os.path.isdir, targets), os.path.dirname(self.top)]
        layout.fill(self._around(folders), budget, is_ordinary_file)

    def _around(self, folders: Sequence[str]) -> Iterator[str]:
        pending = deque(folders)
        seen = set()
        while pending:
            folder = pending.popleft()
            if folder not in seen and not is_under(folder, self.top) and not is_wide(folder, self._home):
                seen.add(folder)
                yield folder
                pending += [inner for inner in self.listings.inner(folder) if not _has_git(inner)]

    def _entries(self, paths: Iterable[str]) -> list[os.DirEntry[str]]:
        entries = (self.listings.of(folder).get(name) for folder, name in map(os.path.split, paths))
        return [entry for entry in entries if entry]

    @cached_property
    def _terragrunt_folders(self) -> list[str]:
        names = {*UNIT_FILES, STACK_FILE}
        return [folder for folder in self.listings.below([self.top]) if names & self.listings.of(folder).keys()]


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
