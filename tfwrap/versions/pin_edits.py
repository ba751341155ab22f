"""Editing a pin in any kind of file. An edit is taken only if the file's own reader then finds what was meant."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from tfwrap.base.edited_world import EditedWorld, Files
from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version
from tfwrap.base.world import World
from tfwrap.facts.pin_formats import meaningful_lines, pin_formats
from tfwrap.facts.pins import Pin, file_pins
from tfwrap.facts.version_places import Form, VersionPlace, edited_files, traced_place
from tfwrap.language.edits import Edit, apply_edits, line_end, newline_near
from tfwrap.project.session import Root

_PREFIX = "prefix:"  # mise also writes "prefix:1.9" as { prefix = "1.9" }
_REPOSITORIES = {"terraform": b"hashicorp/terraform", "opentofu": b"opentofu/opentofu"}


def place_of_pin(world: World, root: Root, pin: Pin) -> VersionPlace:
    """Return where a pin's value is written. It is not the project's own if it cannot be edited there."""

    def value_in(edited: World) -> str | None:
        same = _pin_in(edited, root, pin.path)
        return same and same.spec.text.removeprefix(_PREFIX)

    for text in dict.fromkeys([pin.spec.text, pin.spec.text.removeprefix(_PREFIX)]):
        if pin.path and not pin.changed_with and (place := traced_place(world, [pin.path], text, Form.PIN, value_in)):
            return place._replace(is_whole=True)
    path = pin.path and os.path.realpath(pin.path)
    return VersionPlace(path, 0, 0, pin.line, pin.spec.text, Form.PIN, is_own=False, name=pin.source)


def with_value(world: World, root: Root, pin: Pin, value: str | Version) -> bytes:
    """Return what a pin's file holds with another value, and no other byte changed."""
    place = place_of_pin(world, root, pin)
    if not place.is_own:
        way = f"with {pin.changed_with}" if pin.changed_with else "by hand"
        raise TfwrapError(f"{pin.source}: tfwrap cannot change this pin; set it to {value} {way}")
    return edited_files(world, [place._replace(value=str(value))]).get(place.path) or world.read(pin.path) or b""


def with_tool_switched(world: World, root: Root, pin: Pin, tool: Tool, version: Version) -> Files:
    """Return the files in which a pin names a release of the other tool."""
    moved = root._replace(tool=tool)
    path = os.path.realpath(pin.path)
    content = with_value(world, root, pin, version)
    if [line.text.strip("\"'") for line in meaningful_lines(content.decode("utf-8-sig", "replace"))] == [str(version)]:
        return {pin.path: None, os.path.join(os.path.dirname(pin.path), tool.pin_file): content}
    if other := _pin_in(world, moved, pin.path):
        lines = with_value(world, moved, other, version).split(b"\n")  # the file pins both tools, one on each line
        attempts = [b"\n".join([*lines[: pin.line - 1], *lines[pin.line :]])]
    else:
        attempts = list(_with_other_name(content, pin, root.tool, tool))
    for attempt in attempts:
        edited = EditedWorld(world, {path: attempt})
        with suppress(TfwrapError):
            found = _pin_in(edited, moved, pin.path)
            if found and found.spec.exact == version and _pin_in(edited, root, pin.path) is None:
                return {path: attempt}
    raise TfwrapError(f"{pin.source}: tfwrap cannot make this pin name {tool.title}; change it by hand")


def _pin_in(world: World, root: Root, path: str) -> Pin | None:
    return next((pin for pin in file_pins(world, *root) if pin.path == path), None)


def _with_other_name(content: bytes, pin: Pin, old: Tool, new: Tool) -> Iterator[bytes]:
    """Yield the file with each mention of the old tool changed in turn, and then with a line that names the new."""
    for match in re.finditer(rf"(?:hashicorp/|opentofu/)?\b(?:{old.name}|{old.command})\b".encode(), content, re.I):
        name = _REPOSITORIES[new.name] if b"/" in match.group() else new.name.encode()
        yield apply_edits(content, [Edit(*match.span(), name)])
    offset = sum(len(line) + 1 for line in content.split(b"\n")[: pin.line - 1])
    end, newline = line_end(content, offset), newline_near(content, offset)
    before = content[:end] if content[:end].endswith(b"\n") else content[:end] + newline
    for pin_format in pin_formats():
        if hasattr(pin_format, "naming_line") and (line := pin_format.naming_line(pin.path, new)):
            yield before + line.encode() + newline + content[end:]
