"""Findings as a table, REPORT.md and counts.csv; and the writing of all three report files."""

import csv
import io
import re
from collections.abc import Sequence
from contextlib import suppress

from everyway.errors import InputError
from everyway.report.aggregate import Finding
from everyway.runner.progress import duration
from everyway.store.layout import REPORTS, Damaged, StorageError, Store

HEADINGS = (
    "dataset",
    "verdict",
    "solutions",
    "up to rotation",
    "classes",
    "up to reversal",
    "known",
    "digest",
    "nodes",
    "time",
)
TEXT_COLUMNS = (0, 1, 7)
LEGEND = (
    'A class is the solutions that the puzzle\'s symmetries map to each other. For a snake, "up to rotation" leaves '
    'out mirroring, and "up to reversal" adds reading the chain from its other end. The digest fingerprints the set of '
    "stored rows. Nodes are steps of the search, and time is that of all tasks together."
)
_FIELDS = (
    "name",
    "verdict",
    "solutions",
    "up_to_rotation",
    "classes",
    "up_to_reversal",
    "rows",
    "digest",
    "nodes",
    "seconds",
    "depth",
    "tasks",
)
PAGE_BEGINNING = "<!doctype html>\n<!-- Written by everyway"
_BEGINNINGS = ("<!-- Written by everyway report", "name,verdict,solutions,up_to_rotation,", PAGE_BEGINNING)


def _number(value: int | None) -> str:
    return "" if value is None else f"{value:,}"


def cells(finding: Finding) -> list[str]:
    """One line of the verdict table."""
    fields = finding.as_dict()
    figure = next(iter(finding.known), "solutions")
    known = f"{finding.known[figure].value:,}" + f" {figure}" * (figure != "solutions") if finding.known else ""
    time = "" if fields["seconds"] is None else duration(fields["seconds"])
    counts = [_number(fields.get(name)) for name in _FIELDS[2:6]]
    return [finding.name, finding.verdict, *counts, known, fields["digest"] or "", _number(fields["nodes"]), time]


def sources(finding: Finding) -> str:
    return "; ".join(dict.fromkeys(known.source for known in finding.known.values()))


def remarks(finding: Finding) -> list[str]:
    """Problems, and figures that have no column."""
    others = [f"{name.replace('_', ' ')}: {value:,}" for name, value in finding.figures.items() if name not in _FIELDS]
    more = [f"and {len(finding.problems) - 10} more problems"] * (len(finding.problems) > 10)
    return finding.problems[:10] + more + ["; ".join(others)] * bool(others)


def markdown(findings: Sequence[Finding]) -> str:
    def text(value: str) -> str:
        return re.sub(r"[\\`*_{}\[\]<>#!|&~$@]|(?<=www)\.", r"\\\g<0>", value)

    rule = ["---" if column in TEXT_COLUMNS else "--:" for column in range(len(HEADINGS))]
    rows = [[*HEADINGS, "source of the known count"], [*rule, "---"]]
    rows += [[*map(text, cells(finding)), text(sources(finding))] for finding in findings]
    notes = [f"- Dataset {text(finding.name)}: {text(remark)}" for finding in findings for remark in remarks(finding)]
    table = [f"| {' | '.join(row)} |" for row in rows]
    return (
        "\n".join(
            [f"{_BEGINNINGS[0]}, which will overwrite it. -->", "# Report", "", *table, "", LEGEND, "", *notes]
        ).rstrip()
        + "\n"
    )


def counts_csv(findings: Sequence[Finding]) -> str:
    def text(value: str) -> str:
        """A spreadsheet would run a cell that begins like a formula."""
        return "'" + value if value.startswith(("=", "+", "-", "@")) else value

    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow([*_FIELDS, "known_solutions", "known_classes", "source"])
    for finding in findings:
        fields = {**finding.as_dict(), "name": text(finding.name)}
        known = [finding.known[name].value if name in finding.known else None for name in ("solutions", "classes")]
        writer.writerow([*map(fields.get, _FIELDS), *known, text(sources(finding))])
    return out.getvalue()


def refuse_overwriting(store: Store) -> None:
    for file, beginning in zip(REPORTS, _BEGINNINGS, strict=True):
        refuse_overwriting_file(store, file, beginning)


def refuse_overwriting_file(store: Store, file: str, beginning: str) -> None:
    """A file that doesn't begin as ours do is the user's."""
    with suppress(Damaged, StorageError), store.reading(file) as source:
        start = source.read(200).replace(b"\r", b"")
        if start and not start.startswith(beginning.encode()):
            raise InputError(f"{store}/{file} was not written by everyway, and would be replaced; move it away.")


def write_reports(store: Store, findings: Sequence[Finding]) -> None:
    from everyway.report.pages import report_page

    for file, render in zip(REPORTS, (markdown, counts_csv, report_page), strict=True):
        content = render(findings).encode()
        with store.publishing(file, staging=".") as upload:
            upload.write(content)
