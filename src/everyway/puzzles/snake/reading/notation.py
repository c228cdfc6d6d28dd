"""Read a snake as its owner types it.

There is no standard notation, so one rule serves all: form each possible reading, and keep those that fill
the box with no line longer than it.
"""

import re
import shlex
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from everyway.core.errors import InputError
from everyway.core.text import typed
from everyway.core.text.code import looks_like_code
from everyway.puzzles.snake.box import MOST_CELLS, Box
from everyway.puzzles.snake.catalogue import CATALOGUE, identify, nearest
from everyway.puzzles.snake.reading import marks, paths
from everyway.puzzles.snake.search.first import folds

CUBES = [Box(side, side, side) for side in range(2, 7)]
BY_NAME = "a catalogue name"
NOTATIONS = {name: form[0] for name, form in (marks.FORMS | paths.FORMS).items()}
KNOWN_FORMS = f"""A snake can be:
  a name                    {", ".join(CATALOGUE)}
  a mark for each cube      STTS, or 0 1 1 0, with or without the ends
  its segments' lengths     3 2 3
  the cubes that turn       2 3 5
  a path                    {", ".join(form.description for form in paths.FORMS.values())}
If the box is not a cube, give it with --box."""


class Reading(NamedTuple):
    joints: str
    box: Box
    how: str
    others: int = 0
    """How many other snakes the text could mean."""
    doubt: int = marks.LIKELY

    def __str__(self) -> str:
        entry = identify(self.joints, self.box)
        return (
            f"Read as {self.how}: {self.joints or 'no joints'} in a {self.box} box."
            + (f" This is {entry}." if entry else "")
            + (f" Other readings fit too ({self.others}), but only this one is catalogued." if self.others else "")
        )


class Misfit(InputError):
    """The text reads as a snake that can't fill its box."""

    reading: Reading


def how_to_repair(joints: str, box: Box) -> str:
    command = shlex.join(["everyway", "snake", joints, "--box", str(box), "--repair"])
    return f"This lists the snakes that fold and are one slip away:\n  {command}"


def _is_a_slip_off(joints: str, box: Box) -> bool:
    """Whether a segment more or less could give it the box's length."""
    return abs(len(joints) + 2 - box.cells) < max(box)


def read_with_a_slip(text: str, box: Box | None = None, notation: str | None = None) -> Reading:
    """Like `read`, but the snake may have a cube or a segment too many or too few, or too long a line."""
    letters = typed.NEUTRAL.sub("", typed.unwrap(text)).upper()
    near = [one for one in ([box] if box else CUBES) if letters and _is_a_slip_off(letters, one)]
    if near and notation in (None, "joints") and re.fullmatch("[ST?]*", letters):
        return Reading(letters, near[0], NOTATIONS["joints"])
    try:
        return read(text, box, notation)
    except Misfit as error:
        if not _is_a_slip_off(error.reading.joints, error.reading.box):
            raise
        return error.reading


def read(text: str, box: Box | None = None, notation: str | None = None) -> Reading:
    """The one snake that the text means, or an `InputError` that says why there isn't one."""
    if notation is not None and (notation := notation.strip().lower()) not in NOTATIONS:
        raise InputError(f"{notation!r} is not a notation; choose from {', '.join(NOTATIONS)}.")
    text, boxes = typed.unwrap(text), [box] if box else CUBES
    plain = typed.NEUTRAL.sub("", text).upper()
    if entry := CATALOGUE.get("-".join(re.findall(r"[^\W_]+", text.lower())).removeprefix("snake-")):
        return _fitting(Reading(entry.joints, box or entry.box, BY_NAME))
    own = re.fullmatch("[ST?]*", plain) and notation in (None, "joints") and not _is_drawn(text)
    if own and (shape := next((one for one in boxes if one.cells == len(plain) + 2), None)):
        return _fitting(Reading(plain, shape, NOTATIONS["joints"]))

    candidates = list(_candidates(text, box, notation))
    fitting: dict[str, Reading] = {}
    for reading in sorted(candidates, key=lambda reading: reading.doubt):
        if misfit(reading.joints, reading.box) is None:
            fitting.setdefault(min(reading.joints, reading.joints[::-1]), reading)
    readings = _likeliest(list(fitting.values()))
    catalogued = [reading for reading in readings if identify(reading.joints, reading.box)]
    if len(readings) == 1 or len(catalogued) == 1:
        return (catalogued or readings)[0]._replace(others=len(readings) - 1)
    if readings:
        raise _ambiguous(readings)
    close = [one for one in candidates if one.joints == plain or _is_close(one, _is_drawn(text))]
    close = [one for one in close if not one.doubt]
    raise _why_not(text, box, notation, close)


