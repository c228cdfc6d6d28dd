"""Recount a dataset from its Parquet files."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import permutations
from typing import NamedTuple

import numpy as np

from everyway.audit.scan import least_rows, scan
from everyway.core.classes import disagreements
from everyway.core.errors import InputError, ResultError
from everyway.core.puzzle import Puzzle
from everyway.core.search import Tally
from everyway.core.source import outside_code
from everyway.core.summary import Summary
from everyway.core.tree import ROOT, Rows
from everyway.runner.cluster import Cluster
from everyway.runner.dispatch import read_all, reading_seconds
from everyway.runner.preflight import Needs
from everyway.store.folder import StorageError
from everyway.store.layout import MANIFEST, Dataset
from everyway.store.manifest import Manifest, Plan, total
from everyway.store.read import take_stock
from everyway.store.status import by_footers, summarise, unreadable
from everyway.store.stored_puzzle import puzzle_of


class Recount(NamedTuple):
    """A summary and, if it is complete, what its pictures are made from."""

    summary: Summary
    puzzle: Puzzle | None = None
    tally: Tally = Tally()
    examples: Rows = ROOT
    task_seconds: Sequence[float] = ()


def recount(dataset: Dataset, cluster: Cluster, puzzle: Puzzle | None = None) -> Recount:
    try:
        manifest = Manifest.read(dataset)
        puzzle = puzzle or puzzle_of(manifest.header)
    except (ResultError, InputError) as error:
        return Recount(unreadable(dataset, error))
    return recount_parts(dataset, manifest, puzzle, cluster)


def held_together(recounts: Sequence[Recount]) -> list[Recount]:
    """Runs that answer one question in different manners are there to check each other, so they must agree."""
    runs = defaultdict(list)
    for found in recounts:
        if (puzzle := found.puzzle) and found.summary.ok:
            runs[puzzle.presenter.question(puzzle)].append((puzzle.presenter.manner(puzzle), found.summary))
    problems = defaultdict(list)
    for alike in runs.values():
        for (manner, ours), (other_manner, theirs) in permutations(alike, 2):
            other_rows = ours.mode == theirs.mode and ours.digest != theirs.digest
            if manner != other_manner and (ours.solutions != theirs.solutions or other_rows):
                problems[ours.name].append(f"{theirs.name} answers the same question, and has other solutions")
    return [found._replace(summary=found.summary.at_odds(problems[found.summary.name])) for found in recounts]


def recount_parts(
    dataset: Dataset, manifest: Manifest, puzzle: Puzzle, cluster: Cluster, plan: Plan | None = None
) -> Recount:
    """Given the plan, every row is checked against the rules too."""
    header, receipts = manifest.header, manifest.receipts
    if not receipts:
        return Recount(by_footers(dataset, manifest, puzzle))
    try:
        inventory, problems = take_stock(dataset, manifest)
    except StorageError as error:
        return Recount(unreadable(dataset, error))
    balances, shared = {}, dataset.patient()
    tally, examples = Tally(), np.empty((0, len(header.columns)), np.uint8)
    for task, found in read_all(
        cluster,
        list(inventory.sizes),
        lambda task: partial(scan, shared, header, puzzle, receipts[task], plan.of(task) if plan else None),
        Needs(dataset, MANIFEST, outside_code(puzzle)),
        f"reading {dataset.name}",
        reading_seconds(inventory.sizes),
    ):
        tally.update(found.tally)
        problems += found.problems
        balances[task] = found.balance
        examples = least_rows(np.vstack([examples, found.examples]), puzzle.examples)
    if not problems and sum(balances.values()) % (1 << 64):
        first = header.part(min(task for task, balance in balances.items() if balance))
        problems.append(f"the rows of {dataset} are not the whole classes of its canonical rows, from {first} on")
    if problems:
        return Recount(summarise(dataset, header, puzzle, inventory, receipts, None, sorted(problems)))

    # What no row speaks of stands as the search counted it: a count's figures, and the zeros of an empty dataset.
    counted = total(receipts).counts
    tally = Tally({**counted, **tally})
    summary = summarise(dataset, header, puzzle, inventory, receipts, tally).at_odds(disagreements(counted, tally))
    return Recount(summary, puzzle, tally, examples, [receipt.seconds for receipt in receipts])
