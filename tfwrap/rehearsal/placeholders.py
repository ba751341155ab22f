"""What stands in a copy for a file or a folder that is left out: a link to itself.

A file that was simply absent would be a silent fault, since a missing state is an empty one and `fileexists` gives
false. Nothing can be read or written through such a link, and the error is not "no such file". `try`, `fileset` and a
program may still pass over that error, so the link's time of access is used to tell whether anything followed it.
"""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple


class ChangesInPartialCopy(NamedTuple):
    def __str__(self) -> str:
        return (
            "the plan has changes, which may be due to the files that the copy leaves out; apply them first, or "
            "rehearse in a fresh clone"
        )


def make_placeholder(path: str) -> None:
    os.symlink(os.path.basename(path), path)


def watch(paths: Iterable[str]) -> None:
    """Set back the time of access. Linux then updates it at the next use, unless it is mounted with `noatime`."""
    for path in followed(paths):
        with suppress(OSError, NotImplementedError):
            os.utime(path, (0, 0), follow_symlinks=False)


def followed(paths: Iterable[str]) -> Iterator[str]:
    """Yield the placeholders that something has tried to use since `watch`."""
    for path in paths:
        with suppress(OSError):
            found = os.lstat(path)
            if stat.S_ISLNK(found.st_mode) and found.st_atime_ns:
                yield path


def can_watch(folder: str) -> bool:
    """Try whether this folder's file system records the use of a link."""
    probe = os.path.join(folder, "probe")
    make_placeholder(probe)
    watch([probe])
    starts_unused = not any(followed([probe]))
    os.path.exists(probe)
    shows_use = any(followed([probe]))
    os.unlink(probe)
    return starts_unused and shows_use
