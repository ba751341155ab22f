"""Asking a binary a question that changes nothing: with a time limit, no input, and no trace of the answer."""

import os
import re
import signal
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from tfwrap.base.text import printable, without_credentials
from tfwrap.facts.state import MAX_STATE_BYTES, Obstacle, State, StateUnavailable

STATE_SECONDS = 10.0
# These belong to the user's own command. A log could also keep a copy of the state.
_NOT_PASSED_ON = ("TF_CLI_ARGS", "TF_LOG", "TF_TEMP_LOG_PATH")


class Answer(NamedTuple):
    status: int | None  # None when the time ran out
    output: bytes
    complaint: str  # the first line of its first error, safe to show


def ask(binary: str, args: Sequence[str], directory: str, environ: Mapping[str, str], seconds: float) -> Answer:
    """Raises OSError if the binary cannot be started."""
    quiet = {name: value for name, value in environ.items() if not name.startswith(_NOT_PASSED_ON)}
    quiet |= {"TF_INPUT": "0", "CHECKPOINT_DISABLE": "1"}
    with subprocess.Popen(
        [binary, *args],
        cwd=directory,
        env=quiet,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,  # with no terminal, a credential helper cannot prompt on /dev/tty either
    ) as process:
        try:
            with _ending_with_us(process):
                output, errors = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            kill_with_children(process)
            return Answer(None, b"", "")
        except BaseException:
            kill_with_children(process)
            raise
    return Answer(process.returncode, output, _first_error(errors))


@contextmanager
def _ending_with_us(process: "subprocess.Popen[bytes]") -> Iterator[None]:
    """It has a session of its own, so a signal that ends this process would leave it waiting for the backend."""
    if os.name != "posix" or threading.current_thread() is not threading.main_thread():
        yield
        return

    def end_both(number: int, _: object) -> None:
        kill_with_children(process)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    fatal = [number for number in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, end_both)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


def kill_with_children(process: "subprocess.Popen[bytes]") -> None:
    """With whatever it started, such as a credential helper."""
    with suppress(OSError):
        if os.name == "posix":
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()


def _first_error(errors: bytes) -> str:
    text = re.sub(r"\x1b\[[0-9;]*m|[╷│╵]", "", errors.decode(errors="replace"))
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    headings = [line for line in lines if line.startswith("Error: ")]
    first = next(iter(headings + lines), "").removeprefix("Error: ")
    return printable(without_credentials(first))[:200]


def pull_state(
    binary: str,
    directory: str,
    environ: Mapping[str, str],
    seconds: float = STATE_SECONDS,
    *,
    chdir: Sequence[str] = (),
    options: Sequence[str] = (),
) -> State:
    """The current workspace's state, from any backend. It takes no lock. Raises StateUnavailable."""
    try:
        answer = ask(binary, [*chdir, "state", "pull", *options], directory, environ, seconds)
    except OSError as error:
        raise StateUnavailable(Obstacle.REFUSED, error.strerror or "") from None
    if answer.status is None:
        raise StateUnavailable(Obstacle.SLOW, f"{seconds:g} s; TFWRAP_STATE_TIMEOUT sets the limit")
    if answer.status != 0:
        raise StateUnavailable(Obstacle.REFUSED, answer.complaint)
    if len(answer.output) > MAX_STATE_BYTES:
        raise StateUnavailable(Obstacle.TOO_LARGE)
    # A backend's warnings are printed before the document, and the whole of an empty state is nothing.
    start = re.search(rb"^\{", answer.output, re.M)
    return State(answer.output[start.start() :] if start else answer.output, pulled=True)
