"""What `apply` is given, against what the plan was made with: variables and the workspace."""

import os
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from tfwrap.config.blocks import Block
from tfwrap.config.inputs import Inputs
from tfwrap.config.tree import data_folder
from tfwrap.config.values import UNKNOWN, NotKnown, as_string, kind_of
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit

# Field numbers in planfile.proto.
_PLAN_VARIABLES, _PLAN_BACKEND = 2, 13
_BACKEND_TYPE, _BACKEND_WORKSPACE = 1, 3
# MessagePack tags that are followed by a number, or by the length of what they hold.
_NUMBERS = dict(zip(range(0xCA, 0xD4), "fdBHIQbhiq", strict=True))
_LENGTHS = {
    0xC4: "B",
    0xC5: "H",
    0xC6: "I",
    0xD9: "B",
    0xDA: "H",
    0xDB: "I",
    0xDC: "H",
    0xDD: "I",
    0xDE: "H",
    0xDF: "I",
}
_UNREADABLE = (ValueError, LookupError, TypeError, RecursionError, struct.error)


class _Given(NamedTuple):
    declared: Block
    source: str  # "-var", "-var-file", "automatic" or "environment"
    structured: bool


def complex_value(context: Context) -> Iterator[Hit]:
    if context.invocation and context.invocation.subcommand not in ("apply", "destroy"):
        return
    for declared, source, structured in _given(context):
        misread = structured and source in ("-var", "environment")
        if misread and (context.plan is None or declared.name in _planned_variables(context)):
            where = "-var" if source == "-var" else f"TF_VAR_{declared.name}"
            yield Hit(declared.place, declared, detail=f"its value comes from {where}")


def overridden_file(context: Context) -> Iterator[Hit]:
    for given, _ in _changed(context):
        if given.source == "automatic":
            yield Hit(given.declared.place, given.declared, detail="a tfvars file and the plan disagree on its value")


def changed_environment(context: Context) -> Iterator[Hit]:
    for (declared, source, _), _ in _changed(context):
        if source == "environment":
            yield Hit(declared.place, declared, detail=f"TF_VAR_{declared.name} and the plan disagree on its value")


def changed_secret(context: Context) -> Iterator[Hit]:
    """Only strings and numbers are quoted in full."""
    for (declared, source, _), planned in _changed(context):
        if source != "automatic" and declared.literal("sensitive") is True and kind_of(planned) in ("string", "number"):
            yield Hit(declared.place, declared)


def set_since_plan(context: Context) -> Iterator[Hit]:
    """A plan does not record a variable that was left to its default."""
    if context.plan is None or context.plan.version is None:
        return
    planned = _planned_variables(context)
    for declared, _, structured in _given(context):
        if declared.name not in planned and (default := declared.arguments.get("default")):
            value = next(context.inputs.given(declared.name, structured=structured), UNKNOWN)
            usual = context.evaluator.value(default.expression, context.evaluator.root)
            # A flag or the environment gives a number or a bool as text.
            if _differs(value, usual) and _differs(_as_text(value), _as_text(usual)):
                yield Hit(declared.place, declared, detail="the plan used its default, and apply is given a value")


def other_workspace(context: Context) -> Iterator[Hit]:
    world = context.world
    for message in _plan_fields(context, _PLAN_BACKEND):
        backend = dict(_fields(message))
        planned = backend.get(_BACKEND_WORKSPACE, b"").decode(errors="replace")
        if not planned or backend.get(_BACKEND_TYPE) in (b"cloud", b"remote"):
            continue
        chosen = world.read(os.path.join(data_folder(world, context.config.root.folder.path), "environment"))
        current = world.env("TF_WORKSPACE") or os.fsdecode(chosen or b"").strip() or "default"
        if current != planned:
            yield Hit(detail=f"the plan is for workspace {planned!r}, and {current!r} is selected")


def _given(context: Context) -> Iterator[_Given]:
    root = context.config.root
    if context.evaluator.runs_remotely or root not in context.config.readable:
        return
    for declared in root.folder.of("variable"):
        if (source := _source(context.inputs, declared.name)) and declared.literal("ephemeral") is not True:
            type_ = declared.arguments["type"].text.strip(b'"') if "type" in declared.arguments else b"string"
            yield _Given(declared, source, type_ not in (b"string", b"number", b"bool"))


