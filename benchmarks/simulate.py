"""Estimates for ring 28: time a sample of its sets of angles, and play its plan on clusters that aren't here."""

import heapq
import math
import random
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import mean

from benchmarks.measure import Bench, Line, cpu
from everyway.cli.jobfile import read_job
from everyway.core.text.words import duration
from everyway.runner import starting, task
from everyway.runner.cluster import Cluster
from everyway.runner.dispatch import dispatch
from everyway.runner.keys import Key
from everyway.runner.preflight import Needs
from everyway.runner.request import Split
from everyway.store.markers import Markers

JOB = Path(__file__).parent.parent / "jobs" / "ring-28.toml"
SAMPLE, SETS = 12, 2
"""So many tasks are timed, each on so many of its sets."""


def makespan(seconds: Sequence[float], workers: int, overhead: float) -> float:
    """The scheduler hands out one task at a time, to the first free worker, who waits while it does."""
    free, scheduler = [0.0] * workers, 0.0
    for length in seconds:
        scheduler = max(scheduler, free[0]) + overhead
        heapq.heapreplace(free, scheduler + length)
    return max(free)


def ring_28(bench: Bench) -> Iterator[Line]:
    request, _ = read_job(JOB, Split())  # The count by halves. That by signs has tasks of all but equal cost.
    opened, chance = bench.begun(request), random.Random(0)
    plan = opened.plan
    header, times = plan.header, []
    with Markers() as markers:
        marker = markers.place(opened.dataset)
        for number in chance.sample(range(header.tasks), 1 + SAMPLE):
            some = plan.of(number)[chance.sample(range(len(plan.of(number))), SETS)]
            times.append(cpu(partial(task.recompute, opened, number, some))[1] / SETS)

        # The overhead is the CPU time of this process, which holds both driver and scheduler, for calls that carry
        # what a task carries and do nothing. The worker's many threads make the window a large cluster's.
        def nothing(number: int) -> "partial[int]":
            return partial(len, (opened.dataset, marker, header.plan, plan.of(number)))

        with ExitStack() as closing:
            key = Key.new()
            scheduler = starting.scheduler_spec(key, starting.LOOPBACK)
            client = starting.start(closing, key, scheduler, starting.worker_threads(key, 100))
            began = time.process_time()
            calls = dispatch(
                Cluster(client=client), range(header.tasks), nothing, Needs(opened.dataset, marker), "calls", math.inf
            )
            done = len(list(calls))
            overhead = (time.process_time() - began) / done
    # The first task also builds tables that a worker keeps, and each worker is charged for that below.
    each, set_up = times[1:], max(0.0, times[0] - mean(times[1:])) * SETS
    seconds = [chance.choice(each) * len(plan.of(number)) for number in range(header.tasks)]
    yield Line("Driver and scheduler, for one task", f"{overhead * 1000:.1f} ms")
    for workers in (10, 100, 1000):
        span = set_up + makespan(seconds, workers, overhead)
        busy = sum(seconds) / workers / span
        yield Line(f"… simulated on {workers:,} workers", f"{duration(span)}, {busy:.0%} busy")
