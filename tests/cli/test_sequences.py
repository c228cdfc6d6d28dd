"""One job makes a sequence, and a script writes it out for the OEIS."""

import csv
import runpy
import sys

import pytest
from processes import REPOSITORY

from everyway import InputError
from everyway.cli.jobfile import read_job
from everyway.runner.request import Split

b_file = runpy.run_path(str(REPOSITORY / "jobs" / "b_file.py"))["b_file"]


def names(tmp_path, job):
    (tmp_path / "job.toml").write_text(job)
    return [request.name for request in read_job(tmp_path / "job.toml", Split())]


def test_lists_make_a_dataset_for_each_member_but_numbers_make_one_box(tmp_path):
    assert names(tmp_path, "[[roulette]]\nring = [4, '6']\nstart = [1]") == ["roulette-4-start-1", "roulette-6-start-1"]
    assert names(tmp_path, "[[survey]]\nbox = ['2x2x2', [2, 2, 3]]") == ["survey-2x2x2", "survey-2x2x3"]
    assert names(tmp_path, "[[survey]]\nbox = [2, 2, 3]\n[[survey]]\nbox = ['2', '3']") == [
        "survey-2x2x3",
        "survey-1x2x3",
    ]
    assert len(names(tmp_path, "[[snake]]\nsnake = '??????????'\nbox = ['2x2x3', '3x4']")) == 2
    for job, says in (("ring = []", "list of ring is empty"), (f"ring = {[2] * 101}\ncut = {[1] * 100}", "10,100")):
        with pytest.raises(InputError, match=says):
            names(tmp_path, f"[[roulette]]\n{job}")


def test_every_dataset_of_the_shipped_sequences_has_a_published_term():
    requests = read_job(REPOSITORY / "jobs" / "sequences.toml", Split())
    assert len(requests) > 20
    assert all("OEIS" in request.puzzle.known()["solutions"].source for request in requests)


def test_a_column_of_counts_csv_becomes_a_b_file(command, tmp_path, capfd):
    job = "[[roulette]]\nring = [2, 4, 6, 8]\ncount = true\n[[roulette]]\nring = 8\nstart = [1]\n"
    (tmp_path / "job.toml").write_text(job + "[[survey]]\nbox = ['2x2x2', '2x2x3', '3x3']")
    assert command("all", "--job", "job.toml", "--out", ".").status == 0
    rows = list(csv.DictReader((file := tmp_path / "counts.csv").read_text().splitlines()))
    assert list(rows[0])[:3] == ["name", "verdict", "solutions"]
    assert [(row["puzzle"], row["ring"], row["box"], row["start"]) for row in rows[3:6]] == [
        ("roulette", "8", "", ""),
        ("roulette", "8", "", "1"),
        ("survey", "", "2x2x2", ""),
    ]

    def terms(*arguments, **options):
        b_file([file], *arguments, **options)
        return capfd.readouterr().out.splitlines()

    assert terms("solutions") == ["1 1", "2 2", "3 4", "4 24"]
    assert terms("classes_under_IMR") == ["1 1", "2 1", "3 2", "4 4"]
    assert terms("solutions", box="2x2xN", divide=2) == ["2 72", "3 584"]
    for arguments, says in (
        (["solution"], "no column"),
        (["solutions", None, 2], "doesn't divide"),
        (["snakes"], "no"),
    ):
        with pytest.raises(InputError, match=says):
            terms(*arguments)
    text = file.read_text()
    for changed, says in (
        (("roulette,4,", "roulette,14,"), "term 2"),
        (("-4-count,matches", "-4-count,differs"), "differs"),
        (("-8-count,matches,24,", "-8-count,matches,2.4E+1,"), "spreadsheet"),
    ):
        file.write_text(text.replace(*changed))
        with pytest.raises(InputError, match=says):
            terms("solutions")


def test_the_tables_of_several_stores_make_one_b_file(command, tmp_path, capfd):
    records = REPOSITORY / "results" / "records" / "counts.csv"
    b_file([records], "solutions")
    assert "These terms begin at n = 10, not at 1" in capfd.readouterr().err
    header = records.read_text().splitlines()[0].split(",")
    with (early := tmp_path / "counts.csv").open("w") as file:
        made_up = ({"name": n, "puzzle": "roulette", "ring": 2 * n, "solutions": n} for n in range(1, 10))
        csv.DictWriter(file, header).writerows([dict(zip(header, header, strict=True)), *made_up])
    b_file([records, early], "solutions")
    out, err = capfd.readouterr()
    assert (out.splitlines()[8:10], len(out.splitlines()), err) == (["9 9", "10 5074931072"], 14, "")


@pytest.mark.parametrize("typed", ["4..6", " 4 .. 6", "4...6", "4…6"])
def test_a_range_of_rings_ends_with_a_table_of_terms(command, typed):
    lines = command("roulette", "--ring", typed).out.splitlines()
    assert [line.split()[:3] for line in lines[-3:]] == [["4", "2", "1"], ["5", "0", "0"], ["6", "4", "1"]], lines


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("--ring 4-6", "a range such as 4..12"),
        ("--ring 6..4", "must rise"),
        ("--ring 4..6 --first", "a dataset for each value"),
        ("--ring 2..40", "32"),
        ("--ring 1..200 --cut 1..200", "the limit is 10,000"),
    ],
)
def test_a_bad_range_is_one_error(command, line, says, tmp_path):
    refused = command("roulette", *line.split())
    assert (refused.status, says in refused.err, list(tmp_path.iterdir())) == (2, True, []), refused.err


def test_a_job_file_takes_a_range_too(tmp_path):
    (tmp_path / "job.toml").write_text('[[roulette]]\nring = "4..6"')
    assert [one.puzzle.ring for one in read_job(tmp_path / "job.toml", Split())] == [4, 5, 6]


def test_a_b_file_of_any_puzzle_needs_just_one_option_to_vary(command, hand):
    def b_file():
        script = REPOSITORY / "jobs" / "b_file.py"
        process = hand.start([sys.executable, script, "results/latest/counts.csv", "solutions", "--puzzle", "roulette"])
        return process.wait(), process.out + process.err

    command("roulette", "--ring", "4..5")
    assert b_file()[1].startswith("4 2\n5 0\n")
    command("roulette", "--ring", "4..5", "--cut", "1..1", "--count")
    command("report")
    status, text = b_file()
    assert (status, "here cut and ring could" in text) == (2, True), text
