"""What a job will cost on this machine, from timing a random sample of its real work. No plan depends on it.

A random beam descends to a depth whose prefixes are brief, and random prefixes there are computed as a task
computes them, Parquet included. That is done by several independent beams, and their spread gives the range.
"""

import math
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from itertools import cycle
from statistics import mean, stdev
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rich.filesize import decimal

from everyway.core import memory
from everyway.core.protocol.search import Batch, Search
from everyway.core.protocol.tree import ROOT, Rows, Step, estimate_size, thinned
from everyway.core.text.words import number
from everyway.runner.pending import Pending
from everyway.runner.plan import unsplit_header
from everyway.store import parts
from everyway.store.folder import Upload
from everyway.store.manifest import Header
from everyway.store.origin import build_of

TIMING_SECONDS = 15.0
"""How long a dry run may time the work of a whole job."""
BEAMS = 8
FASTER, SLOWER = 1.3, 1.6
"""What a brief timing can't show: a machine's speed drifts, and workers share cores, caches and disks."""


@dataclass(frozen=True, repr=False)
class Estimate:
    """What a dry run expects of a dataset. None stands for what the timed work didn't show."""

    name: str
    solutions: int | None
    rows: int | None
    disk_bytes: int | None
    core_hours: float
    core_hours_low: float | None
    core_hours_high: float | None
    depth: int
    tasks: int
    prefixes: int
    labels: Mapping[str, Any]

    def as_dict(self) -> dict[str, Any]:
        fields = asdict(self)
        return {"name": self.name, **fields.pop("labels"), **fields, "dry_run": True}

    def cells(self) -> dict[str, str]:
        """Its row in a table."""
        low, high, disk = self.core_hours_low, self.core_hours_high, self.disk_bytes
        if high is not None:
            hours = f"{number(self.core_hours)} ({number(low)} to {number(high)})"
        else:
            hours = f"unknown, over {number(low)}" if low else f"{number(self.core_hours)} (not timed)"
        return {
            "dataset": self.name,
            "solutions": "unknown" if self.solutions is None else number(float(self.solutions)),
            "core-hours": hours,
            "disk": "unknown" if disk is None else decimal(disk),
            "tasks": number(self.tasks),
            "depth": str(self.depth),
        }

    def __repr__(self) -> str:
        cells = self.cells()
        return f"{cells.pop('dataset')}, estimated: " + "; ".join(f"{name} {cell}" for name, cell in cells.items())


class _Overran(Exception):
    """The time allowed ran out within a group of prefixes."""


@dataclass
class _Beam:
    prefixes: Rows
    """The prefixes that the beam reached, in random order."""
    weight: float
    """How many prefixes of the tree each stands for."""
    seconds_above: float
    tried: int = 0
    seconds: float = 0
    solutions: int = 0

    @property
    def left(self) -> int:
        return len(self.prefixes) - self.tried

    @property
    def has_spoken(self) -> bool:
        return self.tried > 0 or not self.left

    @property
    def total_seconds(self) -> float:
        return self.seconds_above + self.scaled(self.seconds)

    def scaled(self, amount: float) -> float:
        """Scale an amount up from the prefixes that were tried to the whole tree."""
        return amount * self.weight * len(self.prefixes) / max(1, self.tried)


class _Group(NamedTuple):
    """Some prefixes, computed together."""

    seconds: float
    solutions: int
    finished: bool


class _Timing(NamedTuple):
    """The estimated cost of a dataset, with its range. None stands for what the timed work didn't show."""

    seconds: float | None = None
    low: float | None = None
    high: float | None = None
    solutions: float | None = None


def forecasts(job: Sequence[Pending]) -> list[Estimate]:
    """The small datasets come first, and leave the time that they don't need to the large."""
    end, found = time.monotonic() + TIMING_SECONDS, {}
    for done, pending in enumerate(sorted(job, key=lambda pending: pending.sizing.seconds)):
        found[pending] = _estimate(pending, _time(pending, (end - time.monotonic()) / (len(job) - done)))
    return [found[pending] for pending in job]


def _estimate(pending: Pending, timing: _Timing) -> Estimate:
    seconds, model, depth, tasks, prefixes = pending.sizing
    # Rare solutions are better found by the planner's beam, which goes all the way down.
    solutions = timing.solutions if timing.solutions is not None else model.solutions or None
    rows = disk = None
    if model.rows and model.solutions == 0:  # `--sample` stores rows, but counts no solutions.
        solutions, rows, disk = None, model.rows, model.disk_bytes
    elif pending.request.mode == "count" or solutions == 0:
        rows = disk = 0.0
    elif solutions is not None:
        unit = pending.search.output(1)
        rows, disk = (amount * solutions / (unit.solutions or 1) for amount in (unit.rows, unit.disk_bytes))
    if pending.puzzle.table != "solutions" and model.solutions is None:  # Its rows don't follow from those.
        rows, disk = model.rows, model.disk_bytes
    return Estimate(
        pending.dataset.name,
        solutions=None if solutions is None else round(solutions),
        rows=None if rows is None else round(rows),
        disk_bytes=None if disk is None else round(disk + 2000 * tasks),  # with each part's footer and receipt
        core_hours=(seconds if timing.seconds is None else timing.seconds) / 3600,
        core_hours_low=timing.low and timing.low / 3600,
        core_hours_high=timing.high and timing.high / 3600,
        depth=depth,
        tasks=tasks,
        prefixes=prefixes,
        labels=pending.puzzle.labels,
    )


