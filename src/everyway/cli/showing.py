"""The commands about one solution: check and show."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit

from everyway.cli.options import Json, Parameter, parameters
from everyway.cli.printing import print_json
from everyway.core.errors import InputError, ResultError
from everyway.core.options import Option
from everyway.core.presenter import Shown
from everyway.core.puzzle import Puzzle
from everyway.report import files
from everyway.store.layout import Store
from everyway.store.read import complete_manifest, numbered_row
from everyway.store.stored_puzzle import puzzle_of


def _readers() -> dict[Callable[..., Shown], list[Parameter]]:
    """Each puzzle's reader of typed solutions, and its options."""
    readers = (family.presenter.read for family in Puzzle.kinds.values())
    return {read: parameters(read)[1:] for read in readers if read}


def hints() -> list[Parameter]:
    return [one for taken in _readers().values() for one in taken]


def _read(text: str, options: dict[str, Any]) -> Shown:
    """Ask each puzzle that takes the options given. A solution beats a fault, and a fault a refusal."""
    given = {one.name: options[one.name] for one in hints() if options[one.name] != one.default}
    found, errors = [], []
    for read, taken in _readers().items():
        if given.keys() <= {one.name for one in taken}:
            try:
                found.append(read(text, **given))
            except InputError as error:
                errors.append(error)
    if not found:
        raise errors[0] if errors else InputError(f"--{' and --'.join(given)} belong to different puzzles.")
    return min(found, key=lambda shown: shown.fault is not None)


def check(
    typed: Annotated[str, Option("A solution, in any notation.", "SOLUTION", positional=True)],
    options: dict[str, Any],
    json: Json = False,
) -> None:
    """Say whether something is a solution and of which class, or where it fails and why."""
    shown = _read(typed, options)
    if json:
        print_json({"is_solution": not shown.fault, **shown.fields, "fault": shown.fault})
    else:
        print(f"{shown.title}: {shown.fault}." if shown.fault else f"{shown.title}.\n{shown.brief}".rstrip())
    raise Exit(1 if shown.fault else 0)


def show(
    typed: Annotated[list[str], Argument(metavar="DIR NAME | SOLUTION", help="A dataset, or a solution.")],
    options: dict[str, Any],
    row: Annotated[int | None, Option("Which row, from 0, in lexicographic order.  [default: 0]", "K")] = None,
    html: Annotated[Path | None, Option("Also write a page that works offline.", "FILE")] = None,
) -> None:
    """Show one solution, step by step."""
    if "://" in typed[0] or os.path.isdir(typed[0]) or row is not None or (len(typed) == 2 and len(typed[0]) > 3):
        shown = _stored(typed, row or 0, options)
    else:
        shown = _read(" ".join(typed), options)
    if shown.fault:
        raise ResultError(f"{shown.title[:1].lower()}{shown.title[1:]}: {shown.fault}.")
    print(f"{shown.title}\n\n{shown.text}")
    if html:
        from everyway.report.pages import solution_page

        folder = Store.at(html.parent)
        files.refuse_overwriting(folder, [html.name])
        try:
            html.expanduser().write_text(solution_page(shown), encoding="utf-8")
        except OSError as error:
            raise InputError(f"cannot write {html}: {error.strerror}.") from error
        print(f"\nWrote {html}")


def _stored(typed: list[str], row: int, options: dict[str, Any]) -> Shown:
    store = Store.at(typed[0])
    if len(typed) != 2:
        raise InputError(f"give a folder and one of its datasets: {', '.join(one.name for one in store.datasets())}.")
    (dataset,) = store.datasets([typed[1]])
    manifest = complete_manifest(dataset)
    if manifest.header.mode == "count":
        raise InputError(f"{dataset.name} is a count, and has no rows to show.")
    puzzle = puzzle_of(manifest.header)
    values = numbered_row(dataset, manifest, puzzle.key, row)[puzzle.columns].iloc[0].tolist()
    shown = puzzle.presenter.show(puzzle, values, **options)
    return shown._replace(title=f"{dataset.name}, row {row}. {shown.title}".rstrip(". "))
