"""The commands that compute datasets: all, roulette, snake and survey."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from rich.filesize import decimal
from typer import Argument, Exit, Option

from everyway.cli import options as o
from everyway.cli.inspecting import report_on
from everyway.cli.jobfile import DEFAULT_JOB, read_job, read_snake, read_text
from everyway.cli.printing import counted, number, print_json, print_table
from everyway.errors import InputError
from everyway.frames import load
from everyway.report.render import refuse_overwriting
from everyway.report.verdict import judge
from everyway.roulette.notation import numbers
from everyway.roulette.puzzle import Roulette
from everyway.runner.cluster import Cluster
from everyway.runner.execute import DatasetError
from everyway.runner.job import Summary, run_job
from everyway.runner.plan import estimate
from everyway.runner.prepare import Request, place_orders, shortage
from everyway.runner.progress import duration, say
from everyway.search import mode_of
from everyway.snake import notation as notations
from everyway.snake import show
from everyway.snake.catalogue import nearest
from everyway.snake.first import first_folding, why_none
from everyway.snake.puzzle import Snake
from everyway.snake.survey import Survey
from everyway.store.layout import DEFAULT_OUT, Store

FEW_CLASSES = 12


def everything(
    job: Annotated[
        Path | None,
        Option(metavar="FILE.toml", help="The datasets to compute.  [default: ring 12, the catalogue, survey 3x3x3]"),
    ] = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    scheduler_file: o.SchedulerFile = None,
    out: o.Out = DEFAULT_OUT,
    depth: o.Depth = None,
    tasks: o.Tasks = None,
    dry_run: o.DryRun = False,
    json: o.Json = False,
) -> None:
    """Run a job of several datasets, then write the report."""
    requests, store = read_job(job or DEFAULT_JOB, depth, tasks), Store.at(out)
    with Cluster(workers, scheduler, scheduler_file) as cluster:
        if dry_run:
            return _dry_run(requests, store, cluster, json)
        refuse_overwriting(store)
        summaries, failure = {}, None
        try:
            for summary in run_job(requests, store, cluster):
                say(_sentence(summary))
                summaries[summary.name] = summary.as_dict()
        except DatasetError as error:
            failure = error
        right = report_on(store, [request.dataset_name for request in requests], cluster, json, summaries)
    if failure:
        raise failure
    raise Exit(0 if right else 1)


def roulette(
    ring: Annotated[int, Option(help="Positions on the ring, from 2 to 32.")] = 12,
    start: Annotated[str | None, Option(metavar="MOVES", help="Only the games that begin so, such as 1,2,4.")] = None,
    cut: Annotated[int | None, Option(help="Count by cutting each game at this move.  [default: the middle]")] = None,
    name: o.Name = None,
    count: o.Count = False,
    classes: o.Classes = False,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    scheduler_file: o.SchedulerFile = None,
    out: o.Out = DEFAULT_OUT,
    depth: o.Depth = None,
    tasks: o.Tasks = None,
    dry_run: o.DryRun = False,
    json: o.Json = False,
) -> None:
    """Every solution of Robinson Roulette, or all-interval row."""
    puzzle = Roulette(ring, () if start is None else numbers(start), cut)
    _run_one(
        Request(puzzle, mode_of(count, classes), name, depth, tasks),
        out,
        Cluster(workers, scheduler, scheduler_file),
        dry_run,
        json,
    )


def snake(
    typed: Annotated[
        list[str] | None,
        Argument(
            metavar="NAME|NOTATION", help="A catalogue name, or the snake in any notation; - reads standard input."
        ),
    ] = None,
    file: Annotated[Path | None, Option(help="Read the snake from this file.")] = None,
    box: o.BoxOption = None,
    notation: Annotated[str | None, Option(help=f"How it is written: {', '.join(notations.NOTATIONS)}.")] = None,
    first: Annotated[bool, Option("--first", help="Print one folding, and store nothing.")] = False,
    name: o.Name = None,
    count: o.Count = False,
    classes: o.Classes = False,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    scheduler_file: o.SchedulerFile = None,
    out: o.Out = DEFAULT_OUT,
    depth: o.Depth = None,
    tasks: o.Tasks = None,
    dry_run: o.DryRun = False,
    json: o.Json = False,
) -> None:
    """Every folding of a snake cube."""
    puzzle = read_snake(_snake_text(typed or [], file), box, notation)
    request, cluster = (
        Request(puzzle, mode_of(count, classes), name, depth, tasks),
        Cluster(workers, scheduler, scheduler_file),
    )
    if first and (count or classes or dry_run):
        raise InputError("--first prints one folding; it doesn't go with --count, --classes or --dry-run.")
    if first:
        return _first(puzzle, json)
    summary = _run_one(request, out, cluster, dry_run, json)
    if summary and not summary.solutions:
        _explain_none(puzzle, json)
    elif summary and not json and not count and (summary.classes or 0) <= FEW_CLASSES:
        rows = load(out, summary.name, columns=puzzle.columns, filters=[("is_canonical", "==", True)])
        for place, folding in enumerate(sorted(rows.to_numpy().tolist()), 1):
            print(f"\nClass {place} of {summary.classes}\n\n{show.describe(folding, puzzle.box)}")


def survey(
    box: Annotated[list[str], Argument(metavar="BOX", help="Such as 3x3x3.")],
    name: o.Name = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    scheduler_file: o.SchedulerFile = None,
    out: o.Out = DEFAULT_OUT,
    depth: o.Depth = None,
    tasks: o.Tasks = None,
    dry_run: o.DryRun = False,
    json: o.Json = False,
) -> None:
    """Every snake that folds into a box, with its counts."""
    _run_one(
        Request(Survey(" ".join(box)), "all", name, depth, tasks),
        out,
        Cluster(workers, scheduler, scheduler_file),
        dry_run,
        json,
    )


def _snake_text(typed: list[str], file: Path | None) -> str:
    # Unknown options arrive here, because a snake typed in dashes and dots looks like one.
    if unknown := [
        word for word in typed if word.startswith("--") and len(set(word.lower())) > 3 and word[2].isalpha()
    ]:
        raise InputError(f"there is no option {unknown[0]}; see `everyway snake --help`.")
    if typed and file:
        raise InputError("give the snake either as an argument or with --file, not both.")
    if not typed and not file and sys.stdin.isatty():
        raise InputError("give a snake: a name such as king, its joints or segment lengths, or --file.")
    return " ".join(typed) if typed not in ([], ["-"]) else read_text(file or Path("-"))


def _run_one(request: Request, out: str, cluster: Cluster, dry_run: bool, json: bool) -> Summary | None:
    with cluster:
        if dry_run:
            _dry_run([request], Store.at(out), cluster, json)
            return None
        (summary,) = run_job([request], Store.at(out), cluster)
    if json:
        print_json(summary.as_dict())
    else:
        print(f"{_sentence(summary)}\nStored in {summary.path}" + f", digest {summary.digest}" * bool(summary.digest))
    if summary.verdict == "differs":
        say("error: " + "; ".join(judge(summary.as_dict(), request.puzzle.known())[1]))
        raise Exit(1)
    return summary


def _sentence(summary: Summary) -> str:
    text = f"{summary.name}: {counted(summary.solutions, 'solution', 'solutions')}"
    if summary.classes is not None:
        text += f" in {counted(summary.classes, 'class', 'classes')}"
    if "snakes" in summary.details:
        text += f", of {counted(summary.details['snakes'], 'snake', 'snakes')}"
    verdict = {"matches": "matches the known count", "differs": "DIFFERS from the known count"}.get(
        summary.verdict, summary.verdict
    )
    return f"{text} ({verdict})." + f" {summary.tasks_reused:,} of {summary.tasks:,} tasks were done already." * bool(
        summary.tasks_reused
    )


def _dry_run(requests: Sequence[Request], store: Store, cluster: Cluster, json: bool) -> None:
    orders, rows = place_orders(requests, store), []
    for order in orders:
        seconds, (solutions, stored, disk), depth, tasks, prefixes = order.estimate
        disk += 2000 * tasks  # each part's footer, and its entry in the manifest
        rows.append(
            [
                order.dataset.name,
                number(float(solutions)),
                number(seconds / 3600),
                decimal(int(disk)),
                number(tasks),
                str(depth),
            ]
        )
        if json:
            print_json(
                {
                    "name": order.dataset.name,
                    "dry_run": True,
                    "solutions": round(solutions),
                    "classes": None,
                    "digest": None,
                }
                | {"rows": round(stored), "core_hours": seconds / 3600, "disk_bytes": round(disk), "depth": depth}
                | {"tasks": tasks, "tasks_reused": 0, "prefixes": prefixes, **order.request.puzzle.labels}
            )
    if not json:
        print("Estimates, from a random sample of each search tree:")
        print_table(("dataset", "solutions", "core-hours", "disk", "tasks", "depth"), rows, (0,))
    if problem := shortage(orders, store, cluster):
        say(f"A real run would be refused: {problem}")


def _first(puzzle: Snake, json: bool) -> None:
    seconds = estimate(puzzle.search("classes"), 0, 1).seconds
    say(f"Every folding would take an estimated {duration(seconds)} on one core; looking for one.")
    found = first_folding(puzzle.joints, puzzle.box)
    folding = None if found is None else found.tolist()
    if json:
        nothing_stored = {"classes": None, "digest": None, "depth": None, "tasks": 0, "tasks_reused": 0}
        print_json(
            {
                "name": puzzle.name,
                "folding": folding,
                "solutions": None if folding else 0,
                **nothing_stored,
                **puzzle.labels,
            }
        )
    elif folding:
        print(show.describe(folding, puzzle.box))
    if not folding:
        _explain_none(puzzle, json)


def _explain_none(puzzle: Snake, json: bool) -> None:
    reason = why_none(puzzle.joints, puzzle.box) or "every way was tried"
    for line in filter(None, (f"This snake has no folding: {reason}.", nearest([puzzle.joints], puzzle.box))):
        print(line, file=sys.stderr if json else sys.stdout)
