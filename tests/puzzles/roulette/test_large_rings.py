"""Classes, fixed games, patterns and samples: each against the full listing of a ring that is small enough."""

from collections import Counter
from functools import cache

import numpy as np
import plain_rules
import pytest
from hypothesis import given
from hypothesis import strategies as st
from processes import rows_of
from toys import Langford

from everyway import Batch, InputError, ResultError, Roulette, Snake, load, run, solve
from everyway.core.protocol.tree import ROOT
from everyway.puzzles.roulette import rules
from everyway.puzzles.roulette.pattern import Pattern
from everyway.puzzles.roulette.search import burnside, sampling
from everyway.puzzles.roulette.search.moves import StartSearch

listing = cache(lambda ring: solve(Roulette(ring)))


def figures(puzzle, search=None):
    counts = Counter()
    for batch in (search or puzzle.search("count")).batches(ROOT):
        counts.update(batch.counts)
    return puzzle.figures(counts)


@pytest.mark.parametrize("ring", range(2, 15, 2))
def test_fixed_games_and_classes_are_those_of_the_listing(ring):
    games, counted = listing(ring), figures(Roulette(ring))
    for name, fixed in games.roulette.fixed_by().items():
        assert solve(Roulette(ring, fixed_by=name)).equals(games[fixed].reset_index(drop=True))
        assert counted.get(f"fixed_by_{name}", 0) == fixed.sum()
    for letters in burnside.SUBGROUPS:
        assert counted.get(f"classes_under_{letters}", counted["classes"]) == games.roulette.class_of(letters).nunique()


def test_the_classes_of_ring_18_and_by_another_cut():
    counted = figures(Roulette(18))
    assert [counted[name] for name in ("classes", "classes_under_IMR", "fixed_by_R")] == [4_320_489, 8_639_632, 22_464]
    assert figures(Roulette(12, cut=3))["classes"] == 267


def test_a_sum_that_does_not_divide_fails_the_run(tmp_path, monkeypatch, command):
    monkeypatch.setattr(burnside, "count_fixed", lambda *_: [Batch({"fixed_by_R": 1})])
    with pytest.raises(ResultError, match="doesn't divide"):
        run(Roulette(12), tmp_path, count=True)
    assert command("status", tmp_path, "--json").json[0]["classes"] is None


def test_every_new_kind_of_dataset_is_verified_and_reported(compute, command):
    asked = {
        "roulette-12-fixed-by-R": ("--fixed-by r", 176, 22),
        "roulette-12-fixed-by-IM5RQ-classes": ("--fixed-by QRMI --classes", 120, 15),
        "roulette-12-fixed-by-IQ-count": ("--fixed-by IQ --count", 120, 15),
        "roulette-12-start-0-1-x-x-9-x-x-3": ("--start C,C#,?,?,A,?,?,Eb", 2, None),
        "roulette-12-count": ("--count", 3856, 267),
        "roulette-16-sample-100-seed-7": ("--ring 16 --sample 100 --seed 7", None, None),
    }
    for name, (options, *counts) in asked.items():
        (line,) = compute("roulette", *options.split(), "--json").json
        assert [line["name"], line["solutions"], line["classes"]] == [name, *counts]
    assert (line["rows"], line["sample"]) == (100, 100)
    assert "a random sample of 100 solutions" in compute("verify", "--recompute", 1).out
    assert command("verify").status == 0
    reported = command("report")
    assert (reported.status, "a sample, not a count" in reported.out) == (0, True)


@given(st.integers(0, 3855), st.sets(st.integers(0, 11), min_size=2, max_size=6), st.booleans(), st.integers(0, 11))
def test_patterns_are_those_of_the_listing(row, places, as_pitches, transposition):
    games = listing(12)
    table = (games.roulette.pitches() if as_pitches else games.roulette.moves()).to_numpy()
    places = sorted(place for place in places if place < table.shape[1])
    if as_pitches:
        table = (table - table[:, places[:1]] + transposition) % 12
    text = " ".join(str(entry) if at in places else "?" for at, entry in enumerate(table[row]))
    expected, puzzle = games[(table[:, places] == table[row, places]).all(axis=1)], Roulette(12, text)
    assert rows_of(solve(puzzle)) == rows_of(expected)
    assert rows_of(games[puzzle.legal(games)]) == rows_of(expected)
    assert figures(puzzle)["solutions"] == len(expected)
    assert Roulette(**puzzle.options) == puzzle


