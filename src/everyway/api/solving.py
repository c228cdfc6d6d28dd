"""`solve` and `run`: a puzzle's solutions in this process, or through Dask into a store."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal, overload

import pandas as pd
import pyarrow as pa
from rich.filesize import decimal

from everyway.cluster.reaching import Cluster
from everyway.core import memory
from everyway.core.errors import InputError, ResultError
from everyway.core.protocol.classes import differences, figures_and_faults
from everyway.core.protocol.puzzle import Puzzle, known_values
from everyway.core.protocol.search import Mode
from everyway.core.protocol.summary import Summary
from everyway.core.protocol.tree import ROOT
from everyway.core.text.words import say
from everyway.runner.estimate import Estimate
from everyway.runner.forecast import forecasts
from everyway.runner.job import run_job
from everyway.runner.request import Job, Request, Split, Wanted, seconds_in
from everyway.runner.resume_or_redo import Refused, prepare
from everyway.runner.shortage import shortage, too_long
from everyway.runner.uneven import Estimator, can_be_refined
from everyway.store.layout import DEFAULT_OUT, Location, Store
from everyway.store.ledger import Ledger
from everyway.store.shards import Shard
from everyway.store.spot_check import MOST_HASHES, repeats
from everyway.store.verdict import refusal
from everyway.store.widths import wide

if TYPE_CHECKING:
    from distributed import Client


def solve(puzzle: Puzzle, *, classes: bool = False, limit: int | None = None) -> pd.DataFrame:
    """Every solution, or one of each class, in lexicographic order. No cluster, and no files.

    With `limit`, it stops at the first so many rows that it finds, which need not be the least.
    """
    _require_a_puzzle(puzzle)
    puzzle = puzzle._as_it_is_now()
    mode: Mode = "classes" if classes else "all"
    if limit is None:
        return _all(puzzle, mode)
    if isinstance(limit, bool) or not isinstance(limit, Integral) or limit < 0:
        raise InputError(f"limit must be a whole number, 0 or more, not {limit!r}.")
    batches, left, ledger = [], limit, Ledger(puzzle, mode, MOST_HASHES)
    for rows in ledger.rows_of(puzzle.first_batches(mode, limit) if limit else []):
        batches.append(rows[:left])
        if not (left := left - len(batches[-1])):
            break
    ledger.check.settle()
    return _frame(ledger, batches)


def _require_a_puzzle(given: object) -> None:
    if not isinstance(given, Puzzle):
        example = f"Snake.parse({given[:70]!r})" if isinstance(given, str) else 'Roulette(12) or Snake.parse("kev")'
        raise InputError(f"{repr(given)[:70]} is not a puzzle; give one such as {example}.")


def _frame(ledger: Ledger, batches: list[pa.RecordBatch], faults: Sequence[str] = ()) -> pd.DataFrame:
    puzzle = ledger.puzzle
    if wrong := [*repeats({0: ledger.check.hashes}), *faults]:
        raise ResultError(f"{puzzle.name} is wrong: {wrong[0]}.")
    table = pa.Table.from_batches(batches, puzzle.schema).combine_chunks()
    frame: pd.DataFrame = wide(table.sort_by([(column, "ascending") for column in puzzle.key])).to_pandas()
    frame.attrs.update(puzzle.labels)
    return frame


def _all(puzzle: Puzzle, mode: Mode) -> pd.DataFrame:
    search, schema = puzzle.search(mode), puzzle.schema
    seconds, leaves = search.estimate(ROOT)
    if can_be_refined(search) and search.root().size:
        whole = Estimator(search).whole()
        seconds, leaves = whole.seconds(search), float(whole.leaves[0])
    size = 11 * search.output(leaves).rows * len(schema) + search.memory  # three copies as bytes, and two as int32
    if size > memory.available():
        raise InputError(f"solving {puzzle.name} here needs about {decimal(int(size))} of memory; use run() instead.")
    if why := too_long(puzzle, float(seconds.sum())):
        raise InputError(why)
    ledger = Ledger(puzzle, mode, MOST_HASHES)
    batches = list(ledger.rows_of(search.batches(ROOT)))
    figures, faults = figures_and_faults(puzzle, ledger.counts, ledger.tally)
    return _frame(ledger, batches, faults + differences(figures, known_values(puzzle)))


@overload
def run(puzzle: Puzzle, out: Location = ..., *, dry_run: Literal[True], **options: Any) -> Estimate: ...
@overload
def run(puzzle: Puzzle, out: Location = ..., *, dry_run: Literal[False] = ..., **options: Any) -> Summary: ...
def run(  # type: ignore[misc]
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
    serve: str | os.PathLike[str] | None = None,
    interface: str | None = None,
    port: int | None = None,
    dashboard: bool = False,
    storage_options: Mapping[str, Any] | None = None,
    shard: str | tuple[int, int] | None = None,
    time_limit: str | float | timedelta | None = None,
    again: bool = False,
    resume: bool = False,
    dry_run: bool = False,
) -> Summary | Estimate:
    """Compute a dataset under `out`, or finish one that was begun. The options are those of the command.

    Raises `InputError` before any work if the request is wrong, and `ResultError` if the run fails or its result
    is known to be wrong. If `shard` or `time_limit` leaves work, the summary is not `complete`, and has no counts.
    With `dry_run` the result is an `Estimate`. The stored work of a puzzle of your own is used only with `resume`.
    """
    _require_a_puzzle(puzzle)
    request = Request(puzzle, Wanted(name, count, classes), Split(depth, tasks))
    store, seconds = Store.at(out, storage_options), seconds_in(time_limit)
    cluster = Cluster(workers, scheduler, scheduler_file, serve, interface, port, dashboard, client, seconds)
    job = Job([request], store, Shard.parse(shard), again, resume, is_in_python=True)
    if dry_run:
        return estimates(job, cluster)[0]
    with cluster:
        (summary,) = run_job(job, cluster)
    if summary.verdict == "differs":
        raise ResultError(refusal(summary, job.afresh))
    if summary.state == "damaged":
        raise ResultError("\n".join(summary.problems[:10]))
    return summary


def estimates(job: Job, cluster: Cluster) -> list[Estimate]:
    """A dry run uses no stored result, so it needs no word from the user on those."""
    try:
        datasets = prepare(job := job.with_copies())
    except Refused:
        datasets = prepare(replace(job, resume=True))
    if problem := shortage(datasets, job, cluster):
        say(f"A real run would be refused: {problem}")
    return forecasts(datasets)
