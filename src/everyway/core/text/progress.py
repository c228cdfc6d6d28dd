"""What long work tells its user, on standard error: a bar on a terminal, plain lines in a log."""

import sys
import time
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from everyway.core.text.words import clock, counted, say

LINE_SECONDS = 15
RECENT_SECONDS = 60
"""The pace is that of the last minute or, where tasks are long, of each worker's last few."""


@dataclass
class Crew:
    """The workers that a driver has."""

    workers: int | None = None
    """How many there are. It is None until the driver has looked."""
    since: float = field(default_factory=time.time)
    """When they came or, if there are none, when the last of them went."""
    addresses: frozenset[str] = frozenset()

    def become(self, addresses: frozenset[str]) -> None:
        """Take note of the workers that are there now. A change is one line of the log, however many it concerns."""
        moves = (("joined", addresses - self.addresses), ("left", self.addresses - addresses))
        news = " and ".join(f"{counted(len(some), 'worker')} {did}" for did, some in moves if some)
        if news and self.workers is not None:
            now = f"there {'is' if len(addresses) == 1 else 'are'} now {len(addresses):,}"
            say(f"{clock(time.time())} {news}; {now if addresses else 'waiting for workers'}.")
        if bool(addresses) != bool(self.workers):
            self.since = time.time()
        self.workers, self.addresses = len(addresses), addresses


class Holdup:
    """Says once that the last task takes far longer than the others took, while other workers have nothing to do."""

    def __init__(self, label: str) -> None:
        self._label, self._began, self._has_spoken = label, time.monotonic(), False
        self._alone_since: float | None = None

    def watch(self, task: int, done: int, workers: int) -> None:
        """Call it often, once only this task is left."""
        now = time.monotonic()
        self._alone_since = self._alone_since or now
        usual = (self._alone_since - self._began) * min(workers, done) / max(1, done)
        if workers > 1 and not self._has_spoken and now - self._alone_since > max(LINE_SECONDS, 2 * usual):
            self._has_spoken = True
            say(
                f"{clock(time.time())} Task {task} is holding up {self._label}, while the other workers are idle. "
                "Another time, more --tasks or a greater --depth may share the work out better."
            )


def time_left(ends: Sequence[float], since: float, workers: int, tasks: int) -> float | None:
    """Seconds on the clock for so many tasks, from when the others ended. None if none has `since` the workers came."""
    now, first = time.time(), bisect_right(ends, since)
    recent = max(first, min(bisect_right(ends, now - RECENT_SECONDS), len(ends) - 4 * workers))
    if recent == len(ends):
        return None
    began = ends[recent - 1] if recent > first else since
    return tasks * max(0, now - began) / (len(ends) - recent)


def outlook(seconds_left: float | None, waiting_since: float | None = None) -> str:
    if waiting_since is not None:
        return f"waiting for workers since {clock(waiting_since)}"
    return "time left not known yet" if seconds_left is None else f"about {timedelta(seconds=round(seconds_left))} left"


@contextmanager
def progress(
    label: str, total: int, before: int = 0, crew: Crew | None = None, unit: str = "tasks"
) -> Iterator[Callable[[int], None]]:
    """Gives a function to call, often, with the tasks finished since the start; `before` were done already."""
    began = spoke = time.time()
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("{task.fields[left]}"),
    )
    on_terminal = sys.stderr.isatty()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    row = bar.add_task(label, total=total, completed=before, left="")
    working = crew or Crew(1, began)
    ends: list[float] = []

    def update(done: int) -> None:
        nonlocal spoke
        now = time.time()
        ends.extend([now] * (done - len(ends)))
        if working.workers == 0:
            left = outlook(None, working.since)
        else:
            left = outlook(time_left(ends, max(began, working.since), working.workers or 1, total - before - done))
        bar.update(row, completed=before + done, left=left)
        if not on_terminal and now - spoke >= LINE_SECONDS:
            spoke = now
            say(f"{clock(now)} {label}: {before + done:,} of {total:,} {unit}, {left}")

    if not on_terminal:
        yield update
        return
    with bar:
        yield update
