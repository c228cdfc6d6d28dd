"""Games as people type them: moves or intervals, or a row of pitches as numbers or note names."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from numbers import Integral
from string import ascii_lowercase
from typing import NamedTuple

from everyway.core.errors import InputError
from everyway.core.text import typed
from everyway.puzzles.roulette.reading import notes
from everyway.puzzles.roulette.rules import Moves, is_solution

LARGEST_RING = 32
_DIGITS = {"t": 10, "e": 11, "a": 10, "b": 11}
NOTATIONS = ("moves", "pitches", "intervals", "notes", "cents")
_CENTS = "hundredths of a semitone"
_DECIMAL = r"(?<![0-9.])[0-9]{2,5}\.[0-9]+(?![0-9.])"
"""Only cents have a fraction."""
_PLAIN_LIST = re.compile("[0-9]{1,2}(?:(?:, ?| )[0-9]{1,2}){4,31}")
KNOWN_FORMS = """A game or row can be:
  moves, or intervals   1,3,10,7,8,6,4,5,2,9,11   or   +1 +3 -2 -5 -4 +6 +4 +5 +2 -3 -1
  pitches               0 1 4 2 9 5 e 3 8 t 7 6, as MIDI numbers, or in cents
  note names            C C# E D A F B Eb Ab Bb G F#, in German, LilyPond or solf\u00e8ge"""


class Game(NamedTuple):
    moves: Moves
    ring: int
    pitches: Moves | None = None
    """The pitches as they were typed, if it was typed as a row."""
    form: str = "moves"
    musical: bool = False
    """It was typed in terms that only a musician uses."""
    names: tuple[str, ...] = ()
    """Its notes as they were spelt, if it was typed as note names."""

    @property
    def is_solution(self) -> bool:
        return is_solution(self.moves, self.ring)


class Entries(NamedTuple):
    """What stands in a list, before it is known what for."""

    values: Moves
    ring: int | None
    spelling: str = ""
    """Which spelling of note names they are in, or that they are cents. It is empty for plain numbers."""
    signed: bool = False
    names: tuple[str, ...] = ()


def check_ring(ring: object) -> int:
    if isinstance(ring, bool) or not isinstance(ring, Integral) or not 2 <= int(ring) <= LARGEST_RING:
        raise InputError(f"the ring must be a whole number from 2 to {LARGEST_RING}, not {ring!r}.")
    return int(ring)


def split(text: str) -> list[str]:
    typed.refuse_several(text)
    text = notes.plain_signs(typed.unwrap(text)).translate(str.maketrans("\u2191\u2193", "+-"))
    words = typed.words(re.sub(r"^\s*(?:moves|pitches|notes|intervals)\b", "", text), rf"{_DECIMAL}|(?:[^\W_]|#)+")
    if not words:
        raise InputError("the game is empty; give moves such as 1,2,4,7,8,10,3,6,11,5,9, or a row of pitches.")
    together = "".join(words)
    is_run_together = re.fullmatch("[0-9teab?]{3,}", together) or _treatments(together, None, None)
    return list(together) if together in text and is_run_together else words


def is_number(word: str) -> bool:
    """Or a gap. `t` and `e`, or `A` and `B`, are 10 and 11."""
    return word in (*_DIGITS, "?") or bool(re.fullmatch(f"[-+]?[0-9]{{1,9}}|{_DECIMAL}", word))


def _number(word: str) -> int:
    return _DIGITS[word] if word in _DIGITS else int(word)


def _letters_are_notes(words: Sequence[str]) -> bool:
    doubtful = sorted({"a", "b", "e"} & set(words))
    named = any(notes.is_note(word) and word not in doubtful for word in words)
    digits = any(word.lstrip("+-").isdecimal() or word == "t" for word in words)
    # As digits, the letters would give 10 or 11 a second spelling.
    spellings = [word for word in set(words) if word in (*_DIGITS, "10", "11")]
    clash = any(_number(word) == _number(other) for word in doubtful for other in spellings if other != word)
    if doubtful and (named == digits or (digits and (clash or doubtful == ["a", "e"]))):
        letter = doubtful[0].upper()
        raise InputError(
            f"is {letter} the number {_DIGITS[doubtful[0]]} or the note {letter}? Say which with --letters "
            "digits or --letters notes."
        )
    return named


