"""What each figure rests on, and the records that audits leave."""

import json
import shutil
import time

import pytest
from processes import REPOSITORY, contents, parts, unpack

from everyway import Batch, ResultError, Roulette, Snake, Survey, run
from everyway.puzzles.roulette import known
from everyway.puzzles.roulette.search import burnside
from everyway.puzzles.roulette.search.counting import Counting


@pytest.fixture
def counted(tmp_path):
    run(Roulette(12, method="halves"), tmp_path / "out", count=True, name="roulette-12-count")
    return tmp_path / "out" / "roulette-12-count"


def test_only_verify_record_writes_and_the_report_cites_it(counted, command):
    before = contents(counted)
    assert command("verify", "out", "--recompute", 1).status == 0
    assert contents(counted) == before
    (verified,) = command("verify", "out", "--recompute", 0.5, "--record", "--json").json
    (file,) = contents(counted).keys() - before.keys()
    record = json.loads(file.read_text())
    assert (record["outcome"], record["recomputed"]) == ("passed", verified["recomputed"])
    assert (record["build"], "the plan" in record["checks"]) == (verified["provenance"]["builds"][0], True)
    command("report", "out")
    for page in ("REPORT.md", "report.html"):
        assert f"audits/{file.name}: Passed, on " in (counted.parent / page).read_text()
    assert "stray" not in command("verify", "out").out
    assert command("merge", "copy", "out").status == 0
    assert len(command("report", "copy", "--json").json[0]["audits"]) == 1


def test_a_record_of_other_parts_or_a_file_of_the_users_is_ignored(counted, command):
    command("verify", "out", "--record")
    parts(counted)[0].unlink()
    time.sleep(1)  # Within the same second, the part could come out byte for byte the same.
    run(Roulette(12), counted.parent, count=True)
    (counted / "audits" / "mine.json").write_text("{}")
    (line,) = command("report", "out", "--json").json
    assert (line["ok"], line["audits"]) == (True, {})
    assert ["other parts" in line["notes"][0], "no record" in line["notes"][1]] == [True, True]
    assert "No audit of these parts is recorded" in (counted.parent / "REPORT.md").read_text()


def test_an_audit_of_an_unfinished_dataset_is_recorded_as_not_finished(counted, command):
    parts(counted)[0].unlink()
    assert command("verify", "out", "--record").status == 1
    assert json.loads(next((counted / "audits").iterdir()).read_text())["outcome"] == "not finished"


def test_older_parts_are_said_to_be_of_unknown_origin(tmp_path, command):
    store = unpack("7284739", tmp_path) / "unfinished"
    run(Roulette(16), store, count=True, name="ring-count")
    command("report", store, "ring-count")
    assert "4 tasks: 2 by 1 build on 1 processor, " in (text := (store / "REPORT.md").read_text())
    assert "the others' build, processor and date are unknown" in text


def test_each_figure_of_the_records_has_its_own_standing(command, tmp_path):
    for name in ("roulette-20-count", "roulette-26-count"):
        shutil.copytree(REPOSITORY / "results" / "records" / name, tmp_path / "records" / name)
    twenty, largest = command("report", "records", "--json").json
    assert [twenty["standings"][figure]["standing"] for figure in ("solutions", "classes", "fixed_by_R")] == [
        "publication",
        "second method",
        "second method",
    ]
    assert largest["verdict"] == "matches"
    classes = largest["standings"]["classes"]
    assert (classes["standing"], classes["worked_out_from"]) == (
        "second method",
        ["solutions", "fixed_by_R", "fixed_by_IQ"],
    )
    table = (tmp_path / "records" / "REPORT.md").read_text().partition("## Words")[0]
    assert "Solutions: matches a publication. Classes: matches a second method." in table
    assert "earlier run" not in table


@pytest.mark.parametrize(
    ("puzzle", "figure", "source"),
    [
        (Roulette(16), "classes_under_I", "A067601"),
        (Roulette(14), "classes_under_IMR", "A364237"),
        (Snake("?" * 14, "2x4x2"), "solutions", "A003752"),
        (Snake("?" * 14, "4x4"), "solutions", "A120443"),
        (Snake("?" * 23, "5x5"), "up_to_reversal", "A265914"),
        (Survey("5x5"), "up_to_reversal", "A265914"),
    ],
)
def test_the_published_sequences_are_compared(puzzle, figure, source, tmp_path):
    standing = run(puzzle, tmp_path, count=not isinstance(puzzle, Survey)).standings[figure]
    assert (standing.standing, source in standing.source) == ("publication", True)


def test_burnsides_sum_must_divide_for_every_subgroup(tmp_path, monkeypatch):
    """One fixed game is moved from one symmetry to another, which the sum for the whole group doesn't see."""
    honest = burnside.count_fixed
    moved = Batch({"fixed_by_R": 1, "fixed_by_IQ": -1})
    monkeypatch.setattr(burnside, "count_fixed", lambda *given: [*honest(*given), moved])
    with pytest.raises(ResultError, match=r"Burnside's sum for (?!IMRQ)"):
        run(Roulette(12), tmp_path, count=True, tasks=1)


def test_a_lost_plan_that_comes_out_differently_is_refused(counted, monkeypatch):
    (counted / "plan.bin").unlink()
    monkeypatch.setattr(Counting, "estimate", lambda self, prefixes: (2.0 ** -prefixes.sum(axis=1, dtype=float), 1))
    with pytest.raises(ResultError, match="is lost and can't be made again"):
        run(Roulette(12), counted.parent, count=True)
    assert not (counted / "plan.bin").exists()


def test_a_figure_that_is_worked_out_takes_the_weakest_standing(tmp_path, monkeypatch):
    monkeypatch.setattr(known, "CLASSES", {})
    assert run(Roulette(14), tmp_path, count=True).standings["classes"].standing == "second method"
    monkeypatch.setattr(known, "_FIXED", {})
    classes = run(Roulette(14), tmp_path, count=True).standings["classes"]
    assert str(classes) == "worked out from an unconfirmed figure"
    rotations = run(Snake("?" * 14, "2x4x2"), tmp_path).standings["up_to_rotation"]
    assert (rotations.standing, rotations.worked_out_from) == ("publication", ("solutions",))


def test_audits_by_the_second_method_of_an_earlier_release_are_still_read(tmp_path, command):
    store = unpack("09f7022", tmp_path) / "complete"
    stored = {f"audits/{file.name}" for file in store.glob("*/audits/*.json")}
    assert {file for line in command("report", store, "--json").json for file in line["audits"]} == stored != set()
