"""The commands that compute datasets: `all`, and one for each puzzle."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from rich.filesize import decimal
from typer import Exit

from everyway.api.frames import load
from everyway.api.solving import estimates, results
from everyway.cli.inspecting import report_on
from everyway.cli.jobfile import DEFAULT_JOB, read_job
from everyway.cli.options import Parameter, Running, as_typed, command, maker, parameters
from everyway.cli.printing import print_json, print_table, sentence
from everyway.core.errors import InputError
from everyway.core.protocol.classes import SAMPLED
from everyway.core.protocol.options import Option
from everyway.core.protocol.presenter import Shown
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.summary import Summary
from everyway.core.text.words import counted, number, say
from everyway.report import files
from everyway.runner.adding import DatasetError
from everyway.runner.cluster import SMALL_SECONDS, Cluster, OutOfTime
from everyway.runner.dispatch import read_all
from everyway.runner.execute import RESUME
from everyway.runner.first import first_row, first_summary
from everyway.runner.preflight import Needs
from everyway.runner.request import Request, Split, Storing
from everyway.store.layout import Store
from everyway.store.shards import Shard
from everyway.store.state import State
from everyway.store.status import summarise
from everyway.store.stored_puzzle import puzzle_of

_JOB = Option("The datasets to compute.  [default: every catalogued puzzle]", "FILE.toml")
_FIRST = Parameter("first", bool, False, Option("Print one solution, and store nothing."))
_REPAIR = Parameter("repair", bool, False, Option("List those that are one slip away and have a solution."))


def everything(*, job: Annotated[Path | None, _JOB] = None, split: Split, running: Running) -> None:
    """Run a job of several datasets, then write the report."""
    requests, store, shard = read_job(job or DEFAULT_JOB, split), Store.at(running.out), Shard.parse(running.shard)
    if running.dry_run:
        return _dry_run(requests, running)
    files.refuse_overwriting(store)
    typed = ["all", *as_typed({"job": job, **vars(split)}), *running.to_resume()]
    summaries, failure = [], None
    with running.cluster() as cluster:
        try:
            for summary in results(requests, store, cluster, shard, typed):
                say(sentence(summary))
                summaries.append(summary)
        except DatasetError as error:
            failure = error
        summaries = [one if cluster.ran_out else _if_completed(store, one) for one in summaries]
        right = _report(store, [request.name for request in requests], summaries, cluster, running.json)
    if failure:
        raise failure
    _end(summaries, running, cluster, right)
    _refuse_bad_lines(requests)


def _if_completed(store: Store, summary: Summary) -> Summary:
    """Another shard may have completed a dataset since this one left it. The report will check its parts."""
    if summary.complete or summary.state == "damaged":
        return summary
    state = State.by_names(store.dataset(summary.name))
    return summarise(state, puzzle_of(state.header)) if state.complete else summary


def _report(store: Store, names: Sequence[str], summaries: Sequence[Summary], cluster: Cluster, json: bool) -> bool:
    """Write the report if the job is complete and time is left. Returns False if that finds a fault."""
    if all(summary.complete for summary in summaries) and not cluster.ran_out:
        with suppress(OutOfTime):
            return report_on(store, names, cluster, json, {one.name: one.tasks_reused for one in summaries})
    for summary in summaries if json else []:
        print_json(summary.as_dict())
    return True


def _refuse_bad_lines(requests: Sequence[Request]) -> None:
    for request in requests:
        if bad := request.puzzle.labels.get("bad_lines"):
            raise InputError(f"{request.name} leaves out {counted(len(bad), 'line')} that couldn't be read.")


def _end(summaries: Sequence[Summary], running: Running, cluster: Cluster, right: bool = True) -> None:
    """Say why work is left, if any is, and exit unless all is well."""
    wrong = [one for one in summaries if one.verdict == "differs" or one.state == "damaged"]
    for summary in wrong if right else []:
        say(f"error: {summary.name}: {'; '.join(summary.problems[:10])}")
    if running.shard and right and not cluster.ran_out:
        whole = "dataset" if len(summaries) == 1 else "job"
        (say if running.json else print)(f"Shard {Shard.parse(running.shard)} is done. The {whole} {_left(summaries)}.")
    if wrong or not right:
        raise Exit(1)
    if cluster.ran_out:
        say(f"Stopped for the time limit of {running.time_limit}. {RESUME}")
        raise Exit(3)


def _left(summaries: Sequence[Summary]) -> str:
    if all(one.complete for one in summaries):
        return "is now complete"
    if lacking := sorted({shard for one in summaries for shard in one.missing_shards}, key=Shard.parse):
        return f"is not complete: it lacks {', '.join(lacking[:20])}{' and more' if len(lacking) > 20 else ''}"
    return f"is not complete: {next(one for one in summaries if not one.complete).problems[0]}"


def puzzle_command(family: type[Puzzle]) -> Callable[..., None]:
    make = maker(family)

    def one(options: dict[str, Any], extra: dict[str, Any], storing: Storing, split: Split, running: Running) -> None:
        if extra.get("repair"):
            if storing != Storing() or extra.get("first") or running.dry_run or running.shard:
                raise InputError("--repair stores nothing, and goes with no option that says what to find or store.")
            return _repair(partial(vars(family)["repairs"], **options), running)
        request = Request(make(**options), storing, split)
        if extra.get("first"):
            _first(request, running)
        elif running.dry_run:
            _dry_run([request], running)
        else:
            _run(request, running)
        _refuse_bad_lines([request])

    one.__doc__ = make.__doc__
    offered = {_FIRST: family.presenter.first is not None, _REPAIR: callable(vars(family).get("repairs"))}
    return command(one, options=parameters(make), extra=[flag for flag in offered if offered[flag]])


def _run(request: Request, running: Running) -> None:
    puzzle = request.puzzle
    with running.cluster() as cluster:
        (summary,) = results([request], Store.at(running.out), cluster, Shard.parse(running.shard), running.to_resume())

    def classes() -> list[list[int]]:
        filters = None if SAMPLED in summary.figures else [("is_canonical", "==", True)]
        rows = load(running.out, summary.name, columns=puzzle.columns, filters=filters)
        return sorted(rows.to_numpy().tolist())

    if running.json:
        print_json(summary.as_dict())
    else:
        digest = f", digest {summary.digest}" if summary.digest else ""
        print(f"{sentence(summary)}\nStored in {summary.path}{digest}")
    _end([summary], running, cluster)
    if summary.complete and (not running.json or summary.solutions == 0):
        for remark in puzzle.presenter.remarks(puzzle, summary, classes):
            (say if running.json else print)(remark)


def _dry_run(requests: Sequence[Request], running: Running) -> None:
    shard = Shard.parse(running.shard)
    found = estimates(requests, Store.at(running.out), running.cluster(), shard)
    if running.json:
        for summary in found:
            print_json(summary.as_dict())
        return
    print("Estimates, from timing a random share of the work on this machine:")
    print_table(list(map(_estimate_cells, found)), ["dataset"])
    if shard.of > 1:
        print(f"These are for whole datasets. Each shard does about 1/{shard.of} of them.")


def _estimate_cells(summary: Summary) -> dict[str, str]:
    low, high, disk = summary.details["core_hours_low"], summary.details["core_hours_high"], summary.disk_bytes
    if high is not None:
        hours = f"{number(summary.details['core_hours'])} ({number(low)} to {number(high)})"
    else:
        hours = f"unknown, over {number(low)}" if low else "unknown"
    return {
        "dataset": summary.name,
        "solutions": "unknown" if summary.solutions is None else number(float(summary.solutions)),
        "core-hours": hours,
        "disk": "unknown" if disk is None else decimal(disk),
        "tasks": number(summary.tasks),
        "depth": str(summary.depth),
    }


def _first(request: Request, running: Running) -> None:
    puzzle = request.puzzle
    if puzzle.presenter.first is None or request.mode != "all" or running.dry_run or running.shard:
        raise InputError(
            "--first prints one solution; it doesn't go with --each, --count, --classes, --dry-run or --shard."
        )
    try:
        with running.cluster() as cluster:
            row = first_row(puzzle, cluster)
    except OutOfTime:
        say(f"Stopped for the time limit of {running.time_limit}. No solution was found, but there may be one.")
        raise Exit(3) from None
    shown = puzzle.presenter.first(puzzle, row)
    if running.json:
        print_json(first_summary(puzzle, row, shown.fields).as_dict())
    if shown.fault or not running.json:
        (say if running.json else print)(shown.fault or shown.text)


def _repair(repairs: Callable[..., Shown], running: Running) -> None:
    def on_workers(calls: Sequence[Callable[[], bool]], seconds: float) -> list[bool]:
        # A call can't be interrupted, so with a time limit it must not run in this process.
        size = max(seconds, SMALL_SECONDS) if running.time_limit else seconds
        answers = dict(read_all(cluster, range(len(calls)), calls.__getitem__, Needs(), "trying repairs", size))
        return [answers[number] for number in range(len(calls))]

    try:
        with running.cluster() as cluster:
            shown = repairs(on_workers)
    except OutOfTime:
        say(f"Stopped for the time limit of {running.time_limit}, before every repair was tried.")
        raise Exit(3) from None
    if running.json:
        print_json(shown.fields)
    else:
        print(shown.text)
