"""What long work tells its user, on standard error: a bar on a terminal, plain lines in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from everyway.core.words import say

LINE_SECONDS = 15


@contextmanager
def progress(label: str, total: int, before: int = 0) -> Iterator[Callable[[int], None]]:
    """Gives a function to call, often, with the tasks finished since the start; `before` were done already."""
    began = spoke = time.monotonic()
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("{task.fields[left]}"),
    )
    on_terminal = sys.stderr.isatty()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    row = bar.add_task(label, total=total, completed=before, left="")

    def update(done: int) -> None:
        nonlocal spoke
        now = time.monotonic()
        left = (
            f"about {timedelta(seconds=round((now - began) / done * (total - before - done)))} left"
            if done
            else "time left not known yet"
        )
        bar.update(row, completed=before + done, left=left)
        if not on_terminal and now - spoke >= LINE_SECONDS:
            spoke = now
            say(f"{time.strftime('%H:%M:%S')} {label}: {before + done:,} of {total:,} tasks, {left}")

    if not on_terminal:
        yield update
        return
    with bar:
        yield update
