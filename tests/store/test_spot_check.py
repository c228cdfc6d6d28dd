"""A run checks what it stores."""

from dataclasses import dataclass

import numpy as np
import pytest
from queens import Placing, Queens
from toys import Gated

from everyway import Batch, PlainPuzzle, ResultError, Roulette, Snake, Step, load, run, solve
from everyway.store import parts
from everyway.store.spot_check import SpotCheck


@dataclass(frozen=True)
class TwoOfSix(PlainPuzzle):
    """It reaches each choice in both orders."""

    kind = "test-two-of-six"

    def start(self):
        return (0,) * 6

    def children(self, row):
        return [(*row[:at], 1, *row[at + 1 :]) for at in range(6) if not row[at] and sum(row) < 2]

    def check(self, row):
        return sum(row) == 2


@pytest.mark.parametrize("options", [{}, {"classes": True}, {"count": True}])
def test_a_broken_diagonal(tmp_path, monkeypatch, options):
    def one_diagonal(self, depth, boards, honest=Placing.advance):
        parents, files, (straight, left, right) = honest(self, depth, boards)
        return Step(parents, files, np.array([straight, left, right * 0]))

    monkeypatch.setattr(Placing, "advance", one_diagonal)
    with pytest.raises(ResultError, match="breaks the rules"):
        run(Queens(), tmp_path, **options)
    for limit in (None, 3):
        with pytest.raises(ResultError, match="breaks the rules"):
            solve(Queens(), limit=limit)


@pytest.mark.parametrize("puzzle", [Roulette(12, (1, None, 3)), Snake("?" * 10, "2x2x3")])
def test_a_count_whose_leaves_are_solutions_checks_them(puzzle, tmp_path, monkeypatch):
    monkeypatch.setattr(type(puzzle), "legal", lambda self, frame: np.zeros(len(frame), bool))
    with pytest.raises(ResultError, match="breaks the rules"):
        run(puzzle, tmp_path, count=True)


@pytest.mark.parametrize(
    ("nodes", "wrong", "found"),
    [
        (0, [65_535], True),
        (0, range(199_000, 199_061), True),
        (0, [70_000], False),
        (70_000 * 1024, [70_000], True),
    ],
)
def test_the_first_rows_are_checked_and_a_spread_of_the_others(nodes, wrong, found):
    column = np.zeros(200_000, np.uint8)
    column[wrong] = 12
    passing = SpotCheck(Gated(), 0).passing([Batch({"nodes": nodes}, [column] * 3)])
    if found:
        with pytest.raises(ResultError, match=r"found \[12, 12, 12\]"):
            list(passing)
    else:
        assert len(list(passing)) == 1


@pytest.mark.parametrize("count", [False, True])
@pytest.mark.parametrize("hashes", [4096, 2])
def test_a_solution_that_two_tasks_reach(tmp_path, count, hashes, monkeypatch, command):
    monkeypatch.setattr(parts, "MOST_HASHES", hashes)
    for shard in (1, 2):
        run(TwoOfSix(), tmp_path / str(shard), name="six", count=count, depth=1, tasks=6, shard=(shard, 2))
    assert "in two ways, in tasks" in command("merge", "out", 1, 2).err
    with pytest.raises(ResultError, match="in two ways"):
        load("out", "six")
    with pytest.raises(ResultError, match="in two ways"):
        run(TwoOfSix(), tmp_path / "1", name="six", count=count)


def test_a_solution_that_one_task_reaches_in_two_batches(tmp_path, monkeypatch):
    honest = Placing.batches
    monkeypatch.setattr(Placing, "batches", lambda *given: [*honest(*given), *honest(*given)])
    for compute in (lambda: run(Queens(6), tmp_path, tasks=1), lambda: solve(Queens(6))):
        with pytest.raises(ResultError, match="in two ways"):
            compute()


def test_a_wrong_row_is_found_though_the_search_uses_its_arrays_again():
    def batches(column):
        yield Batch({}, [column] * 3)
        column[:] = 0

    with pytest.raises(ResultError, match=r"found \[12, 12, 12\]"):
        list(SpotCheck(Gated(), 0).passing(batches(np.full(5, 12, np.uint8))))
