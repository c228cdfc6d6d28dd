"""Summaries as a table, REPORT.md and counts.csv."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from everyway.audit.recount import Recount
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.summary import Summary
from everyway.core.text.words import counted, duration, number

TEXT_HEADINGS = ("dataset", "verdict", "digest", "figure", "standing", "source")
FORMULA = r"[-=+@\t\r]"
"""A spreadsheet would run a cell that begins so."""
MARKDOWN_BEGINNING = "<!-- Written by everyway report"


def conventions() -> list[str]:
    """The figures that have a column, in the order of the puzzle that has the most."""
    lists = sorted((family.presenter.conventions for family in Puzzle.kinds.values()), key=len, reverse=True)
    return list(dict.fromkeys(figure for figures in lists for figure in figures))


def legend() -> str:
    own = dict.fromkeys(family.presenter.legend for family in Puzzle.kinds.values() if family.presenter.legend)
    return (
        f"A class is the solutions that the puzzle's symmetries map to each other. {' '.join(own)} The digest "
        "fingerprints the set of stored rows. Nodes are steps of the search, and time is that of all tasks together."
    )


def verdict(summary: Summary, figures: Sequence[str] = ()) -> str:
    """What these figures rest on, each by name unless all stand alike.

    By default they are the solutions, the classes, and any other with a column and a known value.
    """
    if summary.verdict in ("differs", "incomplete"):
        return summary.verdict
    if summary.solutions is None:
        return "a sample, not a count"
    figures = figures or [one for one in conventions() if one in ("solutions", "classes") or one in summary.known]
    alike = defaultdict(list)
    for figure in (figure for figure in figures if figure in summary.figures):
        alike[str(summary.standings[figure])].append(figure.replace("_", " "))
    if len(alike) == 1:
        return next(iter(alike))
    return "; ".join(f"{', '.join(named)}: {standing}" for standing, named in alike.items())


def answer(summary: Summary) -> str:
    if summary.solutions is None:
        return f"a random sample of {counted(summary.rows or 0, 'solution')}"
    return counted(summary.solutions, "solution")


def by_source(summary: Summary) -> dict[str, str]:
    """The figures that each source vouches for."""
    figures = defaultdict(list)
    for figure, known in summary.compared.items():
        figures[known.source].append(figure.replace("_", " "))
    return {
        source: ", ".join(named if len(named) < 4 else [*named[:2], f"{len(named) - 2} more"])
        for source, named in figures.items()
    }


def cells(summary: Summary) -> dict[str, str]:
    """One line of the table of all datasets, by heading."""
    return {
        "dataset": summary.name,
        **{figure.replace("_", " "): number(summary.figures.get(figure)) for figure in conventions()},
        "digest": summary.digest or "",
        "nodes": number(summary.nodes) if summary.complete else "",
        "time": duration(summary.seconds) if summary.complete else "",
        "verdict": verdict(summary),
    }


def figure_rows(summary: Summary) -> dict[str, dict[str, str]]:
    """Each figure in words, with what it rests on. Those that have a column come first."""
    presenter, columns = Puzzle.kinds.get(summary.puzzle or "", Puzzle).presenter, conventions()
    standings = summary.standings
    return {
        figure: {
            "figure": figure.replace("_", " ") if figure in columns else presenter.explain(figure),
            "value": number(standings[figure].value),
            "standing": str(standings[figure]),
            "source": standings[figure].source,
        }
        for figure in dict.fromkeys([*columns, *standings])
        if figure in standings
    }


def problems(summary: Summary) -> list[str]:
    more = [f"There are {len(summary.problems) - 10} more problems."] if len(summary.problems) > 10 else []
    return [f"Problem: {problem}." for problem in summary.problems[:10]] + more


def history(summary: Summary) -> list[str]:
    """Where a dataset's parts come from, and which audits they have had."""
    lines = [f"{summary.provenance}."] if summary.provenance else []
    lines += [f"Audit {file}: {audit}" for file, audit in summary.audits.items()]
    if summary.complete and not summary.audits:
        lines.append("No audit of these parts is recorded.")
    return lines


def without_empty_columns(rows: Sequence[Mapping[str, str]]) -> list[dict[str, str]]:
    used = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    return [{heading: row[heading] for heading in used} for row in rows]


def markdown(summaries: Sequence[Summary], summarised: Sequence[str] = ()) -> str:
    def text(value: str) -> str:
        return re.sub(r"[\\`*_{}\[\]<>#!|&~$@]|(?<=www)\.", r"\\\g<0>", value)

    def table(rows: Sequence[Mapping[str, str]]) -> str:
        used = without_empty_columns(rows)
        lines = [list(used[0]), ["---" if heading in TEXT_HEADINGS else "--:" for heading in used[0]]]
        lines += [list(map(text, row.values())) for row in used]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)

    paragraphs = [f"{MARKDOWN_BEGINNING}, which will overwrite it. -->\n# Report", table(list(map(cells, summaries)))]
    paragraphs.append(legend())
    for summary in summaries:
        lines = problems(summary) + history(summary)
        paragraphs += [f"## {text(summary.name)}", "\n".join(f"- {text(line)}" for line in lines)]
        paragraphs += [table(list(figure_rows(summary).values()))] if summary.figures else []
    for name in summarised:
        link = f"[summary.json]({quote(name)}/summary.json)"
        paragraphs += [f"## {text(name)}", f"Its rows are not kept here, so they were not recounted. See {link}."]
    return "\n\n".join(paragraphs) + "\n"


def _options(found: Recount) -> dict[str, Any]:
    """What the puzzle was asked for with. A file of snakes has only its box, since the rest is the whole file."""
    if found.state is None or found.puzzle is None:
        return {}
    is_typed = vars(type(found.puzzle)).get("from_options", True)
    options = found.state.header.puzzle["options"] if is_typed else {}
    labels = {name: value for name, value in found.puzzle.labels.items() if isinstance(value, str)}
    spelt = {name: " ".join(map(str, value)) if isinstance(value, list) else value for name, value in options.items()}
    return {name: value for name, value in (spelt | labels).items() if value not in (None, "")}


def counts_csv(recounts: Sequence[Recount]) -> str:
    def safe(cell: object) -> object:
        return "'" + cell if isinstance(cell, str) and re.match(FORMULA, cell) else cell

    fields = ["name", "verdict", *conventions(), "rows", "digest", "nodes", "seconds", "depth", "tasks"]
    fields += ["known_solutions", "known_classes", "source", "basis", "standing", "puzzle", "ring", "box", "joints"]
    fields += [option for found in recounts for option in _options(found)]
    fields += [figure for found in recounts for figure in found.summary.figures]
    out = io.StringIO()
    writer = csv.DictWriter(out, list(dict.fromkeys(fields)), extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    for found in recounts:
        summary = found.summary
        known = {f"known_{figure}": value for figure, (value, _) in summary.known.items()}
        sources = "; ".join(f"{source} ({figures})" for source, figures in by_source(summary).items())
        row = {**_options(found), **summary.as_dict(), **known, "source": sources, "standing": verdict(summary)}
        writer.writerow({field: safe(cell) for field, cell in row.items()})
    return out.getvalue()
