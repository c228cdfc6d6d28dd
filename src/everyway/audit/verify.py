"""Check a dataset as a stranger would: trusting neither the run that made it nor the disk that kept it."""

import math
import random
from collections.abc import Collection
from contextlib import closing
from dataclasses import asdict, replace
from functools import partial

from everyway.audit.recount import Faults, read_rows
from everyway.audit.scan import repeats, stores_orbits
from everyway.cluster.dispatch import Failure, dispatch, results
from everyway.cluster.reaching import Cluster, OutOfTime
from everyway.core.errors import InputError, ResultError
from everyway.core.own_code.source import BY_NAME_ALONE
from everyway.core.protocol.evidence import Audit
from everyway.core.protocol.puzzle import copies_for_a_run
from everyway.core.protocol.summary import Summary
from everyway.runner.builds import running_build
from everyway.runner.needs import needs_of
from everyway.runner.plan import covers
from everyway.runner.task import recompute
from everyway.store import audits
from everyway.store.folder import STAGING, Damaged
from everyway.store.layout import AUDITS, MANIFEST, Dataset
from everyway.store.manifest import total
from everyway.store.opened import Opened
from everyway.store.origin import Origin
from everyway.store.peers import Peers
from everyway.store.stored_puzzle import Foreign, other_code
from everyway.store.verdict import own_figures, summarise, unreadable

HASHES_A_ROUND = 24_000_000
"""The search for repeats holds this many 8-byte hashes, twice over, and reads the dataset once in each round."""


def verify(
    dataset: Dataset,
    cluster: Cluster,
    peers: Peers,
    fraction: float = 0,
    record: bool = False,
    named: Collection[int] = (),
) -> tuple[Summary, list[int]]:
    """Every check, and then the `named` tasks again, with a `fraction` of all, chosen afresh. Returns those too.

    Nothing is written, unless it is to `record` what it did and found. Under a time limit that is as far as it got, and
    the tasks that no recorded audit has redone are chosen first, so that several sittings add up.
    """
    if not 0 <= fraction <= 1:
        raise InputError(f"--recompute takes a fraction from 0 to 1, such as 0.01, not {fraction}.")
    try:
        opened = Opened(dataset)
        opened.list_again()
    except (ResultError, InputError) as error:
        unrecorded = [f"Nothing is recorded, since nothing says which parts {dataset.name} has."] if record else []
        return replace(unreadable(dataset, error), notes=unrecorded), []
    (opened.puzzle,) = copies_for_a_run([opened.puzzle])
    tasks = range(opened.header.tasks)
    if unknown := [task for task in named if task not in tasks]:
        raise InputError(f"{dataset.name} has the tasks 0 to {len(tasks) - 1}, so there is no task {unknown[0]}.")
    auditor = _Auditor(opened, cluster)
    auditor.run(named, math.ceil(fraction * len(tasks)))
    if (doubt := _doubt(opened)) and (record or auditor.faults or auditor.obstacles):
        why = f"{dataset} can't be verified: {doubt}. Other code is no evidence, so nothing is recorded"
        found = [f"With this code, {fault}" for _, fault in auditor.faults[:1]]
        auditor.faults, auditor.obstacles, record = [], [why, *auditor.obstacles, *found], False
    summary = summarise(opened, peers).at_odds([fault for _, fault in auditor.faults])
    strays = sorted(
        dataset.entries().keys() - {MANIFEST, opened.header.plan_file, STAGING, AUDITS, opened.header.table}
    )
    notes = [f"{dataset}/{name} is a stray file, and was left alone" for name in strays]
    if doubt and not auditor.obstacles:
        notes.append(f"It passed, but {doubt}.")
    if record:
        notes.append(f"Recorded in {dataset}/{audits.write(dataset, auditor.record(summary))}.")
    elif auditor.faults:
        notes.append("Run this again with --record, so that every other command refuses the dataset too.")
    summary = replace(summary, problems=[*summary.problems, *auditor.obstacles], notes=[*summary.notes, *notes])
    return summary, sorted(auditor.recomputed)


def _doubt(opened: Opened) -> str | None:
    """Why the puzzle's code at hand may not be that which made the dataset."""
    if isinstance(opened.puzzle, Foreign):
        return None
    if opened.header.versions.get("class", "").startswith(BY_NAME_ALONE):
        return "its class is known by no file, as in a notebook, so nothing shows that this is the same code"
    other = other_code(opened.puzzle, opened.header)
    return other and f"it was made by other code ({other})"


