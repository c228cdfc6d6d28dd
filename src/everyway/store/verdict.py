"""The one verdict on a dataset, which every command and `load` obeys.

A dataset is right, as far as its store can tell, if it is complete and intact, its figures add up and equal their known
values, none of its results has failed an audit, and it agrees with each peer that is right in all those ways.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from everyway.core.errors import ResultError
from everyway.core.protocol.classes import differences, figures_and_faults
from everyway.core.protocol.evidence import Known, standings
from everyway.core.protocol.puzzle import known_values
from everyway.core.protocol.summary import Summary
from everyway.store import audits, markers, shards
from everyway.store.folder import Damaged
from everyway.store.layout import INCOMPLETE, Dataset
from everyway.store.manifest import total
from everyway.store.opened import Opened
from everyway.store.origin import provenance
from everyway.store.peers import Peers

MOST_COPIES = 8
"""So many peers of one group are looked at, in search of one that is no copy."""


def summarise(opened: Opened, peers: Peers) -> Summary:
    """The dataset as far as it has been looked into, with its verdict."""
    dataset, header, puzzle, done = opened.dataset, opened.header, opened.puzzle, opened.done
    receipts = opened.manifest.receipts or [] if opened.complete else [part.receipt for part in opened.parts.values()]
    totals, origins = total(receipts), [part.origin for part in opened.parts.values()]
    so_far = Summary(
        dataset.name,
        str(dataset),
        "stopped",
        notes=opened.inventory.litter,
        puzzle=header.puzzle["kind"],
        mode=header.mode,
        table=header.table,
        labels=puzzle.labels,
        known=known_values(puzzle),
        depth=header.depth,
        tasks=header.tasks,
        tasks_done=len(done),
        tasks_reused=len(done),
        solutions_so_far=totals.counts.get("solutions", None if receipts else 0),
        nodes=totals.nodes,
        seconds=totals.seconds,
        disk_bytes=sum(opened.inventory.sizes.values()),
        provenance=provenance(origins) if origins and not opened.unread else None,
    )
    if opened.complete:
        left = f"{dataset}/{header.table}/{INCOMPLETE} is left over, and stops other readers; remove it"
        notes = [*so_far.notes, left] if opened.inventory.barred else so_far.notes
        whole = replace(so_far, state="complete", rows=totals.rows, digest=totals.digest, notes=notes)
        return _judged(whole, opened, peers)
    unjoined = ", but no run has yet found that they may be added up" if len(done) == header.tasks else ""
    shortfall = f"{dataset} is incomplete: {len(done):,} of {header.tasks:,} tasks are done{unjoined}"
    return replace(
        so_far,
        state="running" if markers.drivers(dataset) else "damaged" if opened.problems else "stopped",
        problems=opened.problems or [shortfall],
        missing_shards=shards.missing(dataset, header, done),
    )


def unreadable(dataset: Dataset, error: Exception) -> Summary:
    return Summary(dataset.name, str(dataset), "damaged", problems=[str(error)])


def open_if_right(dataset: Dataset) -> Opened:
    """Open a dataset to read its rows. Each part's checksum is left to whoever reads it."""
    summary_if_right(opened := Opened(dataset))
    return opened


def summary_if_right(opened: Opened) -> Summary:
    summary = summarise(opened, Peers(opened.dataset.store))
    if not summary.complete:
        raise Damaged("\n".join([*summary.problems[:10], "Run the job's command again to finish or mend it."]))
    if not summary.ok:
        raise ResultError(refusal(summary))
    return summary


def refusal(summary: Summary, afresh: str = "run the command that made it with --again, and without --shard") -> str:
    """What to say of a complete dataset whose verdict is `differs`."""
    return (
        f"{summary.name} differs: {'; '.join(summary.problems[:10])}.\nTo compute it afresh, {afresh}. To get at its "
        f"rows all the same, read them with pandas.read_parquet({f'{summary.path}/{summary.table}'!r})."
    )


def own_figures(opened: Opened) -> tuple[dict[str, int], list[str]]:
    """The figures of a complete manifest, and why they are wrong in themselves or by what is known."""
    manifest, tally = opened.manifest, opened.tally
    figures, faults = figures_and_faults(opened.puzzle, total(manifest.receipts or []).counts, tally or {})
    if tally is None and manifest.figures:
        figures = manifest.figures
    return figures, manifest.faults + faults + differences(figures, known_values(opened.puzzle))


def _judged(summary: Summary, opened: Opened, peers: Peers) -> Summary:
    (figures, faults), records = own_figures(opened), audits.records(opened)
    faults += records.failures
    evidence = [summary.known]
    for peer, theirs, worth in [] if faults else _sound_peers(opened, peers):
        name, digest = peer.dataset.name, total(peer.manifest.receipts or []).digest
        shared = {figure: value for figure, value in theirs.items() if figure in figures}
        other = [
            f"{value:,} {figure.replace('_', ' ')}" for figure, value in shared.items() if value != figures[figure]
        ]
        if not other and peer.header.mode == summary.mode and digest != summary.digest:
            other = ["other rows"]
        if other:
            faults.append(f"{name} answers the same question, and has {other[0]}, so one of the two is wrong")
        if other or worth:
            source, worth = f"the dataset {name}", "nothing" if other else worth
            common = {*opened.puzzle.common_to_all_ways(figures)} & {*peer.puzzle.common_to_all_ways(theirs)}
            capped = dict.fromkeys(common if worth == "second method" else (), "earlier run")
            evidence.append({name: Known(value, source, capped.get(name, worth)) for name, value in shared.items()})
    found = standings(figures, evidence, opened.puzzle.worked_out(figures))
    is_plain = not (opened.header.needs_recount or opened.puzzle._has_symmetries)
    return replace(
        summary,
        verdict="matches" if any(one.standing != "nothing" for one in found.values()) else "no known value",
        standings=found,
        unsaid=["classes"] if is_plain and figures.get("classes") == figures.get("solutions") else [],
        solutions_so_far=figures.get("solutions", 0),
        audits=records.present,
        notes=[*summary.notes, *records.ignored],
    ).at_odds(faults)


def _sound_peers(opened: Opened, peers: Peers) -> Iterator[tuple[Opened, dict[str, int], str]]:
    """Peers that are not known to be wrong, each with its figures, and with what agreeing with it is worth."""
    for group in peers.of(opened):
        judged = ((peer, *own_figures(peer)) for peer in group)
        sound = ((peer, figures) for peer, figures, faults in judged if not (faults or audits.records(peer).failures))
        for peer, figures in islice(sound, MOST_COPIES):
            yield peer, figures, (worth := _worth(opened, peer))
            if worth:
                break


def _worth(opened: Opened, peer: Opened) -> str:
    """A peer confirms nothing if it is damaged, or if it holds a copy of one of this dataset's parts."""
    if not peer.complete:
        return ""
    ours, theirs = opened.header.puzzle["options"], peer.header.puzzle["options"]
    ways = [worth for name, worth in opened.header.way_options.items() if ours.get(name) != theirs.get(name)]
    if "second method" in ways:
        return "second method"
    if peer.header.plan != opened.header.plan:
        return "earlier run"
    # A look of its own, so that reading footers here never passes for a check of these parts.
    looks = Opened(opened.dataset, opened.manifest, opened.puzzle).look_into(), peer.look_into()
    our_seals, their_seals = ({part.seal for part in look.parts.values()} for look in looks)
    return "" if our_seals & their_seals or not peer.complete else "earlier run"
