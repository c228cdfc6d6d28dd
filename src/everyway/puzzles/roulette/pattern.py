"""What `--start` asks for: some moves, or some pitches in any transposition, with gaps."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from everyway.core.errors import InputError
from everyway.puzzles.roulette import rules

Gapped = tuple[int | None, ...]


class Pattern(NamedTuple):
    moves: Gapped = ()
    pitches: Gapped = ()
    """The pitches, if they say more than the moves between neighbours do. The first that is known is 0."""

    def checked(self, ring: int) -> "Pattern":
        fault = rules.first_fault(self.opening, ring)
        for what, entries in (("pitch", self.pitches), ("move", self.moves)):
            known = [entry for entry in entries if entry is not None]
            if twice := [entry for entry in known if known.count(entry) > 1]:
                fault = fault or f"it has the {what} {twice[0]} twice"
        if outside := [move for move in self.moves if move is not None and not 0 < move < ring]:
            fault = fault or f"the hole {outside[0]} is off the ring"
        if fault:
            raise InputError(f"no game starts so: {fault}.")
        return self

    @property
    def opening(self) -> rules.Moves:
        """The moves before the first gap."""
        return tuple(self.moves[: (*self.moves, None).index(None)])  # type: ignore[arg-type]

    @property
    def has_gaps(self) -> bool:
        return bool(self.pitches) or None in self.moves

    def __str__(self) -> str:
        return " ".join("?" if entry is None else str(entry) for entry in self.pitches or self.moves)

    def fits(self, moves: NDArray[np.uint8], ring: int) -> NDArray[np.bool_]:
        fits = np.ones(len(moves), np.bool_)
        for at, wanted in enumerate(self.moves):
            fits &= wanted is None or moves[:, at] == wanted
        for at, wanted in enumerate(self.pitches):
            fits &= wanted is None or moves[:, self.pitches.index(0) : at].sum(axis=1) % ring == wanted
        return fits
