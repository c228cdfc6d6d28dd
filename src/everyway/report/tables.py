"""REPORT.md and counts.csv."""

import csv
import dataclasses
import html
import io
import json
import re
from collections.abc import Sequence
from typing import Any

from everyway.audit.recount import Recount
from everyway.core.protocol.puzzle import Puzzle
from everyway.report.model import (
    RESTING,
    TEXT_HEADINGS,
    Answer,
    Report,
    by_source,
    conventions,
    linked,
    main_standings,
    without_empty_columns,
)

FORMULA = r"[-=+@\t\r]"
"""A spreadsheet would run a cell that begins so."""


def _text(value: str) -> str:
    return re.sub(r"[\\`*_{}\[\]<>#!|&~$@]|(?<=www)\.", r"\\\g<0>", value)


def _source(source: str) -> str:
    return "".join(f"[{_text(piece)}]({address})" if address else _text(piece) for piece, address in linked(source))


def _table(rows: Sequence[dict[str, str]], escaped: str = "") -> str:
    """The column that is `escaped` is Markdown already."""
    used = without_empty_columns(rows)
    lines = [list(used[0]), ["---" if heading in TEXT_HEADINGS else "--:" for heading in used[0]]]
    lines += [[cell if heading == escaped else _text(cell) for heading, cell in row.items()] for row in used]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _folded(answer: Answer) -> list[str]:
    every = (*answer.figures.values(), *answer.further_figures)
    figures = [{**one._asdict(), "source": _source(one.source), "style": ""} for one in every]
    opening = f'<details id="{answer.anchor}"{"" if answer.ok else " open"}>'
    return [
        f"{opening}<summary>{html.escape(answer.question)}: every figure and its evidence</summary>",
        *([_table(figures, escaped="source")] if figures else []),
        "\n".join(f"- {_text(line)}" for line in (*answer.remarks, answer.terms, *answer.evidence) if line),
        "</details>",
    ]


def markdown(report: Report) -> str:
    paragraphs = ["<!-- Written by everyway report, which will overwrite it. -->\n# Report", _text(report.opening)]
    paragraphs.append(_text(report.gist))
    rows = []
    for answer in report.answers:
        count = answer.figures.get("solutions")
        value, standing = (count.value, count.standing) if count else ("", answer.rests_on)
        question, standing = (
            f"[{_text(answer.question)}](#{answer.anchor})",
            ". ".join(filter(None, [standing, answer.caveat])),
        )
        rows.append({"question": question, "solutions": value, "standing": standing})
    paragraphs.append(_table(rows, escaped="question"))
    for section in report.sections:
        rows, columns = [], section.columns
        for answer in section.answers:
            cells = {
                words: answer.figures[name].value if name in answer.figures else "" for name, words in columns.items()
            }
            rows.append({"question": answer.question, **cells, RESTING: answer.rests_on})
        paragraphs += [f"## {_text(section.title)}", _table(rows)]
        paragraphs += [paragraph for answer in section.answers for paragraph in _folded(answer)]
    words = (f"- **{_text(word)}.** {_text(meaning)}" for word, meaning in report.glossary.items())
    return "\n\n".join([*paragraphs, "## The runs", _table(report.runs), "## Words", "\n".join(words)]) + "\n"


def _asked_with(found: Recount) -> dict[str, Any]:
    """A puzzle that is made from a file has no options to speak of."""
    has_some = vars(type(found.puzzle)).get("from_options", True)
    return found.opened.header.puzzle["options"] if found.opened and has_some else {}


def _options(found: Recount) -> dict[str, Any]:
    """What the puzzle was asked for with, and its labels, each as a column."""
    if found.opened is None:
        return {}
    omitted = {"left_out": found.opened.puzzle.presenter.left_out(found.opened.puzzle)}
    labels = {name: value for name, value in found.summary.labels.items() if isinstance(value, str)}
    spelt = {
        name: " ".join(map(str, value)) if isinstance(value, list) else value
        for name, value in _asked_with(found).items()
    }
    return {name: value for name, value in (spelt | labels | omitted).items() if value not in (None, "")}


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
    fields.append("options")
    out = io.StringIO()
    writer = csv.DictWriter(out, list(dict.fromkeys(fields)), extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    for found in recounts:
        summary = found.summary
        known = {f"known_{figure}": one.value for figure, one in summary.known.items()}
        sources = "; ".join(f"{source} ({figures})" for source, figures in by_source(summary).items())
        row = {**_options(found), **summary.as_dict(), **known, "source": sources, "standing": main_standings(summary)}
        row["options"] = json.dumps(_asked_with(found)) if found.opened else ""
        writer.writerow({field: safe(cell) for field, cell in row.items()})
    return out.getvalue()
