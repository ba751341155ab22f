"""Putting the locked modules where `init` looks for them. It keeps a module whose record fits the call."""

import json
import os
import shutil
from collections.abc import Callable, Mapping
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import replace_file
from tfwrap.base.tools import Tool
from tfwrap.base.world import World
from tfwrap.binaries.modules.fetching import Fetched, Getter, Package, fetch_packages, without_parameters
from tfwrap.facts.invocation import Invocation
from tfwrap.facts.lock import LOCK_FILE, LockedModule
from tfwrap.facts.module_calls import CallReader, RemoteCall
from tfwrap.facts.module_digest import VERSION_CONTROL, Listing
from tfwrap.facts.module_drift import OWN_FOLDER, Drift, InstalledPackages, drift_of_call
from tfwrap.language.installed import InstalledModule, manifest_path
from tfwrap.language.module_source import ModuleSource, parse_module_source
from tfwrap.language.tree import Loader


class ContentChanged(TfwrapError):
    """What was downloaded is not what was locked."""


class ModuleSite(NamedTuple):
    """A root, and where its modules go."""

    tool: Tool
    root: str
    data_folder: str = ".terraform"  # as TF_DATA_DIR gives it, which may be from the root
    invocation: Invocation | None = None  # its variables may decide a source

    @property
    def data_path(self) -> str:
        return os.path.join(self.root, self.data_folder)

    def reader(self, world: World) -> CallReader:
        loader = Loader(world)
        return CallReader(loader, loader.folder(self.tool, self.root), self.invocation)


class Placed(NamedTuple):
    fetched: list[str]  # the keys of the calls whose modules were installed
    left: list[Drift]  # the calls that the lock does not cover, which are left to the binary


def place_modules(
    getter: Getter,
    site: ModuleSite,
    lock: Mapping[str, LockedModule],
    on_drift: Callable[[list[Drift]], None] | None = None,
) -> Placed:
    """Install each locked module that is not there yet.

    `on_drift` may raise, to stop before anything more is fetched. Raises FetchFailed and ContentChanged.
    """
    placer = _Placer(getter, site)
    placed = Placed([], [])
    calls = placer.reader.of_root()
    try:
        while calls:
            drifts = [drift for call in calls if (drift := drift_of_call(call, lock.get(call.key)))]
            if drifts and on_drift:
                on_drift(drifts)
            placed.left.extend(drifts)
            covered = [call for call in calls if call.key not in {drift.call.key for drift in drifts}]
            placed.fetched.extend(placer.place(covered, lock))
            calls = [inner for call in covered for inner in placer.beneath(call)]
    finally:
        shutil.rmtree(placer.scratch, ignore_errors=True)
    return placed


