"""Check a dataset as a stranger would: trusting neither the run that made it nor the disk that kept it."""

import math
import random
from dataclasses import replace
from functools import partial

import numpy as np

from everyway.audit.recount import recount_parts
from everyway.audit.scan import repeats, stores_orbits
from everyway.core.errors import InputError, ResultError
from everyway.core.puzzle import Puzzle
from everyway.core.search import Search
from everyway.core.source import outside_code
from everyway.core.summary import Summary
from everyway.core.tree import Rows
from everyway.runner.cluster import Cluster
from everyway.runner.dispatch import read_all
from everyway.runner.plan import split
from everyway.runner.preflight import Needs
from everyway.runner.task import recompute
from everyway.store.folder import STAGING, Damaged
from everyway.store.layout import MANIFEST, PLAN, Dataset
from everyway.store.manifest import Header, Manifest, Plan, Receipt, total
from everyway.store.status import unreadable
from everyway.store.stored_puzzle import confirmed_search, puzzle_of

HASHES_A_SHARE = 24_000_000
"""The search for repeats holds this many 8-byte hashes, twice over, and reads the dataset once for each share."""


def verify(
    dataset: Dataset, cluster: Cluster, fraction: float = 0, second_method: bool = False
) -> tuple[Summary, list[int]]:
    """Every check, and then `fraction` of the tasks again, chosen afresh each time. Returns those tasks too."""
    if not 0 <= fraction <= 1:
        raise InputError(f"--recompute takes a fraction from 0 to 1, such as 0.01, not {fraction}.")
    if second_method and not fraction:
        raise InputError("--second-method says how tasks are recomputed; add --recompute 0.01 or the like.")
    try:
        manifest = Manifest.read(dataset)
        header, puzzle, receipts = manifest.header, puzzle_of(manifest.header), manifest.receipts or []
    except (ResultError, InputError) as error:
        return unreadable(dataset, error), []
    try:
        search = confirmed_search(puzzle, header)
    except ResultError as error:
        summary = recount_parts(dataset, manifest, puzzle, cluster).summary
        return replace(summary, problems=[*summary.problems, f"{dataset} can't be verified: {error}"]), []
    checker = search.second_opinion() if second_method else search
    if checker is None:
        raise InputError(f"{dataset.name} has no second method; leave out --second-method.")
    try:
        plan = _covering_plan(dataset, header, search)
    except ResultError as error:
        return unreadable(dataset, error), []

    summary = recount_parts(dataset, manifest, puzzle, cluster, plan).summary
    strays = sorted(dataset.entries().keys() - {MANIFEST, PLAN, STAGING, header.table})
    notes = [f"{dataset}/{name} is a stray file, and was left alone" for name in strays]
    summary = replace(summary, notes=[*summary.notes, *notes])
    if not summary.complete:
        return summary, []
    chosen = sorted(random.SystemRandom().sample(range(header.tasks), math.ceil(fraction * header.tasks)))
    again = read_all(
        cluster,
        chosen,
        lambda task: partial(recompute, puzzle, header, task, plan.of(task), second_method),
        Needs(dataset, MANIFEST, outside_code(puzzle, checker), checker.memory),
        f"recomputing {dataset.name}",
        math.inf if second_method else max(1, sum(receipts[task].seconds for task in chosen)),
    )
    wrong = _repeats(dataset, plan, puzzle, receipts, cluster) + [
        f"{dataset}/{header.part(task)} says {receipts[task]}, but recomputing gives {receipt}"
        for task, receipt in again
        if receipt != receipts[task]
    ]
    return summary.at_odds(wrong), chosen


def _covering_plan(dataset: Dataset, header: Header, search: Search) -> Plan:
    """The stored plan, if it is the manifest's and has each prefix of the tree once."""
    plan = Plan.read(dataset)
    if plan.header.plan != header.plan or Plan(header, plan.prefixes, plan.bounds).identified().header != header:
        raise Damaged(f"{dataset}/{PLAN} is not the plan that the manifest names")
    tree = split(search, header.depth)
    in_tasks = plan.bounds[0] == 0 and plan.bounds[-1] == len(plan.prefixes)
    if not in_tasks or len(tree) != len(plan.prefixes) or _sorted(tree) != _sorted(plan.prefixes):
        raise Damaged(f"{dataset}/{PLAN} doesn't hold each prefix of the tree once")
    return plan


def _sorted(prefixes: Rows) -> bytes:
    return prefixes[np.lexsort(prefixes.T)].tobytes() if prefixes.size else b""


def _repeats(dataset: Dataset, plan: Plan, puzzle: Puzzle, receipts: list[Receipt], cluster: Cluster) -> list[str]:
    header, totals = plan.header, total(receipts)
    if header.mode == "count":
        return []
    shares = 1 + (totals.counts["classes"] if stores_orbits(header, puzzle) else totals.rows) // HASHES_A_SHARE
    found = read_all(
        cluster,
        range(shares),
        lambda share: partial(repeats, dataset.patient(), header, puzzle, receipts, share, shares),
        Needs(dataset, MANIFEST, outside_code(puzzle)),
        f"looking for repeats in {dataset.name}",
        0.003 * header.tasks + totals.rows / 8e6,
    )
    return [problem for _, problems in found for problem in problems]
