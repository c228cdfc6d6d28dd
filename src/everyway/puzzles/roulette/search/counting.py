"""Count the games of each set of angles without listing any (docs/algorithms.md)."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Any

from everyway.core.protocol.search import Batch, Output
from everyway.core.protocol.tree import Rows
from everyway.puzzles.roulette.rules import Moves
from everyway.puzzles.roulette.search import burnside
from everyway.puzzles.roulette.search.angle_sets import AngleSets
from everyway.puzzles.roulette.search.hole_tables import HoleTables, memory_needed
from everyway.puzzles.roulette.search.method import Method
from everyway.puzzles.roulette.search.moves import estimated_solutions, typical_half_games


@lru_cache(maxsize=4)
def _beginnings_by_set(ring: int, cut: int) -> dict[int, list[burnside.Beginning]]:
    """The fixed games are a small job of their own. Dealt out to the leaves, they are shared like the rest."""
    beginnings, dealt = burnside.beginnings(ring), defaultdict(list)
    for first, beginning in zip(AngleSets(ring, cut).any_sets(len(beginnings)), beginnings, strict=True):
        dealt[first].append(beginning)
    return dict(dealt)


class Counting(AngleSets, Method):
    """The count by halves. Revision 1 doesn't count the games that symmetries fix, and so finds no classes."""

    can_be_narrowed = True

    @classmethod
    def of(cls, ring: int, cut: int | None, settings: Mapping[str, Any]) -> "Counting":
        return cls(ring, cut or ring // 2, (), settings.get("revision", 2))

    def __init__(self, ring: int, cut: int, opening: Moves = (), revision: int = 2) -> None:
        super().__init__(ring, cut, opening)
        self.opening, self.revision = opening, revision
        halves = typical_half_games(ring, cut - 1) + typical_half_games(ring, len(self.holes) - cut)
        self.leaf_seconds = 5e-5 + 2.9e-9 * halves + 4e-11 * 2 ** (len(self.holes) + 1)
        self.memory = 0 if self.empty else memory_needed(ring, self.holes, self.height)

    def output(self, leaves: float) -> Output:
        return Output(None if self.opening else estimated_solutions(self.ring), 0, 0)

    def batches(self, prefixes: Rows) -> Iterator[Batch]:
        with_classes, beginnings = self.revision > 1 and not self.opening, []
        if self.empty:
            yield Batch({"classes": 0} if with_classes else {})
            return
        for first, keeping in self.sets(prefixes):
            beginnings += _beginnings_by_set(self.ring, self.cut).get(first, []) if with_classes else []
            for nodes, games in self._tables.count(*self.angles_of(first)):
                yield Batch({"nodes": nodes, "solutions": games * len(self.maps) // len(keeping)})
        if with_classes:
            yield from burnside.count_fixed(self.ring, beginnings)

    @cached_property
    def _tables(self) -> HoleTables:
        return HoleTables(self.ring, self.holes, self.height)
