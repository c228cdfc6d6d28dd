"""Results on standard output."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from rich.cells import cell_len


def print_json(fields: Mapping[str, Any]) -> None:
    print(json.dumps(fields), flush=True)


def print_table(rows: Sequence[dict[str, str]], text_headings: Collection[str]) -> None:
    """No figure is ever cut short, and a column with nothing in it is left out.

    rich would take minutes to lay out the table of a large `check --each`.
    """
    used = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    columns = [_column(heading, [row[heading] for row in rows], heading in text_headings) for heading in used]
    above, headings, *lines = map("  ".join, zip(*columns, strict=True))
    print("\n".join(line.rstrip() for line in (above, headings, "-" * len(headings), *lines) if line.strip()))


def _column(heading: str, cells: list[str], is_text: bool) -> list[str]:
    """The heading on two lines, and the cells, all equally wide."""
    first, _, second = heading.rpartition(" ") if heading.startswith("up to ") else ("", "", heading)
    cells = [first, second, *(" ".join(cell.splitlines()) for cell in cells)]
    widths = [len(cell) if cell.isascii() else cell_len(cell) for cell in cells]
    widest = max(widths)
    gaps = (" " * (widest - width) for width in widths)
    return [cell + gap if is_text else gap + cell for cell, gap in zip(cells, gaps, strict=True)]
