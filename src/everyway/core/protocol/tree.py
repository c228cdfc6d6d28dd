"""A search tree, given by its root and one step, and the ways to travel it.

A *board* is a node of the tree, and each branch has a one-byte *label*. A *prefix* is the labels on the way
from the root to a board. Boards move in arrays, one column each, so that a step is a loop without branches;
depth first over such arrays keeps memory bounded and returns to Python every few microseconds.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from everyway.core.errors import InputError

Boards = NDArray[Any]
"""Shape (fields, boards). What the fields mean is the tree's own business."""
Rows = NDArray[np.uint8]
"""Shape (rows, labels): prefixes, or solutions."""


class Step(NamedTuple):
    """The children of some boards: for each, its parent's position, its label and the child itself."""

    parents: NDArray[Any]
    labels: NDArray[Any]
    boards: Boards


class Tree(ABC):
    height: int
    """The depth of the leaves. Every board at this depth is a leaf; a board that ends sooner is a dead end."""
    chunk = 8192
    """How many boards take a step together."""

    @abstractmethod
    def root(self) -> Boards:
        """The one board at depth 0, or none if the tree is empty."""

    @abstractmethod
    def advance(self, depth: int, boards: Boards) -> Step:
        """The children of boards at `depth`, in order of parent. Siblings have different labels.

        The arrays may be overwritten by the next call for the same depth.
        """


ROOT: Rows = np.zeros((1, 0), np.uint8)
"""The empty prefix, under which the whole tree lies."""
_CHUNKS_BETWEEN_YIELDS = 512


def as_bytes(values: NDArray[Any], what: str) -> NDArray[np.uint8]:
    """Convert to bytes, and refuse a value that doesn't fit. Numpy's own conversion would wrap round in silence."""
    if values.dtype != np.uint8 and values.size and not 0 <= values.min() <= values.max() <= 255:
        wrong = values.min() if values.min() < 0 else values.max()
        raise InputError(f"{what} is stored in one byte, from 0 to 255, and this puzzle has one of {wrong}.")
    return values.astype(np.uint8, copy=False)


@dataclass(slots=True)
class Frontier:
    """Some boards of one depth, and the way back to the prefixes they came from."""

    depth: int
    boards: Boards
    parents: NDArray[Any]
    labels: NDArray[Any]
    above: "Frontier | None"

    def __len__(self) -> int:
        return len(self.parents)

    def paths(self, step: int = 1) -> Rows:
        """The labels from the root to each board, or to one in every `step`."""
        level, at = self, np.arange(0, len(self), step)
        paths = np.empty((self.depth, len(at)), np.uint8)
        while level.above is not None:
            paths[level.depth - 1] = as_bytes(level.labels.take(at), "a label")
            level, at = level.above, level.parents.take(at).astype(np.intp)
        paths[: level.depth] = level.labels[level.parents[at]].T
        return paths.T


def step_from(tree: Tree, depth: int, boards: Boards) -> Step:
    """`advance`, for those who rely on the order of the children."""
    step = Step(*tree.advance(depth, boards))
    if (step.parents[1:] < step.parents[:-1]).any():
        raise InputError(f"at depth {depth}, `advance` gives children that are not in the order of their parents.")
    return step


def descend(tree: Tree, prefixes: Rows) -> Boards:
    """The board that each prefix leads to."""
    boards = np.repeat(tree.root(), len(prefixes), axis=1)
    for depth, wanted in enumerate(prefixes.T):
        step = step_from(tree, depth, boards)
        boards = step.boards.compress(step.labels == wanted[step.parents], axis=1)
    if prefixes.shape[1] and boards.shape[1] != len(prefixes):
        raise ValueError("a prefix is not in this search tree")
    return boards


