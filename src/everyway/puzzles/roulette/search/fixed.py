"""The games that one symmetry fixes, from half of their moves (docs/algorithms.md).

With one more move into hole ring/2, a game is a cycle. A symmetry that fixes it mirrors that cycle, or turns it half
round, and multiplies by a unit u. It pairs hole m with u * m, and angle x with k - u * x or k + u * x.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from everyway.core.protocol.search import Batch, Mode, Output, Search
from everyway.core.protocol.tree import Boards, Rows, Step, paths
from everyway.puzzles.roulette.search.moves import flagged, play
from everyway.puzzles.roulette.symmetry import BACKWARDS, SWAPPED, Symmetry, group


class FixedSearch(Search):
    """The first label chooses k, which settles how the angles pair up. The other labels are moves from angle 0.

    A board has the three fields that `play` uses, and k as a fourth.
    """

    node_seconds, leaf_seconds, beam = 3e-8, 5e-7, 1 << 14

    def __init__(self, ring: int, symmetry: Symmetry, mode: Mode = "count") -> None:
        self.ring, (self.form, self.unit), self.mode, half = ring, symmetry, mode, ring // 2
        self.factor = -self.unit if self.form & BACKWARDS else self.unit
        unpaired = [hole for hole in range(1, ring) if hole != half and hole * self.unit % ring == hole]
        # By k: the move between the walk and its image. A mirror has -k on its other side, and 0 is no move.
        starts = {
            (BACKWARDS, 0): {half: half},
            (SWAPPED, 0): dict.fromkeys(range(1, ring), half),
            (BACKWARDS | SWAPPED, 0): {0: 0},
            (BACKWARDS | SWAPPED, 2): {ring - hole: sum(unpaired) - hole for hole in unpaired},
        }.get((self.form, len(unpaired)), {})
        self.starts = {k: between for k, between in starts.items() if ring % 2 == 0 and self._pairs_up(k)}
        left_out = unpaired if self.form == BACKWARDS | SWAPPED else [half]
        self.holes = sum(1 << hole for hole in range(1, ring) if hole not in left_out)
        self.height = half + (1 if 0 in self.starts else 0)

    def _partner(self, k: Boards | int, angle: Boards | int) -> Boards | int:
        return (k + self.factor * angle) % self.ring

    def _pairs_up(self, k: int) -> bool:
        """Whether this k pairs the angles off.

        None may be its own partner, except two if the mirror runs through stops.
        """
        partners = [int(self._partner(k, angle)) for angle in range(self.ring)]
        alone = sum(angle == partner for angle, partner in enumerate(partners))
        return [partners[partner] for partner in partners] == list(range(self.ring)) and alone == (0 if k else 2)

    def root(self) -> Boards:
        return np.zeros((4, 1 if self.starts else 0), np.int64)

    def advance(self, depth: int, boards: Boards) -> Step:
        angles = np.arange(self.ring)
        if depth == 0:
            parents, labels = np.nonzero(np.isin(np.tile(angles, (boards.shape[1], 1)), list(self.starts)))
            stops = (1 << self.ring) - 2 & ~(1 << labels)
            boards = np.array([np.full_like(labels, self.holes), stops, np.zeros_like(labels), labels])
        else:
            # Turned half round, the walk's image ends at angle ring/2, so that and its partner must wait.
            last = 1 << self.ring // 2 | 1 << self._partner(boards[3], self.ring // 2) if self.form == SWAPPED else 0
            pegs = ~last if depth + 1 < self.height else -1
            parents, labels, played = play(boards, self.ring, self.ring + 2 - 2 * depth, pegs=pegs)
            boards = np.vstack([played, boards[3][parents]])
            boards[0] &= ~(1 << angles * self.unit % self.ring)[labels]
            twice_round = 1 << np.arange(2 * self.ring) % self.ring  # Looking up is faster than dividing.
            boards[1] &= ~twice_round[boards[3] + (self.factor * angles % self.ring)[boards[2]]]
        if depth + 1 < self.height:
            return Step(parents, labels, boards)
        onward = self._partner(boards[3], boards[2] if self.form & BACKWARDS else 0)
        closes = (onward - boards[2]) % self.ring == self._between(boards[3])
        return Step(parents[closes], labels[closes], boards[:, closes])

    def _between(self, ks: Boards) -> Boards:
        return np.array([self.starts.get(k, 0) for k in range(self.ring)], np.uint8)[ks]

    def games(self, labels: Rows) -> Rows:
        ks, walked, half = labels[:, :1], labels[:, 1:], self.ring // 2
        image = (np.arange(self.ring) * self.unit % self.ring).astype(np.uint8)[walked]
        if not self.form & BACKWARDS:
            return np.hstack([walked, self._between(ks), image])
        centres = [ks[:, :0]] * 2 if 0 in self.starts else [self._between(ks), self.ring - ks]
        cycles = np.hstack([walked, centres[0], image[:, ::-1], centres[1]])
        first = self.ring - (cycles[:, ::-1] == half).argmax(axis=1)
        return np.take_along_axis(cycles, (first[:, None] + np.arange(self.ring - 1)) % self.ring, axis=1)

    def output(self, leaves: float) -> Output:
        rows = leaves / (len(group(self.ring)) / 2 if self.mode == "classes" else 1)
        return Output(leaves, rows, rows * 0.45 * self.ring)

    def batches(self, prefixes: Rows) -> Iterator[Batch]:
        for labels, nodes in paths(self, prefixes, self.height):
            rows, least, sizes = flagged(self.games(labels))
            counts = {"nodes": nodes, "solutions": len(rows), "classes": int(least.sum())}
            if self.mode == "classes":
                rows, least, sizes = rows[least], least[least], sizes[least]
                counts["solutions"] = int(sizes.sum())
            yield Batch.of(rows, least, sizes, **counts)


@cache
def fixing(ring: int) -> list[Symmetry]:
    """The symmetries, the identity apart, that may fix a game. All others fix none."""
    return [member for member in group(ring) if FixedSearch(ring, member).starts]
