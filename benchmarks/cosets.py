"""The count by cosets: beside its matrix products alone, beside the other methods, and on a ring that is too large."""

import random
from collections.abc import Iterator
from functools import partial

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from benchmarks.measure import Bench, Line, agree, cpu
from benchmarks.rings import at_the_pace_of_a_sample, counts_of
from everyway import Roulette
from everyway.core.protocol.tree import ROOT
from everyway.core.text.words import duration
from everyway.puzzles.roulette.search import coset_traces, cosets
from everyway.puzzles.roulette.search.coset_pieces import Tile, tiles
from everyway.runner.plan import split

SAMPLE = 6
"""So many tiles of ring 28 are timed."""


def _work(some: list[Tile]) -> int:
    return sum(tile.size * cosets.multiply_adds(tile) for tile in some)


def _pairs(tile: Tile) -> list[tuple[tuple[coset_traces.Factor, coset_traces.Factor], ...]]:
    """The two products of each size of minors, for the tile's first piece."""
    both = zip(cosets.even_factors(tile, tile.evens[0]), cosets.odd_factors(tile, tile.odds[0]), strict=True)
    return [((a, c), (c2, a2)) for (a, a2), (c, c2) in both]


def _products_alone(tile: Tile) -> float:
    """The time of as many products of the same shapes, with nothing built, checked or allocated."""
    products = [(a.matrix, b.matrix, a.matrix @ b.matrix) for two in _pairs(tile) for a, b in two]
    return cpu(lambda: [np.matmul(*product) for _ in range(tile.size) for product in products])[1]


def ring_28(bench: Bench) -> Iterator[Line]:
    """The count and its products take turns, tile by tile, so that drift touches both alike."""
    search, every = Roulette(28, method="cosets").search("count"), tiles(7)
    leaves, sample = split(search, search.height), random.Random(0).sample(range(len(every)), SAMPLE)
    counts_of(Roulette(12, method="cosets").search("count").batches(ROOT))
    tiles_alone = whole = products = 0.0
    with threadpool_limits(1):
        for number in sample:
            products += _products_alone(every[number])
            batches = search.batches(leaves[[number]])  # A batch for each piece comes first, and then the fixed games.
            seconds = cpu(lambda batches=batches, size=every[number].size: [next(batches) for _ in range(size)])[1]
            tiles_alone, whole = tiles_alone + seconds, whole + seconds + cpu(partial(counts_of, batches))[1]
    work = _work([every[number] for number in sample])
    scale, blas = _work(every) / work, next(one for one in threadpool_info() if one["user_api"] == "blas")
    estimate = tiles_alone * scale + (whole - tiles_alone) * len(every) / SAMPLE
    kernel = f"{blas['internal_api']} {blas['version']}, kernel {blas.get('architecture')}"
    yield Line("NumPy's products of ring 28", f"{work / products / 1e9:.1f} billion multiply-adds a second ({kernel})")
    yield Line(
        "Ring 28 by cosets",
        f"{estimate / products / scale:.2f} times its products alone ({duration(estimate)}, "
        f"{duration(products * scale)}); {tiles_alone / products:.2f} without the fixed games",
    )
    signs = at_the_pace_of_a_sample(Roulette(28, method="signs").search("count").stand_in(), 4)
    yield Line("… against signs", f"1/{signs / estimate:.0f} of the time ({duration(signs)})")
    job = ("roulette", "--ring", 28, "--count", "--shard", "1/200", "--workers", 1, "--out", bench.fresh())
    yield Line("… a worker's memory, over two tasks", f"{bench.command(*job).worker:.0f} MiB")


def ring_24(_: Bench) -> Iterator[Line]:
    counts, seconds = cpu(lambda: counts_of(Roulette(24, method="cosets").search("count").batches(ROOT)))
    agree("ring 24", counts["solutions"], Roulette(24).known()["solutions"].value)
    halves = at_the_pace_of_a_sample(Roulette(24, method="halves").search("count"), 600)
    yield Line(
        "Ring 24 by cosets", f"1/{halves / seconds:.0f} of the time by halves ({seconds:.0f} s, {duration(halves)})"
    )


def ring_32(_: Bench) -> Iterator[Line]:
    """One piece is timed, and one set of matrices of each parity. The fixed games are left out."""
    every = tiles(8)
    tile = random.Random(0).choice([tile for tile in every if tile.weights[0, 0]])
    pairs = _pairs(tile)
    evens = cpu(partial(cosets.even_factors, tile, tile.evens[0]))[1] * sum(len(tile.evens) for tile in every)
    odds = cpu(partial(cosets.odd_factors, tile, tile.odds[0]))[1] * sum(len(tile.odds) for tile in every)
    room = np.ones(2 * coset_traces.MOST_SIDE**2, np.float32)
    with threadpool_limits(1):
        traces, seconds = cpu(lambda: [coset_traces.inner(*two, room) for two in pairs])
        agree("a piece of ring 32", traces, [coset_traces.wide_inner(*two) for two in pairs])
    agree("its remainder", int(tile.weights[0, 0]) * (sum(traces[::2]) - sum(traces[1::2])) % 8**6, 0)
    narrow = sum(max(coset_traces.bound(*one) for one in two) <= coset_traces.FLOAT32_HOLDS for two in pairs)
    hours = (seconds * _work(every) / cosets.multiply_adds(tile) + evens + odds) / 3600
    yield Line("Ring 32 by cosets", f"{hours:,.0f} h and {cosets.Cosets(32).memory / 2**20:,.0f} MiB")
    yield Line("… one piece", f"the same in float64; {narrow} of its {len(pairs)} traces were taken in float32")
