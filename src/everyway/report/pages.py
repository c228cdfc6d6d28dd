"""Web pages that are one file each, and fetch nothing."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from everyway.report import charts, render
from everyway.report.aggregate import Finding
from everyway.search import Puzzle

_TEMPLATES = Environment(
    loader=PackageLoader("everyway.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["data_url"] = charts.data_url
_TEMPLATES.tests["table"] = lambda content: isinstance(content, pd.DataFrame)


def page(template: str, **values: Any) -> str:
    with warnings.catch_warnings():
        # Text stays text in these pictures, so it is the browser's fonts that count.
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")
        return _TEMPLATES.get_template(template).render(values)


def report_page(findings: Sequence[Finding]) -> str:
    families: dict[type[Puzzle], list[tuple[Puzzle, Finding]]] = defaultdict(list)
    for finding in findings:
        if finding.puzzle and finding.figures:
            families[type(finding.puzzle)].append((finding.puzzle, finding))
    sections = [
        {
            "family": family,
            "datasets": [
                (finding.name, puzzle.labels, puzzle.exhibits(finding.tally, finding.examples))
                for puzzle, finding in members
            ],
            "overview": family.overview([(puzzle, finding.figures) for puzzle, finding in members]),
        }
        for family, members in families.items()
        if family.introduction
    ]
    seconds = {
        finding.name: [receipt.seconds for receipt in finding.receipts] for finding in findings if finding.figures
    }
    return page(
        "report.html",
        title="Every solution, counted",
        findings=findings,
        render=render,
        sections=sections,
        task_times=charts.task_times(seconds) if seconds else None,
    )
