"""Finding the pin that wins, the user's default, and Terragrunt's constraint."""

import os
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import UNIT_FILES, Tool
from tfwrap.base.versions import parse_version
from tfwrap.base.world import World
from tfwrap.facts import managers
from tfwrap.facts.history import project_directory
from tfwrap.facts.pin_formats import (
    PinSearch,
    PinValues,
    meaningful_lines,
    pin_formats,
    read_one_value,
    shared_text,
    tfswitch,
)
from tfwrap.facts.pin_formats.mise import MiseFiles
from tfwrap.facts.version_spec import VersionSpec, parse_spec

if TYPE_CHECKING:
    from tfwrap.facts.terragrunt_unit import Unit

VARIABLE = "TFWRAP_VERSION"  # the one variable that is a pin for both tools
_TERRAGRUNT_FILES = (*UNIT_FILES, "root.hcl", "root.hcl.json")
TERRAGRUNT_CONSTRAINT = "terraform_version_constraint"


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
    search = PinSearch(world, tool, folders, {})
    for folder in dict.fromkeys(filter(None, [*folders, world.user_home])):
        for pin_format in pin_formats():
            for written in pin_format.find(search, folder):
                if written and written.is_default:
                    return
                yield from _as_pin(world, written)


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
    yield from _as_pin(world, MiseFiles(world, world.project_folders(directory)).default(tool))
    settings = os.path.join(world.user_home or os.sep, tfswitch.SETTINGS)
    yield from _as_pin(world, tfswitch.read_settings_file(world, tool, settings))
    yield from _tfswitch_variable(world, tool, "TF_DEFAULT_VERSION")
    yield from _as_pin(world, tfswitch.read_settings_file(world, tool, settings, "default-version"))


def terragrunt_constraint(world: World, directory: str, unit: "Unit | None") -> Pin | None:
    """Return the unit's constraint, else the nearest. It narrows the choice, as required_version does."""
    for each in chain([unit] if unit else [], _terragrunt_files_above(world, directory)):
        if setting := each.setting(TERRAGRUNT_CONSTRAINT):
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
            text = "" if unit.is_readable else shared_text(world, path, [TERRAGRUNT_CONSTRAINT])
            if any(TERRAGRUNT_CONSTRAINT in line.text for line in meaningful_lines(text)):
                raise TfwrapError(
                    f"{world.shown(path)}: cannot read {TERRAGRUNT_CONSTRAINT}: the file has a syntax error"
                )
            yield unit


def _in_variable(world: World, name: str, *, several: bool = False) -> Iterator[Pin]:
    value = world.env(name).strip()
    if value:
        yield _make_pin(PinValues(value.split() if several else [value], "", 0), name)


def _tfswitch_variable(world: World, tool: Tool, name: str) -> Iterator[Pin]:
    """Yield tfswitch's pin, which is a full release number. From 2.0 on, TF_VERSION is TensorFlow's."""
    version = parse_version(world.env(name))
    if version is None or version.major > 1:
        return
    path = os.path.join(world.user_home or os.sep, tfswitch.SETTINGS)
    settings = world.parse_toml(path, shared_text(world, path, ["product"]))
    if tfswitch.product_of(world, settings) == tool.name:
        yield from _in_variable(world, name)


def _uses_tfswitch(world: World, directory: str) -> bool:
    folders = [*world.project_folders(directory), world.user_home or os.sep]
    names = (tfswitch.SETTINGS, ".tfswitchrc", ".terraform.versions")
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
