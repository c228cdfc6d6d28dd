"""Games as people type them: moves, or a row of pitches as numbers or note names."""

import re
import unicodedata
from itertools import pairwise
from numbers import Integral
from typing import NamedTuple

from everyway.core.errors import InputError
from everyway.puzzles.roulette.rules import Moves

LARGEST_RING = 32
NOTE_NAMES = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
_DIGITS = {"t": 10, "e": 11, "a": 10, "b": 11}
_LETTERS = {"c": 0, "d": 2, "e": 4, "f": 5, "g": 7, "a": 9, "b": 11}
_NOTE = re.compile(r"([a-g])(#{0,2}|b{1,2}|x)[0-9]?")
_SIGNS = str.maketrans({"\u266f": "#", "\u266d": "b", "\u266e": "", "\u2212": "-"})


class Game(NamedTuple):
    moves: Moves
    ring: int
    pitches: Moves | None
    """As typed, if it was typed as a row."""


def check_ring(ring: object) -> int:
    if isinstance(ring, bool) or not isinstance(ring, Integral) or not 2 <= int(ring) <= LARGEST_RING:
        raise InputError(f"the ring must be a whole number from 2 to {LARGEST_RING}, not {ring!r}.")
    return int(ring)


def _words(text: str) -> list[str]:
    if len(text) > 2000:
        raise InputError(f"a game is at most 2,000 characters long, and this has {len(text):,}.")
    text = unicodedata.normalize("NFKC", text).lower().translate(_SIGNS)
    text = re.sub(r"[\s-]*flat", "b", re.sub(r"[\s-]*sharp", "#", text))
    if re.search(r"(?:^|[\s,;(\[{])-[0-9]", text):
        raise InputError("moves and pitches can't be negative; add the size of the ring to each negative one.")
    if re.search(r"[^-][\s,;]+[^-\s]", text):  # Something else separates, so a hyphen is music21's flat sign.
        text = re.sub(r"(?<=\b[a-g])-(?=[0-9]?(?:[\s,;'\")\]]|$))", "b", text)
    words = re.findall(r"[\w#]+", text)
    if not words:
        raise InputError("the game is empty; give moves such as 1,2,4,7,8,10,3,6,11,5,9, or a row of pitches.")
    return list(words[0]) if len(words) == 1 and re.fullmatch("[0-9teab]{3,}", words[0]) else words


def numbers(text: str) -> Moves:
    """Whole numbers with any separators; `t` and `e`, or `A` and `B`, are 10 and 11."""
    return tuple(map(_number, _words(text)))


def _number(word: str) -> int:
    if word not in _DIGITS and not re.fullmatch("[0-9]{1,9}", word):
        raise InputError(f"{word[:20]!r} is not a number, nor t, e, A or B for 10 and 11.")
    return _DIGITS[word] if word in _DIGITS else int(word)


def _pitch(word: str) -> int:
    if note := _NOTE.fullmatch(word):
        return (_LETTERS[note[1]] + note[2].count("#") + 2 * note[2].count("x") - note[2].count("b")) % 12
    if word.isdecimal():
        return _number(word)
    raise InputError(f"{word[:20]!r} is not a note name, such as C, F# or Bb.")


def _letters_are_notes(words: list[str]) -> bool:
    doubtful = sorted({"a", "b", "e"} & set(words))
    notes = any(_NOTE.fullmatch(word) and word not in doubtful for word in words)
    digits = any(word.isdecimal() or word == "t" for word in words)
    # As digits, the letters would give 10 or 11 a second spelling.
    spellings = [word for word in set(words) if word in (*_DIGITS, "10", "11")]
    clash = any(_number(word) == _number(other) for word in doubtful for other in spellings if other != word)
    if doubtful and (notes == digits or (digits and (clash or doubtful == ["a", "e"]))):
        letter = doubtful[0].upper()
        raise InputError(
            f"is {letter} the number {_DIGITS[doubtful[0]]} or the note {letter}? Say which with --letters "
            "digits or --letters notes."
        )
    return notes


def read_game(text: str, ring: int | None = None, letters: str | None = None) -> Game:
    """A list with a 0, a note name, or an entry for every position is a row of pitches; any other is moves."""
    if letters is not None and (letters := letters.lower()) not in ("digits", "notes"):
        raise InputError(f"--letters is digits or notes, not {letters!r}.")
    words = _words(text)
    notes = letters == "notes" or _letters_are_notes(words) if letters != "digits" else False
    if notes and ring not in (None, 12):
        raise InputError(f"note names belong to a ring of 12, not {ring}; use numbers.")
    values = tuple(
        _pitch(word) if notes or (_NOTE.fullmatch(word) and word not in _DIGITS) else _number(word) for word in words
    )
    ring = check_ring(12 if notes else _likely_ring(values) if ring is None else ring)
    if notes or 0 in values or len(values) == ring:
        return Game(tuple((b - a) % ring for a, b in pairwise(values)), ring, values)
    return Game(values, ring, None)


def _likely_ring(values: Moves) -> int:
    """The even ring that has so many moves or pitches; but a short list that doesn't fill one is a start on 12."""
    ring = len(values) + len(values) % 2
    return ring if len(values) > 12 or sorted(values) == list(range(ring - len(values), ring)) else 12
