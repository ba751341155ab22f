"""The providers of a whole run. Each is fetched at most once, and none is copied."""

import glob
import os
import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeVar

from tfwrap.objects.provider_lock import LockedProvider, ProviderLock
from tfwrap.objects.provider_source import ProviderSource
from tfwrap.rehearsal.private_copy import remove

Result = TypeVar("Result")
# Runs `init` on a lock, with these packages in place. Gives its result, and the lock that it leaves.
Init = Callable[[bytes, dict[str, str]], tuple[Result, ProviderLock]]


class ProviderCache:
    def __init__(self, new_folder: Callable[[], str]) -> None:
        self._new_folder = new_folder
        self._writing = threading.Lock()  # the binaries do not share a cache safely while one of them adds to it
        self._completed: dict[bytes, bytes] = {}  # a lock's entry, and what a successful `init` made of it
        self._checksums: dict[tuple[ProviderSource, str], set[str]] = {}

    @cached_property
    def folder(self) -> str:
        return self._new_folder()

    @property
    def environ(self) -> dict[str, str]:
        """With a cache, the binary replaces a link that it finds in .terraform, and never writes through it."""
        return {
            "TF_PLUGIN_CACHE_DIR": self.folder,
            # Without it, a root that has no lock fetches again. The checksums in a lock are still enforced.
            "TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE": "true",
        }

    def run_init(self, lock: ProviderLock, installed: Sequence[str], init: Init[Result]) -> Result:
        """Call `init`, alone if it may fetch something. `installed` are folders of providers that the user has."""
        if not self._has_all(lock, installed):
            with self._writing:
                if not self._has_all(lock, installed):
                    return self._init(lock, installed, init)
        return self._init(lock, installed, init)

    def _has_all(self, lock: ProviderLock, installed: Sequence[str]) -> bool:
        def has(entry: LockedProvider) -> bool:
            if not entry.hashes:  # with nothing to check it by, the binary takes a package only from the cache
                return (entry.source, entry.version) in self._checksums
            return entry.text in self._completed or bool(_packages(entry, installed))

        return bool(lock.entries) and all(map(has, lock.entries.values()))

    def checksums(self, source: ProviderSource, version: str) -> set[str]:
        """Return all that any `init` wrote for a version. Only the one that fetched it got the registry's."""
        return self._checksums.get((source, version), set())

    def discard(self, source: ProviderSource, version: str) -> None:
        """Delete a version's package. No `init` may be running."""
        remove(os.path.join(self.folder, *source, version))
        self._checksums.pop((source, version), None)
        for text in list(self._completed):
            entry = ProviderLock(text).entries.get(source)
            if entry and entry.version == version:
                del self._completed[text]

    def _init(self, lock: ProviderLock, installed: Sequence[str], init: Init[Result]) -> Result:
        # A lock from another platform lacks the checksum of an unpacked package, so the cache would be refused.
        completed = {source: self._completed.get(entry.text, entry.text) for source, entry in lock.entries.items()}
        packages: dict[str, str] = {}
        for entry in lock.entries.values():
            packages |= _packages(entry, [self.folder, *installed])
        result, left = init(lock.replacing(completed), packages)
        for source, entry in left.entries.items():
            if entry.hashes and _packages(entry, [self.folder]):
                self._completed[entry.text] = entry.text
                self._checksums.setdefault((source, entry.version), set()).update(entry.hashes)
                given = lock.entries.get(source)
                # One with no checksums is left for each root's `init` to write, with that root's constraints.
                if given and given.hashes and given.version == entry.version:
                    self._completed[given.text] = entry.text
        return result


def _packages(entry: LockedProvider, folders: Sequence[str]) -> dict[str, str]:
    """Return the unpacked packages of a version, by their path below the first folder that has any."""
    version = os.path.join(*entry.source, entry.version)
    for folder in folders:
        found = glob.glob(os.path.join(glob.escape(version), "*", ""), root_dir=folder)
        if found:
            return {os.path.normpath(each): os.path.realpath(os.path.join(folder, each)) for each in found}
    return {}
