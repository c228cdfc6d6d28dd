"""A uniform sample of the games that fit a pattern (docs/algorithms.md).

Only the generator's raw words are used, since numpy keeps those the same from one version to the next.
"""

import math
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from everyway.core.errors import InputError, ResultError
from everyway.core.protocol.classes import SAMPLED
from everyway.core.protocol.search import Batch, Numbered, Output, Search
from everyway.core.protocol.tree import ROOT, Rows, Step, estimate_size, paths, thinned
from everyway.puzzles.roulette.search.moves import StartSearch, flagged

MOST_ROWS = 10_000_000
COUNTING_SECONDS = 60
TICKETS = 64
TRIES = 4096
"""Random openings that are played together."""
FEW = 20_000
"""If there are fewer solutions than this plus 16 for each row wanted, all are listed and the rows drawn from them."""


class Sampling(Numbered):
    """A piece of the work is a ticket, with its portion of the rows. With `opening` 0, one piece lists every solution.

    `counter` is the quickest search that counts the same games.
    """

    def __init__(self, games: StartSearch, counter: Search, rows: int, seed: int, opening: int | None = None) -> None:
        self.games, self.rows, self.seed = games, rows, seed
        widths = estimate_size(games, ROOT, games.beam).widths
        solutions = widths[-1]
        if opening is None:
            # Openings with a solution each, on average, or the nearest to that.
            opening = 0 if solutions < FEW + 16 * rows else int(np.minimum(widths, solutions).argmax())
            # Too large a sample is refused before any work, if counting is quick or the estimate gives cause.
            if not opening and counter.estimate(ROOT)[0].sum() < (COUNTING_SECONDS if 4 * rows > solutions else 1):
                self._require(sum(batch.counts.get("solutions", 0) for batch in counter.batches(ROOT)))
        super().__init__(min(TICKETS, rows) if opening else 1)
        self.opening, self.leaf_seconds = opening, float(widths[opening:].sum()) * games.node_seconds
        if opening:
            self.tries_a_row = TICKETS * math.prod(map(games.most_children, range(opening))) / solutions
            self.leaf_seconds = (self.leaf_seconds * TICKETS / solutions + 1e-6 * self.tries_a_row) * rows / self.size

    @property
    def settings(self) -> dict[str, Any]:
        return {"opening": self.opening}

    def output(self, leaves: float) -> Output:
        return Output(0, self.rows, self.rows * 0.65 * self.games.ring)

    def batches(self, prefixes: Rows) -> Iterator[Batch]:
        for ticket in self.numbers(prefixes):
            yield from self._by_openings(ticket) if self.opening else self._from_all()

    def _require(self, solutions: int) -> None:
        if solutions < self.rows:
            raise InputError(f"--sample asks for {self.rows:,} different solutions, and there are only {solutions:,}.")

    def _from_all(self) -> Iterator[Batch]:
        """List every solution, give each a random number, and keep those with the least."""
        chance, rows, numbers = (
            np.random.PCG64(self.seed),
            np.empty((0, self.games.height), np.uint8),
            np.empty(0, np.uint64),
        )
        for found, nodes in paths(self.games, ROOT, self.games.height, max(self.rows, 1 << 16)):
            rows, numbers = np.vstack([rows, found]), np.hstack([numbers, chance.random_raw(len(found))])
            if len(rows) > 2 * self.rows:
                least = np.argsort(numbers, kind="stable")[: self.rows]
                rows, numbers = rows[least], numbers[least]
            yield Batch({"nodes": nodes})
        self._require(len(rows))
        yield _batch(rows[np.argsort(numbers, kind="stable")[: self.rows]])

    def _by_openings(self, ticket: int) -> Iterator[Batch]:
        chance, wanted = np.random.PCG64([self.seed, ticket]), len(range(ticket, self.rows, TICKETS))
        # Each opening shifts its solutions' tickets by an amount of its own, the same for every ticket's draws.
        factors = np.random.PCG64([self.seed, TICKETS]).random_raw((self.opening, 256))
        drawn: dict[bytes, None] = {}
        for tries in count(0, TRIES):
            if len(drawn) >= wanted:
                break
            if tries > 1000 * (wanted * self.tries_a_row + TRIES):
                raise ResultError("there are far fewer solutions than estimated; ask for fewer, or list them all.")
            listed = list(paths(self.games, self._random_openings(chance), self.games.height))
            rows = np.ascontiguousarray(np.vstack([found for found, _ in listed]))
            # The rows of one opening stand together, in order. An opening that was drawn twice begins afresh.
            openings = factors[np.arange(self.opening), rows[:, : self.opening]].sum(axis=1)
            texts, places = rows.view(f"S{rows.shape[1]}").ravel(), np.arange(len(rows))
            first = np.hstack([True, (openings[1:] != openings[:-1]) | (texts[1:] <= texts[:-1])])[: len(rows)]
            ranks = places - np.maximum.accumulate(np.where(first, places, 0))
            drawn |= dict.fromkeys(map(bytes, rows[(ranks + (openings % TICKETS).astype(int)) % TICKETS == ticket]))
            yield Batch({"nodes": sum(nodes for _, nodes in listed)})
        rows = np.frombuffer(b"".join(list(drawn)[:wanted]), np.uint8).reshape(wanted, -1)
        yield _batch(rows)

    def _random_openings(self, chance: np.random.PCG64) -> Rows:
        """Some openings, all equally likely.

        A try picks among as many children as any board has, and ends if there is none.
        """
        boards = TRIES

        def keep(depth: int, step: Step) -> NDArray[np.intp]:
            nonlocal boards
            children = np.bincount(step.parents, minlength=boards)
            choices = (chance.random_raw(boards) % self.games.most_children(depth)).astype(np.intp)
            boards = len(kept := (children.cumsum() - children + choices)[choices < children])
            return np.asarray(kept)

        return thinned(self.games, np.repeat(self.games.root(), TRIES, axis=1), self.opening, keep)


def _batch(rows: Rows) -> Batch:
    return Batch({SAMPLED: len(rows)}, Batch.of(*flagged(rows)).columns)
