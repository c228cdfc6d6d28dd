"""Parts are added to only by the search that made them. These run in this process, where the code can be changed."""

from dataclasses import dataclass

import numpy as np
import pytest
from processes import parts, unpack

from everyway import InputError, Roulette, run
from everyway.puzzles.roulette.pattern import Pattern
from everyway.puzzles.roulette.search.angle_sets import AngleSets
from everyway.puzzles.roulette.search.listing import Listing
from everyway.puzzles.roulette.search.moves import StartSearch


def other_representatives(self, sets):
    """The greatest set of each orbit: as right as ours, but its prefixes hold other games."""
    return np.flatnonzero(np.all([sets >= self._image(sets, symmetry) for symmetry in self.maps], axis=0))


@pytest.fixture
def half_done(client, tmp_path):
    run(Roulette(12), tmp_path, depth=2, client=client)
    for part in parts(tmp_path / "roulette-12")[2:]:
        part.unlink()
    return tmp_path


def test_a_changed_tree_is_refused_even_if_its_revision_is_not_raised(half_done, monkeypatch):
    monkeypatch.setattr(AngleSets, "_representatives", other_representatives)
    with pytest.raises(InputError, match="another search tree"):
        run(Roulette(12), half_done)
    assert len(parts(half_done / "roulette-12")) == 2
    assert run(Roulette(12), half_done, name="afresh", depth=2).solutions == 3856


def test_a_dataset_keeps_its_own_revision(half_done, monkeypatch, command):
    class Second(Listing):
        revision, _representatives = 2, other_representatives

    monkeypatch.setattr(Roulette, "search", lambda self, mode: Second(self.ring, mode))
    with pytest.raises(InputError, match="revision 1 of the search, and this code has 2"):
        run(Roulette(12), half_done)
    monkeypatch.setattr(
        Roulette, "search", lambda self, mode, revision=2: (Listing, Second)[revision - 1](self.ring, mode)
    )
    assert run(Roulette(12), half_done).solutions == run(Roulette(12), half_done, name="new").solutions == 3856
    assert command("verify", half_done, "--recompute", 1).status == 0


@dataclass(frozen=True)
class MoveByMove(Roulette):
    def search(self, mode):
        return StartSearch(self.ring, Pattern(), mode)


def test_a_subclass_with_its_own_search_shares_no_parts_with_its_parent(half_done, command):
    with pytest.raises(InputError, match="made by other code"):
        run(MoveByMove(12), half_done)
    with pytest.raises(InputError, match="made by other code"):
        run(MoveByMove(12), unpack("format-1", half_done) / "complete", name="ring")  # This one records no tree.
    assert run(MoveByMove(8), half_done / "own").solutions == 24
    with pytest.raises(InputError, match="made by other code"):
        run(Roulette(8), half_done / "own")
    assert "complete, but NOT VERIFIED" in command("verify", half_done / "own").out
