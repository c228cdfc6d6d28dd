"""The commands that look at a store: report, verify, status and merge."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated

from rich.filesize import decimal
from typer import Argument, Exit

from everyway.audit import verify as verifying
from everyway.audit.recount import held_together, recount
from everyway.cli.options import Directory, Json, Names, Where
from everyway.cli.printing import print_json, print_table, sentence
from everyway.cli.resuming import resume_command
from everyway.core.options import Option
from everyway.core.summary import Summary
from everyway.core.words import counted, duration, number, say
from everyway.report import files, tables
from everyway.runner import merge as merging
from everyway.runner.cluster import Cluster
from everyway.store.layout import DEFAULT_OUT, REPORTS, Store
from everyway.store.status import status as status_of


def report(*, directory: Directory = DEFAULT_OUT, names: Names = None, where: Where, json: Json = False) -> None:
    """Recount the stored files into a table, REPORT.md, counts.csv and report.html."""
    store = Store.at(directory)
    files.refuse_overwriting(store)
    with where.cluster() as cluster:
        raise Exit(0 if report_on(store, names or [], cluster, json, {}) else 1)


def report_on(store: Store, names: Sequence[str], cluster: Cluster, json: bool, reused: Mapping[str, int]) -> bool:
    """Print and write the report. Returns whether every dataset is whole and agrees with what is known."""
    recounts = held_together([recount(dataset, cluster) for dataset in store.datasets(names)])
    summaries = [found.summary for found in recounts]
    if json:
        for summary in summaries:
            print_json(replace(summary, tasks_reused=reused.get(summary.name, summary.tasks_reused)).as_dict())
    else:
        rows, by_source = list(map(tables.cells, summaries)), defaultdict(list)
        for row in rows:
            by_source[row.pop("source of the known count")].append(row["dataset"])
        print_table(rows, tables.TEXT_HEADINGS)
        print("".join(f"\nKnown from {source}: {', '.join(named)}." for source, named in by_source.items() if source))
    for summary in summaries:
        for problem in summary.problems[:10]:
            say(f"error: {summary.name}: {problem}")
    files.write_reports(store, recounts)
    say(f"Wrote {', '.join(REPORTS)} in {store}.")
    return all(summary.ok for summary in summaries)


def verify(
    *,
    directory: Directory = DEFAULT_OUT,
    names: Names = None,
    recompute: Annotated[float, Option("Also redo this share of the tasks, chosen at random.", "FRACTION")] = 0,
    second_method: Annotated[bool, Option("Redo them by a plainer, slower method, where there is one.")] = False,
    where: Where,
    json: Json = False,
) -> None:
    """Check the plan, the checksums, every row against the rules, and the known counts."""
    failed = []
    with where.cluster() as cluster:
        for dataset in Store.at(directory).datasets(names or []):
            summary, recomputed = verifying.verify(dataset, cluster, recompute, second_method)
            if json:
                print_json({**summary.as_dict(), "recomputed": recomputed})
            else:
                print(_account(summary, recomputed), flush=True)
            if not summary.ok:
                failed.append(summary)
    if failed:
        say("error: not every dataset passed.")
    if any(not summary.complete for summary in failed):
        say(
            "To finish one, or to mend a missing or damaged part, plan or manifest, run the command that made it "
            "again: only what is missing is computed. First delete any part whose contents are wrong."
        )
    raise Exit(1 if failed else 0)


def _account(summary: Summary, recomputed: Sequence[int]) -> str:
    if summary.ok:
        head = f"ok, {tables.answer(summary)} ({tables.verdict(summary)})"
        if recomputed:
            head += f"; {counted(len(recomputed), 'task')} recomputed alike"
    elif summary.verdict in ("differs", "incomplete"):
        head = f"FAILED ({summary.verdict})"
    else:
        head = "complete, but NOT VERIFIED"
    return "\n  ".join([f"{summary.name}: {head}", *dict.fromkeys([*summary.problems, *summary.notes])])


def status(directory: Directory = DEFAULT_OUT, json: Json = False) -> None:
    """How far each dataset has come, from its files alone."""
    store = Store.at(directory)
    datasets = store.datasets()
    found = [status_of(dataset) for dataset in datasets]
    resumes = [
        None if one.complete else resume_command(store, dataset) for one, dataset in zip(found, datasets, strict=True)
    ]
    if json:
        for one, resume in zip(found, resumes, strict=True):
            print_json({**one.as_dict(), "resume": resume})
    else:
        rows = [
            {
                "dataset": one.name,
                "state": one.state,
                "tasks": f"{one.tasks_done:,} of {one.tasks:,}" if one.tasks else "",
                "solutions": "a sample"
                if "sample" in one.details
                else number(one.solutions) or f"{one.solutions_so_far:,} so far",
                "disk": decimal(one.disk_bytes or 0),
                "core time": duration(one.seconds),
                "core time left": f"about {duration(one.seconds_left)}" if one.seconds_left else "",
            }
            for one in found
        ]
        print_table(rows, ("dataset", "state"))
        for one, resume in zip(found, resumes, strict=True):
            for line in dict.fromkeys([*one.notes, *(one.problems[:10] if one.complete or not one.tasks else [])]):
                print(line)
            if one.missing_shards:
                print(f"{one.name} lacks shards {', '.join(one.missing_shards)}.")
            if not one.complete:
                how = f":\n  {resume}" if resume else ", run what made it again."
                print(f"To {'mend' if one.state == 'damaged' else 'resume'} {one.name}{how}")
    raise Exit(0 if all(one.ok for one in found) else 1)


def merge(
    out: Annotated[str, Argument(metavar="OUT", help="The folder or URL to fill.")],
    directories: Annotated[list[str], Argument(metavar="DIR...", help="The stores that hold the shards.")],
    json: Json = False,
) -> None:
    """Join the parts that separate machines computed, checking each."""
    right = True
    for summary in merging.merge(Store.at(out), [Store.at(directory) for directory in directories]):
        if json:
            print_json(summary.as_dict())
        else:
            print(sentence(replace(summary, tasks_reused=0)), flush=True)
        for problem in summary.problems[:10]:
            say(f"error: {problem}")
        if summary.missing_shards:
            say(f"error: {summary.name} lacks shards {', '.join(summary.missing_shards)}")
        right &= summary.ok
    raise Exit(0 if right else 1)
