""".tfwrap.lock: for each tool, one release and the checksums of its archives; and a root's remote modules."""

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import replace_file
from tfwrap.base.tools import TOOLS, Tool
from tfwrap.base.versions import Version, parse_version
from tfwrap.base.world import World

LOCK_FILE = ".tfwrap.lock"
_FORMAT = 1
_FORMAT_WITH_MODULES = 2  # so that a tfwrap which would not install them refuses the file
_REPAIR = "restore it, or delete it and run `tfwrap lock`"
_CALL_NAME = r"(?:[\w-]|[^\x00-\x7f])+"
_MODULE_KEY = rf"{_CALL_NAME}(?:\.{_CALL_NAME})*"
_MODULE_FIELDS = {
    "source": r".+",
    "version": r"(?:[0-9][\w.+~-]*)?",
    "tag": r".*",
    "commit": r"(?:[0-9a-f]{40}|[0-9a-f]{64})?",
    "folder": r"(?!/|(?:.*/)?\.\.(?:/|$))[^\\:]*",
    "sha256": r"[0-9a-f]{64}",
}


class Lock(NamedTuple):
    path: str
    version: Version
    checksums: Mapping[str, str]  # by archive name

    def enforce(self, archive: str, checksum: str) -> None:
        if self.checksums.get(archive) != checksum:
            problem = "has a different checksum for" if archive in self.checksums else "has no checksum for"
            raise TfwrapError(f"{self.path} {problem} {archive}; if the lock is what is wrong, run `tfwrap lock`")


class LockedModule(NamedTuple):
    """What one remote module call installs."""

    source: str  # with no credentials
    version: str = ""  # of a registry module
    tag: str = ""  # a git source's `ref`, if that is a tag
    commit: str = ""  # of a git source
    folder: str = ""  # the module's, in its package
    sha256: str = ""  # of the whole package

    @property
    def revision(self) -> str:
        """What tells it from another of the same source, to show to a person."""
        return self.version or self.tag or self.commit[:12] or f"sha256 {self.sha256[:12]}"


class LockFile(NamedTuple):
    releases: Mapping[Tool, Lock]
    modules: Mapping[str, LockedModule]  # by the names of the calls that lead to each, joined by dots

    def content(self) -> bytes | None:
        """The file's bytes, or None if it has nothing to hold."""
        if not self.releases and not self.modules:
            return None
        lines = ["# Written by `tfwrap lock` and `tfwrap upgrade`. Commit it."]
        lines.append(f"format = {_FORMAT_WITH_MODULES if self.modules else _FORMAT}")
        for tool in (each for each in TOOLS if each in self.releases):
            lock = self.releases[tool]
            lines += ["", f"[{tool.name}]", f'version = "{lock.version}"', "", f"[{tool.name}.sha256]"]
            lines += [f'"{name}" = "{checksum}"' for name, checksum in sorted(lock.checksums.items())]
        for key, module in sorted(self.modules.items()):
            lines += ["", f'[modules."{key}"]']
            lines += [f"{name} = {_quoted(value)}" for name, value in module._asdict().items() if value]
        return "\n".join([*lines, ""]).encode()


def _quoted(text: str) -> str:
    escaped = re.sub(r'["\\\x00-\x1f\x7f]', lambda match: f"\\u{ord(match.group()):04x}", text)
    return f'"{escaped}"'


def read_lock_file(world: World, path: str) -> LockFile:
    """Read a `.tfwrap.lock`. A missing file holds nothing. A damaged one raises TfwrapError."""
    try:
        text = world.text(path)
    except TfwrapError as error:
        raise TfwrapError(f"{error}; {_REPAIR}") from None
    if text is None:
        return LockFile({}, {})
    if (path, text) not in world.cached:  # one call asks several times, and a list of modules may be long
        world.cached[path, text] = parse_lock_file(world, path, text)
    found: LockFile = world.cached[path, text]
    return found


def parse_lock_file(world: World, path: str, text: str) -> LockFile:
    try:
        table = world.parse_toml(path, text)
    except TfwrapError as error:
        raise TfwrapError(f"{error}; {_REPAIR}") from None
    written_format = table.pop("format", None)
    if isinstance(written_format, int) and written_format > _FORMAT_WITH_MODULES:
        raise TfwrapError(f"{world.shown(path)} has format {written_format}, which needs a newer tfwrap")
    modules = _modules_from(table.pop("modules", {})) if written_format == _FORMAT_WITH_MODULES else {}
    releases = {}
    for tool in TOOLS:
        lock = _lock_from(path, table.get(tool.name))
        if lock:
            releases[tool] = lock
    is_whole = modules is not None and len(releases) == len(table) and bool(releases or modules)
    if written_format not in (_FORMAT, _FORMAT_WITH_MODULES) or not is_whole:
        raise TfwrapError(f"{world.shown(path)} is damaged; {_REPAIR}")
    return LockFile(releases, modules or {})


def read_locks(world: World, path: str) -> Mapping[Tool, Lock]:
    return read_lock_file(world, path).releases


def locked_modules(world: World, directory: str) -> Mapping[str, LockedModule]:
    """Return a root's locked modules. They are in the lock of its own folder, whichever lock holds its release."""
    return read_lock_file(world, os.path.join(directory, LOCK_FILE)).modules


def _modules_from(table: object) -> dict[str, LockedModule] | None:
    """Read the lock's modules, or None if any is damaged. A key or a folder may not lead out of its place."""
    if not isinstance(table, dict):
        return None
    modules = {}
    for key, entry in table.items():
        if not re.fullmatch(_MODULE_KEY, key) or not isinstance(entry, dict) or entry.keys() - _MODULE_FIELDS.keys():
            return None
        for name, pattern in _MODULE_FIELDS.items():
            value = entry.get(name, "")
            if not isinstance(value, str) or not re.fullmatch(pattern, value):
                return None
        modules[key] = LockedModule(**entry)
    return modules


def _lock_from(path: str, entry: object) -> Lock | None:
    if not isinstance(entry, dict) or not isinstance(entry.get("sha256"), dict):
        return None
    version = parse_version(str(entry.get("version")))
    checksums = {}
    for archive, written in entry["sha256"].items():
        checksum = str(written).strip().lower()
        if not re.fullmatch(r"[\w.-]+", archive) or not re.fullmatch(r"[0-9a-f]{64}", checksum):
            return None
        checksums[archive] = checksum
    return Lock(path, version, checksums) if version and checksums else None


def find_lock(world: World, tool: Tool, directory: str) -> Lock | None:
    for folder in world.project_folders(directory):
        locks = read_locks(world, os.path.join(folder, LOCK_FILE))
        if tool in locks:
            return locks[tool]
    return None


def write_lock(world: World, tool: Tool, lock: Lock, *, in_place_of: Tool | None = None) -> None:
    """Set one tool's release, and keep the rest of the file, except the release of `in_place_of`."""
    file = read_lock_file(world, lock.path)
    kept = {each: other for each, other in file.releases.items() if each != in_place_of}
    _write(lock.path, file._replace(releases=kept | {tool: lock}))


def write_modules(world: World, directory: str, modules: Mapping[str, LockedModule]) -> None:
    path = os.path.join(directory, LOCK_FILE)
    for key, module in modules.items():
        if _modules_from({key: module._asdict()}) is None:
            raise TfwrapError(f"the module {key} cannot be locked: its name or its folder is not a plain one")
    _write(path, read_lock_file(world, path)._replace(modules=modules))


def _write(path: str, file: LockFile) -> None:
    content = file.content()
    if content is not None:
        replace_file(path, content)
    elif os.path.lexists(path):
        os.unlink(path)
