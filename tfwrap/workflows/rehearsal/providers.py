"""One plugin cache for a whole run, so that each provider is fetched once."""

import os
import re
import shutil
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from tfwrap.base.tools import OPENTOFU, TERRAFORM, Tool

PROVIDER_LOCK = ".terraform.lock.hcl"
REGISTRIES = {TERRAFORM: "registry.terraform.io", OPENTOFU: "registry.opentofu.org"}
Result = TypeVar("Result")
_ENTRY = re.compile(
    r'^provider\s+"(?P<address>\w[\w.:-]*/[\w-]+/[\w-]+)"\s*\{[^}]*?\bversion\s*=\s*"(?P<version>\d[\w.+-]*)"[^}]*\}',
    re.M,
)


class Locked(NamedTuple):
    address: str
    version: str
    text: str  # its whole block

    @property
    def package(self) -> str:
        return os.path.join(*self.address.split("/"), self.version)


def read_provider_lock(folder: str) -> str:
    try:
        with open(os.path.join(folder, PROVIDER_LOCK), encoding="utf-8", errors="replace") as file:
            return file.read()
    except FileNotFoundError:
        return ""


def write_provider_lock(folder: str, text: str) -> None:
    path = os.path.join(folder, PROVIDER_LOCK)
    if os.path.lexists(path):
        os.unlink(path)  # it may be a link to the user's own
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)


def locked_providers(lock: str) -> list[Locked]:
    return [Locked(match["address"], match["version"], match.group()) for match in _ENTRY.finditer(lock)]


def for_other_tool(lock: str, old: Tool, new: Tool) -> str:
    """The same versions from the other tool's registry, whose packages have other checksums."""
    for entry in locked_providers(lock):
        host, _, name = entry.address.partition("/")
        if host == REGISTRIES[old]:
            lock = lock.replace(
                entry.text, f'provider "{REGISTRIES[new]}/{name}" {{\n  version = "{entry.version}"\n}}'
            )
    return lock


class ProviderCache:
    def __init__(self, folder: str) -> None:
        self.environ = {
            "TF_PLUGIN_CACHE_DIR": folder,
            # Without it, a root that has no lock fetches again. The checksums in a lock are still enforced.
            "TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE": "true",
        }
        self._folder = folder
        self._writing = threading.Lock()  # the binaries do not share a cache safely while one of them adds to it
        self._completed: dict[str, str] = {}  # a lock's entry, and what a successful `init` made of it

    def run_init(self, folder: str, installed: Sequence[str], init: Callable[[], Result]) -> Result:
        """Call `init` for the copy of a root in `folder`. `installed` are folders of providers that the user has."""
        if self._complete_lock(folder):
            return init()
        with self._writing:
            if not self._complete_lock(folder):
                for entry in locked_providers(read_provider_lock(folder)):
                    self._copy_in(entry, installed)
                return self._fetch(folder, init)
        return init()

    def _complete_lock(self, folder: str) -> bool:
        """Whether all that the lock names is here.

        A lock from another platform lacks the checksum of an unpacked package, so the cache would be refused.
        """
        lock = read_provider_lock(folder)
        entries = locked_providers(lock)
        for entry in entries:
            lock = lock.replace(entry.text, self._completed.get(entry.text, entry.text))
        if entries:
            write_provider_lock(folder, lock)
        return bool(entries) and all(entry.text in self._completed for entry in entries)

    def _fetch(self, folder: str, init: Callable[[], Result]) -> Result:
        before = {entry.package: entry.text for entry in locked_providers(read_provider_lock(folder))}
        result = init()
        for entry in locked_providers(read_provider_lock(folder)):
            if os.path.isdir(os.path.join(self._folder, entry.package)):
                self._completed[entry.text] = entry.text
                self._completed[before.get(entry.package, entry.text)] = entry.text
        return result

    def _copy_in(self, entry: Locked, installed: Sequence[str]) -> None:
        """A copy, because the binary would write through a link."""
        destination = os.path.join(self._folder, entry.package)
        for folder in installed:
            source = os.path.join(folder, entry.package)
            if os.path.isdir(source) and not os.path.exists(destination):
                try:
                    shutil.copytree(source, destination)
                except OSError:  # such as a link to a cache that is gone; `init` fetches the provider
                    shutil.rmtree(destination, ignore_errors=True)
