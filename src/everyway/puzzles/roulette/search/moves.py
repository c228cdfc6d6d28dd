"""The plain tree of games, move by move: for half-games, for games with a given pattern, and for estimates."""

from collections.abc import Iterator
from functools import cache
from math import factorial, perm
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from everyway.core.compiled import kernel
from everyway.core.compiled.instructions import lowest_bit
from everyway.core.protocol.search import Batch, Mode, Output, Search
from everyway.core.protocol.tree import ROOT, Boards, Rows, Step, Tree, estimate_size, paths, walk
from everyway.puzzles.roulette import symmetry
from everyway.puzzles.roulette.pattern import Gapped, Pattern

Array = NDArray[Any]


@kernel
def _play(holes: Array, stops: Array, angles: Array, wanted: Array, ring: int, allowed: int, out: Array) -> int:
    children = 0
    for board in range(len(holes)):
        # Doubling the stops and shifting them turns the disc: bit h then says that a peg would follow move h.
        pegs = wanted[board]
        moves = holes[board] & allowed & (pegs | pegs << ring) >> angles[board]
        while moves:
            hole = lowest_bit(moves)
            moves &= moves - 1
            angle = angles[board] + hole
            angle -= ring if angle >= ring else 0
            out[0, children], out[1, children] = holes[board] ^ 1 << hole, stops[board] ^ 1 << angle
            out[2, children], out[3, children], out[4, children] = angle, board, hole
            children += 1
    return children


def play(boards: Boards, ring: int, most: int, allowed: int = -1, pegs: Any = -1) -> Step:
    """Each move into an `allowed` hole that stops at one of the `pegs`; no board has more than `most`.

    A board begins (empty holes, angles left, the disc's angle), and so does each child.
    """
    out = np.empty((5, boards.shape[1] * most), np.int64)
    holes, stops, angles = map(np.ascontiguousarray, boards[:3])
    out = out[:, : _play(holes, stops, angles, stops & pegs, ring, allowed, out)]
    return Step(out[3], out[4], out[:3])


class MoveTree(Tree):
    """Games that stop once at each of `angles`."""

    def __init__(self, ring: int, angles: list[int]) -> None:
        self.ring, self.angles, self.height = ring, angles, len(angles)

    def root(self) -> Boards:
        board = np.array([[(1 << self.ring) - 2], [sum(1 << angle for angle in self.angles)], [0]], np.int64)
        return board[:, :0] if self.ring % 2 else board

    def advance(self, depth: int, boards: Boards, allowed: int = -1, pegs: Any = -1) -> Step:
        barred = 1 << self.ring // 2 if depth + 1 < self.height == self.ring - 1 else 0
        return play(boards, self.ring, self.height - depth, allowed, pegs & ~barred)


class HalfGames(NamedTuple):
    empty: NDArray[np.int64]
    """The holes that each leaves empty."""
    moves: Rows
    nodes: int


def half_games(ring: int, angles: list[int], with_moves: bool) -> HalfGames:
    """Every game from 0 that stops at just these angles."""
    empty, moves, nodes = [np.empty(0, np.int64)], [np.empty((0, len(angles)), np.uint8)], 0
    for level, visited in walk(MoveTree(ring, angles), ROOT, len(angles)):
        nodes += visited
        if level is not None:
            empty.append(level.boards[0].copy())
            if with_moves:
                moves.append(level.paths())
    return HalfGames(np.hstack(empty), np.ascontiguousarray(np.vstack(moves)), nodes)


def typical_half_games(ring: int, moves: int) -> float:
    """The orders of a set's angles, times the chance that so many random holes differ."""
    return factorial(moves) * perm(ring - 1, moves) / float(ring - 1) ** moves


@cache
def estimated_solutions(ring: int) -> float:
    return float(estimate_size(MoveTree(ring, list(range(1, ring))), ROOT, 1 << 15).widths[-1])


def flagged(rows: Rows) -> tuple[Rows, NDArray[np.bool_], NDArray[Any]]:
    """The games, with their `is_canonical` and `orbit_size`."""
    group = symmetry.group(rows.shape[1] + 1)
    _, ties = symmetry.least_images(rows, group)
    return rows, ties & 1 == 1, len(group) // np.bitwise_count(ties)


class StartSearch(MoveTree, Search):
    """The games that fit a pattern. They are not closed under symmetry, so none is of use.

    What the pattern names later is kept out of the moves before. Its pitches count from the first that it names, so
    a board also holds the angle of that.
    """

    node_seconds = 1.5e-8
    beam = 1 << 14

    def __init__(self, ring: int, pattern: Pattern, mode: Mode) -> None:
        super().__init__(ring, list(range(1, ring)))
        self.pattern, self.mode = pattern, mode
        self.anchor = pattern.pitches.index(0) if pattern.pitches else ring

    def root(self) -> Boards:
        return np.pad(super().root(), ((0, 1 if self.pattern.pitches else 0), (0, 0)))

    def advance(self, depth: int, boards: Boards, allowed: int = -1, pegs: Any = -1) -> Step:
        if depth >= self.anchor:
            relative = _choices(self.pattern.pitches[depth + 1 :]) & (1 << self.ring) - 1
            pegs = relative << boards[3] | relative >> self.ring - boards[3]
        parents, holes, children = super().advance(depth, boards, _choices(self.pattern.moves[depth:]), pegs)
        if self.pattern.pitches:
            children = np.vstack([children, boards[3][parents] if depth >= self.anchor else children[2]])
        return Step(parents, holes, children)

    def most_children(self, depth: int) -> int:
        pitch = self.pattern.pitches[depth + 1 : depth + 2] if depth >= self.anchor else ()
        return 1 if set(self.pattern.moves[depth : depth + 1] + pitch) - {None} else max(1, self.ring - 2 - depth)

    def output(self, leaves: float) -> Output:
        return super().output(leaves)._replace(solutions=leaves)

    def batches(self, prefixes: Rows) -> Iterator[Batch]:
        for rows, nodes in paths(self, prefixes, self.height):
            if self.mode == "count":
                yield Batch({"nodes": nodes, "solutions": len(rows)}, list(rows.T))
            else:
                yield Batch.of(*flagged(rows), nodes=nodes, solutions=len(rows))


def _choices(entries: Gapped) -> int:
    """What may come next in a pattern, as bits: its first entry or, if that is a gap, whatever doesn't come later."""
    if entries and entries[0] is not None:
        return 1 << entries[0]
    return ~sum(1 << entry for entry in entries if entry is not None)
