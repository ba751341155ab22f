"""What all the rehearsals of one command share: a private folder, the running programs, and the cores."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple, Self, TypeVar

from tfwrap.binaries.releases import ProgressDisplay
from tfwrap.binaries.running import kill_with_children
from tfwrap.workflows.rehearsal.providers import ProviderCache
from tfwrap.workflows.roots import core_count

Result = TypeVar("Result")
_STOPPING = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT") if hasattr(signal, name)]


class Stopped(BaseException):
    """Unwinds a thread after the user has interrupted the command."""


class Completed(NamedTuple):
    status: int | None  # None when the time ran out
    output: bytes
    errors: bytes

    @property
    def text(self) -> str:
        return (self.output + self.errors).decode(errors="replace")


class Workshop:
    """Enter it on the main thread. However it is left, no program is still running and the folder is gone."""

    def __init__(self) -> None:
        self.turns = threading.BoundedSemaphore(core_count())  # one for each root that is being rehearsed
        self._stopped = False
        self._running: set[subprocess.Popen[bytes]] = set()
        self._handlers: dict[int, Any] = {}
        self._folder: str | None = None
        self._making_folder = threading.RLock()
        self._providers: ProviderCache | None = None
        self._numbers = itertools.count(1)

    def __enter__(self) -> Self:
        for number in _STOPPING:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                self._handlers[number] = signal.signal(number, self._interrupt)
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        if self._folder:
            remove_folder(self._folder)
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def _interrupt(self, *_: object) -> None:
        if not self._stopped:  # a second Ctrl-C must not cut the cleaning short
            self._stop()
            raise KeyboardInterrupt

    def _stop(self) -> None:
        self._stopped = True
        for process in self._running.copy():
            kill_with_children(process)

    def _check(self) -> None:
        if self._stopped:
            raise Stopped

    def new_folder(self) -> str:
        """Only this user can look inside."""
        self._check()
        with self._making_folder:
            if self._folder is None:
                self._folder = os.path.realpath(tempfile.mkdtemp(prefix="tfwrap-rehearsal-"))
        path = os.path.join(self._folder, f"{next(self._numbers):05}")
        os.mkdir(path)
        return path

    @property
    def providers(self) -> ProviderCache:
        with self._making_folder:
            if self._providers is None:
                self._providers = ProviderCache(self.new_folder())
            return self._providers

    def run(self, command: Sequence[str], directory: str, environ: Mapping[str, str], seconds: float) -> Completed:
        self._check()
        with subprocess.Popen(
            command,
            cwd=directory,
            env=environ,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # so that its providers can be ended with it, and nothing prompts on /dev/tty
        ) as process:
            self._running.add(process)
            try:
                self._check()
                output, errors = process.communicate(timeout=seconds)
            except subprocess.TimeoutExpired:
                return Completed(None, b"", b"")
            finally:
                if process.returncode is None:
                    kill_with_children(process)
                self._running.discard(process)
        self._check()
        return Completed(process.returncode, output, errors)

    def interruptible(self, display: ProgressDisplay) -> ProgressDisplay:
        """A signal reaches only the main thread, so a download on another must look for it."""

        @contextmanager
        def checking(label: str) -> Iterator[Callable[[int, int | None], None]]:
            with display(label) as show:

                def advance(done: int, total: int | None) -> None:
                    self._check()
                    show(done, total)

                yield advance

        return checking


def together(jobs: Sequence[Callable[[], Result]], most: int | None = None) -> list[Result]:
    """Run jobs on threads, at most `most` at once, and give their results in order."""
    if len(jobs) < 2:
        return [job() for job in jobs]
    with ThreadPoolExecutor(most or len(jobs)) as pool:
        return list(pool.map(lambda job: job(), jobs))


def remove_folder(path: str) -> None:
    shutil.rmtree(path, ignore_errors=True)
    if not os.path.exists(path):
        return
    # A module's archive may have unpacked as read-only.
    for folder, inner, files in os.walk(path):
        for entry in (os.path.join(folder, name) for name in (*inner, *files)):
            if not os.path.islink(entry) and (os.name == "nt" or os.path.isdir(entry)):
                with suppress(OSError):
                    os.chmod(entry, 0o700)
    shutil.rmtree(path, ignore_errors=True)
