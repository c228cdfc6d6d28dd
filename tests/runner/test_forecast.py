from types import SimpleNamespace

import pytest
from processes import parts
from toys import Gated, Waiting

from everyway import Batch, Roulette, Snake, Survey, run
from everyway.runner import forecast


@pytest.fixture
def clock(monkeypatch):
    """The clock of a dry run, which moves only when a test adds to its `now`."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(forecast, "time", clock)
    return clock


def test_a_dry_run_stores_nothing_and_foresees_the_plan_and_the_disk(compute, command, tmp_path):
    (guess,) = command("roulette", "--ring", 16, "--dry-run", "--json").json
    assert not list(tmp_path.iterdir())
    (summary,) = compute("roulette", "--ring", 16, "--json").json
    assert guess["disk_bytes"] == pytest.approx(sum(part.stat().st_size for part in parts(summary["path"])), rel=0.25)
    assert guess["solutions"] == pytest.approx(summary["solutions"], rel=0.25)
    assert (guess["tasks"], guess["depth"]) == (summary["tasks"], summary["depth"])


@pytest.mark.parametrize(
    ("puzzle", "solutions"),
    [(Snake.parse("cubra-red"), 480), (Snake("T" * 25), 0), (Survey("2x2x3"), 1168), (Roulette(29), 0)],
)
def test_a_small_job_is_seen_whole(puzzle, solutions, tmp_path):
    assert run(puzzle, tmp_path, dry_run=True).solutions == solutions


def test_the_range_follows_the_real_work_and_not_the_constants(tmp_path, monkeypatch, clock):
    """On a clock of its own, by which each leaf takes a hundredth of a second."""

    class Dear(Waiting):
        def batches(self, prefixes):
            for batch in super().batches(prefixes):
                forecast.time.now += batch.counts["solutions"] / 100
                yield batch

    monkeypatch.setattr(Gated, "search", lambda *_: Dear(""))
    found = run(Gated(), tmp_path, dry_run=True)
    assert found.core_hours_low < 12**3 / 100 / 3600 < found.core_hours_high < 3 * found.core_hours_low


def test_a_dry_run_breaks_off_a_prefix_that_takes_too_long(tmp_path, monkeypatch, clock):
    """On a clock of its own, by which each prefix takes a day."""

    class Endless(Waiting):
        def batches(self, prefixes):
            for batch in [next(super().batches(prefixes))] * 24 * 60:
                forecast.time.now += 60
                yield batch

    monkeypatch.setattr(Gated, "search", lambda *_: Endless(""))
    found = run(Gated(), tmp_path, dry_run=True)
    assert (found.core_hours, found.core_hours_high, "unknown, over" in repr(found)) == (None, None, True)
    assert clock.now < 3600


def test_what_the_sample_does_not_see_is_unknown(command, monkeypatch):
    monkeypatch.setattr(forecast, "TIMING_SECONDS", 0.3)
    hard = "TTSTTTTSTTTTTTSTTTTSTTTTTTTSTTTTSTSTTTTTTTTSTTTTTTTTTSTTTTTTTSTTTTSTTTTTTTTTSTTTTTSTTTTTTTSTTTTS"
    hard += "TTTTTTTSTTTTTTTSTTSTTSTTSTT"
    (guess,) = command("snake", hard, "--dry-run", "--json").json
    assert (guess["solutions"], guess["disk_bytes"]) == (None, None)
    assert command("roulette", "--ring", 32, "--classes", "--dry-run").out.count("(not timed)") == 1


def test_a_count_needs_no_disk(command, monkeypatch):
    monkeypatch.setattr(forecast, "TIMING_SECONDS", 0.1)
    guess = command("roulette", "--ring", 22, "--count", "--start", 1, "--dry-run", "--json")
    assert (guess.json[0]["rows"], guess.err) == (0, "")
    assert guess.json[0]["disk_bytes"] < 1e8


def test_the_leaves_of_a_search_with_its_own_batches_are_not_taken_for_solutions(tmp_path, monkeypatch):
    """Its solutions are too rare for the dry run to meet one."""
    monkeypatch.setattr(forecast, "TIMING_SECONDS", 0.05)
    monkeypatch.setattr(Waiting, "height", 9)
    monkeypatch.setattr(Waiting, "batches", lambda self, prefixes: [Batch({"solutions": 0})])
    assert run(Gated(), tmp_path, count=True, dry_run=True).solutions is None
