"""Whole commands on a local cluster: speed-up, overhead and memory."""

from collections.abc import Iterator

from benchmarks.measure import Bench, Line, Watched, agree
from everyway import Survey, load, solve
from everyway.store.layout import Store
from everyway.store.manifest import Manifest

LONG_JOB = ("roulette", "--ring", 22, "--count", "--cut", 12)


def speed_up(bench: Bench) -> Iterator[Line]:
    one, two = (bench.command(*LONG_JOB, "--workers", workers, "--out", bench.fresh()) for workers in (1, 2))
    agree("ring 22", one.lines[0]["solutions"], two.lines[0]["solutions"])
    ratio, overhead = one.seconds / two.seconds, 1 - one.lines[0]["seconds"] / one.seconds
    yield Line(
        "Two workers against one (ring 22, cut at move 12)",
        f"{ratio:.2f} times ({two.seconds:.0f} s, {one.seconds:.0f} s)",
        "1.8",
        ratio >= 1.8,
    )
    yield Line(
        "Start-up, Dask, planning and storage in that job",
        f"{overhead:.1%} of one worker's time",
        "under 5%",
        overhead < 0.05,
    )


def _memory(work: str, run: Watched, worker_limit: int = 1024) -> Line:
    measured = f"driver {run.driver:.0f} MiB" + (f", worker {run.worker:.0f} MiB" if run.worker else "")
    return Line(
        f"Peak memory: {work}",
        measured,
        f"500 and {worker_limit:,} MiB",
        run.driver < 500 and run.worker < worker_limit,
    )


def memory(bench: Bench) -> Iterator[Line]:
    out, two = bench.fresh(), ("--workers", 2)
    for ring in (16, 18):
        (guess,) = bench.command("roulette", "--ring", ring, "--dry-run", "--out", out).lines
        run = bench.command("roulette", "--ring", ring, "--out", out, *two)
        yield _memory(f"listing ring {ring}", run)
        size = sum(file.stat().st_size for file in (out / f"roulette-{ring}").rglob("*.*"))
        errors = guess["solutions"] / run.lines[0]["solutions"] - 1, guess["disk_bytes"] / size - 1
        yield Line(
            f"`--dry-run` on ring {ring}",
            "solutions {:+.0%}, disk {:+.0%}".format(*errors),
            "within 25%",
            max(map(abs, errors)) <= 0.25,
        )
    longest = max(part.seconds for part in Manifest.read(Store.at(out).dataset("roulette-18")).receipts or [])
    yield Line("The longest task of ring 18", f"{longest:.1f} s", "minutes at most", longest < 300)
    yield _memory("the report on ring 18", bench.command("report", out, "roulette-18", *two))
    yield _memory("verifying ring 18", bench.command("verify", out, "roulette-18", *two))
    yield _memory("survey 3x3x4", bench.command("survey", "3x3x4", "--out", out, *two), 2048)


def many_snakes(bench: Bench) -> Iterator[Line]:
    survey, out = solve(Survey("3x3x3")).head(10_000), bench.fresh()
    (file := bench.fresh() / "snakes.txt").write_text("\n".join(survey.joints))
    run = bench.command("snake", "--each", "--file", file, "--out", out, "--workers", 2)
    agree("the snakes", load(out, run.lines[0]["name"]).sort_values("line").classes.tolist(), survey.classes.tolist())
    yield Line("A file of 10,000 snakes of 3x3x3, on two cores", f"{run.seconds:.0f} s", "under 60 s", run.seconds < 60)


def many_prefixes(bench: Bench) -> Iterator[Line]:
    out = bench.fresh()
    run = bench.command("snake", "?" * 34, "--box", "3x3x4", "--count", "--depth", 14, "--out", out, "--workers", 2)
    yield _memory(f"{Manifest.read(Store.at(out).datasets()[0]).header.prefixes:,} prefixes", run)
