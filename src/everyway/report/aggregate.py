"""Recount a dataset from its Parquet files, and give a verdict."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from everyway.report.verdict import Verdict, judge
from everyway.runner.cluster import Cluster
from everyway.runner.dispatch import read_all
from everyway.runner.gate import Needs
from everyway.search import Known, Puzzle, Tally
from everyway.store.layout import MANIFEST, Damaged, Dataset
from everyway.store.manifest import Header, Manifest, Plan, Receipt, Totals
from everyway.store.read import puzzle_of, shortcomings
from everyway.store.scan import least_rows, scan
from everyway.tree import ROOT, Rows


@dataclass
class Finding:
    """What the files of one dataset add up to. It has figures only if they are whole."""

    name: str
    verdict: Verdict = "incomplete"
    problems: list[str] = field(default_factory=list)
    header: Header | None = None
    puzzle: Puzzle | None = None
    receipts: list[Receipt] = field(default_factory=list)
    tally: Tally = field(default_factory=Counter)
    figures: dict[str, int] = field(default_factory=dict)
    examples: Rows = field(default_factory=lambda: ROOT[:0])

    @property
    def is_right(self) -> bool:
        return self.verdict in ("matches", "no known value")

    @property
    def known(self) -> Mapping[str, Known]:
        return self.puzzle.known() if self.puzzle else {}

    def as_dict(self) -> dict[str, Any]:
        totals = Totals.of(self.receipts) if self.figures else None
        return {
            "name": self.name,
            "verdict": self.verdict,
            "solutions": None,
            "classes": None,
            **self.figures,
            **{name: totals and getattr(totals, name) for name in ("rows", "digest", "nodes", "seconds")},
            "depth": self.header and self.header.depth,
            "tasks": self.header and self.header.tasks,
            "tasks_reused": len(self.receipts),
            **(self.puzzle.labels if self.puzzle else {}),
            "known": {figure: known._asdict() for figure, known in self.known.items()},
            "problems": self.problems,
        }


def aggregate(dataset: Dataset, cluster: Cluster, plan: Plan | None = None) -> Finding:
    """Given the plan, every row is checked against the rules too."""
    try:
        manifest = Manifest.read(dataset)
    except Damaged as error:
        return Finding(dataset.name, problems=[str(error)])
    header, receipts, puzzle = manifest.header, manifest.receipts or [], puzzle_of(manifest.header)
    finding = Finding(dataset.name, "incomplete", shortcomings(dataset, manifest), header, puzzle, receipts)
    if manifest.receipts is None:
        return finding
    if [receipt.task for receipt in receipts] != list(range(header.tasks)):
        finding.problems.append(f"{dataset}/{MANIFEST} doesn't account for each task once")
        return finding

    sizes = dataset.inventory(header.table, header.tasks).sizes
    totals = Totals.of(receipts)
    # Where a part has no rows there is nothing to tally, but the dataset's figures are still zero, not unknown.
    finding.tally.update({name: 0 for name, counted in totals.counts.items() if not counted})
    finding.tally["solutions"] = 0
    finding.examples = np.empty((0, len(header.columns)), np.uint8)
    for _, found in read_all(
        cluster,
        list(sizes),
        lambda task: partial(scan, dataset, header, puzzle, receipts[task], plan.of(task) if plan else None),
        Needs(dataset, MANIFEST),
        f"reading {dataset.name}",
        sum(sizes.values()),
    ):
        finding.tally.update(found.tally)
        finding.problems += found.problems
        finding.examples = least_rows(np.vstack([finding.examples, found.examples]), puzzle.examples)
    if finding.problems:
        finding.problems.sort()
        return finding

    finding.figures = puzzle.figures(finding.tally)
    finding.verdict, finding.problems = judge(finding.figures, puzzle.known())
    for name, counted in totals.counts.items():
        if finding.tally.get(name, counted) != counted:
            finding.verdict = "differs"
            finding.problems.append(
                f"the files of {dataset} hold {finding.tally[name]:,} {name}, but the search counted {counted:,}"
            )
    return finding
