"""A saved plan: the release that wrote it, and the configuration inside it."""

import os
import re
from contextlib import suppress
from typing import Any, NamedTuple

from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version, parse_version
from tfwrap.base.world import MAX_FILE_BYTES, World
from tfwrap.facts.invocation import Invocation
from tfwrap.language.blocks import Block, File
from tfwrap.language.folder import Folder, fill_in
from tfwrap.language.tree import Configuration, build
from tfwrap.language.values import UNKNOWN

# Field numbers in planfile.proto.
_VARIABLES, _BACKEND, _VERSION = 2, 13, 14
_BACKEND_TYPE, _BACKEND_WORKSPACE = 1, 3
_MAX_BYTES = 16 * MAX_FILE_BYTES


class SavedPlan(NamedTuple):
    path: str
    version: Version | None  # None when it cannot be read, as when OpenTofu encrypted it
    sources: dict[str, bytes]
    fields: dict[int, list[bytes]]

    def variables(self) -> dict[str, Any]:
        """The values that it was made with."""
        import msgpack  # type: ignore[import-untyped]

        found = {}
        for entry in self.fields.get(_VARIABLES, ()):
            with suppress(ValueError, LookupError, TypeError):
                pair = _fields(entry)
                found[name := pair[1][0].decode()] = UNKNOWN
                _type, found[name] = msgpack.unpackb(_fields(pair[2][0])[1][0])
        return found

    def backend(self) -> tuple[str, str]:
        """Its type and workspace. Either is empty where it is not recorded."""
        fields = _fields(b"".join(self.fields.get(_BACKEND, ())))
        kind, workspace = (b"".join(fields.get(number, ())) for number in (_BACKEND_TYPE, _BACKEND_WORKSPACE))
        return kind.decode(errors="replace"), workspace.decode(errors="replace")


def find_saved_plan(invocation: Invocation, world: World) -> SavedPlan | None:
    named = invocation.values("plan")
    if invocation.subcommand in ("apply", "show", "graph"):
        named += [word.text for word in invocation.operands[:1]]
    paths = [os.path.join(invocation.directory, name) for name in named]
    return next((_read(path) for path in paths if world.is_file(path)), None)


def _read(path: str) -> SavedPlan:
    import zipfile
    import zlib

    try:
        with zipfile.ZipFile(path) as archive:
            wanted = [item for item in archive.infolist() if item.filename.startswith(("tfconfig/", "tfplan"))]
            if sum(item.file_size for item in wanted) > _MAX_BYTES:
                return SavedPlan(path, None, {}, {})
            sources = {item.filename: archive.read(item) for item in wanted}
        fields = _fields(sources.pop("tfplan"))
        return SavedPlan(path, parse_version(fields[_VERSION][0].decode()), sources, fields)
    except (OSError, zipfile.BadZipFile, zlib.error, LookupError, RuntimeError, EOFError, ValueError):
        return SavedPlan(path, None, {}, {})


def _fields(message: bytes) -> dict[int, list[bytes]]:
    """A protobuf message's fields that have a length, by number. The others in a plan are integers."""
    found: dict[int, list[bytes]] = {}
    at = 0

    def varint() -> int:
        nonlocal at
        value = 0
        for shift in range(0, 70, 7):
            at += 1
            value |= (message[at - 1] & 0x7F) << shift
            if message[at - 1] < 0x80:
                break
        return value

    while at < len(message):
        tag, size = varint(), varint()
        if tag & 7 == 2:
            found.setdefault(tag >> 3, []).append(message[at : at + size])
            at += size
    return found


def planned_configuration(plan: SavedPlan, tool: Tool, root: str) -> Configuration:
    """What `apply` will use, whatever has been edited since."""
    import json

    try:
        places = {entry["Key"]: entry["Dir"] for entry in json.loads(plan.sources["tfconfig/modules.json"])}
    except (ValueError, LookupError, TypeError):
        places = {}
    names: dict[str, list[tuple[str, bytes]]] = {}
    for name, source in sorted(plan.sources.items()):
        if match := re.fullmatch(r"tfconfig/m-([^/]*)/([^/]+)", name):
            names.setdefault(match[1], []).append((match[2], source))
    folders: dict[str, Folder] = {}

    def folder(key: str) -> Folder:
        path = os.path.normpath(os.path.join(root, str(places.get(key, "."))))
        if path not in folders:
            files = [File(os.path.join(path, name), source) for name, source in names.get(key, [])]
            folders[path] = Folder(path, tool, files, fill_in(files, {}))
        return folders[path]

    def locate(_caller: Folder, key: str | None, block: Block) -> tuple[Folder, str] | None:
        key = f"{key}.{block.name}".removeprefix(".")
        return (folder(key), key) if key in places else None

    return build(tool, folder(""), locate)
