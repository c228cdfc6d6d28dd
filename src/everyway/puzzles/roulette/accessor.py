"""`frame.roulette`: vectorised functions over games. Results keep the frame's index."""

import numpy as np
import pandas as pd

from everyway.core.errors import InputError
from everyway.core.labels import as_labels, columns, numbered
from everyway.core.tree import Rows
from everyway.puzzles.roulette import symmetry
from everyway.puzzles.roulette.notation import NOTE_NAMES, check_ring
from everyway.puzzles.roulette.rules import units
from everyway.puzzles.roulette.symmetry import BACKWARDS, SWAPPED, Symmetry


@pd.api.extensions.register_dataframe_accessor("roulette")
class Games:
    """For a frame with the columns `move_1`…, or `pitch_0`… in any transposition."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame

    def _rows(self) -> tuple[Rows, int]:
        if "pitch_0" in self._frame and "move_1" not in self._frame:
            pitches = numbered(self._frame, "pitch", 0)
            ring = check_ring(pitches.shape[1])
            return ((pitches[:, 1:] + ring - pitches[:, :-1]) % ring).astype(np.uint8), ring
        rows = numbered(self._frame, "move", 1)
        return rows, check_ring(rows.shape[1] + 1)

    def _as_moves(self, rows: Rows) -> pd.DataFrame:
        return pd.DataFrame(rows, self._frame.index, columns("move", range(1, rows.shape[1] + 1)))

    def moves(self) -> pd.DataFrame:
        """`move_1`…: the intervals of each row."""
        return self._as_moves(self._rows()[0])

    def pitches(self, start: int = 0) -> pd.DataFrame:
        """`pitch_0`…: each game as an all-interval row that begins on `start`."""
        rows, ring = self._rows()
        sums = np.pad(rows, ((0, 0), (1, 0)), constant_values=start % ring).cumsum(axis=1, dtype=np.uint16)
        return pd.DataFrame((sums % ring).astype(np.uint8), self._frame.index, columns("pitch", range(ring)))

    def notes(self, start: int = 0) -> pd.DataFrame:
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
        rows, ring = self._rows()
        if unit % ring not in units(ring):
            raise InputError(f"{unit} is not a unit of a ring of {ring}; those are {units(ring)}.")
        return self._as_moves(symmetry.apply(rows, Symmetry(0, unit % ring)))

    def retrograde(self) -> pd.DataFrame:
        """R: the row of pitches read backwards, which reverses and negates the moves."""
        rows, ring = self._rows()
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
        return pd.DataFrame(rows, columns=columns("move", range(1, ring))).assign(
            is_canonical=is_canonical, orbit_size=orbit_size
        )

    def _least(self, subgroup: str) -> Rows:
        rows, ring = self._rows()
        return symmetry.least_images(rows, symmetry.group(ring, subgroup))[0]
