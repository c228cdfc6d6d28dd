"""Judge a folding that someone typed."""

import re
import shlex
from functools import cache
from itertools import groupby, pairwise, permutations
from typing import NamedTuple

import numpy as np

from everyway.core.errors import InputError
from everyway.core.text import typed
from everyway.puzzles.snake.box import MOST_CELLS, Box
from everyway.puzzles.snake.catalogue import identify
from everyway.puzzles.snake.reading import notation
from everyway.puzzles.snake.reading.paths import FORMS, Path, read_paths, walked

KNOWN_FORMS = "\n".join(["A folding can be:", *(f"  {form.description:22}{form.example}" for form in FORMS.values())])


class Judged(NamedTuple):
    path: Path
    form: str
    box: Box
    fault: str | None
    reversed: bool
    """Whether the path begins at the snake's last cube."""

    @property
    def cells(self) -> list[int]:
        places = np.array(self.path.places)
        return ((places - places.min(axis=0)) @ self.box.strides).tolist()  # type: ignore[no-any-return]


def judge(text: str, box: Box | None = None, snake: str | None = None, form: str | None = None) -> Judged:
    text = typed.unwrap(text)
    if text.count("cells ") > 1:
        raise InputError("this holds several foldings. Put the cells of each on one line, and give --each.")
    if not (paths := read_paths(text, box)):
        typed.refuse_several(text)
        _refuse_a_snake(text, box)
        raise typed.Unrecognised(f"it is not nearly a path through a box.\n{KNOWN_FORMS}")
    if form is not None and form not in paths:
        raise InputError(f"this can't be read as {FORMS[form].description}; check it, or leave out --notation.")
    verdicts = [_judged(path, name, box, snake) for name, path in paths.items() if form in (None, name)]
    if sure := [one for one in verdicts if box or snake or _is_sure(one)]:
        return min(sure, key=lambda one: one.fault is not None)
    _refuse_a_snake(text, box)
    cause = f"these {len(verdicts[0].path.places)} cubes are no whole folding. To judge them as one, give --box."
    raise InputError(f"{cause} If each step is a segment, give --snake." if verdicts[0].path.is_steps else cause)


def _is_sure(one: Judged) -> bool:
    """Whether the text must be meant as a folding, though neither a box nor a snake is given."""
    return len(one.path.places) in (cube.cells for cube in notation.CUBES) if one.fault else sorted(one.box)[1] > 1


def plain_folding(text: str) -> tuple[list[int], Box] | None:
    """The cells and the box, if the text is just the cells of a folding, with commas."""
    cells = list(map(int, text.split(","))) if re.fullmatch("[0-9]{1,3}(?:,[0-9]{1,3}){12,255}", text) else []
    if not cells or sorted(cells) != list(range(len(cells))):
        return None
    return next(((cells, box) for box, links in _links(len(cells)) if links.issuperset(pairwise(cells))), None)


@cache
def _links(cells: int) -> list[tuple[Box, set[tuple[int, int]]]]:
    """Each box of so many cells, with the pairs of them that touch."""
    apart = ((box, np.abs(box.positions[:, None] - box.positions).sum(axis=2)) for box in Box.all_with(cells))
    return [(box, {(a, b) for a, b in np.argwhere(steps == 1).tolist()}) for box, steps in apart]


def _refuse_a_snake(text: str, box: Box | None) -> None:
    try:
        reading = notation.read(text, box)
    except InputError:
        return
    if reading.box.cells > 8:
        named = identify(reading.joints, reading.box)
        typed_so = named.name if named and not named.backwards else reading.joints
        sides = "" if reading.box in notation.CUBES else f" --box {reading.box}"
        raise InputError(
            f"this is a snake, and not a folding of one. To fold it: everyway snake {shlex.quote(typed_so)}{sides} "
            "--html page.html"
        )


def _as_steps_of(path: Path, joints: str) -> Path:
    """The snake's own path, from steps that count each segment's steps, or its cubes, or nothing."""
    runs, counts = zip(*((step, len(list(same))) for step, same in groupby(path.steps)), strict=True)
    if len(path.joints) == len(joints) and not (_bends(path.joints, joints) and _bends(path.joints, joints[::-1])):
        return path
    for spelt in (joints, joints[::-1]):
        lengths = [len(straights) + 1 for straights in spelt.split("T")]
        if list(counts) in ([1] * len(lengths), [length + 1 for length in lengths]):
            return walked([step for step, length in zip(runs, lengths, strict=True) for _ in range(length)])
    ours, theirs = (" ".join(map(str, some)) for some in (counts, lengths[::-1]))
    raise InputError(f"its segments, {ours}, can't be that snake's, which have {theirs} steps.")


def _judged(path: Path, form: str, box: Box | None, snake: str | None) -> Judged:
    if len(path.places) > MOST_CELLS:
        raise InputError(f"read as {FORMS[form].description}, this has more than the limit of {MOST_CELLS} cubes.")
    cube = next((cube for cube in notation.CUBES if cube.cells == len(path.places)), None)
    fills = path.extent.cells == len(path.places)
    own = path.box or (path.extent if fills or not cube else cube)
    chain = None if snake is None else notation.read(snake, box or (own if fills and own != cube else None))
    box = chain.box if chain else box or own
    path = _as_steps_of(path, chain.joints) if chain and path.is_steps else path
    path = _laid_flat(path, box) if 1 in box else path

    bends = [_bends(path.joints, joints) for joints in (chain.joints, chain.joints[::-1])] if chain else [{}]
    faults = {**min(bends, key=_late), **_outside(path, box), **path.faults()}
    if len(path.places) < box.cells:
        faults[len(path.places)] = f"it ends after {len(path.places)} cubes, and a {box} box holds {box.cells}"
    if faults:
        return Judged(path, form, box, faults[min(faults)], False)
    return Judged(path, form, path.extent, None, bool(bends[0]))


def _laid_flat(path: Path, box: Box) -> Path:
    """Turned to lie as the flat box does. Steps such as up and right would stand it on its edge."""
    for axes in permutations(range(3)):
        if tuple(path.extent[axis] for axis in axes) == box:
            return path._replace(places=[tuple(place[axis] for axis in axes) for place in path.places])
    return path


def _bends(made: str, joints: str) -> dict[int, str]:
    ways = {"S": "runs straight", "T": "turns"}
    return {
        cube + 1: f"at cube {cube} it {ways[ours]}, where the snake {ways[theirs]}"
        for cube, (ours, theirs) in enumerate(zip(made, joints, strict=False), 1)
        if theirs not in (ours, "?")
    }


def _late(faults: dict[int, str]) -> tuple[int, int]:
    return len(faults), -min(faults, default=0)


def _outside(path: Path, box: Box) -> dict[int, str]:
    """A fault for each cube from which on the path doesn't fit the box, however that is turned."""
    places = np.array(path.places)
    spans = np.sort(np.maximum.accumulate(places) - np.minimum.accumulate(places), axis=1)
    return {
        cube: f"cube {cube} lies outside a {box} box"
        for cube in np.flatnonzero((spans >= sorted(box)).any(axis=1)).tolist()
    }
