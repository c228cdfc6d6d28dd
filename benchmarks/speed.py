"""Speed on one core, in CPU time, with compiled code cached."""

import io
import os
import re
import time
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import typer

from benchmarks.measure import Bench, Line, agree, cpu
from benchmarks.snakes import KING, forget
from everyway import Puzzle, Roulette, Snake, Survey, solve
from everyway.cli import showing
from everyway.cli.jobfile import DEFAULT_JOB
from everyway.core.protocol import registry
from everyway.puzzles.roulette.known import SOLUTIONS
from everyway.runner.request import Request, Wanted

GUIDE = Path(__file__).parent.parent / "docs" / "overriding.md"
COUNT, CLASSES = Wanted(count=True), Wanted(classes=True)


def warm_up(bench: Bench) -> None:
    pa.set_cpu_count(1)
    for request in (Request(Roulette(12)), Request(Roulette(10), COUNT), Request(Survey("2x2x3"))):
        bench.stored(request)
    for snake in (KING, Snake("?" * 63, "1x5x13")):
        solve(snake, limit=1)


def counting(bench: Bench) -> Iterator[Line]:
    plain = bench.baseline("roulette_plain", 16)
    agree(
        "ring 16", plain.solutions, bench.stored(Request(Roulette(16, method="halves"), COUNT))[0].counts["solutions"]
    )
    (totals, _), seconds = cpu(lambda: bench.stored(Request(Roulette(20, method="halves"), COUNT)), 3)
    agree("ring 20", totals.counts["solutions"], SOLUTIONS[20].value)
    ratio = seconds / plain.seconds
    yield Line("Count ring 20", f"{ratio:.2f} of `roulette_plain` on ring 16 ({seconds:.2f} s, {plain.seconds:.2f} s)")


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
    )
    yield Line(
        "… against pyarrow with dictionaries off, as everyway has them", f"{tuned / seconds:.0%} ({tuned:.1f} s)"
    )
    size = sum(part.stat().st_size for part in parts) / totals.rows
    yield Line("… its size", f"{size:.2f} bytes a row, in {len(parts)} parts")
    (classes, _), less = cpu(lambda: bench.stored(Request(Roulette(18), CLASSES)), 2)
    agree("the classes of ring 18", classes.counts, totals.counts)
    yield Line("List ring 18 with `--classes`", f"{less / seconds:.2f} of the full listing ({less:.1f} s)")


def checking(bench: Bench) -> Iterator[Line]:
    """Against reading each line in full, as `check` reads one game."""
    games, file = solve(Roulette(16), limit=50_000).filter(like="move_"), bench.fresh() / "games.csv"
    games.to_csv(file, index=False)
    options, some = {one.name: one.default for one in showing.hints()}, file.read_text().splitlines()[1:2001]
    alone = cpu(lambda: [showing.read_solution(line, options) for line in some])[1] / len(some)
    with redirect_stdout(io.StringIO()) as printed, suppress(typer.Exit):
        began = time.process_time()
        showing.check(file=file, each=True, options=options)
    each = (time.process_time() - began) / len(games)
    agree("the checked games", printed.getvalue().count("A solution"), len(games))
    yield Line(
        "`check --each` on games of ring 16", f"{each * 1e6:.0f} µs a line; one game alone takes {alone * 1e6:.0f}"
    )


def classifying(bench: Bench) -> Iterator[Line]:
    (totals, parts), listed = cpu(lambda: bench.stored(Request(Roulette(16))), 3)
    games = pd.read_parquet(parts[0].parent)
    labels, seconds = cpu(lambda: games.roulette.class_of(), 3)
    agree("the classes of ring 16", labels.nunique(), totals.counts["classes"])
    yield Line(
        "Classify ring 16 in pandas", f"{seconds / listed:.1f} times its listing ({seconds:.2f} s, {listed:.2f} s)"
    )


def king(bench: Bench) -> Iterator[Line]:
    def from_scratch() -> int:
        forget()
        return len(solve(KING))

    plain = bench.baseline("snake_plain", *KING.box, KING.joints)
    found, seconds = cpu(from_scratch, 10)
    agree("king", found, plain.solutions)
    ratio = plain.seconds / seconds
    yield Line(
        "All foldings of `king`, by `solve`",
        f"{ratio:,.0f} times `snake_plain` ({seconds * 1000:.0f} ms, {plain.seconds:.0f} s)",
    )
    stored = cpu(lambda: bench.stored(Request(KING)), 5)[1]
    yield Line("… planned and written as four parts", f"{plain.seconds / stored:,.0f} times ({stored * 1000:.0f} ms)")


def survey(bench: Bench) -> Iterator[Line]:
    plain = bench.baseline("snake_plain", 3, 3, 3, "?" * 25)
    (totals, _), seconds = cpu(lambda: bench.stored(Request(Survey("3x3x3"))), 5)
    agree("the paths of 3x3x3", totals.counts["solutions"], plain.solutions)
    ratio = plain.seconds / seconds
    yield Line("Survey 3x3x3", f"{ratio:.0f} times `snake_plain` ({seconds:.2f} s, {plain.seconds:.1f} s)")


def queens(bench: Bench) -> Iterator[Line]:
    """The manual's own example, from a file as `--puzzle` loads it."""
    example = re.findall(r"^```python\n(.*?)^```", GUIDE.read_text(), re.DOTALL | re.MULTILINE)[0]
    (file := bench.fresh() / "queens.py").write_text(example)
    registry.load_file(file)
    family, plain = Puzzle.kinds["queens"], bench.baseline("queens_plain", 15)
    (totals, _), seconds = cpu(lambda: bench.stored(Request(family(15), COUNT)), 4)
    agree("15 queens", totals.counts["solutions"], plain.solutions)
    yield Line(
        "Count 15 queens and their classes, as the manual does",
        f"{seconds / plain.seconds:.2f} times as long as `queens_plain` ({seconds:.2f} s, {plain.seconds:.2f} s)",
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
    )
    yield Line("… on the first run, compiling", f"1/{plain / first:.1f} ({first:.1f} s)")
    yield Line("… with the survey: the whole default job", f"1/{plain / whole:.1f} ({whole:.1f} s)")
