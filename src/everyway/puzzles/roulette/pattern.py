"""What `--start` asks for: some moves, or some pitches in any transposition, with gaps."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from everyway.core.errors import InputError
from everyway.puzzles.roulette import notation, rules

Gapped = tuple[int | None, ...]


class Pattern(NamedTuple):
    moves: Gapped = ()
    pitches: Gapped = ()
    """Only if they say more than the moves between neighbours do. The first that is known is 0."""

    @classmethod
    def parse(cls, text: str, ring: int, letters: str | None = None) -> "Pattern":
        words = notation.split(text)
        if letters is None and all(map(notation.is_number, words)):
            letters = "digits"
        if "?" not in words:
            return cls(notation.readings(text, ring, letters)[0].moves).checked(ring)
        if len(words) > ring:
            raise InputError(f"this pattern has {len(words)} entries, and a row on a ring of {ring} has only {ring}.")
        if not (known := [word for word in words if word != "?"]):
            return cls()
        given = notation.entries(known, ring, letters)[0]
        game = notation.taken_for(given, as_row=len(words) == ring)
        values = iter([(pitch - game.pitches[0]) % ring for pitch in game.pitches] if game.pitches else game.moves)
        entries = _trimmed(tuple(None if word == "?" else next(values) for word in words))
        if not game.pitches:
            return cls(entries).checked(ring)
        moves = _trimmed(tuple(None if a is None or b is None else (b - a) % ring for a, b in pairwise(entries)))
        return cls(moves, entries if len(known) - 1 > len(moves) - moves.count(None) else ()).checked(ring)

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

    def check_ending(self, ring: int) -> None:
        """The last pitch of a game lies half a turn from the first, and no other does.

        This is no part of `checked`, because datasets with such a pattern, and so with no games, have been stored.
        """
        for place, pitch in enumerate(self.pitches if self.pitches[:1] == (0,) else (), 1):
            if place == ring and pitch is not None and 2 * pitch != ring:
                fault = f"its last pitch is {pitch} above its first, and every game ends half a turn from its start"
            elif place < ring and pitch is not None and 2 * pitch == ring:
                fault = f"its pitch number {place} is half a turn from its first, and a game gets there only at its end"
            else:
                continue
            raise InputError(f"no game starts so: {fault}.")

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


def _trimmed(entries: Gapped) -> Gapped:
    return _trimmed(entries[:-1]) if entries[-1:] == (None,) else entries
