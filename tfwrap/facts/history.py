"""The release that each directory last ran on. This is not a cache: it is what keeps a floating pin still."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import replace_file
from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version, parse_version
from tfwrap.base.world import World


class LastRun(NamedTuple):
    version: Version
    basis: str  # what, if it changes, calls for a new choice
    directory: str


def _folder(world: World, tool: Tool) -> str | None:
    return world.writable_home and os.path.join(world.writable_home, "last-run", tool.name)


def _path(world: World, tool: Tool, directory: str) -> str | None:
    from _blake2 import blake2b  # hashlib takes milliseconds to import

    folder = _folder(world, tool)
    return folder and os.path.join(folder, blake2b(os.fsencode(directory), digest_size=16).hexdigest())


def _read(world: World, path: str | None) -> LastRun | None:
    """Three lines: the release, the basis, the directory."""
    with suppress(OSError, ValueError):
        text, basis, directory = os.fsdecode(path and world.read(path) or b"").split("\n", 2)
        if version := parse_version(text):
            return LastRun(version, basis, directory)
    return None


def last_run(world: World, tool: Tool, directory: str) -> LastRun | None:
    return _read(world, _path(world, tool, directory))


def remember(world: World, tool: Tool, run: LastRun) -> None:
    path = _path(world, tool, run.directory)
    if path and _read(world, path) != run:
        world.forget(path)
        with suppress(TfwrapError):  # a full disk is no reason to stop a command
            replace_file(path, os.fsencode(f"{run.version}\n{run.basis}\n{run.directory}"), durable=False)


def all_runs(world: World, tool: Tool) -> Iterator[tuple[str, LastRun | None]]:
    if folder := _folder(world, tool):
        for path in (os.path.join(folder, name) for name in world.names(folder)):
            yield path, _read(world, path)
