"""One task's part: writing it, and opening it only if it is intact and in its place."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from everyway.core.classes import SAMPLED, SURPLUS, classified, disagreements
from everyway.core.errors import ResultError
from everyway.core.puzzle import Puzzle
from everyway.core.search import Batch, Tally
from everyway.core.tree import Rows
from everyway.store import digest, sealed
from everyway.store.folder import Damaged, Upload
from everyway.store.layout import Dataset
from everyway.store.manifest import Header, Receipt, as_lists
from everyway.store.origin import Build, Origin

_OF_A_TASK = [("task", pa.int32()), ("prefixes", pa.list_(pa.list_(pa.uint8())))]
"""The columns of a count, before its subtotal."""


class Part(NamedTuple):
    """What a part's footer says of it."""

    receipt: Receipt
    origin: Origin | None
    """None if commit 7284739 or an earlier one wrote it."""
    seal: str
    size: int


class Ledger:
    """Turns a search's batches into the rows of a part, and keeps the account for its receipt."""

    def __init__(self, header: Header, puzzle: Puzzle, task: int, prefixes: Rows) -> None:
        self.header, self.task, self.prefixes = header, task, prefixes
        self.schema = pa.schema([*_OF_A_TASK, puzzle.subtotal_field]) if header.mode == "count" else puzzle.schema
        self.puzzle, self.in_rows = puzzle, Tally()
        self.counts, self.size, self.digest = Counter[str](), 0, 0
        self.began = time.perf_counter()

    def rows(self, batches: Iterable[Batch]) -> Iterator[pa.RecordBatch]:
        self._count(pa.RecordBatch.from_pylist([], self.schema))
        for batch in classified(self.puzzle, self.header.mode, batches):
            self.counts.update({name: int(count) for name, count in batch.counts.items()})
            if batch.columns and self.header.mode != "count":
                rows = pa.record_batch(list(batch.columns), schema=self.schema)
                self.size += len(rows)
                self.digest += digest.total(digest.row_bytes(rows, self.header.columns))
                self._count(rows)
                yield rows
        if self.header.mode == "count":
            self.size = 1
            prefixes = pa.ListArray.from_arrays([0, len(self.prefixes)], as_lists(self.prefixes))
            subtotal = self.counts[self.puzzle.subtotal_field.name]
            yield pa.record_batch([[self.task], prefixes, [subtotal]], schema=self.schema)

    def _count(self, rows: pa.RecordBatch) -> None:
        if "orbit_size" in self.schema.names:
            self.in_rows.update(self.puzzle.count_rows(rows.to_pandas(split_blocks=True), self.header.mode))

    def receipt(self) -> Receipt:
        if wrong := disagreements(self.counts, self.in_rows):
            raise ResultError(wrong[0])
        first = SAMPLED if SAMPLED in self.counts else self.puzzle.subtotal_field.name
        counts = {first: 0, **self.counts, **self.in_rows}
        nodes = counts.pop("nodes", 0)
        if counts.get(SURPLUS) == 0:
            del counts[SURPLUS]
        spelt = None if self.header.mode == "count" else digest.spell(self.digest)
        return Receipt(self.task, self.size, spelt, counts, nodes, round(time.perf_counter() - self.began, 4))


def write(dataset: Dataset, ledger: Ledger, batches: Iterable[Batch], build: Build) -> Part:
    with dataset.publishing(ledger.header.part(ledger.task)) as upload:
        return encode(upload, ledger, batches, build)


def encode(upload: Upload, ledger: Ledger, batches: Iterable[Batch], build: Build) -> Part:
    @cache
    def note() -> dict[str, Any]:
        return {"plan": ledger.header.plan, "receipt": asdict(ledger.receipt()), "origin": asdict(Origin.here(build))}

    # Whole classes repeat short patterns, which zstd finds faster and better in plain bytes.
    seal = sealed.write(upload, ledger.schema, ledger.rows(batches), note, dictionary=ledger.header.mode != "all")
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
