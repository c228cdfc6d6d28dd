"""Count a ring's games by signs, a method that shares nothing with joining halves (docs/algorithms.md).

A *sign vector* gives each angle the weight 1 or -1, but for 0 and ring/2, which weigh 0. The number of games is the
mean, over all 2**(ring - 2) sign vectors x, of W(x) times the product of the signs. `sign_tables.py` works out W.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property
from math import gcd

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from everyway.core.protocol.search import Batch, Numbered, Output, Search
from everyway.core.protocol.tree import Boards, Rows, Step, walk
from everyway.puzzles.roulette.search.method import Method
from everyway.puzzles.roulette.search.moves import estimated_solutions
from everyway.puzzles.roulette.search.sign_tables import TOGETHER, SignTables, memory_needed

SHARE, VECTORS = "signed_share", "sign_vectors"
"""A task's counts: its part of the sum whose mean is wanted, and how many sign vectors that stands for."""

Masks = NDArray[np.int64]
"""Sign vectors, each with bit s set if the angle s is negative."""


class Signs(Method):
    """A board is a mask. Label k of a prefix is 1 if the k-th angle that has a sign is negative.

    Some changes leave a vector's term as it is: multiplying the angles by a unit, adding ring/2 to them, and negating
    all signs. The vectors that they map to each other are an *orbit*, and only one of each is a leaf.
    """

    def __init__(self, ring: int) -> None:
        self.ring, self.height = ring, ring - 2
        self.angles = [angle for angle in range(1, ring) if angle != ring // 2]
        self.maps = [(unit, shift) for unit in range(1, ring) if gcd(unit, ring) == 1 for shift in (0, ring // 2)]
        self.orbits = max(1.0, 2**self.height / (2 * len(self.maps)))
        self.leaf_seconds = 2e-5 + {30: 2.4e-9, 32: 6e-9}.get(ring, 1.6e-9) * 2**self.height
        self.memory = 0 if ring % 2 else memory_needed(ring)

    @staticmethod
    def subtotal(ring: int) -> pa.Field:
        """Even W of all plus is under 31!, which has 34 digits. pyarrow would refuse a share that doesn't fit."""
        return pa.field(SHARE, pa.decimal128(38, 0))

    @staticmethod
    def figures(ring: int, counts: Mapping[str, int]) -> dict[str, int]:
        return {"solutions": counts[SHARE] >> ring - 2, **counts}

    @staticmethod
    def faults(ring: int, figures: Mapping[str, int]) -> list[str]:
        """The first check sees a stray slip in one W, and the second a lost orbit. Neither sees an overflow."""
        vectors, found = 2 ** (ring - 2), []
        if figures[SHARE] % vectors:
            found.append(f"the tasks' shares add up to {figures[SHARE]:,}, which doesn't divide by {vectors:,}")
        if ring % 2 == 0 and figures[VECTORS] != vectors:
            found.append(f"the tasks stood for {figures[VECTORS]:,} sign vectors, and there are {vectors:,}")
        return found

    def root(self) -> Boards:
        """An odd ring's holes add up to whole turns, so its last move returns to 0, and it has no games."""
        return np.zeros((1, 1 - self.ring % 2), np.int64)

    def advance(self, depth: int, boards: Boards) -> Step:
        parents, labels = np.divmod(np.arange(2 * boards.shape[1]), 2)
        masks = boards[0][parents] | labels << self.angles[depth]
        kept = self._leaders(masks) if depth + 1 == self.height else slice(None)
        return Step(parents[kept], labels[kept], masks[kept][None])

    def estimate(self, prefixes: Rows) -> tuple[NDArray[np.float64], float]:
        """Every leaf costs the same, and leaves are scattered evenly."""
        leaves = 1.0 if prefixes.shape[1] == self.height else self.orbits / 2 ** prefixes.shape[1]
        leaves *= self.root().size
        return np.full(len(prefixes), leaves * self.leaf_seconds), leaves * len(prefixes)

    def output(self, leaves: float) -> Output:
        return Output(estimated_solutions(self.ring), 0, 0)

    def batches(self, prefixes: Rows) -> Iterator[Batch]:
        found = [np.empty(0, np.int64)]
        for level, nodes in walk(self, prefixes, self.height):
            found += [level.boards[0]] if level else []
            yield Batch({"nodes": nodes, VECTORS: 0})
        yield from self.shares(np.hstack(found))

    def shares(self, masks: Masks) -> Iterator[Batch]:
        """What the orbits of these vectors add to the sum."""
        weights = np.zeros((len(masks), self.ring), np.int8)
        for angle in self.angles:
            weights[:, angle] = 1 - 2 * (masks >> angle & 1)
        fixing = sum((image == masks).astype(np.int64) for image in self._images(masks))
        sizes = (2 * len(self.maps) // np.asarray(fixing)).tolist()
        signs = weights[:, self.angles].prod(axis=1).tolist()
        for sums in self._tables.sums(weights) if len(masks) else ():
            share = sum(sizes[at] * signs[at] * total for at, total in sums.items())
            yield Batch(
                {SHARE: share, VECTORS: sum(sizes[at] for at in sums), "nodes": self._tables.entries * len(sums)}
            )

    def stand_in(self) -> Search:
        return _Passes(self) if self.orbits > 100 * TOGETHER and self.memory else self

    @cached_property
    def _tables(self) -> SignTables:
        return SignTables(self.ring)

    @cached_property
    def _moved(self) -> NDArray[np.int64]:
        """[map, k, byte]: where the angles in byte k of a mask go."""
        targets = np.array([(np.arange(32) * unit + shift) % self.ring for unit, shift in self.maps])
        bits = np.arange(256) >> np.arange(8)[:, None] & 1
        return np.asarray((1 << targets).reshape(-1, 4, 8) @ bits)

    def _pair(self, masks: Masks, moved: NDArray[np.int64]) -> tuple[Masks, Masks]:
        """The images under one map of the angles: with the signs as they are, and negated."""
        image = np.bitwise_or.reduce([moved[k][masks >> 8 * k & 255] for k in range(4)])
        return image, image ^ sum(1 << angle for angle in self.angles)

    def _images(self, masks: Masks) -> Iterator[Masks]:
        for moved in self._moved:
            yield from self._pair(masks, moved)

    def _leaders(self, masks: Masks) -> NDArray[np.intp]:
        """The places of the vectors that come first in their orbits."""
        kept = np.arange(len(masks))
        for moved in self._moved:
            left = masks[kept]
            kept = kept[_rank(left) <= np.minimum(*map(_rank, self._pair(left, moved)))]
        return kept


def _rank(masks: Masks) -> NDArray[np.uint32]:
    """An order of the vectors. In that of their masks, the first of all orbits would crowd under a few prefixes."""
    mixed = masks.astype(np.uint32) * np.uint32(0x7FEB352D)  # Each step is one to one.
    return (mixed ^ mixed >> 15) * np.uint32(0x846CA68B)


class _Passes(Numbered):
    """As much work as a count, for `--dry-run`. A piece has enough random vectors to fill passes of each kind."""

    VECTORS = 8 * TOGETHER

    def __init__(self, signs: Signs) -> None:
        super().__init__(round(signs.orbits / self.VECTORS))
        self.signs, self.leaf_seconds, self.memory = signs, signs.leaf_seconds * self.VECTORS, signs.memory

    def batches(self, prefixes: Rows) -> Iterator[Batch]:
        shape = self.VECTORS, self.signs.height
        signs = np.array([np.random.default_rng(number).integers(2, size=shape) for number in self.numbers(prefixes)])
        if len(signs):
            yield from self.signs.shares((signs << self.signs.angles).sum(axis=2).ravel())
