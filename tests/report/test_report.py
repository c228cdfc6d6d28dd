import csv

import pytest
from processes import REPOSITORY

from everyway import Roulette, Snake, Survey, run
from everyway.report.model import linked


def test_the_report_recounts_the_catalogue(store, command):
    result = command("report", store)
    with (store / "counts.csv").open() as file:
        rows = {row["name"]: row for row in csv.DictReader(file)}
    conventions = {
        name: [row[key] for key in ("solutions", "up_to_rotation", "classes", "up_to_reversal")]
        for name, row in rows.items()
    }
    assert conventions["roulette-12"] == ["3856", "", "267", ""]
    assert conventions["snake-king"] == conventions["snake-king-39"] == ["192", "8", "4", "4"]
    assert conventions["snake-cubra-red"] == ["480", "20", "10", "10"]
    assert conventions["snake-cubra-purple"] == ["576", "24", "12", "6"]
    assert {row["verdict"] for row in rows.values()} == {"matches"}
    assert rows["snake-king"]["source"].startswith("this project only")
    assert result.status == 0
    assert all(
        row["digest"] in result.out and row["digest"] in (store / "REPORT.md").read_text() for row in rows.values()
    )


def test_every_kind_of_dataset_can_be_reported_and_verified(client, tmp_path, command):
    for puzzle in (Roulette(2), Roulette(5), Roulette(10), Snake("T" * 25), Snake("", "1x1x2"), Snake("?" * 10, "3x4")):
        for options in ({}, {"count": True}, {"classes": True}):
            run(puzzle, tmp_path, client=client, **options)
    for puzzle in (Roulette(12, (1, 2)), Roulette(8, (1, 2, 3)), Survey("2x2x3"), Survey("1x1x2")):
        run(puzzle, tmp_path, client=client)
    reported, verified = command("report", tmp_path, "--json"), command("verify", tmp_path)
    assert (reported.status, verified.status, len(reported.json)) == (0, 0, 22)
    found = {line["name"]: (line["solutions"], line["classes"]) for line in reported.json}
    assert found["roulette-10"] == found["roulette-10-classes"] == (288, 22)
    assert (found["roulette-10-count"], found["roulette-5"], found["roulette-12-start-1-2"][1]) == (
        (288, 22),
        (0, 0),
        None,
    )


def test_the_committed_records_are_whole(command):
    verified = command("verify", REPOSITORY / "results" / "records", "--json")
    found = {line["name"]: line["solutions"] for line in verified.json}
    assert verified.status == 0
    for ring in (20, 22, 24, 26):
        assert found[f"roulette-{ring}-count"] == found[f"roulette-{ring}-signs-count"]
    for ring in (20, 24):
        assert found[f"roulette-{ring}-count"] == found[f"roulette-{ring}-cosets-count"]
    (largest,) = (line for line in verified.json if line["name"].startswith("roulette-28"))
    assert {largest["standings"][figure]["standing"] for figure in ("solutions", "classes")} == {"earlier run"}
    assert {line["verdict"] for line in verified.json} == {"matches"}
    one, other = (line for line in verified.json if line["name"].startswith("snake-five"))
    assert (one["digest"], one["nodes"] == other["nodes"]) == (other["digest"], False)


def test_a_sample_of_a_record_can_be_recomputed(compute):
    audit = compute("verify", REPOSITORY / "results" / "records", "roulette-22-count", "--recompute", 0.001)
    assert "1 task recomputed alike" in audit.out


def test_a_report_of_the_users_own_is_not_overwritten(store, command):
    (store / "REPORT.md").write_text("my notes")
    assert command("report", store).status == command("all", "--out", store).status == 2
    assert (store / "REPORT.md").read_text() == "my notes"


def test_its_own_table_is_replaced_whatever_a_presenters_conventions(store, command, monkeypatch):
    monkeypatch.setattr(Roulette.presenter, "conventions", [f"convention_{n}" for n in range(100)], raising=False)
    assert [command("report", store, "roulette-12").status for _ in range(2)] == [0, 0]


def test_a_line_that_was_left_out_is_named(command, tmp_path):
    (tmp_path / "snakes.txt").write_text("kev\nnonsense\ncubra-red")
    assert (command("snake", "--each", "snakes.txt", "--out", "out").status, command("report", "out").status) == (2, 0)
    for file in ("REPORT.md", "counts.csv", "report.html"):
        assert "t be read (2)" in (tmp_path / "out" / file).read_text(), file


@pytest.mark.parametrize(
    ("source", "addresses"),
    [
        ("OEIS A003752, doubled", ["https://oeis.org/A003752"]),
        ("a survey, at example.org/a_b.htm.", ["https://example.org/a_b.htm"]),
        ('see https://example.org/x"onclick="y (or javascript:alert(1))', ["https://example.org/x"]),
        ("at javascript:alert(1), results/records", []),
    ],
)
def test_only_a_place_on_the_web_becomes_a_link(source, addresses):
    pieces, found = zip(*linked(source), strict=True)
    assert ("".join(pieces), list(filter(None, found))) == (source, addresses)
