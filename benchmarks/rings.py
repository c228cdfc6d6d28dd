"""Large rings: halves and signs, beside each other and beside C, and what can be had without listing them."""

import os
import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from statistics import median

import numpy as np

from benchmarks.measure import Bench, Line, agree, cpu
from everyway import Batch, Roulette, Search, solve
from everyway.core.compiled.instructions import HAS_AVX2, HAS_AVX512
from everyway.core.protocol.tree import ROOT, Rows
from everyway.core.text.words import duration
from everyway.puzzles.roulette.search import burnside, signs
from everyway.runner.plan import split

TURNS = 3
_SIGNS = """
import sys, time
from everyway import Roulette
from everyway.runner.plan import split
passes = Roulette(int(sys.argv[1]), method="signs").search("count").stand_in()
some = split(passes, passes.height)[: int(sys.argv[2])]
list(passes.batches(some[:1]))
for _ in sys.stdin:
    began = time.process_time()
    list(passes.batches(some))
    print((time.process_time() - began) / len(some) * passes.size, flush=True)
"""
"""For each line that it reads, this times some pieces of the work, and prints the whole count's time at that pace."""


def counts_of(batches: Iterable[Batch]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for batch in batches:
        counts.update(batch.counts)
    return counts


def signs_against_c(bench: Bench) -> Iterator[Line]:
    """The two take turns on a sample of the work, so that drift touches both alike."""
    processors = {"AVX-512": ("native", {})} if HAS_AVX512 else {}
    if HAS_AVX2:
        processors["AVX2"] = "haswell", {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2"}
    puzzle = Roulette(18, method="signs")
    for vectors, (march, env) in (processors or {"this processor": ("native", {})}).items():
        program = bench.build(f"signs_{march}", "roulette_signs", f"-march={march}")
        in_c = int(subprocess.check_output([program, "18"]).split()[0])
        agree("ring 18 by signs", in_c, puzzle.figures(counts_of(puzzle.search("count").batches(ROOT)))["solutions"])
        for ring, pieces, every in ((26, 10, 1000), (28, 5, 10_000)):  # Ours is about as much as one task does.
            arguments, turns = [sys.executable, "-c", _SIGNS, str(ring), str(pieces)], []
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            with subprocess.Popen(arguments, env=os.environ | env, **pipes) as timer:
                for _ in range(TURNS):
                    print(file=timer.stdin, flush=True)
                    ours = float(timer.stdout.readline())
                    printed = subprocess.check_output([program, str(ring), str(every)], text=True)
                    turns.append((ours, float(re.findall(r"([0-9.]+) s", printed)[0])))
            ratio, (ours, theirs) = median(a / b for a, b in turns), map(median, zip(*turns, strict=True))
            measured = f"{ratio:.2f} of the time of `roulette_signs` ({duration(ours)}, {duration(theirs)})"
            yield Line(f"Ring {ring} by signs, with {vectors}", measured)


def at_the_pace_of_a_sample(search: Search, leaves: int) -> float:
    def solutions(prefixes: Rows) -> int:
        return counts_of(search.batches(prefixes))["solutions"]

    every = split(search, search.height)
    first, *some = random.Random(0).sample(range(len(every)), 1 + leaves)
    solutions(every[[first]])  # This builds the tables, which a task does once.
    return cpu(partial(solutions, every[some]))[1] / leaves * len(every)


def halves_and_signs(bench: Bench) -> Iterator[Line]:
    for ring, sets, pieces in ((22, 600, 40), (24, 200, 12), (26, 40, 6), (28, 10, 4)):
        halves, signs = (
            Roulette(ring, method="halves").search("count"),
            Roulette(ring, method="signs").search("count").stand_in(),
        )
        times = at_the_pace_of_a_sample(halves, sets), at_the_pace_of_a_sample(signs, pieces)
        costs = (
            f"{duration(time)} and {one.memory / 2**20:,.0f} MiB"
            for time, one in zip(times, (halves, signs), strict=True)
        )
        yield Line(
            f"Ring {ring}",
            "by halves {}; by signs {}".format(*costs) + f", which is {times[1] / times[0]:.2f} times as long",
        )


def fixed_games(bench: Bench) -> Iterator[Line]:
    for ring in (20, 22):
        printed = subprocess.check_output([bench.folder / "roulette_fixed", str(ring), "0"], text=True)
        fixed, seconds = cpu(lambda ring=ring: counts_of(burnside.count_fixed(ring, burnside.beginnings(ring))))
        ours = sorted(games for name, games in fixed.items() if games and name != "nodes")
        agree(f"the fixed games of ring {ring}", ours, sorted(map(int, re.findall(r"times \d+: (\d+)", printed))))
        yield Line(f"The fixed games of ring {ring}", f"as `roulette_fixed` counts them, in {seconds:.1f} s")


def without_listing(bench: Bench) -> Iterator[Line]:
    whole, opened = (
        cpu(lambda p=puzzle: counts_of(p.search("count").batches(ROOT)))[1]
        for puzzle in (Roulette(22), Roulette(22, (1, 2, 4)))
    )
    measured = f"{opened / whole:.2f} of the whole ring's time ({opened:.0f} s, {whole:.0f} s)"
    yield Line("Count ring 22 from the moves 1, 2, 4", measured)
    seconds = cpu(lambda: solve(Roulette(24, sample=1000)))[1]
    yield Line("A sample of 1,000 rows of ring 24", f"{seconds:.0f} s")


def largest_signs(bench: Bench) -> Iterator[Line]:
    """Single sign vectors of the two largest rings, against a plain program. Ring 32 needs 9 GB of memory."""
    for ring in (30, 32):
        search, chance = Roulette(ring, method="signs").search("count"), random.Random(ring)
        negative = {
            "all plus": [],
            "one minus": [1],
            "two minus": [1, 2],
            "the odd angles minus": [angle for angle in search.angles if angle % 2],
            **{f"random {at}": [angle for angle in search.angles if chance.random() < 0.5] for at in (1, 2, 3)},
        }
        masks = np.array([sum(1 << angle for angle in angles) for angles in negative.values()])
        images = np.array(list(search._images(masks)))
        for name, mask in zip(negative, images[signs._rank(images).argmin(axis=0), range(len(masks))], strict=True):
            prefix = [int(mask) >> angle & 1 for angle in search.angles]
            fresh = Roulette(ring, method="signs").search("count")
            ours = counts_of(fresh.batches(np.array([prefix], np.uint8)))
            del fresh  # Its tables make room for those of the program.
            printed = subprocess.check_output(
                [bench.folder / "roulette_share", str(ring)], input=str(prefix), text=True
            )
            agree(
                f"{name} of ring {ring}",
                [ours[signs.SHARE], ours[signs.VECTORS]],
                list(map(int, printed.split()[1::2])),
            )
            yield Line(f"Ring {ring}, {name}: {''.join(map(str, prefix))}", f"both give the share {ours[signs.SHARE]}")
