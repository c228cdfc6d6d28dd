"""The pattern of `--start`, from its text. It is typed like a game, with `?` for any one entry."""

from itertools import pairwise

from everyway.core.errors import InputError
from everyway.puzzles.roulette.pattern import Gapped, Pattern
from everyway.puzzles.roulette.reading import notation


def read_start(text: str, ring: int, letters: str | None = None, strict: bool = False) -> Pattern:
    """`strict` also refuses a pattern that no game can end as. Datasets with such patterns exist, and must open."""
    words = notation.split(text)
    if letters is None and all(map(notation.is_number, words)):
        letters = "digits"
    if len(words) > ring and "?" in words:
        raise InputError(f"this pattern has {len(words)} entries, and a row on a ring of {ring} has only {ring}.")
    if not (known := [word for word in words if word != "?"]):
        return Pattern()
    if "?" in words:
        given = notation.entries(known, ring, letters)[0]
        game = notation.taken_for(given, "pitches" if len(words) == ring and not given.signed else None)
    else:
        game, *offered = notation.readings(text, ring, letters)
        words = words[: len(game.pitches or game.moves)]
        if offered:
            spelt = ",".join(map(str, offered[0].moves))
            raise InputError(f"no game starts with these {game.form}. If they are {offered[0].form}, type {spelt}.")
    values = iter([(pitch - game.pitches[0]) % ring for pitch in game.pitches] if game.pitches else game.moves)
    entries = _trimmed(tuple(None if word == "?" else next(values) for word in words))
    if not game.pitches:
        return Pattern(entries).checked(ring)

    moves = _trimmed(tuple(None if a is None or b is None else (b - a) % ring for a, b in pairwise(entries)))
    says_more_than_moves = len(entries) - entries.count(None) - 1 > len(moves) - moves.count(None)
    names = [word.capitalize() for word in words]
    fault = _repeat(entries, moves, names, "note" if game.musical else "pitch")
    if fault := fault or (strict and _wrong_ending(entries, ring, names)) or None:
        raise InputError(f"no game starts so: {fault}.")
    return Pattern(moves, entries if says_more_than_moves else ()).checked(ring)


def _trimmed(entries: Gapped) -> Gapped:
    return _trimmed(entries[:-1]) if entries[-1:] == (None,) else entries


def _repeat(pitches: Gapped, moves: Gapped, names: list[str], word: str) -> str | None:
    """A pitch or an interval that comes twice, named as it was typed."""
    for at, pitch in enumerate(pitches):
        if pitch is not None and (first := pitches.index(pitch)) < at:
            return f"it has the {word} {names[at]} twice, in places {first + 1} and {at + 1}"
    for at, move in enumerate(moves):
        if move is not None and (first := moves.index(move)) < at:
            return (
                f"the interval from {names[at]} to {names[at + 1]} is {move} upwards, like that from {names[first]} "
                f"to {names[first + 1]}"
            )
    return None


def _wrong_ending(pitches: Gapped, ring: int, names: list[str]) -> str | None:
    """The last pitch of a game lies half an octave from the first, and no other does."""
    for place, pitch in enumerate(pitches if pitches[0] == 0 else (), 1):
        if pitch is None or (2 * pitch == ring) == (place == ring):
            continue
        if place == ring:
            return f"it ends on {names[place - 1]}, but every game ends half an octave from its first pitch, {names[0]}"
        return f"{names[place - 1]} is half an octave from {names[0]}, and a game gets there only at its end"
    return None
