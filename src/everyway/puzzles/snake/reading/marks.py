"""A snake written as a list: a mark for each cube, the lengths of its segments, or the numbers of its turns."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from everyway.core.errors import InputError
from everyway.core.text import typed

LIKELY, POSSIBLE, DOUBTFUL = 0, 1, 2
"""A reading that is not likely comes into question only if it folds, and no likely one does.

A possible one is then taken, if it is the only one. A doubtful one is listed beside the likely ones, to choose from.
"""


class Guess(NamedTuple):
    joints: str
    detail: str = ""
    doubt: int = LIKELY


_MEANINGS = {"s": "S", "straight": "S", "t": "T", "turn": "T", "corner": "T"}
_END_WORDS = ("end", "start", "begin", "head", "tail")
_WORDS = "|".join([*_END_WORDS, "straight", "turn", "corner"])


def spellings(text: str) -> Iterator[list[str]]:
    """The ways to cut the text into symbols: words, single characters, and characters with the signs among them."""
    words = []
    with suppress(InputError):
        words = typed.words(text)
        yield words
        yield [symbol for word in words for symbol in re.findall(rf"{_WORDS}|[-+]?.", word)]
    symbols = re.findall(rf"{_WORDS}|.", typed.NEUTRAL.sub("", text))
    between = set(symbols[1::2])
    separated = len(between) == 1 and not re.search(r"[^\W_]|\?", "".join(between))
    if not separated or not re.search(r"[^\W_]", text):
        yield symbols
    if separated:
        yield symbols[::2]


def _marks(first: int, last: int, symbols: list[str], cubes: int) -> Iterator[Guess]:
    """Read one mark for each cube. The `first` marks at the start, and the `last` at the end, stand for end cubes."""
    marks, ends = symbols[first : len(symbols) - last], {*_END_WORDS, "e"} - set(symbols[1:-1])
    if len(marks) < 2 or ends & set(marks):
        return
    kinds = sorted(set(marks) - {"?"})
    if len(kinds) <= 2:
        for letters in ("ST", "TS"):
            meaning = dict(zip(kinds, letters, strict=False))
            contrary = any(_MEANINGS.get(mark, letter) != letter for mark, letter in meaning.items())
            # Two marks at one end stand for no joint, so neither can be a turn.
            spare = symbols[:first] + symbols[len(symbols) - last :] if max(first, last) == 2 else []
            if "T" in map(meaning.get, spare):
                continue
            if not contrary or (set(kinds) - set(_MEANINGS) and len(kinds[0]) == len(kinds[-1]) == 1):
                detail = "".join(f", {mark!r} a turn" for mark, letter in meaning.items() if letter == "T")
                joints = "".join(meaning.get(mark, "?") for mark in marks)
                yield Guess(joints, detail, DOUBTFUL if contrary or spare else LIKELY)
    elif len(straight := set(kinds) - {"1", "+1", "-1", "l", "r", "u", "d"}) == 1 and straight <= {"0", "s", "f"}:
        joints = "".join("S" if mark in straight else "?" if mark == "?" else "T" for mark in marks)
        yield Guess(
            joints,
            ", with a mark for each way to turn",
            DOUBTFUL if straight == {"f"} or max(first, last) == 2 else LIKELY,
        )


def _numbers(symbols: Sequence[str]) -> list[int]:
    """A last -1 only closes the list."""
    symbols = symbols[:-1] if symbols[-1:] == ["-1"] and sum(symbol[0] == "-" for symbol in symbols) == 1 else symbols
    return (
        [int(symbol) for symbol in symbols] if re.fullmatch("(?: [-+]?[0-9]{1,3})+", " ".join(["", *symbols])) else []
    )


def _lengths(each: int, first: int, last: int, symbols: list[str], cubes: int) -> Iterator[Guess]:
    """What turns lengths into steps is added to every segment, then to the first, and to the last."""
    if lengths := _numbers(symbols):
        steps = [abs(length) + each for length in lengths]
        steps[0] += first
        steps[-1] += last
        if min(steps) >= 1 and sum(steps) < 2 * cubes and (signs := sum(length < 0 for length in lengths)) != 1:
            joints = "T".join("S" * (length - 1) for length in steps)
            yield Guess(joints, ", signs apart", DOUBTFUL) if signs else Guess(joints)


def _rows(symbols: list[str], cubes: int) -> Iterator[Guess]:
    if (lengths := _numbers(symbols)) and min(lengths) >= 1 and sum(lengths) == cubes:
        steps = "d".join("r" * (length - 1) for length in lengths)
        yield Guess("".join("S" if into == out else "T" for into, out in pairwise(steps)), doubt=DOUBTFUL)


def _turns(first: int, symbols: list[str], cubes: int) -> Iterator[Guess]:
    """The first cube has the number `first`. Either end, or both, may be listed too."""
    turns = [number - first for number in _numbers(symbols)]
    rising = turns and turns == sorted(set(turns)) and turns[0] >= 0 and turns[-1] < cubes
    if rising:
        joints = "".join("T" if cube in turns else "S" for cube in range(1, cubes - 1))
        one_end = (turns[0] == 0) != (turns[-1] == cubes - 1)
        doubt = DOUBTFUL if first < 0 else POSSIBLE if one_end else LIKELY
        yield Guess(joints, ", with one end cube among them" if one_end else "", doubt)


FORMS = {
    "joints": ("a mark for each joint", partial(_marks, 0, 0)),
    "cubes": ("a mark for each cube, both ends included", partial(_marks, 1, 1)),
    "no-last": ("a mark for each cube but the last", partial(_marks, 1, 0)),
    "no-first": ("a mark for each cube but the first", partial(_marks, 0, 1)),
    "after-joint": ("a mark for each cube, which stands for the joint before it", partial(_marks, 2, 0)),
    "before-joint": ("a mark for each cube, which stands for the joint after it", partial(_marks, 0, 2)),
    "shared": ("segment lengths, corner cubes shared", partial(_lengths, -1, 0, 0)),
    "steps": ("segment lengths in steps", partial(_lengths, 0, 0, 0)),
    "straights": ("the straight cubes in each segment", partial(_lengths, 1, 0, 0)),
    "before": ("segment lengths, each corner given to the segment before", partial(_lengths, 0, -1, 0)),
    "after": ("segment lengths, each corner given to the segment after", partial(_lengths, 0, 0, -1)),
    "rows": ("the cubes in each row of the snake laid flat", partial(_rows)),
    "turns": ("the cubes that turn, counted from 0", partial(_turns, 0)),
    "turns-from-1": ("the cubes that turn, counted from 1", partial(_turns, 1)),
    "turning-joints": ("the joints that turn, counted from 0", partial(_turns, -1)),
}
