"""Read a complete dataset's rows. Each part is held to its checksum as it is read."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from everyway.core.errors import InputError
from everyway.store import digest, parts
from everyway.store.layout import Dataset
from everyway.store.manifest import Header, Receipt, total
from everyway.store.opened import Opened

Filters = Sequence[tuple[str, str, Any]] | Sequence[Sequence[tuple[str, str, Any]]]
_SORTABLE_BYTES = 1 << 26


def batches(
    opened: Opened, columns: Sequence[str] | None = None, filters: Filters | None = None
) -> Iterator[pa.RecordBatch]:
    for receipt in opened.manifest.receipts or []:
        yield from part_batches(opened.dataset, opened.header, receipt, columns, filters)


def numbered_row(opened: Opened, number: int) -> pd.DataFrame:
    """The row that is `number` in lexicographic order, found in bounded memory.

    Each pass counts the rows by their next two bytes, among those that begin as the wanted one does.
    """
    rows, key = total(opened.manifest.receipts or []).rows, opened.puzzle.key
    if not -rows <= number < rows:
        has = f"rows 0 to {rows - 1:,}" if rows else "no rows"
        raise InputError(f"{opened.dataset.name} has {has}, so there is no row {number}.")
    number %= rows
    start = np.empty((0, 1), np.uint8)

    def beginning_so() -> Iterator[tuple[pa.RecordBatch, NDArray[np.uint8]]]:
        for batch in batches(opened):
            values = digest.row_bytes(batch, key)
            chosen = (values[: len(start)] == start).all(axis=0)
            yield batch.filter(chosen), values.compress(chosen, axis=1)

    while rows * len(opened.header.columns) * 16 > _SORTABLE_BYTES:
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


def _alternatives(filters: Filters) -> Any:
    """A row must meet all the terms of any one of these."""
    return [filters] if filters and isinstance(filters[0][0], str) else filters


def filter_columns(filters: Filters) -> list[str]:
    return [str(term[0]) for terms in _alternatives(filters) for term in terms]


def part_batches(
    dataset: Dataset, header: Header, receipt: Receipt, columns: Sequence[str] | None, filters: Filters | None
) -> Iterator[pa.RecordBatch]:
    with parts.reading(dataset, header, receipt.task, receipt) as (parquet, _):
        yield from chosen_batches(parquet, header, columns, filters)


def chosen_batches(
    parquet: pq.ParquetFile,
    header: Header,
    columns: Sequence[str] | None,
    filters: Filters | None,
    rows: range | None = None,
) -> Iterator[pa.RecordBatch]:
    needed = None if columns is None else list(dict.fromkeys([*columns, *filter_columns(filters or [])]))
    for batch in parts.batches(parquet, header, needed, rows):
        table = pa.Table.from_batches([batch]).replace_schema_metadata()
        table = filtered(table, filters) if filters else table
        yield from (table if columns is None else table.select(list(columns))).to_batches()


def filtered(table: pa.Table, filters: Filters) -> pa.Table:
    """pyarrow would refuse to compare a column of decimals with whole numbers."""

    def exact(value: Any, kind: pa.DataType) -> Any:
        if isinstance(value, list | tuple | set):
            return [exact(one, kind) for one in value]
        return pa.scalar(Decimal(int(value)), kind) if isinstance(value, Integral) else value

    def term(column: str, operator: str, value: Any) -> tuple[str, str, Any]:
        kind = table.schema.field(column).type
        return column, operator, exact(value, kind) if pa.types.is_decimal(kind) else value

    return table.filter(pq.filters_to_expression([[term(*one) for one in terms] for terms in _alternatives(filters)]))
