"""Results on standard output."""

import json
import sys
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from everyway.report.model import without_empty_columns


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
