"""A path as people write it down. Each form's reader gives the place of every cube, right or wrong.

Snakes and foldings are both read through these: a snake is a path's joints, and a folding a path that fills a box.
"""

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, permutations
from typing import NamedTuple

from everyway.core.text.typed import NEUTRAL
from everyway.puzzles.snake.box import MOST_CELLS, Box
from everyway.puzzles.snake.rules import position

Place = tuple[int, ...]
NOWHERE = (-9, -9, -9)
"""The place of a cube whose number is missing, or whose cell doesn't exist."""


class Path(NamedTuple):
    places: Sequence[Place]
    box: Box | None = None
    """The box that it lies in, if its form says."""
    is_steps: bool = False

    @property
    def steps(self) -> list[Place]:
        return [tuple(b - a for a, b in zip(*pair, strict=True)) for pair in pairwise(self.places)]

    @property
    def joints(self) -> str:
        return "".join("S" if into == out else "T" for into, out in pairwise(self.steps))

    @property
    def extent(self) -> Box:
        return Box(*(max(axis) - min(axis) + 1 for axis in zip(*self.places, strict=True)))

    def faults(self) -> dict[int, str]:
        """Why this is no path, for each cube at fault."""
        found: dict[int, str] = {}
        taken: dict[Place, int] = {}
        for cube, (place, step) in enumerate(zip(self.places, [(1,), *self.steps], strict=True)):
            if place == NOWHERE:
                found[cube] = f"cube {cube} is nowhere in the box"
            elif place in taken:
                found[cube] = f"cube {cube} lies where cube {taken[place]} does"
            elif sum(map(abs, step)) != 1:
                found[cube] = f"cube {cube} is not beside cube {cube - 1}"
            taken[place] = cube
        return found


def walked(steps: Sequence[Place]) -> Path:
    places: list[Place] = [(0, 0, 0)]
    for step in steps:
        places.append(tuple(at + way for at, way in zip(places[-1], step, strict=True)))
    return Path(places, is_steps=True)


def _drawing(text: str, box: Box | None) -> Iterator[Path]:
    """Read from the end that comes first on the page."""
    lines = textwrap.dedent(text.expandtabs(1)).strip("\n").splitlines()
    if len(lines) < 2:
        return
    grids = [
        [[line[at : at + wide].strip() for at in range(0, len(line), wide)] for line in lines] for wide in (1, 2, 3)
    ]
    cells = [re.split(r"[,;\t]|(?<=\w) +", re.sub(r"[\[\](){}]", "", line)) for line in text.splitlines()]
    for grid in (*grids, [[cell.strip() for cell in row] for row in cells]):
        marks = {(0, y, z): mark for y, row in enumerate(grid) for z, mark in enumerate(row) if mark}
        for blank in ("", *sorted(set(marks.values()))) if len(set(marks.values())) <= 4 else ():
            drawn: set[Place] = {place for place, mark in marks.items() if mark != blank}
            if path := _traced(drawn):
                yield path


def _traced(drawn: set[Place]) -> Path | None:
    def beside(place: Place) -> list[Place]:
        _, y, z = place
        return [other for other in ((0, y - 1, z), (0, y, z - 1), (0, y, z + 1), (0, y + 1, z)) if other in drawn]

    places = sorted(place for place in drawn if len(beside(place)) == 1)[:1]
    while places and len(onward := [place for place in beside(places[-1]) if place not in places[-2:]]) == 1:
        places.append(onward[0])
    return Path(places) if places and len(places) == len(drawn) else None


# The six ways, in the order of `box.DIRECTIONS`.
_STEPS = [(-1, 0, 0), (1, 0, 0), (0, -1, 0), (0, 1, 0), (0, 0, -1), (0, 0, 1)]
_ALPHABETS = [
    {name: step for names, step in zip(ways.split(), _STEPS, strict=True) for name in names.split(",")}
    for ways in (
        "d,down u,up b,back,backward,backwards,away,in f,front,forward,forwards,towards,out l,left r,right",
        "d,down u,up n,north s,south w,west e,east",
        "-x +x,x -y +y,y -z +z,z",
        "x- x+ y- y+ z- z+",
        "\u2297 \u2299 ^,\u2191 v,\u2193 <,\u2190 >,\u2192",
    )
]


def _directions(text: str, box: Box | None) -> Iterator[Path]:
    """Read directions. Either each has a length before it, or each has one after it, or none has a length."""
    if re.fullmatch(r"[^\w+-]*(?:[xyzXYZ][^a-zA-Z+-]*)+", text) and not text.islower() and not text.isupper():
        text = re.sub("[xyz]", r"-\g<0>", text)  # Only the letter case can tell the two ways apart.
    text = NEUTRAL.sub(" ", text.lower())
    for alphabet in _ALPHABETS if text.strip(" 0123456789") else []:
        way = "|".join(map(re.escape, sorted(alphabet, key=len, reverse=True)))
        for one in (rf"(?P<way>{way}) *+(?P<length>[0-9]{{0,2}}+)", rf"(?P<length>[0-9]{{0,2}}+) *+(?P<way>{way})"):
            if not re.sub(one, "", text).strip(" -/|:>" if "x" not in way else " "):
                runs = [(alphabet[run["way"]], int(run["length"] or 1)) for run in re.finditer(one, text)]
                if runs and sum(length for _, length in runs) < 2 * MOST_CELLS:
                    yield walked([step for step, length in runs for _ in range(length)])
                    return


