"""`load` and `datasets`: a store as pandas sees it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Literal, overload

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from rich.filesize import decimal

from everyway.core import memory
from everyway.core.errors import InputError
from everyway.store import parts
from everyway.store.layout import DEFAULT_OUT, Dataset, Location, Store
from everyway.store.manifest import Header, Receipt, total
from everyway.store.read import Filters, batches, filter_columns, part_batches
from everyway.store.status import statuses
from everyway.store.verdict import open_if_right

if TYPE_CHECKING:
    import dask.dataframe as dd

_STATUS_COLUMNS = {
    **dict.fromkeys(["name", "state", "verdict", "puzzle", "mode"], "string"),
    **dict.fromkeys(["solutions", "classes", "rows"], "Int64"),
    "digest": "string",
    **dict.fromkeys(["depth", "tasks", "tasks_done", "solutions_so_far", "nodes"], "Int64"),
    **dict.fromkeys(["seconds", "seconds_left"], "Float64"),
    **dict.fromkeys(["disk_bytes", "workers", "idle_seconds"], "Int64"),
}


@overload
def load(
    out: Location,
    name: str | None = None,
    *,
    columns: Sequence[str] | None = None,
    filters: Filters | None = None,
    lazy: Literal[False] = False,
    storage_options: Mapping[str, Any] | None = None,
) -> pd.DataFrame: ...


@overload
def load(
    out: Location,
    name: str | None = None,
    *,
    columns: Sequence[str] | None = None,
    filters: Filters | None = None,
    lazy: Literal[True],
    storage_options: Mapping[str, Any] | None = None,
) -> dd.DataFrame: ...


def load(
    out: Location,
    name: str | None = None,
    *,
    columns: Sequence[str] | None = None,
    filters: Filters | None = None,
    lazy: bool = False,
    storage_options: Mapping[str, Any] | None = None,
) -> pd.DataFrame | dd.DataFrame:
    """A dataset's rows, in no particular order; for a count, its subtotals.

    Give the store and the dataset's name, or just the dataset's own folder. `filters` are as for `pd.read_parquet`,
    such as `[("move_1", "==", 1)]`. With `lazy`, the result is a Dask DataFrame, whose parts are checked as they are
    read. Raises `ResultError` if the dataset is incomplete, damaged or known to be wrong, and `InputError` if it
    isn't there or wouldn't fit in memory.
    """
    dataset = Store.at(out, storage_options).only(name)
    opened, name = open_if_right(dataset), dataset.name
    header, receipts = opened.header, opened.manifest.receipts or []
    with parts.opened(dataset, header, 0) as (parquet, _):
        schema = parquet.schema_arrow.remove_metadata()
    chosen = schema.names if columns is None else [columns] if isinstance(columns, str) else list(columns)
    _check_query(name, schema, chosen, filters)
    labels = opened.puzzle.labels
    if lazy:
        import dask.dataframe as dd

        import everyway.api.lazy  # noqa: F401

        read = partial(_read_part, dataset, header, schema, chosen, filters, labels)
        firsts = list(accumulate((receipt.rows for receipt in receipts[:-1]), initial=0))
        meta = schema.empty_table().select(chosen).to_pandas()
        frames: dd.DataFrame = dd.from_map(read, receipts, firsts, meta=meta, label=f"load-{header.plan}")
        return frames

    # Arrow's copy and pandas's exist side by side for a moment.
    room = memory.available() // 2
    kinds = [schema.field(column).type for column in chosen]
    size = total(receipts).rows * sum(
        max(1, kind.bit_width // 8) if pa.types.is_primitive(kind) else 64 for kind in kinds
    )
    refusal = InputError(
        f"{name} would take {'more than ' + decimal(room) if filters else decimal(size)} of memory, twice over while "
        f"it loads, and {decimal(2 * room)} is free. Choose `columns` or `filters`, or pass `lazy=True`."
    )
    if size > room and not filters:
        raise refusal
    found = []
    for batch in batches(opened, chosen, filters):
        found.append(batch)
        if (room := room - batch.nbytes) < 0:
            raise refusal
    frame = _frame(found, schema, chosen)
    frame.attrs.update(labels)
    return frame


def _check_query(name: str, schema: pa.Schema, columns: list[str], filters: Filters | None) -> None:
    try:
        unknown = [column for column in (*columns, *filter_columns(filters or [])) if column not in schema.names]
        if filters and not unknown:
            schema.empty_table().filter(pq.filters_to_expression(filters))
    except (ValueError, TypeError, IndexError, NotImplementedError) as error:
        raise InputError(f'filters look like [("move_1", "==", 1)]; these fail with: {error}') from error
    if unknown:
        raise InputError(f"{name} has no column {unknown[0]!r}; it has {', '.join(schema.names)}.")


def _read_part(
    dataset: Dataset,
    header: Header,
    schema: pa.Schema,
    chosen: list[str],
    filters: Filters | None,
    labels: Mapping[str, Any],
    receipt: Receipt,
    first: int,
    columns: list[str] | None = None,
) -> pd.DataFrame:
    """One part as a frame, with rows numbered from `first`. Dask passes `columns` when it needs only some."""
    columns = chosen if columns is None else columns
    read = columns or chosen[:1]
    frame = _frame(list(part_batches(dataset, header, receipt, read, filters)), schema, read)[columns]
    frame.index += first
    frame.attrs.update(labels)
    return frame


def _frame(batches: list[pa.RecordBatch], schema: pa.Schema, columns: list[str]) -> pd.DataFrame:
    frame: pd.DataFrame = pa.Table.from_batches(batches, pa.schema(map(schema.field, columns))).to_pandas()
    return frame


def datasets(out: Location = DEFAULT_OUT, *, storage_options: Mapping[str, Any] | None = None) -> pd.DataFrame:
    """One row for each dataset of a folder, with the fields of `everyway status`. One that differs has no counts."""
    unknown = dict.fromkeys(["solutions", "classes", "solutions_so_far"])
    rows = [
        one.as_dict() | (unknown if one.summary.verdict == "differs" else {})
        for one in statuses(Store.at(out, storage_options))
    ]
    columns = {}
    for name, kind in _STATUS_COLUMNS.items():
        values = [row[name] for row in rows]
        # Floats can't hold the larger counts exactly, nor can 64 bits the largest.
        too_large = kind == "Int64" and any(value and value >= 1 << 63 for value in values)
        columns[name] = pd.Series(values, dtype=object if too_large else kind)
    return pd.DataFrame(columns)
