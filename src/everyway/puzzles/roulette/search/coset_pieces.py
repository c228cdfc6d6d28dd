"""The pieces of a count by cosets, one of each orbit, in tiles (docs/algorithms.md).

The ring has 4k angles, and each coset has 2k cells. A piece is the k even moves made in the even coset, the k odd
moves that leave it, and the sum of the cells at which it is entered, modulo k. Nothing here is shared with the
symmetry code of the other methods.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import combinations, product
from math import comb, gcd
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Cells = tuple[int, ...]
"""Some cells, or some moves as numbers of cells, in rising order."""
Sums = tuple[int, int, int]
"""The sums of the first cells, of the even moves and of the odd moves, each modulo k."""

_TILE = {8: (16, 4)}
"""The most even and odd choices in a tile, by k, where not (32, 18). A task holds the matrices of the odd ones."""


class Tile(NamedTuple):
    """The pieces with the same sums that pair some choices of even moves with some choices of odd moves."""

    k: int
    sums: Sums
    strips: tuple[int, int]
    """Its place among the tiles of these sums."""
    evens: list[Cells]
    odds: list[Cells]
    weights: NDArray[np.int64]
    """[even, odd]: how many pieces it stands for, with the shifts of its odd moves. 0 if another stands for it."""

    @property
    def size(self) -> int:
        """How many of its pieces are worked out."""
        return int(np.count_nonzero(self.weights))

    def corner(self, side: int) -> "Tile":
        return self._replace(evens=self.evens[:side], odds=self.odds[:side], weights=self.weights[:side, :side])


def tile_shape(k: int) -> tuple[int, int]:
    return _TILE.get(k, (32, 18))


def all_pieces(k: int) -> int:
    """How many pieces there are, by a formula. The half turn is among the even moves not at all, once or twice."""
    return sum(comb(2 * k - 2, k - halves) for halves in range(min(k, 2) + 1)) * comb(2 * k, k) * k


def other_evens(k: int, evens: Cells) -> Cells:
    return tuple(sorted((Counter([*range(1, 2 * k), k]) - Counter(evens)).elements()))


def other_cells(k: int, cells: Cells) -> Cells:
    return tuple(cell for cell in range(2 * k) if cell not in cells)


@cache
def shifts(k: int) -> dict[Cells, list[Cells]]:
    """Each set of k cells that is the least of its shifts, with its shifts by 0, 1, 2 and so on, until they repeat."""
    found = {}
    for cells in combinations(range(2 * k), k):
        moved = (tuple(sorted((cell + by) % (2 * k) for cell in cells)) for by in range(2 * k))
        if cells == min(different := list(dict.fromkeys(moved))):
            found[cells] = different
    return found


@cache
def tiles(k: int) -> list[Tile]:
    """Every piece that is the least of its orbit, by its sums, then its even moves, then its odd moves."""
    orbits = _Orbits(k)
    return [tile for sums in product(range(k), range(k), range(k)) for tile in orbits.tiles(sums)]


class _Change(NamedTuple):
    """A change that keeps a piece's value."""

    unit: int
    swaps: bool
    reverses: bool

    def sums(self, k: int, sums: Sums) -> Sums:
        first, even, odd = sums
        if self.swaps:
            first, even, odd = first + even + odd, -even, -odd
        if self.reverses:
            first, odd = -first - even, -odd
        return first * self.unit % k, even * self.unit % k, odd * self.unit % k

    def evens(self, k: int, evens: Cells) -> Cells:
        return self._times(k, other_evens(k, evens) if self.swaps else evens)

    def odds(self, k: int, odds: Cells) -> Cells:
        return self._times(k, other_cells(k, odds) if self.swaps != self.reverses else odds)

    def _times(self, k: int, moves: Cells) -> Cells:
        return tuple(sorted(move * self.unit % (2 * k) for move in moves))


class _Orbits:
    """Choices of moves go by their places in `evens` and `odds`."""

    def __init__(self, k: int) -> None:
        self.k = k
        self.evens, self.odds = sorted(set(combinations(sorted([*range(1, 2 * k), k]), k))), list(shifts(k))
        units = [unit for unit in range(2 * k) if gcd(unit, 2 * k) == 1]
        self.changes = [_Change(*change) for change in product(units, (False, True), (False, True))]
        self.even_places = {evens: place for place, evens in enumerate(self.evens)}
        self.odd_places = {odds: place for place, moved in enumerate(shifts(k).values()) for odds in moved}

    def tiles(self, sums: Sums) -> Iterator[Tile]:
        k = self.k
        if sums != min(change.sums(k, sums) for change in self.changes):
            return
        evens = [evens for evens in self.evens if sum(evens) % k == sums[1]]
        odds = [odds for odds in self.odds if sum(odds) % k == sums[2]]
        keeping = [change for change in self.changes if change.sums(k, sums) == sums]
        images = np.array([self._numbers(change, evens, odds) for change in keeping])  # The first is the identity.
        sizes = len(self.changes) // (images == images[0]).sum(axis=0) * (images[0] == images.min(axis=0))
        weights = sizes * np.array([len(shifts(k)[one]) for one in odds], np.int64)
        most_evens, most_odds = tile_shape(k)
        for down, rows in enumerate(_strips(weights.any(axis=1), most_evens)):
            for across, columns in enumerate(_strips(weights[rows].any(axis=0), most_odds)):
                some = [evens[row] for row in rows], [odds[column] for column in columns]
                yield Tile(k, sums, (down, across), *some, weights[np.ix_(rows, columns)])

    def _numbers(self, change: _Change, evens: list[Cells], odds: list[Cells]) -> NDArray[np.int64]:
        """[even, odd]: a number for each changed piece, which rises with the order of pieces."""
        rows = np.array([self.even_places[change.evens(self.k, one)] for one in evens], np.int64)
        columns = np.array([self.odd_places[change.odds(self.k, one)] for one in odds], np.int64)
        return rows[:, None] * len(self.odds) + columns


def _strips(wanted: NDArray[np.bool_], most: int) -> list[NDArray[np.intp]]:
    places = np.flatnonzero(wanted)
    return np.array_split(places, -(-len(places) // most)) if len(places) else []
