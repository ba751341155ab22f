"""Installing a release from its server."""

import os
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, BinaryIO

from tfwrap.base.errors import NotFound, TfwrapError
from tfwrap.base.versions import Version
from tfwrap.binaries.releases import ProgressDisplay
from tfwrap.binaries.server import MAX_ARCHIVE_BYTES, Release, Server
from tfwrap.binaries.store import Binary, Store
from tfwrap.facts.lock import Lock

# These machines run amd64 builds, which is all that Terraform before 1.0.2 has for them.
_EMULATED = {"darwin_arm64": "darwin_amd64", "windows_arm64": "windows_amd64"}


def archives_for(release: Release, platform: str) -> list[str]:
    """Best first."""
    endings = [f"_{each}{kind}" for each in (platform, _EMULATED.get(platform)) for kind in (".zip", ".tar.gz")]
    return [name for ending in endings for name in release.checksums if name.endswith(ending)]


def download(store: Store, server: Server, version: Version, lock: Lock | None, display: ProgressDisplay) -> Binary:
    def fill(draft: str) -> None:
        release = server.release(version)
        names = archives_for(release, store.platform)
        if not names:
            raise TfwrapError(f"{store.tool.title} {version} has no build for {store.platform}; see TFWRAP_ARCH")
        path = os.path.join(draft, "archive")
        with open(path, "w+b") as file, display(f"{store.tool.title} {version}") as progress:
            for name in names:
                if lock:
                    lock.enforce(name, release.checksums[name])
                try:
                    server.save_archive(release, name, file, progress)
                    break
                except NotFound:
                    if name == names[-1]:
                        raise
            program = store.tool.command + (".exe" if store.platform.startswith("windows") else "")
            store.write_binary(draft, _extract(file, name, program), name, release.checksums[name])
        os.unlink(path)

    return store.install(version, fill)


def _extract(file: BinaryIO, archive: str, program: str) -> Iterator[bytes]:
    """Only the one entry is read, and no name from the archive is ever used as a path."""
    try:
        if archive.endswith(".zip"):
            with zipfile.ZipFile(file) as zipped:
                yield from _chunks(zipped.open(program), zipped.getinfo(program).file_size, archive)
        else:
            yield from _from_tar(file, archive, program)
    except KeyError:
        raise TfwrapError(f"{archive} does not hold a file named {program}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise TfwrapError(f"cannot unpack {archive}: {error}") from None


def _from_tar(file: BinaryIO, archive: str, program: str) -> Iterator[bytes]:
    import tarfile

    try:
        with tarfile.open(fileobj=file, mode="r|gz") as tarred:
            for member in tarred:
                found = member.isfile() and member.name.removeprefix("./") == program
                if found or member.offset + member.size > MAX_ARCHIVE_BYTES:
                    yield from _chunks(tarred.extractfile(member), member.offset + member.size, archive)
                    return
    except tarfile.TarError as error:
        raise RuntimeError(error) from None
    raise KeyError(program)


def _chunks(member: IO[bytes] | None, size: int, archive: str) -> Iterator[bytes]:
    """Both libraries stop at the size that an entry declares."""
    if member is None or size > MAX_ARCHIVE_BYTES:
        raise TfwrapError(f"{archive} expands to more than {MAX_ARCHIVE_BYTES // 2**20} MiB, which no release does")
    return iter(lambda: member.read(2**20), b"")
