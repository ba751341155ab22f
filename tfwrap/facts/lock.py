""".tfwrap.lock: for each tool, one release and the checksum of each of its archives."""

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
FORMAT = 1


class Lock(NamedTuple):
    path: str
    version: Version
    checksums: Mapping[str, str]  # by archive name

    def enforce(self, archive: str, checksum: str) -> None:
        if self.checksums.get(archive) != checksum:
            problem = "has a different checksum for" if archive in self.checksums else "has no checksum for"
            raise TfwrapError(f"{self.path} {problem} {archive}; if the lock is what is wrong, run `tfwrap lock`")


def read_locks(world: World, path: str) -> dict[Tool, Lock]:
    again = "restore it, or delete it and run `tfwrap lock`"
    try:
        table = world.toml(path)
    except TfwrapError as error:
        raise TfwrapError(f"{error}; {again}") from None
    if table is None:
        return {}
    written_format = table.pop("format", None)
    if isinstance(written_format, int) and written_format > FORMAT:
        raise TfwrapError(f"{world.shown(path)} has format {written_format}, which needs a newer tfwrap")
    locks = {}
    for tool in TOOLS:
        lock = _lock_from(path, table.get(tool.name))
        if lock:
            locks[tool] = lock
    if written_format != FORMAT or not locks or len(locks) != len(table):
        raise TfwrapError(f"{world.shown(path)} is damaged; {again}")
    return locks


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


def write_lock(world: World, tool: Tool, lock: Lock) -> None:
    locks = read_locks(world, lock.path) | {tool: lock}
    lines = ["# Written by `tfwrap lock` and `tfwrap upgrade`. Commit it.", f"format = {FORMAT}"]
    for each in (each for each in TOOLS if each in locks):
        lines += ["", f"[{each.name}]", f'version = "{locks[each].version}"', "", f"[{each.name}.sha256]"]
        lines += [f'"{name}" = "{checksum}"' for name, checksum in sorted(locks[each].checksums.items())]
    replace_file(lock.path, "\n".join([*lines, ""]).encode())
