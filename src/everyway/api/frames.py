"""`load` and `datasets`: a store as pandas sees it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, overload

import pandas as pd
from rich.filesize import decimal

from everyway.api.query import Query
from everyway.core import memory
from everyway.core.errors import InputError
from everyway.store.layout import DEFAULT_OUT, Location, Store
from everyway.store.manifest import total
from everyway.store.read import Filters, batches
from everyway.store.status import statuses
from everyway.store.verdict import open_if_right
from everyway.store.widths import wide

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
    if isinstance(out, list | tuple | set) or not isinstance(name, str | None):
        raise InputError("`load` takes one dataset. For several, load each, and join the frames with `pandas.concat`.")
    opened = open_if_right(Store.at(out, storage_options).only(name))
    query = Query.checked(opened, columns, filters)
    if lazy:
        from everyway.api.lazy import lazy_frame

        return lazy_frame(opened, query)

    # Arrow's copy and pandas's exist side by side for a moment.
    room, size = memory.available() // 2, total(opened.manifest.receipts or []).rows * query.row_bytes
    refusal = InputError(
        f"{opened.dataset.name} would take {'more than ' + decimal(room) if filters else decimal(size)} of memory, "
        f"twice over while it loads, and {decimal(2 * room)} is free. Choose `columns` or `filters`, or pass "
        "`lazy=True`."
    )
    if size > room and not filters:
        raise refusal
    found = []
    for batch in batches(opened, query.columns, filters):
        found.append(wide(batch))
        if (room := room - found[-1].nbytes) < 0:
            raise refusal
    return query.frame(found)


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
