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
from tfwrap.facts.backends.record import record_path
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
    place = project_directory(directory)
    earlier_place = _text(world, _pointer_path(world, tool, directory))
    memory = _left_at(world, tool, earlier_place, _inode(world, place)) if earlier_place else Memory()
    if memory == Memory():
        memory = _inherited(world, tool, place)
    if not memory.choices and directory != place:
        # A release may also be recorded under the name of Terragrunt's cache folder.
        exact = _read(world, tool, directory)
        if exact.release:
            return memory._replace(release=exact.release, default=exact.default)
    return memory


def remember(world: World, tool: Tool, directory: str, memory: Memory) -> None:
    """Save what is known of a project. Only a file whose content would change is written."""
    place = project_directory(directory)
    inode = _inode(world, place)
    earlier_inode = _owner(world, tool, place)
    if earlier_inode != inode and (earlier := _read(world, tool, place)) != Memory():
        # The folder that was here may only have been renamed, and its pointer still leads here.
        _store(world, tool, _set_aside(place, earlier_inode), "", earlier_inode, earlier)
    _store(world, tool, place, place, inode, memory)
    _write(world, _pointer_path(world, tool, directory), place)


def _store(world: World, tool: Tool, key: str, place: str, inode: str, memory: Memory) -> None:
    releases = _path(world, _RELEASES, tool, key)
    if memory.release or _text(world, releases):
        _write(world, releases, f"{memory.release or ''}\n{memory.default}\n{place}")
    lines = ["format 1", f"inode {inode}"]
    for name, version in (("ran", memory.last_ran), ("wrote", memory.last_wrote)):
        if version:
            lines.append(f"{name} {version}")
    lines += [f"{request} {version}" for request, version in memory.choices.items()][-_MOST_CHOICES:]
    _write(world, _path(world, _CHOICES, tool, key), "\n".join([*lines, "", place]))


def _left_at(world: World, tool: Tool, place: str, inode: str) -> Memory:
    """The memory that a folder left at a path, even if another folder has had that path since."""
    if _owner(world, tool, place) in (inode, ""):
        return _read(world, tool, place)
    own = _read(world, tool, _set_aside(place, inode))
    return own if own != Memory() else _read(world, tool, _set_aside(place, ""))


def _inherited(world: World, tool: Tool, place: str) -> Memory:
    """The memory at a path, which a fresh clone takes over, unless the local state shows it to be another project."""
    memory = _read(world, tool, place)
    if memory.last_wrote and _owner(world, tool, place) not in (_inode(world, place), ""):
        writer = parse_version(_in_local_state(world, place, "terraform_version"))
        if writer and writer != memory.last_wrote:
            return Memory()
    return memory


def _set_aside(place: str, inode: str) -> str:
    return f"{place}\0{inode}"


def _inode(world: World, folder: str) -> str:
    signature = world.signature(folder)
    return str(signature[1]) if signature else ""


def _owner(world: World, tool: Tool, place: str) -> str:
    """The inode of the folder whose memory is stored under a path. Empty if that was not recorded."""
    found = re.match(r"format 1\ninode (\d*)\n", _text(world, _path(world, _CHOICES, tool, place)))
    return found[1] if found else ""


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
    inode = _inode(world, directory)
    mark = _text(world, record_path(data_folder(world, directory)))
    mark = mark or _in_local_state(world, directory, "lineage")
    return _path(world, _MOVES, tool, f"{inode} {mark}") if inode and mark else None


def _in_local_state(world: World, directory: str, key: str) -> str:
    path = os.path.join(directory, "terraform.tfstate")
    if not world.is_file(path):
        return ""
    with suppress(OSError), open(path, "rb") as file:
        if found := re.search(rf'"{key}"\s*:\s*"([\w.-]+)"'.encode(), file.read(4096)):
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
