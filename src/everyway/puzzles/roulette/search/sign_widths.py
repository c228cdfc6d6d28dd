"""How many bits the entries of a count by signs get, and the check that they had enough (docs/algorithms.md)."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

SPARE_BITS = 5
"""A wide entry must leave so many bits unused, so that a sum of up to 32 entries can't wrap round."""


class Widths(NamedTuple):
    """A pass calculates in the type `wide`. It stores the entries of sets of up to `narrow_holes` holes as `narrow`."""

    wide: DTypeLike
    narrow_holes: int = -1
    narrow: DTypeLike = np.int16
    most_imbalance: int = 32
    """A vector whose signs add up to more than this would seldom fit, and is not tried."""

    def shifts(self, holes: NDArray[np.int64], lanes: int) -> NDArray[Any]:
        """For sets of so many holes, and each lane, how many last bits of an entry are not stored."""
        with_half_turn = np.arange(lanes) >= lanes // 2
        dropped = zero_bits(holes[:, None] + with_half_turn)
        return np.where(holes[:, None] <= self.narrow_holes, dropped, 0).astype(self.wide)

    def entry_check(self, holes: NDArray[np.int64], lanes: int) -> "Check":
        bits = np.where(holes <= self.narrow_holes, _bits(self.narrow), _bits(self.wide) - SPARE_BITS)
        return Check.of(bits[:, None], self.shifts(holes, lanes), self.wide)

    def sum_check(self, lanes: int) -> "Check":
        """For a sum of narrow entries that is itself stored narrow."""
        return Check.of(np.full(lanes, _bits(self.narrow)), np.zeros(lanes, np.int64), self.wide)


ATTEMPTS = Widths(np.int32, narrow_holes=11, most_imbalance=6), Widths(np.int32), Widths(np.int64)
"""A sign vector that doesn't fit one of these is done again with the next. All fit the last."""


def zero_bits(holes: NDArray[np.int64]) -> NDArray[np.int64]:
    """Every entry of so many holes that we have seen ends in these. That is not proved, so each pass checks it."""
    return np.maximum(holes // 2 - 1, 0)


def _bits(kind: DTypeLike) -> int:
    return 8 * np.dtype(kind).itemsize


class Check(NamedTuple):
    """A number fits if adding `offsets` to it sets no bit outside `allowed`. Kernels gather the bits in `seen`."""

    offsets: NDArray[Any]
    allowed: NDArray[Any]
    seen: NDArray[Any]

    @classmethod
    def of(cls, bits: NDArray[np.int64], shifts: NDArray[Any], kind: DTypeLike) -> Self:
        """What fits is a signed number of so many `bits`, followed by `shifts` zeros."""
        offsets, allowed = (1 << (bits - 1)) << shifts, ((1 << bits) - 1) << shifts
        return cls(offsets.astype(kind), allowed.astype(kind), np.zeros(offsets.shape, kind))

    def failed(self, vectors: int) -> NDArray[np.bool_]:
        """A flag for each of the sign vectors, which take turns in the lanes."""
        return np.asarray((self.seen & ~self.allowed).reshape(-1, vectors).any(axis=0))
