"""Inside everyway, moves and cells are bytes. Users get them as `int32`, since arithmetic on bytes wraps round."""

from collections.abc import Collection
from typing import TypeVar

import pandas as pd
import pyarrow as pa

from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.source import outside_code

Columns = TypeVar("Columns", pa.Table, pa.RecordBatch)


def byte_columns(schema: pa.Schema) -> list[str]:
    return [field.name for field in schema if field.type == pa.uint8()]


def retyped(schema: pa.Schema, columns: Collection[str], kind: pa.DataType) -> pa.Schema:
    return pa.schema(field.with_type(kind) if field.name in columns else field for field in schema)


def wide(rows: Columns) -> Columns:
    """The rows as users get them."""
    return rows.cast(retyped(rows.schema, byte_columns(rows.schema), pa.int32()))


def frame_for(puzzle: Puzzle, rows: Columns) -> pd.DataFrame:
    """The rows for a puzzle's own methods. A user's get them as `load` gives them. Ours are written for bytes."""
    frame: pd.DataFrame = (wide(rows) if outside_code(puzzle) else rows).to_pandas(split_blocks=True, use_threads=False)
    return frame
