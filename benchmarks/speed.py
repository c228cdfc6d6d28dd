"""Speed on one core, in CPU time, with compiled code cached."""

import os
import random
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.measure import Bench, Line, agree, cpu
from everyway import Roulette, Snake, Survey, solve
from everyway.cli.jobfile import DEFAULT_JOB
from everyway.core.tree import ROOT
from everyway.puzzles.roulette.known import SOLUTIONS
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.rules import joints_of, steps
from everyway.puzzles.snake.segments import segments_of
from everyway.runner.request import Request, Storing

KING = Snake.parse("king")
COUNT, CLASSES = Storing(count=True), Storing(classes=True)


def warm_up(bench: Bench) -> None:
    pa.set_cpu_count(1)
    for request in (Request(Roulette(12)), Request(Roulette(12), COUNT), Request(Survey("2x2x3"))):
        bench.stored(request)


def counting(bench: Bench) -> Iterator[Line]:
    plain = bench.baseline("roulette_plain", 16)
    agree("ring 16", plain.solutions, bench.stored(Request(Roulette(16), COUNT))[0].counts["solutions"])
    (totals, _), seconds = cpu(lambda: bench.stored(Request(Roulette(20), COUNT)), 3)
    agree("ring 20", totals.counts["solutions"], SOLUTIONS[20].value)
    share = seconds / plain.seconds
    yield Line(
        "Count ring 20",
        f"{share:.2f} of `roulette_plain` on ring 16 ({seconds:.2f} s, {plain.seconds:.2f} s)",
        "at most 0.5",
        share <= 0.5,
    )


def listing(bench: Bench) -> Iterator[Line]:
    (totals, parts), seconds = cpu(lambda: bench.stored(Request(Roulette(18))))
    agree("ring 18", totals.rows, SOLUTIONS[18].value)
    alone = tuned = 0.0
    for part in parts:
        write = partial(pq.write_table, pq.read_table(part), bench.fresh() / "alone.parquet", compression="zstd")
        alone += cpu(write)[1]
        tuned += cpu(partial(write, use_dictionary=False))[1]
    yield Line(
        "List ring 18 into Parquet",
        f"{alone / seconds:.0%} of the rate of pyarrow alone with zstd ({seconds:.1f} s, {alone:.1f} s)",
        "at least 70%",
        alone / seconds >= 0.7,
    )
    yield Line(
        "… against pyarrow with dictionaries off, as everyway has them", f"{tuned / seconds:.0%} ({tuned:.1f} s)"
    )
    size = sum(part.stat().st_size for part in parts) / totals.rows
    yield Line(
        "… its size",
        f"{size:.2f} bytes a row, in {len(parts)} parts",
        "at most 7; 16 parts or more",
        size <= 7 and len(parts) >= 16,
    )
    (classes, _), less = cpu(lambda: bench.stored(Request(Roulette(18), CLASSES)), 2)
    agree("the classes of ring 18", classes.counts, totals.counts)
    yield Line(
        "List ring 18 with `--classes`",
        f"{less / seconds:.2f} of the full listing ({less:.1f} s)",
        "at most 0.25",
        less / seconds <= 0.25,
    )


def classifying(bench: Bench) -> Iterator[Line]:
    (totals, parts), listed = cpu(lambda: bench.stored(Request(Roulette(16))), 3)
    games = pd.read_parquet(parts[0].parent)
    labels, seconds = cpu(lambda: games.roulette.class_of(), 3)
    agree("the classes of ring 16", labels.nunique(), totals.counts["classes"])
    yield Line(
        "Classify ring 16 in pandas",
        f"{seconds / listed:.1f} times its listing ({seconds:.2f} s, {listed:.2f} s)",
        "at most 5",
        seconds <= 5 * listed,
    )


