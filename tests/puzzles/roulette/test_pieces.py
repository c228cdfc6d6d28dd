"""A stranger's checks of the pieces of a count by cosets, on whole small rings and on the published file."""

import re
import runpy
import subprocess
import sys

import pandas as pd
import pytest
from processes import REPOSITORY, installed

from everyway import Puzzle, Roulette, load, run

BASELINES, RECORDS = REPOSITORY / "benchmarks" / "baselines", REPOSITORY / "results" / "records"


@pytest.fixture
def script(monkeypatch, capsys):
    """Runs a script in this process, and gives what it printed or how it failed."""
    monkeypatch.setattr(Puzzle, "kinds", dict(Puzzle.kinds))

    def call(file, *arguments):
        monkeypatch.setattr(sys, "argv", [str(file), *map(str, arguments)])
        try:
            runpy.run_path(str(file), run_name="__main__")
        except SystemExit as ended:
            print(ended.code or "", end="")
        return "".join(capsys.readouterr())

    return call


@pytest.fixture
def made(script, tmp_path):
    def call(ring, count=None):
        count = count or run(Roulette(ring), tmp_path, count=True).path
        file = tmp_path / f"pieces-{ring}.parquet"
        return file, script(REPOSITORY / "jobs" / "ring_pieces.py", ring, count, file, "--out", tmp_path)

    return call


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    built = tmp_path_factory.mktemp("piece") / "piece"
    subprocess.run([installed("a C compiler", "cc"), "-O2", BASELINES / "roulette_piece.c", "-o", built], check=True)
    return built


@pytest.mark.parametrize(("ring", "rows", "solutions"), [(8, 6, 24), (12, 33, 3856), (16, 191, 2_755_968)])
def test_every_piece_of_a_small_ring_is_counted_again_and_covered(made, script, program, ring, rows, solutions):
    file, said = made(ring)
    assert f"Wrote {rows} pieces" in said, said
    assert f"once; {solutions} solutions, remainder 0" in script(BASELINES / "pieces_cover.py", file)
    assert f"All {rows} agree" in script(BASELINES / "pieces_again.py", file, program, rows)


def test_each_check_can_fail(made, script, program, tmp_path):
    pieces, bad = pd.read_parquet(made(12)[0]), tmp_path / "bad.parquet"
    for changed, says in (
        (pieces[1:], "no row stands for"),
        (pd.concat([pieces, pieces[:1]]), "an earlier row stands for"),
        (pieces.assign(orbit=pieces.orbit + 1), "the orbit of row 0 has"),
    ):
        changed.to_parquet(bad, index=False)
        assert says in script(BASELINES / "pieces_cover.py", bad)
    pieces.assign(cycles=pieces.cycles + 1).to_parquet(bad)
    assert "error: the file has" in script(BASELINES / "pieces_again.py", bad, program, 1)
    assert "is never replaced" in made(12)[1]
    assert "is no count of ring 8 by cosets" in made(8, tmp_path / "roulette-12-count")[1]


def test_the_published_pieces_give_each_stored_subtotal_and_are_those_that_were_counted_again(monkeypatch):
    monkeypatch.setattr(Puzzle, "kinds", dict(Puzzle.kinds))
    pieces, subtotals = pd.read_parquet(RECORDS / "ring-28-pieces.parquet"), load(RECORDS, "roulette-28-count")
    found = {(r, tuple(e.tolist()), tuple(o.tolist())): tuple(values) for r, e, o, *values in pieces.to_numpy()}
    hold = runpy.run_path(str(REPOSITORY / "jobs" / "ring_pieces.py"))["hold_to_subtotals"]
    hold(found, subtotals, 28)
    assert (len(found), len(subtotals), (pieces.orbit * pieces.cycles).sum()) == (
        181_936,
        352,
        7 * subtotals.solutions.sum(),
    )
    with pytest.raises(RuntimeError, match="task 0 has"):
        hold(found, subtotals.assign(solutions=subtotals.solutions + 1), 28)
    recorded = re.findall(r"row (\d+): .* gives (\d+)", (RECORDS / "ring-28-pieces-again.txt").read_text())
    assert [int(cycles) for _, cycles in recorded] == pieces.cycles[[int(row) for row, _ in recorded]].tolist()
    assert len(recorded) == 40
