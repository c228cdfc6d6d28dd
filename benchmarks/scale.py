"""Whole commands on a local cluster: speed-up, overhead and memory."""

import math
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Bench, Line, Watched, agree
from everyway import Survey, load, solve
from everyway.cluster.reaching import Cluster
from everyway.puzzles.roulette.known import SOLUTIONS
from everyway.store.layout import Store
from everyway.store.manifest import Manifest


def speed_up(bench: Bench) -> Iterator[Line]:
    for method in ("halves", "signs"):
        job = ("roulette", "--ring", 22, "--count", "--method", method)
        one, two = (bench.command(*job, "--workers", workers, "--out", bench.fresh()) for workers in (1, 2))
        agree("ring 22", one.lines[0]["solutions"], two.lines[0]["solutions"])
        measured = f"{one.seconds / two.seconds:.2f} times as fast ({two.seconds:.0f} s, {one.seconds:.0f} s)"
        yield Line(f"Two workers against one: ring 22 by {method}", measured)
        overhead = 1 - one.lines[0]["seconds"] / one.seconds
        yield Line("… start-up, Dask, planning and storage", f"{overhead:.1%} of one worker's time")


def _memory(work: str, run: Watched) -> Line:
    measured = f"driver {run.driver:.0f} MiB" + (f", worker {run.worker:.0f} MiB" if run.worker else "")
    return Line(f"Peak memory: {work}", measured)


def memory(bench: Bench) -> Iterator[Line]:
    out, two = bench.fresh(), ("--workers", 2)
    for ring in (16, 18):
        (guess,) = bench.command("roulette", "--ring", ring, "--dry-run", "--out", out).lines
        run = bench.command("roulette", "--ring", ring, "--out", out, *two)
        yield _memory(f"listing ring {ring}", run)
        size = sum(file.stat().st_size for file in (out / f"roulette-{ring}").rglob("*.*"))
        errors = guess["solutions"] / run.lines[0]["solutions"] - 1, guess["disk_bytes"] / size - 1
        yield Line(f"`--dry-run` on ring {ring}", "solutions {:+.0%}, disk {:+.0%}".format(*errors))
    longest = max(part.seconds for part in Manifest.read(Store.at(out).dataset("roulette-18")).receipts or [])
    yield Line("The longest task of ring 18", f"{longest:.1f} s")
    yield _memory("the report on ring 18", bench.command("report", out, "roulette-18", *two))
    yield _memory("verifying ring 18", bench.command("verify", out, "roulette-18", *two))
    yield _lazily(out)
    yield _memory("survey 3x3x4", bench.command("survey", "3x3x4", "--out", out, *two))


def _lazily(out: Path) -> Line:
    lazy = load(out, "roulette-18", lazy=True)
    with Cluster(workers=1) as cluster:
        client = cluster.client_for(math.inf)
        notes = lazy.roulette.pitches().pitch_4.value_counts().compute(scheduler=client)
        (status,) = client.run(Path("/proc/self/status").read_text).values()
    agree("a lazy frame of ring 18", notes.sum(), SOLUTIONS[18].value)
    peak = int(status.partition("VmHWM:")[2].split()[0]) // 1024
    return Line("Peak memory: pitches of ring 18, in a lazy frame", f"worker {peak} MiB")


def many_snakes(bench: Bench) -> Iterator[Line]:
    survey, out = solve(Survey("3x3x3")).head(10_000), bench.fresh()
    (file := bench.fresh() / "snakes.txt").write_text("\n".join(survey.joints))
    run = bench.command("snake", "--each", "--file", file, "--out", out, "--workers", 2)
    agree("the snakes", load(out, run.lines[0]["name"]).sort_values("line").classes.tolist(), survey.classes.tolist())
    yield Line("A file of 10,000 snakes of 3x3x3, on two cores", f"{run.seconds:.0f} s")


def many_prefixes(bench: Bench) -> Iterator[Line]:
    out = bench.fresh()
    run = bench.command("snake", "?" * 34, "--box", "3x3x4", "--count", "--depth", 14, "--out", out, "--workers", 2)
    yield _memory(f"{Manifest.read(Store.at(out).datasets()[0]).header.prefixes:,} prefixes", run)