def king(bench: Bench) -> Iterator[Line]:
    def from_scratch() -> int:
        segments_of.cache_clear()
        return len(solve(KING))

    plain = bench.baseline("snake_plain", *KING.box, KING.joints)
    found, seconds = cpu(from_scratch, 10)
    agree("king", found, plain.solutions)
    ratio = plain.seconds / seconds
    yield Line(
        "All foldings of `king`, by `solve`",
        f"{ratio:,.0f} times `snake_plain` ({seconds * 1000:.0f} ms, {plain.seconds:.0f} s)",
        "2,500",
        ratio >= 2500,
    )
    stored = cpu(lambda: bench.stored(Request(KING)), 5)[1]
    yield Line("… planned and written as four parts", f"{plain.seconds / stored:,.0f} times ({stored * 1000:.0f} ms)")


def generated_snakes(how_many: int) -> Iterator[Snake]:
    """The joints of random paths through 4x4x4, with 20, 19, … 10 straight ones in turn."""
    box, chance = Box(4, 4, 4), random.Random(0)
    beside = [[other for other in range(64) if sum(map(abs, steps([cell, other], box)[0])) == 1] for cell in range(64)]
    path: list[int] = solve(KING).iloc[0, :64].tolist()
    for number in range(how_many):
        shuffled = 0
        while (shuffled := shuffled + 1) < 2000 or joints_of(path, box).count("S") != 20 - number % 11:
            path = path[::-1] if chance.random() < 0.5 else path
            at = path.index(chance.choice(beside[path[0]]))
            path[:at] = path[at - 1 :: -1]  # Join the end to a neighbour, and turn the loop round.
        yield Snake(joints_of(path, box), box)


def generated(bench: Bench, how_many: int) -> Iterator[Line]:
    def from_scratch(snake: Snake) -> int:
        segments_of.cache_clear()
        return sum(batch.counts["solutions"] for batch in snake.search("count").batches(ROOT))

    ratios = []
    for snake in generated_snakes(how_many):
        pruned = bench.baseline("snake_pruned", *snake.box, snake.joints)
        found, seconds = cpu(partial(from_scratch, snake), 3 if pruned.seconds < 5 else 1)
        agree(snake.joints, found, pruned.solutions)
        ratios.append(pruned.seconds / seconds)
    measured = f"median {median(ratios):.1f} times `snake_pruned`, worst {min(ratios):.1f}"
    yield Line(f"{how_many} generated 4x4x4 snakes", measured, "1.5 on each", min(ratios) >= 1.5)


def survey(bench: Bench) -> Iterator[Line]:
    plain = bench.baseline("snake_plain", 3, 3, 3, "?" * 25)
    (totals, _), seconds = cpu(lambda: bench.stored(Request(Survey("3x3x3"))), 5)
    agree("the paths of 3x3x3", totals.counts["solutions"], plain.solutions)
    ratio = plain.seconds / seconds
    yield Line(
        "Survey 3x3x3", f"{ratio:.0f} times `snake_plain` ({seconds:.2f} s, {plain.seconds:.1f} s)", "50", ratio >= 50
    )


def default_job(bench: Bench) -> Iterator[Line]:
    """On the clock and on two cores, from the command's start to its exit."""
    plain = bench.baseline("snake_plain", *KING.box, KING.joints).seconds
    job: Path = bench.fresh() / "job.toml"
    job.write_text(DEFAULT_JOB.read_text().partition("[[survey]]")[0])
    env = {**os.environ, "NUMBA_CACHE_DIR": str(bench.fresh())}

    def seconds(file: Path) -> float:
        return bench.command("all", "--job", file, "--out", bench.fresh(), env=env).seconds

    first, cached = seconds(job), min(seconds(job) for _ in range(3))
    whole = min(seconds(DEFAULT_JOB) for _ in range(3))
    yield Line(
        "Ring 12, the catalogue and the report, on two cores",
        f"1/{plain / cached:.1f} of `snake_plain` on `king` ({cached:.1f} s)",
        "1/20",
        plain / cached >= 20,
    )
    yield Line("… on the first run, compiling", f"1/{plain / first:.1f} ({first:.1f} s)", "1/5", plain / first >= 5)
    yield Line("… with the survey: the whole default job", f"1/{plain / whole:.1f} ({whole:.1f} s)")
