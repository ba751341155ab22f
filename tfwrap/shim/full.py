"""The full path of a shim call: decide, say what there is to say, note it for the warm path, and exec."""

import os
import stat
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from typing import NoReturn

from tfwrap import warm
from tfwrap.base import debug
from tfwrap.base.errors import TfwrapError
from tfwrap.base.messages import Message
from tfwrap.base.text import printable, wants_colour
from tfwrap.base.tools import BY_NAME, Tool
from tfwrap.base.world import World
from tfwrap.binaries.system import PROBING
from tfwrap.facts.history import project_directory
from tfwrap.facts.invocation import GUARDED
from tfwrap.facts.lock import locked_modules
from tfwrap.project.session import Session
from tfwrap.report.call import render, render_message
from tfwrap.shim.record import Outcome, save_record
from tfwrap.workflows.call import Decision, binary_for, decide, guard_terragrunts_probe, installed_binary

STOPPED = 1  # never 2, which `plan -detailed-exitcode` uses for "changes present"


def run(command: str, args: Sequence[str], environ: dict[str, str]) -> NoReturn:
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
        if "COMP_LINE" not in environ:
            _say(f"tfwrap: error: {printable(str(error))}\n")
    except OSError as error:
        path = str(error.filename or "the working directory")
        _say(f"tfwrap: error: cannot use {printable(path)}: {error.strerror}\n")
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
    session = Session(world, _progress_bar)
    guard_terragrunts_probe(session, tool, args, output_discarded=_output_is_discarded())
    decision = decide(session, tool, args)
    has_text = bool(decision.notices or decision.findings or decision.addresses.messages)
    colour = has_text and wants_colour(world, 2) and not decision.invocation.enabled("no-color")
    said = render(decision, colour=colour)
    _say(said)
    if decision.stop:
        sys.exit(STOPPED)
    about_modules = "".join(render_message(each, colour=colour) for each in _hold_to_module_lock(session, decision))
    _say(about_modules)
    said += about_modules
    binary = binary_for(session, decision)
    words, environ = decision.addresses.words, decision.addresses.environ
    if environ == world.environ:
        save_record(world, tool.command, args, Outcome(binary, words, said, os.isatty(2)))
    warm.become(binary, tool.command, warm.arguments(words, args), environ)


def _progress_bar(label: str) -> "AbstractContextManager[Callable[[int, int | None], None]]":
    from tfwrap.report.progress import progress_bar

    return progress_bar(label)


def _hold_to_module_lock(session: Session, decision: Decision) -> list[Message]:
    root, invocation, choice = decision.root, decision.invocation, decision.choice
    if invocation.operation not in GUARDED:
        return []
    lock = locked_modules(session.world, project_directory(root.directory))
    if not lock:
        return []
    from tfwrap.project.module_lock import hold_to_lock

    return hold_to_lock(session, root, invocation, lock, choice)


def _output_is_discarded() -> bool:
    """Whether stdout is closed or is the null device, the one character device that is not a terminal."""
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
    """Answer a press of Tab, which prints no findings and starts no download."""
    from tfwrap.addresses.completion import complete

    choices = complete(tool, world)
    if choices is not None:
        sys.stdout.writelines(f"{choice}\n" for choice in choices)
        sys.exit(0)
    binary = installed_binary(Session(world), tool, args)
    if binary:
        warm.become(binary.path, tool.command, args, world.environ)
    sys.exit(0)


def _say(text: str) -> None:
    if text and sys.stderr:
        with suppress(OSError):  # a closed stderr is no reason not to run
            sys.stderr.write(text)
            sys.stderr.flush()
