"""Finding the pin that wins, and the user's default."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import replace_file
from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version
from tfwrap.base.world import World, upwards
from tfwrap.facts.managers import default_files
from tfwrap.facts.pin_formats import Reader, Written, one_value, readers
from tfwrap.facts.version_spec import VersionSpec, parse_spec


class Pin(NamedTuple):
    spec: VersionSpec
    source: str  # a variable's name, or file:line
    path: str = ""
    line: int = 0
    fallbacks: tuple[VersionSpec, ...] = ()

    def __str__(self) -> str:
        return f"{self.spec.text} ({self.source})"


def make_pin(written: Written, source: str, path: str = "") -> Pin:
    first, *others = (parse_spec(value, constraint_only=written.constraint_only) for value in written.values)
    if first is None:
        raise TfwrapError(
            f"{source}: cannot read {written.values[0][:60]!r} as a version; "
            "write 1.9.8, 1.9, latest, latest:REGEX, min-required or a constraint such as ~> 1.9"
        )
    return Pin(first, source, path, written.line, tuple(spec for spec in others if spec))


def _in_file(world: World, tool: Tool, path: str, reader: Reader) -> Iterator[Pin]:
    if (text := world.text(path)) and (written := reader(world, tool, path, text)):
        yield make_pin(written, f"{world.shown(path)}:{written.line}", path)


def pins(world: World, tool: Tool, directory: str) -> Iterator[Pin]:
    """Every pin that bears on a directory, the one that wins first."""
    for name in ("TFWRAP_VERSION", f"{tool.manager}_{tool.command.upper()}_VERSION"):
        if value := world.env(name).strip():
            yield make_pin(Written([value], 0), name)
    folders = [*upwards(_as_typed(world, directory)), *upwards(directory), *filter(None, [world.user_home])]
    for folder in dict.fromkeys(folders):
        for name, reader in readers(tool):
            yield from _in_file(world, tool, os.path.join(folder, name), reader)


def _as_typed(world: World, directory: str) -> str:
    """The shell's name for a directory reached through a link, whose parents tfenv and tenv search."""
    shell = world.env("PWD")
    if shell == world.cwd or not os.path.isabs(shell) or os.name == "nt":
        return directory
    typed = os.path.normpath(os.path.join(shell, os.path.relpath(directory, world.cwd)))
    return typed if world.real_folder(typed) == directory else directory


def default_path(home: str, tool: Tool) -> str:
    return os.path.join(home, f"{tool.name}-version")


def default_pin(world: World, tool: Tool) -> Pin | None:
    paths = [*(default_path(home, tool) for home in reversed(world.homes)), *default_files(world, tool)]
    return next((pin for path in paths for pin in _in_file(world, tool, path, one_value)), None)


def rewrite(pin: Pin, value: str | Version) -> None:
    """Change the value, and no other byte of its file."""
    with open(pin.path, "rb") as file:
        lines = file.read().split(b"\n")
    old = pin.spec.text.encode()
    line = lines[pin.line - 1]
    at = line.find(old, max(line.find(b'"' + old + b'"'), 0))
    if at < 0:
        raise TfwrapError(f"{pin.source}: cannot find {pin.spec.text} there to change it; set it to {value} by hand")
    lines[pin.line - 1] = line[:at] + str(value).encode() + line[at + len(old) :]
    replace_file(pin.path, b"\n".join(lines))
