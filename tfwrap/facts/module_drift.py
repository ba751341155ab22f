"""Where a root's calls, or the modules that are installed for it, differ from its module lock."""

import os
from collections.abc import Mapping
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from tfwrap.base.tools import Tool
from tfwrap.base.world import World
from tfwrap.facts.lock import LockedModule
from tfwrap.facts.module_calls import CallReader, RemoteCall, public_source
from tfwrap.facts.module_digest import Listing, is_configuration, list_package, parse_listing
from tfwrap.language.installed import InstalledModule, read_manifest

OWN_FOLDER = ".tfwrap"  # beside the packages; no call's key starts with a dot


class DriftKind(Enum):
    NOT_LOCKED = auto()
    CALL_CHANGED = auto()  # its source or its constraint rules out what is locked
    OTHER_VERSION = auto()  # is installed
    OTHER_CONTENT = auto()  # is installed


class Drift(NamedTuple):
    kind: DriftKind
    call: RemoteCall
    locked: LockedModule | None = None
    installed_version: str = ""


class InstalledPackages:
    """What is in one data folder's `modules`."""

    def __init__(self, world: World, tool: Tool, data_folder: str) -> None:
        self._world = world
        self._tool = tool
        self.folder = os.path.join(data_folder, "modules")
        self.records = read_manifest(world, data_folder).records
        self._listing = cache(self._list)

    def package_folder(self, key: str) -> str:
        return os.path.join(self.folder, key)

    def listing_path(self, digest: str) -> str:
        """Where the list of a package's files is kept, which tells them from those that the module wrote."""
        return os.path.join(self.folder, OWN_FOLDER, digest)

    def record_of(self, key: str, locked: LockedModule) -> InstalledModule | None:
        """The call's record, if it is for the locked source."""
        record = self.records.get(key)
        return record if record and public_source(record.source, self._tool) == locked.source else None

    def holds(self, key: str, locked: LockedModule) -> bool:
        """True if the call's folder has the locked content, but for the files that the module itself wrote."""
        if not locked.sha256:
            return False
        package = self._kept_listing(locked)
        # What a module builds beside its code may be large, so it is not read if it need not be.
        found = list_package(self.package_folder(key), package.files) if package else self._listing(key)
        if found.files and found.digest == locked.sha256:
            return True
        if key not in self.records or self.records[key].version != locked.version:
            return False
        if locked.commit and self._checked_out(key) not in ("", locked.commit):
            return False
        package = package or self._listing_of_twin(locked)
        return package is not None and self._are_its_own(found.differences(package), key, locked)

    def _are_its_own(self, paths: list[str], key: str, locked: LockedModule) -> bool:
        """True if the module itself may have changed all these files, as one that builds an archive does."""
        if not paths or any(map(is_configuration, paths)):
            return not paths
        from tfwrap.facts.module_writes import ModuleWrites

        writes = ModuleWrites(self._world, self._tool, os.path.normpath(self.package_folder(key)), locked.folder)
        return all(map(writes.include, paths))

    def _checked_out(self, key: str) -> str:
        """The commit of a fresh clone, which has its one branch in a file. Empty if that cannot be read."""
        git = os.path.join(self.package_folder(key), ".git")
        head = (self._world.read_if_possible(os.path.join(git, "HEAD")) or b"").strip()
        if head.startswith(b"ref: "):
            head = self._world.read_if_possible(os.path.join(git, os.fsdecode(head.removeprefix(b"ref: ")))) or b""
        return head.strip().decode(errors="replace")

    def _list(self, key: str) -> Listing:
        return list_package(self.package_folder(key))

    def _kept_listing(self, locked: LockedModule) -> Listing | None:
        """It is trusted only because it has the locked digest."""
        try:
            with open(self.listing_path(locked.sha256), "rb") as file:
                kept = parse_listing(file.read())
        except OSError:
            return None
        return kept if kept.digest == locked.sha256 else None

    def _listing_of_twin(self, locked: LockedModule) -> Listing | None:
        """The binary gives the whole package only to the first of its calls."""
        others = (self._listing(key) for key in self.records if key)
        return next((listing for listing in others if listing.digest == locked.sha256), None)


def drift_of_call(call: RemoteCall, locked: LockedModule | None) -> Drift | None:
    if locked is None:
        return Drift(DriftKind.NOT_LOCKED, call)
    return None if call.accepts(locked) else Drift(DriftKind.CALL_CHANGED, call, locked)


def find_drift(
    reader: CallReader, installed: InstalledPackages | None, lock: Mapping[str, LockedModule]
) -> list[Drift]:
    """Return the outermost modules that differ from the lock. One that is not installed does not differ."""
    found = []
    calls = reader.of_root()
    for call in calls:
        locked = lock.get(call.key)
        drift = drift_of_call(call, locked)
        if locked and installed and not drift:
            drift = _drift_of_installed(call, locked, installed)
        if drift:
            found.append(drift)
        elif locked and installed and (record := installed.record_of(call.key, locked)):
            calls += reader.beneath(call, record.directory)
    return found


def _drift_of_installed(call: RemoteCall, locked: LockedModule, installed: InstalledPackages) -> Drift | None:
    if call.key not in installed.records or not os.path.isdir(installed.package_folder(call.key)):
        return None
    record = installed.record_of(call.key, locked)
    if record is None:
        # The binary asks for `init` if the call names another source. Only it may know what a computed one names.
        return None if call.written else Drift(DriftKind.CALL_CHANGED, call, locked)
    if record.version != locked.version:
        return Drift(DriftKind.OTHER_VERSION, call, locked, record.version)
    return None if installed.holds(call.key, locked) else Drift(DriftKind.OTHER_CONTENT, call, locked)
