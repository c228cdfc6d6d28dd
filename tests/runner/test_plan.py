import sys

import numpy as np
import pytest
from toys import Langford

from everyway import InputError, Roulette, Snake, Survey, run
from everyway.core.protocol.tree import walk
from everyway.runner.plan import make_plan, size_up, split, unsplit_header


def plan_of(puzzle, mode="all", depth=None, tasks=None):
    search = puzzle.search(mode)
    chosen = size_up(search, mode, depth, tasks)
    return make_plan(unsplit_header(puzzle, mode, search), search, chosen.depth, chosen.tasks)


def plans():
    asked = [(Snake.parse("king"), "all"), (Roulette(18), "count"), (Survey("2x3x3"), "all"), (Langford(8), "all")]
    return [plan_of(puzzle, mode).header.plan for puzzle, mode in asked]


def test_the_plan_is_a_pure_function_of_the_request(hand):
    """In another process too, with other string hashes."""
    script = f"import runpy; print(*runpy.run_path({__file__!r})['plans']())"
    other = hand.start([sys.executable, "-c", script], env={"PYTHONHASHSEED": "7"})
    ours = plans()
    assert (other.wait(), other.out.split()) == (0, ours), other.err
    assert plan_of(Snake.parse("king"), tasks=5).header.plan != plan_of(Snake.parse("king"), tasks=6).header.plan


@pytest.mark.parametrize(("puzzle", "mode"), [(Snake.parse("king"), "all"), (Roulette(20, method="halves"), "count")])
def test_tasks_have_similar_costs_and_cover_the_tree(puzzle, mode):
    plan, search = plan_of(puzzle, mode, tasks=16), puzzle.search(mode)
    assert sorted(plan.prefixes.tolist()) == split(search, plan.header.depth).tolist()
    costs = [
        sum(
            nodes * search.node_seconds + len(level or ()) * search.leaf_seconds
            for level, nodes in walk(search, *plan.of(task), search.height)
        )
        for task in range(16)
    ]
    assert max(costs) < 1.5 * np.mean(costs)


def test_ring_18_is_spread_over_16_parts_or_more():
    assert plan_of(Roulette(18)).header.tasks >= 16


def test_resuming_computes_nothing_and_keeps_the_stored_plan(client, tmp_path):
    first = run(Roulette(10), tmp_path, depth=2, tasks=50, client=client)
    files = {file: file.stat().st_mtime_ns for file in tmp_path.rglob("*") if file.is_file()}
    for options in ({}, {"depth": 2, "tasks": 50}):
        again = run(Roulette(10), tmp_path, **options)
        assert (again.digest, again.depth, again.tasks_reused) == (first.digest, 2, first.tasks)
    assert files == {file: file.stat().st_mtime_ns for file in tmp_path.rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    ("puzzle", "options", "reason"),
    [
        (Roulette(10), {}, "another puzzle"),
        (Snake.parse("kev"), {}, "another puzzle"),
        (Roulette(12), {"count": True}, "without --count"),
        (Roulette(12), {"depth": 1}, "--depth"),
        (Roulette(12), {"tasks": 2}, "--tasks"),
    ],
)
def test_another_request_for_an_existing_dataset_is_refused_by_name(store, puzzle, options, reason):
    with pytest.raises(InputError, match=f"roulette-12 .*{reason}"):
        run(puzzle, store, name="roulette-12", **options)


def test_a_folder_of_the_users_is_left_alone(tmp_path):
    (tmp_path / "roulette-12").mkdir()
    (tmp_path / "roulette-12" / "manifest.json").write_text("mine")
    with pytest.raises(InputError, match="has files"):
        run(Roulette(12), tmp_path)
    assert [file.read_text() for file in (tmp_path / "roulette-12").iterdir()] == ["mine"]
