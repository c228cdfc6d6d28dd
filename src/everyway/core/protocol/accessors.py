"""What the puzzles' pandas accessors share: rows out of a frame, and rows as categories to group by."""

import re
from collections.abc import Callable
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from everyway.core.errors import InputError
from everyway.core.protocol.tree import Rows
from everyway.core.text.words import counted

T = TypeVar("T", bound=type)
ACCESSORS: dict[str, type] = {}


def accessor(name: str) -> Callable[[T], T]:
    """A decorator that registers an accessor: with pandas at once, and with Dask when a lazy frame is loaded."""

    def register(cls: T) -> T:
        ACCESSORS[name] = pd.api.extensions.register_dataframe_accessor(name)(cls)
        return cls

    return register


def columns(word: str, numbers: range) -> list[str]:
    return [f"{word}_{number}" for number in numbers]


def numbered(frame: pd.DataFrame, word: str, first: int) -> pd.DataFrame:
    """The frame's columns `word_first` and onwards."""
    names = columns(word, range(first, first + sum(bool(re.fullmatch(f"{word}_[0-9]+", str(name))) for name in frame)))
    if not names or not set(names) <= set(frame):
        raise InputError(f"this needs all of the columns {word}_{first}, {word}_{first + 1} and so on.")
    return frame[names]


def whole_numbers(part: pd.DataFrame) -> NDArray[np.int16]:
    """The frame's values as an array, with -1 in place of anything that is no whole number from 0 to 32,767."""
    if all(isinstance(kind, np.dtype) and kind.kind in "iu" for kind in part.dtypes):
        whole = part.to_numpy()
        if not whole.size or 0 <= whole.min() <= whole.max() < 1 << 15:
            return whole.astype(np.int16)
    values = part.apply(pd.to_numeric, errors="coerce").to_numpy(np.float64, na_value=-1)
    return np.where((values >= 0) & (values < 1 << 15) & (values == np.floor(values)), values, -1).astype(np.int16)


def require(right: NDArray[np.bool_], part: pd.DataFrame, what: str) -> None:
    """Name the first row that is not right."""
    if not right.all():
        row = part.iloc[int(right.argmin())]
        values = ", ".join(map(str, row.tolist()))
        raise InputError(f"row {row.name} is not {what}: {values}. `is_solution()` gives a flag for each row.")


def one_row(frame: pd.DataFrame, row: int) -> pd.DataFrame:
    if isinstance(row, bool) or not isinstance(row, Integral) or not -len(frame) <= row < len(frame):
        raise InputError(f"this frame has {counted(len(frame), 'row')}, so there is none at position {row!r}.")
    return frame.iloc[[row]]


def as_frame(rows: NDArray[Any], index: pd.Index | None, word: str, first: int) -> pd.DataFrame:
    """Rows as a frame with numbered columns. Its type is that of `load`."""
    return pd.DataFrame(rows.astype(np.int32), index, columns(word, range(first, first + rows.shape[1])), copy=False)


class _Labels(pd.Categorical):
    """pandas compares two categoricals only if they have the same categories. These have just the labels that occur."""

    def __eq__(self, other: object) -> Any:
        if isinstance(other, pd.Categorical):
            other = other.set_categories(self.categories, ordered=self.ordered)
        return super().__eq__(other)

    def __ne__(self, other: object) -> Any:
        return ~(self == other)


def as_labels(rows: Rows, index: pd.Index, name: str) -> "pd.Series[str]":
    """Each row as text such as `1,2,4`, in a categorical whose categories are in the rows' own order."""
    width = rows.shape[1]
    packed = pa.FixedSizeBinaryArray.from_buffers(pa.binary(width), len(rows), [None, pa.py_buffer(rows.tobytes())])
    encoded = packed.dictionary_encode()
    order = pc.sort_indices(encoded.dictionary).to_numpy()
    distinct = np.frombuffer(encoded.dictionary.buffers()[1] or b"", np.uint8, len(order) * width).reshape(-1, width)[
        order
    ]
    text = pc.binary_join_element_wise(*(pa.array(column).cast(pa.string()) for column in distinct.T), ",")
    codes = np.argsort(order)[encoded.indices.to_numpy()]
    return pd.Series(_Labels.from_codes(codes, pd.Index(text.to_pandas()), ordered=True), index, name=name)
