"""Working out a root's module lock, from fresh downloads that leave the root's own installation untouched."""

import glob
import os
import tempfile
from collections.abc import Mapping
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.versions import parse_version
from tfwrap.base.world import World
from tfwrap.binaries.modules.fetching import Fetched, Getter, Package, fetch_packages
from tfwrap.binaries.modules.git import tag_and_commit
from tfwrap.binaries.modules.placing import ModuleSite, package_of, verify
from tfwrap.facts.lock import LockedModule
from tfwrap.facts.module_calls import CallReader, RemoteCall, public_source
from tfwrap.facts.module_digest import Listing
from tfwrap.facts.module_drift import InstalledPackages
from tfwrap.language.module_source import ModuleSource, parse_module_source


class Recorded(NamedTuple):
    modules: dict[str, LockedModule]
    listings: list[Listing]
    calls: dict[str, RemoteCall]


class Recorder:
    """Downloads each package once, however many roots and calls have it. `scratch` holds them."""

    def __init__(self, getter: Getter, scratch: str) -> None:
        self._getter = getter
        self._scratch = scratch
        self._fetched: dict[Package, Fetched] = {}

    def record(self, reader: CallReader, wanted: Mapping[str, LockedModule]) -> Recorded:
        """Describe every remote module. A call gets what `wanted` has for it if that fits, and else the newest.

        Raises ContentChanged if an entry of `wanted` has a digest that its download does not.
        """
        recorded = Recorded({}, [], {})
        calls = reader.of_root()
        while calls:
            requests = {call.key: _request(call, wanted.get(call.key)) for call in calls}
            self._fetch({requests[call.key].package: call.address for call in reversed(calls)})
            beneath = []
            for call in calls:
                request = requests[call.key]
                fetched = self._fetched[request.package]
                if request.kept:
                    verify(call, request.kept, fetched.listing)
                module = recorded.modules[call.key] = self._describe(call, request, fetched)
                recorded.calls[call.key] = call
                recorded.listings.append(fetched.listing)
                beneath += reader.beneath(call, os.path.join(fetched.folder, module.folder))
            calls = beneath
        return recorded

    def _fetch(self, names: Mapping[Package, str]) -> None:
        missing = {package: name for package, name in sorted(names.items()) if package not in self._fetched}
        if missing:
            self._fetched |= fetch_packages(self._getter, missing, tempfile.mkdtemp(dir=self._scratch))

    def _describe(self, call: RemoteCall, request: "_Request", fetched: Fetched) -> LockedModule:
        source = request.source
        tag, commit = tag_and_commit(self._getter, fetched.folder, source) if source.is_git else ("", "")
        pattern = os.path.normpath(os.path.join(fetched.inner_folder, source.subdirectory))
        folders = glob.glob(pattern, root_dir=fetched.folder)  # go-getter takes `//*` for an archive's one folder
        if len(folders) != 1:
            raise TfwrapError(f"the package of {call.address} has no folder {pattern}")
        folder = "" if folders == ["."] else folders[0].replace(os.sep, "/")
        public = public_source(str(source), call.tool)
        return LockedModule(public, fetched.version, tag, commit, folder, fetched.listing.digest)


def uncached(world: World) -> World:
    """Return a world in which to read downloads. Their folders are temporary, so nothing of them is cached."""
    fresh = world.with_overlay({})
    fresh.writable_home = None
    return fresh


class _Request(NamedTuple):
    source: ModuleSource
    package: Package
    kept: LockedModule | None


def _request(call: RemoteCall, wanted: LockedModule | None) -> _Request:
    kept = wanted if wanted and call.accepts(wanted) else None
    source = parse_module_source(call.written or (kept.source if kept else ""), call.tool)
    if source is None and call.written:
        raise TfwrapError(f"the source of {call.address} is not an address")
    is_known = call.constraint is not None or call.block.text_of("version") in (None, b"null")
    if source is None or not (kept or is_known):
        raise TfwrapError(f"tfwrap cannot work out what {call.address} asks for; run `init` with its variables first")
    return _Request(source, package_of(source, kept) if kept else Package(source.package, call.constraint or ""), kept)


def modules_in_use(getter: Getter, site: ModuleSite, lock: Mapping[str, LockedModule]) -> dict[str, LockedModule]:
    """Return the versions and commits that a root has now, with no digests: those installed, else those locked.

    A version below the lock's was installed before the lock was last pulled, so the lock's is kept.
    """
    installed = InstalledPackages(World(getter.environ, site.root), site.tool, site.data_path)
    in_use = dict(lock)
    for key, module in _installed_modules(getter, site, installed).items():
        locked = lock.get(key)
        if locked is None or locked.source != module.source:
            in_use[key] = module
            continue
        is_the_locked_one = module.version == locked.version and installed.holds(key, locked)
        if not is_the_locked_one and not _is_older(module, locked):
            in_use[key] = module
    return {key: module._replace(sha256="") for key, module in in_use.items()}


def _is_older(module: LockedModule, other: LockedModule) -> bool:
    version, other_version = parse_version(module.version), parse_version(other.version)
    return version is not None and other_version is not None and version.core < other_version.core


def _installed_modules(getter: Getter, site: ModuleSite, installed: InstalledPackages) -> dict[str, LockedModule]:
    sources = {}
    revisions = {}  # by package, since the binary's copy of one for a second call is not a clone
    for key, record in installed.records.items():
        source = record.parsed_source(site.tool)
        if source and os.path.isdir(installed.package_folder(key)):
            sources[key] = source
        if source and source.is_git and any(revision := tag_and_commit(getter, installed.package_folder(key), source)):
            revisions[source.package] = revision
    modules = {}
    for key, source in sources.items():
        tag, commit = revisions.get(source.package, ("", ""))
        modules[key] = LockedModule(public_source(str(source), site.tool), installed.records[key].version, tag, commit)
    return modules
