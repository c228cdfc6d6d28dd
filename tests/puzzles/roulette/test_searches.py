from collections import Counter
from contextlib import nullcontext

import plain_count
import plain_rules
import pytest
from processes import rows_of

from benchmarks.pruning import CountingByLists
from everyway import InputError, Roulette, load, run, solve
from everyway.core.protocol.tree import ROOT
from everyway.puzzles.roulette import rules
from everyway.puzzles.roulette.search import hole_tables
from everyway.puzzles.roulette.search.counting import Counting
from everyway.runner.plan import size_up, split


def counts(search, prefixes=ROOT):
    total = Counter()
    for batch in search.batches(prefixes):
        total.update(batch.counts)
    return total


@pytest.mark.parametrize("ring", range(2, 15))
def test_rows_are_those_of_the_plain_search(ring, plain):
    assert rows_of(solve(Roulette(ring))) == plain("roulette", ring)


@pytest.mark.parametrize("ring", range(2, 13, 2))
def test_flags_follow_the_specification_even_for_small_orbits(ring):
    frame = solve(Roulette(ring))
    for *moves, is_canonical, orbit_size in frame.itertuples(index=False):
        members = rules.orbit(tuple(map(int, moves)), ring)
        assert (is_canonical, orbit_size) == (tuple(moves) == min(members), len(members))
    assert solve(Roulette(ring), classes=True).equals(frame[frame.is_canonical].reset_index(drop=True))


@pytest.mark.parametrize(("depth", "tasks"), [(0, None), (1, 2), (3, 7), (5, 1000), (11, 3), (12, None)])
def test_any_split_gives_the_same_rows(depth, tasks, client, tmp_path, plain):
    summary = run(Roulette(12), tmp_path, depth=depth, tasks=tasks, client=client)
    assert rows_of(load(tmp_path, "roulette-12")) == plain("roulette", 12)
    assert (summary.depth, summary.classes) == (depth, 267)


@pytest.mark.parametrize(("ring", "solutions"), [(2, 1), (4, 2), (6, 4), (8, 24), (10, 288), (12, 3856), (14, 89328)])
def test_every_cut_gives_the_count(ring, solutions):
    for cut in range(1, ring):
        assert counts(Counting(ring, cut))["solutions"] == solutions


@pytest.mark.parametrize(("ring", "cut"), [(2, 1), (8, 1), (8, 4), (10, 7), (12, 6), (14, 7)])
def test_the_kernels_compute_the_plain_sum_for_each_set_of_angles(ring, cut):
    search, tables = Counting(ring, cut), hole_tables.HoleTables(ring, tuple(range(1, ring)), cut - 1)
    for first, _ in search.sets(ROOT):
        ours, theirs = search.angles_of(first)
        assert sum(games for _, games in tables.count(ours, theirs)) == plain_count.games_on(ring, ours)


def test_the_plain_sum_counts_the_solutions_of_the_rules():
    assert {plain_count.count(10, cut) for cut in range(1, 10)} == {len(list(plain_rules.games(10)))}


@pytest.mark.parametrize(("ring", "solutions"), [(16, 2_755_968), (18, 103_653_120), (20, 5_074_931_072)])
def test_larger_rings_give_the_published_counts(ring, solutions, client, tmp_path):
    assert run(Roulette(ring), tmp_path, count=True, client=client).solutions == solutions
    assert load(tmp_path, f"roulette-{ring}-count").solutions.sum() == solutions


def test_ring_16_is_listed_in_full(client, tmp_path):
    summary = run(Roulette(16), tmp_path, client=client)
    assert summary.rows == len(load(tmp_path, "roulette-16").drop_duplicates()) == 2_755_968


@pytest.mark.parametrize("ring", [22, 24])
def test_sets_of_a_record_ring_count_alike_by_the_plain_method(ring):
    fast = Counting(ring, ring // 2)
    some = split(fast, fast.height)[:: int(fast.orbits / 2)]
    assert counts(fast, some)["solutions"] == counts(CountingByLists(ring, ring // 2), some)["solutions"] > 0


def test_long_halves_are_opened_move_by_move(monkeypatch):
    monkeypatch.setattr(hole_tables, "LONGEST", 5)
    assert counts(Counting(14, 7))["solutions"] == counts(Counting(14, 9))["solutions"] == 89328


def test_a_table_that_wraps_round_is_filled_again_with_wider_entries():
    """Halves on the even angles all fill the same holes, so they pile up in one entry."""
    tables, angles = hole_tables.HoleTables(28, tuple(range(1, 28)), 13), list(range(2, 28, 2))
    sums = [(sum(found for _, found in tables.fill(ours, angles, 0)), ours.sum()) for ours, _ in tables.tables]
    assert [(halves, halves == kept) for halves, kept in sums] == [(89328, False), (89328, True)]


@pytest.mark.parametrize("wrapping", [1, 2, 4])
def test_the_join_falls_back_to_wide_tables_and_then_refuses(wrapping):
    search = Counting(16, 8)
    angles = search.angles_of(next(search.sets(ROOT))[0])

    class Crowded(hole_tables.HoleTables):
        def fill(self, tables, angles, flip):
            yield from super().fill(tables, angles, flip)
            if tables.itemsize <= wrapping:
                tables[0] = 0

    with pytest.raises(OverflowError) if wrapping == 4 else nullcontext():
        assert sum(games for _, games in Crowded(16, search.holes, 7).count(*angles)) == plain_count.games_on(
            16, angles[0]
        )


@pytest.mark.parametrize("start", [(1,), (1, 2, 4), (4, 1), (1, 2, 4, 7, 8, 10, 3, 6, 11, 5, 9)])
def test_games_with_a_start(start, client, tmp_path):
    everything = solve(Roulette(12))
    expected = everything[(everything.iloc[:, : len(start)] == list(start)).all(axis=1)].reset_index(drop=True)
    assert solve(Roulette(12, start)).equals(expected)
    for count in (False, True):
        summary = run(Roulette(12, start), tmp_path, count=count, client=client)
        assert (summary.solutions, summary.classes) == (len(expected), None)
    with pytest.raises(InputError, match="whole classes"):
        solve(Roulette(12, start), classes=True)


def test_a_start_on_the_largest_ring():
    zigzag = tuple(step if step % 2 else 32 - step for step in range(1, 32))
    frame = solve(Roulette(32, zigzag[:21]))
    assert rows_of(frame) == list(plain_rules.games(32, zigzag[:21]))
    assert frame.orbit_size.tolist() == [len(rules.orbit(row, 32)) for row in rows_of(frame)] != []


@pytest.mark.parametrize(("ring", "solutions"), [(16, 2_755_968), (18, 103_653_120), (20, 5_074_931_072)])
def test_estimates_are_within_a_quarter(ring, solutions):
    assert size_up(Roulette(ring).search("all"), "all", None, None).output.solutions == pytest.approx(
        solutions, rel=0.25
    )


@pytest.mark.parametrize("options", [{}, {"count": True}])
def test_a_large_odd_ring_needs_no_memory_to_find_nothing(options, client, tmp_path):
    assert run(Roulette(29), tmp_path, client=client, **options).solutions == len(solve(Roulette(31))) == 0
