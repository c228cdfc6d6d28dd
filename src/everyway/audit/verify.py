"""Check a dataset as a stranger would: trusting neither the run that made it nor the disk that kept it."""

import math
import random
from dataclasses import asdict, replace
from functools import partial

import numpy as np

from everyway.audit.recount import recount_parts
from everyway.audit.scan import repeats, stores_orbits
from everyway.core.errors import InputError, ResultError
from everyway.core.protocol.evidence import Audit
from everyway.core.protocol.search import Search
from everyway.core.protocol.source import outside_code
from everyway.core.protocol.summary import Summary
from everyway.core.protocol.tree import Rows
from everyway.runner.cluster import Cluster
from everyway.runner.dispatch import read_all
from everyway.runner.identity import IDENTITY
from everyway.runner.plan import split, versions
from everyway.runner.preflight import Needs
from everyway.runner.task import Subject, recompute
from everyway.store import audits
from everyway.store.folder import STAGING, Damaged
from everyway.store.layout import AUDITS, BUILDS, MANIFEST, PLAN, Dataset
from everyway.store.manifest import Header, Plan, Receipt, total
from everyway.store.origin import Origin, build_of
from everyway.store.state import State
from everyway.store.status import unreadable
from everyway.store.stored_puzzle import confirmed_search, puzzle_of

HASHES_A_SHARE = 24_000_000
"""The search for repeats holds this many 8-byte hashes, twice over, and reads the dataset once for each share."""


def verify(
    dataset: Dataset, cluster: Cluster, fraction: float = 0, second_method: bool = False, record: bool = False
) -> tuple[Summary, list[int]]:
    """Every check, and then `fraction` of the tasks again, chosen afresh each time. Returns those tasks too.

    Nothing is written, unless it is to `record` what it did and found.
    """
    if not 0 <= fraction <= 1:
        raise InputError(f"--recompute takes a fraction from 0 to 1, such as 0.01, not {fraction}.")
    if second_method and not fraction:
        raise InputError("--second-method says how tasks are recomputed; add --recompute 0.01 or the like.")
    try:
        auditor = _Auditor(State.by_names(dataset), cluster, second_method)
    except (ResultError, InputError) as error:
        unrecorded = [f"Nothing is recorded, since nothing says which parts {dataset.name} has."] if record else []
        return replace(unreadable(dataset, error), notes=unrecorded), []
    summary = auditor.run(fraction)
    if record:
        file = audits.write(dataset, auditor.record(summary))
        summary = replace(summary, notes=[*summary.notes, f"Recorded in {dataset}/{file}."])
    return summary, auditor.recomputed


