"""Judge a folding that someone typed."""

from itertools import permutations
from typing import NamedTuple

import numpy as np

from everyway.core.errors import InputError
from everyway.core.text import typed
from everyway.puzzles.snake.box import MOST_CELLS, Box
from everyway.puzzles.snake.reading import notation
from everyway.puzzles.snake.reading.paths import FORMS, Path, read_paths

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
        raise typed.Unrecognised(f"it is not nearly a path through a box.\n{KNOWN_FORMS}")
    if (form := form or next(iter(paths))) not in paths:
        raise InputError(f"this can't be read as {FORMS[form].description}; check it, or leave out --notation.")
    path = _laid_flat(paths[form], box) if box and 1 in box else paths[form]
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
