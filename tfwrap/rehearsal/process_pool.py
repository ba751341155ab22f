"""What all the rehearsals of one command share: a private folder, the copies, the running programs and the cores."""

import itertools
import os
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, Self, TypeVar

from tfwrap.binaries.releases import ProgressDisplay
from tfwrap.binaries.running import Programs
from tfwrap.rehearsal.checked_packages import CheckedPackages
from tfwrap.rehearsal.checkout import Checkout, checkout_top
from tfwrap.rehearsal.layout import Layout
from tfwrap.rehearsal.listings import FOLDER_PREFIX
from tfwrap.rehearsal.private_copy import PrivateCopy, remove
from tfwrap.rehearsal.provider_cache import ProviderCache

Result = TypeVar("Result")
_STOPPING = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT") if hasattr(signal, name)]

_SIGNAL_SECONDS = 0.2  # a signal that another thread receives is handled only when the main one wakes


class ProcessPool:
    """Enter it on the main thread. However it is left, no program is still running and the folder is gone."""

    def __init__(self, jobs: int) -> None:
        self.jobs = jobs
        self.turns = threading.BoundedSemaphore(jobs)  # one for each pair of plans that is being made
        self.programs = Programs()
        self.providers = ProviderCache(self.new_folder)
        self.checked_packages = CheckedPackages(self.new_folder)
        self._handlers: dict[int, Any] = {}
        self._folder: str | None = None
        self._sharing = threading.RLock()
        self._numbers = itertools.count(1)
        self._checkouts: dict[str, Checkout] = {}
        self._idle: dict[Checkout, list[PrivateCopy]] = {}

    def __enter__(self) -> Self:
        for number in _STOPPING:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                self._handlers[number] = signal.signal(number, self._interrupt)
        return self

    def __exit__(self, *_: object) -> None:
        self.programs.stop()
        if self._folder:
            remove(self._folder)
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def _interrupt(self, *_: object) -> None:
        if not self.programs.stopped:  # a second Ctrl-C must not cut the cleaning short
            self.programs.stop()
            raise KeyboardInterrupt

    def new_path(self) -> str:
        """Return a path that is not taken, in a folder that only this user can look inside."""
        self.programs.check()
        with self._sharing:
            if self._folder is None:
                self._folder = os.path.realpath(tempfile.mkdtemp(prefix=FOLDER_PREFIX))
        return os.path.join(self._folder, f"{next(self._numbers):06}")

    def new_folder(self) -> str:
        path = self.new_path()
        os.mkdir(path)
        return path

    def checkout_of(self, directory: str, home: str | None) -> Checkout:
        top = checkout_top(directory, home)
        with self._sharing:
            return self._checkouts.setdefault(top, Checkout(top, home))

    @contextmanager
    def lend_copy(self, checkout: Checkout, layout: Layout, top: str) -> Iterator[PrivateCopy]:
        """Lend a clean copy, at `top`. There are never more copies than runs at one time, however many roots."""
        with self._sharing:
            idle = self._idle.setdefault(checkout, [])
            copy = idle.pop() if idle else PrivateCopy(self.new_folder())
        copy.move_to(top)
        copy.lay_out(layout)
        yield copy
        copy.move_to(self.new_path())
        idle.append(copy)

    def interruptible(self, display: ProgressDisplay) -> ProgressDisplay:
        """Wrap a display so that a download ends on a signal, which reaches only the main thread."""

        @contextmanager
        def checking(label: str) -> Iterator[Callable[[int, int | None], None]]:
            with display(label) as show:

                def advance(done: int, total: int | None) -> None:
                    self.programs.check()
                    show(done, total)

                yield advance

        return checking


def together(jobs: Sequence[Callable[[], Result]], most: int | None = None) -> list[Result]:
    """Run jobs on threads, at most `most` at once, and give their results in order."""
    if len(jobs) < 2:
        return [job() for job in jobs]
    with ThreadPoolExecutor(most or len(jobs)) as pool:
        futures = [pool.submit(job) for job in jobs]
        while wait(futures, _SIGNAL_SECONDS).not_done:
            pass
        return [future.result() for future in futures]
