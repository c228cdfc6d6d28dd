"""`solve` and `run`: a puzzle's solutions in this process, or through Dask into a store."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from numbers import Integral
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa
from rich.filesize import decimal

from everyway.audit.recount import recount
from everyway.core import memory
from everyway.core.errors import InputError, ResultError
from everyway.core.protocol.classes import imbalance
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.search import Mode
from everyway.core.protocol.summary import Summary
from everyway.core.protocol.tree import ROOT
from everyway.core.text.words import say
from everyway.runner.cluster import Cluster, OutOfTime
from everyway.runner.forecast import forecasts
from everyway.runner.job import run_job
from everyway.runner.prepare import prepare, shortage, too_long
from everyway.runner.request import Request, Split, Storing, seconds_in
from everyway.store.layout import DEFAULT_OUT, Location, Store
from everyway.store.ledger import Ledger
from everyway.store.shards import Shard

if TYPE_CHECKING:
    from distributed import Client


def solve(puzzle: Puzzle, *, classes: bool = False, limit: int | None = None) -> pd.DataFrame:
    """Every solution, or one of each class, in lexicographic order. No cluster, and no files.

    With `limit`, it stops at the first so many rows that it finds, which need not be the least.
    """
    mode: Mode = "classes" if classes else "all"
    if limit is None:
        return _all(puzzle, mode)
    if isinstance(limit, bool) or not isinstance(limit, Integral) or limit < 0:
        raise InputError(f"limit must be a whole number, 0 or more, not {limit!r}.")
    batches, left = [], limit
    for rows in Ledger(puzzle, mode, None).rows_of(puzzle.first_batches(mode, limit) if limit else []):
        batches.append(rows[:left])
        if not (left := left - len(batches[-1])):
            break
    return _frame(puzzle, batches)


def _frame(puzzle: Puzzle, batches: list[pa.RecordBatch]) -> pd.DataFrame:
    table = pa.Table.from_batches(batches, puzzle.schema).combine_chunks()
    frame: pd.DataFrame = table.sort_by([(column, "ascending") for column in puzzle.key]).to_pandas()
    frame.attrs.update(puzzle.labels)
    return frame


def _all(puzzle: Puzzle, mode: Mode) -> pd.DataFrame:
    search, schema = puzzle.search(mode), puzzle.schema
    seconds, leaves = search.estimate(ROOT)
    size = 3 * search.output(leaves).rows * len(schema) + search.memory  # sorting copies the rows twice
    if size > memory.available():
        raise InputError(f"solving {puzzle.name} here needs about {decimal(int(size))} of memory; use run() instead.")
    if refusal := too_long(puzzle, float(seconds.sum())):
        raise InputError(refusal)
    ledger = Ledger(puzzle, mode, puzzle.count_rows if "orbit_size" in schema.names else puzzle.tally)
    batches = list(ledger.rows_of(search.batches(ROOT)))
    if wrong := ledger.disagreements + imbalance(ledger.counts):
        raise ResultError(f"{puzzle.name} is wrong: {wrong[0]}.")
    return _frame(puzzle, batches)


def run(
    puzzle: Puzzle,
    out: Location = DEFAULT_OUT,
    *,
    name: str | None = None,
    count: bool = False,
    classes: bool = False,
    depth: int | None = None,
    tasks: int | None = None,
    client: Client | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    scheduler_file: str | os.PathLike[str] | None = None,
    storage_options: Mapping[str, Any] | None = None,
    shard: str | tuple[int, int] | None = None,
    time_limit: str | float | timedelta | None = None,
    dry_run: bool = False,
) -> Summary:
    """Compute a dataset under `out`, or finish one that was begun. The options are those of the command.

    Raises `InputError` before any work if the request is wrong, and `ResultError` if the run fails or its count
    differs from a known one. If `shard` or `time_limit` leaves work, the summary is not `complete`, and has no counts.
    With `dry_run` it holds estimates.
    """
    requests = [Request(puzzle, Storing(name, count, classes), Split(depth, tasks))]
    with Cluster(workers, scheduler, scheduler_file, client, seconds_in(time_limit)) as cluster:
        (summary,) = (estimates if dry_run else results)(
            requests, Store.at(out, storage_options), cluster, Shard.parse(shard)
        )
    if summary.verdict == "differs":
        raise ResultError(f"{summary.path} differs: {'; '.join(summary.problems)}.")
    return summary


def results(
    requests: Sequence[Request], store: Store, cluster: Cluster, shard: Shard, typed: Sequence[str] = ()
) -> Iterator[Summary]:
    """`run_job`, with every count held against the rows.

    A task does that for solutions. Rows of another kind may speak of other tasks too, so they are recounted whole.
    """
    puzzles = {request.name: request.puzzle for request in requests if request.mode != "count"}
    for summary in run_job(requests, store, cluster, shard, typed):
        puzzle = puzzles.get(summary.name)
        if summary.complete and puzzle and "orbit_size" not in puzzle.schema.names:
            with suppress(OutOfTime):
                recounted = recount(store.dataset(summary.name), cluster, puzzle).summary
                summary = replace(recounted, tasks_reused=summary.tasks_reused)
        yield summary


def estimates(requests: Sequence[Request], store: Store, cluster: Cluster, shard: Shard) -> list[Summary]:
    job = prepare(requests, store)
    if problem := shortage(job, store, cluster, shard):
        say(f"A real run would be refused: {problem}")
    return forecasts(job)
