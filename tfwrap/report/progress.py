"""A download's progress, on a terminal."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int | None], None]]:
    if not os.isatty(2):
        yield lambda *_: None
        return
    from rich import progress
    from rich.console import Console

    columns = progress.TextColumn("tfwrap: downloading {task.description}"), progress.BarColumn()
    console = Console(file=sys.stderr)
    with progress.Progress(*columns, progress.DownloadColumn(), console=console, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