def _source(inputs: Inputs, name: str) -> str | None:
    for flag in reversed(inputs.flags):
        if flag.name == "var" and (flag.value or "").partition("=")[0] == name:
            return "-var"
        if flag.name == "var-file" and list(inputs.in_file(os.path.join(inputs.root, flag.value or ""), name)):
            return "-var-file"
    if any(list(inputs.in_file(path, name)) for path in inputs.automatic_files()):
        return "automatic"
    return "environment" if f"TF_VAR_{name}" in inputs.world.env_starting(f"TF_VAR_{name}") else None


def _changed(context: Context) -> Iterator[tuple[_Given, Any]]:
    planned = _planned_variables(context)
    for given in _given(context) if planned else ():
        name = given.declared.name
        value = next(context.inputs.given(name, structured=given.structured), UNKNOWN)
        if name in planned and _differs(value, planned[name]):
            yield given, planned[name]


def _differs(given: Any, planned: Any) -> bool:
    """True only where it is certain."""
    if given is UNKNOWN or planned is UNKNOWN:
        return False
    if isinstance(given, dict) and isinstance(planned, dict):
        return given.keys() != planned.keys() or any(_differs(given[key], planned[key]) for key in given)
    if isinstance(given, list) and isinstance(planned, list):
        return len(given) != len(planned) or any(map(_differs, given, planned))
    if isinstance(given, str) and isinstance(planned, str) and ("\\" in given or not (given + planned).isascii()):
        return False  # escapes and Unicode normalisation give one string many spellings
    if kind_of(given) == "number" and isinstance(planned, str):
        with suppress(ValueError):
            planned = float(planned)  # a plan keeps numbers such as 0.1 as text
    return bool(given != planned)


def _as_text(value: Any) -> Any:
    try:
        return as_string(value)
    except NotKnown:
        return value


def _planned_variables(context: Context) -> dict[str, Any]:
    found = {}
    for entry in _plan_fields(context, _PLAN_VARIABLES):
        with suppress(*_UNREADABLE):
            pair = dict(_fields(entry))
            found[pair[1].decode()] = UNKNOWN
            _type, found[pair[1].decode()] = _unpack(dict(_fields(pair[2]))[1], 0)[0]
    return found


def _plan_fields(context: Context, number: int) -> list[bytes]:
    if context.plan is None or context.plan.version is None:
        return []
    import zipfile

    with zipfile.ZipFile(context.plan.path) as archive:
        return [value for field, value in _fields(archive.read("tfplan")) if field == number]


def _fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """The protobuf fields that have a length. The others in a plan are integers."""
    at = 0
    while at < len(message):
        tag, at = _varint(message, at)
        size, at = _varint(message, at)
        if tag & 7 == 2:
            yield tag >> 3, message[at : at + size]
            at += size


def _varint(message: bytes, at: int) -> tuple[int, int]:
    value = 0
    for index, byte in enumerate(message[at : at + 10]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, at + index + 1
    raise ValueError("unfinished integer")


def _unpack(data: bytes, at: int) -> tuple[Any, int]:
    """One MessagePack value, and where the next starts."""
    tag, at = data[at], at + 1
    if tag < 0x80 or tag >= 0xE0:
        return (tag if tag < 0x80 else tag - 0x100), at
    if tag in (0xC0, 0xC2, 0xC3):
        return (None if tag == 0xC0 else tag == 0xC3), at
    if tag < 0xC0:
        size = tag & (0x1F if tag >= 0xA0 else 0x0F)
    else:
        layout = ">" + (_NUMBERS.get(tag) or _LENGTHS[tag])
        size, at = struct.unpack_from(layout, data, at)[0], at + struct.calcsize(layout)
        if tag in _NUMBERS:
            return size, at
    if 0xA0 <= tag < 0xDC:
        return data[at : at + size].decode(), at + size
    is_map = tag < 0x90 or tag >= 0xDE
    items = []
    for _ in range(size * 2 if is_map else size):
        item, at = _unpack(data, at)
        items.append(item)
    return (dict(zip(items[::2], items[1::2], strict=True)) if is_map else items), at
