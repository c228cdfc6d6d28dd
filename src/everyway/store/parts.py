"""One task's part: writing it, and opening it only if it is intact and in its place."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from everyway.core.errors import PuzzleError, ResultError
from everyway.core.protocol.classes import SAMPLED, SURPLUS, disagreements
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.search import Batch, Tally
from everyway.store import sealed, widths
from everyway.store.folder import Damaged, Upload, looking_again
from everyway.store.layout import Dataset
from everyway.store.ledger import Ledger
from everyway.store.manifest import Groups, Header, Receipt, as_lists
from everyway.store.origin import Build, Origin
from everyway.store.releases import todays_description
from everyway.store.spot_check import MOST_HASHES, MOST_HASHES_IN_ALL, Hashes

_OF_A_TASK = [("task", pa.int32()), ("prefixes", pa.list_(pa.list_(pa.uint8())))]
"""The columns of a count, before its subtotal."""


class Part(NamedTuple):
    """What a part's footer says of it."""

    receipt: Receipt
    origin: Origin | None
    """Where it comes from, if it says."""
    hashes: Hashes
    """The least hashes of the rows that its task found, if the puzzle is from outside."""
    seal: str
    size: int
    tally: Tally | None = None
    """What its rows add up to, if they were looked at for that."""


class Draft:
    """A task's part while it is being made. If a receipt is `listed` for it, it must come out as that says."""

    def __init__(
        self, header: Header, puzzle: Puzzle, task: int, prefixes: Groups, listed: Receipt | None = None
    ) -> None:
        self.header, self.puzzle, self.task, self.prefixes, self.listed = header, puzzle, task, prefixes, listed
        self.schema = pa.schema([*_OF_A_TASK, puzzle.subtotal_field]) if header.mode == "count" else puzzle.schema
        self.ledger = Ledger(puzzle, header.mode, min(MOST_HASHES, MOST_HASHES_IN_ALL // header.tasks))
        self.began = time.perf_counter()

    def rows(self, batches: Iterable[Batch]) -> Iterator[pa.RecordBatch]:
        yield from self.ledger.rows_of(batches)
        if self.header.mode == "count":
            prefixes = pa.ListArray.from_arrays([0, sum(map(len, self.prefixes))], as_lists(self.prefixes))
            subtotal = self.ledger.counts[self.puzzle.subtotal_field.name]
            yield pa.record_batch([[self.task], prefixes, [subtotal]], schema=self.schema)

    def receipt(self) -> Receipt:
        ledger = self.ledger
        tally = Tally() if self.header.needs_recount else ledger.tally
        if wrong := disagreements(ledger.counts, tally):
            raise PuzzleError(wrong[0])
        first = SAMPLED if SAMPLED in ledger.counts else self.puzzle.subtotal_field.name
        counts = {first: 0, **ledger.counts, **tally}
        nodes = counts.pop("nodes", 0)
        if counts.get(SURPLUS) == 0:
            del counts[SURPLUS]
        rows = 1 if self.header.mode == "count" else ledger.rows
        receipt = Receipt(self.task, rows, ledger.digest, counts, nodes, round(time.perf_counter() - self.began, 4))
        if self.listed and receipt != self.listed:
            raise ResultError(f"it gives {receipt}, but the manifest says {self.listed}. One of the two is wrong")
        return receipt


def write(dataset: Dataset, draft: Draft, batches: Iterable[Batch], build: Build) -> Part:
    with dataset.publishing(draft.header.part(draft.task)) as upload:
        return encode(upload, draft, batches, build)


def encode(upload: Upload, draft: Draft, batches: Iterable[Batch], build: Build) -> Part:
    @cache
    def description() -> dict[str, Any]:
        hashes = draft.ledger.check.hashes.tobytes() or None
        description: dict[str, Any] = msgspec.to_builtins(
            _Description(draft.header.plan, draft.header.format, draft.receipt(), Origin.here(build), hashes)
        )
        return description

    seal = _write(upload, draft.header, draft.schema, draft.rows(batches), description)
    return _part(description(), seal)._replace(tally=draft.ledger.tally if draft.header.needs_recount else None)


@looking_again
def convert(source: Dataset, theirs: Header, target: Dataset, ours: Header, task: int) -> None:
    """Copy a part into a dataset of another format."""
    with (
        sealed.reading(source, theirs.part(task)) as (parquet, description, _),
        target.publishing(ours.part(task)) as upload,
    ):
        schema = widths.retyped(parquet.schema_arrow, theirs.widened, pa.uint8())
        _write(upload, ours, schema, batches(parquet, theirs), lambda: {**description, "format": ours.format})


def _write(
    upload: Upload, header: Header, schema: pa.Schema, rows: Iterable[pa.RecordBatch], description: Callable[[], Any]
) -> sealed.Seal:
    """Whole classes repeat short patterns, which zstd finds faster and better without a dictionary.

    The least and greatest move or cell of some rows would tell a reader nothing, so those are left out.
    """
    stored, ranged = widths.as_stored(schema, header.widened, header.format), {*schema.names} - {*header.widened}
    return sealed.write(
        upload, stored, rows, description, use_dictionary=header.mode != "all", write_statistics=list(ranged)
    )


class _Description(msgspec.Struct, omit_defaults=True):
    plan: str
    format: int
    receipt: Receipt
    origin: Origin | None = None
    hashes: bytes | None = None


def _part(stored: Mapping[str, Any], seal: sealed.Seal) -> Part:
    description = msgspec.convert(stored, _Description)
    return Part(description.receipt, description.origin, np.frombuffer(description.hashes or b"", np.uint64), *seal)


@contextmanager
def reading(
    dataset: Dataset, header: Header, task: int, expected: Receipt | None = None, check: bool = True
) -> Iterator[tuple[pq.ParquetFile, Part]]:
    file = header.part(task)
    with sealed.reading(dataset, file, check) as (parquet, description, seal):
        try:
            description = todays_description(description)
            is_ours = (description["plan"], description["format"]) == (header.plan, header.format)
            part = _part(description, seal) if is_ours else None
        except (KeyError, TypeError, ValueError, msgspec.ValidationError):
            part = None  # It is no part, or its footer is damaged and was not checked.
        if part is None:
            raise Damaged(f"{dataset}/{file} is damaged, or belongs to another dataset or plan")
        if part.receipt.task != task:
            raise Damaged(f"{dataset}/{file} is a copy of the part of task {part.receipt.task}")
        if expected is not None and part.receipt != expected:
            raise Damaged(f"{dataset}/{file} doesn't hold what the manifest says")
        yield parquet, part


def batches(
    parquet: pq.ParquetFile, header: Header, columns: Sequence[str] | None = None, rows: range | None = None
) -> Iterator[pa.RecordBatch]:
    """A part's rows, or those of a range: in bounded batches, in one thread, and in the puzzle's types."""
    size, wanted = max(1 << 14, (1 << 21) // len(parquet.schema_arrow)), rows or range(parquet.metadata.num_rows)
    sizes = (parquet.metadata.row_group(group).num_rows for group in range(parquet.num_row_groups))
    for group, (at, end) in enumerate(pairwise(accumulate(sizes, initial=0))):
        for batch in parquet.iter_batches(size, [group], columns, use_threads=False) if end > wanted.start else ():
            if at >= wanted.stop:
                return
            some, at = batch[max(0, wanted.start - at) : wanted.stop - at], at + len(batch)
            if len(some):
                yield some.cast(widths.retyped(some.schema, header.widened, pa.uint8()))
