"""A saved plan: the release that wrote it, and the configuration inside it."""

import os
import re
from typing import NamedTuple

from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version, parse_version
from tfwrap.base.world import MAX_FILE_BYTES, World
from tfwrap.facts.invocation import Invocation
from tfwrap.language.blocks import Block, File
from tfwrap.language.folder import Folder, fill_in
from tfwrap.language.literals import number
from tfwrap.language.tree import Configuration, Located, build, manifest_key
from tfwrap.language.values import UNKNOWN, Items, Kind, Members, Value
from tfwrap.objects.provider_lock import PROVIDER_LOCK

# Field numbers in planfile.proto.
_VARIABLES, _BACKEND, _VERSION = 2, 13, 14
_BACKEND_TYPE, _BACKEND_WORKSPACE = 1, 3
_ENTRY_KEY, _ENTRY_VALUE = 1, 2
_MSGPACK = 1
_HAS_LENGTH = 2  # protobuf's wire type
_READ = ("tfconfig/", "tfplan", PROVIDER_LOCK)
_MAX_BYTES = 16 * MAX_FILE_BYTES

Fields = dict[int, list[bytes]]


class SavedPlan(NamedTuple):
    path: str
    version: Version | None  # None when it cannot be read, as when OpenTofu encrypted it
    sources: dict[str, bytes]
    fields: Fields

    @property
    def provider_lock(self) -> bytes:
        """The lock that it was made with. Empty before Terraform 1.1, which did not store one."""
        return self.sources.get(PROVIDER_LOCK, b"")

    def variables(self) -> dict[str, Value]:
        """The values that it was made with, as they were given and before any conversion."""
        found = {}
        for entry in self.fields.get(_VARIABLES, ()):
            pair = _fields(entry)
            packed = _only(_fields(_only(pair, _ENTRY_VALUE)), _MSGPACK)
            found[_only(pair, _ENTRY_KEY).decode(errors="replace")] = _unpacked(packed)
        return found

    def backend(self) -> tuple[str, str]:
        """Its type and workspace. Either is empty where it is not recorded."""
        backend = _fields(_only(self.fields, _BACKEND))
        type_ = _only(backend, _BACKEND_TYPE).decode(errors="replace")
        return type_, _only(backend, _BACKEND_WORKSPACE).decode(errors="replace")


def _only(fields: Fields, field: int) -> bytes:
    return b"".join(fields.get(field, ()))


def _unpacked(packed: bytes) -> Value:
    """Decode a variable's value from a saved plan. A value is stored after its type, which is in JSON."""
    import msgpack  # type: ignore[import-untyped]

    from tfwrap.language.json_depth import load_json

    try:
        match msgpack.unpackb(packed):
            case [bytes() as type_, plain]:
                return _typed(plain, load_json(type_))
    except ValueError:
        pass
    return UNKNOWN


def _typed(plain: object, type_: object) -> Value:
    """Convert a decoded value by its type. A number such as 0.1, which no float holds, is stored as text."""
    match type_, plain:
        case "number", str(text):
            amount = number(text)
            return UNKNOWN if amount is None else amount
        case ["tuple", list(types)], list(items) if len(types) == len(items):
            return Items(Kind.TUPLE, map(_typed, items, types))
        case ["object", dict(types), *_], dict(members) if types.keys() == members.keys():
            return Members(Kind.OBJECT, ((name, _typed(members[name], types[name])) for name in members))
        case "string" | "number" | "bool", str() | int() | float():
            return plain
    return None if plain is None else UNKNOWN


def find_saved_plan(invocation: Invocation, world: World) -> SavedPlan | None:
    named = invocation.values("plan")
    if invocation.subcommand in ("apply", "show", "graph"):
        named += [word.text for word in invocation.operands[:1]]
    for name in named:
        path = os.path.join(invocation.directory, name)
        if world.is_file(path):
            return _read(path)
    return None


def _read(path: str) -> SavedPlan:
    import zipfile
    import zlib

    try:
        with zipfile.ZipFile(path) as archive:
            wanted = [item for item in archive.infolist() if item.filename.startswith(_READ)]
            if sum(item.file_size for item in wanted) > _MAX_BYTES:
                return SavedPlan(path, None, {}, {})
            sources = {item.filename: archive.read(item) for item in wanted}
    except (OSError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError):
        return SavedPlan(path, None, {}, {})
    fields = _fields(sources.pop("tfplan", b""))
    version = parse_version(_only(fields, _VERSION).decode(errors="replace"))
    return SavedPlan(path, version, sources, fields) if version else SavedPlan(path, None, {}, {})


def _fields(message: bytes) -> Fields:
    """A protobuf message's fields that have a length, by number. The others in a plan are integers."""
    found: Fields = {}
    at = 0
    while at < len(message):
        tag, at = _varint(message, at)
        size, at = _varint(message, at)
        field, wire_type = divmod(tag, 8)
        if wire_type == _HAS_LENGTH:
            found.setdefault(field, []).append(message[at : at + size])
            at += size
    return found


def _varint(message: bytes, start: int) -> tuple[int, int]:
    """Its value, and where it ends."""
    value = 0
    for index, byte in enumerate(message[start : start + 10]):
        value |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            return value, start + index + 1
    return 0, len(message)


def planned_configuration(plan: SavedPlan, tool: Tool, root: str) -> Configuration:
    """What `apply` will use, whatever has been edited since."""
    from tfwrap.language.installed import parse_manifest

    records = parse_manifest(plan.sources.get("tfconfig/modules.json", b"")).records
    sources: dict[str, dict[str, bytes]] = {}
    for name, source in sorted(plan.sources.items()):
        if match := re.fullmatch(r"tfconfig/m-([^/]*)/([^/]+)", name):
            key, file_name = match.groups()
            sources.setdefault(key, {})[file_name] = source
    folders: dict[str, Folder] = {}

    def folder(key: str) -> Folder:
        path = os.path.normpath(os.path.join(root, records[key].directory if key in records else "."))
        if path not in folders:
            files = [File(os.path.join(path, name), source) for name, source in sources.get(key, {}).items()]
            folders[path] = Folder(path, tool, files, fill_in(files, {}))
        return folders[path]

    def locate(_caller: Folder, caller_key: str | None, block: Block) -> Located | None:
        key = manifest_key(caller_key or "", block)
        return Located(folder(key), key, records[key]) if key in records else None

    return build(tool, folder(""), locate)
