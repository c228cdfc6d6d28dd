"""The commands that compute datasets: `all`, and one for each puzzle."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

from rich.filesize import decimal
from typer import Exit

from everyway.api.frames import load
from everyway.cli.inspecting import report_on
from everyway.cli.jobfile import DEFAULT_JOB, read_job
from everyway.cli.options import Parameter, Running, command, maker, parameters
from everyway.cli.printing import print_json, print_table
from everyway.core.errors import InputError
from everyway.core.options import Option
from everyway.core.puzzle import Puzzle
from everyway.core.summary import Summary
from everyway.core.words import counted, duration, number, say
from everyway.report import files, tables
from everyway.runner.execute import DatasetError
from everyway.runner.job import run_job
from everyway.runner.plan import estimate
from everyway.runner.prepare import place_orders, shortage
from everyway.runner.request import Request, Split, Storing
from everyway.store.layout import Store

_JOB = Option("The datasets to compute.  [default: every catalogued puzzle]", "FILE.toml")
_FIRST = Parameter("first", bool, False, Option("Print one solution, and store nothing."))


def everything(*, job: Annotated[Path | None, _JOB] = None, split: Split, running: Running) -> None:
    """Run a job of several datasets, then write the report."""
    requests, store = read_job(job or DEFAULT_JOB, split), Store.at(running.out)
    if running.dry_run:
        return _dry_run(requests, running)
    files.refuse_overwriting(store)
    reused, failure = {}, None
    with running.cluster() as cluster:
        try:
            for summary in run_job(requests, store, cluster):
                say(_sentence(summary))
                reused[summary.name] = summary.tasks_reused
        except DatasetError as error:
            failure = error
        right = report_on(store, [request.name for request in requests], cluster, running.json, reused)
    if failure:
        raise failure
    raise Exit(0 if right else 1)


def puzzle_command(family: type[Puzzle]) -> Callable[..., None]:
    make = maker(family)

    def one(options: dict[str, Any], extra: dict[str, Any], storing: Storing, split: Split, running: Running) -> None:
        request = Request(make(**options), storing, split)
        if extra.get("first"):
            _first(request, running)
        elif running.dry_run:
            _dry_run([request], running)
        else:
            _run(request, running)

    one.__doc__ = make.__doc__
    return command(one, options=parameters(make), extra=[_FIRST] if family.presenter.first else [])


def _run(request: Request, running: Running) -> None:
    puzzle = request.puzzle
    with running.cluster() as cluster:
        (summary,) = run_job([request], Store.at(running.out), cluster)

    def classes() -> list[list[int]]:
        rows = load(running.out, summary.name, columns=puzzle.columns, filters=[("is_canonical", "==", True)])
        return sorted(rows.to_numpy().tolist())

    if running.json:
        print_json(summary.as_dict())
    else:
        digest = f", digest {summary.digest}" if summary.digest else ""
        print(f"{_sentence(summary)}\nStored in {summary.path}{digest}")
    if not summary.ok:
        say(f"error: {'; '.join(summary.problems)}")
        raise Exit(1)
    if not running.json or not summary.solutions:
        for remark in puzzle.presenter.remarks(puzzle, summary, classes):
            (say if running.json else print)(remark)


def _sentence(summary: Summary) -> str:
    text = f"{summary.name}: {counted(summary.figures['solutions'], 'solution')}"
    if summary.classes is not None:
        text += f" in {counted(summary.classes, 'class', 'classes')}"
    text += f" ({tables.verdict(summary)})."
    if summary.tasks_reused:
        text += f" {summary.tasks_reused:,} of {summary.tasks:,} tasks were done already."
    return text


def _dry_run(requests: Sequence[Request], running: Running) -> None:
    store = Store.at(running.out)
    orders, rows = place_orders(requests, store), []
    for order in orders:
        seconds, (solutions, stored, disk), depth, tasks, prefixes = order.estimate
        disk += 2000 * tasks  # each part's footer, and its entry in the manifest
        details = {"dry_run": True, "core_hours": seconds / 3600, "prefixes": prefixes, **order.request.puzzle.labels}
        name, counts = order.dataset.name, (round(solutions), None, round(stored))
        summary = Summary(name, *counts, depth=depth, tasks=tasks, disk_bytes=round(disk), details=details)
        if running.json:
            print_json(summary.as_dict())
        cells = name, number(float(solutions)), number(seconds / 3600), decimal(int(disk)), number(tasks), str(depth)
        rows.append(dict(zip(("dataset", "solutions", "core-hours", "disk", "tasks", "depth"), cells, strict=True)))
    if not running.json:
        print("Estimates, from a random sample of each search tree:")
        print_table(rows, ["dataset"])
    if problem := shortage(orders, store, running.cluster()):
        say(f"A real run would be refused: {problem}")


def _first(request: Request, running: Running) -> None:
    puzzle = request.puzzle
    if request.mode != "all" or running.dry_run:
        raise InputError("--first prints one solution; it doesn't go with --count, --classes or --dry-run.")
    seconds = estimate(puzzle.search("classes"), 0, 1).seconds
    say(f"Every solution would take an estimated {duration(seconds)} on one core; looking for one.")
    assert puzzle.presenter.first
    shown = puzzle.presenter.first(puzzle)
    if running.json:
        details = {**shown.fields, **puzzle.labels}
        print_json(Summary(puzzle.name, 0 if shown.fault else None, tasks=0, details=details).as_dict())
    if shown.fault or not running.json:
        (say if running.json else print)(shown.fault or shown.text)
