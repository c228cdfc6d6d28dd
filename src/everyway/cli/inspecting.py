"""The commands that look at a store: report, verify, status, merge and export."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated

import typer
from rich.filesize import decimal
from typer import Argument, Exit

from everyway.audit import verify as verifying
from everyway.audit.recount import held_together, recount, with_audits
from everyway.cli.options import Directory, Json, Names, Where
from everyway.cli.printing import print_json, print_table, sentence
from everyway.cli.resuming import resume_command
from everyway.core.errors import InputError
from everyway.core.protocol.options import Option
from everyway.core.protocol.summary import Summary
from everyway.core.text.progress import outlook
from everyway.core.text.words import counted, duration, number, say
from everyway.report import files, tables
from everyway.report.export import Export
from everyway.runner import merge as merging
from everyway.runner.cluster import Cluster
from everyway.store.layout import DEFAULT_OUT, REPORTS, Store
from everyway.store.status import status as status_of

_FORMS = "For games: moves, pitches, cents or notes. For foldings: cells, coordinates or directions."


def report(*, directory: Directory = DEFAULT_OUT, names: Names = None, where: Where, json: Json = False) -> None:
    """Recount the stored files into a table, REPORT.md, counts.csv and report.html."""
    store = Store.at(directory)
    files.refuse_overwriting(store)
    with where.cluster() as cluster:
        raise Exit(0 if report_on(store, names or [], cluster, json, {}) else 1)


def report_on(store: Store, names: Sequence[str], cluster: Cluster, json: bool, reused: Mapping[str, int]) -> bool:
    """Print and write the report. Returns whether every dataset is whole and agrees with what is known."""
    recounts = held_together([with_audits(recount(dataset, cluster)) for dataset in store.datasets(names)])
    summaries = [found.summary for found in recounts]
    if json:
        for summary in summaries:
            print_json(replace(summary, tasks_reused=reused.get(summary.name, summary.tasks_reused)).as_dict())
    else:
        print_table(list(map(tables.cells, summaries)), tables.TEXT_HEADINGS)
        print("", *_evidence(summaries), sep="\n")
    for summary in summaries:
        for problem in summary.problems[:10]:
            say(f"error: {summary.name}: {problem}")
    files.write_reports(store, recounts)
    say(f"Wrote {', '.join(REPORTS)} in {store}.")
    return all(summary.ok for summary in summaries)


def _evidence(summaries: Sequence[Summary]) -> Iterator[str]:
    """The sources of the known values, and the audits. REPORT.md has more."""
    by_source = defaultdict(list)
    for summary in summaries:
        for source, figures in tables.by_source(summary).items():
            by_source[source, figures].append(summary.name)
    for (source, figures), names in by_source.items():
        yield f"Known {figures} of {', '.join(names)}: {source}."
    for summary in summaries:
        yield from (f"Audit of {summary.name}: {audit}" for audit in summary.audits.values())


def verify(
    *,
    directory: Directory = DEFAULT_OUT,
    names: Names = None,
    recompute: Annotated[float, Option("Also redo this share of the tasks, chosen at random.", "FRACTION")] = 0,
    second_method: Annotated[bool, Option("Redo them by a plainer, slower method, where there is one.")] = False,
    record: Annotated[bool, Option("Add a record of this audit to each dataset, whatever it finds.")] = False,
    where: Where,
    json: Json = False,
) -> None:
    """Check the plan, the checksums, every row against the rules, and the known counts."""
    failed = []
    with where.cluster() as cluster:
        for dataset in Store.at(directory).datasets(names or []):
            summary, recomputed = verifying.verify(dataset, cluster, recompute, second_method, record)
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
        head = f"ok, {tables.answer(summary)} ({tables.verdict(summary, ['solutions'])})"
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
        None if one.state in ("complete", "running") else resume_command(store, dataset)
        for one, dataset in zip(found, datasets, strict=True)
    ]
    if json:
        for one, resume in zip(found, resumes, strict=True):
            print_json({**one.as_dict(), "resume": resume})
    else:
        print_table(list(map(_status_cells, found)), ("dataset", "state", "outlook"))
        by_command = defaultdict(list)
        for one, resume in zip(found, resumes, strict=True):
            for line in dict.fromkeys([*one.notes, *(one.problems[:10] if one.complete or not one.tasks else [])]):
                print(line)
            if one.missing_shards:
                print(f"{one.name} lacks shards {', '.join(one.missing_shards)}.")
            if one.state in ("stopped", "damaged"):
                by_command["mend" if one.state == "damaged" else "resume", resume].append(one.name)
        for (verb, resume), named in by_command.items():
            how = f":\n  {resume}" if resume else ", run what made it again."
            print(f"To {verb} {', '.join(named)}{how}")
    raise Exit(0 if all(one.ok for one in found) else 1)


def _status_cells(one: Summary) -> dict[str, str]:
    working, waiting = one.state == "running" and not one.queued, one.waiting_since is not None
    so_far = "" if one.solutions_so_far is None else f"{one.solutions_so_far:,} so far"
    return {
        "dataset": one.name,
        "state": "queued" if one.queued else "waiting" if waiting else one.state,
        "tasks": f"{one.tasks_done:,} of {one.tasks:,}" if one.tasks else "",
        "solutions": "a sample" if "sample" in one.details else number(one.solutions) or so_far,
        "disk": decimal(one.disk_bytes or 0),
        "core time": duration(one.seconds),
        "core time left": f"about {duration(one.seconds_left)}" if one.seconds_left and not working else "",
        "workers": number(one.workers) if working else "",
        "outlook": outlook(one.clock_seconds_left, one.waiting_since) if working else "",
    }


def merge(
    out: Annotated[str, Argument(metavar="OUT", help="The folder or URL to fill.")],
    directories: Annotated[list[str], Argument(metavar="DIR...", help="The stores that hold the shards.")],
    *,
    where: Where,
    json: Json = False,
) -> None:
    """Join the parts that separate machines computed, checking each. Workers are needed only to compare builds."""
    right = True
    with where.cluster() as cluster:
        for summary in merging.merge(Store.at(out), [Store.at(directory) for directory in directories], cluster):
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


def export(
    directory: Directory,
    name: Annotated[str, Argument(metavar="NAME", help="One of its datasets.")],
    file: Annotated[str, Argument(metavar="FILE", help="A new file, or - for standard output.")],
    form: Annotated[str | None, typer.Option("--as", metavar="FORM", help=_FORMS)] = None,
    limit: Annotated[int | None, Option("Only so many rows.", "N")] = None,
) -> None:
    """Write a complete dataset as CSV."""
    exported = Export(Store.at(directory).only(name), form, limit)
    if file == "-":
        return exported.write(sys.stdout.buffer.write)
    place = Store.at(file)
    above, _, own_name = place.path.rpartition("/")
    if place.has(""):
        raise InputError(f"{place} exists already, and is never replaced; choose another name, or delete it.")
    with Store(place.fs, above).publishing(own_name, staging=".", replace=False) as upload:
        exported.write(upload.write)
    say(f"Wrote {counted(exported.rows, 'row')} to {place}.")
