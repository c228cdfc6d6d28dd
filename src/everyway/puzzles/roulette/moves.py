"""The plain tree of games, move by move: for half-games, for games with a given start, and for estimates."""

from collections.abc import Iterator
from functools import cache
from math import factorial, perm
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from everyway.core.compiled import kernel, lowest_bit
from everyway.core.search import Batch, Mode, Search
from everyway.core.tree import ROOT, Boards, Rows, Step, Tree, paths, sample, walk
from everyway.puzzles.roulette import symmetry
from everyway.puzzles.roulette.rules import Moves

Array = NDArray[Any]


@kernel
def _play(holes: Array, stops: Array, angles: Array, ring: int, barred: int, allowed: int, out: Array) -> int:
    children = 0
    for board in range(len(holes)):
        # Doubling the stops and shifting them turns the disc: bit h then says that a peg would follow move h.
        pegs = stops[board] & ~barred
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


class MoveTree(Tree):
    """Games that stop once at each of `angles`. A board is (empty holes, angles left, the disc's angle)."""

    def __init__(self, ring: int, angles: list[int], start: Moves = ()) -> None:
        self.ring, self.angles, self.start, self.height = ring, angles, start, len(angles)

    def root(self) -> Boards:
        board = np.array([[(1 << self.ring) - 2], [sum(1 << angle for angle in self.angles)], [0]], np.int64)
        return board[:, :0] if self.ring % 2 else board

    def advance(self, depth: int, boards: Boards) -> Step:
        barred = 1 << self.ring // 2 if depth < self.ring - 2 else 0
        allowed = 1 << self.start[depth] if depth < len(self.start) else -1
        out = np.empty((5, boards.shape[1] * (self.height - depth)), np.int64)
        holes, stops, angles = map(np.ascontiguousarray, boards)
        out = out[:, : _play(holes, stops, angles, self.ring, barred, allowed, out)]
        return Step(out[3], out[4], out[:3])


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
    return float(sample(MoveTree(ring, list(range(1, ring))), ROOT, 1 << 15).widths[-1])


class StartSearch(MoveTree, Search):
    """The games that begin with `start`. They are not closed under symmetry, so none is of use."""

    node_seconds = 1.5e-8
    beam = 1 << 14

    def __init__(self, ring: int, start: Moves, mode: Mode) -> None:
        super().__init__(ring, list(range(1, ring)), start)
        self.mode = mode

    def batches(self, prefixes: Rows) -> Iterator[Batch]:
        group = symmetry.group(self.ring)
        for rows, nodes in paths(self, prefixes, self.height):
            if self.mode == "count":
                yield Batch({"nodes": nodes, "solutions": len(rows)})
            else:
                _, ties = symmetry.least_images(rows, group)
                sizes = len(group) // np.bitwise_count(ties)
                yield Batch.of(rows, ties & 1 == 1, sizes, nodes=nodes, solutions=len(rows))
