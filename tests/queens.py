"""A third puzzle, which can be told to misbehave."""

import os
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from everyway import Batch, Known, Puzzle, Search, Step


class Placing(Search):
    def __init__(self, size, flaw):
        self.height, self.flaw = size, flaw

    def root(self):
        return np.zeros((3, 1), np.int64)

    def advance(self, depth, boards):
        parents, files = np.nonzero(np.bitwise_or.reduce(boards)[:, None] >> np.arange(self.height) & 1 == 0)
        straight, left, right = boards[:, parents] | 1 << files
        return Step(parents, files, np.array([straight, left << 1, right >> 1]))

    def batches(self, prefixes):
        flawed = [3] in prefixes.tolist()
        if flawed and self.flaw == "raises":
            raise ZeroDivisionError("on purpose")
        if flawed and self.flaw == "dies":
            os._exit(1)
        if flawed and self.flaw == "repeats":
            prefixes = np.array([[2]], np.uint8)
        for batch in super().batches(prefixes):
            columns = list(batch.columns)
            if flawed and self.flaw == "illegal":
                columns[0] = columns[1]
            if flawed and self.flaw == "flags":
                columns[-1] = columns[-1] + 1
            yield Batch(batch.counts, columns)


@dataclass(frozen=True)
class Queens(Puzzle):
    size: int = 8
    flaw: str = ""
    kind = "test-queens"

    @property
    def name(self):
        return "queens"

    @property
    def columns(self):
        return [f"queen_{rank}" for rank in range(self.size)]

    def search(self, mode):
        return Placing(self.size, self.flaw)

    def legal(self, frame):
        files = frame[self.columns].to_numpy(int).T
        return np.all(
            [~np.isin(abs(files[a] - files[b]), (0, b - a)) for a, b in combinations(range(self.size), 2)], axis=0
        )

    def known(self):
        return {"solutions": Known(93, "a misprint")} if self.flaw == "misprint" else {}
