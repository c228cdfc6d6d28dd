"""Recount a dataset from its Parquet files."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from everyway.audit.scan import least_rows, scan
from everyway.core.errors import ResultError
from everyway.core.puzzle import Puzzle
from everyway.core.search import Tally
from everyway.core.summary import Summary
from everyway.core.tree import ROOT, Rows
from everyway.runner.cluster import Cluster
from everyway.runner.dispatch import read_all
from everyway.runner.preflight import Needs
from everyway.store.layout import MANIFEST, Dataset
from everyway.store.manifest import Manifest, Plan, total
from everyway.store.read import damage
from everyway.store.status import summarise, unreadable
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
    except ResultError as error:
        return Recount(unreadable(dataset, error))
    return recount_parts(dataset, manifest, puzzle or puzzle_of(manifest.header), cluster)


def recount_parts(
    dataset: Dataset, manifest: Manifest, puzzle: Puzzle, cluster: Cluster, plan: Plan | None = None
) -> Recount:
    """Given the plan, every row is checked against the rules too."""
    header, receipts = manifest.header, manifest.receipts or []
    inventory = dataset.inventory(header.table, header.tasks)
    problems = damage(dataset, manifest, inventory)
    tally, examples = Tally(), np.empty((0, len(header.columns)), np.uint8)
    for _, found in read_all(
        cluster,
        list(inventory.sizes) if receipts else [],
        lambda task: partial(scan, dataset, header, puzzle, receipts[task], plan.of(task) if plan else None),
        Needs(dataset, MANIFEST),
        f"reading {dataset.name}",
        sum(inventory.sizes.values()),
    ):
        tally.update(found.tally)
        problems += found.problems
        examples = least_rows(np.vstack([examples, found.examples]), puzzle.examples)
    if problems or not receipts:
        return Recount(summarise(dataset, header, puzzle, inventory, receipts, None, sorted(problems)))

    # What no row speaks of stands as the search counted it: a count's figures, and the zeros of an empty dataset.
    counted = total(receipts).counts
    tally = Tally({**counted, **tally})
    summary = summarise(dataset, header, puzzle, inventory, receipts, tally).at_odds(
        [
            f"the files of {dataset} hold {tally[name]:,} {name}, but the search counted {value:,}"
            for name, value in counted.items()
            if tally[name] != value
        ]
    )
    return Recount(summary, puzzle, tally, examples, [receipt.seconds for receipt in receipts])
