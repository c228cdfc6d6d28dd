"""The tree of the sets of angles at which a game's first half can stop, one set of each orbit.

An *orbit* is the sets that symmetries map to each other, which all have equally many games.

The game is cut at move `cut`. Before it the disc stops at 0 and `cut - 1` other angles; the second half stops
at all the others, and mapping each angle s to ring/2 - s makes it a half-game from 0 too. A prefix is the
smallest angles of the first set. The units map sets to sets with as many games, and so does reversal when the
halves are equally long. Q moves the cut, so it is of no use here. Of each orbit, the set whose hash is least is taken.
The least sets themselves would crowd under a few prefixes, and tasks would be uneven.
"""

from collections.abc import Iterator
from functools import cache
from itertools import compress
from math import comb

import numpy as np
from numpy.typing import NDArray

from everyway.core.protocol.search import Search
from everyway.core.protocol.tree import Boards, Rows, Step, walk
from everyway.puzzles.roulette.rules import Moves, pitches, units
from everyway.puzzles.roulette.symmetry import BACKWARDS, Symmetry

Sets = NDArray[np.int64]


@cache
def _byte_tables(ring: int) -> NDArray[np.int64]:
    """[backwards, unit, k, byte]: where the angles in byte k of a set go."""
    angles = np.arange(32)
    targets = np.array([[side * unit % ring for unit in units(ring)] for side in (angles, ring // 2 - angles)])
    bits = np.arange(256) >> np.arange(8)[:, None] & 1
    return (1 << targets).reshape(2, -1, 4, 8) @ bits  # type: ignore[no-any-return]


class AngleSets(Search):
    """A board is (the set so far, its largest angle). After an `opening`, the cut counts from there."""

    beam = 1 << 17

    def __init__(self, ring: int, cut: int, opening: Moves = ()) -> None:
        self.ring, self.cut, self.height = ring, cut, cut - 1
        self.empty = ring % 2 == 1  # An odd ring's holes add up to whole turns, so its last move returns to 0.
        visited = pitches(opening, ring)
        self.origin, self.holes = visited[-1], tuple(hole for hole in range(1, ring) if hole not in opening)
        self.angles = np.array([angle for angle in range(1, ring) if angle not in (*visited, ring // 2)], np.int64)
        forms = (0, BACKWARDS) if 2 * cut == ring else (0,)
        self.maps = [Symmetry(form, unit) for form in forms for unit in units(ring)][: 1 if opening else None]
        self.orbits = max(1.0, comb(ring - 2, self.height) / len(self.maps))

    def root(self) -> Boards:
        return np.empty((2, 0), np.int64) if self.empty else np.array([[1], [0]], np.int64)

    def advance(self, depth: int, boards: Boards) -> Step:
        roomy = self.angles[: len(self.angles) - (self.height - depth - 1)]
        parents, choices = np.nonzero(boards[1][:, None] < roomy)
        labels = roomy[choices]
        sets = boards[0][parents] | 1 << labels
        if depth + 1 == self.height:
            kept = self._representatives(sets)
            parents, labels, sets = parents[kept], labels[kept], sets[kept]
        return Step(parents, labels, np.array([sets, labels]))

    def sets(self, prefixes: Rows) -> Iterator[tuple[int, list[Symmetry]]]:
        """Each set under the prefixes, with the maps that keep it."""
        for level, _ in walk(self, prefixes, self.height):
            if level is not None:
                sets = level.boards[0]
                kept = np.array([self._image(sets, symmetry) == sets for symmetry in self.maps]).T
                for first, flags in zip(sets.tolist(), kept.tolist(), strict=True):
                    yield first, list(compress(self.maps, flags))

    def angles_of(self, first: int) -> tuple[list[int], list[int]]:
        """The angles of the two half-games, 0 apart."""
        angles = self.angles.tolist()
        return (
            [(angle - self.origin) % self.ring for angle in angles if first >> angle & 1],
            [(self.ring // 2 - angle) % self.ring for angle in angles if not first >> angle & 1],
        )

    def _image(self, sets: Sets, symmetry: Symmetry) -> Sets:
        """The first sets of the images of the games on `sets`."""
        tables = _byte_tables(self.ring)[symmetry.form, units(self.ring).index(symmetry.unit)]
        source = sets ^ ((1 << self.ring) - 1) if symmetry.form else sets
        image = np.zeros_like(sets)
        for k in range((self.ring + 7) // 8):
            image |= tables[k][source >> 8 * k & 255]
        return image

    def any_sets(self, how_many: int) -> list[int]:
        """Leaves of this tree, spread evenly over it, and always the same."""
        chances = np.random.PCG64(0).random_raw((how_many, len(self.angles)))
        sets = (1 << self.angles[np.argsort(chances, axis=1)[:, : self.height]]).sum(axis=1) | 1
        images = np.array([self._image(sets, symmetry) for symmetry in self.maps])
        return images[_scrambled(images).argmin(axis=0), np.arange(how_many)].tolist()  # type: ignore[no-any-return]

    def _representatives(self, sets: Sets) -> NDArray[np.intp]:
        kept = np.arange(len(sets))
        for symmetry in self.maps[1:]:
            left = sets[kept]
            kept = kept[_scrambled(left) <= _scrambled(self._image(left, symmetry))]
        return kept


def _scrambled(sets: Sets) -> NDArray[np.uint32]:
    """A different number for each set, by which one set of each orbit is chosen.

    Choosing the least set itself would crowd the work under a few prefixes.
    """
    return sets.astype(np.uint32) * np.uint32(0x9E3779B1)
