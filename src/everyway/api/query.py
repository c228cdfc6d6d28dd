"""What `load` was asked for, and the frames that answer it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import pandas as pd
import pyarrow as pa

from everyway.core.errors import InputError
from everyway.store import parts
from everyway.store.opened import Opened
from everyway.store.read import Filters, filter_columns, filtered
from everyway.store.widths import wide


class Query(NamedTuple):
    schema: pa.Schema
    """All the dataset's columns, as users get them."""
    columns: list[str]
    filters: Filters | None
    labels: Mapping[str, Any]

    @classmethod
    def checked(cls, opened: Opened, columns: Sequence[str] | None, filters: Filters | None) -> Self:
        with parts.reading(opened.dataset, opened.header, 0) as (parquet, _):
            empty = wide(parquet.schema_arrow.empty_table())
        names = empty.schema.names
        chosen = names if columns is None else [columns] if isinstance(columns, str) else list(columns)
        try:
            unknown = [column for column in (*chosen, *filter_columns(filters or [])) if column not in names]
            if filters and not unknown:
                filtered(empty, filters)
        except (ValueError, TypeError, IndexError, NotImplementedError) as error:
            raise InputError(f'filters look like [("move_1", "==", 1)]; these fail with: {error}') from error
        if unknown:
            raise InputError(f"{opened.dataset.name} has no column {unknown[0]!r}; it has {', '.join(names)}.")
        return cls(empty.schema, chosen, filters, opened.puzzle.labels)

    @property
    def row_bytes(self) -> int:
        kinds = (self.schema.field(column).type for column in self.columns)
        return sum(max(1, kind.bit_width // 8) if pa.types.is_primitive(kind) else 64 for kind in kinds)

    @property
    def large_integers(self) -> list[str]:
        """The columns of whole decimals. They become Python's integers, since a sum of `Decimal` is rounded."""
        kinds = {column: self.schema.field(column).type for column in self.columns}
        return [column for column, kind in kinds.items() if pa.types.is_decimal(kind) and not kind.scale]

    def frame(self, batches: list[pa.RecordBatch]) -> pd.DataFrame:
        schema = pa.schema(map(self.schema.field, self.columns))
        frame: pd.DataFrame = pa.Table.from_batches(batches, schema).to_pandas()
        for name in self.large_integers:
            frame[name] = pd.Series([int(value) for value in frame[name]], dtype=object)
        frame.attrs.update(self.labels)
        return frame
