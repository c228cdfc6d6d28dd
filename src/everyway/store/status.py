"""A dataset's summary, from its receipts."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from everyway.core.errors import ResultError
from everyway.core.puzzle import Puzzle
from everyway.core.summary import Summary
from everyway.store import markers, parts
from everyway.store.layout import Dataset, Inventory
from everyway.store.manifest import Header, Manifest, Receipt, total
from everyway.store.read import damage
from everyway.store.stored_puzzle import puzzle_of


def summarise(
    dataset: Dataset,
    header: Header,
    puzzle: Puzzle,
    inventory: Inventory,
    receipts: Sequence[Receipt],
    tally: Mapping[Any, int] | None = None,
    problems: Sequence[str] = (),
) -> Summary:
    """The dataset is taken as complete if `tally` is given, and else as damaged if there are `problems`."""
    totals, known = total(receipts), puzzle.known()
    so_far = Summary(
        dataset.name,
        depth=header.depth,
        tasks=header.tasks,
        tasks_reused=len(receipts),
        nodes=totals.nodes,
        seconds=totals.seconds,
        path=str(dataset),
        details=puzzle.labels,
        puzzle=header.puzzle["kind"],
        mode=header.mode,
        tasks_done=len(inventory.sizes),
        solutions_so_far=totals.counts.get("solutions", 0),
        disk_bytes=sum(inventory.sizes.values()),
        known=known,
        notes=inventory.litter,
    )
    if tally is None:
        drivers = [f"{dataset.name} is driven by {driver}" for driver in markers.drivers(dataset)]
        unfinished = f"{dataset} is incomplete: {so_far.tasks_done:,} of {header.tasks:,} tasks are done"
        return replace(
            so_far,
            state="running" if drivers else "damaged" if problems else "stopped",
            problems=problems or [unfinished],
            notes=[*so_far.notes, *drivers],
        )
    figures = puzzle.figures(tally)
    others = {name: value for name, value in figures.items() if name not in ("solutions", "classes")}
    whole = replace(
        so_far,
        solutions=figures["solutions"],
        classes=figures.get("classes"),
        rows=totals.rows,
        digest=totals.digest,
        verdict="matches" if known.keys() & figures.keys() else "no known value",
        details={**puzzle.labels, **others},
        state="complete",
        figures=figures,
    )
    return whole.at_odds(
        [
            f"{name} is {figures[name]:,}, but the known value is {value:,} ({source})"
            for name, (value, source) in whole.compared.items()
            if figures[name] != value
        ]
    )


def unreadable(dataset: Dataset, error: Exception) -> Summary:
    return Summary(dataset.name, path=str(dataset), state="damaged", problems=[str(error)])


def status(dataset: Dataset) -> Summary:
    """How far it has come. This reads the parts' footers, and checks no checksum of theirs."""
    try:
        manifest = Manifest.read(dataset)
        header = manifest.header
        inventory = dataset.inventory(header.table, header.tasks)
        with ThreadPoolExecutor(8) as pool:
            found = list(pool.map(lambda task: parts.receipt_of(dataset, header, task, check=False), inventory.sizes))
    except ResultError as error:
        return unreadable(dataset, error)
    problems = damage(dataset, manifest, inventory)
    for task, receipt in zip(inventory.sizes, found, strict=True):
        if receipt is None or (manifest.receipts and receipt != manifest.receipts[task]):
            problems.append(f"{dataset}/{header.part(task)} is damaged")
    done = [receipt for receipt in found if receipt]
    tally = total(done).counts if manifest.receipts and not problems else None
    summary = summarise(dataset, header, puzzle_of(header), inventory, done, tally, problems)
    return replace(summary, tasks_done=len(done), notes=[*problems[:10], *summary.notes])