class _Auditor:
    """One audit, which keeps account of how far it gets."""

    def __init__(self, opened: Opened, cluster: Cluster) -> None:
        self.opened, self.cluster = opened, cluster
        self.build = running_build(opened.header)
        self.needs = needs_of(opened, MANIFEST)
        self.checks: list[str] = []
        self.recomputed: list[int] = []
        self.faults = Faults()
        self.obstacles: list[str] = []
        """What kept it from checking, as opposed to what it found wrong."""
        self._is_redoing = False

    def run(self, named: Collection[int], how_many: int) -> None:
        try:
            self._run(named, how_many)
        except OutOfTime:
            if not self._is_redoing:
                self.obstacles.append(f"{self.opened.dataset} can't be verified: the time limit is too short for that")

    def _run(self, named: Collection[int], how_many: int) -> None:
        self.cluster.seconds_left()
        opened, header = self.opened, self.opened.header
        try:
            self._check_plan()
        except ResultError as error:
            self.obstacles.append(f"{opened.dataset} can't be verified: {error}")
        self.faults += read_rows(opened, self.cluster, judging=not self.obstacles)[1]
        if opened.manifest.receipts:
            rows = "the subtotals" if header.mode == "count" else "every row"
            self.checks += ["the checksums", *([] if self.obstacles else [rows])]
        if opened.complete and not (self.faults or self.obstacles):
            try:
                self._look_for_repeats()
                self._redo(list(dict.fromkeys([*named, *self._in_random_order()[:how_many]])))
            except ResultError as error:
                self.obstacles.append(f"{opened.dataset} can't be verified: {error}")

    def record(self, summary: Summary) -> Audit:
        """It holds only what this audit found, and not what an earlier one or another dataset says."""
        opened, receipts = self.opened, self.opened.manifest.receipts or []
        faults = self.faults or [(None, fault) for fault in (own_figures(opened)[1] if opened.complete else [])]
        lacking = [*([] if opened.complete else summary.problems), *self.obstacles]
        problems = [*(fault for _, fault in faults), *lacking][:100]
        wrong = (total(receipts) if task is None else receipts[task] for task, _ in faults)
        return Audit(
            parts=opened.fingerprint,
            checks=self.checks + (["the known counts"] if summary.known.keys() & summary.figures.keys() else []),
            recomputed=sorted(self.recomputed),
            outcome="failed" if faults else "not finished" if lacking else "passed",
            # A record is published with its dataset, so it names no place on this machine.
            problems=[problem.replace(str(opened.dataset), opened.dataset.name) for problem in problems],
            wrong=sorted({audits.mark(opened.header, result) for result in wrong}),
            **asdict(Origin.here(self.build)),
        )

    def _check_plan(self) -> None:
        """The stored plan must be the manifest's, and have each prefix of the tree once."""
        dataset, header, search, plan = self.opened.dataset, self.opened.header, self.opened.search, self.opened.plan
        if plan.header.plan != header.plan or replace(plan, header=header).identified().header != header:
            raise Damaged(f"{dataset}/{header.plan_file} is not the plan that the manifest names")
        self.checks.append("the plan")
        if not covers(plan, search):
            self.faults.append((None, f"{dataset}/{header.plan_file} doesn't hold each prefix of the tree once"))

    def _look_for_repeats(self) -> None:
        opened, header, receipts = self.opened, self.opened.header, self.opened.manifest.receipts or []
        if header.mode == "count":
            return
        totals = total(receipts)
        rounds = (
            1 + (totals.counts["classes"] if stores_orbits(header, opened.puzzle) else totals.rows) // HASHES_A_ROUND
        )
        calls = [partial(repeats, opened, receipts, turn, rounds) for turn in range(rounds)]
        seconds = opened.dataset.seconds_a_file * header.tasks + totals.rows / 8e6
        for found in results(self.cluster, calls, self.needs, f"looking for repeats in {opened.dataset.name}", seconds):
            self.faults += [(None, fault) for fault in found]
        self.checks.append("that no row repeats")

    def _in_random_order(self) -> list[int]:
        earlier = audits.records(self.opened).present.values() if self.cluster.is_timed else []
        redone, tasks = {task for audit in earlier for task in audit.recomputed}, range(self.opened.header.tasks)
        return sorted(random.SystemRandom().sample(tasks, len(tasks)), key=redone.__contains__)

    def _redo(self, chosen: list[int]) -> None:
        opened, receipts, self._is_redoing = self.opened, self.opened.manifest.receipts or [], True
        calls = {task: partial(recompute, opened, task, opened.plan.of(task)) for task in chosen}
        needs, seconds = needs_of(opened, MANIFEST, computing=True), sum(receipts[at].seconds for at in chosen)
        label = f"recomputing {opened.dataset.name}"
        with closing(dispatch(self.cluster, calls, needs, label, seconds)) as redone:
            for task, receipt in redone:
                if isinstance(receipt, Failure):
                    raise ResultError(f"{label} failed: {receipt.reason}")
                self.recomputed.append(task)
                if receipt != receipts[task]:
                    file = f"{opened.dataset}/{opened.header.part(task)}"
                    self.faults.append((task, f"{file} says {receipts[task]}, but recomputing gives {receipt}"))