class _Auditor:
    """One audit, which keeps account of how far it gets."""

    def __init__(self, state: State, cluster: Cluster, second_method: bool) -> None:
        self.state, self.cluster, self.second_method = state, cluster, second_method
        self.dataset, self.header, self.puzzle = state.dataset, state.header, puzzle_of(state.header)
        self.subject = Subject(self.dataset, self.header, self.puzzle)
        self.build = build_of(IDENTITY)
        self.checks: list[str] = []
        self.recomputed: list[int] = []
        self.found_wrong = False
        """A result, and not just a file that a rerun would mend."""

    def run(self, fraction: float) -> Summary:
        dataset, header = self.dataset, self.header
        try:
            search = confirmed_search(self.puzzle, header)
        except ResultError as error:
            return self._unable(self._recount(None), error)
        self.build = build_of(versions(self.puzzle, search))
        checker = search.second_opinion() if self.second_method else search
        if checker is None:
            raise InputError(f"{dataset.name} has no second method; leave out --second-method.")
        try:
            plan = self._covering_plan(search)
        except ResultError as error:
            self.state = self.state.by_footers()
            return unreadable(dataset, error)

        summary = self._recount(plan)
        strays = sorted(dataset.entries().keys() - {MANIFEST, PLAN, STAGING, AUDITS, BUILDS, header.table})
        notes = [f"{dataset}/{name} is a stray file, and was left alone" for name in strays]
        summary = replace(summary, notes=[*summary.notes, *notes])
        if not summary.complete:
            return summary
        chosen = sorted(random.SystemRandom().sample(range(header.tasks), math.ceil(fraction * header.tasks)))
        receipts, wrong = self.state.manifest.receipts or [], []
        try:
            wrong += self._repeats(receipts)
            for task, receipt in read_all(
                self.cluster,
                chosen,
                lambda task: partial(recompute, self.subject, task, plan.of(task), self.second_method),
                Needs(dataset, MANIFEST, outside_code(self.puzzle, checker), checker.memory),
                f"recomputing {dataset.name}",
                math.inf if self.second_method else max(1, sum(receipts[task].seconds for task in chosen)),
            ):
                self.recomputed.append(task)
                if receipt != receipts[task]:
                    wrong.append(
                        f"{dataset}/{header.part(task)} says {receipts[task]}, but recomputing gives {receipt}"
                    )
        except ResultError as error:
            summary = self._unable(summary, error)
        self.recomputed.sort()
        return summary.at_odds(wrong)

    def record(self, summary: Summary) -> Audit:
        wrong = self.found_wrong or summary.verdict == "differs"
        return Audit(
            parts=self.state.fingerprint,
            checks=self.checks,
            recomputed=self.recomputed,
            method="second" if self.second_method else "same",
            outcome="passed" if summary.ok else "failed" if wrong else "not finished",
            # A record is published with its dataset, so it names no place on this machine.
            problems=[problem.replace(str(self.dataset), self.dataset.name) for problem in summary.problems[:100]],
            **asdict(Origin.here(self.build)),
        )

    def _unable(self, summary: Summary, error: Exception) -> Summary:
        return replace(summary, problems=[*summary.problems, f"{self.dataset} can't be verified: {error}"])

    def _recount(self, plan: Plan | None) -> Summary:
        found = recount_parts(self.state, self.puzzle, self.cluster, plan)
        self.state = found.state or self.state
        if self.state.manifest.receipts is not None:
            rows = "the subtotals" if self.header.mode == "count" else "every row"
            self.checks += ["the checksums", *([rows] if plan else [])]
            self.checks += ["the known counts"] if found.summary.compared else []
            self.found_wrong = self.state.complete and not found.summary.complete
        return found.summary

    def _covering_plan(self, search: Search) -> Plan:
        """The stored plan, if it is the manifest's and has each prefix of the tree once."""
        dataset, header, plan = self.dataset, self.header, Plan.read(self.dataset)
        if plan.header.plan != header.plan or Plan(header, plan.prefixes, plan.bounds).identified().header != header:
            raise Damaged(f"{dataset}/{PLAN} is not the plan that the manifest names")
        self.checks.append("the plan")
        if not _covers(plan, header, search):
            self.found_wrong = True
            raise Damaged(f"{dataset}/{PLAN} doesn't hold each prefix of the tree once")
        return plan

    def _repeats(self, receipts: list[Receipt]) -> list[str]:
        header, totals = self.header, total(receipts)
        if header.mode == "count":
            return []
        compared = totals.counts["classes"] if stores_orbits(header, self.puzzle) else totals.rows
        shares = 1 + compared // HASHES_A_SHARE
        found = read_all(
            self.cluster,
            range(shares),
            lambda share: partial(repeats, self.subject, receipts, share, shares),
            Needs(self.dataset, MANIFEST, outside_code(self.puzzle)),
            f"looking for repeats in {self.dataset.name}",
            self.dataset.seconds_a_file * header.tasks + totals.rows / 8e6,
        )
        problems = [problem for _, some in found for problem in some]
        self.checks.append("that no row repeats")
        return problems


def _covers(plan: Plan, header: Header, search: Search) -> bool:
    tree, in_tasks = split(search, header.depth), plan.bounds[0] == 0 and plan.bounds[-1] == len(plan.prefixes)
    return in_tasks and len(tree) == len(plan.prefixes) and _sorted(tree) == _sorted(plan.prefixes)


def _sorted(prefixes: Rows) -> bytes:
    return prefixes[np.lexsort(prefixes.T)].tobytes() if prefixes.size else b""
