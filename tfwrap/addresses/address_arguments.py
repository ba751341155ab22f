"""Where addresses stand in a command."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from tfwrap.addresses.ruling import Role
from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import OPENTOFU, Tool
from tfwrap.base.versions import Version
from tfwrap.base.world import World
from tfwrap.facts.invocation import Flag, Invocation, Word

PLANNING = ("plan", "apply", "destroy", "refresh")
_FLAGS = {
    "target": Role(several=True),
    "exclude": Role(several=True, excludes=True),
    "replace": Role(instance=True, several=True),
}
_FIRST_OPERAND = {
    "taint": Role(instance=True, from_state=True),
    "untaint": Role(instance=True, from_state=True, untaints=True),
    "import": Role(instance=True, from_configuration=True),
    "state show": Role(instance=True, from_state=True),
    "state mv": Role(from_state=True),
}
_EVERY_OPERAND = Role(several=True, from_state=True)
_IN_OPENTOFU_SINCE = {"exclude": (1, 9), "exclude-file": (1, 10), "target-file": (1, 10)}


class TypedAddress(NamedTuple):
    text: str
    where: str = ""  # "FILE:LINE: ", for a line of a file


class Slot(NamedTuple):
    """A flag or an operand. It holds one address, or names a file of them."""

    addresses: list[TypedAddress]
    role: Role
    words: tuple[Word, ...]  # all that a rewrite replaces; the last holds the address
    flag: str = ""  # that takes one address, as "target"
    file: str = ""
    module: str | None = None  # 0.11's -module, for taint and untaint
    is_destination: bool = False  # of `state mv`
    is_foreign: bool = False  # this release has no such flag
    is_untidy: bool = False  # a file with blank lines, a byte order mark or CR alone, which OpenTofu misreads
    problem: str = ""  # why the file was not read


def has_flag(tool: Tool, version: Version, name: str) -> bool:
    if name not in _IN_OPENTOFU_SINCE:
        return True
    return tool is OPENTOFU and version.line >= _IN_OPENTOFU_SINCE[name]


def find_slots(world: World, invocation: Invocation, tool: Tool, version: Version) -> list[Slot]:
    if invocation.subcommand not in PLANNING:
        return list(_operand_slots(invocation))
    destroys = invocation.operation in ("destroy", "plan-destroy")
    slots = []
    for flag in invocation.flags:
        name = flag.name.removesuffix("-file")
        if name not in _FLAGS or flag.value is None or flag.name == "replace-file":
            continue
        role = _FLAGS[name]._replace(destroys=destroys)
        is_foreign = not has_flag(tool, version, flag.name)
        slot = Slot([TypedAddress(flag.value)], role, flag.words, name, is_foreign=is_foreign)
        if name != flag.name:
            slot = _with_file(slot, flag.value, world, invocation.directory)
        slots.append(slot)
    return slots


def _with_file(slot: Slot, name: str, world: World, directory: str) -> Slot:
    slot = slot._replace(addresses=[], file=name)
    try:
        text = _read_file(world, os.path.join(directory, name))
    except TfwrapError as error:
        return slot._replace(problem=f"cannot read {name}: {error}")
    text = text.replace("\r\n", "\n")
    lines = re.split(r"[\r\n]", text.removeprefix("\ufeff").removesuffix("\n")) if text else []
    addresses = []
    for number, line in enumerate(lines, start=1):
        if line.strip() and not line.lstrip().startswith("#"):
            addresses.append(TypedAddress(line.strip(), f"{name}:{number}: "))
    is_untidy = text.startswith("\ufeff") or "\r" in text or not all(line.strip() for line in lines)
    return slot._replace(addresses=addresses, is_untidy=is_untidy)


def _read_file(world: World, path: str) -> str:
    try:
        data = world.read(path)
        if data is None:
            raise TfwrapError("it is not a regular file" if world.signature(path) else "there is no such file")
        return data.decode()
    except OSError as error:
        raise TfwrapError(error.strerror) from None
    except UnicodeDecodeError:
        raise TfwrapError("it is not UTF-8 text; save it as UTF-8") from None


def _operand_slots(invocation: Invocation) -> Iterator[Slot]:
    command = invocation.subcommand
    operands = invocation.operands
    if command in ("state list", "state rm"):
        for word in operands:
            if not word.text.startswith("-"):
                yield Slot([TypedAddress(word.text)], _EVERY_OPERAND, (word,))
        return
    if command not in _FIRST_OPERAND or not operands or operands[0].text.startswith("-"):
        return
    first, *others = operands
    slot = Slot([TypedAddress(first.text)], _FIRST_OPERAND[command], (first,))
    modules = [flag for flag in invocation.flags if flag.name == "module" and flag.value is not None]
    if modules and command in ("taint", "untaint"):
        slot = _in_module(slot, modules[-1], first)
    yield slot
    if command == "state mv" and others and not others[0].text.startswith("-"):
        yield Slot([TypedAddress(others[0].text)], Role(), (others[0],), is_destination=True)


def _in_module(slot: Slot, flag: Flag, operand: Word) -> Slot:
    path = flag.setting
    if not path.startswith("module.") and re.fullmatch(r"[\w.-]+", path):
        path = path.replace(".", ".module.")
    text = f"module.{path.removeprefix('module.')}.{operand.text}" if path else operand.text
    return slot._replace(addresses=[TypedAddress(text)], words=(*flag.words, operand), module=flag.setting)
