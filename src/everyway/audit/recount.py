"""Recount a dataset from its Parquet files."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import permutations
from typing import NamedTuple

import numpy as np

from everyway.audit.scan import least_rows, scan
from everyway.core.errors import InputError, ResultError
from everyway.core.protocol.classes import disagreements
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.search import Tally
from everyway.core.protocol.source import outside_code
from everyway.core.protocol.summary import Summary
from everyway.core.protocol.tree import ROOT, Rows
from everyway.runner.cluster import Cluster
from everyway.runner.dispatch import read_all
from everyway.runner.preflight import Needs
from everyway.runner.task import Subject
from everyway.store import audits
from everyway.store.layout import MANIFEST, Dataset
from everyway.store.manifest import Plan, total
from everyway.store.state import Finding, State
from everyway.store.status import summarise, unreadable
from everyway.store.stored_puzzle import puzzle_of


class Recount(NamedTuple):
    """A summary, its puzzle if its manifest can be read and, if it is complete, what its pictures are made from."""

    summary: Summary
    puzzle: Puzzle | None = None
    tally: Tally = Tally()
    examples: Rows = ROOT
    task_seconds: Sequence[float] = ()
    state: State | None = None


def recount(dataset: Dataset, cluster: Cluster, puzzle: Puzzle | None = None) -> Recount:
    try:
        state = State.by_names(dataset)
        puzzle = puzzle or puzzle_of(state.header)
    except (ResultError, InputError) as error:
        return Recount(unreadable(dataset, error))
    return recount_parts(state, puzzle, cluster)


def with_audits(found: Recount) -> Recount:
    """Add the recorded audits of the dataset's present parts.

    If one of them found a result wrong, the dataset differs.
    """
    if found.state is None or not found.summary.complete:
        return found
    recorded, ignored = audits.of_present_parts(found.state)
    failures = [
        f"the audit recorded in {file} failed: {audit.problems[0]}"
        for file, audit in recorded.items()
        if audit.outcome == "failed"
    ]
    summary = replace(found.summary, audits=recorded, notes=[*found.summary.notes, *ignored])
    return found._replace(summary=summary.at_odds(failures))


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


def recount_parts(state: State, puzzle: Puzzle, cluster: Cluster, plan: Plan | None = None) -> Recount:
    """Read every part, and add up its rows. If the plan is given, every row is also checked against the rules."""
    dataset, header, receipts, sizes = state.dataset, state.header, state.manifest.receipts, state.inventory.sizes
    if not receipts:
        state = state.by_footers()
        return Recount(summarise(state, puzzle), puzzle, state=state)
    findings: dict[int, Finding] = {}
    balances, faults, subject = {}, [], Subject(dataset, header, puzzle)
    tally, examples = Tally(), np.empty((0, len(header.columns)), np.uint8)
    for task, found in read_all(
        cluster,
        list(sizes),
        lambda task: partial(scan, subject, receipts[task], plan.of(task) if plan else None),
        Needs(dataset, MANIFEST, outside_code(puzzle)),
        f"reading {dataset.name}",
        dataset.seconds_a_file * len(sizes) + sum(sizes.values()) / 32e6,
    ):
        tally.update(found.tally)
        findings[task], balances[task] = found.finding, found.balance
        faults += [f"{dataset}/{header.part(task)}: {found.fault}"] if found.fault else []
        examples = least_rows(np.vstack([examples, found.examples]), puzzle.examples)
    state = state.knowing(findings)
    if state.complete and not faults and sum(balances.values()) % (1 << 64):
        first = header.part(min(task for task, balance in balances.items() if balance))
        faults.append(f"the rows of {dataset} are not the whole classes of its canonical rows, from {first} on")
    if faults or not state.complete:
        return Recount(summarise(state, puzzle, faults=sorted(faults)), puzzle, state=state)

    # What no row speaks of stands as the search counted it: a count's figures, and the zeros of an empty dataset.
    counted = total(receipts).counts
    tally = Tally({**counted, **tally})
    summary = summarise(state, puzzle, tally).at_odds(disagreements(counted, tally))
    return Recount(summary, puzzle, tally, examples, [receipt.seconds for receipt in receipts], state)
