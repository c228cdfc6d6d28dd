"""Large rings: the count beside that of an earlier commit, and what can be had without listing them."""

import json
import os
import random
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmarks.measure import Bench, Line, agree, cpu
from everyway import Batch, Roulette, solve
from everyway.core.protocol.tree import ROOT
from everyway.puzzles.roulette.search import burnside
from everyway.runner.plan import split

EARLIER = "f9e6e5d"
"""Version 0.1.0."""
_TIMER = """
import json, sys, time, numpy
from everyway import Roulette
for line in sys.stdin:
    ring, prefixes = json.loads(line)
    search, began = Roulette(ring).search("count", revision=1), time.process_time()
    solutions = sum(batch.counts.get("solutions", 0) for batch in search.batches(numpy.array(prefixes, numpy.uint8)))
    print(json.dumps([solutions, time.process_time() - began]), flush=True)
"""


def _counts(batches: Iterable[Batch]) -> Counter[str]:
    return sum((Counter(batch.counts) for batch in batches), Counter())


def against_earlier(bench: Bench) -> Iterator[Line]:
    """Two processes take turns on the same random sets of angles, so that drift touches both alike."""
    repository, earlier = Path(__file__).parent.parent, bench.fresh()
    archive = subprocess.check_output(["git", "archive", EARLIER, "src"], cwd=repository)
    subprocess.run(["tar", "x", "-C", earlier], input=archive, check=True)
    timers = [
        subprocess.Popen(
            [sys.executable, "-c", _TIMER],
            env={**os.environ, "PYTHONPATH": str(folder / "src")},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for folder in (earlier, repository)
    ]

    def ask(timer: "subprocess.Popen[str]", ring: int, prefixes: list[list[int]]) -> tuple[int, float]:
        assert timer.stdin and timer.stdout  # noqa: PT018
        print(json.dumps([ring, prefixes]), file=timer.stdin, flush=True)
        solutions, seconds = json.loads(timer.stdout.readline())
        return solutions, seconds

    for ring, together, target in ((24, 50, 0.75), (26, 8, 0.5)):
        search, chance, old, new = Roulette(ring).search("count"), random.Random(0), 0.0, 0.0
        sets, rounds = split(search, search.height).tolist(), 10
        for number in range(1 + rounds):
            some = chance.sample(sets, together)
            (theirs, before), (ours, now) = (ask(timer, ring, some) for timer in timers)
            agree(f"ring {ring}", theirs, ours)
            if number:  # The first compiles.
                old, new = old + before, new + now
        whole = new / (rounds * together) * len(sets)
        measured = f"{new / old:.2f} of the time of version 0.1.0 ({whole / 3600:.2f} core-hours in all)"
        yield Line(
            f"Count ring {ring}, on {rounds * together} sets", measured, f"at most {target}", new / old <= target
        )
        if ring == 24:
            share = cpu(lambda: _counts(burnside.count_fixed(24, burnside.pieces(24))))[1] / whole
            yield Line("… its classes add", f"{share:.1%}", "at most 10%", share <= 0.1)
    for timer in timers:
        timer.communicate()


def without_listing(bench: Bench) -> Iterator[Line]:
    whole, opened = (
        cpu(lambda p=puzzle: _counts(p.search("count").batches(ROOT)))[1]
        for puzzle in (Roulette(22), Roulette(22, (1, 2, 4)))
    )
    measured = f"{opened / whole:.2f} of the whole ring's time ({opened:.0f} s, {whole:.0f} s)"
    yield Line("Count ring 22 from the moves 1, 2, 4", measured, "at most 2", opened <= 2 * whole)
    seconds = cpu(lambda: solve(Roulette(24, sample=1000)))[1]
    yield Line("A sample of 1,000 rows of ring 24", f"{seconds:.0f} s", "under 60 s", seconds < 60)
    for name in ("R", "IQ"):
        run = bench.command("roulette", "--ring", 24, "--fixed-by", name, "--out", bench.fresh())
        measured = f"{run.lines[0]['rows']:,} rows in {run.seconds:.0f} s on the clock"
        yield Line(f"List ring 24 with `--fixed-by {name}`", measured, "under 120 s", run.seconds < 120)
