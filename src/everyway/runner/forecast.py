"""What a job will cost on this machine, from timing a random sample of its real work. No plan depends on it.

A random beam descends to a depth whose prefixes are brief, and random prefixes there are computed as a task
computes them, Parquet included. That is done by several independent beams, and their spread gives the range.
Such beams lose the heavy branches of an uneven tree. There, real tasks give the time of a node, and the planner's own
kind of estimate gives the nodes.
"""

import math
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from statistics import mean, stdev
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from everyway.cluster.preflight import to_ask_for
from everyway.core import memory
from everyway.core.protocol.search import Batch, Search
from everyway.core.protocol.tree import ROOT, Rows, Step, estimate_size, thinned
from everyway.runner.estimate import Estimate
from everyway.runner.pending import Pending
from everyway.runner.plan import make_uneven_plan, unsplit_header
from everyway.runner.task import batches_under
from everyway.runner.uneven import Estimator, Group, can_be_refined
from everyway.store import parts
from everyway.store.folder import Upload
from everyway.store.manifest import Groups, Header
from everyway.store.origin import build_of

TIMING_SECONDS = 15.0
"""How long a dry run may time the work of a whole job."""
BEAMS = 8
MOST_DOUBT = 0.5
"""Of the size of an uneven tree, as a standard error. Past it, the figure could be several times off."""
FASTER, SLOWER = 1.3, 1.6
"""What a brief timing can't show: a machine's speed drifts, and workers share cores, caches and disks."""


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


class _Trial(NamedTuple):
    """Some prefixes, computed together, or for as long as there was time."""

    seconds: float
    solutions: int
    finished: bool
    nodes: int = 0


class _Timing(NamedTuple):
    """The estimated cost of a dataset, with its range. None stands for what the timed work didn't show."""

    seconds: float | None = None
    low: float | None = None
    high: float | None = None
    solutions: float | None = None
    was_tried: bool = True


def forecasts(job: Sequence[Pending]) -> list[Estimate]:
    """The small datasets come first, and leave the time that they don't need to the large."""
    end, found = time.monotonic() + TIMING_SECONDS, {}
    for done, pending in enumerate(sorted(job, key=lambda pending: pending.sizing.seconds)):
        found[pending] = _estimate(pending, _time(pending, (end - time.monotonic()) / (len(job) - done)))
    return [found[pending] for pending in job]


def _estimate(pending: Pending, timing: _Timing) -> Estimate:
    seconds, model, depth, tasks, prefixes, *_ = pending.sizing
    # Rare solutions are better found by the planner's beam, which goes all the way down.
    solutions = timing.solutions if timing.solutions is not None else model.solutions or None
    if timing.was_tried and timing.seconds is None and can_be_refined(pending.search):  # Its weight lies hidden.
        solutions = None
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
        core_hours=timing.seconds and timing.seconds / 3600 if timing.was_tried else seconds / 3600,
        core_hours_low=timing.low and timing.low / 3600,
        core_hours_high=timing.high and timing.high / 3600,
        worker_bytes=max(pending.search._least_bytes, to_ask_for(pending.search.memory)),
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
        return _Timing(was_tried=False)
    header = unsplit_header(pending.puzzle, pending.request.mode, pending.search)
    if pending.sizing.groups:
        return _time_uneven(pending, header, pending.sizing.groups, end - time.monotonic())
    compute = partial(_compute, pending, header, search)
    width = int(
        np.clip(budget / 400 / search.node_seconds / max(1, search.height), 256, min(1 << 15, 16 * search.beam))
    )
    depth = _depth(search, width, TIMING_SECONDS / width)
    beams = [_beam(search, depth, width, which) for which in range(BEAMS)]
    group, size = _Trial(0, 0, True), 1
    for beam in cycle(beams):
        spent = sum(beam.seconds for beam in beams)
        settled = spent > TIMING_SECONDS / 4 and _error(beams) < 0.03
        if settled or not any(beam.left for beam in beams) or (spent and time.monotonic() > end - budget / 10):
            break
        if len(prefixes := beam.prefixes[beam.tried : beam.tried + size]):
            if not spent:  # Compiling, and tables that a worker keeps, don't count.
                compute([prefixes], time.monotonic() + budget / 4)
            group = compute([prefixes], max(end, time.monotonic() + 0.2))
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
    return _ranged(seconds, error, solutions if solutions or everything else None)


def _time_uneven(pending: Pending, header: Header, groups: list[Group], budget: float) -> _Timing:
    """It gives no figure unless fresh estimates of the whole tree agree with each other, and with the plan's."""
    search, end, wholes = pending.search, time.monotonic() + budget, list[Group]()
    while len(wholes) < 4 or (len(wholes) < 64 and time.monotonic() < end - 0.7 * budget):
        estimator = Estimator(search, seed=1 + len(wholes))
        wholes.append(estimator.whole(estimator.beam_for(budget / 30)))
    sizes, planned = [whole.nodes.item() for whole in wholes], sum(group.nodes.sum() for group in groups)
    plan, trials = make_uneven_plan(header, search, groups, pending.sizing.tasks), list[_Trial]()
    for task in np.random.default_rng(0).permutation(plan.header.tasks)[:BEAMS].tolist():
        if len(trials) < 3 or time.monotonic() < end:
            fresh = pending.puzzle.search(header.mode, **header.settings)  # As each task has.
            trials.append(_compute(pending, header, fresh, plan.of(task), time.monotonic() + budget / 12))
    if not (rates := [one.seconds / one.nodes for one in trials if one.nodes]) or not (planned and mean(sizes)):
        return _Timing()
    doubt = _spread(sizes) + abs(math.log(mean(sizes) / planned)) / 3
    if doubt > MOST_DOUBT:
        return _Timing()
    seconds = mean(sizes) * sum(one.seconds for one in trials) / sum(one.nodes for one in trials)
    solutions = search.output(mean(whole.leaves.item() for whole in wholes)).solutions
    return _ranged(seconds, math.hypot(doubt, _spread(rates) if len(rates) > 1 else 0), solutions or None)


def _ranged(seconds: float, error: float, solutions: float | None) -> _Timing:
    return _Timing(seconds, seconds / FASTER / math.exp(2 * error), seconds * SLOWER * math.exp(3 * error), solutions)


def _spread(values: Sequence[float]) -> float:
    """The standard error of their mean, as a fraction of it."""
    return stdev(values) / math.sqrt(len(values)) / mean(values)


def _compute(pending: Pending, header: Header, search: Search, prefixes: Groups, deadline: float) -> _Trial:
    """Compute some prefixes as a task would, but write no file."""

    def in_time() -> Iterator[Batch]:
        for batch in batches_under(search, prefixes):
            yield batch
            if time.monotonic() > deadline:
                raise _Overran

    began, draft, finished = time.monotonic(), parts.Draft(header, pending.puzzle, 0, prefixes), False
    with suppress(_Overran), open(os.devnull, "wb") as nowhere:
        parts.encode(Upload(pending.dataset, nowhere), draft, in_time(), build_of(header.versions))
        finished = True
    return _Trial(time.monotonic() - began, draft.ledger.counts["solutions"], finished, draft.ledger.counts["nodes"])


def _error(beams: list[_Beam]) -> float:
    found = [beam.total_seconds for beam in beams if beam.has_spoken]
    return _spread(found) if len(found) > 2 and any(found) else math.inf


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
