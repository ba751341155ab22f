"""The files that a move of the release writes beside its places: new pins, the lock, and the name of the tool."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from tfwrap.base.edited_world import EditedWorld, Files
from tfwrap.base.files import is_under
from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version
from tfwrap.base.world import World
from tfwrap.facts.lock import LOCK_FILE, Lock, read_lock_file
from tfwrap.facts.terragrunt_unit import UnitSetting
from tfwrap.facts.version_places import Form, VersionPlace
from tfwrap.versions.pin_edits import with_tool_switched
from tfwrap.versions.subjects import ReleaseSubject

Checksums = Callable[[ReleaseSubject, Version], Mapping[str, str]]


@dataclass(frozen=True)
class PinLayout:
    """How roots that share a pin are parted."""

    only: bool = False  # each root that moves gets a pin of its own
    staying: tuple[ReleaseSubject, ...] = ()  # these get a pin of their own, for the release that they have
    stale_locks: frozenset[str] = frozenset()  # that name another release, and that no other root runs on

    def is_alone(self, release: ReleaseSubject) -> bool:
        """True if the root must not change a pin or a lock above its own folder."""
        return self.only or any(is_under(release.root.directory, other.root.directory) for other in self.staying)

    def places(self, release: ReleaseSubject) -> list[VersionPlace]:
        """Return the places that bear on a move. A pin that gives way, or that changes its tool, does not."""
        outside = {os.path.realpath(pin.path) for pin in release.pins if not _is_inside(pin.path, release)}
        passed_over = outside if self.is_alone(release) else set()
        return [
            place
            for place in release.places
            if place.form is not Form.PIN or not (release.switches_tool or (place.path and place.path in passed_over))
        ]


def release_files(world: World, moving: Mapping[ReleaseSubject, Version], layout: PinLayout, sums: Checksums) -> Files:
    """Return those files, for a world in which the places have been edited already."""
    files: dict[str, bytes | None] = {}
    switched: set[str] = set()
    locks: set[str] = set()
    for release, version in moving.items():
        folder, is_alone = release.root.directory, layout.is_alone(release)
        pins = [pin for pin in release.pins if pin.path and (_is_inside(pin.path, release) or not is_alone)]
        lock = _moving_lock(release, layout)
        if lock and lock not in locks:
            locks.add(lock)
            files |= _with_lock(EditedWorld(world, files), release, Lock(lock, version, sums(release, version)))
        if not pins and (is_alone or release.switches_tool):
            files[os.path.join(os.path.dirname(lock) if lock else folder, release.tool.pin_file)] = _pin(version)
        for pin in pins if release.switches_tool else ():
            if not pin.changed_with and os.path.realpath(pin.path) not in switched:
                switched.add(os.path.realpath(pin.path))
                files |= with_tool_switched(EditedWorld(world, files), release.root, pin, release.tool, version)
        if release.switches_tool and release.program_setting:
            files |= _with_program(EditedWorld(world, files), release.program_setting, release.tool)
    for release in layout.staying:
        folder = release.root.directory
        if not any(_is_inside(pin.path, release) for pin in release.pins[:1]):
            files[os.path.join(folder, release.tool.pin_file)] = _pin(release.current)
        if release.lock and release.lock_path and any(is_under(folder, os.path.dirname(path)) for path in locks):
            kept = release.lock._replace(path=os.path.join(folder, LOCK_FILE))
            files |= _with_lock(EditedWorld(world, files), release, kept)
    return files


def _is_inside(path: str, release: ReleaseSubject) -> bool:
    return is_under(path, release.root.directory)


def _pin(version: Version) -> bytes:
    return f"{version}\n".encode()


def _moving_lock(release: ReleaseSubject, layout: PinLayout) -> str:
    if release.lock is None:
        return ""
    if layout.is_alone(release):
        return os.path.join(release.root.directory, LOCK_FILE)
    return release.lock.path if release.lock_path or release.lock.path in layout.stale_locks else ""


def _with_lock(world: World, release: ReleaseSubject, lock: Lock) -> Files:
    file = read_lock_file(world, lock.path)
    others = {tool: other for tool, other in file.releases.items() if tool != release.root.tool}
    return {os.path.realpath(lock.path): file._replace(releases=others | {release.tool: lock}).content()}


def _with_program(world: World, setting: UnitSetting, tool: Tool) -> Files:
    """Change Terragrunt's `terraform_binary`. Only a plain command is changed, as a path names one binary."""
    switched = re.sub(rb'"(?:terraform|tofu)"', f'"{tool.command}"'.encode(), setting.text, count=1)
    lines = (world.read(setting.path) or b"").split(b"\n")
    rest = b"\n".join(lines[setting.line - 1 :]).replace(setting.text, switched, 1)
    return {os.path.realpath(setting.path): b"\n".join([*lines[: setting.line - 1], rest])}
