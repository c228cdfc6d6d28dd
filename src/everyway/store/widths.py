"""Inside everyway, moves and cells are bytes. Users get them as `int32`, since arithmetic on bytes wraps round."""

from collections.abc import Collection
from typing import TypeVar

import pyarrow as pa

Columns = TypeVar("Columns", pa.Table, pa.RecordBatch)


def byte_columns(schema: pa.Schema) -> list[str]:
    return [field.name for field in schema if field.type == pa.uint8()]


def retyped(schema: pa.Schema, columns: Collection[str], kind: pa.DataType) -> pa.Schema:
    return pa.schema(field.with_type(kind) if field.name in columns else field for field in schema)


def wide(rows: Columns) -> Columns:
    """The rows as users get them."""
    return rows.cast(retyped(rows.schema, byte_columns(rows.schema), pa.int32()))
