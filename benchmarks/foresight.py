"""Whether the range that `--dry-run` prints holds the real cost, on jobs of half a minute or more."""

from collections.abc import Iterator

from benchmarks.measure import Bench, Line
from benchmarks.snakes import LARGE

JOBS = {
    "Ring 18, listed": ("roulette", "--ring", 18),
    "Ring 20, the games that begin 1, 2": ("roulette", "--ring", 20, "--start", "1,2"),
    "Ring 22, cut at move 12": ("roulette", "--ring", 22, "--count", "--cut", 12),
    "Ring 22, counted from the move 1": ("roulette", "--ring", 22, "--count", "--start", 1),
    "Ring 24, a sample of 3,000": ("roulette", "--ring", 24, "--sample", 3000),
    "Ring 26, fixed by R, counted": ("roulette", "--ring", 26, "--fixed-by", "R", "--count"),
    "Survey 3x3x4": ("survey", "3x3x4"),
    "Survey 2x2x11": ("survey", "2x2x11"),
    "A 4x4x5 snake, in a costly order": ("snake", LARGE["speed"][0]["joints"], "--box", "4x4x5", "--begin", 79),
    "A 5x5x5 snake, from its first cube": ("snake", LARGE["speed"][2]["joints"], "--begin", 0),
}


def ranges(bench: Bench) -> Iterator[Line]:
    held = 0
    for work, job in JOBS.items():
        dry = bench.command(*job, "--dry-run", "--out", bench.fresh())
        real = bench.command(*job, "--out", bench.fresh()).lines[0]["seconds"]
        low, high = (3600 * (dry.lines[0][f"core_hours_{end}"] or 0) for end in ("low", "high"))
        held += low <= real <= high
        bench.tidy()
        yield Line(work, f"{real:.0f} core-seconds; foreseen {low:.0f} to {high:.0f}, in {dry.seconds:.0f} s")
    yield Line("Ranges that held", f"{held} of {len(JOBS)}", "9 of 10", held >= 0.9 * len(JOBS))
