"""A dataset as a Dask DataFrame. Importing this also gives such frames the puzzles' accessors."""

import math
from collections.abc import Callable, Iterator, Sequence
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

PARTITION_BYTES = 64 << 20
"""Larger parts are divided between their row groups, and parts of under a quarter of this are joined."""


class _Piece(NamedTuple):
    """One of so many even portions of a part's row groups."""

    receipt: Receipt
    number: int
    of: int
    first_row: int
    """The number of the part's first row in the dataset."""


def lazy_frame(opened: Opened, query: Query) -> dd.DataFrame:
    partitions = list(_partitions(opened.manifest.receipts or [], query.row_bytes))
    read = partial(_read, opened.dataset, opened.header, query)
    # Dask refuses to add up a column that it knows to hold Python's objects.
    meta = query.frame([]).astype(dict.fromkeys(query.large_integers, "int64"))
    with dask.config.set({"dataframe.convert-string": False}):  # It would turn shares and prefixes into text.
        frame: dd.DataFrame = dd.from_map(read, partitions, meta=meta, label=f"load-{opened.header.plan}")
    return frame


def _partitions(receipts: Sequence[Receipt], row_bytes: int) -> Iterator[tuple[_Piece, ...]]:
    """Joining small parts gives `head` its rows. It also keeps a count in one partition, whose sum can't overflow."""
    pieces, size, first_row = list[_Piece](), 0.0, 0
    for receipt in receipts:
        many = math.ceil(receipt.rows * max(1, row_bytes) / PARTITION_BYTES)
        for number in range(many):
            if size >= PARTITION_BYTES / 4:
                yield tuple(pieces)
                pieces, size = [], 0
            pieces.append(_Piece(receipt, number, many, first_row))
            size += receipt.rows * row_bytes / many
        first_row += receipt.rows
    yield tuple(pieces)


def _read(
    dataset: Dataset, header: Header, query: Query, pieces: Sequence[_Piece], columns: list[str] | None = None
) -> pd.DataFrame:
    """Dask passes `columns` when it needs only some.

    A part's first piece holds the whole file to its checksum. The others rely on the checksums of their own pages.
    """
    columns = query.columns if columns is None else columns
    query, batches, starts = query._replace(columns=columns or query.columns[:1]), list[pa.RecordBatch](), []
    for receipt, number, many, first_row in pieces:
        with parts.opened(dataset, header, receipt.task, receipt, check=number == 0) as (parquet, _):
            groups = range(*(math.ceil(parquet.num_row_groups * at / many) for at in (number, number + 1)))
            starts.append(first_row + sum(parquet.metadata.row_group(at).num_rows for at in range(groups.start)))
            try:
                batches += map(wide, chosen_batches(parquet, header, query.columns, query.filters, groups))
            except OSError as error:
                raise Damaged(f"{dataset}/{header.part(receipt.task)} is damaged, or can't be read: {error}") from error
    frame = query.frame(batches)
    frame.index += starts[0] if starts else 0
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
