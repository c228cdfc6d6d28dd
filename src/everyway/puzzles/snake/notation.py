"""Read a snake as its owner types it.

There is no standard notation, so one rule serves all: form each possible reading, and keep those that fill
the box with no line longer than it.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from everyway.core.errors import InputError
from everyway.puzzles.snake.box import MOST_CELLS, Box
from everyway.puzzles.snake.catalogue import CATALOGUE, identify, nearest

LONGEST_TEXT = 20_000
CUBES = [Box(side, side, side) for side in range(2, 7)]

BY_NAME = "a catalogue name"
NOTATIONS = {
    "joints": "a mark for each joint",
    "cubes": "a mark for each cube, both ends included",
    "no-last": "a mark for each cube but the last",
    "no-first": "a mark for each cube but the first",
    "shared": "segment lengths, corner cubes shared",
    "steps": "segment lengths in steps",
    "straights": "the straight cubes in each segment",
    "before": "segment lengths, each corner given to the segment before",
    "after": "segment lengths, each corner given to the segment after",
}
# How many marks at the start and at the end stand for end cubes.
_END_MARKS = {"joints": (0, 0), "cubes": (1, 1), "no-last": (1, 0), "no-first": (0, 1)}
# What turns a length into steps: added to every segment, then to the first, and to the last.
_TO_STEPS = {
    "shared": (-1, 0, 0),
    "steps": (0, 0, 0),
    "straights": (1, 0, 0),
    "before": (0, -1, 0),
    "after": (0, 0, -1),
}

_MEANINGS = {"s": "S", "straight": "S", "t": "T", "turn": "T", "corner": "T"}
_END_WORDS = ("end", "start", "begin", "head", "tail")
_NEVER_MARKS = re.compile(r"""[\s,;()\[\]{}'"`\u2018\u2019\u201c\u201d\u200b\ufeff]""")


class Reading(NamedTuple):
    joints: str
    box: Box
    how: str
    others: int = 0
    """How many other snakes the text could mean."""

    def __str__(self) -> str:
        entry = identify(self.joints, self.box)
        return (
            f"Read as {self.how}: {self.joints or 'no joints'} in a {self.box} box."
            + (f" This is {entry}." if entry else "")
            + (f" Other readings fit too ({self.others}), but only this one is catalogued." if self.others else "")
        )


def read(text: str, box: Box | None = None, notation: str | None = None) -> Reading:
    """The one snake that the text means, or an `InputError` that says why there isn't one."""
    if len(text) > LONGEST_TEXT:
        raise InputError(f"a snake is at most {LONGEST_TEXT:,} characters long, and this has {len(text):,}.")
    if notation is not None and (notation := notation.strip().lower()) not in NOTATIONS:
        raise InputError(f"{notation!r} is not a notation; choose from {', '.join(NOTATIONS)}.")
    text = unicodedata.normalize("NFKC", text).lower()
    words = re.findall(r"[^\W_]+|\?", text)
    own, boxes = "".join(words), [box] if box else CUBES

    if entry := CATALOGUE.get("-".join(words).removeprefix("snake-")):
        candidates = {entry.joints: BY_NAME}
        boxes = [box or entry.box]
    elif re.fullmatch("[st?]*", own) and notation in (None, "joints") and any(len(own) + 2 == b.cells for b in boxes):
        candidates = {own.upper(): NOTATIONS["joints"]}
    else:
        candidates = {}
        for symbols in _spellings(text, words):
            for joints, kind, detail in (*_as_marks(symbols), *_as_lengths(symbols)):
                if notation in (None, kind):
                    candidates.setdefault(joints, NOTATIONS[kind] + detail)

    fitting: dict[str, Reading] = {}
    for joints, how in candidates.items():
        for shape in boxes:
            if misfit(joints, shape) is None:
                fitting.setdefault(min(joints, joints[::-1]), Reading(joints, shape, how))
    readings = list(fitting.values())
    catalogued = [reading for reading in readings if identify(reading.joints, reading.box)]
    if len(readings) == 1 or len(catalogued) == 1:
        return (catalogued or readings)[0]._replace(others=len(readings) - 1)
    if readings:
        lines = [f"  {reading.joints}  ({reading.how})" for reading in readings]
        hints = filter(None, (nearest([reading.joints], reading.box) for reading in readings))
        ask = f"this can be read as {len(readings)} snakes. Paste back the joints that you mean, or give --notation:"
        raise InputError("\n".join([ask, *lines, *dict.fromkeys(hints)]))
    looks_like_a_name = entry is None and len(own) < 20 and sum(map(str.isalpha, set(own))) > 2
    if not candidates or looks_like_a_name:
        raise InputError(_unreadable(text, words, notation))
    raise InputError(_closest_miss(candidates, boxes, box is not None))


def misfit(joints: str, box: Box) -> str | None:
    """Why the chain can't fill the box, if its length or one of its lines shows that."""
    if len(joints) + 2 != box.cells:
        return f"the snake has {len(joints) + 2} cubes, but a {box} box holds {box.cells}."
    if line := re.search(f"S{{{max(box) - 1},}}", joints):
        cubes = f"cubes {line.start()} to {line.end() + 1} lie in one line of {len(line[0]) + 2}"
        return f"{cubes}, but the box is {'' if min(box) == max(box) else 'at most '}{max(box)} wide."
    return None


def _spellings(text: str, words: list[str]) -> Iterator[list[str]]:
    """The ways to cut the text into symbols: words, single characters, and characters with the signs among them."""
    yield words
    known = "|".join([*_END_WORDS, "straight", "turn", "corner"])
    yield re.findall(rf"{known}|[^\W_]|\?", text)
    symbols = re.findall(rf"{known}|.", _NEVER_MARKS.sub("", text))
    between = set(symbols[1::2])
    separated = len(between) == 1 and not between & {*words, *"".join(words)}
    if not separated or not words:
        yield symbols
    if separated:
        yield symbols[::2]


def _as_marks(symbols: list[str]) -> Iterator[tuple[str, str, str]]:
    ends = {*_END_WORDS, "e"} - set(symbols[1:-1])
    for kind, (first, last) in _END_MARKS.items():
        marks = symbols[first : len(symbols) - last]
        kinds = sorted(set(marks) - {"?"})
        if len(marks) < 2 or len(kinds) > 2 or ends & set(marks):
            continue
        for letters in ("ST", "TS"):
            meaning = dict(zip(kinds, letters, strict=False))
            if all(_MEANINGS.get(mark, letter) == letter for mark, letter in meaning.items()):
                detail = "".join(f", {mark!r} a turn" for mark, letter in meaning.items() if letter == "T")
                yield "".join(meaning.get(mark, "?") for mark in marks), kind, detail


def _as_lengths(symbols: list[str]) -> Iterator[tuple[str, str, str]]:
    if not symbols or not all(re.fullmatch("[0-9]{1,3}", symbol) for symbol in symbols):
        return
    for kind, (each, first, last) in _TO_STEPS.items():
        steps = [int(symbol) + each for symbol in symbols]
        steps[0] += first
        steps[-1] += last
        if min(steps) >= 1:
            yield "T".join("S" * (length - 1) for length in steps), kind, ""


def _unreadable(text: str, words: list[str], notation: str | None) -> str:
    if not _NEVER_MARKS.sub("", text):
        return "the snake is empty: give a catalogue name, a mark for each cube, or the lengths of its segments."
    if notation:
        return f"this can't be read as {NOTATIONS[notation]}; check it, or leave out --notation."
    letters = "".join(words)
    if len(letters) < 20:
        close = get_close_matches("-".join(words), CATALOGUE, 1)
        hint = f'Did you mean "{close[0]}"?' if close else f"The catalogue has {', '.join(CATALOGUE)}."
        return f"{text.strip()[:40]!r} is neither a catalogued snake nor a notation for one. {hint}"
    common = sorted(sorted(set(letters) - {"?"}), key=letters.count)[-2:]
    at, odd = next(((at, mark) for at, mark in enumerate(letters, 1) if mark not in (*common, "?")), (1, letters[0]))
    return (
        f"symbol {at} is {odd!r}, among marks that are mostly {' and '.join(map(repr, common))}. A snake is two "
        "kinds of "
        "mark, one for straight and one for turn, or a list of segment lengths, with no other words."
    )


def _closest_miss(candidates: dict[str, str], boxes: Sequence[Box], box_given: bool) -> str:
    def wrongness(pair: tuple[str, Box]) -> int:
        joints, box = pair
        too_long = sum(len(line) + 2 - max(box) for line in re.findall(f"S{{{max(box) - 1},}}", joints))
        return 2 * abs(len(joints) + 2 - box.cells) + too_long

    joints, box = min(((joints, box) for joints in candidates for box in boxes), key=wrongness)
    lines = [f"{misfit(joints, box)} (Read as {candidates[joints]}.)"]
    if hint := nearest([joints, *candidates], box):
        lines.append(hint)
    elif len(joints) + 2 > MOST_CELLS:
        lines.append(f"No box may have more than {MOST_CELLS} cells.")
    elif not box_given and len(joints) + 2 != box.cells:
        lines.append("If the box is not a cube, give it with --box.")
    return "\n".join(lines)
