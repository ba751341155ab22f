"""The full path of a shim call: decide, say what there is to say, note it for the warm path, and exec."""

import gc
import os
import stat
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from tfwrap import warm
from tfwrap.base import cache, debug, stamps
from tfwrap.base.errors import TfwrapError
from tfwrap.base.text import printable, wants_colour
from tfwrap.base.tools import BY_NAME, Tool
from tfwrap.base.world import World
from tfwrap.binaries.system import PROBING
from tfwrap.report.call import render
from tfwrap.report.progress import progress_bar
from tfwrap.workflows.call import binary_for, decide, guard_terragrunts_probe, installed_binary
from tfwrap.workflows.session import Session

STOPPED = 1  # never 2, which `plan -detailed-exitcode` uses for "changes present"


def run(command: str, args: Sequence[str], environ: dict[str, str]) -> NoReturn:
    gc.disable()  # this process is about to be replaced
    if os.getpid() == 1:  # a container's first process gets only the signals that it handles
        import signal

        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        if PROBING in environ:
            sys.exit(STOPPED)
        try:
            _run(BY_NAME[command], args, environ)
        except FileNotFoundError:  # it was uninstalled under us
            _run(BY_NAME[command], args, environ)
    except TfwrapError as error:
        _say(f"tfwrap: error: {printable(str(error))}\n" * ("COMP_LINE" not in environ))
    except OSError as error:
        _say(
            f"tfwrap: error: cannot use {printable(str(error.filename or 'the working directory'))}: {error.strerror}\n"
        )
    except KeyboardInterrupt:
        sys.exit(130)
    sys.exit(STOPPED)


def _run(tool: Tool, args: Sequence[str], environ: dict[str, str]) -> NoReturn:
    world = World(environ, os.getcwd())
    if world.env(debug.VARIABLE):
        debug.send_to(lambda line: _say(f"tfwrap: debug: {printable(line)}\n"))
        world.repeatable = False  # so that every call explains itself
    if world.env("COMP_LINE"):
        _complete(tool, args, world)
    session = Session(world, progress_bar)
    guard_terragrunts_probe(session, tool, args, output_discarded=_output_is_discarded())
    decision = decide(session, tool, args)
    has_text = bool(decision.notices or decision.findings or decision.addresses.messages)
    colour = has_text and wants_colour(world, 2) and not decision.invocation.enabled("no-color")
    said = render(decision, colour=colour)
    _say(said)
    if decision.stop:
        sys.exit(STOPPED)
    binary = binary_for(session, decision)
    words, environ = decision.addresses.words, decision.addresses.environ
    if environ == world.environ:
        _record(world, tool, args, (binary, words, said, os.isatty(2)))
    warm.become(binary, tool.command, [args[word] if isinstance(word, int) else word for word in words], environ)


def _output_is_discarded() -> bool:
    """The null device is the one character device that is not a terminal."""
    try:
        is_device = stat.S_ISCHR(os.fstat(1).st_mode)
    except OSError:
        return True
    try:
        os.get_terminal_size(1)
    except OSError:
        return is_device
    return False


def _complete(tool: Tool, args: Sequence[str], world: World) -> NoReturn:
    """Pressing Tab prints no findings and starts no download."""
    from tfwrap.addresses.completion import complete

    if (choices := complete(tool, world)) is not None:
        sys.stdout.writelines(f"{choice}\n" for choice in choices)
        sys.exit(0)
    if binary := installed_binary(Session(world), tool, args):
        warm.become(binary.path, tool.command, args, world.environ)
    sys.exit(0)


def _record(world: World, tool: Tool, args: Sequence[str], outcome: tuple[object, ...]) -> None:
    home = stamps.writable_home(world.environ)
    # On Windows ctime is when a file was made, so an edit that keeps size and mtime would go unseen.
    if home is None or os.name == "nt":
        return
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] == "tfwrap" and module.__file__:
            world.signature(module.__file__)
    if world.repeatable:
        prefixes = tuple(world.prefixes)
        folders = [(*key, names) for key, names in world.folders.items()]
        rests_on = prefixes, stamps.call_digest(args, world.environ, prefixes), list(world.files.items()), folders
        record = world.signature(warm.__file__), *rests_on, *outcome
        cache.save(stamps.record_path(home, tool.command, world.cwd, args), record)


def _say(text: str) -> None:
    if text and sys.stderr:
        with suppress(OSError):  # a closed stderr is no reason not to run
            sys.stderr.write(text)
            sys.stderr.flush()