def _instructions(text: str, box: Box | None) -> Iterator[Path]:
    """Read the instructions that `show` prints, from either end."""
    runs = re.findall(r"\b([0-9]{1,3}) (?:cubes? )?([a-z]+)(?: from you| you)?, to cube ([0-9]+)", text)
    for path in _directions(" ".join(length + way for length, way, _ in runs), box):
        yield Path(path.places[::-1] if runs[-1][2] == "0" else path.places)


def _coordinates(text: str, box: Box | None) -> Iterator[Path]:
    """Read places in two or three dimensions. If all of them are unit vectors, they are steps instead."""
    header, _, rest = text.strip().partition("\n")
    names = [name.strip('" ') for name in re.split(r"[,;\t]| +", header.lower())]
    table = names[-3:] == ["x", "y", "z"] or names[-2:] == ["x", "y"]
    text = re.sub(r"\.0\b", "", rest if table else text)
    if re.search(r"[^-+0-9\s,;()\[\]{}<>]", text):
        return
    groups = re.split(
        r"[()\[\]{}<>\n]" if re.search(r"[(\[{<\n]", text.strip()) else ";" if ";" in text else r"(?<!,)\s", text
    )
    rows = [row for group in groups if (row := [int(number) for number in re.findall("-?[0-9]{1,9}", group)])]
    rows = [row[names.index("x") - len(names) :] for row in rows] if table else rows
    if len(rows) > 3 and {len(row) for row in rows} in ({2}, {3}):
        places = [(0, *row)[-3:] for row in rows]
        yield walked(places) if all(place in _STEPS for place in places) else Path(places)


def _numbers(text: str) -> list[int]:
    """The text's numbers, counted from 0, if they are nearly an order of some numbers from 0 or 1. Otherwise none."""
    if not re.fullmatch(r"(?:[\s,;()\[\]{}'\"|/>]|[0-9]{1,3}+(?![0-9])(?:\s*->?\s+|->?(?=[0-9]))?)++", text):
        return []
    found = [int(number) for number in re.findall("[0-9]+", text)]
    if not 2 <= len(found) <= MOST_CELLS or 4 * len(set(found)) < 3 * len(found):
        return []
    from_one = min(found) == 1 and len(found) in found and found != sorted(found)
    return [number - 1 for number in found] if from_one else found


def _in_best_box(cells: Sequence[int], size: int, box: Box | None) -> Path:
    sizes = dict.fromkeys([len(cells), min(size, MOST_CELLS)])
    boxes = [Box(*sides) for sides in permutations(box)] if box else [one for n in sizes for one in Box.all_with(n)]
    paths = (Path([position(cell, one) if 0 <= cell < one.cells else NOWHERE for cell in cells], one) for one in boxes)
    return min(paths, key=lambda path: len(path.faults()))


def _cells(text: str, box: Box | None) -> Iterator[Path]:
    """Read each cube's cell, also where `show` or `--json` has put them among other things."""
    labelled = re.findall(r'(?:^ *+cells|"folding": *\[)([0-9, ]+)', text, re.MULTILINE)
    if cells := _numbers(labelled[0] if len(labelled) == 1 else text):
        yield _in_best_box(cells, max(cells) + 1, box)


def _layers(text: str, box: Box | None) -> Iterator[Path]:
    """Read each cube's number in its place. Under headings, layers may stand side by side in several bands."""
    bands = re.split(r"(?im)^[^\w\n]*+((?:(?:layer|level|z *=) *[0-9]+(?: \(bottom\))?[^\w\n]*)+)$", text)
    ordered = "" if bands[0].strip().startswith("Seen from above") else bands[0]
    for headings, band in zip(bands[1::2], bands[2::2], strict=True):
        across, rows = len(re.findall("[0-9]+", headings)), [line.split() for line in band.splitlines()]
        for at in range(across):
            ordered += "".join(
                f" {' '.join(row[at * len(row) // across : (at + 1) * len(row) // across])}" for row in rows
            )
    if cubes := _numbers(ordered):
        cell_of = {cube: cell for cell, cube in enumerate(cubes)}
        yield _in_best_box([cell_of.get(cube, -1) for cube in range(len(cubes))], len(cubes), box)


class Form(NamedTuple):
    description: str
    example: str
    read: Callable[[str, Box | None], Iterator[Path]]


FORMS = {
    "drawing": Form("a drawing", "of the snake laid flat, in any mark", _drawing),
    "directions": Form("steps", "RRDRD, +x -y, or R2 U1", _directions),
    "instructions": Form("instructions", "as everyway prints them", _instructions),
    "coordinates": Form("coordinates", "(0,0) (1,0), or (0,0,0) (0,0,1)", _coordinates),
    "cells": Form("each cube's cell", "0,1,2,5,8", _cells),
    "layers": Form("layers", "each cube's number in its place", _layers),
}


def read_paths(text: str, box: Box | None = None) -> dict[str, Path]:
    """The text's path in each form that can read it, the best first.

    A doubtful one that is over a quarter wrong is left out.
    """
    found = {name: path for name, form in FORMS.items() for path in sorted(form.read(text, box), key=_length)}
    # A table of numbers that makes sense both ways is layers, and a plain list is cells.
    table = len({len(re.findall("[0-9]+", row)) for row in re.split(r"[\n\]]", text) if re.search("[0-9]", row)}) == 1
    layered = table and bool(re.search(r"[\n\]]", text.strip()))
    wrong = {name: len(path.faults()) for name, path in found.items()}
    names = sorted(found, key=lambda name: (wrong[name], layered and name == "cells"))
    sure = {name for name, path in found.items() if name == "directions" or (box and box.cells == _length(path))}
    return {name: found[name] for name in names if name in sure or 4 * wrong[name] <= _length(found[name])}


def _length(path: Path) -> int:
    return len(path.places)
