"""The provider packages that an `init` of this run has checked against a lock.

Each `init` reads every byte of every provider, up to four times, and one provider may be over 1 GB. So where a
package is known to meet a lock, `init` is shown a tiny stand-in, and the package is put in its place afterwards.
"""

import base64
import hashlib
import os
import re
from collections.abc import Callable
from functools import cached_property

from tfwrap.base import stamps
from tfwrap.objects.provider_lock import ProviderLock
from tfwrap.objects.provider_source import ProviderSource
from tfwrap.rehearsal.private_copy import remove

_HASHES = re.compile(rb"^(\s*hashes\s*=\s*\[)", re.M)


class CheckedPackages:
    def __init__(self, new_folder: Callable[[], str]) -> None:
        self._new_folder = new_folder
        self._passed: dict[object, set[str]] = {}  # for each package's folder, checksums of which one is its own

    @cached_property
    def _stand_ins(self) -> str:
        return self._new_folder()

    def note(self, lock: ProviderLock, data: str) -> None:
        """Remember the packages in a data folder. Call it only after `init` has passed there."""
        for entry in lock.entries.values():
            version = os.path.join(data, "providers", *entry.source, entry.version)
            for platform in stamps.listing(version, ("",)) if entry.hashes else ():
                self._passed.setdefault(stamps.folder_mark(os.path.join(version, platform)), set(entry.hashes))

    def with_stand_ins(self, lock: ProviderLock, packages: dict[str, str]) -> tuple[bytes, dict[str, str]]:
        """Return the lock, with the stand-ins' checksums added, and the stand-ins by the packages' paths."""
        blocks = {}
        stand_ins = {}
        for source, entry in lock.entries.items():
            for path, folder in packages.items():
                passed = self._passed.get(stamps.folder_mark(folder))
                is_own = os.path.dirname(path) == os.path.join(*source, entry.version)
                if is_own and passed and passed <= set(entry.hashes) and _HASHES.search(entry.text):
                    blocks[source] = _HASHES.sub(rb"\1" + _checksum(source) + b",", entry.text, count=1)
                    stand_ins[path] = self._stand_in(source)
        return lock.replacing(blocks), stand_ins

    def _stand_in(self, source: ProviderSource) -> str:
        folder = os.path.join(self._stand_ins, source.type)
        os.makedirs(folder, exist_ok=True)
        os.close(os.open(os.path.join(folder, _program(source)), os.O_CREAT, 0o700))
        return folder


def put_back(lock: ProviderLock, packages: dict[str, str], data: str) -> bytes:
    """Link these packages in place of their stand-ins. Return the lock without the stand-ins' checksums."""
    for path, folder in packages.items():
        link = os.path.join(data, "providers", path)
        remove(link)
        os.makedirs(os.path.dirname(link), exist_ok=True)
        os.symlink(folder, link, target_is_directory=True)
    content = lock.file.source
    for source in lock.entries:
        content = re.sub(rb"\s*" + re.escape(_checksum(source)) + b",", b"", content)
    return content


def _program(source: ProviderSource) -> str:
    return f"terraform-provider-{source.type}"


def _checksum(source: ProviderSource) -> bytes:
    """Return the h1 checksum, in quotes, of a folder that holds one empty program."""
    listing = f"{hashlib.sha256().hexdigest()}  {_program(source)}\n"
    return b'"h1:' + base64.b64encode(hashlib.sha256(listing.encode()).digest()) + b'"'