def _candidates(text: str, box: Box | None, notation: str | None) -> Iterator[Reading]:
    boxes, found = [box] if box else CUBES, paths.read_paths(text, box)
    for name, path in found.items():
        if notation in (None, name) and not path.faults():
            solid = not box and path.extent.cells == len(path.places) <= MOST_CELLS and min(path.extent) > 1
            for shape in [path.extent] if solid else boxes:
                yield Reading(path.joints, shape, NOTATIONS[name])
            if name in ("cells", "layers", "coordinates"):  # These can be nothing else.
                return
    if notation is None and _is_drawn(text):
        return
    for symbols in map(list, dict.fromkeys(map(tuple, marks.spellings(text.lower())))):
        plausible = [shape for shape in boxes if box or shape.cells / 4 <= len(symbols) <= 2 * shape.cells]
        for name, (how, reader) in marks.FORMS.items():
            for shape in plausible if notation in (None, name) else []:
                for joints, detail, doubt in reader(symbols, shape.cells):
                    yield Reading(joints, shape, how + detail, doubt=marks.LIKELY if notation else doubt)


def _is_drawn(text: str) -> bool:
    """Whether the layout must mean something: lines begin at many places, or differ in nothing but their shape."""
    lines = [line.rstrip() for line in text.splitlines() if line.strip(" \t.")]
    if len({len(line) - len(line.lstrip(" \t.")) for line in lines}) > 3 and re.search(r"[^\s.-]", text):
        return True
    colours = {((y + x) % 2, mark) for y, line in enumerate(lines) for x, mark in enumerate(line) if mark != " "}
    return len(colours) <= 2 and len({re.sub(r"\S", "#", line) for line in lines[:-1]}) > 1


def _likeliest(readings: list[Reading]) -> list[Reading]:
    likely = [reading for reading in readings if not reading.doubt]
    if len(likely) == len(readings) or any(folds(one.joints, one.box) is not False for one in likely):
        return likely
    folding = [reading for reading in readings if reading.doubt and folds(reading.joints, reading.box)]
    return folding if [reading.doubt for reading in folding] == [marks.POSSIBLE] else likely + folding


def _ambiguous(readings: Sequence[Reading]) -> InputError:
    verdicts = {True: "; it folds", False: "; it doesn't fold", None: ""}
    lines = [f"  {one.joints}  ({one.how}{verdicts[folds(one.joints, one.box)]})" for one in readings]
    hints = filter(None, (nearest([reading.joints], reading.box) for reading in readings))
    ask = f"this can be read as {len(readings)} snakes. Paste back the joints that you mean, or give --notation:"
    return InputError("\n".join([ask, *lines, *dict.fromkeys(hints)]))


def _fitting(reading: Reading) -> Reading:
    if misfit(reading.joints, reading.box):
        raise _closest_miss([reading], True)
    return reading


def misfit(joints: str, box: Box) -> str | None:
    """Why the chain can't fill the box, if its length or one of its lines shows that."""
    if len(joints) + 2 != box.cells:
        return f"the snake has {len(joints) + 2} cubes, but a {box} box holds {box.cells}."
    if line := re.search(f"S{{{max(box) - 1},}}", joints):
        cubes = f"cubes {line.start()} to {line.end() + 1} lie in one line of {len(line[0]) + 2}"
        return f"{cubes}, but the box is {'' if min(box) == max(box) else 'at most '}{max(box)} wide."
    return None


