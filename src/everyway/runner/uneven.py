"""Divide a tree that no one depth shares out well: split the heaviest prefixes again, until none is heavy.

The effort is reckoned from the boards that the estimates make, and never from a clock, so that the result is the same
on every machine.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from everyway.core.protocol.sampling import Floats, sample_below
from everyway.core.protocol.search import Search
from everyway.core.protocol.tree import ROOT, Boards, Rows, as_bytes, step_from

HEAVY, LIGHT = 1 / 2, 1 / 4
"""As parts of a task: one depth serves if it has no heavy prefix, and otherwise every prefix is made light."""
NARROW, WIDE = 16, 2048
"""The beam of a prefix's first estimate, and the widest of its second."""
MOST_PREFIXES = 500_000
LEVEL_SECONDS = 1.5e-4
"""What one level of an estimate costs, however few its boards are."""


class Group(NamedTuple):
    """Prefixes of one length, with what is estimated to lie under each."""

    prefixes: Rows
    boards: Boards
    nodes: Floats
    leaves: Floats

    def only(self, chosen: NDArray[np.bool_]) -> "Group":
        return Group(self.prefixes[chosen], self.boards[:, chosen], self.nodes[chosen], self.leaves[chosen])

    def seconds(self, search: Search) -> Floats:
        return self.nodes * search.node_seconds + self.leaves * search.leaf_seconds

    def joined(self, other: "Group") -> "Group":
        return Group(np.vstack([self.prefixes, other.prefixes]), *map(np.hstack, zip(self[1:], other[1:], strict=True)))


def can_be_refined(search: Search) -> bool:
    """A search with an `estimate` of its own knows better, and a built-in one is even."""
    return type(search).estimate is Search.estimate and not type(search).__module__.startswith("everyway.puzzles.")


def refined(search: Search, depth: int, tasks_for: Callable[[float], int]) -> list[Group] | None:
    """Prefixes that cover the tree, from the shortest to the longest. It is None if those of this `depth` will do."""
    if not search.root().size:
        return None
    cut = _Cut(search, tasks_for)
    cut.split(HEAVY)
    if cut.deepest < depth:
        return None
    cut.split(LIGHT)
    while cut.estimator.spent < cut.allowed / 3 and cut.care < 16:
        cut.look_again()
        cut.split(LIGHT)
    return [group for _, group in sorted(cut.groups.items()) if len(group.prefixes)]


class _Cut:
    """Some prefixes that cover the tree, by their lengths."""

    def __init__(self, search: Search, tasks_for: Callable[[float], int]) -> None:
        self.search, self.tasks_for, self.estimator = search, tasks_for, Estimator(search)
        self.groups = {0: self.estimator.whole()}
        self.deepest, self.care = -1, 1
        """The length of the longest prefix that was split; and by how much the beams have been widened."""

    @property
    def seconds(self) -> float:
        return float(sum(group.seconds(self.search).sum() for group in self.groups.values()))

    @property
    def allowed(self) -> float:
        """The seconds that planning may take."""
        return max(0.05, min(self.seconds, 3), self.seconds / 60)

    def _lengths(self) -> Iterator[int]:
        """Those whose prefixes can be split, from the shortest on, for as long as that is allowed."""
        for length in range(self.search.height):
            is_few = sum(len(group.prefixes) for group in self.groups.values()) < MOST_PREFIXES
            if length in self.groups and is_few and self.estimator.spent < self.allowed:
                yield length

    def split(self, part_of_a_task: float) -> None:
        """Replace each prefix that has more than that by its children."""
        for length in self._lengths():
            group, below = self.groups[length], self.groups.get(length + 1)
            heavy = group.seconds(self.search) > part_of_a_task * self.seconds / self.tasks_for(self.seconds)
            if heavy.any():
                children = self._children(group.only(heavy))
                self.groups[length + 1] = below.joined(children) if below else children
                self.groups[length], self.deepest = group.only(~heavy), max(self.deepest, length)

    def _children(self, group: Group) -> Group:
        """A narrow beam mostly finds too little, so the children are never taken for much less than their parent."""
        search = self.search
        parents, labels, boards = step_from(search, group.prefixes.shape[1], group.boards)
        prefixes = np.hstack([group.prefixes[parents], as_bytes(labels, "a label")[:, None]])

        def at_least(part: float, children: Group) -> Group:
            found = np.bincount(parents, 1 + children.nodes, len(group.nodes))
            times = np.maximum(1, part * group.nodes / np.maximum(1, found))[parents]
            return children._replace(nodes=children.nodes * times, leaves=children.leaves * times)

        narrow = self.estimator.group(prefixes, boards.copy(), np.full(len(prefixes), NARROW))
        return at_least(0.7, self._wider(narrow, at_least(1, narrow)))

    def _wider(self, group: Group, guess: Group) -> Group:
        """Estimate again those that seem to matter. The more one has of the tree, the wider is its beam."""
        widest = self.estimator.beam_for(self.allowed / 50)
        beams = np.minimum(widest, widest * self.care * np.sqrt(guess.seconds(self.search) / self.seconds)).astype(
            np.intp
        )
        if (chosen := beams > 2 * NARROW * self.care).any():
            some = group.only(chosen)
            _, _, group.nodes[chosen], group.leaves[chosen] = self.estimator.group(
                some.prefixes, some.boards, beams[chosen]
            )
        return group

    def look_again(self) -> None:
        self.care *= 4
        for length in self._lengths():
            self._wider(self.groups[length], self.groups[length])


class Estimator:
    def __init__(self, search: Search, seed: int = 0) -> None:
        self.search, self.seed, self.spent = search, seed, 0.0

    def beam_for(self, seconds: float) -> int:
        """The beam with which an estimate of the whole tree takes about so long."""
        search = self.search
        return int(np.clip(seconds / search._step_seconds / max(1, search.height), NARROW, min(WIDE, 8 * search.beam)))

    def whole(self, beam: int = 0) -> Group:
        return self.group(ROOT, self.search.root().copy(), np.array([beam or self.search.beam]))

    def group(self, prefixes: Rows, boards: Boards, beams: NDArray[np.intp]) -> Group:
        search, depth, (nodes, leaves) = self.search, prefixes.shape[1], np.empty((2, len(prefixes)))
        batches = np.cumsum(np.maximum(beams, 2 * NARROW)) // (8 * search.beam)  # So many boards fit into memory.
        for some in (batches == batch for batch in np.unique(batches)):
            nodes[some], leaves[some], steps = sample_below(search, depth, boards[:, some], beams[some], self.seed)
            self.spent += steps * search._step_seconds + (search.height - depth) * LEVEL_SECONDS
        return Group(prefixes, boards, nodes, leaves)
