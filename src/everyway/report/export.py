"""A dataset's rows as CSV, one batch at a time."""

import json
from collections.abc import Callable, Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from everyway.core.errors import InputError
from everyway.core.text.progress import progress
from everyway.report.tables import FORMULA
from everyway.store import parts
from everyway.store.layout import Dataset
from everyway.store.read import batches
from everyway.store.verdict import open_if_right
from everyway.store.widths import frame_for


class Export:
    """Making one refuses whatever can be refused before a byte is written."""

    def __init__(self, dataset: Dataset, form: str | None, limit: int | None) -> None:
        if limit is not None and limit < 0:
            raise InputError(f"--limit must be 0 or more, not {limit}.")
        self.dataset, self.opened = dataset, open_if_right(dataset)
        forms = {} if self.opened.header.mode == "count" else self.opened.puzzle.export_forms()
        if form is not None and (form := form.strip().lower()) not in forms:
            choice = f"choose from {', '.join(forms)}" if forms else "its table goes as it is, so leave out --as"
            raise InputError(f"{dataset.name} has no form {form!r}; {choice}.")
        self.convert = forms[form or next(iter(forms))] if forms else None
        stored = sum(receipt.rows for receipt in self.opened.manifest.receipts or [])
        self.rows = stored if limit is None else min(limit, stored)

    def write(self, write: Callable[[bytes], object]) -> None:
        with parts.reading(self.dataset, self.opened.header, 0) as (parquet, _):
            nothing = pa.RecordBatch.from_pylist([], parquet.schema_arrow)
        write(_csv(self._converted(nothing), with_header=True))
        for batch in self._batches():
            write(_csv(self._converted(batch), with_header=False))

    def _batches(self) -> Iterator[pa.RecordBatch]:
        left = self.rows
        with progress(f"exporting {self.dataset.name}", 100, unit="per cent") as update:
            for batch in batches(self.opened) if left else ():
                yield batch[:left]
                left -= min(left, len(batch))
                update(100 * (self.rows - left) // self.rows)
                if not left:
                    return

    def _converted(self, batch: pa.RecordBatch) -> pa.Table:
        """The columns that spell a solution take the chosen form, and the others follow them."""
        if self.convert is None:
            return pa.Table.from_batches([batch])
        frame, spelling = frame_for(self.opened.puzzle, batch), self.opened.header.columns
        frame = pd.concat([self.convert(frame[spelling]), frame.drop(columns=spelling)], axis=1)
        return pa.Table.from_pandas(frame, preserve_index=False)


def _csv(table: pa.Table, with_header: bool) -> bytes:
    out = pa.BufferOutputStream()
    names = _as_text(pa.array(table.column_names)).to_pylist()
    plain = pa.table([_as_text(column) for column in table.columns], names=names)
    pyarrow.csv.write_csv(plain, out, pyarrow.csv.WriteOptions(include_header=with_header))
    return bytes(out.getvalue())


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """CSV has no lists, and a spreadsheet would run a text that begins like a formula."""
    if pa.types.is_nested(column.type):
        return pa.array([json.dumps(cell, default=str) for cell in column.to_pylist()], pa.string())
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        return pc.replace_substring_regex(column, f"^({FORMULA})", r"'\1")
    return column
