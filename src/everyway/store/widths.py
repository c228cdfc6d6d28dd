"""Inside everyway, moves, cells and the sizes of classes are bytes. Users get wider types, since bytes wrap round.

Moves and cells become `int32`. The sizes are there to be added up, which Polars does in a column's own 32 bits, so
they become `int64`.
"""

from collections.abc import Collection
from typing import TypeVar

import pandas as pd
import pyarrow as pa

from everyway.core.own_code.source import outside_code
from everyway.core.protocol.puzzle import Puzzle
from everyway.store.layout import FORMAT

Columns = TypeVar("Columns", pa.Table, pa.RecordBatch)
ORBIT_SIZE = "orbit_size"


def byte_columns(schema: pa.Schema) -> list[str]:
    return [field.name for field in schema if field.type == pa.uint8()]


def retyped(schema: pa.Schema, columns: Collection[str], kind: pa.DataType) -> pa.Schema:
    return pa.schema(field.with_type(kind) if field.name in columns else field for field in schema)


def as_stored(schema: pa.Schema, widened: Collection[str], format: int) -> pa.Schema:
    return retyped(retyped(schema, widened, pa.int32()), {ORBIT_SIZE} & {*widened} if format > 2 else (), pa.int64())


def wide(rows: Columns) -> Columns:
    """The rows as users get them."""
    narrow = [field.name for field in rows.schema if field.type in (pa.uint8(), pa.int32())]
    return rows.cast(as_stored(rows.schema, narrow, FORMAT))


def frame_for(puzzle: Puzzle, rows: Columns) -> pd.DataFrame:
    """The rows for a puzzle's own methods. A user's get them as `load` gives them. Ours are written for bytes."""
    frame: pd.DataFrame = (wide(rows) if outside_code(puzzle) else rows).to_pandas(split_blocks=True, use_threads=False)
    return frame
