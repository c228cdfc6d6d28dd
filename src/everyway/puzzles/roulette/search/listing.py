"""List the games of each set of angles, by joining half-games whose holes are disjoint."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from everyway.core.compiled import kernel
from everyway.core.compiled.instructions import lowest_bit
from everyway.core.protocol.search import Batch, Mode, Output
from everyway.core.protocol.tree import Rows
from everyway.puzzles.roulette import symmetry
from everyway.puzzles.roulette.rules import units
from everyway.puzzles.roulette.search.angle_sets import AngleSets
from everyway.puzzles.roulette.search.moves import HalfGames, estimated_solutions, half_games, typical_half_games

Array = NDArray[Any]
BATCH = 1 << 16


@kernel
def _chain(filled: Array, heads: Array, links: Array) -> None:
    """Link the halves that fill the same holes, numbered from 1, behind `heads[holes]`."""
    for half in range(len(filled)):
        links[half] = heads[filled[half]]
        heads[filled[half]] = half + 1


@kernel
def _pair(empty: Array, ours: Array, theirs: Array, heads: Array, links: Array, at: int, out: Array) -> tuple[int, int]:
    """Write the games of our halves from number `at` on, until BATCH is passed. Returns (`at`, games)."""
    games, moves = 0, ours.shape[1]
    while at < len(empty) and games < BATCH:
        middles = empty[at]
        while middles:
            middle = lowest_bit(middles)
            middles &= middles - 1
            partner = heads[(empty[at] ^ 1 << middle) >> 1]
            while partner:
                for j in range(moves):
                    out[games, j], out[games, 2 * moves - j] = ours[at, j], theirs[partner - 1, j]
                out[games, moves] = middle
                games, partner = games + 1, links[partner - 1]
        at += 1
    return at, games


class Listing(AngleSets):
    """Finds each class once, and expands it unless only classes are wanted."""

    def __init__(self, ring: int, mode: Mode) -> None:
        super().__init__(ring, ring // 2)
        self.mode, self.group = mode, symmetry.group(ring)
        halves = typical_half_games(ring, self.height)
        classes = estimated_solutions(ring) / len(self.group)
        rows = classes if mode == "classes" else estimated_solutions(ring)
        self.leaf_seconds = 3e-4 + 2e-7 * halves + (3e-7 * classes + 7e-9 * ring * rows) / self.orbits
        self.memory = 0 if self.empty else (2 << ring) + int(halves * (4 * ring + 64))

    def output(self, leaves: float) -> Output:
        solutions, multiples = estimated_solutions(self.ring), len(units(self.ring))
        if self.mode == "classes":
            classes = solutions / len(self.group)
            return Output(solutions, classes, classes * 0.52 * self.ring)
        return Output(solutions, solutions, solutions * self.ring * 1.3 / multiples)

    def batches(self, prefixes: Rows) -> Iterator[Batch]:
        if self.empty:
            return
        heads = np.zeros(1 << (self.ring - 1), np.int32)
        # Of the two games that Q pairs, the one that reaches the least image without Q stands for the class.
        without_q = np.uint64((1 << len(self.group) // 2) - 1)
        for first, keeping in self.sets(prefixes):
            ours, theirs = (half_games(self.ring, half, True) for half in self.angles_of(first))
            yield Batch({"nodes": ours.nodes + theirs.nodes})
            for games in self._games(ours, theirs, heads):
                if len(keeping) > 1:
                    games = games[symmetry.least_images(games, keeping)[1] & 1 == 1]
                least, ties = symmetry.least_images(games, self.group)
                chosen = ties & without_q != 0
                least, ties = least.compress(chosen, axis=0), ties[chosen]
                sizes = len(self.group) // np.bitwise_count(ties)
                counts = {"solutions": int(sizes.sum()), "classes": len(least)}
                if self.mode == "classes":
                    yield Batch.of(least, np.ones(len(least), np.bool_), sizes, **counts)
                else:
                    rows, is_canonical, sizes = symmetry.expand(least, ties)
                    yield Batch.of(rows, is_canonical, sizes, **counts)

    def _games(self, ours: HalfGames, theirs: HalfGames, heads: Array) -> Iterator[Rows]:
        filled = (theirs.empty ^ (1 << self.ring) - 2) >> 1
        links = np.empty(len(filled), np.int32)
        _chain(filled, heads, links)
        at = 0
        while at < len(ours.empty):
            # The last half of a batch joins each of theirs once at most.
            out = np.empty((BATCH + len(filled), self.ring - 1), np.uint8)
            at, games = _pair(ours.empty, ours.moves, theirs.moves, heads, links, at, out)
            yield out[:games]
        heads[filled] = 0
