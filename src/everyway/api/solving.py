"""`solve` and `run`: a puzzle's solutions in this process, or through Dask into a store."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd
import psutil
import pyarrow as pa
from rich.filesize import decimal

from everyway.core.errors import InputError, ResultError
from everyway.core.puzzle import Puzzle
from everyway.core.summary import Summary
from everyway.core.tree import ROOT
from everyway.runner.cluster import Cluster
from everyway.runner.job import run_job
from everyway.runner.request import Request, Split, Storing
from everyway.store.layout import DEFAULT_OUT, Location, Store

if TYPE_CHECKING:
    from distributed import Client


def solve(puzzle: Puzzle, *, classes: bool = False) -> pd.DataFrame:
    """Every solution, or one of each class, in lexicographic order. No cluster, and no files."""
    search = puzzle.search("classes" if classes else "all")
    size = 3 * search.output(search.estimate(ROOT)[1]).rows * len(puzzle.schema)  # sorting copies it twice
    if size > psutil.virtual_memory().available:
        raise InputError(f"solving {puzzle.name} here needs about {decimal(int(size))} of memory; use run() instead.")
    schema = puzzle.schema
    batches = [pa.record_batch(list(batch.columns), schema=schema) for batch in search.batches(ROOT) if batch.columns]
    table = pa.Table.from_batches(batches, schema).combine_chunks()
    frame: pd.DataFrame = table.sort_by([(column, "ascending") for column in puzzle.key]).to_pandas()
    frame.attrs.update(puzzle.labels)
    return frame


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
) -> Summary:
    """Compute a dataset under `out`, or finish one that was begun. The options are those of the command.

    Raises `InputError` before any work if the request is wrong, and `ResultError` if the dataset is left
    incomplete or its count differs from a known one.
    """
    request = Request(puzzle, Storing(name, count, classes), Split(depth, tasks))
    with Cluster(workers, scheduler, scheduler_file, client) as cluster:
        (summary,) = run_job([request], Store.at(out, storage_options), cluster)
    if summary.verdict == "differs":
        raise ResultError(f"{summary.path} differs: {'; '.join(summary.problems)}.")
    return summary
