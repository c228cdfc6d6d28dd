import json

import pytest
from processes import LARGE

from everyway import Batch, InputError, ResultError, Snake, load, run
from everyway.core.protocol.tree import ROOT, estimate_size
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.search import order
from everyway.puzzles.snake.search.foldings import SnakeSearch
from everyway.puzzles.snake.search.kernels import GROUP
from everyway.puzzles.snake.search.segments import Segments


def test_the_chosen_order_beats_both_ends_and_is_always_the_same():
    snake = Snake(LARGE["speed"][3]["joints"])
    chosen = order.cheapest_order(snake.joints, snake.box, None, order.HASTY_NODES)
    ours, *ends = (
        estimate_size(snake.search("count", order=one), ROOT, 8192).nodes[0]
        for one in (chosen, "F" * len(chosen), "B" * len(chosen))
    )
    assert 3 * ours < min(ends)
    assert order.cheapest_order.__wrapped__(snake.joints, snake.box, None, order.HASTY_NODES) == chosen


def test_a_small_search_pays_for_no_choice(monkeypatch):
    monkeypatch.setattr(order, "_shortest_path", None)
    assert order.cheapest_order.__wrapped__("SSSSSTT" * 5 + "SSSSS", Box(1, 6, 7))
    monkeypatch.setattr(order, "estimate_size", None)
    assert order.cheapest_order.__wrapped__(Snake.parse("kev").joints, Box(3, 3, 3))


def test_a_run_from_another_cube_has_another_plan_and_the_same_digest(compute, tmp_path):
    runs = [compute("snake", "king-39", *begin, "--classes", "--out", ".", "--json") for begin in ([], ["--begin", 30])]
    usual, other = (done.json[0] for done in runs)
    assert (other["name"], other["digest"], other["verdict"]) == (
        "snake-king-39-begin-30-classes",
        usual["digest"],
        "matches",
    )
    assert other["nodes"] != usual["nodes"]
    assert len(load(tmp_path, other["name"])) == 4
    assert compute("verify", ".", "--recompute", 1).status == compute("report", ".").status == 0
    assert "and the same digest" in (tmp_path / "report.html").read_text()


def test_a_dataset_is_resumed_in_its_stored_order(client, tmp_path, monkeypatch):
    snake = Snake.parse("cubra-red")
    monkeypatch.setattr("everyway.puzzles.snake.puzzle.cheapest_order", lambda *_: "FBB" * 7 + "F")
    assert not run(snake, tmp_path, shard="1/2", client=client).complete
    monkeypatch.undo()
    summary = run(snake, tmp_path, client=client)
    assert (summary.verdict, summary.tasks_reused) == ("matches", 2)
    assert json.loads((tmp_path / summary.name / "manifest.json").read_text())["method"] == {"order": "FBB" * 7 + "F"}


@pytest.mark.parametrize("begin", [-1, 8, 1.5, True])
def test_a_beginning_must_be_a_cube(begin):
    with pytest.raises(InputError, match="from 0 to 7"):
        Snake("TTTTTT", begin=begin)


@pytest.mark.parametrize("box", ["5x5x5", "6x6x6", "5x7x7", "7x5x7", "3x5x7", "1x15x15", "1x1x255", "4x5x5"])
def test_a_tag_has_room_for_every_group(box):
    assert len(Segments(Box.parse(box), symmetric=True).groups) <= GROUP + 1


def test_a_report_fails_if_two_orders_disagree(command, tmp_path, monkeypatch):
    joints = "TTTT?TTT??"
    run(Snake(joints, "2x2x3"), tmp_path, count=True, tasks=1)
    monkeypatch.setattr(SnakeSearch, "batches", lambda *_: iter([Batch({"solutions": 16, "classes": 1})]))
    with pytest.raises(ResultError, match="answers the same question"):
        run(Snake(joints, "2x2x3", begin=5), tmp_path, count=True, tasks=1)
    done = command("report", tmp_path, "--json")
    assert (done.status, [line["verdict"] for line in done.json]) == (1, ["differs", "differs"])
    assert "answers the same question" in done.err
