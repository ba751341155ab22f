"""Running a program that nobody watches: with no input, with a time limit, and with nothing of it left behind."""

import os
import signal
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

# These belong to the user's own command. A log could also keep a copy of the state.
_NOT_PASSED_ON = ("TF_CLI_ARGS", "TF_LOG", "TF_TEMP_LOG_PATH", "COMP_")


class Stopped(BaseException):
    """Unwinds a thread after its programs were stopped."""


class Completed(NamedTuple):
    status: int | None  # None when the time ran out
    output: bytes
    errors: bytes

    @property
    def text(self) -> str:
        return (self.output + self.errors).decode(errors="replace")


def unattended(environ: Mapping[str, str], also_without: tuple[str, ...] = ()) -> dict[str, str]:
    """Return the environment for a run that the user did not type. `also_without` are more prefixes to drop."""
    kept = {name: value for name, value in environ.items() if not name.startswith(_NOT_PASSED_ON + also_without)}
    return kept | {"TF_INPUT": "0", "CHECKPOINT_DISABLE": "1"}


class Programs:
    """Runs programs on any number of threads, and can stop them all at once."""

    def __init__(self) -> None:
        self.stopped = False
        self._running: set[subprocess.Popen[bytes]] = set()

    def run(self, command: Sequence[str], directory: str, environ: Mapping[str, str], seconds: float) -> Completed:
        """Run a program and wait for it. Raises OSError if it cannot be started, and Stopped after `stop`."""
        self.check()
        with subprocess.Popen(
            command,
            cwd=directory,
            env=environ,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # so that its children can be ended with it, and none can prompt on /dev/tty
        ) as process:
            self._running.add(process)
            try:
                self.check()
                with self._ending_with_us():
                    output, errors = process.communicate(timeout=seconds)
            except subprocess.TimeoutExpired:
                return Completed(None, b"", b"")
            finally:
                if process.returncode is None:
                    kill_with_children(process)
                self._running.discard(process)
        self.check()
        return Completed(process.returncode, output, errors)

    def stop(self) -> None:
        """End every program that is running, and refuse to start more. A signal handler may call this."""
        self.stopped = True
        for process in self._running.copy():
            kill_with_children(process)

    def check(self) -> None:
        if self.stopped:
            raise Stopped

    @contextmanager
    def _ending_with_us(self) -> Iterator[None]:
        """Stop the programs if a signal ends this process. It would not reach their sessions."""
        if os.name != "posix" or threading.current_thread() is not threading.main_thread():
            yield
            return

        def end_all(number: int, _: object) -> None:
            self.stop()
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

        fatal = [number for number in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(number) == signal.SIG_DFL]
        for number in fatal:
            signal.signal(number, end_all)
        try:
            yield
        finally:
            for number in fatal:
                signal.signal(number, signal.SIG_DFL)


def run_attended(command: Sequence[str], directory: str, environ: Mapping[str, str]) -> Completed:
    """Run a part of the user's own command: it has no time limit, gets Ctrl-C, and may ask for a password."""
    done = subprocess.run(command, cwd=directory, env=environ, stdin=subprocess.DEVNULL, capture_output=True)
    return Completed(done.returncode, done.stdout, done.stderr)


def kill_with_children(process: "subprocess.Popen[bytes]") -> None:
    """End a program and whatever it started, such as a provider or a credential helper."""
    with suppress(OSError):
        if os.name == "posix":
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()