def _time(pending: Pending, budget: float) -> _Timing:
    end, search = time.monotonic() + budget, pending.search.stand_in()
    if not search.root().size:
        return _Timing(0, 0, 0, 0)
    if search.memory > memory.available() / 4 or search.leaf_seconds > TIMING_SECONDS / 4:
        return _Timing()
    compute = partial(_compute, pending, unsplit_header(pending.puzzle, pending.request.mode, pending.search), search)
    width = int(
        np.clip(budget / 400 / search.node_seconds / max(1, search.height), 256, min(1 << 15, 16 * search.beam))
    )
    depth = _depth(search, width, TIMING_SECONDS / width)
    beams = [_beam(search, depth, width, which) for which in range(BEAMS)]
    group, size = _Group(0, 0, True), 1
    for beam in cycle(beams):
        spent = sum(beam.seconds for beam in beams)
        settled = spent > TIMING_SECONDS / 4 and _error(beams) < 0.03
        if settled or not any(beam.left for beam in beams) or (spent and time.monotonic() > end - budget / 10):
            break
        if len(prefixes := beam.prefixes[beam.tried : beam.tried + size]):
            if not spent:  # Compiling, and tables that a worker keeps, don't count.
                compute(prefixes, time.monotonic() + budget / 4)
            group = compute(prefixes, max(end, time.monotonic() + 0.2))
            beam.tried += len(prefixes)
            beam.seconds += group.seconds
            beam.solutions += group.solutions
            if group.seconds < budget / 80 and len(prefixes) == size:
                size *= 2

    everything = group.finished and all(beam.weight == BEAMS and not beam.left for beam in beams)
    seconds = mean(beam.total_seconds for beam in beams if beam.has_spoken)
    solutions = mean(beam.scaled(beam.solutions) for beam in beams if beam.has_spoken)
    error = 0 if everything else _error(beams)
    if math.isinf(error) or (not group.finished and group.seconds > budget / 4):
        return _Timing(low=seconds / 4)
    low, high = seconds / FASTER / math.exp(2 * error), seconds * SLOWER * math.exp(3 * error)
    return _Timing(seconds, low, high, solutions if solutions or everything else None)


def _compute(pending: Pending, header: Header, search: Search, prefixes: Rows, deadline: float) -> _Group:
    """Compute some prefixes as a task would, but write no file."""

    def in_time() -> Iterator[Batch]:
        for batch in search.batches(prefixes):
            yield batch
            if time.monotonic() > deadline:
                raise _Overran

    began, draft, finished = time.monotonic(), parts.Draft(header, pending.puzzle, 0, prefixes), False
    with suppress(_Overran), open(os.devnull, "wb") as nowhere:
        parts.encode(Upload(pending.dataset, nowhere), draft, in_time(), build_of(header.versions))
        finished = True
    return _Group(time.monotonic() - began, draft.ledger.counts["solutions"], finished)


def _error(beams: list[_Beam]) -> float:
    """The standard error of the beams' mean, as a fraction of it."""
    found = [beam.total_seconds for beam in beams if beam.has_spoken]
    return stdev(found) / math.sqrt(len(found)) / mean(found) if len(found) > 2 and any(found) else math.inf


def _depth(search: Search, width: int, brief: float) -> int:
    """The first depth whose prefixes should take `brief` seconds each; or else where most of the work is."""
    widths = estimate_size(search, ROOT, width).widths
    walking, at_leaves = widths.sum() * search.node_seconds, widths[-1] * search.leaf_seconds
    brief = min(brief, (walking + at_leaves) / 200)  # The constants may be far too low.
    if widths.max() * brief >= walking + at_leaves and at_leaves < 100 * walking:
        return int(np.argmax(widths * brief >= walking + at_leaves))
    return search.height if at_leaves > walking else int(widths.argmax())


def _beam(search: Search, depth: int, width: int, which: int) -> _Beam:
    """Go down to `depth`, keeping `width` random boards. If no level is wider, the beams together have every prefix."""
    random, weight, seconds, start = np.random.default_rng(which), 1.0, 0.0, time.monotonic()

    def keep(_: int, step: Step) -> NDArray[np.intp]:
        nonlocal weight, seconds, start
        seconds += weight * (time.monotonic() - start)
        kept = np.arange(children := len(step.parents))
        if children > width:
            kept = ((np.arange(width) + random.uniform(0, 0.999, width)) * children / width).astype(np.intp)
            weight *= children / width
        start = time.monotonic()
        return kept

    prefixes = thinned(search, search.root(), depth, keep)
    return _Beam(
        prefixes[np.random.default_rng(BEAMS).permutation(len(prefixes))[which::BEAMS]], weight * BEAMS, seconds
    )
