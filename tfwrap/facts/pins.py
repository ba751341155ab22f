"""Finding the pin that wins, the user's default, and Terragrunt's constraint."""

import os
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import replace_file
from tfwrap.base.tools import TERRAFORM, UNIT_FILES, Tool
from tfwrap.base.versions import Version, parse_version
from tfwrap.base.world import World
from tfwrap.facts import managers
from tfwrap.facts.history import project_directory
from tfwrap.facts.mise_files import MiseFiles
from tfwrap.facts.pin_files import (
    PinValues,
    meaningful_lines,
    read_one_value,
    read_tfswitch,
    shared_text,
    tfswitch_product,
)
from tfwrap.facts.version_spec import VersionSpec, parse_spec

if TYPE_CHECKING:
    from tfwrap.facts.terragrunt_unit import Unit

VARIABLE = "TFWRAP_VERSION"  # the one variable that is a pin for both tools
_TFSWITCH_SETTINGS = ".tfswitch.toml"
_TERRAGRUNT_FILES = (*UNIT_FILES, "root.hcl", "root.hcl.json")
_TERRAGRUNT_KEY = "terraform_version_constraint"


class Pin(NamedTuple):
    spec: VersionSpec
    source: str  # a variable's name, or file:line
    path: str = ""  # empty for a variable
    line: int = 0
    fallbacks: tuple[VersionSpec, ...] = ()
    changed_with: str = ""  # the command that changes it, where editing its line would not do

    def __str__(self) -> str:
        return f"{self.spec.text} ({self.source})"


def pins(world: World, tool: Tool, directory: str) -> Iterator[Pin]:
    """Every pin that bears on a directory, the one that wins first."""
    for name in (VARIABLE, f"{tool.manager}_{tool.command.upper()}_VERSION"):
        yield from _in_variable(world, name)
    for manager in ("MISE", "ASDF"):
        yield from _in_variable(world, f"{manager}_{tool.name.upper()}_VERSION", several=True)
    # Other programs use this name too. Where tfswitch is not in use, it does not override a file.
    tfswitch_variable = list(_tfswitch_variable(world, tool, "TF_VERSION"))
    if tfswitch_variable and _uses_tfswitch(world, directory):
        yield tfswitch_variable.pop()
    yield from file_pins(world, tool, directory)
    yield from tfswitch_variable


def winning_pin(world: World, tool: Tool, directory: str) -> Pin | None:
    return next(pins(world, tool, directory), None)


def file_pins(world: World, tool: Tool, directory: str) -> Iterator[Pin]:
    folders = world.project_folders(directory)
    mise = MiseFiles(world, folders)
    for folder in folders:
        yield from _in_single_tool_files(world, tool, folder)
        for path in mise.in_folder(folder):
            found = _in_mise_file(world, tool, path, mise)
            if found and path in mise.user_wide:
                return  # that is a default, and in mise it hides the files that would follow
            yield from found
    home = world.user_home
    if home and home not in folders:
        yield from _in_single_tool_files(world, tool, home)
        if not _mise_default(world, tool, mise):
            for path in mise.in_folder(home):
                yield from _in_mise_file(world, tool, path, mise)


def is_user_wide(world: World, pin: Pin) -> bool:
    """Whether a pin's file is in the home directory, and so says nothing about any one project."""
    return os.path.dirname(pin.path) == world.user_home


def default_path(home: str, tool: Tool) -> str:
    return os.path.join(home, f"{tool.name}-version")


def default_pin(world: World, tool: Tool, directory: str) -> Pin | None:
    return next(_defaults(world, tool, directory), None)


def _defaults(world: World, tool: Tool, directory: str) -> Iterator[Pin]:
    for home in reversed(world.homes):
        yield from _as_pin(world, read_one_value(world, default_path(home, tool)))
    yield from _in_variable(world, f"{tool.manager}_{tool.command.upper()}_DEFAULT_VERSION")
    for path in managers.default_files(world, tool):
        yield from _as_pin(world, read_one_value(world, path))
    yield from _mise_default(world, tool, MiseFiles(world, world.project_folders(directory)))
    settings = os.path.join(world.user_home or os.sep, _TFSWITCH_SETTINGS)
    yield from _as_pin(world, read_tfswitch(world, tool, settings))
    yield from _tfswitch_variable(world, tool, "TF_DEFAULT_VERSION")
    yield from _as_pin(world, read_tfswitch(world, tool, settings, "default-version"))


def terragrunt_constraint(world: World, directory: str, unit: "Unit | None") -> Pin | None:
    """Return the unit's constraint, else the nearest. It narrows the choice, as required_version does."""
    for each in chain([unit] if unit else [], _terragrunt_files_above(world, directory)):
        if setting := each.setting(_TERRAGRUNT_KEY):
            if not isinstance(setting.value, str) or not setting.value.strip():
                return None  # one that cannot be worked out is left for Terragrunt to enforce
            source = f"{world.shown(setting.path)}:{setting.line}"
            return Pin(_readable_spec(setting.value, source, constraint_only=True), source, setting.path, setting.line)
    return None


