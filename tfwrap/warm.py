"""The shim's entry: repeat the last decision if nothing it rested on has changed, and become the binary.

Shims name this module, so it keeps its place. Every call pays for it, so it imports only `stamps` and what is
built into the interpreter.
"""

import _signal  # type: ignore[import-not-found]
import sys

from tfwrap.base import stamps

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os
    from collections.abc import Mapping, Sequence
    from typing import Any, NoReturn
elif sys.platform == "win32":
    import os
else:
    import posix as os


def become(binary: str, command: str, args: "Sequence[str]", environ: "Mapping[str, str]") -> "NoReturn":
    if sys.platform == "win32":
        from tfwrap.base.child import run_as_child

        sys.exit(run_as_child(binary, args, environ))
    _signal.signal(_signal.SIGPIPE, _signal.SIG_DFL)
    _signal.signal(_signal.SIGXFSZ, _signal.SIG_DFL)
    os.execve(binary, [command, *args], environ)


def recall(command: str, args: "Sequence[str]", environ: "Mapping[str, str]") -> "tuple[str, list[str], str] | None":
    """The binary, its arguments and what to say, if the last decision for this call still holds."""
    home = stamps.writable_home(environ)
    record = home and stamps.load(stamps.record_path(home, command, os.getcwd(), args))
    # Another tfwrap may have written it in another shape.
    if not record or record[0] != stamps.signature(__file__):
        return None
    _, (prefixes, expected), files, (binary, words, said, on_terminal) = record
    if stamps.call_digest(args, environ, prefixes) != expected or not _unchanged(*files):
        return None
    if said and on_terminal != os.isatty(2):
        return None
    return binary, arguments(words, args), said


def _unchanged(paths: "list[bytes]", marks: "list[int]", others: "list[Any]", folders: "list[Any]") -> bool:
    """tfwrap.shim.record writes these. A file that is gone raises OSError."""
    now = [
        hash((each.st_mode, each.st_ino, each.st_size, each.st_mtime_ns, each.st_ctime_ns))
        for each in map(os.stat, paths)
    ]
    if now != marks:
        return False
    for path, before in others:
        if stamps.signature(path) != before:
            return False
    return all(stamps.folder_mark(path) == mark or _same_entries(path, entries) for path, mark, entries in folders)


def _same_entries(folder: str, entries: bytes) -> bool:
    absent, listings = stamps.unpack(entries)
    if any(map(stamps.signature, absent)):
        return False
    return all(stamps.listing(folder, suffixes) == names for suffixes, names in listings)


def arguments(words: "Sequence[int | str]", args: "Sequence[str]") -> "list[str]":
    """A record holds no argument as typed, only its index."""
    return [args[word] if isinstance(word, int) else word for word in words]


def main(command: str, args: "Sequence[str]") -> "NoReturn":
    environ = stamps.environment()
    try:
        decision = recall(command, args, environ)
        if decision:
            binary, words, said = decision
            if said and sys.stderr:
                sys.stderr.write(said)
                sys.stderr.flush()
            become(binary, command, words, environ)
    except OSError:
        pass  # the full path meets the same failure, and explains it
    import gc

    gc.disable()  # this process is about to be replaced, and the imports alone would set off many collections
    from tfwrap.shim.full import run

    run(command, args, environ)
