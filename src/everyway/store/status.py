"""A dataset's summary, from its receipts."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from everyway.core.classes import SURPLUS, imbalance
from everyway.core.errors import InputError, ResultError
from everyway.core.progress import progress
from everyway.core.puzzle import Puzzle
from everyway.core.search import Tally
from everyway.core.summary import Summary
from everyway.store import markers, parts, shards
from everyway.store.layout import Dataset, Inventory
from everyway.store.manifest import Header, Manifest, Receipt, total
from everyway.store.read import take_stock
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
        solutions_so_far=totals.counts.get("solutions", 0) if puzzle.subtotal_field.name == "solutions" else None,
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
            missing_shards=shards.missing(dataset, header, {receipt.task for receipt in receipts} or inventory.sizes),
        )
    figures = puzzle.figures(Tally({key: value for key, value in tally.items() if key != SURPLUS}))
    others = {name: value for name, value in figures.items() if name not in ("solutions", "classes")}
    whole = replace(
        so_far,
        solutions=figures.get("solutions"),
        solutions_so_far=figures.get("solutions", 0),
        classes=figures.get("classes"),
        rows=totals.rows,
        digest=totals.digest,
        verdict="matches" if known.keys() & figures.keys() else "no known value",
        details={**puzzle.labels, **others},
        state="complete",
        figures=figures,
    )
    differences = [
        f"{name} is {figures[name]:,}, but the known value is {value:,} ({source})"
        for name, (value, source) in whole.compared.items()
        if figures[name] != value
    ]
    return whole.at_odds(differences + imbalance(tally) + puzzle.faults(figures))


def unreadable(dataset: Dataset, error: Exception) -> Summary:
    return Summary(dataset.name, path=str(dataset), state="damaged", problems=[str(error)])


def status(dataset: Dataset, puzzle: Puzzle | None = None) -> Summary:
    """How far it has come."""
    try:
        manifest = Manifest.read(dataset)
        puzzle = puzzle or puzzle_of(manifest.header)
    except (ResultError, InputError) as error:
        return unreadable(dataset, error)
    return by_footers(dataset, manifest, puzzle)


def by_footers(dataset: Dataset, manifest: Manifest, puzzle: Puzzle) -> Summary:
    """This reads the parts' footers, and checks no checksum of theirs."""
    header, found = manifest.header, []
    try:
        inventory, problems = take_stock(dataset, manifest)
        with ThreadPoolExecutor(8) as pool, progress(f"reading {dataset.name}", len(inventory.sizes)) as update:
            for receipt in pool.map(lambda task: parts.receipt_of(dataset, header, task, check=False), inventory.sizes):
                found.append(receipt)
                update(len(found))
    except (ResultError, InputError) as error:
        return unreadable(dataset, error)
    for task, receipt in zip(inventory.sizes, found, strict=True):
        if receipt is None or (manifest.receipts and receipt != manifest.receipts[task]):
            problems.append(f"{dataset}/{header.part(task)} is damaged")
    done = [receipt for receipt in found if receipt]
    tally = total(done).counts if manifest.receipts and not problems else None
    summary = summarise(dataset, header, puzzle, inventory, done, tally, problems)
    return replace(summary, tasks_done=len(done), notes=[*problems[:10], *summary.notes])
