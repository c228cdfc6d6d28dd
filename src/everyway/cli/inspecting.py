"""The commands that look at a store: report, verify, status, merge and export."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Annotated

import typer
from rich.filesize import decimal
from typer import Argument, Exit

from everyway.audit import verify as verifying
from everyway.audit.recount import recount
from everyway.cli.options import Directory, Json, Names, Where
from everyway.cli.printing import print_json, print_table
from everyway.cli.resuming import WayOn, ways_to_resume
from everyway.cluster.reaching import Cluster
from everyway.core.errors import InputError
from everyway.core.protocol.classes import SAMPLED
from everyway.core.protocol.options import Option
from everyway.core.protocol.summary import Summary
from everyway.core.text.progress import outlook
from everyway.core.text.words import counted, duration, number, say
from everyway.report import files
from everyway.report.export import Export
from everyway.report.model import TEXT_HEADINGS, in_brief
from everyway.runner import merge as merging
from everyway.store.layout import DEFAULT_OUT, REPORTS, Store
from everyway.store.peers import Peers
from everyway.store.shards import in_ranges
from everyway.store.status import Status, statuses
from everyway.store.verdict import refusal

Table = Callable[[Sequence[Summary]], None]
_FORMS = "For games: moves, pitches, cents or notes. For foldings: cells, coordinates or directions."


def report(*, directory: Directory = DEFAULT_OUT, names: Names = None, where: Where, json: Json = False) -> None:
    """Recount the stored files into a table, REPORT.md, counts.csv and report.html."""
    store = Store.at(directory)
    files.refuse_overwriting(store)
    with where.cluster() as cluster:
        raise Exit(0 if report_on(store, names or [], cluster, json, {}) else 1)


def print_in_brief(summaries: Sequence[Summary]) -> None:
    print_table(list(map(in_brief, summaries)), TEXT_HEADINGS)
    print("\nThe report has every other figure, and what each rests on.")


def report_on(
    store: Store,
    names: Sequence[str],
    cluster: Cluster,
    json: bool,
    reused: Mapping[str, int],
    table: Table = print_in_brief,
) -> bool:
    """Print and write the report. Returns whether every dataset is whole and agrees with what is known."""
    peers = Peers(store)
    recounts = [recount(dataset, cluster, peers) for dataset in store.datasets(names)]
    summaries = [found.summary for found in recounts]
    for summary in summaries if json else []:
        print_json(replace(summary, tasks_reused=reused.get(summary.name, summary.tasks_reused)).as_dict())
    for summary in summaries:
        for problem in summary.problems[:10]:
            say(f"error: {summary.name}: {problem}")
    report = files.write_reports(store, recounts)
    say(f"Wrote {', '.join(REPORTS)} in {store}.")
    if not json:
        table(summaries)
    return report.ok


def verify(
    *,
    directory: Directory = DEFAULT_OUT,
    names: Names = None,
    recompute: Annotated[float, Option("Also redo this fraction of the tasks, chosen at random.", "FRACTION")] = 0,
    task: Annotated[list[int] | None, typer.Option(metavar="K", help="Also redo task K; may be repeated.")] = None,
    record: Annotated[bool, Option("Add a record of this audit to each dataset, whatever it finds.")] = False,
    time_limit: Annotated[str | None, Option("End within this time, with the tasks redone so far.", "TIME")] = None,
    where: Where,
    json: Json = False,
) -> None:
    """Check the plan, the checksums, every row against the rules, and the known counts."""
    store, failed = Store.at(directory), []
    datasets, peers = store.datasets(names or []), Peers(store)
    with where.cluster(time_limit) as cluster:
        for dataset in takewhile(lambda _: not cluster.ran_out, datasets):
            summary, recomputed = verifying.verify(dataset, cluster, peers, recompute, record, task or ())
            if json:
                print_json({**summary.as_dict(), "recomputed": recomputed})
            else:
                print(_account(summary, recomputed), flush=True)
            if not summary.ok:
                failed.append(summary)
    if cluster.ran_out:
        kept = "Run it again to redo other tasks." if record else "Give --record to keep what an audit has redone."
        say(f"Stopped for the time limit of {time_limit}. {kept}")
        if not any(summary.verdict in ("differs", "incomplete") for summary in failed):
            raise Exit(3)
    if failed:
        say("error: not every dataset passed.")
    if any(not summary.complete for summary in failed):
        say(
            "To finish one, or to mend a missing or damaged part, plan or manifest, run the command that made it "
            "again: only what is missing is computed."
        )
    if any(summary.verdict == "differs" for summary in failed):
        say(
            "To compute one that differs afresh, run the command that made it with --again, and without --shard. A job "
            "redoes only those that its store shows to differ, so first --record what an audit alone has found."
        )
    raise Exit(1 if failed else 0)


def _account(summary: Summary, recomputed: Sequence[int]) -> str:
    if summary.ok:
        head = f"ok, {summary.headline} ({summary.rests_on('solutions')})"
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
    found = statuses(store)
    stopped = {one.summary.name: one.summary for one in found if one.summary.state in ("stopped", "damaged")}
    ways_on = ways_to_resume(store, list(stopped))
    if json:
        for one in found:
            way = ways_on.get(one.summary.name, WayOn())
            print_json({**one.as_dict(), "resume": None if way.is_refused else way.command, "refusal": way.obstacle})
    else:
        print_table(list(map(_status_cells, found)), ("dataset", "state", "outlook"))
        for line in (line for one in found for line in _remarks(one)):
            print(line)
        by_command = defaultdict(list)
        for name, way in ways_on.items():
            if way.obstacle:
                print(way.obstacle)
            verb = "compute afresh" if way.obstacle else "mend" if stopped[name].state == "damaged" else "resume"
            by_command[way.words].append((verb, name))
        for resume, named in by_command.items():
            verbs = dict.fromkeys(verb for verb, _ in named)
            aims = (f"{verb} {', '.join(name for same, name in named if same == verb)}" for verb in verbs)
            print(f"To {', and '.join(aims)}" + (f":\n  {resume}" if resume else ", run what made it again."))
    raise Exit(0 if all(one.summary.ok for one in found) else 1)


def _remarks(status: Status) -> Iterator[str]:
    summary = status.summary
    if summary.verdict == "differs":
        yield refusal(summary)
    elif summary.state == "damaged":
        yield from summary.problems[:10]
    yield from summary.notes
    yield from (f"{summary.name} is driven by {driver}" for driver in status.drivers)
    if summary.missing_shards:
        yield f"{summary.name} lacks shards {in_ranges(summary.missing_shards)}."


def _status_cells(status: Status) -> dict[str, str]:
    one = status.summary
    working, waiting = one.state == "running" and not status.queued, status.waiting_since is not None
    state = (
        "differs" if one.verdict == "differs" else "queued" if status.queued else "waiting" if waiting else one.state
    )
    so_far = "" if one.solutions_so_far is None else f"{one.solutions_so_far:,} so far"
    return {
        "dataset": one.name,
        "state": state,
        "tasks": f"{one.tasks_done:,} of {one.tasks:,}" if one.tasks else "",
        "solutions": "a sample" if SAMPLED in one.standings else number(one.solutions) or so_far,
        "disk": decimal(one.disk_bytes),
        "core time": duration(one.seconds),
        "core time left": f"about {duration(status.seconds_left)}" if status.seconds_left and not working else "",
        "workers": number(status.workers) if working else "",
        "outlook": outlook(status.clock_seconds_left, status.waiting_since) if working else "",
    }


def merge(
    out: Annotated[str, Argument(metavar="OUT", help="The folder or URL to fill.")],
    directories: Annotated[list[str], Argument(metavar="DIR...", help="The stores that hold the shards.")],
    *,
    where: Where,
    json: Json = False,
) -> None:
    """Join the parts that separate machines computed, checking each."""
    right = True
    with where.cluster() as cluster:
        for summary in merging.merge(Store.at(out), [Store.at(directory) for directory in directories], cluster):
            if json:
                print_json(summary.as_dict())
            else:
                print(replace(summary, tasks_reused=0), flush=True)
            for problem in [refusal(summary)] if summary.verdict == "differs" else summary.problems[:10]:
                say(f"error: {problem}")
            if summary.missing_shards:
                say(f"error: {summary.name} lacks shards {in_ranges(summary.missing_shards)}")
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
