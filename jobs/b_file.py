#!/usr/bin/env python3
"""Print one column of some reports' counts.csv as an OEIS b-file, which has a line "n a(n)" for each term.

python jobs/b_file.py results/latest/counts.csv results/records/counts.csv solutions > b141599.txt
python jobs/b_file.py results/latest/counts.csv solutions --box 2x2xN --divide 2 > b003752.txt
python jobs/b_file.py results/latest/counts.csv solutions --puzzle queens > b000170.txt
"""

import csv
import json
import re
from pathlib import Path
from typing import Annotated

import typer

from everyway import InputError
from everyway.cli.ending import plain_errors
from everyway.core.protocol.options import read_text
from everyway.core.text.words import say

_CHANGED = "is not as this everyway writes it. Run `everyway report` again, and don't save the file from a spreadsheet."
_BOX = typer.Option(help="A family of boxes, such as 2x2xN or NxN.  [default: the rings, of 2n positions]")
_PUZZLE = typer.Option(metavar="KIND", help="A puzzle of which one option varies. That option is n.")


def varying(rows: list[dict[str, str]], kind: str) -> list[int | None]:
    """The n of each row of this kind: the value of the one option in which those rows differ."""
    try:
        options = [json.loads(row["options"]) if row["puzzle"] == kind else None for row in rows]
    except (KeyError, TypeError, ValueError):
        raise InputError(f"the table {_CHANGED}") from None
    ours = [one for one in options if one is not None]
    names = sorted({name for one in ours for name in one})
    if not ours:
        raise InputError(
            f"there is no dataset of {kind!r}, but only of {', '.join(sorted({row['puzzle'] for row in rows}))}."
        )
    numbers = [name for name in names if all(type(one.get(name)) is int for one in ours)]
    differing = [name for name in names if any(one.get(name) != ours[0].get(name) for one in ours)] or numbers
    if len(differing) != 1 or differing[0] not in numbers:
        raise InputError(
            f"just one whole-number option of {kind} must vary, and here {' and '.join(differing) or 'none'} could. "
            "Name the datasets of one sequence to `everyway report`."
        )
    return [one and one[differing[0]] for one in options]


def index(row: dict[str, str], box: str | None) -> int | None:
    """The n of a row that counts all the games of a ring, or all the paths of a box of the family."""
    if box is None:
        is_whole = row["ring"] and not any(row.get(option) for option in ("start", "fixed_by", "sample"))
        return int(row["ring"]) // 2 if is_whole and int(row["ring"]) % 2 == 0 else None
    if not row["box"] or row["puzzle"] not in ("survey", "snake") or set(row["joints"]) - {"?"}:
        return None
    if not re.fullmatch("(?=.*n)([0-9]+|n)(x([0-9]+|n)){1,2}", family := box.lower()):
        raise InputError(f"{box!r} is no family of boxes; give one such as 2x2xN or NxN.")
    sides = sorted(map(int, row["box"].split("x")))
    return next(
        (n for n in sides if sorted(map(int, f"1x{family}".replace("n", str(n)).split("x")[-3:])) == sides), None
    )


def table(counts: Path, column: str) -> list[dict[str, str]]:
    rows = list(csv.DictReader(read_text(counts).splitlines()))
    if not rows or not {column, "ring"} <= rows[0].keys():
        raise InputError(f"{counts} has no column {column!r}, or {_CHANGED}")
    if not all(re.fullmatch("[0-9]*", row[name] or "") for row in rows for name in ("ring", column)):
        raise InputError(f"{counts} has a ring or a {column} that is no whole number, so it {_CHANGED}")
    return rows


def b_file(
    counts: list[Path],
    column: str,
    box: Annotated[str | None, _BOX] = None,
    divide: Annotated[int, typer.Option(min=1, help="Divide each term by this.")] = 1,
    puzzle: Annotated[str | None, _PUZZLE] = None,
) -> None:
    terms: dict[int, int] = {}
    rows = [row for file in counts for row in table(file, column)]
    if damaged := [row["name"] for row in rows if not row["puzzle"]]:
        raise InputError(f"{damaged[0]} is damaged, and may hold a term; mend it or move it away, and report again.")
    kinds = {row["puzzle"] for row in rows}
    if not (puzzle or box or kinds & {"roulette", "snake", "survey"}):
        if len(kinds) > 1:
            raise InputError(f"give --puzzle with one of {', '.join(sorted(kinds))}.")
        (puzzle,) = kinds
    for row, n in zip(rows, varying(rows, puzzle) if puzzle else [index(row, box) for row in rows], strict=True):
        if n is None:
            continue
        if row["verdict"] in ("differs", "incomplete"):
            raise InputError(f"the verdict on {row['name']} is {row['verdict']!r}, so it gives no term.")
        if row[column]:
            if int(row[column]) % divide:
                raise InputError(f"the {column} of {row['name']}, {row[column]}, doesn't divide by {divide}.")
            if terms.setdefault(n, int(row[column]) // divide) != int(row[column]) // divide:
                raise InputError(f"{row['name']} and another dataset give different values for term {n}.")
    if not terms:
        raise InputError(f"no dataset of this sequence has a figure in the column {column}.")
    if gaps := [n for n in range(min(terms), max(terms)) if n not in terms]:
        raise InputError(f"term {gaps[0]} is missing, and a b-file may have no gaps.")
    if min(terms) > 1:
        say(f"These terms begin at n = {min(terms)}, not at 1. Give the counts.csv that has the earlier ones too.")
    print("\n".join(f"{n} {terms[n]}" for n in sorted(terms)))


if __name__ == "__main__":
    with plain_errors():
        typer.run(b_file)
