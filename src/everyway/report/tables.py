"""REPORT.md and counts.csv."""

import csv
import dataclasses
import io
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from everyway.audit.recount import Recount
from everyway.core.protocol.puzzle import Puzzle
from everyway.report.model import TEXT_HEADINGS, Report, by_source, conventions, verdict, without_empty_columns

FORMULA = r"[-=+@\t\r]"
"""A spreadsheet would run a cell that begins so."""


def markdown(report: Report) -> str:
    def text(value: str) -> str:
        return re.sub(r"[\\`*_{}\[\]<>#!|&~$@]|(?<=www)\.", r"\\\g<0>", value)

    def table(rows: Sequence[dict[str, str]]) -> str:
        used = without_empty_columns(rows)
        lines = [list(used[0]), ["---" if heading in TEXT_HEADINGS else "--:" for heading in used[0]]]
        lines += [list(map(text, row.values())) for row in used]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)

    paragraphs = ["<!-- Written by everyway report, which will overwrite it. -->\n# Report", text(report.opening)]
    paragraphs.append(table(report.datasets))
    for answer in report.answers:
        lines = [*answer.remarks, *(f"{name}: {line}" for name, some in answer.histories.items() for line in some)]
        paragraphs += [f"## {text(answer.question)}", "\n".join(f"- {text(line)}" for line in lines)]
        figures = [{**one._asdict(), "style": ""} for one in (*answer.figures, *answer.further_figures)]
        paragraphs += [table(figures)] if figures else []
    for name in report.summarised:
        link = f"[summary.json]({quote(name)}/summary.json)"
        paragraphs += [f"## {text(name)}", f"Its rows are not kept here, so they were not recounted. See {link}."]
    words = (f"- **{text(word)}.** {text(meaning)}" for word, meaning in report.glossary.items())
    return "\n\n".join([*paragraphs, "## Words", "\n".join(words)]) + "\n"


def _options(found: Recount) -> dict[str, Any]:
    """What the puzzle was asked for with. One that is made from a file has only its labels."""
    if found.opened is None:
        return {}
    options = found.opened.header.puzzle["options"] if vars(type(found.puzzle)).get("from_options", True) else {}
    labels = {name: value for name, value in found.summary.labels.items() if isinstance(value, str)}
    spelt = {name: " ".join(map(str, value)) if isinstance(value, list) else value for name, value in options.items()}
    return {name: value for name, value in (spelt | labels).items() if value not in (None, "")}


def counts_csv(recounts: Sequence[Recount]) -> str:
    def safe(cell: object) -> object:
        return "'" + cell if isinstance(cell, str) and re.match(FORMULA, cell) else cell

    ours = [
        one for one in Puzzle.kinds.values() if one.__module__.startswith("everyway.") and vars(one).get("from_options")
    ]
    fields = ["name", "verdict", *conventions(), "rows", "digest", "nodes", "seconds", "depth", "tasks"]
    fields += ["known_solutions", "known_classes", "source", "standing", "puzzle"]
    fields += [field.name for family in ours for field in dataclasses.fields(family) if not field.kw_only]  # type: ignore[arg-type]
    fields += [option for found in recounts for option in _options(found)]
    fields += [figure for found in recounts for figure in found.summary.standings]
    out = io.StringIO()
    writer = csv.DictWriter(out, list(dict.fromkeys(fields)), extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    for found in recounts:
        summary = found.summary
        known = {f"known_{figure}": one.value for figure, one in summary.known.items()}
        sources = "; ".join(f"{source} ({figures})" for source, figures in by_source(summary).items())
        row = {**_options(found), **summary.as_dict(), **known, "source": sources, "standing": verdict(summary)}
        writer.writerow({field: safe(cell) for field, cell in row.items()})
    return out.getvalue()
