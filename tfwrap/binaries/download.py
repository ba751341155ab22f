"""Installing a release from its server."""

import os
from typing import BinaryIO

from tfwrap.base.errors import NotFound, TfwrapError
from tfwrap.base.versions import Version
from tfwrap.binaries.archives import extract
from tfwrap.binaries.http import Progress
from tfwrap.binaries.releases import ProgressDisplay
from tfwrap.binaries.server import PublishedRelease, Server
from tfwrap.binaries.store import Binary, Store
from tfwrap.facts.lock import Lock

# These machines run amd64 builds, which is all that Terraform before 1.0.2 has for them.
_EMULATED = {"darwin_arm64": "darwin_amd64", "windows_arm64": "windows_amd64"}


def archives_for(release: PublishedRelease, platform: str) -> list[str]:
    """Return the names of the archives that can run on this machine, best first."""
    found = []
    for built_for in filter(None, (platform, _EMULATED.get(platform))):
        for kind in (".zip", ".tar.gz"):
            found += [name for name in release.checksums if name.endswith(f"_{built_for}{kind}")]
    return found


def download(store: Store, server: Server, version: Version, lock: Lock | None, display: ProgressDisplay) -> Binary:
    title = f"{store.tool.title} {version}"
    program = store.tool.command
    if store.platform.startswith("windows"):
        program += ".exe"

    def fill(draft: str) -> None:
        release = server.release(version)
        names = archives_for(release, store.platform)
        if not names:
            raise TfwrapError(f"{title} has no build for {store.platform}; see TFWRAP_ARCH")
        path = os.path.join(draft, "archive")
        with open(path, "w+b") as file, display(title) as progress:
            name = _save_one_of(names, server, release, lock, file, progress)
            store.write_binary(draft, extract(file, name, program), name, release.checksums[name])
        os.unlink(path)

    return store.install(version, fill)


def _save_one_of(
    names: list[str], server: Server, release: PublishedRelease, lock: Lock | None, file: BinaryIO, progress: Progress
) -> str:
    """Download the first of these archives that the server has."""
    name, *others = names
    if lock:
        lock.enforce(name, release.checksums[name])
    try:
        server.save_archive(release, name, file, progress)
    except NotFound:
        if not others:
            raise
        return _save_one_of(others, server, release, lock, file, progress)
    return name
