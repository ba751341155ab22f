"""The shim's entry: repeat the last decision if nothing it rested on has changed, and become the binary.

Shims name this module, so it keeps its place. Every call pays for it, so it imports only `stamps` and what is
built into the interpreter.
"""

import _signal  # type: ignore[import-not-found]
import sys

from tfwrap.base.stamps import call_digest, environment, listing, load, record_path, signature, writable_home

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os
    from collections.abc import Mapping, Sequence
    from typing import NoReturn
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
    home = writable_home(environ)
    record = home and load(record_path(home, command, os.getcwd(), args))
    if not record or record[0] != signature(__file__):
        return None
    _, prefixes, expected, files, folders, binary, words, said, terminal = record
    if call_digest(args, environ, prefixes) != expected or (said and terminal != os.isatty(2)):
        return None
    for path, before in files:
        if signature(path) != before:
            return None
    for path, suffixes, names in folders:
        if listing(path, suffixes) != names:
            return None
    return binary, [args[word] if isinstance(word, int) else word for word in words], said


def main(command: str, args: "Sequence[str]") -> "NoReturn":
    environ = environment()
    try:
        decision = recall(command, args, environ)
        if decision:
            if decision[2] and sys.stderr:
                sys.stderr.write(decision[2])
                sys.stderr.flush()
            become(decision[0], command, decision[1], environ)
    except OSError:
        pass  # the full path meets the same failure, and explains it
    from tfwrap.shim.full import run

    run(command, args, environ)
