"""The commands about one solution: check and show."""

import os
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from everyway.cli import options as o
from everyway.cli.printing import print_json
from everyway.errors import InputError, ResultError
from everyway.roulette import rules as roulette_rules
from everyway.roulette import show as games
from everyway.roulette.notation import numbers, read_game
from everyway.roulette.puzzle import LARGEST_RING, Roulette
from everyway.roulette.rules import Moves
from everyway.snake import rules as snake_rules
from everyway.snake import show as foldings
from everyway.snake.box import Box
from everyway.snake.first import first_folding
from everyway.snake.puzzle import Snake
from everyway.snake.survey import Survey
from everyway.store.layout import Store
from everyway.store.read import Complete, puzzle_of


def check(
    typed: Annotated[
        list[str], Argument(metavar="MOVES|ROW", help="Moves, or a row of pitches as numbers or note names.")
    ],
    ring: o.Ring = None,
    letters: o.Letters = None,
    json: o.Json = False,
) -> None:
    """Say whether a game solves the roulette and of which class, or which move fails and why."""
    game = read_game(" ".join(typed), ring, letters)
    fault = games.fault(game)
    if json:
        members = None if fault else roulette_rules.orbit(game.moves, game.ring)
        about = {"class": members and min(members), "orbit_size": members and len(members), "fault": fault}
        print_json({"is_solution": not fault, "ring": game.ring, "moves": game.moves, **about})
    elif fault:
        print(f"Not a solution on a ring of {game.ring}: {fault}.")
    else:
        print(f"A solution on a ring of {game.ring}.\n{games.summary(game.moves, game.ring)}")
    raise Exit(1 if fault else 0)


def show(
    typed: Annotated[
        list[str], Argument(metavar="DIR NAME | SOLUTION", help="A dataset; or moves, pitches or a folding's cells.")
    ],
    row: Annotated[
        int | None, Option(metavar="K", help="Which row, from 0, in lexicographic order.  [default: 0]")
    ] = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Also write a page that works offline.")] = None,
    from_end: Annotated[bool, Option("--from-end", help="Fold a snake starting from its last cube.")] = False,
    box: o.BoxOption = None,
    ring: o.Ring = None,
    letters: o.Letters = None,
) -> None:
    """Show one solution, move by move or segment by segment."""
    if "://" in typed[0] or os.path.isdir(typed[0]) or row is not None or (len(typed) == 2 and len(typed[0]) > 3):
        title, solution, shape = _stored(typed, row or 0)
    else:
        title, solution, shape = _typed(" ".join(typed), box, ring, letters)
    text = (
        games.describe(solution, len(solution) + 1) if shape is None else foldings.describe(solution, shape, from_end)
    )
    print(f"{title}\n\n{text}")
    if html:
        _write_page(html, title, text, solution, shape, from_end)


def _stored(typed: list[str], row: int) -> tuple[str, Moves, Box | None]:
    """A title, the solution, and its box if it is a folding."""
    store = Store.at(typed[0])
    if len(typed) != 2:
        raise InputError(
            f"give a folder and one of its datasets: {', '.join(found.name for found in store.datasets())}."
        )
    complete = Complete.open(store.datasets([typed[1]])[0])
    puzzle, title = puzzle_of(complete.header), f"{typed[1]}, row {row}"
    if complete.header.mode == "count":
        raise InputError(f"{typed[1]} is a count, and has no rows to show.")
    values = complete.row(row)[puzzle.columns].iloc[0].tolist()
    if isinstance(puzzle, Survey):
        if (found := first_folding(values[0], puzzle.box)) is None:
            raise ResultError(f"{title} is the snake {values[0]}, but that doesn't fold.")
        return f"{title}: {values[0]}, in one of its {values[1]:,} classes", tuple(found.tolist()), puzzle.box
    if not isinstance(puzzle, Roulette | Snake):
        print(f"{title}\n\n{','.join(map(str, values))}")
        raise Exit(0)
    return title, tuple(values), puzzle.box if isinstance(puzzle, Snake) else None


def _typed(text: str, box: str | None, ring: int | None, letters: str | None) -> tuple[str, Moves, Box | None]:
    try:
        cells = numbers(text)
        shape = Box.parse(box) if box else Box.around(cells)
    except InputError:
        if box:
            raise
        cells, shape = (), None
    folds = shape is not None and snake_rules.is_folding(cells, "?" * len(cells), shape)
    if not box and len(cells) <= LARGEST_RING and not (folds and ring is None and len(cells) > 6):
        game = read_game(text, ring, letters)
        if not (fault := games.fault(game)):
            return f"A game on a ring of {game.ring}", game.moves, None
        if not folds:
            raise ResultError(f"not a solution on a ring of {game.ring}: {fault}.")
    if shape is None or not folds:
        raise ResultError(
            f"not a folding: the cells must be 0 to {shape.cells - 1 if shape else 'N-1'}, each once and beside "
            "the one before."
        )
    return f"A folding of {snake_rules.joints_of(cells, shape)} in a {shape} box", cells, shape


def _write_page(path: Path, title: str, text: str, solution: Moves, box: Box | None, from_end: bool) -> None:
    from everyway.report.pages import page
    from everyway.report.render import PAGE_BEGINNING, refuse_overwriting_file
    from everyway.roulette.pictures import circle
    from everyway.snake.viewer import viewer

    folder = Store.at(path.parent)
    refuse_overwriting_file(folder, path.name, PAGE_BEGINNING)
    content: dict[str, Any] = {"exhibits": [], "viewer": None}
    if box is None:
        content["exhibits"] = [circle(solution, len(solution) + 1)]
    else:
        content["viewer"] = viewer(solution, box, from_end)
    try:
        path.expanduser().write_text(page("solution.html", title=title, text=text, **content), encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}.") from error
    print(f"\nWrote {path}")
