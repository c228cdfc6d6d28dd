"""One task's part: writing it, and opening it only if it is intact and in its place."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from everyway.core.errors import ResultError
from everyway.core.protocol.classes import SAMPLED, SURPLUS
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.search import Batch
from everyway.core.protocol.tree import Rows
from everyway.store import sealed
from everyway.store.folder import Damaged, Upload
from everyway.store.layout import Dataset
from everyway.store.ledger import Ledger
from everyway.store.manifest import Header, Receipt, as_lists
from everyway.store.origin import Build, Origin

_OF_A_TASK = [("task", pa.int32()), ("prefixes", pa.list_(pa.list_(pa.uint8())))]
"""The columns of a count, before its subtotal."""


class Part(NamedTuple):
    """What a part's footer says of it."""

    receipt: Receipt
    origin: Origin | None
    """Where it comes from. It is None if commit 7284739 or an earlier one wrote it."""
    seal: str
    size: int


class Draft:
    """A task's part while it is being made."""

    def __init__(self, header: Header, puzzle: Puzzle, task: int, prefixes: Rows) -> None:
        self.header, self.puzzle, self.task, self.prefixes = header, puzzle, task, prefixes
        self.schema = pa.schema([*_OF_A_TASK, puzzle.subtotal_field]) if header.mode == "count" else puzzle.schema
        # A row that is no solution may speak of other tasks too, so such rows are counted only over a whole dataset.
        self.ledger = Ledger(puzzle, header.mode, puzzle.count_rows if "orbit_size" in self.schema.names else None)
        self.began = time.perf_counter()

    def rows(self, batches: Iterable[Batch]) -> Iterator[pa.RecordBatch]:
        yield from self.ledger.rows_of(batches)
        if self.header.mode == "count":
            prefixes = pa.ListArray.from_arrays([0, len(self.prefixes)], as_lists(self.prefixes))
            subtotal = self.ledger.counts[self.puzzle.subtotal_field.name]
            yield pa.record_batch([[self.task], prefixes, [subtotal]], schema=self.schema)

    def receipt(self) -> Receipt:
        ledger = self.ledger
        if wrong := ledger.disagreements:
            raise ResultError(wrong[0])
        first = SAMPLED if SAMPLED in ledger.counts else self.puzzle.subtotal_field.name
        counts = {first: 0, **ledger.counts, **ledger.tally}
        nodes = counts.pop("nodes", 0)
        if counts.get(SURPLUS) == 0:
            del counts[SURPLUS]
        rows = 1 if self.header.mode == "count" else ledger.rows
        return Receipt(self.task, rows, ledger.digest, counts, nodes, round(time.perf_counter() - self.began, 4))


def write(dataset: Dataset, draft: Draft, batches: Iterable[Batch], build: Build) -> Part:
    with dataset.publishing(draft.header.part(draft.task)) as upload:
        return encode(upload, draft, batches, build)


def encode(upload: Upload, draft: Draft, batches: Iterable[Batch], build: Build) -> Part:
    @cache
    def note() -> dict[str, Any]:
        return {"plan": draft.header.plan, "receipt": asdict(draft.receipt()), "origin": asdict(Origin.here(build))}

    # Whole classes repeat short patterns, which zstd finds faster and better in plain bytes.
    seal = sealed.write(upload, draft.schema, draft.rows(batches), note, dictionary=draft.header.mode != "all")
    return _part(note(), seal)


def _part(note: Mapping[str, Any], seal: sealed.Seal) -> Part:
    return Part(Receipt(**note["receipt"]), Origin(**note["origin"]) if "origin" in note else None, *seal)


@contextmanager
def opened(
    dataset: Dataset, header: Header, task: int, expected: Receipt | None = None, check: bool = True
) -> Iterator[tuple[pq.ParquetFile, Part]]:
    file = header.part(task)
    with sealed.opened(dataset, file, check) as (parquet, note, seal):
        try:
            part = _part(note, seal) if note["plan"] == header.plan else None
        except (KeyError, TypeError, ValueError):  # It is no part, or its footer is damaged and was not checked.
            part = None
        if part is None:
            raise Damaged(f"{dataset}/{file} is damaged, or belongs to another dataset or plan")
        if part.receipt.task != task:
            raise Damaged(f"{dataset}/{file} is a copy of the part of task {part.receipt.task}")
        if expected is not None and part.receipt != expected:
            raise Damaged(f"{dataset}/{file} doesn't hold what the manifest says")
        yield parquet, part


def batches(parquet: pq.ParquetFile, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
    """A part's rows in bounded batches, in one thread."""
    size = max(1 << 14, (1 << 22) // len(parquet.schema_arrow))
    for group in range(parquet.num_row_groups):
        yield from parquet.iter_batches(size, [group], columns, use_threads=False)
