"""The files that a path in a module's code may name, such as templates and scripts."""

import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

from tfwrap.base import stamps
from tfwrap.base.world import World

_MOST_FILES = 2_000
# Where a path is only partly known, these are not taken for what it names: they change with every version.
_NEVER_INPUTS = re.compile(r"^\.|^(?:examples?|tests?|docs|LICENSE)$|\.(?:md|hcl|(?:tf|tofu)\w*(?:\.json|\.backup)?)$")


def contents_matching(world: World, folder: str, pieces: Sequence[str | None]) -> list[tuple[str, bytes]]:
    """Return a digest of each file that a folder, followed by these pieces, may name. None stands for any text.

    A path that names a folder stands for all the files below it.
    """
    known = "".join(map(str, takewhile(lambda piece: piece is not None, pieces)))
    if "\0" in known:
        return []
    path = os.path.normpath(folder + known)
    if None not in pieces and world.is_file(path):
        return [("", _content_digest(world, path))]
    if None in pieces:
        path = os.path.normpath(os.path.dirname(folder + known) if known else folder)
    ending = (pieces[-1] or "") if None in pieces else ""
    names = [name for name in islice(_files_below(world, path), _MOST_FILES) if _may_end_with(name, ending)]
    return [(name, _content_digest(world, os.path.join(path, name))) for name in names]


def _may_end_with(name: str, ending: str) -> bool:
    """True if the path of this file, or of a folder above it, has the ending."""
    return ending in f"/{name}"


def _files_below(world: World, top: str) -> Iterator[str]:
    pending = deque([""])
    seen: set[str] = set()  # a link may lead back
    while pending and len(seen) < _MOST_FILES:
        relative = pending.popleft()
        folder = os.path.normpath(os.path.join(top, relative))
        if os.path.realpath(folder) in seen:
            continue
        seen.add(os.path.realpath(folder))
        for name in world.names(folder):
            if _NEVER_INPUTS.search(name):
                continue
            if world.is_folder(os.path.join(folder, name)):
                pending.append(f"{relative}{name}/")
            else:
                yield relative + name


def _content_digest(world: World, path: str) -> bytes:
    """Return a digest of a file's content, or of its size if it is too large to read."""
    content = world.read_if_possible(path)
    if content is None and os.path.isfile(path):
        content = str(os.path.getsize(path)).encode()
    return stamps.digest(content or b"")
