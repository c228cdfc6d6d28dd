import numpy as np
import pytest
from processes import parts

from everyway import InputError, Roulette, Snake, run
from everyway.core.tree import walk
from everyway.runner.plan import estimate, make_plan, split


def plan_of(puzzle, mode="all", depth=None, tasks=None):
    search = puzzle.search(mode)
    chosen = estimate(search, depth, tasks)
    return make_plan(puzzle, mode, search, chosen.depth, chosen.tasks)


def test_the_plan_is_a_pure_function_of_the_request():
    assert plan_of(Snake.parse("king")).header == plan_of(Snake.parse("king")).header
    assert plan_of(Snake.parse("king"), tasks=5).header.plan != plan_of(Snake.parse("king"), tasks=6).header.plan


@pytest.mark.parametrize(("puzzle", "mode"), [(Snake.parse("king"), "all"), (Roulette(20), "count")])
def test_tasks_have_similar_costs_and_cover_the_tree(puzzle, mode):
    plan, search = plan_of(puzzle, mode, tasks=16), puzzle.search(mode)
    assert sorted(plan.prefixes.tolist()) == split(search, plan.header.depth).tolist()
    costs = [
        sum(
            nodes * search.node_seconds + len(level or ()) * search.leaf_seconds
            for level, nodes in walk(search, plan.of(task), search.height)
        )
        for task in range(16)
    ]
    assert max(costs) < 1.5 * np.mean(costs)


def test_ring_18_is_spread_over_16_parts_or_more():
    assert plan_of(Roulette(18)).header.tasks >= 16


def test_the_disk_estimate_is_within_a_quarter(compute, command, tmp_path):
    (guess,) = command("roulette", "--ring", 16, "--dry-run", "--json").json
    assert not list(tmp_path.iterdir())
    (summary,) = compute("roulette", "--ring", 16, "--json").json
    assert guess["disk_bytes"] == pytest.approx(sum(part.stat().st_size for part in parts(summary["path"])), rel=0.25)
    assert (guess["tasks"], guess["depth"]) == (summary["tasks"], summary["depth"])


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
