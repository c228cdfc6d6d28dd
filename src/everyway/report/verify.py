"""Check a dataset as a stranger would: trusting neither the run that made it nor the disk that kept it."""

import math
import random
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from everyway.errors import InputError, ResultError
from everyway.report.aggregate import Finding, aggregate
from everyway.runner.cluster import Cluster
from everyway.runner.dispatch import read_all
from everyway.runner.gate import Needs
from everyway.runner.plan import split
from everyway.runner.task import recompute
from everyway.search import Puzzle
from everyway.store.layout import MANIFEST, PLAN, STAGING, Damaged, Dataset
from everyway.store.manifest import Manifest, Plan, Receipt, Totals
from everyway.store.read import Foreign, puzzle_of
from everyway.store.scan import repeats, stores_orbits
from everyway.tree import Rows

HASHES_A_SHARE = 24_000_000
"""The search for repeats holds this many 8-byte hashes, twice over, and reads the dataset once for each share."""


@dataclass
class Audit:
    finding: Finding
    recomputed: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Oddities that don't touch the result."""

    @property
    def passed(self) -> bool:
        return self.finding.is_right

    def as_dict(self) -> dict[str, Any]:
        return {**self.finding.as_dict(), "ok": self.passed, "recomputed": self.recomputed, "notes": self.notes}


def verify(dataset: Dataset, cluster: Cluster, fraction: float = 0, second_method: bool = False) -> Audit:
    """Every check, and then `fraction` of the tasks again, chosen afresh each time."""
    if not 0 <= fraction <= 1:
        raise InputError(f"--recompute takes a fraction from 0 to 1, such as 0.01, not {fraction}.")
    if second_method and not fraction:
        raise InputError("--second-method says how tasks are recomputed; add --recompute 0.01 or the like.")
    try:
        plan, problems = _covering_plan(dataset), []
    except ResultError as error:
        plan, problems = None, [str(error)]
    audit = Audit(aggregate(dataset, cluster, plan))
    finding = audit.finding
    finding.problems = list(dict.fromkeys(problems + finding.problems))
    if problems:
        finding.verdict, finding.figures = "incomplete", {}
    if finding.header:
        ours = {MANIFEST, PLAN, STAGING, finding.header.table}
        audit.notes = [
            f"{dataset}/{name} is a stray file, and was left alone" for name in sorted(dataset.entries().keys() - ours)
        ]
    if plan and finding.puzzle and finding.figures:
        wrong = _repeats(dataset, plan, finding.puzzle, finding.receipts, cluster)
        audit.recomputed = sorted(
            random.SystemRandom().sample(range(plan.header.tasks), math.ceil(fraction * plan.header.tasks))
        )
        wrong += _recompute(
            dataset, plan, finding.puzzle, [finding.receipts[task] for task in audit.recomputed], cluster, second_method
        )
        if wrong:
            finding.verdict, finding.problems = "differs", finding.problems + wrong
    return audit


def _covering_plan(dataset: Dataset) -> Plan:
    """The stored plan, if it is the manifest's and has each prefix of the tree once."""
    plan, header = Plan.read(dataset), Manifest.read(dataset).header
    if plan.header.plan != header.plan or Plan(header, plan.prefixes, plan.bounds).identified().header != header:
        raise Damaged(f"{dataset}/{PLAN} is not the plan that the manifest names")
    puzzle = puzzle_of(header)
    if isinstance(puzzle, Foreign):
        raise ResultError(f"{dataset} can't be verified: the rules of {puzzle.name!r} are not installed")
    tree = split(puzzle.search(header.mode, **header.method), header.depth)
    in_tasks = plan.bounds[0] == 0 and plan.bounds[-1] == len(plan.prefixes)
    if not in_tasks or len(tree) != len(plan.prefixes) or _sorted(tree) != _sorted(plan.prefixes):
        raise Damaged(f"{dataset}/{PLAN} doesn't hold each prefix of the tree once")
    return plan


def _sorted(prefixes: Rows) -> bytes:
    return prefixes[np.lexsort(prefixes.T)].tobytes() if prefixes.size else b""


def _repeats(dataset: Dataset, plan: Plan, puzzle: Puzzle, receipts: list[Receipt], cluster: Cluster) -> list[str]:
    header, totals = plan.header, Totals.of(receipts)
    if header.mode == "count":
        return []
    shares = 1 + (totals.counts["classes"] if stores_orbits(header, puzzle) else totals.rows) // HASHES_A_SHARE
    found = read_all(
        cluster,
        range(shares),
        lambda share: partial(repeats, dataset, header, puzzle, receipts, share, shares),
        Needs(dataset, MANIFEST),
        f"looking for repeats in {dataset.name}",
        4 * totals.rows,
    )
    return [problem for _, problems in found for problem in problems]


def _recompute(
    dataset: Dataset, plan: Plan, puzzle: Puzzle, receipts: list[Receipt], cluster: Cluster, second_method: bool
) -> list[str]:
    header, stored = plan.header, {receipt.task: receipt for receipt in receipts}
    search = puzzle.search(header.mode, **header.method)
    other = search.second_opinion() if second_method else search
    if other is None:
        raise InputError(f"{dataset.name} has no second method; only a count of a whole ring does.")
    again = read_all(
        cluster,
        list(stored),
        lambda task: partial(recompute, puzzle, header, task, plan.of(task), second_method),
        Needs(dataset, MANIFEST, other.memory),
        f"recomputing {dataset.name}",
        math.inf,
    )
    return [
        f"{dataset}/{header.part(task)} says {_spell(stored[task])}, but recomputing gives {_spell(receipt)}"
        for task, receipt in again
        if receipt != stored[task]
    ]


def _spell(receipt: Receipt) -> str:
    counts = [f"{count:,} {name}" for name, count in receipt.counts.items()]
    return ", ".join(counts + [f"digest {receipt.digest}"] * (receipt.digest is not None))