class _Placer:
    def __init__(self, getter: Getter, site: ModuleSite) -> None:
        world = World(getter.environ, site.root)  # its own, which has seen none of the packages that will be replaced
        self._getter = getter
        self._site = site
        self._installed = InstalledPackages(world, site.tool, site.data_path)
        self._records = dict(self._installed.records)
        self.reader = site.reader(world)
        self.scratch = os.path.join(self._installed.folder, OWN_FOLDER, "fetch")

    def beneath(self, call: RemoteCall) -> list[RemoteCall]:
        return self.reader.beneath(call, self._records[call.key].directory)

    def place(self, calls: list[RemoteCall], lock: Mapping[str, LockedModule]) -> list[str]:
        """Install calls of which none is beneath another. Returns the keys of those that were not there."""
        missing = [call for call in calls if not self._installed.holds(call.key, lock[call.key])]
        packages = {call.key: self._package(call, lock[call.key]) for call in missing}
        names: dict[Package, str] = {}
        for call in missing:
            names.setdefault(packages[call.key], call.address)
        fetched = fetch_packages(self._getter, names, self.scratch)
        for call in missing:
            verify(call, lock[call.key], fetched[packages[call.key]].listing)
            keep_listing(self._installed, fetched[packages[call.key]].listing)
        # Where the bare binary installed a module, only that list tells the package's files from the module's own.
        missing = [call for call in missing if not self._installed.holds(call.key, lock[call.key])]

        for call in missing:
            self._forget(call.key)
        self._write_manifest()  # so that no record ever stands for a folder that is half replaced
        for call in missing:
            fetched[packages[call.key]] = self._install(call.key, fetched[packages[call.key]])
        for call in calls:
            self._record(call, lock[call.key])
        self._write_manifest()
        return [call.key for call in missing]

    def _source(self, call: RemoteCall, locked: LockedModule) -> str:
        """As it is written, which every release takes for the call's own. Else as it was last known."""
        record = self._installed.record_of(call.key, locked)
        return call.written or (record.source if record else locked.source)

    def _package(self, call: RemoteCall, locked: LockedModule) -> Package:
        source = parse_module_source(self._source(call, locked), self._site.tool)
        if source is None:
            raise TfwrapError(f"the source of {call.address} in {LOCK_FILE} is not an address")
        return package_of(source, locked)

    def _install(self, key: str, package: Fetched) -> Fetched:
        """Returns where the package is now. A second call gets a copy of the first's."""
        target = self._installed.package_folder(key)
        if os.path.lexists(target):
            os.rename(target, os.path.join(self.scratch, f"old.{key}"))
        if not package.folder.startswith(self.scratch):
            shutil.copytree(package.folder, target, symlinks=True, ignore=shutil.ignore_patterns(*VERSION_CONTROL))
            return package
        os.rename(package.folder, target)
        return package._replace(folder=target)

    def _record(self, call: RemoteCall, locked: LockedModule) -> None:
        directory = os.path.normpath(os.path.join(self._site.data_folder, "modules", call.key, locked.folder))
        own = InstalledModule(call.key, self._source(call, locked), locked.version, directory)
        for record in (*call.local_callers, own):
            old = self._records.get(record.key)
            if old is None or os.path.normpath(old.directory) != record.directory:
                self._forget(record.key)
            self._records[record.key] = record

    def _forget(self, key: str) -> None:
        """Drop a call's record and those beneath it, as the binary does when it replaces a module."""
        for other in [other for other in self._records if f"{other}.".startswith(f"{key}.")]:
            del self._records[other]

    def _write_manifest(self) -> None:
        entries = []
        for key, source, version, directory in sorted(self._records.values()):
            entries.append({"Key": key, "Source": source, "Version": version, "Dir": directory.replace(os.sep, "/")})
        if entries or self._installed.records:
            replace_file(manifest_path(self._site.data_path), json.dumps({"Modules": entries}).encode(), durable=False)


def package_of(source: ModuleSource, locked: LockedModule) -> Package:
    """A tag is asked for by name, so that one which was moved is noticed. A branch is asked for by commit."""
    if not locked.commit or locked.tag:
        return Package(source.package, locked.version)
    address = without_parameters(source.package, "ref", "depth")  # git makes no shallow clone of a commit
    return Package(f"{address}{'&' if '?' in address else '?'}ref={locked.commit}")


def keep_listing(installed: InstalledPackages, listing: Listing) -> None:
    replace_file(installed.listing_path(listing.digest), listing.text, durable=False)


def verify(call: RemoteCall, locked: LockedModule, listing: Listing) -> None:
    if locked.sha256 in ("", listing.digest):
        return
    if locked.version:
        change = f"version {locked.version} of {locked.source} has other content than when it was locked"
    elif locked.tag:
        change = f"the tag {locked.tag} of {locked.source.partition('?')[0]} was moved from {locked.commit[:12]}"
    else:
        change = f"{locked.source} has other content than when it was locked"
    raise ContentChanged(
        f"{call.address} was not installed: {change}. Its digest is {listing.digest[:12]}, and {LOCK_FILE} has "
        f"{locked.sha256[:12]}. If you trust the new content, run `tfwrap lock --modules`"
    )
