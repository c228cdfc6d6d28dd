"""A fingerprint of a set of rows that doesn't depend on their order: the sum of their hashes, modulo 2**64."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from everyway.core.compiled import kernel_or_python

Bytes = NDArray[np.uint8]
"""Shape (bytes of a row, rows)."""

_STEP, _FIRST, _SECOND = map(np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB))


def row_bytes(batch: pa.RecordBatch, columns: Sequence[str]) -> Bytes:
    """The columns' values side by side: integers little-endian, and text, all of one length, as UTF-8."""
    parts = [np.empty((0, len(batch)), np.uint8)]
    for column in map(batch.column, columns if len(batch) else ()):
        if pa.types.is_string(column.type):
            width = len(column[0].as_py().encode())
            text = column.cast(pa.binary(width))
            values = np.frombuffer(text.buffers()[1] or b"", np.uint8, len(batch) * width, text.offset * width)
        else:
            values = column.to_numpy()
        parts.append(values.view(np.uint8).reshape(len(batch), values.nbytes // len(batch)).T)
    return np.vstack(parts)


@kernel_or_python
def _hash(values: NDArray[Any], hashes: NDArray[Any]) -> None:
    """Eight bytes at a time: add them, and stir with the SplitMix64 finaliser."""
    for first in range(0, len(values), 8):
        for byte in range(first, min(first + 8, len(values))):
            shift = np.uint64(8 * (byte - first))
            for row in range(len(hashes)):
                hashes[row] += np.uint64(values[byte, row]) << shift
        for row in range(len(hashes)):
            h = hashes[row] + _STEP
            h = (h ^ h >> np.uint64(30)) * _FIRST
            h = (h ^ h >> np.uint64(27)) * _SECOND
            hashes[row] = h ^ h >> np.uint64(31)


def hashes(values: Bytes) -> NDArray[np.uint64]:
    found = np.zeros(values.shape[1], np.uint64)
    with np.errstate(over="ignore"):
        _hash(np.require(values, np.uint8, ["C", "W"]), found)
    return found


def total(values: Bytes) -> int:
    return int(hashes(values).sum())


def spell(digest: int) -> str:
    return f"{digest % (1 << 64):016x}"
