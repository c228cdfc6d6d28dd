"""Results on standard output."""

import json
import sys
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from everyway.core.protocol.summary import Summary
from everyway.core.text.words import counted
from everyway.report.model import headline, verdict, without_empty_columns


def print_json(fields: Mapping[str, Any]) -> None:
    print(json.dumps(fields), flush=True)


def print_table(rows: Sequence[dict[str, str]], text_headings: Collection[str]) -> None:
    """No figure is ever cut short, and a column with nothing in it is left out."""
    used = list(without_empty_columns(rows)[0])
    columns = (
        Column(heading.replace("up to ", "up to\n"), justify="left" if heading in text_headings else "right")
        for heading in used
    )
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*(Text(row[heading]) for heading in used))
    Console(file=sys.stdout, width=1000).print(table)


def sentence(summary: Summary) -> str:
    if not summary.complete:
        return f"{summary.name} is not complete: {summary.tasks_done:,} of {summary.tasks or 0:,} tasks are done."
    text = f"{summary.name}: {headline(summary)}"
    if summary.classes is not None:
        text += f" in {counted(summary.classes, 'class', 'classes')}"
    text += "." if summary.ok and summary.solutions is None else f" ({verdict(summary, ['solutions', 'classes'])})."
    if summary.tasks_reused:
        text += f" {summary.tasks_reused:,} of {summary.tasks:,} tasks were done already."
    return text
