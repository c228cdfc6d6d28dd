"""Count the games of each set of angles without listing any, in two ways (docs/algorithms.md)."""

from collections.abc import Iterator

import numpy as np

from everyway.core.search import Batch, Output, Search
from everyway.core.tree import Rows
from everyway.puzzles.roulette.angle_sets import AngleSets
from everyway.puzzles.roulette.hole_tables import HoleTables, memory_needed
from everyway.puzzles.roulette.moves import estimated_solutions, half_games, typical_half_games


class Counting(AngleSets):
    def __init__(self, ring: int, cut: int) -> None:
        super().__init__(ring, cut)
        halves = typical_half_games(ring, cut - 1) + typical_half_games(ring, ring - 1 - cut)
        self.leaf_seconds = 5e-5 + 2.9e-9 * halves + 4e-11 * 2**ring
        self.memory = 0 if self.empty else memory_needed(ring, cut)

    def output(self, leaves: float) -> Output:
        return Output(estimated_solutions(self.ring), 0, 0)

    def batches(self, prefixes: Rows) -> Iterator[Batch]:
        if self.empty:
            return
        tables = HoleTables(self.ring, self.cut)
        for first, keeping in self.sets(prefixes):
            for nodes, games in tables.count(*self.angles_of(first)):
                yield Batch({"nodes": nodes, "solutions": games * len(self.maps) // len(keeping)})

    def second_opinion(self) -> Search:
        return CountingByLists(self.ring, self.cut)


class CountingByLists(AngleSets):
    """Lists both families of halves move by move and looks each up, sharing nothing with `hole_tables`."""

    def __init__(self, ring: int, cut: int) -> None:
        super().__init__(ring, cut)
        halves = typical_half_games(ring, max(cut - 1, ring - 1 - cut))
        self.memory = 0 if self.empty else (8 << ring) + int(48 * halves)

    def batches(self, prefixes: Rows) -> Iterator[Batch]:
        every_hole = (1 << self.ring) - 2
        for first, keeping in self.sets(prefixes):
            ours, theirs = (half_games(self.ring, half, False) for half in self.angles_of(first))
            filling = np.bincount(ours.empty ^ every_hole, minlength=every_hole + 1)
            games = 0
            for hole in range(1, self.ring):
                games += int(filling[theirs.empty[theirs.empty >> hole & 1 == 1] ^ 1 << hole].sum())
            solutions = games * len(self.maps) // len(keeping)
            yield Batch({"nodes": ours.nodes + theirs.nodes, "solutions": solutions})
