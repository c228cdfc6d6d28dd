"""The commands that look at a store: report, verify and status."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from rich.filesize import decimal
from typer import Exit, Option

from everyway.cli import options as o
from everyway.cli.printing import counted, number, print_json, print_table
from everyway.report import render
from everyway.report.aggregate import aggregate
from everyway.report.verify import Audit
from everyway.report.verify import verify as audit_of
from everyway.runner.cluster import Cluster
from everyway.runner.progress import duration, say
from everyway.store.layout import DEFAULT_OUT, REPORTS, Store
from everyway.store.status import status as status_of


def report(
    directory: o.Directory = DEFAULT_OUT,
    names: o.Names = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    scheduler_file: o.SchedulerFile = None,
    json: o.Json = False,
) -> None:
    """Recount the stored files into a table, REPORT.md, counts.csv and report.html."""
    store = Store.at(directory)
    render.refuse_overwriting(store)
    with Cluster(workers, scheduler, scheduler_file) as cluster:
        right = report_on(store, names or [], cluster, json, {})
    raise Exit(0 if right else 1)


def report_on(
    store: Store, names: Sequence[str], cluster: Cluster, json: bool, summaries: Mapping[str, Mapping[str, Any]]
) -> bool:
    """Print and write the report. Returns whether every dataset is whole and agrees with what is known."""
    findings = [aggregate(dataset, cluster) for dataset in store.datasets(names)]
    if json:
        for finding in findings:
            of_the_run = {
                key: value for key, value in summaries.get(finding.name, {}).items() if key in ("tasks_reused", "path")
            }
            print_json(finding.as_dict() | of_the_run)
    else:
        print_table(render.HEADINGS, map(render.cells, findings), render.TEXT_COLUMNS)
        by_source = defaultdict(list)
        for finding in findings:
            by_source[render.sources(finding)].append(finding.name)
        print("".join(f"\nKnown from {source}: {', '.join(named)}." for source, named in by_source.items() if source))
    for finding in findings:
        for problem in finding.problems[:10]:
            say(f"error: {finding.name}: {problem}")
    render.write_reports(store, findings)
    say(f"Wrote {', '.join(REPORTS)} in {store}.")
    return all(finding.is_right for finding in findings)


def verify(
    directory: o.Directory = DEFAULT_OUT,
    names: o.Names = None,
    recompute: Annotated[
        float, Option(metavar="FRACTION", help="Also redo this share of the tasks, chosen at random.")
    ] = 0,
    second_method: Annotated[
        bool, Option("--second-method", help="Redo a ring's count by a plainer, slower method.")
    ] = False,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    scheduler_file: o.SchedulerFile = None,
    json: o.Json = False,
) -> None:
    """Check the plan, the checksums, every row against the rules, and the known counts."""
    passed = True
    with Cluster(workers, scheduler, scheduler_file) as cluster:
        for dataset in Store.at(directory).datasets(names or []):
            audit = audit_of(dataset, cluster, recompute, second_method)
            passed &= audit.passed
            if json:
                print_json(audit.as_dict())
            else:
                print(_account(audit), flush=True)
    if not passed:
        say(
            "error: not every dataset passed. To finish one, or to mend a missing or damaged part, plan or "
            "manifest, run the "
            "command that made it again: only what is missing is computed. Move stray files away by hand. "
            "Delete a part "
            "whose contents are wrong, and run the command again."
        )
    raise Exit(0 if passed else 1)


def _account(audit: Audit) -> str:
    finding = audit.finding
    if audit.passed:
        again = f"; {counted(len(audit.recomputed), 'task', 'tasks')} recomputed alike" * bool(audit.recomputed)
        solutions = counted(finding.figures["solutions"], "solution", "solutions")
        head = f"{finding.name}: ok, {solutions} ({finding.verdict}){again}"
    else:
        head = f"{finding.name}: FAILED ({finding.verdict})"
    return "\n  ".join([head, *finding.problems, *audit.notes])


def status(directory: o.Directory = DEFAULT_OUT, json: o.Json = False) -> None:
    """How far each dataset has come, from its files alone."""
    found = [status_of(dataset) for dataset in Store.at(directory).datasets()]
    if json:
        for one in found:
            print_json({**one._asdict(), "complete": one.state == "complete", "tasks_reused": one.tasks_done})
    else:
        rows = [
            [
                one.name,
                one.state,
                f"{one.tasks_done:,} of {one.tasks:,}" if one.tasks else "",
                number(one.solutions) or f"{one.solutions_so_far:,} so far",
                decimal(one.disk_bytes),
                duration(one.seconds),
                f"about {duration(one.seconds_left)}" if one.seconds_left else "",
            ]
            for one in found
        ]
        print_table(("dataset", "state", "tasks", "solutions", "disk", "core time", "core time left"), rows, (0, 1))
        for note in (note for one in found for note in one.notes):
            print(note)
        if any(one.state in ("stopped", "damaged") for one in found):
            print("To finish or mend a dataset, run the command that made it again.")
    raise Exit(0 if all(one.state == "complete" for one in found) else 1)
