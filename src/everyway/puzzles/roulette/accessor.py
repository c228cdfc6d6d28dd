"""`frame.roulette`: vectorised functions over games. Results keep the frame's index."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from everyway.core.errors import InputError
from everyway.core.protocol.accessors import (
    accessor,
    as_frame,
    as_labels,
    columns,
    numbered,
    one_row,
    require,
    whole_numbers,
)
from everyway.core.protocol.page import Page
from everyway.core.protocol.tree import Rows
from everyway.puzzles.roulette import symmetry
from everyway.puzzles.roulette.reading import notes
from everyway.puzzles.roulette.reading.notation import Game, check_ring
from everyway.puzzles.roulette.reading.notes import NOTE_NAMES
from everyway.puzzles.roulette.rules import holes_and_stops, units
from everyway.puzzles.roulette.showing.words import judged
from everyway.puzzles.roulette.symmetry import BACKWARDS, SWAPPED, Symmetry


def _pitch(name: object) -> int:
    """-1 if it is no note."""
    return next((row[0] for _, row in notes.pitches([notes.plain_signs(str(name)).strip()])), -1)


@accessor("roulette")
class Games:
    """Functions over a frame with the columns `move_1`…, or `pitch_0`… or `note_0`… in any transposition."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame

    def _read(self) -> tuple[pd.DataFrame, NDArray[np.int16], int]:
        """The columns that spell the games, their moves, and the ring."""
        word = next((word for word in ("pitch", "note") if f"{word}_0" in self._frame), None)
        if word is None or "move_1" in self._frame:
            part = numbered(self._frame, "move", 1)
            return part, whole_numbers(part), check_ring(part.shape[1] + 1)
        part = numbered(self._frame, word, 0)
        ring, named = check_ring(part.shape[1]), part
        if word == "note":
            named = part.astype(str).apply(lambda column: column.map({name: _pitch(name) for name in column.unique()}))
        pitches = whole_numbers(named)
        return part, np.where((pitches < 0).any(axis=1, keepdims=True), -1, np.diff(pitches, axis=1) % ring), ring

    def _rows(self, solutions: bool = True) -> tuple[Rows, int]:
        """The moves of each row, and the ring.

        Without `solutions`, any order of the moves or of the pitches will do.
        """
        part, moves, ring = self._read()
        holes, stops = holes_and_stops(moves, ring)
        right = holes & stops if solutions else holes if "move_1" in part else stops & (moves > 0).all(axis=1)
        require(right, part, f"a solution on a ring of {ring}, as its {part.shape[1]} columns imply")
        return moves.astype(np.uint8), ring

    def _as_moves(self, rows: Rows) -> pd.DataFrame:
        return as_frame(rows, self._frame.index, "move", 1)

    def is_solution(self) -> "pd.Series[bool]":
        """Whether each row is an all-interval row. No row is an error here."""
        _, moves, ring = self._read()
        holes, stops = holes_and_stops(moves, ring)
        return pd.Series(holes & stops, self._frame.index, name="is_solution")

    def show(self, row: int = 0) -> Page:
        """The game at this position of the frame, move by move."""
        rows, ring = Games(one_row(self._frame, row))._rows()
        return Page(judged(Game(tuple(rows[0].tolist()), ring)))

    def moves(self) -> pd.DataFrame:
        """`move_1`…: the intervals of each row."""
        return self._as_moves(self._rows(solutions=False)[0])

    def pitches(self, start: int | str = 0) -> pd.DataFrame:
        """`pitch_0`…: each game as an all-interval row that begins on `start`, a number or a note."""
        rows, ring = self._rows(solutions=False)
        if isinstance(start, str) and (ring != len(NOTE_NAMES) or _pitch(start) < 0):
            raise InputError(f"{start!r} is no note of a ring of {ring}; give a number or, on 12, a name such as F#.")
        first = (_pitch(start) if isinstance(start, str) else start) % ring
        sums = np.pad(rows, ((0, 0), (1, 0)), constant_values=first).cumsum(axis=1, dtype=np.int16)
        return as_frame(sums % ring, self._frame.index, "pitch", 0)

    def notes(self, start: int | str = 0) -> pd.DataFrame:
        """`note_0`…: the pitches by name, with 0 as C. For a ring of 12."""
        pitches = self.pitches(start)
        if pitches.shape[1] != len(NOTE_NAMES):
            raise InputError(f"note names belong to a ring of 12, not {pitches.shape[1]}; use pitches().")
        named = (pd.Categorical.from_codes(pitches[name].to_numpy(), pd.Index(NOTE_NAMES)) for name in pitches)
        return pd.DataFrame(dict(zip(columns("note", range(12)), named, strict=True)), self._frame.index)

    def invert(self) -> pd.DataFrame:
        """I: each move negated."""
        return self.multiply(-1)

    def multiply(self, unit: int = 5) -> pd.DataFrame:
        """M: each move times a number that shares no factor with the ring."""
        rows, ring = self._rows(solutions=False)
        if unit % ring not in units(ring):
            raise InputError(f"{unit} is not a unit of a ring of {ring}; those are {units(ring)}.")
        return self._as_moves(symmetry.apply(rows, Symmetry(0, unit % ring)))

    def retrograde(self) -> pd.DataFrame:
        """R: the row of pitches read backwards, which reverses and negates the moves."""
        rows, ring = self._rows(solutions=False)
        return self._as_moves(symmetry.apply(rows, Symmetry(BACKWARDS, ring - 1)))

    def swap(self) -> pd.DataFrame:
        """Q: the moves before and after the one into the opposite hole change places."""
        return self._as_moves(symmetry.apply(self._rows()[0], Symmetry(SWAPPED, 1)))

    def representative(self, subgroup: str = "IMRQ") -> pd.DataFrame:
        """The least game that the named symmetries reach from each."""
        return self._as_moves(self._least(subgroup))

    def class_of(self, subgroup: str = "IMRQ") -> "pd.Series[str]":
        """The representative as one categorical label, for `groupby`."""
        return as_labels(self._least(subgroup), self._frame.index, "class")

    def fixed_by(self) -> pd.DataFrame:
        """A boolean column for each symmetry but the identity, such as `R` or `IM5Q`: does it keep the game?"""
        rows, ring = self._rows()
        group = symmetry.group(ring)
        # The symmetries commute, so what keeps the least game of a class keeps every one.
        _, ties = symmetry.least_images(symmetry.least_images(rows, group)[0], group)
        fixed = {symmetry.spell(member, ring): ties >> at & 1 == 1 for at, member in enumerate(group) if at}
        return pd.DataFrame(fixed, self._frame.index)

    def expand(self) -> pd.DataFrame:
        """Every member of the games' classes, once: the full dataset, from one made with `--classes`."""
        rows, ring = self._rows()
        least, ties = symmetry.least_images(rows, symmetry.group(ring))
        first = ~pd.DataFrame(least).duplicated().to_numpy()
        rows, is_canonical, orbit_size = symmetry.expand(least[first], ties[first])
        return as_frame(rows, None, "move", 1).assign(is_canonical=is_canonical, orbit_size=orbit_size.astype(np.int64))

    def _least(self, subgroup: str) -> Rows:
        rows, ring = self._rows()
        return symmetry.least_images(rows, symmetry.group(ring, subgroup))[0]