def _terragrunt_files_above(world: World, directory: str) -> Iterator["Unit"]:
    """Yield the Terragrunt files at and above a directory. In Terragrunt's cache, start from the unit itself."""
    for folder in world.project_folders(project_directory(directory)):
        for name in _TERRAGRUNT_FILES:
            path = os.path.join(folder, name)
            if not world.is_file(path):
                continue
            from tfwrap.facts.terragrunt_unit import Unit, is_copy

            unit = Unit(world, path, in_place=name in UNIT_FILES and not is_copy(world, folder))
            text = "" if unit.is_readable else shared_text(world, path, [_TERRAGRUNT_KEY])
            if any(_TERRAGRUNT_KEY in line.text for line in meaningful_lines(text)):
                raise TfwrapError(f"{world.shown(path)}: cannot read {_TERRAGRUNT_KEY}: the file has a syntax error")
            yield unit


def _in_single_tool_files(world: World, tool: Tool, folder: str) -> Iterator[Pin]:
    yield from _as_pin(world, read_one_value(world, os.path.join(folder, tool.pin_file)))
    if tool is TERRAFORM:
        yield from _as_pin(world, read_one_value(world, os.path.join(folder, ".tfswitchrc")))
    if folder != world.user_home:  # there it is a default
        yield from _as_pin(world, read_tfswitch(world, tool, os.path.join(folder, _TFSWITCH_SETTINGS)))


def _in_mise_file(world: World, tool: Tool, path: str, mise: MiseFiles) -> list[Pin]:
    from tfwrap.facts.mise import read_mise_file

    return _as_pin(world, read_mise_file(world, tool, path, mise))


def _mise_default(world: World, tool: Tool, mise: MiseFiles) -> list[Pin]:
    """Return the pin in mise's user-wide files, taken in the order that mise meets them on its way up."""
    for path in mise.everything:
        found = _in_mise_file(world, tool, path, mise) if path in mise.user_wide else []
        if found:
            return found
    return []


def _in_variable(world: World, name: str, *, several: bool = False) -> Iterator[Pin]:
    value = world.env(name).strip()
    if value:
        yield _make_pin(PinValues(value.split() if several else [value], "", 0), name)


def _tfswitch_variable(world: World, tool: Tool, name: str) -> Iterator[Pin]:
    """Yield tfswitch's pin, which is a full release number. From 2.0 on, TF_VERSION is TensorFlow's."""
    version = parse_version(world.env(name))
    if version is None or version.major > 1:
        return
    path = os.path.join(world.user_home or os.sep, _TFSWITCH_SETTINGS)
    settings = world.parse_toml(path, shared_text(world, path, ["product"]))
    if tfswitch_product(world, settings) == tool.name:
        yield from _in_variable(world, name)


def _uses_tfswitch(world: World, directory: str) -> bool:
    folders = [*world.project_folders(directory), world.user_home or os.sep]
    names = (_TFSWITCH_SETTINGS, ".tfswitchrc", ".terraform.versions")
    signs = [os.path.join(folder, name) for folder in folders for name in names]
    signs += [os.path.join(folder, "tfswitch" + managers.EXE) for folder in managers.path_folders(world)]
    return any(map(world.signature, signs))


def _as_pin(world: World, written: PinValues | None) -> list[Pin]:
    if written is None:
        return []
    return [_make_pin(written, f"{world.shown(written.path)}:{written.line}")]


def _make_pin(written: PinValues, source: str) -> Pin:
    first, *others = written.values
    fallbacks = tuple(filter(None, map(parse_spec, others)))
    return Pin(_readable_spec(first, source), source, written.path, written.line, fallbacks, written.changed_with)


def _readable_spec(value: str, source: str, *, constraint_only: bool = False) -> VersionSpec:
    spec = parse_spec(value, constraint_only=constraint_only)
    if spec is None:
        raise TfwrapError(
            f"{source}: cannot read {value[:60]!r} as a version; "
            "write 1.9.8, 1.9, latest, latest:REGEX, min-required or a constraint such as ~> 1.9"
        )
    return spec


def rewrite(pin: Pin, value: str | Version) -> None:
    """Change the value, and no other byte of its file."""
    with open(pin.path, "rb") as file:
        content = file.read()
    replace_file(pin.path, rewritten(pin, value, content))


def rewritten(pin: Pin, value: str | Version, content: bytes) -> bytes:
    """What the pin's file holds with the value changed."""
    if pin.changed_with:
        raise TfwrapError(f"{pin.source}: tfwrap does not change this pin; set it to {value} with {pin.changed_with}")
    lines = content.split(b"\n")
    line = lines[pin.line - 1]
    old = pin.spec.text.encode()
    if old not in line:
        old = old.removeprefix(b"prefix:")  # mise also writes that as { prefix = "1.9" }
    start = line.find(old, max(line.find(b'"' + old + b'"'), 0))
    if start < 0:
        raise TfwrapError(f"{pin.source}: cannot find {pin.spec.text} there to change it; set it to {value} by hand")
    lines[pin.line - 1] = line[:start] + str(value).encode() + line[start + len(old) :]
    return b"\n".join(lines)
