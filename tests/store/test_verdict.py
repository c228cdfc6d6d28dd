"""What is known to be wrong is wrong everywhere."""

import json
import shutil
import sys
import time
from dataclasses import replace

import pandas as pd
import pytest
from processes import REPOSITORY, parts

from everyway import Batch, Known, ResultError, Roulette, Snake, Survey, datasets, load, run, solve
from everyway.puzzles.roulette import known
from everyway.puzzles.roulette.search.signs import Signs
from everyway.store import checksummed
from everyway.store.layout import Store
from everyway.store.manifest import Manifest
from everyway.store.opened import Opened

JOB = ["roulette", "--ring", 12, "--start", 1, "--tasks", 4, "--out", "out"]
NAME = "roulette-12-start-1"


@pytest.fixture
def refused_everywhere(command):
    def check(job, name, why):
        for arguments in (
            job,
            *([verb, "out"] for verb in ("status", "report", "verify")),
            ["export", "out", name, "-"],
            ["show", "out", name],
            ["merge", "copy", "out"],
        ):
            result = command(*arguments)
            assert (result.status, why in result.out + result.err) == (1, True), arguments
        for lazy in (False, True):
            with pytest.raises(ResultError, match=why) as refusal:
                load("out", name, lazy=lazy)
        line = datasets("out").set_index("name").loc[name]
        assert (line.verdict, line.solutions is pd.NA) == ("differs", True)
        return len(eval(str(refusal.value).rpartition("with ")[2].rstrip("."), {"pandas": pd}))

    return check


@pytest.fixture
def wrong(command, other_build, tmp_path):
    """A dataset whose tasks each dropped a prefix."""
    with other_build(wrong=True):
        assert command(*JOB).status == 0
    return tmp_path / "out" / NAME


def verdicts(command, store="out"):
    return [line["verdict"] for line in command("status", store, "--json").json]


@pytest.mark.parametrize("value", [3855, 3857])
def test_another_known_value(refused_everywhere, monkeypatch, value):
    monkeypatch.setitem(known.SOLUTIONS, 12, Known(value, "a misprint"))
    assert refused_everywhere(["roulette", "--out", "out"], "roulette-12", f"known value is {value:,}") == 3856
    assert Opened(Store.at("out").dataset("roulette-12")).complete
    with pytest.raises(ResultError, match="known value"):
        solve(Roulette(12))


@pytest.mark.parametrize("value", [3855, 3857])
def test_a_figure_that_differs_matches_nothing(store, command, monkeypatch, value):
    monkeypatch.setitem(known.SOLUTIONS, 12, Known(value, "a misprint"))
    standings = command("report", store, "roulette-12", "--json").json[0]["standings"]
    assert [standings[figure]["standing"] for figure in ("solutions", "classes")] == ["differs", "second method"]


def test_a_failed_audit(wrong, refused_everywhere, command):
    unrecorded = command("verify", "out", "--recompute", 1)
    assert (unrecorded.status, "with --record" in unrecorded.out) == (1, True)
    assert command("verify", "out", "--recompute", 1, "--record").status == 1
    refused_everywhere(JOB, NAME, "but recomputing gives")
    assert str(wrong) not in next((wrong / "audits").iterdir()).read_text()
    assert command(*JOB, "--again").status == command("report", "out").status == 0


def test_no_other_file_among_the_audits_hides_a_failure(wrong, command):
    command("verify", "out", "--recompute", 1, "--record")
    for name in ("0-notes.json", "z-notes.json"):
        (wrong / "audits" / name).write_text("{}")
    assert verdicts(command) == ["differs"]


def test_a_failed_audit_stands_while_a_part_gives_the_result_that_failed(wrong, command, other_build):
    command("verify", "out", "--recompute", 1, "--record")
    with other_build(wrong=True):
        parts(wrong)[0].unlink()
        assert command(*JOB).status == command(*JOB, "--again").status == 1
    assert verdicts(command) == ["differs"]


def test_a_failure_that_an_earlier_release_recorded_stands_too(wrong, command, other_build):
    command("verify", "out", "--recompute", 1, "--record")
    dataset = Store.at("out").dataset(NAME)
    (file,) = checksummed.files_in(dataset, "audits")
    record = {key: value for key, value in checksummed.read(dataset, file).items() if key != "wrong"}
    checksummed.write(dataset, file, {**record, "problems": ["something of the whole"]})
    assert verdicts(command) == ["differs"]
    with other_build(wrong=True):
        parts(wrong)[0].unlink()
        assert command(*JOB).status == 0  # It names no result, and is of other files.
    checksummed.write(dataset, file, record)
    assert verdicts(command) == ["differs"]
    checksummed.write(dataset, file, {**record, "outcome": "not finished"})
    assert verdicts(command) == ["no known value"]


def test_a_damaged_record_may_be_of_a_failure(wrong, command):
    command("verify", "out", "--recompute", 1, "--record")
    next((wrong / "audits").iterdir()).write_text("{")
    assert "may record a failure" in command("status", "out").out


