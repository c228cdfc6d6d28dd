"""The commands that compute datasets: `all`, one for each puzzle, and `worker`."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit

from everyway.api.frames import load
from everyway.api.solving import estimates
from everyway.cli import stopping
from everyway.cli.inspecting import Table, print_in_brief, report_on
from everyway.cli.jobfile import DEFAULT_JOB, read_job
from everyway.cli.options import Interface, Parameter, Running, as_typed, command, flag, maker, parameters, puzzle_files
from everyway.cli.printing import print_json, print_table
from everyway.cli.resuming import asking_for
from everyway.cli.sequences import as_text, each_choice, print_terms, read_ranges
from everyway.cli.showing import stored_row
from everyway.cluster.dispatch import results
from everyway.cluster.preflight import Needs
from everyway.cluster.reaching import SMALL_SECONDS, Cluster, OutOfTime, how_many
from everyway.core.errors import InputError
from everyway.core.protocol.classes import SAMPLED
from everyway.core.protocol.options import Option
from everyway.core.protocol.page import Page
from everyway.core.protocol.presenter import Shown
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.summary import Summary
from everyway.core.text.words import say
from everyway.report import files
from everyway.runner.completing import DatasetError
from everyway.runner.first import first_row
from everyway.runner.job import run_job
from everyway.runner.request import Job, Request, Split, Wanted
from everyway.store.layout import Store
from everyway.store.opened import Opened
from everyway.store.peers import Peers
from everyway.store.shards import Shard, in_ranges
from everyway.store.verdict import refusal, summarise

_JOB = Option("The datasets to compute.  [default: every catalogued puzzle]", "FILE.toml")
_FIRST = Parameter("first", bool, False, Option("Print one solution, and store nothing."))


def everything(*, job: Annotated[Path | None, _JOB] = None, split: Split, running: Running) -> None:
    """Run a job of several datasets, then write the report."""
    requests = read_job(job or DEFAULT_JOB, split)
    whole = running.job(requests, "all", *as_typed({"job": job, **vars(split)}), is_selective=True)
    _run_and_report(whole, running, print_in_brief)


def _run_and_report(whole: Job, running: Running, table: Table) -> None:
    if running.dry_run:
        return _dry_run(whole, running)
    files.refuse_overwriting(store := whole.store)
    summaries, failure = [], None
    stopping.advice.append(whole.resuming)
    with running.cluster() as cluster:
        try:
            for summary in run_job(whole, cluster):
                say(f"{summary.name}: {summary.headline}." if summary.ok else str(summary))
                summaries.append(summary)
        except DatasetError as error:
            failure = error
        summaries = [one if cluster.ran_out else _if_completed(store, one) for one in summaries]
        right = _report(store, [request.name for request in whole.requests], summaries, cluster, running.json, table)
    if failure:
        raise failure
    _end(summaries, whole, running, cluster, right)
    _refuse_omissions(whole.requests)


def worker(
    file: Annotated[Path, Argument(metavar="FILE", help="The file of --serve, or - for standard input.")],
    workers: Annotated[int | None, Option("Start so many workers.  [default: one a core]")] = None,
    interface: Interface = None,
) -> None:
    """Work for the run that serves this file, until it is over."""
    from everyway.cluster.joining import join

    join(file if str(file) == "-" else file.expanduser().absolute(), how_many(workers), interface)


def _if_completed(store: Store, summary: Summary) -> Summary:
    """Another shard may have completed a dataset since this one left it. The report will check its parts."""
    if summary.complete or summary.state == "damaged":
        return summary
    opened = Opened(store.dataset(summary.name))
    return summarise(opened, Peers(store)) if opened.complete else summary


def _report(
    store: Store, names: Sequence[str], summaries: Sequence[Summary], cluster: Cluster, json: bool, table: Table
) -> bool:
    """Write the report if the job is complete and time is left. Returns False if that finds a fault."""
    if all(summary.complete for summary in summaries) and not cluster.ran_out:
        try:
            return report_on(store, names, cluster, json, {one.name: one.tasks_reused for one in summaries}, table)
        except OutOfTime:
            say("The job is complete, but there was no time for its report. `everyway report` writes that.")
    for summary in summaries if json else []:
        print_json(summary.as_dict())
    return True


def _refuse_omissions(requests: Sequence[Request]) -> None:
    for request in requests:
        if omitted := request.puzzle.presenter.left_out(request.puzzle):
            raise InputError(f"{request.name} leaves out {omitted}.")


def _end(summaries: Sequence[Summary], job: Job, running: Running, cluster: Cluster, right: bool = True) -> None:
    """Say why work is left, if any is, and exit unless all is well."""
    wrong = [one for one in summaries if one.verdict == "differs" or one.state == "damaged"]
    for summary in wrong if right else []:
        damage = f"{summary.name}: {'; '.join(summary.problems[:10])}"
        say(f"error: {refusal(summary, job.afresh) if summary.complete else damage}")
    if running.shard and right and not cluster.ran_out:
        whole = "dataset" if len(summaries) == 1 else "job"
        (say if running.json else print)(f"Shard {Shard.parse(running.shard)} is done. The {whole} {_left(summaries)}.")
    if wrong or not right:
        raise Exit(1)
    if cluster.ran_out:
        say(f"Stopped for the time limit of {running.time_limit}. {job.resuming}")
        raise Exit(3)


def _left(summaries: Sequence[Summary]) -> str:
    if all(one.complete for one in summaries):
        return "is now complete"
    if lacking := in_ranges(shard for one in summaries for shard in one.missing_shards):
        return f"is not complete: it lacks shards {lacking}"
    return f"is not complete: {next(one for one in summaries if not one.complete).problems[0]}"


def puzzle_command(family: type[Puzzle]) -> Callable[..., None]:
    make, flags = maker(family), family.extra_flags()

    def one(
        options: dict[str, Any],
        extra: dict[str, Any],
        viewing: dict[str, bool],
        wanted: Wanted,
        split: Split,
        running: Running,
        html: Annotated[
            Path | None, Option("Also write the first solution as a page that works offline.", "FILE")
        ] = None,
    ) -> None:
        options = read_ranges(parameters(make), options)
        typed = [*asking_for(family, options, wanted), *as_typed(vars(split))]
        if ranges := {name: value for name, value in options.items() if isinstance(value, range)}:
            if html or wanted.name or any(extra.values()):
                raise InputError(
                    "a range makes a dataset for each value, so it goes with no --name, --html or --first."
                )
            choices = each_choice(ranges)
            requests = [Request(make(**options | choice), wanted, split) for choice in choices]
            return _run_and_report(
                running.job(requests, *typed, is_selective=True), running, partial(print_terms, choices)
            )
        given = [name for name in flags if extra[name]]
        others = {"count": wanted.count, "dry_run": running.dry_run, "shard": running.shard}
        if html and (showing_none := [*given, *(name for name in others if others[name])]):
            raise InputError(f"--html shows a solution, and {flag(showing_none[0])} gives none; leave one out.")
        if given:
            if wanted != Wanted() or sum(extra.values()) > 1 or running.dry_run or running.shard or running.again:
                raise InputError(
                    f"{flag(given[0])} stores nothing, and goes with no option that says what to find or store."
                )
            return _extra(flag(given[0]), partial(flags[given[0]], **options), running)
        request, view = Request(make(**options), wanted, split), {name: True for name in viewing if viewing[name]}
        if extra.get("first"):
            _first(request, running, html, view)
        elif running.dry_run:
            _dry_run(running.job([request]), running)
        else:
            _run(running.job([request], *(typed if puzzle_files else [])), running, html, view)
        _refuse_omissions([request])

    one.__doc__ = make.__doc__
    offered = [
        Parameter(name, bool, False, Option((does.__doc__ or "").partition("\n")[0])) for name, does in flags.items()
    ]
    extra = [*([] if family.presenter.first is None else [_FIRST]), *offered]
    viewing = [Parameter(name, bool, False, Option(help)) for name, help in family.presenter.viewing.items()]
    return command(one, options=list(map(as_text, parameters(make))), extra=extra, viewing=viewing)


def _run(job: Job, running: Running, html: Path | None, view: dict[str, bool]) -> None:
    puzzle = job.requests[0].puzzle
    stopping.advice.append(job.resuming)
    with running.cluster() as cluster:
        (summary,) = run_job(job, cluster)

    def classes() -> list[list[int]]:
        filters = None if SAMPLED in summary.figures else [("is_canonical", "==", True)]
        rows = load(running.out, summary.name, columns=puzzle.columns, filters=filters)
        return sorted(rows.to_numpy().tolist())

    def remark() -> None:
        for line in puzzle.presenter.remarks(puzzle, summary, classes, **view):
            if not (html and "--html" in line):
                (say if running.json else print)(line)

    if has_none := summary.ok and summary.solutions == 0:
        remark()  # Why there is none is the answer.
    if running.json:
        print_json(summary.as_dict())
    else:
        digest = f", digest {summary.digest}" if summary.digest else ""
        print(f"{summary}\nStored in {summary.path}{digest}")
    _end([summary], job, running, cluster)
    if summary.complete and not (running.json or has_none):
        remark()
    if html and summary.complete:
        _save(stored_row(Store.at(running.out).dataset(summary.name), 0, **view) if summary.rows else None, html)


def _save(shown: Shown | None, html: Path) -> None:
    if shown:
        say(f"Wrote {Page(shown).save(html)}: {shown.title.partition('. ')[0]}".removesuffix(": "))
    else:
        say(f"There is no solution to show, so {html} was not written.")


def _dry_run(job: Job, running: Running) -> None:
    found = estimates(job, running.cluster())
    if running.json:
        for estimate in found:
            print_json(estimate.as_dict())
        return
    are_timed = not all(estimate.is_untimed for estimate in found)
    print(f"Estimates{', from timing a random sample of the work on this machine' if are_timed else ''}:")
    print_table([estimate.cells() for estimate in found], ["dataset"])
    if any(estimate.is_untimed for estimate in found):
        print("Work that is too large to time in a dry run has the planner's own estimate, for a core of 2.5 GHz.")
    if job.shard.of > 1:
        print(f"These are for whole datasets. Each shard does about 1/{job.shard.of} of them.")


def _first(request: Request, running: Running, html: Path | None, view: dict[str, bool]) -> None:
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
    if view and row is not None:
        shown = puzzle.presenter.show(puzzle, row, **view)._replace(fields=shown.fields)
    if running.json:
        known = {"solutions": 0 if row is None else None, "classes": None, "digest": None}  # It counted only if none.
        print_json({"name": puzzle.name, "puzzle": puzzle.kind, "ok": True, **known, **shown.fields, **puzzle.labels})
    if shown.fault or not running.json:
        (say if running.json else print)(shown.fault or shown.text)
    if html:
        _save(None if shown.fault else shown, html)


def _extra(name: str, does: Callable[..., Shown], running: Running) -> None:
    def on_workers(calls: Sequence[Callable[[], bool]], seconds: float) -> list[bool]:
        # A call can't be interrupted, so with a time limit it must not run in this process.
        size = max(seconds, SMALL_SECONDS) if running.time_limit else seconds
        return list(results(cluster, calls, Needs(), name, size))

    try:
        with running.cluster() as cluster:
            shown = does(on_workers)
    except OutOfTime:
        say(f"Stopped for the time limit of {running.time_limit}, before {name} was done.")
        raise Exit(3) from None
    if running.json:
        print_json(shown.fields)
    else:
        print(shown.text)
