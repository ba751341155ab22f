"""Writing a move: every file or none."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from tfwrap.base import stamps
from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import is_under, replace_file
from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version
from tfwrap.base.world import World
from tfwrap.facts.constraint_text import moved_pin_value
from tfwrap.facts.lock import LOCK_FILE, Lock, write_lock
from tfwrap.facts.pins import Pin, file_pins, rewritten
from tfwrap.project.choosing import remember_upgrade
from tfwrap.project.session import Root, Session
from tfwrap.workflows.upgrading import edits
from tfwrap.workflows.upgrading.pin_groups import Group, Holding, bounds_of
from tfwrap.workflows.upgrading.request import UpgradeRequest


class Move(NamedTuple):
    contents: dict[str, bytes | None]  # None removes the file
    locks: list[str]
    pins_left: list[str]
    keeping: list[str]  # the pins and locks that keep other roots where they are
    kept_locks: list[Lock]

    @property
    def paths(self) -> list[str]:
        return [*self.contents, *self.locks, *(lock.path for lock in self.kept_locks)]


def plan_move(
    world: World,
    group: Group,
    request: UpgradeRequest,
    target: Version,
    overlay: Mapping[str, bytes],
    staying: Sequence[Holding] = (),
) -> Move:
    """Work out every file that changes. `staying` shared a pin or a lock with the group, and keep their release."""
    move = Move({}, [], [], [], [])
    done: set[str] = set()
    for member in group.members:
        folder = member.root.directory
        is_alone = request.only or any(is_under(folder, other.root.directory) for other in staying)
        pins = [pin for pin in member.pins if pin.path and (is_under(pin.path, folder) or not is_alone)]
        locks = [lock.path for lock in group.locks if member.lock and member.lock.path == lock.path]
        if is_alone and member.lock:
            locks = [os.path.join(folder, LOCK_FILE)]
        move.locks.extend(path for path in locks if path not in move.locks)
        for pin in pins:
            if os.path.realpath(pin.path) not in done:
                done.add(os.path.realpath(pin.path))
                _move_pin(world, move, member, pin, request, target)
        if not pins and (is_alone or request.switch_to):
            folder = os.path.dirname(locks[0]) if locks else folder
            move.contents[os.path.join(folder, request.moved(member.root).tool.pin_file)] = f"{target}\n".encode()
    for member in staying:
        _keep_release(move, member)
    move.contents.update(overlay)
    return move


def _keep_release(move: Move, member: Holding) -> None:
    """Give a root a pin of its own for the release that it has, and a lock if the one above it moves."""
    folder = member.root.directory
    if not any(is_under(pin.path, folder) for pin in member.pins[:1]):
        move.keeping.append(os.path.join(folder, member.root.tool.pin_file))
        move.contents[move.keeping[-1]] = f"{member.current}\n".encode()
    if member.lock and member.is_locked and any(is_under(folder, os.path.dirname(path)) for path in move.locks):
        move.keeping.append(os.path.join(folder, LOCK_FILE))
        move.kept_locks.append(member.lock._replace(path=move.keeping[-1]))


def _move_pin(world: World, move: Move, member: Holding, pin: Pin, request: UpgradeRequest, target: Version) -> None:
    if not request.switch_to and not pin.spec.exact and pin.spec.allows(target):
        return
    if pin.changed_with:
        move.pins_left.append(f"{pin.source}, with {pin.changed_with}")
        return
    content = world.read(pin.path) or b""
    if request.switch_to:
        _switch_pin(world, move, member, pin, request.switch_to, target)
    else:
        move.contents[pin.path] = rewritten(pin, moved_pin_value(pin.spec, target) or target, content)


def _switch_pin(world: World, move: Move, member: Holding, pin: Pin, new: Tool, target: Version) -> None:
    old = member.root.tool
    content = world.read(pin.path) or b""
    if edits.holds_one_value(pin, old):
        move.contents[pin.path] = None
        move.contents[os.path.join(os.path.dirname(pin.path), new.pin_file)] = rewritten(pin, target, content)
        return
    for other in file_pins(world, new, member.root.directory):
        if other.path == pin.path:
            move.contents[pin.path] = edits.without_pin(rewritten(other, target, content), pin)
            return
    move.contents[pin.path] = edits.with_tool_switched(content, pin, old, new, target)


def edited_meanwhile(world: World, paths: Sequence[str]) -> set[str]:
    """Return those that are not as they were when this world read them. A rehearsal may take minutes."""
    return {path for path in paths if world.signature(path) != stamps.signature(path)}


def make_move(
    session: Session, group: Group, request: UpgradeRequest, target: Version, move: Move, staying: Sequence[Holding]
) -> None:
    first = group.members[0].root
    checksums = session.releases(request.moved(first)).server.release(target).checksums if move.locks else {}
    with all_or_none(move.paths):
        for path, content in move.contents.items():
            _put(path, content)
        for path in move.locks:
            lock = Lock(path, target, checksums)
            write_lock(session.world.with_overlay({}), request.moved(first).tool, lock, in_place_of=first.tool)
        for lock in move.kept_locks:
            write_lock(session.world.with_overlay({}), first.tool, lock)
        moved = Session(session.world.with_overlay({}))
        for member in group.members:
            _confirm(moved, request.moved(member.root), target)
        for member in staying:
            _confirm(moved, member.root, member.current)
    for member in group.members:
        remember_upgrade(session, request.moved(member.root), target)


@contextmanager
def all_or_none(paths: Iterable[str]) -> Iterator[None]:
    """Put these files back as they were if anything fails."""
    originals = {path: _on_disk(path) for path in paths}
    try:
        yield
    except BaseException:
        for path, content in originals.items():
            with suppress(TfwrapError, OSError):  # the rest can still be put back
                _put(path, content)
        raise


def _on_disk(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return None


def _put(path: str, content: bytes | None) -> None:
    if content is None:
        with suppress(FileNotFoundError):
            os.unlink(path)
    elif content != _on_disk(path):
        replace_file(path, content)


def _confirm(session: Session, root: Root, target: Version) -> None:
    """Make sure that the root can run on the release. Some pin that the move did not know of may still win."""
    world = session.world
    pin = next(file_pins(world, *root), None)
    if pin and not pin.spec.allows(target):
        raise TfwrapError(f"the pin {pin} would keep {world.shown(root.directory)} from {target}; change or remove it")
    for bound in bounds_of(session, root):
        if bound.refuses(target, None):
            raise TfwrapError(f"{bound.shown(world)} would refuse {target}")