def test_two_answers_to_one_question(wrong, refused_everywhere, command):
    assert command(*JOB, "--count").status == 1
    refused_everywhere(JOB, NAME, "answers the same question")
    assert verdicts(command) == ["differs", "differs"]
    assert command("report", "out", NAME).status == 1

    command("verify", "out", NAME, "--recompute", 1, "--record")  # Now it is known which of the two is wrong.
    assert verdicts(command) == ["differs", "no known value"]
    assert command(*JOB, "--again").status == 0
    assert verdicts(command) == ["matches", "matches"]


@pytest.mark.parametrize("more", [-1, 1])
def test_they_must_agree_in_every_figure_and_in_their_rows(tmp_path, command, more):
    for name in "ab":
        run(Snake("TTTT?TTT??", "2x2x3"), tmp_path / "out", name=name)
    dataset = Store.at("out").dataset("b")
    honest = Manifest.read(dataset)
    other = {**honest.figures, "up_to_reversal": honest.figures["up_to_reversal"] + more}
    first = replace(honest.receipts[0], digest=f"{int(honest.receipts[0].digest, 16) + more:016x}")
    for forged, says in (
        (replace(honest, figures=other), "up to reversal"),
        (replace(honest, receipts=[first, *honest.receipts[1:]]), "other rows"),
    ):
        forged.write(dataset)
        with pytest.raises(ResultError, match=says):
            load("out", "a")


def test_two_methods_that_agree_earn_their_standing_and_a_copy_earns_none(tmp_path, monkeypatch, command):
    def standing(**options):
        name = options.pop("name", None)
        return run(Roulette(10, **options), "out", count=True, name=name).standings["solutions"].standing

    monkeypatch.setattr(known, "SOLUTIONS", {})
    assert standing() == "nothing"
    shutil.copytree("out/roulette-10-count", "out/a-copy")
    assert standing() == "nothing"
    time.sleep(1)  # Parts that are computed within one second may be equal to the byte, and so pass for copies.
    assert (standing(name="rerun"), standing()) == ("earlier run", "earlier run")
    shutil.rmtree("out/rerun")
    assert (standing(cut=4), standing()) == ("earlier run", "earlier run")
    assert (standing(method="signs"), standing()) == ("second method", "second method")
    parts("out/roulette-10-signs-count")[0].unlink()
    assert standing() == "earlier run"


def test_one_job_holds_its_own_datasets_together(command, tmp_path, monkeypatch):
    def doubled(self, prefixes, honest=Signs.batches):
        return (
            Batch({**one.counts, "signed_share": 2 * one.counts.get("signed_share", 0)})
            for one in honest(self, prefixes)
        )

    monkeypatch.setattr(known, "SOLUTIONS", {})
    monkeypatch.setattr(Signs, "batches", doubled)
    table = "[[roulette]]\nring = 10\ncount = true\n"
    (tmp_path / "job.toml").write_text(f"{table}{table}method = 'signs'")
    done = command("all", "--job", "job.toml", "--json")
    assert (done.status, [line["verdict"] for line in done.json]) == (1, ["differs", "differs"])
    assert "signs-count: 576 solutions (differs)" in done.err


def test_parts_without_a_manifest_or_a_plan_are_damaged(store, command, hand):
    for file in ("manifest.json", "plan.bin"):
        (store / "roulette-12" / file).unlink()
    assert command("status", store, "--json").json[0]["state"] == "damaged"
    assert [command(*words, store).status for words in (["report"], ["verify"], ["roulette", "--out"])] == [1, 1, 1]
    assert command("merge", "out", store).status == 1
    terms = hand.start([sys.executable, REPOSITORY / "jobs" / "b_file.py", store / "counts.csv", "solutions"])
    assert (terms.wait(), "roulette-12 is damaged" in terms.err) == (2, True)
    assert run(Roulette(12), store, tasks=2, again=True).solutions == 3856


@pytest.mark.parametrize("task", [0, -1])
def test_an_audit_that_passed_is_of_every_one_of_the_very_files(tmp_path, command, task, other_build):
    command(*JOB)
    command("verify", "out", "--record")
    assert len(command("status", "out", "--json").json[0]["audits"]) == 1
    parts(tmp_path / "out" / NAME)[task].unlink()
    with other_build():
        assert json.loads(command(*JOB, "--json").out)["audits"] == {}


def test_a_fault_that_only_the_completing_run_can_see_is_kept(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Survey, "faults", lambda *_: ["its rows don't add up"])
        with pytest.raises(ResultError, match="don't add up"):
            run(Survey("2x2x2"), tmp_path)
    with pytest.raises(ResultError, match="don't add up"):
        load(tmp_path, "survey-2x2x2")


def test_a_count_by_signs_has_its_solutions_so_far_once_it_is_complete(tmp_path):
    assert run(Roulette(8, method="signs"), tmp_path, count=True).solutions_so_far == 24


def test_a_peer_with_other_rows_is_seen_behind_one_that_agrees(tmp_path):
    for name, tasks in zip("abc", (1, 2, 3), strict=True):
        run(Roulette(8), tmp_path, name=name, tasks=tasks)
    honest = Manifest.read(dataset := Store.at(tmp_path).dataset("c"))
    replace(honest, receipts=[replace(honest.receipts[0], digest="0" * 16), *honest.receipts[1:]]).write(dataset)
    with pytest.raises(ResultError, match="c answers the same question, and has other rows"):
        load(tmp_path, "a")
