"""What the puzzles' pandas accessors share: rows out of a frame, and rows as labels to group by."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from everyway.core.errors import InputError
from everyway.core.tree import Rows


def columns(word: str, numbers: range) -> list[str]:
    return [f"{word}_{number}" for number in numbers]


def numbered(frame: pd.DataFrame, word: str, first: int) -> Rows:
    """The frame's columns `word_first` and onwards, which must hold each of those numbers once a row."""
    numbers = range(
        first,
        first + sum(str(name).startswith(f"{word}_") and str(name)[len(word) + 1 :].isdecimal() for name in frame),
    )
    names = columns(word, numbers)
    if not names or not set(names) <= set(frame):
        raise InputError(f"this needs all of the columns {word}_{first}, {word}_{first + 1} and so on.")
    values = frame[names].to_numpy()
    whole = len(numbers) * (numbers[0] + numbers[-1]) // 2
    if len(values) and (
        values.min() < first or values.max() > numbers[-1] or (values.sum(axis=1, dtype=np.int32) != whole).any()
    ):
        raise InputError(f"{names[0]} to {names[-1]} don't hold whole solutions; was a column left out?")
    return values.astype(np.uint8, copy=False)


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
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(text.to_pandas()), ordered=True), index, name=name)
