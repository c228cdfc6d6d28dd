"""One build writes all the parts of a dataset."""

import json
import re
import shutil

import pytest
from processes import REPOSITORY, contents, parts, unpack
from queens import Queens

from everyway import Puzzle, ResultError, load, run
from everyway.cluster.identity import IDENTITY
from everyway.core.own_code.source import Sources
from everyway.runner import builds, merge
from everyway.store.folder import StorageError

JOB = ["roulette", "--ring", 14, "--start", 1, "--tasks", 4, "--json"]
NAME = "roulette-14-start-1"


def names_both(result):
    return all(words in result.err for words in ("build 0ther", f"build {IDENTITY['source']}", "One build must"))


@pytest.mark.parametrize("wrong", [False, True])
def test_a_merge_refuses_two_builds_even_if_they_agree(command, other_build, tmp_path, wrong):
    command(*JOB, "--shard", "1/2", "--out", "a")
    with other_build(wrong):
        command(*JOB, "--shard", "2/2", "--out", "b")
    before = contents(tmp_path)
    for places in (("out", "a", "b"), ("a", "b"), ("b", "a")):
        merged = command("merge", *places)
        assert (merged.status, names_both(merged)) == (2, True)
    assert contents(tmp_path) == before


def test_any_build_may_merge_the_shards_of_one_build(command, other_build, tmp_path):
    with other_build():
        for shard in (1, 2):
            command(*JOB, "--shard", f"{shard}/2", "--out", shard)
    (merged,) = command("merge", "out", 1, 2, "--json").json
    assert (merged["solutions"], merged["provenance"]["builds"]) == (7582, ["0ther"])
    command("report", "out")
    assert "4 tasks, by 1 build on 1 processor, " in (tmp_path / "out" / "REPORT.md").read_text()


def test_another_build_may_not_resume(command, other_build, tmp_path):
    command(*JOB, "--shard", "1/2", "--out", "out")
    before = contents(tmp_path)
    with other_build():
        refused = command(*JOB, "--out", "out")
    assert (refused.status, names_both(refused), contents(tmp_path)) == (2, True, before)


def test_nor_may_it_replace_a_damaged_part_of_an_unfinished_dataset(command, other_build, tmp_path):
    command(*JOB, "--out", "out")
    (tmp_path / "out" / NAME / "manifest.json").unlink()
    part = parts(tmp_path / "out" / NAME)[0]
    part.write_bytes(damaged := part.read_bytes()[:20] + b"?" + part.read_bytes()[21:])
    with other_build():
        refused = command(*JOB, "--out", "out")
    assert (refused.status, names_both(refused), part.read_bytes()) == (1, True, damaged)


def test_another_build_may_complete_a_dataset_that_lacks_no_part(command, other_build, tmp_path):
    command(*JOB, "--out", "out")
    (tmp_path / "out" / NAME / "manifest.json").unlink()
    with other_build(wrong=True):
        assert command(*JOB, "--out", "out").json[0]["solutions"] == 7582


def test_the_last_shard_refuses_parts_that_were_copied_in_from_another_build(command, other_build, tmp_path):
    command(*JOB, "--shard", "1/3", "--out", "out")
    with other_build(wrong=True):
        command(*JOB, "--shard", "2/3", "--out", "b")
    for part in parts(tmp_path / "b" / NAME):
        shutil.copy(part, tmp_path / "out" / NAME / "solutions")
    last = command(*JOB, "--shard", "3/3", "--out", "out")
    assert (last.status, names_both(last), "now complete" in last.err) == (1, True, False)
    assert re.search(rf"0ther wrote tasks? [0-9, ]*{int(part.stem[5:])} there", last.err)
    assert [command(verb, "out").status for verb in ("status", "verify", "report")] == [1, 1, 1]
    with pytest.raises(ResultError, match="may be added up"):
        load("out", NAME)


def test_a_complete_dataset_stays_so_under_any_build(command, other_build):
    command(*JOB, "--out", "out")
    with other_build(wrong=True):
        assert command(*JOB, "--out", "out").json[0]["solutions"] == 7582
        assert command("merge", "copy", "out", "--json").json[0]["solutions"] == 7582


