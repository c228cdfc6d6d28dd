"""Parts of several builds are added up only once the builds have been held to each other."""

import json
import shutil
from contextlib import contextmanager

import pytest
from processes import REPOSITORY, parts, unpack
from queens import Placing, Queens

from everyway import Batch, Puzzle, ResultError, Roulette, load, run
from everyway.puzzles.roulette.search.counting import Counting
from everyway.runner import adding, merge
from everyway.runner.identity import IDENTITY
from everyway.store.folder import StorageError

JOB = ["roulette", "--ring", 14, "--start", 1, "--count", "--tasks", 4, "--json"]
NAME = "roulette-14-start-1-count"


@pytest.fixture
def other_build(monkeypatch):
    """Within it, this process has another source hash, and may count each game twice. Its tasks run in threads."""

    @contextmanager
    def build(wrong, source="0ther"):
        honest = Counting.batches

        def doubled(*given):
            return (Batch({name: 2 * count for name, count in batch.counts.items()}) for batch in honest(*given))

        with monkeypatch.context() as patch:
            patch.setitem(IDENTITY, "source", source)
            if wrong:
                patch.setattr(Counting, "batches", doubled)
            yield

    return build


def test_a_merge_names_the_build_that_counts_differently_and_its_tasks(command, other_build, tmp_path):
    command(*JOB, "--shard", "1/2", "--out", "a")
    with other_build(wrong=True):
        command(*JOB, "--shard", "2/2", "--out", "b")
    theirs = ", ".join(str(int(part.stem[5:])) for part in parts(tmp_path / "b" / NAME))
    merged = command("merge", "out", "a", "b", "--json")
    assert (merged.status, merged.json[0]["solutions"]) == (1, None)
    assert f"Build 0ther wrote tasks {theirs};" in merged.err
    assert [command(verb, "out").status for verb in ("status", "verify", "report")] == [1, 1, 1]
    with pytest.raises(ResultError, match="may be added up"):
        load("out", NAME)
    assert "Build 0ther wrote" in command(*JOB, "--out", "out").err

    for part in parts(tmp_path / "b" / NAME):
        (tmp_path / "out" / part.relative_to(tmp_path / "b")).unlink()
    assert command(*JOB, "--out", "out").json[0]["solutions"] == 7582


def test_builds_that_agree_merge_and_the_report_says_where_the_parts_come_from(command, other_build, tmp_path):
    command(*JOB, "--shard", "1/2", "--out", "a")
    with other_build(wrong=False):
        command(*JOB, "--shard", "2/2", "--out", "b")
    (merged,) = command("merge", "out", "a", "b", "--json").json
    assert (merged["solutions"], merged["provenance"]["builds"]) == (7582, sorted(["0ther", IDENTITY["source"]]))
    assert [len(merged["provenance"][key]) for key in ("processors", "machines")] == [1, 1]
    command("report", "out")
    assert "4 tasks, by 2 builds on 1 processor, " in (tmp_path / "out" / "REPORT.md").read_text()

    with other_build(wrong=True, source="later"):  # What is complete stays so, and is copied without being redone.
        assert command("merge", "copy", "out").status == command(*JOB, "--out", "out").status == 0


def test_the_last_shard_holds_the_other_builds_parts_to_its_own_code(command, other_build, tmp_path):
    command(*JOB, "--shard", "1/3", "--out", "out")
    with other_build(wrong=True):
        command(*JOB, "--shard", "2/3", "--out", "b")
    for part in parts(tmp_path / "b" / NAME):
        shutil.copy(part, tmp_path / "out" / NAME / "subtotals")
    last = command(*JOB, "--shard", "3/3", "--out", "out")
    assert (last.status, "Build 0ther wrote task" in last.err, "now complete" in last.err) == (1, True, False)


def test_a_wrong_build_may_not_add_to_a_dataset(command, other_build, tmp_path):
    command(*JOB, "--shard", "1/2", "--out", "out")
    with other_build(wrong=True):
        assert "made by code that finds other results" in command(*JOB, "--out", "out").err
    assert len(parts(tmp_path / "out" / NAME)) == 2


def test_the_task_that_is_redone_has_solutions_if_any_has(tmp_path, monkeypatch, command):
    for shard in (1, 2):
        with monkeypatch.context() as patch:
            patch.setitem(IDENTITY, "source", f"build-{shard}")
            run(Queens(6), tmp_path / str(shard), depth=2, tasks=20, shard=(shard, 2))
    monkeypatch.setattr(Placing, "batches", lambda self, prefixes: super(Placing, self).batches(prefixes[:0]))
    assert "says 1 solutions" in command("merge", "out", 1, 2).err


