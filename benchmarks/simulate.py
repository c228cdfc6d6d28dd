"""Estimates for ring 28: time some tasks of its count by signs, and play its plan on clusters that aren't here."""

import heapq
import math
import random
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.measure import Bench, Line
from everyway.cli.jobfile import read_job
from everyway.core.text.words import duration
from everyway.runner import starting, task
from everyway.runner.cluster import Cluster
from everyway.runner.dispatch import results
from everyway.runner.keys import Key
from everyway.runner.preflight import Needs
from everyway.runner.request import Split
from everyway.store.markers import Markers

JOB = Path(__file__).parent.parent / "jobs" / "ring-28.toml"
SAMPLE = 8
"""So many tasks are timed, by two workers at once, since cores compete for memory."""


def makespan(seconds: Sequence[float], workers: int, overhead: float) -> float:
    """The scheduler hands out one task at a time, to the first free worker, who waits while it does."""
    free, scheduler = [0.0] * workers, 0.0
    for length in seconds:
        scheduler = max(scheduler, free[0]) + overhead
        heapq.heapreplace(free, scheduler + length)
    return max(free)


def ring_28(bench: Bench) -> Iterator[Line]:
    _, request = read_job(JOB, Split())
    opened, chance = bench.begun(request), random.Random(0)
    plan, header = opened.plan, opened.header
    with Markers() as markers:
        marker = markers.place(opened.dataset)
        with Cluster(workers=2) as two:
            sample, needs = chance.sample(range(header.tasks), SAMPLE), Needs(opened.dataset, marker)
            redone = [partial(task.recompute, opened, at, plan.of(at)) for at in sample]
            times = [receipt.seconds for receipt in results(two, redone, needs, "tasks", math.inf)]

        # The overhead is the CPU time of this process, which holds both driver and scheduler, for calls that carry
        # what a task carries and do nothing. The worker's many threads make the window a large cluster's.
        calls = [partial(len, (opened.dataset, marker, header.plan, plan.of(at))) for at in range(header.tasks)]
        with ExitStack() as closing:
            key = Key.new()
            scheduler = starting.scheduler_spec(key, starting.LOOPBACK)
            client = starting.start(closing, key, scheduler, starting.worker_threads(key, 100))
            began = time.process_time()
            done = len(list(results(Cluster(client=client), calls, needs, "calls", math.inf)))
            overhead = (time.process_time() - began) / done
    seconds = [chance.choice(times) for _ in range(header.tasks)]
    yield Line("A task of ring 28 by signs", f"{min(times):.0f} to {max(times):.0f} s, of {header.tasks:,} tasks")
    yield Line("Driver and scheduler, for one task", f"{overhead * 1000:.1f} ms")
    for workers in (2, 100, 1000):
        span = makespan(seconds, workers, overhead)
        busy = sum(seconds) / workers / span
        yield Line(f"… simulated on {workers:,} workers", f"{duration(span)}, {busy:.0%} busy")
