"""The digest of a module's package, and whether a folder still holds that package."""

import hashlib
import os
import stat
from collections.abc import Container, Mapping
from contextlib import suppress
from typing import NamedTuple

from tfwrap.base.tools import OPENTOFU

VERSION_CONTROL = (".git", ".hg")


class Listing(NamedTuple):
    """The checksum of each file in a package."""

    files: Mapping[str, str]  # by path, with forward slashes

    @property
    def text(self) -> bytes:
        entries = sorted((os.fsencode(path), checksum.encode()) for path, checksum in self.files.items())
        return b"".join(b"%s  %s\0" % (checksum, path) for path, checksum in entries)

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.text).hexdigest()

    @property
    def visible(self) -> "Listing":
        """What the binary keeps when it copies a package for a second call: nothing whose name starts with a dot."""
        return Listing({path: checksum for path, checksum in self.files.items() if not _is_hidden(path)})

    def differences(self, package: "Listing") -> list[str]:
        """Return the files in which this folder is neither that package nor the binary's copy of it.

        A module may write files of its own beside its code, so an added file counts only if it is configuration.
        """
        added = self.visible.files.keys() - package.files.keys()
        paths = [path for path in added if is_configuration(path)]
        for path, checksum in package.files.items():
            found = self.files.get(path)
            if found != checksum and not (found is None and _is_hidden(path)):
                paths.append(path)
        return paths


def is_configuration(path: str) -> bool:
    return path.endswith(OPENTOFU.suffixes)


def parse_listing(text: bytes) -> Listing:
    entries = (entry.partition(b"  ") for entry in text.split(b"\0")[:-1])
    return Listing({os.fsdecode(path): os.fsdecode(checksum) for checksum, _, path in entries})


def list_package(folder: str, only: Container[str] | None = None) -> Listing:
    """Read every file but those of version control. Those that are not in `only` are listed with no checksum."""
    files = {}
    waiting = [""] if os.path.isdir(folder) else []
    while waiting:
        prefix = waiting.pop()
        with suppress(PermissionError), os.scandir(os.path.join(folder, prefix)) as entries:
            for entry in entries:
                if entry.name in VERSION_CONTROL:
                    continue
                mode = entry.stat(follow_symlinks=False).st_mode
                if stat.S_ISDIR(mode):
                    waiting.append(f"{prefix}{entry.name}/")
                elif (only is not None and prefix + entry.name not in only) or not _is_readable(entry):
                    files[prefix + entry.name] = ""
                elif stat.S_ISLNK(mode):  # git on Windows writes a link as a file that holds its target
                    files[prefix + entry.name] = hashlib.sha256(os.fsencode(os.readlink(entry))).hexdigest()
                elif stat.S_ISREG(mode):
                    files[prefix + entry.name] = _checksum(entry.path)
    return Listing(files)


def _is_readable(entry: os.DirEntry[str]) -> bool:
    """A container that the module ran may have left files of another user."""
    return entry.is_symlink() or os.access(entry, os.R_OK)


def _checksum(path: str) -> str:
    """Hash a file. Text counts with LF, as git may check it out with CRLF; as for git, a NUL marks a binary."""
    checksum = hashlib.sha256()
    with open(path, "rb") as file:
        is_text = b"\0" not in file.read(8000)
        file.seek(0)
        while chunk := file.read(2**20):
            while chunk.endswith(b"\r") and (following := file.read(1)):
                chunk += following
            checksum.update(chunk.replace(b"\r\n", b"\n") if is_text else chunk)
    return checksum.hexdigest()


def _is_hidden(path: str) -> bool:
    return path.startswith(".") or "/." in path


def perhaps_copies(listings: Mapping[str, Listing]) -> list[str]:
    """The keys of the packages that may have lost their hidden files, by being copied from one of the others."""
    originals = {listing.visible.digest for listing in listings.values() if listing != listing.visible}
    return [key for key, listing in listings.items() if listing.digest in originals]
