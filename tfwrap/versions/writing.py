"""Writing what was rehearsed: the locks that `init` gave it, and then every file or none."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from tfwrap.base import stamps
from tfwrap.base.edited_world import Files
from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import replace_file
from tfwrap.base.world import World
from tfwrap.binaries.store import host_platform
from tfwrap.objects.provider_lock import LockedProvider, ProviderLock, read_provider_lock
from tfwrap.objects.provider_source import ProviderSource
from tfwrap.project.rehearser import Rehearser
from tfwrap.project.session import Root
from tfwrap.rehearsal.comparison import Comparison, Reached
from tfwrap.versions.provider_locks import Platforms, edited_lock, platforms_of, with_hashes
from tfwrap.versions.sources import Sources
from tfwrap.versions.subjects import version_in


class NoChecksums(TfwrapError):
    """A provider's package for one of the setting `platforms` could not be had."""

    def __init__(self, message: str, root: Root, provider: ProviderSource) -> None:
        super().__init__(message)
        self.root = root
        self.provider = provider


@dataclass(frozen=True)
class NarrowedEntry:
    """A lock entry whose checksums serve fewer platforms than before."""

    path: str
    before: Platforms
    after: Platforms


@dataclass
class ProviderLocks:
    """The provider locks of several roots, which may be links to one file."""

    rehearser: Rehearser
    sources: Sources
    blocks: dict[str, dict[ProviderSource, bytes | None]] = field(default_factory=dict)  # by the lock's real path
    narrowed: dict[tuple[Root, ProviderSource], NarrowedEntry] = field(default_factory=dict)

    def add(self, root: Root, comparisons: Sequence[Comparison], *, moves_modules: bool) -> None:
        """Take the entries that a root's `init` wrote. A root with no lock is given none. Raises NoChecksums."""
        world = self.rehearser.session.world
        own = read_provider_lock(world, root.directory)
        if not world.is_file(own.file.path):
            return
        path = os.path.realpath(own.file.path)
        blocks = self.blocks.setdefault(path, {})
        entries = {
            source: entry
            for each in comparisons
            if each.installed
            for source, entry in each.installed.lock.entries.items()
        }
        for source, entry in entries.items():
            old = own.entries.get(source)
            if old is None or old.version != entry.version:
                hashes = self._checksums(root, entry)
                blocks[source] = with_hashes(entry, hashes)
                if old and platforms_of(hashes).is_less_than(platforms_of(old.hashes)):
                    shown = world.shown(own.file.path)
                    self.narrowed[root, source] = NarrowedEntry(shown, platforms_of(old.hashes), platforms_of(hashes))
        # Only an `init` that read the state knows that nothing in it needs a provider which a module has dropped.
        has_read_state = moves_modules and all(each.reached is Reached.PLAN for each in comparisons)
        is_shared = os.path.islink(own.file.path) or self._is_linked_to(path)
        if has_read_state and not is_shared:
            blocks |= dict.fromkeys(own.entries.keys() - entries.keys())

    def _is_linked_to(self, path: str) -> bool:
        read = self.rehearser.session.world.files
        return any(other != path and os.path.islink(other) and os.path.realpath(other) == path for other in read)

    def _checksums(self, root: Root, entry: LockedProvider) -> set[str]:
        """Return what `init` found for this platform, and what the binary then finds for each of the setting's."""
        hashes = {*entry.hashes, *self.rehearser.pool.providers.checksums(entry.source, entry.version)}
        version = version_in(entry.version)
        for platform in sorted(set(self.rehearser.session.settings(root).platforms) - {host_platform()}):
            try:
                hashes.update(self.sources.checksums(root, entry.source, version, platform) if version else ())
            except TfwrapError as error:
                raise NoChecksums(str(error), root, entry.source) from None
        return hashes

    def files(self) -> Files:
        world = self.rehearser.session.world
        return {
            path: edited_lock(ProviderLock(world.read(path) or b"", path), blocks)
            for path, blocks in self.blocks.items()
            if blocks
        }


def refuse_if_edited(world: World, paths: Iterable[str]) -> None:
    """Raise TfwrapError if one of these files is not as it was when it was first read. A rehearsal may take minutes."""
    names = {os.path.basename(path) for path in paths}
    real = set(map(os.path.realpath, paths))
    for path, signature in world.files.items():
        is_written = (os.path.basename(path) in names or os.path.islink(path)) and os.path.realpath(path) in real
        if is_written and signature != stamps.signature(path):
            raise TfwrapError(f"{world.shown(path)} was edited during the rehearsal; nothing was changed")


def write_files(files: Files) -> None:
    """Write these files, or put them all back as they were."""
    originals = {path: _on_disk(path) for path in files}
    try:
        for path, content in files.items():
            _put(path, content)
    except BaseException:
        for path, content in originals.items():
            with suppress(TfwrapError, OSError):  # the rest can still be put back
                _put(path, content)
        raise


def _on_disk(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return None


def _put(path: str, content: bytes | None) -> None:
    if content is None:
        with suppress(FileNotFoundError):
            os.unlink(path)
    elif content != _on_disk(path):
        replace_file(path, content)
