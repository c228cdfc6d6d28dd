"""The sum that a count computes, in plain Python (docs/algorithms.md). The kernels are tested against it."""

from collections import Counter
from collections.abc import Collection
from itertools import combinations, pairwise, permutations


def halves(ring: int, angles: Collection[int]) -> Counter[tuple[int, frozenset[int]]]:
    """The half-games from 0 that stop at just these angles, by their last angle and the holes that they fill."""
    found: Counter[tuple[int, frozenset[int]]] = Counter()
    for order in permutations(angles):
        stops = (0, *order)
        holes = frozenset((there - here) % ring for here, there in pairwise(stops))
        if len(holes) == len(order):
            found[stops[-1], holes] += 1
    return found


def games_on(ring: int, first: Collection[int]) -> int:
    """The solutions whose first stops are at the angles `first`, in any order."""
    mirrored = [(ring // 2 - angle) % ring for angle in range(1, ring) if angle not in (*first, ring // 2)]
    theirs, games = halves(ring, mirrored), 0
    for (our_end, filled), ways in halves(ring, first).items():
        empty = frozenset(range(1, ring)) - filled
        for their_end in mirrored or [0]:
            if (middle := (ring // 2 - their_end - our_end) % ring) in empty:
                games += ways * theirs[their_end, empty - {middle}]
    return games


def count(ring: int, cut: int) -> int:
    """The solutions of an even ring, each cut in two at move `cut`."""
    angles = [angle for angle in range(1, ring) if angle != ring // 2]
    return sum(games_on(ring, first) for first in combinations(angles, cut - 1))