def _why_not(text: str, box: Box | None, notation: str | None, close: Sequence[Reading]) -> InputError:
    if not typed.NEUTRAL.sub("", text):
        return InputError(f"the snake is empty.\n{KNOWN_FORMS}")
    typed.refuse_several(text)
    groups = [group for group in re.split(r"[\n()\[\]{}]", text) if len(group.strip()) > 2]
    if len(groups) > 1 and all(_is_snake(group, box, notation) for group in groups[:2]):
        return InputError(f"this holds {len(groups)} snakes. Put one on each line, and give --each.")
    if close:
        return _closest_miss(close, box is not None)
    for name, path in paths.read_paths(text, box).items():
        if notation in (None, name) and 0 < 4 * len(faults := path.faults()) <= len(path.places):
            return InputError(f"{faults[min(faults)]}. (Read as {NOTATIONS[name]}.)")
    if notation:
        return InputError(f"this can't be read as {NOTATIONS[notation]}; check it, or leave out --notation.")
    if looks_like_code(text):
        return typed.Unrecognised(f"{typed.UNREAD_CODE}\n{KNOWN_FORMS}")
    return typed.Unrecognised(f"the form of this snake is unknown. {_oddity(text)}\n{KNOWN_FORMS}".replace(" \n", "\n"))


def _is_snake(text: str, box: Box | None, notation: str | None) -> bool:
    try:
        return read(text, box, notation).box.cells > 8
    except InputError:
        return False


def _oddity(text: str) -> str:
    """What may have kept it from being read."""
    if _is_drawn(text):
        return (
            "If it is a drawing, it must be one line of cubes that never touches itself, with a box's number of them."
        )
    try:
        words = typed.words(text.lower())
    except InputError as error:
        return f"T{str(error)[1:]}"
    if all(re.fullmatch(r"[-+]?[0-9]+|\?", word) for word in words):
        if len(odd := [word for word in words if word[0] in "-?"]) == 1 and "0" not in words:
            return f"As a segment's length, {odd[0]!r} can't be read."
    elif len(letters := "".join(words)) < 20:
        close = get_close_matches("-".join(words), CATALOGUE, 1)
        return f'Did you mean "{close[0]}"?' if close else ""
    else:
        common = sorted(sorted(set(letters) - {"?"}), key=letters.count)[-2:]
        strays = [(at, mark) for at, mark in enumerate(letters, 1) if mark not in (*common, "?")]
        if 0 < len(strays) < len(letters) / 4:
            return "Among marks that are mostly {!r} and {!r}, symbol {} is {!r}.".format(*common, *strays[0])
    return ""


def _is_close(reading: Reading, is_drawn: bool) -> bool:
    """Whether it is surely what was meant, so that its misfit is the cause. A drawing has only one reading."""
    cells = reading.box.cells
    return _wrongness(reading) <= min(cells / 4, max(6, cells / 8)) or (is_drawn and len(reading.joints) + 2 == cells)


def _wrongness(reading: Reading) -> int:
    joints, box = reading[:2]
    too_long = sum(len(line) + 2 - max(box) for line in re.findall(f"S{{{max(box) - 1},}}", joints))
    return 2 * abs(len(joints) + 2 - box.cells) + too_long


def _closest_miss(readings: Sequence[Reading], box_given: bool) -> InputError:
    joints, box, how, *_ = closest = min(readings, key=_wrongness)
    lines = [f"{misfit(joints, box)} (Read as {how}: {joints[:MOST_CELLS]}.)"]
    if hint := nearest([joints, *(reading.joints for reading in readings)], box):
        lines.append(hint)
    elif len(joints) + 2 > MOST_CELLS:
        lines.append(f"No box may have more than {MOST_CELLS} cells.")
    elif not box_given and len(joints) + 2 != box.cells:
        lines.append("If the box is not a cube, give it with --box.")
    error = Misfit("\n".join([*lines, how_to_repair(joints, box)] if _is_a_slip_off(joints, box) else lines))
    error.reading = closest
    return error