def walk(tree: Tree, prefixes: Rows, depth: int) -> Iterator[tuple[Frontier | None, int]]:
    """Every board at `depth` under the prefixes, in order, with the nodes visited since the last yield.

    A long stretch that reaches nothing yields None now and then, so that the caller can stop.
    """
    nodes = 0
    for first in range(0, len(prefixes), tree.chunk):
        some = prefixes[first : first + tree.chunk]
        boards = descend(tree, some)
        stack = [Frontier(some.shape[1], boards, np.arange(boards.shape[1]), some, None)]
        while stack:
            level = stack.pop()
            if level.depth == depth or nodes > _CHUNKS_BETWEEN_YIELDS * tree.chunk:
                yield (level if level.depth == depth and len(level) else None), nodes
                nodes = 0
            if level.depth < depth:
                parents, labels, boards = tree.advance(level.depth, level.boards)
                nodes += len(parents)
                pieces = -(-len(parents) // tree.chunk)
                if pieces == 1:
                    stack.append(Frontier(level.depth + 1, boards, parents, labels, level))
                    continue
                for piece in reversed(range(pieces)):
                    part = slice(len(parents) * piece // pieces, len(parents) * (piece + 1) // pieces)
                    stack.append(Frontier(level.depth + 1, boards[:, part], parents[part], labels[part], level))
    yield None, nodes


def paths(tree: Tree, prefixes: Rows, depth: int, least: int = 1 << 16) -> Iterator[tuple[Rows, int]]:
    """`walk` as rows of labels, gathered into batches of about `least`; a batch may be empty."""
    none = np.empty((depth, 0), np.uint8)
    found, size, nodes = [none], 0, 0
    for level, visited in walk(tree, prefixes, depth):
        nodes += visited
        if level is not None:
            found.append(level.paths().T)
            size += len(level)
        if size >= least or nodes > _CHUNKS_BETWEEN_YIELDS * tree.chunk:
            yield np.hstack(found).T, nodes
            found, size, nodes = [none], 0, 0
    yield np.hstack(found).T, nodes


def thinned(tree: Tree, boards: Boards, depth: int, keep: Callable[[int, Step], NDArray[Any]]) -> Rows:
    """The prefixes at `depth` that are reached from the root's `boards`, keeping only some children of each level.

    `keep` is given the parents' depth and their children, and returns the places of those to go on with.
    """
    level = Frontier(0, boards, np.zeros(boards.shape[1], np.intp), ROOT, None)
    for above in range(depth):
        step = Step(*tree.advance(above, level.boards))
        kept, level.boards = keep(above, step), boards[:, :0]  # Only the way back is needed of a finished level.
        level = Frontier(above + 1, step.boards.take(kept, axis=1), step.parents[kept], step.labels[kept], level)
    return level.paths()


class Size(NamedTuple):
    """A tree's size, as `estimate_size` finds it."""

    widths: NDArray[np.float64]
    """Boards at each depth, from that of the prefixes to the leaves."""
    nodes: NDArray[np.float64]
    """Boards under each prefix."""
    leaves: NDArray[np.float64]
    """Leaves under each prefix."""
    exact: bool


@lru_cache(maxsize=8)
def spread_over(beam: int) -> NDArray[np.float64]:
    """A seeded fraction from each of `beam` equal stretches. They fall anew on each level, so one draw serves all."""
    return (np.arange(beam) + np.random.default_rng(0).uniform(0, 0.999, beam)) / beam


def estimate_size(tree: Tree, prefixes: Rows, beam: int) -> Size:
    """Go down the tree level by level, and keep only `beam` boards of each, chosen at random with a fixed seed.

    Each board that is kept stands for those that were left out. Following single boards down would not do, because
    nearly all of them meet a dead end early.
    """
    picks, boards, weight = spread_over(beam), descend(tree, prefixes), 1.0
    owners = np.arange(boards.shape[1])
    widths, under = [float(len(owners))], np.bincount(owners, minlength=len(prefixes)).astype(np.float64)
    nodes, many = np.zeros(len(prefixes)), len(prefixes) > 1
    for depth in range(prefixes.shape[1], tree.height):
        if not boards.shape[1]:
            widths.append(0)
            continue
        if boards.shape[1] > beam:
            kept, weight = (picks * boards.shape[1]).astype(np.intp), weight * boards.shape[1] / beam
            boards, owners = boards.take(kept, axis=1), owners[kept] if many else owners
        parents, _, boards = step_from(tree, depth, boards)
        widths.append(weight * len(parents))
        if many:
            owners = owners[parents]
            under = weight * np.bincount(owners, minlength=len(prefixes)).astype(np.float64)
            nodes += under
    if not many:
        nodes, under = np.full(len(prefixes), sum(widths[1:])), np.full(len(prefixes), widths[-1])
    return Size(np.array(widths), nodes, under, weight == 1)


def fingerprint(tree: Tree) -> str:
    """A hash of some prefixes of every depth, to tell this tree from one in which they mean something else.

    It follows the 256 boards whose prefixes hash lowest, so the order of siblings doesn't matter.
    """
    boards, total = tree.root(), 0
    hashes = np.ones(boards.shape[1], np.uint64)
    for depth in range(tree.height):
        parents, labels, boards = tree.advance(depth, boards)
        hashes = (hashes[parents] + labels.astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> 29
        total += int(hashes.sum())
        lowest = np.argsort(hashes)[:256]
        boards, hashes = boards.take(lowest, axis=1), hashes[lowest]
    return f"{total % (1 << 64):016x}"
