"""Whether the range that `--dry-run` prints holds the real cost, on jobs of some tens of seconds."""

from collections.abc import Iterator

from benchmarks.measure import Bench, Line
from benchmarks.snakes import LARGE

JOBS = {
    "Ring 18, with `--classes`": ("roulette", "--ring", 18, "--classes"),
    "Ring 22, counted by halves": ("roulette", "--ring", 22, "--count"),
    "Ring 22, counted by signs": ("roulette", "--ring", 22, "--count", "--method", "signs"),
    "Ring 24, a sample of 1,000": ("roulette", "--ring", 24, "--sample", 1000),
    "Ring 24, fixed by R, counted": ("roulette", "--ring", 24, "--fixed-by", "R", "--count"),
    "Survey 2x2x10": ("survey", "2x2x10"),
    "A 4x4x5 snake, in a costly order": ("snake", LARGE["speed"][0]["joints"], "--box", "4x4x5", "--begin", 79),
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
    yield Line("Ranges that held", f"{held} of {len(JOBS)}")
