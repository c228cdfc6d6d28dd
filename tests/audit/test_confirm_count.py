import json
import runpy

import pytest
from processes import REPOSITORY

from everyway import InputError, ResultError, Roulette, run
from everyway.puzzles.roulette.search.counting import CountingByLists

confirm = runpy.run_path(str(REPOSITORY / "jobs" / "confirm_count.py"))["confirm"]
FEW = {"estimates": 20, "players": 2000, "sets": 5}


@pytest.fixture(scope="module")
def out(client, tmp_path_factory):
    out = tmp_path_factory.mktemp("counts")
    for puzzle in (Roulette(14), Roulette(10, (1, 2))):
        run(puzzle, out, count=True, client=client)
    return str(out)


def test_a_right_count_is_confirmed(out, capsys):
    confirm(out, "roulette-14-count", **FEW)
    found = json.loads(capsys.readouterr().out)
    assert (found["solutions"], found["classes"], len(found["sets_by_both_methods"])) == (89_328, 3_746, 5)
    assert 0 < found["sampling"]["standard_error"] < 0.03 * 89_328


def test_each_check_can_fail(out, monkeypatch):
    with pytest.raises(InputError, match="whole ring"):
        confirm(out, "roulette-10-start-1-2-count", **FEW)
    monkeypatch.setattr(CountingByLists, "_games", lambda *_: [(0, 1)])
    with pytest.raises(ResultError, match="by the second method"):
        confirm(out, "roulette-14-count", **FEW)
    estimate = confirm.__globals__["estimate"]
    monkeypatch.setitem(confirm.__globals__, "estimate", lambda *arguments: 1.2 * estimate(*arguments))
    with pytest.raises(ResultError, match="sampling gives"):
        confirm(out, "roulette-14-count", **FEW)
