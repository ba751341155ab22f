"""What this machine remembers about each project. It is not a cache: it keeps a floating project on its release."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import replace_file
from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version, parse_version
from tfwrap.base.world import World
from tfwrap.language.tree import data_folder

# The folders under the home. docs/architecture.md gives each one's format.
_RELEASES = "last-run"
_CHOICES = "choices"
_MOVES = "moved"
_MOST_CHOICES = 32
_TERRAGRUNT_CACHE = f"{os.sep}.terragrunt-cache{os.sep}"


class Memory(NamedTuple):
    release: Version | None = None  # the project's own: set by an upgrade, or by a command that writes state
    default: str = ""  # the user's default at that time, so that a new one can take effect
    choices: Mapping[str, Version] = {}  # by the request that each one answered, oldest first
    last_ran: Version | None = None  # these two only decide what is announced
    last_wrote: Version | None = None


class Record(NamedTuple):
    path: str
    directory: str  # empty if the file is damaged


def name_for(text: str) -> str:
    from _blake2 import blake2b  # hashlib takes milliseconds to import

    return blake2b(os.fsencode(text), digest_size=16).hexdigest()


def project_directory(directory: str) -> str:
    """Return the unit for a folder in Terragrunt's cache, which people delete freely. Else the directory."""
    return directory.partition(_TERRAGRUNT_CACHE)[0]


def recall(world: World, tool: Tool, directory: str) -> Memory:
    earlier_place = _text(world, _pointer_path(world, tool, directory))
    memory = _read(world, tool, earlier_place) if earlier_place else Memory()
    if memory == Memory():
        memory = _read(world, tool, project_directory(directory))
    if not memory.choices:
        # A release may also be recorded under the name of Terragrunt's cache folder.
        exact = _read(world, tool, directory)
        if exact.release:
            return memory._replace(release=exact.release, default=exact.default)
    return memory


def remember(world: World, tool: Tool, directory: str, memory: Memory) -> None:
    """Save what is known of a project. Only a file whose content would change is written."""
    place = project_directory(directory)
    if memory.release:
        _write(world, _path(world, _RELEASES, tool, place), f"{memory.release}\n{memory.default}\n{place}")
    lines = ["format 1"]
    for name, version in (("ran", memory.last_ran), ("wrote", memory.last_wrote)):
        if version:
            lines.append(f"{name} {version}")
    lines += [f"{request} {version}" for request, version in memory.choices.items()][-_MOST_CHOICES:]
    _write(world, _path(world, _CHOICES, tool, place), "\n".join([*lines, "", place]))
    _write(world, _pointer_path(world, tool, directory), place)


def all_records(world: World, tool: Tool) -> Iterator[Record]:
    if world.writable_home is None:
        return
    for kind, before_directory in ((_RELEASES, r".*\n.*\n"), (_CHOICES, r"(?:.+\n)+\n"), (_MOVES, "")):
        folder = os.path.join(world.writable_home, kind, tool.name)
        for name in world.names(folder):
            path = os.path.join(folder, name)
            text = _text(world, path)
            heading = re.match(before_directory, text)
            yield Record(path, text[heading.end() :] if heading else "")


def _read(world: World, tool: Tool, place: str) -> Memory:
    release, _, rest = _text(world, _path(world, _RELEASES, tool, place)).partition("\n")
    default = rest.partition("\n")[0]
    versions = {}
    table = _text(world, _path(world, _CHOICES, tool, place)).partition("\n\n")[0]
    for line in table.split("\n"):
        name, _, number = line.partition(" ")
        if version := parse_version(number):
            versions[name] = version
    last_ran = versions.pop("ran", None)
    last_wrote = versions.pop("wrote", None)
    return Memory(parse_version(release), default, versions, last_ran, last_wrote)


def _path(world: World, kind: str, tool: Tool, key: str) -> str | None:
    if world.writable_home is None:
        return None
    return os.path.join(world.writable_home, kind, tool.name, name_for(key))


def _pointer_path(world: World, tool: Tool, directory: str) -> str | None:
    """Return the file that leads back to a renamed directory. It is named for the inode and the state's place.

    The inode alone would not do, since a new directory often gets that of a deleted one.
    """
    signature = world.signature(directory)
    mark = _text(world, os.path.join(data_folder(world, directory), "terraform.tfstate"))
    mark = mark or _lineage(world, os.path.join(directory, "terraform.tfstate"))
    if signature is None or not mark:
        return None
    _mode, inode, *_ = signature
    return _path(world, _MOVES, tool, f"{inode} {mark}")


def _lineage(world: World, state_path: str) -> str:
    if not world.is_file(state_path):
        return ""
    with suppress(OSError), open(state_path, "rb") as file:
        if found := re.search(rb'"lineage"\s*:\s*"([\w-]+)"', file.read(4096)):
            return found[1].decode()
    return ""


def _text(world: World, path: str | None) -> str:
    with suppress(OSError):
        return os.fsdecode(path and world.read(path) or b"")
    return ""


def _write(world: World, path: str | None, text: str) -> None:
    if path and _text(world, path) != text:
        world.forget(path)
        with suppress(TfwrapError):  # a full disk is no reason to stop a command
            replace_file(path, os.fsencode(text), durable=False)
