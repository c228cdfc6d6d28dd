"""Summaries as a table, REPORT.md and counts.csv."""

import csv
import io
import re
from collections.abc import Mapping, Sequence

from everyway.core.puzzle import Puzzle
from everyway.core.summary import Summary
from everyway.core.words import counted, duration, number

TEXT_HEADINGS = ("dataset", "verdict", "digest", "source of the known count")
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


def verdict(summary: Summary) -> str:
    """With what it rests on."""
    basis = {
        "publication": "a publication",
        "second method": "a second method",
        "earlier run": "an earlier run of ours",
    }
    if summary.ok and summary.solutions is None:
        return "a sample, not a count"
    if summary.verdict == "matches":
        return f"matches {basis[summary.basis]}"
    return "nothing to compare with" if summary.verdict == "no known value" else summary.verdict


def answer(summary: Summary) -> str:
    if summary.solutions is None:
        return f"a random sample of {counted(summary.rows or 0, 'solution')}"
    return counted(summary.solutions, "solution")


def sources(summary: Summary) -> str:
    """Each source, with the figures that it vouches for."""
    figures: dict[str, list[str]] = {}
    for figure, known in summary.compared.items():
        figures.setdefault(known.source, []).append(figure.replace("_", " "))
    return "; ".join(
        f"{source} ({', '.join(named if len(named) < 4 else [*named[:2], f'{len(named) - 2} more'])})"
        for source, named in figures.items()
    )


def cells(summary: Summary) -> dict[str, str]:
    """One line of the verdict table, by heading."""
    known = next(iter(summary.known.items()), None)
    return {
        "dataset": summary.name,
        "verdict": verdict(summary),
        **{figure.replace("_", " "): number(summary.figures.get(figure)) for figure in conventions()},
        "known": f"{known[1].value:,} {known[0]}".removesuffix(" solutions") if known else "",
        "digest": summary.digest or "",
        "nodes": number(summary.nodes) if summary.complete else "",
        "time": duration(summary.seconds) if summary.complete else "",
        "source of the known count": sources(summary),
    }


def remarks(summary: Summary) -> list[str]:
    """Problems, and figures that have no column."""
    lines = list(summary.problems[:10])
    if len(summary.problems) > 10:
        lines.append(f"and {len(summary.problems) - 10} more problems")
    if others := other_figures(summary):
        lines.append("; ".join(f"{name}: {value}" for name, value in others.items()))
    return lines


def other_figures(summary: Summary) -> dict[str, str]:
    """Those that have no column, in words."""
    presenter, columns = Puzzle.kinds.get(summary.puzzle or "", Puzzle).presenter, conventions()
    return {presenter.explain(name): number(value) for name, value in summary.figures.items() if name not in columns}


def without_empty_columns(rows: Sequence[Mapping[str, str]]) -> list[dict[str, str]]:
    used = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    return [{heading: row[heading] for heading in used} for row in rows]


def markdown(summaries: Sequence[Summary]) -> str:
    def text(value: str) -> str:
        return re.sub(r"[\\`*_{}\[\]<>#!|&~$@]|(?<=www)\.", r"\\\g<0>", value)

    used = without_empty_columns(list(map(cells, summaries)))
    headings = list(used[0])
    rows = [headings, ["---" if heading in TEXT_HEADINGS else "--:" for heading in headings]]
    rows += [list(map(text, row.values())) for row in used]
    table = [f"| {' | '.join(row)} |" for row in rows]
    notes = [f"- Dataset {text(summary.name)}: {text(remark)}" for summary in summaries for remark in remarks(summary)]
    lines = [f"{MARKDOWN_BEGINNING}, which will overwrite it. -->", "# Report", "", *table, "", legend(), "", *notes]
    return "\n".join(lines).rstrip() + "\n"


def counts_csv(summaries: Sequence[Summary]) -> str:
    def text(value: str) -> str:
        """A spreadsheet would run a cell that begins like a formula."""
        return "'" + value if value.startswith(("=", "+", "-", "@")) else value

    fields = ["name", "verdict", *conventions(), "rows", "digest", "nodes", "seconds", "depth", "tasks"]
    fields += ["known_solutions", "known_classes", "source", "basis"]
    out = io.StringIO()
    writer = csv.DictWriter(out, fields, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    for summary in summaries:
        known = {f"known_{figure}": value for figure, (value, _) in summary.known.items()}
        writer.writerow({**summary.as_dict(), **known, "name": text(summary.name), "source": text(sources(summary))})
    return out.getvalue()
