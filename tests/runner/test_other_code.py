"""Parts are added to only by the search that made them. These run in this process, where the code can be changed."""

import json
from dataclasses import dataclass

import numpy as np
import pytest
from processes import parts, unpack
from queens import Placing, Queens

from everyway import InputError, ResultError, Roulette, run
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


def test_a_dataset_that_records_no_tree_is_held_to_a_finished_task(tmp_path, monkeypatch):
    store = unpack("format-1", tmp_path) / "unfinished"
    name, expected = next(iter(json.loads((store.parent / "expected.json").read_text()).items()))
    monkeypatch.setattr(AngleSets, "_representatives", other_representatives)
    with pytest.raises(ResultError, match=r"finds other results|not in this search tree"):
        run(Roulette(**expected["puzzle"]), store, name=name, **expected["options"])
    assert len(parts(store / name)) == 2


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
    with pytest.raises(InputError, match="can't be continued"):
        run(MoveByMove(12), half_done)
    with pytest.raises(ResultError, match=r"other results|not in this search tree"):
        run(MoveByMove(12), unpack("format-1", half_done) / "complete", name="ring")  # This one records no tree.
    assert run(MoveByMove(8), half_done / "own").solutions == 24
    with pytest.raises(InputError, match="can't be continued"):
        run(Roulette(8), half_done / "own")
    assert "complete, but NOT VERIFIED" in command("verify", half_done / "own").out


def test_nor_does_a_subclass_whose_search_has_the_same_tree(half_done):
    class Alike(Roulette):
        def search(self, mode):
            return super().search(mode)

    with pytest.raises(InputError, match="made by the search of roulette, not Alike"):
        run(Alike(12), half_done)


def test_a_plug_in_whose_code_changed_must_reproduce_its_results(tmp_path, monkeypatch):
    run(Queens(6), tmp_path, tasks=1)
    monkeypatch.setattr(Placing, "_source", "edited")
    assert run(Queens(6), tmp_path).tasks_reused == 1
    monkeypatch.setattr(Placing, "batches", lambda self, prefixes: super(Placing, self).batches(prefixes[:1]))
    with pytest.raises(ResultError, match="made by code that finds other results"):
        run(Queens(6), tmp_path)
