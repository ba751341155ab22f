"""Writing down what a decision rested on, in the form that `tfwrap.warm` checks fastest."""

import os
import stat
import sys
from collections.abc import Sequence
from typing import NamedTuple

from tfwrap import warm
from tfwrap.base import cache, stamps
from tfwrap.base.world import World

_IN_A_WHEEL = os.path.join(os.path.dirname(warm.__file__), "rules", "builtin", "parsed.bin")


class Outcome(NamedTuple):
    binary: str
    words: list[int | str]  # each is an index into the arguments, or new text
    said: str
    on_terminal: bool


class _Folder(NamedTuple):
    """What holds for as long as no entry of a folder is added, removed or renamed."""

    absent: list[str]
    listings: list[tuple[tuple[str, ...], list[str]]]


def save_record(world: World, command: str, args: Sequence[str], outcome: Outcome) -> None:
    home = stamps.writable_home(world.environ)
    # On Windows ctime is when a file was made, so an edit that keeps size and mtime would go unseen.
    if home is None or os.name == "nt":
        return
    own_signature = world.signature(warm.__file__)
    _note_own_code(world)
    if not world.repeatable:
        return
    prefixes = tuple(world.prefixes)
    call = prefixes, stamps.call_digest(args, world.environ, prefixes)
    record = own_signature, call, _files(world), tuple(outcome)
    cache.save(stamps.record_path(home, command, world.cwd, args), record)


def _note_own_code(world: World) -> None:
    """Make the record depend on tfwrap's code: one file of a wheel, which is replaced whole, or each of a checkout."""
    if world.is_file(_IN_A_WHEEL):
        return
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] == "tfwrap" and module.__file__:
            world.signature(module.__file__)


def _files(world: World) -> tuple[object, ...]:
    paths, marks = [], []
    others = []
    folders: dict[str, _Folder] = {}
    for path, signature in world.files.items():
        if signature is None and not os.path.islink(path):
            folders.setdefault(os.path.dirname(path), _Folder([], [])).absent.append(path)
        elif signature is None or stat.S_ISDIR(signature[0]):
            others.append((path, signature))
        else:
            # A record belongs to one working directory, and a short path is quicker to look up.
            paths.append(os.fsencode(path.removeprefix(world.cwd + os.sep)))
            marks.append(hash(signature))
    for (path, suffixes), names in world.folders.items():
        folders.setdefault(path, _Folder([], [])).listings.append((suffixes, names))
    # The names are needed only when the folder has changed, so they are left packed until then.
    packed = [(path, _settled_mark(world, path), cache.pack(tuple(folder))) for path, folder in folders.items()]
    return paths, marks, others, packed


def _settled_mark(world: World, folder: str) -> tuple[int, int, int] | tuple[()] | None:
    """Return a folder's mark, or an empty one that matches nothing if it may have changed during the decision."""
    mark = stamps.folder_mark(folder)
    if mark is None:
        return None
    _inode, _modified, changed = mark
    return mark if world.is_settled(changed) else ()
