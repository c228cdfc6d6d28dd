"""Puzzles that count as installed wherever this folder is on the path, and random snakes."""

import os
import random
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from everyway import Batch, PlainPuzzle, Puzzle, Search, Step


class Waiting(Search):
    height = 3

    def __init__(self, gate):
        self.gate = gate

    def root(self):
        return np.zeros((1, 1), np.int64)

    def advance(self, depth, boards):
        parents, labels = np.nonzero(np.ones((boards.shape[1], 12)))
        return Step(parents, labels, boards[:, parents])

    def batches(self, prefixes):
        yield from super().batches(prefixes)
        if self.gate:
            (waiting := Path(self.gate, f"waiting-{os.getpid()}")).touch()
            while not self.may_pass():
                time.sleep(0.01)
                yield Batch({})
            waiting.unlink(missing_ok=True)

    def may_pass(self):
        for ticket in Path(self.gate).glob("ticket-*"):
            with suppress(FileNotFoundError):
                ticket.unlink()
                return True
        return Path(self.gate, "open").exists()


@dataclass(frozen=True)
class Gated(Puzzle):
    """Each task waits, with its part half written, until it can take a ticket or the gate is open."""

    gate: str = ""
    kind = "gated"
    name = "slow"

    @property
    def columns(self):
        return ["a", "b", "c"]

    def search(self, mode):
        return Waiting(self.gate)

    def legal(self, frame):
        return (frame[self.columns] < 12).all(axis=1).to_numpy()


@dataclass(frozen=True)
class Langford(PlainPuzzle):
    """Two of each number k, with k others between them."""

    pairs: int = 7
    kind = "langford"

    def start(self):
        return (0,) * (2 * self.pairs)

    def children(self, row):
        k = row.count(0) // 2
        for at in range(len(row) - k - 1):
            if row[at] == row[at + k + 1] == 0:
                yield tuple(k if place in (at, at + k + 1) else entry for place, entry in enumerate(row))

    def check(self, row):
        return 0 not in row and all(row.index(k, row.index(k) + 1) == row.index(k) + k + 1 for k in set(row))

    def symmetries(self):
        return [lambda row: row[::-1]]


def random_path(sides, seed, shuffles=40):
    """A Hamiltonian path: a zigzag, shuffled by joining an end to a neighbour and reversing the loop."""
    chance, places = random.Random(seed), [()]
    for side in reversed(sides):
        places = [(at, *place) for at in range(side) for place in (places[::-1] if at % 2 else places)]
    for _ in range(shuffles * len(places)):
        places = places[::-1] if chance.random() < 0.5 else places
        beside = [
            at for at, place in enumerate(places) if sum(abs(a - b) for a, b in zip(place, places[0], strict=True)) == 1
        ]
        at = chance.choice(beside)
        places[:at] = places[at - 1 :: -1]
    return [(x * sides[1] + y) * sides[2] + z for x, y, z in places]
