"""The four ways of counting foldings, on arrays of them.

A folding names every cell, so only the identity keeps it: each class has as many members as the box has maps.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from everyway.core.protocol.tree import Rows
from everyway.puzzles.snake.box import Box

CONVENTIONS = ("solutions", "up_to_rotation", "classes", "up_to_reversal")


def least_images(rows: Rows, maps: NDArray[np.uint8]) -> Rows:
    """Each folding's lexicographically least image."""
    tied = np.ones((len(rows), len(maps)), np.bool_)
    for cells in rows.T:
        images = np.where(tied, maps.T[cells], np.uint8(255))
        tied &= images == images.min(axis=1, keepdims=True)
        if np.count_nonzero(tied) == len(rows):
            break
    least: Rows = maps[tied.argmax(axis=1)[:, None], rows]
    return least


def expand(least: Rows, maps: NDArray[np.uint8]) -> tuple[Rows, NDArray[np.bool_], NDArray[np.uint8]]:
    """Every member of the classes, with `is_canonical` and `orbit_size`, from their least rows."""
    rows = maps.T.take(least.T, axis=0).reshape(least.shape[1], -1).T
    return rows, np.arange(len(rows)) % len(maps) == 0, np.full(len(rows), len(maps), np.uint8)


def precedes(rows: Rows, others: Rows) -> NDArray[np.bool_]:
    """Where a row comes strictly before the other's."""
    at = np.arange(len(rows)), (rows != others).argmax(axis=1)
    return np.asarray(rows[at] < others[at])


def straights(rows: Rows) -> NDArray[np.bool_]:
    """Which joints each folding runs straight through."""
    steps = np.diff(rows.astype(np.int16), axis=1)
    return steps[:, 1:] == steps[:, :-1]  # type: ignore[no-any-return]


def reads_both_ways(joints: str) -> bool:
    """Whether any folding, read from its other end, can be a folding of the same snake."""
    return all(a == b or "?" in (a, b) for a, b in zip(joints, reversed(joints), strict=True))


def with_reversal(least: Rows, joints: str, box: Box) -> Rows:
    """For each class's least row, the lesser of that and its reverse's, if the snake can also lie in reverse."""
    if not reads_both_ways(joints):
        return least
    backwards = least_images(least[:, ::-1], box.symmetries())
    letters: NDArray[Any] = np.array(list(joints), "U1")
    fits = ((straights(backwards) == (letters == "S")) | (letters == "?")).all(axis=1)
    return np.where((fits & precedes(backwards, least))[:, None], backwards, least)


def count_up_to_reversal(least: Rows, joints: str, box: Box) -> int:
    return int((with_reversal(least, joints, box) == least).all(axis=1).sum())
