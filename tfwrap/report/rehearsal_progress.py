"""What is being rehearsed: on a terminal, one line that is erased at the end; in a log, a line as each root ends."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Self

from tfwrap.assessment.verdicts import Trial
from tfwrap.base.text import printable
from tfwrap.report.trials import short_verdict

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID


class RehearsalProgress:
    """Any thread may call it. Downloads are shown in the same display, as a terminal can have only one."""

    def __init__(self) -> None:
        self._display: Progress | None = None
        self._line: TaskID | None = None
        self._started = 0

    def __enter__(self) -> Self:
        if os.isatty(2):
            from rich import progress
            from rich.console import Console

            text = progress.TextColumn("tfwrap: {task.description}", markup=False)
            columns = progress.SpinnerColumn(), text, progress.TaskProgressColumn(), progress.TimeElapsedColumn()
            console = Console(file=sys.stderr)
            self._display = progress.Progress(*columns, console=console, transient=True, redirect_stdout=False)
            self._line = self._display.add_task("reading the project", total=None)
            self._display.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._display:
            self._display.stop()

    def started(self, root: str, candidate: str, why: str) -> None:
        self._started += 1
        if self._display and self._line is not None:
            where = "" if root == "." else f" in {root}"
            description = printable(f"rehearsing {candidate}{where} (run {self._started}{why and ', ' + why})")
            self._display.update(self._line, description=description, refresh=True)

    def ended(self, root: str, candidate: str, why: str, trials: Sequence[Trial]) -> None:
        if self._display is None:
            where = "" if root == "." else f" in {root}"
            self.say(f"rehearsed {candidate}{where}: {short_verdict(trials)}{why and f' ({why})'}")

    def say(self, text: str) -> None:
        """Print a line that stays. On a terminal, it goes above the one that is erased."""
        sys.stderr.write(printable(f"tfwrap: {text}") + "\n")

    @contextmanager
    def download(self, label: str) -> Iterator[Callable[[int, int | None], None]]:
        display = self._display
        if display is None:
            yield lambda *_: None
            return
        task = display.add_task(f"downloading {label}", total=None)
        try:
            yield lambda done, total: display.update(task, completed=done, total=total)
        finally:
            display.remove_task(task)
