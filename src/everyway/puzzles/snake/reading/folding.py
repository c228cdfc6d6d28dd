"""Judge a folding that someone typed."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import pairwise, permutations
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
    verdicts = []
    for name in [form] if form else paths:
        for path in (paths[name], *(_stretched(paths[name], snake, box) if name == "directions" and snake else ())):
            verdicts.append(_judged(path, name, box, snake))
            if not verdicts[-1].fault:
                return verdicts[-1]
    whole = [one for one in verdicts if 4 * len(one.path.places) >= 3 * one.box.cells]
    if not whole and not box:
        _refuse_a_snake(text, box)
        cause = f"these {len(verdicts[0].path.places)} cubes are no whole folding."
        if "directions" not in paths:
            raise typed.Unrecognised(f"{cause}\n{KNOWN_FORMS}")
        raise InputError(cause if snake else f"{cause} If each step is a whole segment, give --snake.")
    return (whole or verdicts)[0]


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


def _stretched(path: Path, snake: str, box: Box | None) -> Iterator[Path]:
    """If there is one step for each segment of the snake: those steps at full length, from either of its ends."""
    with suppress(InputError):
        lengths = [len(straights) + 1 for straights in notation.read(snake, box).joints.split("T")]
        for some in (lengths, lengths[::-1]) if len(lengths) == len(path.steps) else ():
            yield walked([step for step, length in zip(path.steps, some, strict=True) for _ in range(length)])


def _judged(path: Path, form: str, box: Box | None, snake: str | None) -> Judged:
    path = _laid_flat(path, box) if box and 1 in box else path
    if len(path.places) > MOST_CELLS:
        raise InputError(f"read as {FORMS[form].description}, this has more than the limit of {MOST_CELLS} cubes.")
    cube = next((cube for cube in notation.CUBES if abs(cube.cells - len(path.places)) <= 1), None)
    fills = path.extent.cells == len(path.places)
    own = path.box or (path.extent if fills or not cube else cube)
    chain = None if snake is None else notation.read(snake, box or (own if fills and own != cube else None))
    box = chain.box if chain else box or own

    bends = (
        min((_bends(path.joints, joints) for joints in (chain.joints, chain.joints[::-1])), key=_late) if chain else {}
    )
    faults = {**bends, **_outside(path, box), **path.faults()}
    if len(path.places) < box.cells:
        faults[len(path.places)] = f"it ends after {len(path.places)} cubes, and a {box} box holds {box.cells}"
    if faults:
        return Judged(path, form, box, faults[min(faults)], False)
    return Judged(path, form, path.extent, None, bool(chain and _bends(path.joints, chain.joints)))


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
