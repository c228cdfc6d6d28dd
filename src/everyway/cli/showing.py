"""The commands about one solution: check and show."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit

from everyway.cli.options import Json, Parameter, parameters
from everyway.cli.printing import print_json, print_table
from everyway.core.errors import InputError, ResultError
from everyway.core.protocol.options import Option, read_text
from everyway.core.protocol.page import Page
from everyway.core.protocol.presenter import Shown
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.text.code import looks_like_code
from everyway.core.text.lines import Line, lines
from everyway.core.text.typed import UNREAD_CODE, Unrecognised, briefly, unwrap
from everyway.core.text.words import counted, say
from everyway.store.layout import Dataset, Store
from everyway.store.opened import Opened
from everyway.store.read import numbered_row
from everyway.store.verdict import summary_if_right


def _readers() -> dict[Callable[..., Shown], tuple[list[Parameter], Sequence[str]]]:
    """Each puzzle's reader of typed solutions, with its options and its notations."""
    presenters = (family.presenter for family in Puzzle.kinds.values())
    return {one.read: (_options_of(one.read), one.notations) for one in presenters if one.read}


@cache
def _options_of(read: Callable[..., Shown]) -> list[Parameter]:
    return parameters(read)[1:]


def hints() -> list[Parameter]:
    return [one for taken, _ in _readers().values() for one in taken]


def _fitting_readers(options: dict[str, Any]) -> list[Callable[[str], Shown]]:
    """The readers that take every option that was given, with those filled in."""
    given = {one.name: options[one.name] for one in hints() if options[one.name] != one.default}
    found: list[Callable[[str], Shown]] = []
    for read, (taken, notations) in _readers().items():
        ours = {"notation": given["notation"].strip().lower()} if notations and "notation" in given else {}
        if given.keys() <= {one.name for one in taken} and set(ours.values()) <= set(notations):
            found.append(partial(read, **given | ours))
    if found:
        return found
    every_notation = [notation for _, notations in _readers().values() for notation in notations]
    if "notation" in given and given["notation"].strip().lower() not in every_notation:
        raise InputError(f"{given['notation']!r} is not a notation; choose from {', '.join(every_notation)}.")
    raise InputError(f"--{' and --'.join(given)} belong to different puzzles.")


def read_solution(text: str, options: dict[str, Any]) -> list[Shown]:
    """What each puzzle that takes the options given makes of it, the likeliest first."""
    found, errors = [], []
    for read in _fitting_readers(options):
        try:
            found.append(read(text))
        except InputError as error:
            errors.append(error)
        if found and not (found[-1].fault or found[-1].doubt):
            return found[-1:]
    causes = [error for error in errors if not isinstance(error, Unrecognised)]
    if causes and all(shown.doubt == 2 for shown in found):
        raise InputError("\nOr: ".join(dict.fromkeys(map(str, causes))))
    if found:
        return sorted(found, key=lambda shown: (shown.doubt, shown.fault is not None))
    forms = (str(error).partition("\n")[2] for error in errors)
    cause = UNREAD_CODE if looks_like_code(unwrap(text)) else f"the form of this is unknown: {briefly(errors[0])}"
    raise Unrecognised("\n".join([cause, *forms]))


def check(
    typed: Annotated[str | None, Option("A solution, in any notation.", "SOLUTION", positional=True)] = None,
    file: Annotated[Path | None, Option("Read it from this file.")] = None,
    each: Annotated[bool, Option("There is one on each line.")] = False,
    *,
    options: dict[str, Any],
    json: Json = False,
) -> None:
    """Say whether something is a solution and of which class, or where it fails and why."""
    if (typed is None) == (file is None):
        raise InputError("give either a solution or --file.")
    text = read_text(file) if file else typed or ""
    if each:
        raise Exit(_check_each(text, options, json))
    shown, *others = read_solution(text, options)
    if json:
        print_json(_fields(shown))
    else:
        print(f"{_verdict(shown)}.\n{shown.brief}".rstrip())
    for other in others if shown.fault else []:
        if not other.fault:
            (say if json else print)(f"It can also be read so: {other.title}.")
    raise Exit(1 if shown.fault else 0)


def _verdict(shown: Shown) -> str:
    return f"{shown.title}: {shown.fault}" if shown.fault else shown.title


def _fields(shown: Shown) -> dict[str, Any]:
    return {"is_solution": not shown.fault, **shown.fields, "fault": shown.fault}


