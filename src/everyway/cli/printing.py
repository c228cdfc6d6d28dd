"""Results on standard output."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text


def print_json(fields: Mapping[str, Any]) -> None:
    print(json.dumps(fields), flush=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]], text_columns: Sequence[int]) -> None:
    """No figure is ever cut short, and a column with nothing in it is left out."""
    rows = list(rows)
    used = [at for at in range(len(headings)) if any(row[at] for row in rows)]
    columns = (
        Column(headings[at].replace("up to ", "up to\n"), justify="left" if at in text_columns else "right")
        for at in used
    )
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*(Text(row[at]) for at in used))
    Console(file=sys.stdout, width=1000).print(table)


def number(value: float | None) -> str:
    """Exact for a whole number; three figures for an estimate."""
    if value is None:
        return ""
    if isinstance(value, int):
        return f"{value:,}"
    return f"{float(f'{value:.3g}'):,.0f}" if 100 <= value < 1e12 else f"{value:.3g}"


def counted(value: int, one: str, many: str) -> str:
    return f"{value:,} {one if value == 1 else many}"
