"""Recount a dataset from its Parquet files."""

from functools import partial
from typing import NamedTuple

import numpy as np

from everyway.audit.scan import least_rows, scan
from everyway.cluster.dispatch import results
from everyway.cluster.reaching import Cluster
from everyway.core.errors import InputError, ResultError
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.search import Tally
from everyway.core.protocol.summary import Summary
from everyway.core.protocol.tree import ROOT, Rows
from everyway.runner.needs import needs_of
from everyway.store.layout import MANIFEST, Dataset
from everyway.store.opened import Opened
from everyway.store.peers import Peers
from everyway.store.verdict import summarise, unreadable

Faults = list[tuple[int | None, str]]
"""Results that are wrong, each with its task, or with None if only the whole dataset shows it."""


class Recount(NamedTuple):
    """A summary, the dataset if its manifest can be read, and its first canonical rows for the pictures."""

    summary: Summary
    opened: Opened | None = None
    examples: Rows = ROOT

    @property
    def puzzle(self) -> Puzzle | None:
        return self.opened.puzzle if self.opened else None

    @property
    def tally(self) -> Tally:
        return Tally({**self.summary.figures, **((self.opened and self.opened.tally) or {})})


def recount(dataset: Dataset, cluster: Cluster, peers: Peers) -> Recount:
    cluster.seconds_left()
    try:
        opened = Opened(dataset)
        opened.list_again()
    except (ResultError, InputError) as error:
        return Recount(unreadable(dataset, error))
    examples, faults = read_rows(opened, cluster)
    return Recount(summarise(opened, peers).at_odds([fault for _, fault in faults]), opened, examples)


def read_rows(opened: Opened, cluster: Cluster, judging: bool = False) -> tuple[Rows, Faults]:
    """Read every part, and add up its rows. With `judging`, every row is also checked against the rules."""
    dataset, header, receipts, sizes = opened.dataset, opened.header, opened.manifest.receipts, opened.inventory.sizes
    examples, faults, balances = np.empty((0, len(header.columns)), np.uint8), Faults(), {}
    if not receipts:
        opened.look_into()
        return examples, faults
    calls = [partial(scan, opened, receipts[task], opened.plan.of(task) if judging else None) for task in sizes]
    needs = needs_of(opened, MANIFEST)
    seconds = dataset.seconds_a_file * len(sizes) + sum(sizes.values()) / 32e6
    for task, found in zip(sizes, results(cluster, calls, needs, f"reading {dataset.name}", seconds), strict=True):
        opened.take_in(task, found.finding)
        balances[task] = found.balance
        faults += [(task, f"{dataset}/{header.part(task)}: {found.fault}")] if found.fault else []
        examples = least_rows(np.vstack([examples, found.examples]), opened.puzzle.presenter.examples)
    if opened.complete and not faults and sum(balances.values()) % (1 << 64):
        first = header.part(min(task for task, balance in balances.items() if balance))
        return examples, [
            (None, f"the rows of {dataset} are not the whole classes of its canonical rows, from {first} on")
        ]
    return examples, sorted(faults)
