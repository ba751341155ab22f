"""The binaries that tfwrap installed: versions/TOOL/VERSION/PLATFORM holds one, and its receipt."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from tfwrap.base import cache
from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version, parse_version
from tfwrap.base.world import World
from tfwrap.facts.managers import EXE

_RECEIPT = "receipt"
_FORMAT = "1"
_MOST_PENDING = 8  # chunks
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64", "i386": "386", "i686": "386", "x86": "386", "armv7l": "arm"}
# A whole second, which image layers and archives preserve. Any later write moves it.
_INSTALLED_MTIME = 1_700_000_000


class Binary(NamedTuple):
    version: Version
    path: str
    origin: str  # "tfwrap", another manager's name, or "PATH"
    archive: str = ""  # the verified download that it came from
    archive_sha256: str = ""


def host_platform(arch: str = "") -> str:
    if sys.platform == "win32":
        system, machine = "windows", os.environ.get("PROCESSOR_ARCHITECTURE", "amd64")
    else:
        system, machine = os.uname().sysname.lower(), os.uname().machine
    machine = (arch or machine).lower()
    return f"{system}_{_ARCHITECTURES.get(machine, machine)}"


class Store:
    def __init__(self, world: World, tool: Tool, platform: str) -> None:
        self.world = world
        self.tool = tool
        self.platform = platform

    def _folder(self, home: str, version: Version) -> str:
        return os.path.join(home, "versions", self.tool.name, str(version), self.platform)

    def folders(self, version: Version) -> list[str]:
        paths = [self._folder(home, version) for home in self.world.homes]
        return [path for path in paths if self.world.is_folder(path)]

    def versions(self) -> set[Version]:
        """Return the releases in the store, damaged ones included."""
        found = set()
        for home in self.world.homes:
            for name in self.world.names(os.path.join(home, "versions", self.tool.name)):
                version = parse_version(name)
                if version and self.folders(version):
                    found.add(version)
        return found

    def find(self, version: Version) -> Binary | None:
        for folder in self.folders(version):
            binary = self.inspect(folder, version)
            if binary:
                return binary
        return None

    def inspect(self, folder: str, version: Version, *, thorough: bool = False) -> Binary | None:
        """The binary there, unless it is damaged. It is hashed again only if it has been touched, or `thorough`."""
        path = os.path.join(folder, self.tool.command + EXE)
        try:
            receipt = self._receipt(folder)
            if not self._matches(path, receipt, thorough=thorough):
                return None
        except OSError:
            return None
        return Binary(version, path, "tfwrap", receipt.get("archive", ""), receipt.get("archive-sha256", ""))

    def _receipt(self, folder: str) -> dict[str, str]:
        content = self.world.read(os.path.join(folder, _RECEIPT)) or b""
        receipt = {}
        for line in content.decode(errors="replace").splitlines():
            key, _, value = line.partition(" ")
            receipt[key] = value
        return receipt

    def _matches(self, path: str, receipt: dict[str, str], *, thorough: bool) -> bool:
        signature = self.world.signature(path)
        checksum = receipt.get("sha256")
        if signature is None or checksum is None or not os.access(path, os.X_OK):
            return False
        _mode, _inode, size, modified_ns, _changed_ns = signature
        if str(size) != receipt.get("size"):
            return False
        as_installed = modified_ns == _INSTALLED_MTIME * 10**9
        if not thorough and (as_installed or cache.get(self.world, "hashed", path) == (signature, checksum)):
            return True
        import hashlib

        with open(path, "rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != checksum:
                return False
        cache.put(self.world, "hashed", path, (signature, checksum))
        return True

    def install(self, version: Version, fill: Callable[[str], None], *, replace: bool = False) -> Binary:
        """Look, lock, look again, have `fill` build it in a draft folder, then move that into place."""
        import shutil

        if self.world.writable_home is None:
            raise TfwrapError("there is nowhere to install to; set TFWRAP_HOME to a folder that you can write to")
        folder = self._folder(self.world.writable_home, version)
        draft = f"{folder}.draft"
        with self._locked(folder, version):
            if replace or not self._look_again(folder, version):
                try:
                    shutil.rmtree(draft, ignore_errors=True)  # what a killed process left
                    os.makedirs(draft)
                    fill(draft)
                    _discard(folder)
                    os.rename(draft, folder)
                finally:
                    shutil.rmtree(draft, ignore_errors=True)
                    with suppress(OSError):
                        os.rmdir(os.path.dirname(folder))  # only if it is empty
            if binary := self._look_again(folder, version):
                return binary
        raise TfwrapError(f"{folder} cannot be run; is its filesystem mounted noexec?")

    def write_binary(self, draft: str, chunks: Iterable[bytes], archive: str = "", archive_sha256: str = "") -> None:
        path = os.path.join(draft, self.tool.command + EXE)
        checksum = _write_and_hash(path, chunks)
        os.chmod(path, 0o755)
        os.utime(path, (_INSTALLED_MTIME, _INSTALLED_MTIME))
        receipt = {"format": _FORMAT, "size": os.path.getsize(path), "sha256": checksum}
        if archive:
            receipt |= {"archive": archive, "archive-sha256": archive_sha256}
        with open(os.path.join(draft, _RECEIPT), "w", encoding="utf-8") as text:
            text.writelines(f"{key} {value}\n" for key, value in receipt.items())

    def remove(self, version: Version) -> None:
        """Delete a release. A process that is running the binary keeps it until it ends."""
        for folder in self.folders(version):
            with self._locked(folder, version):
                _discard(folder)
                with suppress(OSError):
                    os.rmdir(os.path.dirname(folder))

    def _look_again(self, folder: str, version: Version) -> Binary | None:
        self.world.forget(os.path.dirname(os.path.dirname(folder)))
        return self.inspect(folder, version)

    @contextmanager
    def _locked(self, folder: str, version: Version) -> Iterator[None]:
        """Hold the lock on one release. The operating system releases the lock of a process that is killed."""
        from filelock import FileLock

        home, _versions, _tool, _version, _platform = folder.rsplit(os.sep, 4)
        locks = os.path.join(home, "locks")
        try:
            os.makedirs(locks, exist_ok=True)
            with FileLock(os.path.join(locks, f"{self.tool.name}-{version}")):
                yield
        except OSError as error:
            raise TfwrapError(f"cannot change {folder}: {error.strerror or error}") from None


def _write_and_hash(path: str, chunks: Iterable[bytes]) -> str:
    """Write the chunks to a file, and return their checksum. One is written while the next is being unpacked."""
    import hashlib
    from concurrent.futures import Future, ThreadPoolExecutor

    digest = hashlib.sha256()
    pending: deque[Future[None]] = deque()
    with open(path, "wb") as file, ThreadPoolExecutor(1) as writer:

        def write(chunk: bytes) -> None:
            digest.update(chunk)
            file.write(chunk)
            if sys.platform == "linux":  # this starts the writing to disk, so that little is left for fsync
                os.posix_fadvise(file.fileno(), file.tell() - len(chunk), len(chunk), os.POSIX_FADV_DONTNEED)

        for chunk in chunks:
            pending.append(writer.submit(write, chunk))
            if len(pending) > _MOST_PENDING:
                pending.popleft().result()
        for each in pending:
            each.result()
        file.flush()
        os.fsync(file.fileno())
    return digest.hexdigest()


def _discard(folder: str) -> None:
    """Delete a folder, after moving it out of sight in one step so that nobody finds half of it."""
    import shutil

    shutil.rmtree(f"{folder}.old", ignore_errors=True)
    with suppress(FileNotFoundError):
        os.rename(folder, f"{folder}.old")
    shutil.rmtree(f"{folder}.old", ignore_errors=True)
