"""Estimate the trees under many boards, each with a beam of its own that doesn't lose a rare, heavy branch so easily.

In an uneven tree, most of the work lies under a few boards, and a beam that is thinned evenly soon drops them. They
tend to stand out by having unusually many siblings, and by being the first or the last of those. So boards are sorted
into *strata* by just that, and each stratum keeps equally many, or all that it has. This is Chen's heuristic sampling.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from everyway.core.protocol.tree import Boards, Tree, step_from

Floats = NDArray[np.float64]


class Below(NamedTuple):
    """What lies under each of some boards."""

    nodes: Floats
    leaves: Floats
    steps: int
    """How many boards the estimate has made."""


def sample_below(tree: Tree, depth: int, boards: Boards, beams: NDArray[np.intp], seed: int = 0) -> Below:
    """Each board that is kept has a weight, by which it stands for those of its stratum that were left out."""
    many, chance = boards.shape[1], np.random.default_rng([seed, depth])
    owners, weights, nodes, steps = np.arange(many), np.ones(many), np.zeros(many), 0
    for level in range(depth, tree.height):
        if not len(owners):
            break
        parents, _, boards = step_from(tree, level, boards)
        owners, weights, steps = owners[parents], weights[parents], steps + len(parents)
        nodes += np.bincount(owners, weights, many)
        if level + 1 < tree.height and len(owners) > beams.min():
            kept, weights = _thinned(owners, parents.astype(np.intp), weights, beams, chance)
            boards, owners = boards.take(kept, axis=1), owners[kept]
    return Below(nodes, np.bincount(owners, weights, many).astype(np.float64), steps)


def _thinned(
    owners: NDArray[np.intp],
    parents: NDArray[np.intp],
    weights: Floats,
    beams: NDArray[np.intp],
    chance: np.random.Generator,
) -> tuple[NDArray[np.intp], Floats]:
    """Within a stratum, a board's chance is in proportion to its weight. Returns those kept, with their new weights."""
    is_first, is_last = np.diff(parents, prepend=-1) > 0, np.diff(parents, append=-1) != 0
    keys = (owners << 12 | np.bincount(parents)[parents].clip(max=1023) << 2 | is_first << 1 | is_last).astype(np.int64)
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    sizes, whose, weights = np.diff(starts, append=len(order)), owners[order[starts]], weights[order]
    fits = np.bincount(owners)[whose] <= beams[whose]
    quotas = np.where(fits, sizes, np.minimum(sizes, np.maximum(1, beams[whose] // np.bincount(whose)[whose])))
    chances = np.minimum(1, weights * np.repeat(quotas / np.add.reduceat(weights, starts), sizes))
    chances[np.repeat(quotas == sizes, sizes)] = 1
    is_kept = np.diff(np.floor(np.cumsum(chances) + chance.uniform()), prepend=0) > 0
    return order[is_kept], weights[is_kept] / chances[is_kept]
