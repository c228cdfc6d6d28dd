"""How many bits the entries of a count by signs get, and the check that they had enough (docs/algorithms.md)."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

BLOCK_BYTES = 128
"""An entry's size: 32 lanes of int32, or 16 of int64."""
SPARE_BITS = 5
"""A wide entry must leave so many bits unused, so that a sum of up to 32 entries can't wrap round."""


class Widths(NamedTuple):
    """A pass calculates in the type `wide`. It stores the entries of sets of up to `narrow_holes` holes as `narrow`."""

    wide: DTypeLike
    narrow_holes: int = -1
    narrow: DTypeLike = np.int16
    most_imbalance: int = 32
    """A vector whose signs add up to more than this would seldom fit, and is not tried."""
    block_bytes: int = BLOCK_BYTES

    @property
    def lanes(self) -> int:
        return self.block_bytes // np.dtype(self.wide).itemsize

    def stored_as(self, holes: int) -> DTypeLike:
        return self.narrow if holes <= self.narrow_holes else self.wide

    def shifts(self, holes: int) -> NDArray[Any]:
        """For each lane of a set of so many holes, how many last bits are not stored."""
        with_half_turn = np.arange(self.lanes) >= self.lanes // 2
        return np.where(holes <= self.narrow_holes, zero_bits(holes + with_half_turn), 0).astype(self.wide)

    def check(self, holes: int) -> tuple[NDArray[Any], NDArray[Any]]:
        """For each lane, an offset and some bits. A number fits if adding the offset to it sets no other bit."""
        bits = 8 * np.dtype(self.stored_as(holes)).itemsize - (0 if holes <= self.narrow_holes else SPARE_BITS)
        return 2 ** (bits - 1) << self.shifts(holes), 2**bits - 1 << self.shifts(holes)


ATTEMPTS = Widths(np.int32, narrow_holes=11, most_imbalance=6), Widths(np.int32), Widths(np.int64)
"""A sign vector that doesn't fit one of these is done again with the next. All fit the last."""


def attempts_for(ring: int) -> list[Widths]:
    """From ring 30 on, a pass takes a quarter of the vectors, in a quarter of the memory. That costs a tenth more."""
    return [widths._replace(block_bytes=BLOCK_BYTES // (4 if ring >= 30 else 1)) for widths in ATTEMPTS]


def zero_bits(holes: NDArray[np.int64]) -> NDArray[np.int64]:
    """Every entry of so many holes that we have seen ends in these. That is not proved, so each pass checks it."""
    return np.maximum(holes // 2 - 1, 0)
