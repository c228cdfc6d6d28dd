"""A job from start to end. Read this first, to follow a run:

puzzle ──split──▶ prefixes ──pack──▶ tasks ──Dask──▶ Parquet parts ──add up──▶ manifest ──▶ verdict
       pending.py, plan.py                  execute.py, task.py      completing.py      store/verdict.py
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from everyway.cluster.reaching import Cluster
from everyway.core.errors import InputError
from everyway.core.protocol.summary import Summary
from everyway.core.text.words import duration, say
from everyway.runner.completing import DatasetError
from everyway.runner.execute import execute
from everyway.runner.request import Job, Request
from everyway.runner.resume_or_redo import Refused, prepare, wait_until_alone
from everyway.runner.shortage import shortage
from everyway.store.folder import StorageError
from everyway.store.layout import Store
from everyway.store.markers import Markers, is_begun, keep_options, sweep
from everyway.store.opened import Opened
from everyway.store.peers import Peers
from everyway.store.verdict import summarise

AHEAD = 100
"""Under a time limit, datasets are begun so many at a time. Beginning all of a large job could take the whole limit."""


def run_job(job: Job, cluster: Cluster) -> Iterator[Summary]:
    """Run the job, and yield each dataset as it is left: complete, or waiting for other shards or for more time.

    One whose tasks fail doesn't stop the rest; the error comes last.
    """
    job, failures, peers = job.with_copies(), [], None
    with Markers(cluster.crew) as markers:
        for opened, seconds in _in_turn(job, cluster, markers):
            try:
                computed = execute(opened, job, cluster, markers, seconds)
            except DatasetError as error:
                failures.append(str(error))
                continue
            peers = peers or Peers(job.store)
            if opened.complete:
                sweep(opened.dataset)
                peers.add(opened)
            yield replace(summarise(opened, peers), tasks_reused=len(opened.done) - computed)
    if failures:
        raise DatasetError("\n".join(failures))


def _in_turn(job: Job, cluster: Cluster, markers: Markers) -> Iterator[tuple[Opened, float]]:
    """The next datasets are begun before these are finished, so that a job that is stopped never looks complete."""
    if not cluster.is_timed or len(job.requests) <= AHEAD or job.again:
        yield from _begin(job, cluster, markers)
        return
    requests, begun = _undone_first(job.requests, job.store), list[tuple[Opened, float]]()
    for first in range(0, len(requests), AHEAD):
        if begun and cluster.is_late():
            say(f"There was no time for {len(requests) - first:,} datasets of the job. {_advice(requests[first], job)}")
            break
        try:
            begun, due = _begin(replace(job, requests=requests[first : first + AHEAD]), cluster, markers), begun
        except Refused:
            prepare(job)  # The refusal must list all that `--again` would redo.
            raise
        yield from due
    yield from begun


def _undone_first(requests: Sequence[Request], store: Store) -> list[Request]:
    """Unfinished datasets come in random order, since those at the front may be waiting for other shards."""
    there = store.entries()

    def rank(request: Request) -> float:
        return 0 if request.name not in there else 1 + random.random() if is_begun(store.dataset(request.name)) else 2

    return sorted(requests, key=rank)


def _advice(next_in_turn: Request, job: Job) -> str:
    dataset = job.store.dataset(next_in_turn.name)
    if not dataset.entries() or is_begun(dataset):
        return "They come first in the next run."
    return "Earlier runs completed those, so `everyway report` can check them and write the report."


def _begin(job: Job, cluster: Cluster, markers: Markers) -> list[tuple[Opened, float]]:
    """Refuse what can be refused, and then store every plan. Each dataset comes with the estimate for them all."""
    pending = prepare(job)
    try:
        if problem := shortage(pending, job, cluster):
            raise InputError(problem)
        for one in pending:
            if one.opened is None and one.sizing.seconds > 5:
                say(f"{one.dataset.name}: an estimated {duration(one.sizing.seconds)} on one core.")
            one.plan  # noqa: B018 (planning may fail, and nothing must be removed then)
        wait_until_alone(pending, job, cluster, markers)
        seconds = sum(one.sizing.seconds for one in pending if one.left)
        datasets = [one.begin(markers) for one in pending]
        for opened in (opened for opened in datasets if opened.manifest.receipts is None):
            markers.place(opened.dataset, queued=True)  # This proves that it can be written to, and shows it as queued.
            keep_options(opened.dataset, job.typed)
    except StorageError as error:
        raise InputError(str(error)) from error
    return [(opened, seconds) for opened in datasets]
