"""A dataset as a Dask DataFrame. Importing this also gives such frames the puzzles' accessors."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import dask
import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
from dask.dataframe.extensions import register_dataframe_accessor

from everyway.api.query import Query
from everyway.core.errors import InputError
from everyway.core.protocol.accessors import ACCESSORS
from everyway.store import parts
from everyway.store.folder import Damaged
from everyway.store.layout import Dataset
from everyway.store.manifest import Header, Receipt
from everyway.store.opened import Opened
from everyway.store.read import chosen_batches
from everyway.store.widths import wide

PARTITION_BYTES = 32 << 20
"""The size of a partition in memory. An accessor needs several times as much while it works."""


class _Piece(NamedTuple):
    """Some rows of a part."""

    receipt: Receipt
    rows: range
    first: int
    """The number of the first of them in the dataset."""


def lazy_frame(opened: Opened, query: Query) -> dd.DataFrame:
    partitions = _partitions(opened.manifest.receipts or [], query.row_bytes)
    read = partial(_read, opened.dataset, opened.header, query)
    # Dask refuses to add up a column that it knows to hold Python's objects.
    meta = query.frame([]).astype(dict.fromkeys(query.large_integers, "int64"))
    with dask.config.set({"dataframe.convert-string": False}):  # It would turn shares and prefixes into text.
        frame: dd.DataFrame = dd.from_map(read, partitions, meta=meta, label=f"load-{opened.header.plan}")
    return frame


def _partitions(receipts: Sequence[Receipt], row_bytes: int) -> list[tuple[_Piece, ...]]:
    """All but the last are full. That gives `head` its rows, and keeps a count in one, whose sum can't overflow."""
    most, first, partitions = PARTITION_BYTES // max(1, row_bytes), 0, defaultdict[int, list[_Piece]](list)
    for receipt in receipts:
        start = 0
        while start < receipt.rows:
            rows = range(start, min(receipt.rows, start + most - first % most))
            partitions[first // most].append(_Piece(receipt, rows, first))
            start, first = rows.stop, first + len(rows)
    return list(map(tuple, partitions.values())) or [()]


def _read(
    dataset: Dataset, header: Header, query: Query, pieces: Sequence[_Piece], columns: list[str] | None = None
) -> pd.DataFrame:
    """Dask passes `columns` when it needs only some.

    A part's first piece holds the whole file to its checksum. The others rely on the checksums of their own pages.
    """
    columns = query.columns if columns is None else columns
    query, batches = query._replace(columns=columns or query.columns[:1]), list[pa.RecordBatch]()
    for piece in pieces:
        receipt, rows = piece.receipt, piece.rows
        with parts.reading(dataset, header, receipt.task, receipt, check=rows.start == 0) as (parquet, _):
            try:
                batches += map(wide, chosen_batches(parquet, header, query.columns, query.filters, rows))
            except OSError as error:
                raise Damaged(f"{dataset}/{header.part(receipt.task)} is damaged, or can't be read: {error}") from error
    frame = query.frame(batches)
    frame.index += pieces[0].first if pieces else 0
    return frame[columns]


def _on_part(part: pd.DataFrame, accessor: type, method: str, arguments: Any, options: Any) -> Any:
    result = getattr(accessor(part), method)(*arguments, **options)
    return result.astype(str) if method == "class_of" else result  # Each part would have categories of its own.


class _PartByPart:
    accessor: type

    def __init__(self, frame: dd.DataFrame) -> None:
        self._frame = frame

    def show(self, row: int = 0, **options: Any) -> Any:
        """Partitions are computed only up to the one that has the row."""
        left = row
        for number in range(self._frame.npartitions if row >= 0 else 0):
            if left < len(part := self._frame.partitions[number].compute()):
                return self.accessor(part).show(left, **options)
            left -= len(part)
        raise InputError(f"this frame has no row {row}. The rows of a lazy frame are counted from 0.")

    def __getattr__(self, method: str) -> Callable[..., Any]:
        getattr(self.accessor, method)

        def call(*arguments: Any, **options: Any) -> Any:
            frame = self._frame
            if method == "expand":  # A class may lie in several parts.
                frame = type(self)(frame).representative().drop_duplicates()
            work = partial(_on_part, accessor=self.accessor, method=method, arguments=arguments, options=options)
            return frame.map_partitions(work, meta=work(frame._meta), clear_divisions=method in ("expand", "tidy"))

        return call


for _name, _accessor in ACCESSORS.items():
    register_dataframe_accessor(_name)(type(_accessor.__name__, (_PartByPart,), {"accessor": _accessor}))