def test_a_released_part_is_of_the_build_of_the_folder_that_it_came_from(command, other_build, tmp_path):
    old = unpack("7284739", tmp_path) / "unfinished"
    name, job = "ring-count", ["roulette", "--ring", 16, "--count", "--name", "ring-count"]
    for other in old.iterdir():
        if other.name != name:
            shutil.rmtree(other)
    planner = json.loads((old / name / "manifest.json").read_text())["versions"]["source"]
    with other_build(wrong=True):
        command(*job, "--tasks", 4, "--out", "new", "--shard", "1/4")
        shutil.rmtree(tmp_path / "new" / name / "subtotals")
        command("merge", "new", old)  # The old parts now lie in a folder that another build planned.
        refused = command(*job, "--out", "new")
    assert refused.status == 1
    assert "finds other results" in refused.err
    assert planner in next((tmp_path / "new" / name / "builds").iterdir()).read_text()


def test_parts_of_one_build_merge_without_the_puzzles_code_and_those_of_two_do_not(tmp_path, command, monkeypatch):
    for shard in (1, 2):
        run(Queens(6), tmp_path / str(shard), shard=(shard, 2))
    with monkeypatch.context() as patch:
        patch.setitem(IDENTITY, "source", "0ther")
        run(Queens(6), tmp_path / "other", shard="2/2")
    monkeypatch.delitem(Puzzle.kinds, Queens.kind)
    assert command("merge", "one", 1, 2, "--json").json[0]["solutions"] == 4
    refused = command("merge", "two", 1, "other")
    assert (refused.status, "this code can't compare them" in refused.err) == (1, True)


def test_merge_refuses_another_version_of_an_outside_puzzles_code(tmp_path, command, monkeypatch):
    run(Queens(6), tmp_path / "a", shard="1/2")
    monkeypatch.setattr(Placing, "_source", "edited")
    run(Queens(6), tmp_path / "b", shard="2/2")
    refused = command("merge", "out", "a", "b")
    assert (refused.status, "the puzzle's code differs" in refused.err) == (2, True)


def test_two_copies_of_a_part_that_disagree_are_both_refused(command, other_build):
    command(*JOB, "--out", "a")
    with other_build(wrong=True, source=IDENTITY["source"]):
        command(*JOB, "--out", "b", "--shard", "1/4")
    merged = command("merge", "out", "a", "b", "--json")
    assert (merged.status, merged.json[0]["tasks_done"]) == (1, 3)
    assert all(f"{folder}/{NAME}" in merged.err for folder in "ab")
    for source in "ab":  # Nor does it help that one of them is in OUT already, whole or not.
        assert command("merge", f"{source}-first", source).status == (source == "b")
        assert command("merge", f"{source}-first", "ab".replace(source, "")).status == 1
    assert command("status", "b-first", "--json").json[0]["state"] == "stopped"


def test_a_merge_that_is_broken_off_does_not_look_whole(command, monkeypatch, store):
    def copy_only_the_first(source, target, file, copy=merge._copy):
        if target.name != "roulette-12":
            raise StorageError("the disk is full")
        copy(source, target, file)

    monkeypatch.setattr(merge, "_copy", copy_only_the_first)
    assert command("merge", "out", store).status == 1
    states = [line["state"] for line in command("status", "out", "--json").json]
    assert states == ["complete"] + ["stopped"] * 9
    assert command("verify", "out").status == command("report", "out").status == 1


def test_a_shard_does_not_call_a_dataset_complete_while_anothers_part_is_damaged(command, tmp_path):
    command(*JOB, "--shard", "1/2", "--out", "out")
    part = parts(tmp_path / "out" / NAME)[0]
    part.write_bytes(part.read_bytes()[:20] + b"?" + part.read_bytes()[21:])
    last = command(*JOB, "--shard", "2/2", "--out", "out")
    assert (last.status, last.json[0]["state"], f"{part} is damaged" in last.err) == (1, "damaged", True)
    assert "The dataset is not complete: it lacks 1/2." in last.err
    assert "is now complete" in command(*JOB, "--shard", "1/2", "--out", "out").err


def test_a_plan_that_was_replaced_meanwhile_is_not_completed(tmp_path, monkeypatch):
    def replace_the_plan(self, state):
        shutil.copy(REPOSITORY / "results" / "reference" / "snake-kev" / "plan.parquet", tmp_path / "roulette-8")

    monkeypatch.setattr(adding.Adder, "_hold_builds_together", replace_the_plan)
    with pytest.raises(ResultError, match="another run replaced"):
        run(Roulette(8), tmp_path)