def _read_line(line: Line, options: dict[str, Any]) -> Shown:
    """Read a line in the notation that its header suggests, if that makes it a solution, and otherwise by its looks."""
    if line.notation and not options["notation"]:
        with suppress(InputError):
            if not (shown := read_solution(line.text, {**options, "notation": line.notation})[0]).fault:
                return shown
    return read_solution(line.text, options)[0]


def _check_each(text: str, options: dict[str, Any], json: bool) -> int:
    """Judge every input of a file, print the verdicts, and return the exit status."""
    _fitting_readers(options)  # Options that don't go together are one error, and not one for each line.
    status, rows, offered = 0, [], Counter[str]()
    presenters = [family.presenter for family in Puzzle.kinds.values() if family.presenter.read]
    headings = {first: notation for one in presenters for first, notation in one.headings.items()}
    skimming = [] if any(options[one.name] != one.default for one in hints()) else presenters
    for line in lines(text, lambda one: not read_solution(one, options)[0].fault, headings):
        try:
            line.check_whole()
            skimmed = (one.skim(line.text, line.notation) for one in skimming)
            shown = next(filter(None, skimmed), None) or _read_line(line, options)
        except InputError as error:
            say(f"error: line {line.number}: {briefly(error)}")
            status, verdict = 2, "Not read"
            fields: dict[str, Any] = {"is_solution": None, "error": briefly(error)}
        else:
            status, verdict, fields = max(status, 1 if shown.fault else 0), _verdict(shown), _fields(shown)
        for other in fields.get("other_readings", []):
            offered[other["read_as"]] += 1
        if json:
            print_json({"line": line.number, **({"name": line.name} if line.name else {}), **fields})
        else:
            read_as, least = str(fields.get("read_as", "")), ",".join(map(str, fields.get("class") or []))
            rows.append({"line": str(line.number), "name": line.name, "read as": read_as, "class": least})
            rows[-1]["verdict"] = verdict
    if rows:
        print_table(rows, ("name", "read as", "class", "verdict"))
    for form, times in offered.items():
        say(f"Read as {form}, {counted(times, 'more line')} would be right. --notation says which reading you mean.")
    return status


def show(
    typed: Annotated[
        list[str] | None, Argument(metavar="DIR NAME | SOLUTION", help="A dataset, or a solution.")
    ] = None,
    file: Annotated[Path | None, Option("Read a solution from this file.")] = None,
    *,
    options: dict[str, Any],
    row: Annotated[int | None, Option("Which row, from 0, in lexicographic order.  [default: 0]", "K")] = None,
    html: Annotated[Path | None, Option("Also write a page that works offline.", "FILE")] = None,
) -> None:
    """Show one solution, step by step."""
    if (not typed) == (file is None):
        raise InputError("give a folder and a dataset, or a solution, or --file.")
    if typed and (
        "://" in typed[0] or os.path.isdir(typed[0]) or row is not None or (len(typed) == 2 and len(typed[0]) > 3)
    ):
        shown = _stored(typed, row or 0, options)
    else:
        text = read_text(file or Path("-")) if file or typed == ["-"] else " ".join(typed or [])
        shown = min(read_solution(text, options), key=lambda shown: shown.fault is not None)
    if shown.fault:
        raise ResultError(f"{shown.title[:1].lower()}{shown.title[1:]}: {shown.fault}.\n{shown.brief}".rstrip())
    print(page := Page(shown))
    if html:
        print(f"\nWrote {page.save(html)}")


def _stored(typed: list[str], row: int, options: dict[str, Any]) -> Shown:
    store = Store.at(typed[0])
    if len(typed) != 2:
        raise InputError(f"give a folder and one of its datasets: {', '.join(one.name for one in store.datasets())}.")
    return stored_row(store.only(typed[1]), row, **options)


def stored_row(dataset: Dataset, row: int, **options: Any) -> Shown:
    summary = summary_if_right(opened := Opened(dataset))
    if opened.header.mode == "count":
        raise InputError(f"{dataset.name} is a count, and has no rows to show.")
    puzzle = opened.puzzle
    values = numbered_row(opened, row)[puzzle.columns].iloc[0].tolist()
    shown = puzzle.presenter.show(puzzle, values, **options)
    where = f"{dataset.name}, number {row}"
    # Classes are numbered in the order of their least rows.
    has_classes = puzzle.table == Puzzle.table and summary.classes and "classes" not in summary.unsaid
    if has_classes and (row == 0 or opened.header.mode == "classes"):
        where += f", in class {row + 1:,} of {summary.classes:,}"
    return shown._replace(title=f"{where}. {shown.title}".rstrip(". "))
