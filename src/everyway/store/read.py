"""Read a dataset's rows, but only if it is complete and each part read is intact."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from everyway.errors import InputError, ResultError
from everyway.search import Known, Mode, Puzzle, Search
from everyway.store import digest, parts
from everyway.store.layout import Damaged, Dataset
from everyway.store.manifest import Header, Manifest, Receipt, Totals

Filters = Sequence[tuple[str, str, Any]] | Sequence[Sequence[tuple[str, str, Any]]]
MEND = "Run the job's command again to finish or mend it."
_SORTABLE_BYTES = 1 << 26


@dataclass(frozen=True)
class Foreign(Puzzle):
    """Stands in for a puzzle whose code is not installed, with what its manifest says."""

    header: Header

    @property
    def name(self) -> str:
        return str(self.header.puzzle["kind"])

    @property
    def columns(self) -> list[str]:
        return self.header.columns

    def known(self) -> dict[str, Known]:
        return {figure: Known(*known) for figure, known in self.header.known.items()}

    def search(self, mode: Mode, **method: Any) -> Search:
        raise self._not_installed()

    def legal(self, frame: pd.DataFrame) -> NDArray[np.bool_]:
        raise self._not_installed()

    def _not_installed(self) -> ResultError:
        return ResultError(f"the rules of {self.name!r} are not installed, so its rows can't be checked")


def puzzle_of(header: Header) -> Puzzle:
    """Only installed code is ever loaded: a manifest names a kind, never a module."""
    kind = header.puzzle["kind"]
    if kind not in Puzzle.kinds:
        for plugin in entry_points(group="everyway.puzzles", name=kind):
            plugin.load()
    return Puzzle.kinds[kind](**header.puzzle["options"]) if kind in Puzzle.kinds else Foreign(header)


def shortcomings(dataset: Dataset, manifest: Manifest) -> list[str]:
    """What a listing of the folder shows to be wrong."""
    header = manifest.header
    present, strays = dataset.inventory(header.table, header.tasks)
    if manifest.receipts is None:
        return [f"{dataset} is incomplete: {len(present):,} of {header.tasks:,} tasks are done", *strays]
    return [f"{dataset}/{header.part(task)} is missing" for task in range(header.tasks) if task not in present] + strays


class Complete(NamedTuple):
    """A dataset whose manifest is complete, and whose parts are all there."""

    dataset: Dataset
    header: Header
    receipts: list[Receipt]

    @classmethod
    def open(cls, dataset: Dataset) -> "Complete":
        manifest = Manifest.read(dataset)
        if problems := shortcomings(dataset, manifest):
            raise Damaged("\n".join([*problems[:10], MEND]))
        return cls(dataset, manifest.header, manifest.receipts or [])

    @property
    def rows(self) -> int:
        return Totals.of(self.receipts).rows

    @property
    def schema(self) -> pa.Schema:
        with parts.opened(self.dataset, self.header, 0) as (parquet, _):
            return parquet.schema_arrow.remove_metadata()

    def batches(self, columns: Sequence[str] | None = None, filters: Filters | None = None) -> Iterator[pa.RecordBatch]:
        for receipt in self.receipts:
            yield from part_batches(self.dataset, self.header, receipt, columns, filters)

    def row(self, number: int) -> pd.DataFrame:
        """The row that is `number` in lexicographic order, found in bounded memory.

        Each pass counts the rows by their next two bytes, among those that begin as the wanted one does.
        """
        rows, key = self.rows, puzzle_of(self.header).key
        if not -rows <= number < rows:
            has = f"rows 0 to {rows - 1:,}" if rows else "no rows"
            raise InputError(f"{self.dataset.name} has {has}, so there is no row {number}.")
        number %= rows
        start = np.empty((0, 1), np.uint8)

        def beginning_so() -> Iterator[tuple[pa.RecordBatch, NDArray[np.uint8]]]:
            for batch in self.batches():
                values = digest.row_bytes(batch, key)
                chosen = (values[: len(start)] == start).all(axis=0)
                yield batch.filter(chosen), values.compress(chosen, axis=1)

        while rows * len(self.header.columns) * 16 > _SORTABLE_BYTES:
            counts = np.zeros(1 << 16, np.int64)
            for _, values in beginning_so():
                pair = np.pad(values[len(start) :][:2], ((0, 1), (0, 0))).astype(np.uint16)
                counts += np.bincount(pair[0] << 8 | pair[1], minlength=1 << 16)
            chosen = int(np.searchsorted(np.cumsum(counts), number, side="right"))
            number, rows = number - int(counts[:chosen].sum()), int(counts[chosen])
            start = np.vstack([start, np.array([[chosen >> 8], [chosen & 255]], np.uint8)])[: len(values)]
        table = pa.Table.from_batches([batch for batch, _ in beginning_so()])
        found: pd.DataFrame = table.sort_by([(column, "ascending") for column in key]).slice(number, 1).to_pandas()
        return found


def filter_columns(filters: Filters) -> list[str]:
    terms = [term for part in filters for term in ([part] if isinstance(part[0], str) else part)]
    return [str(term[0]) for term in terms]


def part_batches(
    dataset: Dataset, header: Header, receipt: Receipt, columns: Sequence[str] | None, filters: Filters | None
) -> Iterator[pa.RecordBatch]:
    needed = None if columns is None else list(dict.fromkeys([*columns, *filter_columns(filters or [])]))
    with parts.opened(dataset, header, receipt.task, receipt) as (parquet, _):
        for batch in parts.batches(parquet, needed):
            table = pa.Table.from_batches([batch]).replace_schema_metadata()
            table = table.filter(pq.filters_to_expression(filters)) if filters else table
            yield from (table if columns is None else table.select(list(columns))).to_batches()