def entries(words: Sequence[str], ring: int | None, letters: str | None) -> list[Entries]:
    """The likeliest first. Whatever reads a pitch does so here, whether it is a name, a number or in cents."""
    if letters is not None and (letters := letters.lower()) not in ("digits", "notes"):
        raise InputError(f"--letters is digits or notes, not {letters!r}.")
    if unknown := [word for word in words if not (notes.is_note(word) or is_number(word))]:
        raise _unrecognised(f"{unknown[0][:20]!r} is neither a number nor a note.")
    if letters == "digits":
        words = [str(_DIGITS.get(word, word)) for word in words]
    if letters == "notes" or _letters_are_notes(words):
        if ring not in (None, 12):
            raise InputError(f"note names belong to a ring of 12, not {ring}; use numbers.")
        names = tuple(word.capitalize() for word in words)
        if not (found := [Entries(values, 12, spelling, names=names) for spelling, values in notes.pitches(words)]):
            raise _unrecognised("these are not the notes of any one spelling.")
        return found
    signed = any(word[0] in "+-" for word in words)
    if in_cents := _from_cents([float(_DIGITS.get(word, word)) for word in words], ring):
        return [in_cents._replace(spelling="" if signed and 0 not in in_cents.values else _CENTS, signed=signed)]
    if fractions := [word for word in words if "." in word]:
        raise InputError(f"{fractions[0]} is no whole number, and these are not the pitches of a ring in cents.")
    return [Entries(tuple(map(_number, words)), ring, signed=signed)]


def _treatments(words: Sequence[str], ring: int | None, letters: str | None) -> list[Entries]:
    """The first so many letters, in some order, are how a Williams design names its treatments."""
    alphabet = list(ascii_lowercase[: len(words)])
    if sorted(words) != alphabet or len(words) % 2 or letters or ring not in (None, len(words)):
        return []
    return [Entries(tuple(map(alphabet.index, words)), len(words), "letters", names=tuple(map(str.upper, words)))]


def _from_cents(cents: Sequence[float], ring: int | None) -> Entries | None:
    """An octave has 1,200 cents. Each number must lie within half a cent of one of the ring's pitches."""
    if max(map(abs, cents)) <= LARGEST_RING:
        return None
    by_length = len(cents) // 2 * 2
    fitting = []
    for size in [ring] if ring else [by_length, 12] if len(cents) > 13 else [12, by_length]:
        steps = tuple(round(one * size / 1200) for one in cents)
        if size and all(abs(one - step * 1200 / size) <= 0.5 for one, step in zip(cents, steps, strict=True)):
            fitting.append(Entries(steps, size))
    whole_rows = [one for one in fitting if len({step % (one.ring or 12) for step in one.values}) == one.ring]
    return next(iter(whole_rows + fitting), None)


def _unrecognised(cause: str) -> typed.Unrecognised:
    return typed.Unrecognised(f"{cause}\n{KNOWN_FORMS}")


def _ring(values: Moves, ring: int | None) -> int:
    """The one that is given, or else the even ring that has so many moves or pitches."""
    return len(values) + len(values) % 2 if ring is None else check_ring(ring)


def _row(values: Moves, ring: int, form: str, musical: bool = False, names: tuple[str, ...] = ()) -> Game:
    return Game(tuple((b - a) % ring for a, b in pairwise(values)), ring, values, form, musical, names)


def _as_pitches(given: Entries) -> Game:
    ring = _ring(given.values, given.ring)
    return _row(given.values, ring, given.spelling or "pitches", bool(given.spelling), given.names)


def _as_intervals(given: Entries) -> Game:
    ring = _ring(given.values, given.ring)
    return Game(tuple(value % ring for value in given.values), ring, None, "intervals", True)


def _as_moves(given: Entries) -> Game:
    """Read them as moves. Mathematicians also write the identity first or last, as 0 or as the ring. It is no move."""
    values, ring = given.values, _ring(given.values, given.ring)
    identities = (0, ring) if len(values) == ring else (0,)
    if given.signed:
        return _as_intervals(given)
    if len(values) > 1 and values[0] in identities:
        return Game(values[1:], ring, form="moves after the identity")
    if len(values) > 1 and values[-1] in identities:
        return Game(values[:-1], ring, form="moves before the identity")
    return Game(values, ring)


def _as_cycle(given: Entries) -> Iterator[Game]:
    """The readings in which the list ends with the way back to its first note, which is always the tritone."""
    values, ring = given.values, given.ring or len(given.values) // 2 * 2
    if ring and len(values) == ring + 1 and (values[0] - values[-1]) % ring == 0:
        form = f"{given.spelling or 'pitches'}, the first repeated at the end"
        yield _row(values[:-1], ring, form, bool(given.spelling), given.names[:-1])
    if len(values) == ring and not given.spelling and values[-1] % ring == ring // 2:
        moves = tuple(value % ring for value in values[:-1])
        yield Game(moves, ring, None, "intervals, the last one back to the first note", given.signed)


