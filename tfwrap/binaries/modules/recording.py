"""Working out a root's module lock, from a fresh installation that leaves the root's own untouched."""

import os
import tempfile
from collections.abc import Mapping
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.versions import parse_version
from tfwrap.base.world import World
from tfwrap.binaries.modules.fetching import FetchFailed, Getter, Package, fetch_packages, reason_of_failure
from tfwrap.binaries.modules.placing import Site, place_modules
from tfwrap.facts.lock import LockedModule
from tfwrap.facts.module_calls import RemoteCall, public_source
from tfwrap.facts.module_digest import Listing, perhaps_copies
from tfwrap.facts.module_drift import InstalledPackages
from tfwrap.language.installed import InstalledModule


class Recorded(NamedTuple):
    modules: dict[str, LockedModule]
    listings: list[Listing]


def record_modules(getter: Getter, site: Site, wanted: Mapping[str, LockedModule]) -> Recorded:
    """Fetch and describe every remote module. A call gets what `wanted` has for it if that fits, else the newest."""
    with tempfile.TemporaryDirectory(prefix="tfwrap-modules-") as scratch:
        fresh = site._replace(data_folder=os.path.realpath(scratch))
        place_modules(getter, fresh, wanted)
        done = getter.get(site.root, fresh.data_folder)
        if done.status != 0:
            raise FetchFailed(f"cannot fetch the modules: {reason_of_failure(done.errors.decode(errors='replace'))}")
        return describe_modules(getter, fresh)


def describe_modules(getter: Getter, site: Site) -> Recorded:
    """Describe the modules in a data folder. They must be as they were downloaded."""
    installed, found = _installed_calls(getter, site)
    modules = _identities(getter, site, installed, found)
    listings = {key: installed.listing(key) for key in found}
    with tempfile.TemporaryDirectory(prefix="tfwrap-modules-") as scratch:
        for key in perhaps_copies(listings):
            call, record = found[key]
            twins = [listings[other] for other in found if _package(site, found[other][1]) == _package(site, record)]
            listings[key] = max(twins, key=lambda listing: len(listing.files))
            if listings[key] == listings[key].visible:  # it may have been copied from a package of another name
                package = _package(site, record)
                listings[key] = fetch_packages(getter, {package: call.address}, scratch)[package].listing
    described = {key: module._replace(sha256=listings[key].digest) for key, module in modules.items()}
    return Recorded(described, list(listings.values()))


def modules_in_use(getter: Getter, site: Site, lock: Mapping[str, LockedModule]) -> dict[str, LockedModule]:
    """The versions and commits that a root has now, with no digests: those installed, else those locked.

    A version below the lock's was installed before the lock was last pulled, so the lock's is kept.
    """
    installed, found = _installed_calls(getter, site)
    in_use = dict(lock)
    for key, module in _identities(getter, site, installed, found).items():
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


_Found = dict[str, tuple[RemoteCall, InstalledModule]]


def _installed_calls(getter: Getter, site: Site) -> tuple[InstalledPackages, _Found]:
    world = World(getter.environ, site.root)
    installed = InstalledPackages(world, site.tool, site.data_path)
    reader = site.reader(world)
    found = {}
    calls = reader.of_root()
    for call in calls:
        record = installed.records.get(call.key)
        folder = installed.package_folder(call.key)
        if record and os.path.isdir(folder) and not os.path.islink(folder):
            found[call.key] = call, record
            calls += reader.beneath(call, record.directory)
    return installed, found


def _package(site: Site, record: InstalledModule) -> Package:
    source = record.parsed_source(site.tool)
    return Package(source.package if source else record.source, record.version)


def _identities(getter: Getter, site: Site, installed: InstalledPackages, found: _Found) -> dict[str, LockedModule]:
    """All that the lock says of each module but its digest."""
    revisions = {}  # by package, since the binary's copy of one for a second call is not a git repository
    for key, (_, record) in found.items():
        source = record.parsed_source(site.tool)
        folder = installed.package_folder(key)
        if source and source.is_git and os.path.isdir(os.path.join(folder, ".git")):
            revisions[_package(site, record)] = _revision(getter, folder, source.ref)
    modules = {}
    for key, (_, record) in found.items():
        tag, commit = revisions.get(_package(site, record), ("", ""))
        inside = os.path.relpath(os.path.join(site.root, record.directory), installed.package_folder(key))
        folder = "" if inside == "." else inside.replace(os.sep, "/")
        if not folder.startswith(".."):  # else the data folder was moved, and the binary will not use it either
            modules[key] = LockedModule(public_source(record.source, site.tool), record.version, tag, commit, folder)
    return modules


def _revision(getter: Getter, clone: str, ref: str) -> tuple[str, str]:
    """The ref if it is a tag, and the commit that is checked out."""
    git = ["git", f"--git-dir={os.path.join(clone, '.git')}"]
    done = getter.run([*git, "show-ref", "--head", "--tags"], clone, getter.environ)
    refs = {name: commit for commit, name in map(str.split, done.output.decode(errors="replace").splitlines())}
    if "HEAD" not in refs:
        raise TfwrapError(f"git cannot say which commit is in {clone}")
    return ref if f"refs/tags/{ref.removeprefix('refs/tags/')}" in refs else "", refs["HEAD"]