@pytest.mark.parametrize("start", ["1,2,4", "0 1 3 7", "F F# Ab C", "+1 +2 +4 ? ?", [1, 2, 4, None], "124"])
def test_a_start_however_it_is_typed(start):
    assert Roulette(12, start) == Roulette(12, (1, 2, 4))


@pytest.mark.parametrize("moves", range(1, 14))
def test_a_count_from_an_opening_joins_halves(moves):
    games = listing(14)
    puzzle = Roulette(14, games.iloc[777, :moves].tolist())
    assert figures(puzzle, puzzle.search("count"))["solutions"] == puzzle.legal(games).sum()


def chi_squared(counts, expected):
    return float(((np.asarray(counts) - expected) ** 2 / expected).sum())


@pytest.mark.parametrize("opening", [0, 2, 5])
def test_a_sample_of_ring_10_is_uniform(opening, monkeypatch):
    """By listing; by openings with more solutions than tickets; and by openings with fewer."""
    monkeypatch.setattr(sampling, "TICKETS", 4)
    monkeypatch.setattr(sampling, "TRIES", 1024 if opening > 2 else 32)
    search, drawn = sampling.Sampling(StartSearch(10, Pattern(), "all"), None, 48, 0, opening), Counter()
    for search.seed in range(120):
        rows = [
            tuple(row) for batch in search.batches(ROOT) if batch.columns for row in np.transpose(batch.columns[:-2])
        ]
        assert len(set(rows)) == 48
        drawn.update(rows)
    assert sorted(drawn) == list(plain_rules.games(10))
    assert 170 < chi_squared(list(drawn.values()), 20) < 320  # 240 is expected, give or take 20


def test_a_sample_of_ring_16_has_the_spread_of_the_whole():
    classes, sample = solve(Roulette(16), classes=True), solve(Roulette(16, sample=2000))

    def tritone(frame):
        """How far from the middle it stands, which all games of a class share."""
        return abs((frame.iloc[:, :15].to_numpy() == 8).argmax(axis=1) - 7)

    expected = np.bincount(tritone(classes), classes.orbit_size) * 2000 / 2_755_968
    assert chi_squared(np.bincount(tritone(sample), minlength=len(expected)), expected) < 22
    assert sample.roulette.is_solution().all()
    assert not sample.duplicated().any()


def test_a_sample_depends_on_the_seed_alone(client, tmp_path):
    puzzle = Roulette(18, "0 ? 5", sample=70, seed=1)
    run(puzzle, tmp_path, tasks=5, client=client)
    rows = solve(puzzle)
    assert rows_of(load(tmp_path, puzzle.name)) == rows_of(rows) != rows_of(solve(Roulette(18, "0 ? 5", sample=70)))
    assert set(rows.roulette.pitches().pitch_2) == {5}
    assert len(solve(Roulette(8, sample=24))) == 24
    with pytest.raises(InputError, match="there are only 24"):
        solve(Roulette(8, sample=25))


@pytest.mark.parametrize("puzzle", [Roulette(10), Roulette(12, "0 ? 3"), Snake.parse("cubra-red"), Langford(8)])
@pytest.mark.parametrize("limit", [0, 1, 5, 60, 10**6])
def test_a_limit_gives_so_many_rows(puzzle, limit):
    for classes in {False, puzzle.whole_classes}:
        every, some = (solve(puzzle, classes=classes, limit=limit) for limit in (None, limit))
        assert len(some) == len(some.merge(every).drop_duplicates()) == min(limit, len(every))


def test_the_first_game_of_the_largest_ring(command):
    assert rules.is_solution(command("roulette", "--ring", 32, "--first", "--json").json[0]["moves"], 32)
    assert "An odd ring has no solution: its holes add up" in command("roulette", "--ring", 31, "--first").out