def _far_fetched(given: Entries) -> Iterator[Game]:
    """Readings that are only ever offered, where the likely one is no solution."""
    ring = _ring(given.values, given.ring)
    if not given.spelling:
        yield _as_moves(given)
    if len(given.values) == ring - 1 and not given.spelling:
        yield _row(((given.values[-1] + ring // 2) % ring, *given.values), ring, "all pitches but the first")


def taken_for(given: Entries, notation: str | None = None) -> Game:
    """What a list is, by the notation or else by its looks."""
    if notation == "moves" and given.spelling:
        raise InputError(f"these are {given.spelling}, not moves; leave out --notation.")
    if notation == "intervals" and given.names:
        raise InputError("these are note names, not intervals; leave out --notation.")
    if notation == "cents" and given.spelling != _CENTS:
        raise InputError("these are not the pitches of a ring in cents; leave out --notation.")
    if notation:
        return {"moves": _as_moves, "intervals": _as_intervals}.get(notation, _as_pitches)(given)
    values, ring = given.values, _ring(given.values, given.ring)
    midi_numbers = ring == 12 and len(values) > 1 and all(12 < value < 128 for value in values)
    if given.spelling or 0 in values or (not given.signed and (len(values) == ring or midi_numbers)):
        return _as_pitches(given)
    return _as_moves(given)


def readings(text: str, ring: int | None = None, letters: str | None = None, notation: str | None = None) -> list[Game]:
    """What the text is taken for. If that is no solution, any other readings that are follow it."""
    with suppress(InputError):
        if (found := _readings(split(text), ring, letters, notation))[0].is_solution:
            return found
    _refuse_several(text, ring, letters)
    return _readings(split(text), ring, letters, notation)


def _readings(words: Sequence[str], ring: int | None, letters: str | None, notation: str | None) -> list[Game]:
    if "?" in words:
        raise InputError("a row with gaps can't be checked. `everyway roulette --start` finds the rows that fill them.")
    letters = letters or {"notes": "notes", "moves": "digits"}.get(notation or "")
    spelt = _treatments(words, ring, letters) or entries(words, ring, letters)
    plain = [taken_for(given, notation) for given in spelt]
    cycles = [game for given in spelt for game in _as_cycle(given)]
    games = plain + [game for game in cycles if not notation or bool(game.pitches) == bool(plain[0].pitches)]
    games = [game for game in games if ring or _is_whole(game, spelt[0])]
    if solution := next((game for game in games if game.is_solution), None):
        return [solution]
    if plain[0].ring > LARGEST_RING or (len(words) > 13 and 4 * len(set(words)) < 3 * len(words)):
        raise _unrecognised(f"these {len(words)} entries are not nearly a row of any ring up to {LARGEST_RING}.")
    if not games:
        raise InputError(f"these {len(words)} entries are no whole row or game. To judge them as one, give --ring.")
    return [games[0], *(other for other in _far_fetched(spelt[0]) if other.is_solution and not notation)]


def _is_whole(game: Game, given: Entries) -> bool:
    """Whether its length and its entries fit its ring. Pitches may lie in any octave if they are surely pitches."""
    is_midi = game.ring == 12 and all(12 < value < 128 for value in given.values)
    are_pitches = game.pitches and (given.spelling or is_midi or (game.ring >= 12 and game.is_solution))
    most = game.ring - (len(given.values) - (0 in given.values) < game.ring)  # A row may be numbered from 1.
    fits = are_pitches or max(map(abs, given.values)) <= most
    return bool(fits) and len(game.moves) + 1 == game.ring <= LARGEST_RING and game.ring % 2 == 0


def plain_solution(text: str, notation: str | None) -> Game | None:
    """What `readings` gives, if the text is just the moves or the pitches of a solution, with commas or spaces."""
    if not _PLAIN_LIST.fullmatch(text := text.strip()):
        return None
    values = tuple(map(int, text.replace(",", " ").split()))
    game = Game(values, len(values) + 1) if len(values) % 2 else _row(values, len(values), "pitches")
    is_plain = notation in (None, game.form) and max(values) < game.ring <= LARGEST_RING
    return game if is_plain and game.is_solution else None


def _refuse_several(text: str, ring: int | None, letters: str | None) -> None:
    groups = [group for group in re.split(r"[\n;|/()\[\]{}<>]", typed.unwrap(text)) if re.search(r"\w", group)]
    whole = 0
    for group in groups if len(groups) > 1 else []:
        with suppress(InputError):
            game = _readings(split(group), ring, letters, None)[0]
            whole += len(game.moves) == game.ring - 1 > 2 and len(set(game.pitches or game.moves)) >= len(game.moves)
    if whole > 1:
        raise InputError(f"this holds {len(groups)} rows. Put one on each line, and give --each.")