@pytest.mark.parametrize("by_merge", [False, True])
def test_a_lost_part_may_come_from_any_build_that_gives_its_receipt(command, other_build, tmp_path, by_merge):
    command(*JOB, "--out", "out")
    (lost := parts(tmp_path / "out" / NAME)[1]).unlink()
    for wrong in (True, False):
        with other_build(wrong):
            mended = command(*JOB, "--out", "out" if not by_merge else wrong)
        if by_merge:
            (tmp_path / str(wrong) / NAME / "manifest.json").unlink()
            mended = command("merge", "out", wrong)
        assert (mended.status, "One of the two is wrong" in mended.err, lost.exists()) == (wrong, wrong, not wrong)
    assert len(load("out", NAME)) == 7582
    command(*JOB, "--shard", "1/2", "--out", "half")
    assert command("merge", "half", "out").status == 0


def test_the_released_builds_are_those_of_the_archives(tmp_path):
    archives = [file.name.split(".")[0] for file in (REPOSITORY / "tests" / "released").glob("*.tar.gz")]
    manifests = [file for archive in archives for file in unpack(archive, tmp_path).glob("*/*/manifest.json")]
    assert {json.loads(file.read_text())["versions"]["source"] for file in manifests} == set(builds.RELEASED)
    assert all(build in (REPOSITORY / "CHANGELOG.md").read_text() for build in builds.RELEASED)


def test_a_part_without_an_origin_is_of_the_build_that_planned_its_folder(command, tmp_path, monkeypatch):
    old = unpack("7284739", tmp_path) / "unfinished"
    monkeypatch.setattr(builds, "RELEASED", ())
    refused = command("roulette", "--ring", 16, "--count", "--name", "ring-count", "--out", old)
    assert (refused.status, "build 716e831a3d93d382 began" in refused.err) == (2, True)


def test_shards_merge_without_the_puzzles_code_unless_that_differs(tmp_path, command, monkeypatch):
    for shard in (1, 2):
        run(Queens(6), tmp_path / str(shard), shard=(shard, 2))
    with monkeypatch.context() as patch:
        patch.setattr(Queens, "_sources", Sources(frozenset(["edited"])))
        run(Queens(6), tmp_path / "other", shard="2/2")
    monkeypatch.delitem(Puzzle.kinds, Queens.kind)
    assert command("merge", "one", 1, 2, "--json").json[0]["solutions"] == 4
    refused = command("merge", "two", 1, "other")
    assert (refused.status, "the puzzle's code differs" in refused.err) == (2, True)

    for part in parts(tmp_path / "other" / "queens"):
        shutil.copy(part, tmp_path / "1" / "queens" / "solutions")
    assert "different builds" in command("merge", "three", 1).err


def test_two_copies_of_a_part_that_disagree_are_both_refused(command, other_build, tmp_path):
    command(*JOB, "--out", "a")
    with other_build(wrong=True, source=None):
        command(*JOB, "--out", "b", "--shard", "1/4")
    before = contents(tmp_path)
    for places in (("out", "a", "b"), ("a", "b"), ("b", "a")):
        merged = command("merge", *places)
        assert (merged.status, f"a/{NAME}" in merged.err, f"b/{NAME}" in merged.err) == (1, True, True)
    assert contents(tmp_path) == before


def test_a_merge_that_is_broken_off_does_not_look_whole(command, monkeypatch, store):
    def copy_only_the_first(source, target, file, copy=merge._copy):
        if target.name != "roulette-12":
            raise StorageError("the disk is full")
        copy(source, target, file)

    monkeypatch.setattr(merge, "_copy", copy_only_the_first)
    assert command("merge", "out", store).status == 1
    states = [line["state"] for line in command("status", "out", "--json").json]
    assert states == ["complete"] + ["damaged"] * 9
    assert command("verify", "out").status == command("report", "out").status == 1


def test_a_shard_does_not_call_a_dataset_complete_while_anothers_part_is_damaged(command, tmp_path):
    command(*JOB, "--shard", "1/2", "--out", "out")
    part = parts(tmp_path / "out" / NAME)[0]
    part.write_bytes(part.read_bytes()[:20] + b"?" + part.read_bytes()[21:])
    last = command(*JOB, "--shard", "2/2", "--out", "out")
    assert (last.status, last.json[0]["state"], f"{part} is damaged" in last.err) == (1, "damaged", True)
    assert "The dataset is not complete: it lacks shards 1 of 2." in last.err
    assert "is now complete" in command(*JOB, "--shard", "1/2", "--out", "out").err


def test_a_merge_takes_no_part_that_differs_from_the_receipt_in_a_manifest(command, other_build, tmp_path):
    command(*JOB, "--out", "right")
    for part in parts(tmp_path / "right" / NAME):
        part.unlink()
    with other_build(wrong=True):
        command(*JOB, "--shard", "1/2", "--out", "wrong")
    assert "nothing was merged" in command("merge", "right", "wrong").err
    assert parts(tmp_path / "right" / NAME) == []
