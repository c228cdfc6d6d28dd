"""What users add up, join and compare comes out right."""

import json

import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest
from processes import parts, unpack

from everyway import InputError, Roulette, Snake, Survey, load, run, solve
from everyway.cli.jobfile import read_job
from everyway.runner.request import Split
from everyway.store.layout import FORMAT


def stored_types(dataset):
    return {str(pq.read_schema(part).field("orbit_size").type) for part in parts(dataset)}


def test_orbit_sizes_have_64_bits_everywhere(tmp_path):
    path = run(Roulette(10), tmp_path, classes=True).path
    assert pl.scan_parquet(f"{path}/solutions").select(pl.sum("orbit_size")).collect().dtypes == [pl.Int64]
    games, foldings = solve(Roulette(10)), solve(Snake.parse("kev"))
    frames = [load(path), load(path, lazy=True).compute(), games, games.roulette.expand(), foldings.snake.expand()]
    assert {str(frame.orbit_size.dtype) for frame in frames} == {"int64"}
    assert str(frames[0].move_1.dtype) == "int32"


@pytest.mark.parametrize(("release", "kind"), [("09f7022", "uint8"), ("ea98aad", "int32")])
def test_a_dataset_that_was_begun_is_finished_as_it_stands(release, kind, command, tmp_path):
    folder = unpack(release, tmp_path)
    job = json.loads((folder / "expected.json").read_text())["ring"]["arguments"]
    assert command(*job, "--out", "new").status == command("merge", folder / "unfinished", "new").status == 0
    parts(dataset := folder / "unfinished" / "ring")[0].unlink()
    assert command(*job, "--out", dataset.parent).status == 0
    assert (stored_types(dataset), stored_types("new/ring")) == ({kind}, {"int64"})
    assert str(load(dataset).orbit_size.dtype) == str(load(dataset, lazy=True).orbit_size.dtype) == "int64"


def test_every_new_dataset_has_todays_format(tmp_path):
    names = [run(Roulette(8), tmp_path, count=count).name for count in (False, True)]
    names.append(run(Survey("2x2x2"), tmp_path).name)
    assert [json.loads((tmp_path / name / "manifest.json").read_text())["format"] for name in names] == [FORMAT] * 3


def test_every_folding_finds_its_snake_in_a_survey():
    foldings, survey = solve(Snake("?" * 10, "2x2x3"), classes=True), solve(Survey("2x2x3"))
    assert not foldings.snake.joints().isin(survey.joints).all()
    assert set(foldings.snake.joints(as_in_survey=True)) == set(survey.joints)


def test_two_results_of_class_of_can_be_compared():
    games = solve(Roulette(10))
    both = pd.DataFrame({letters: games.roulette.class_of(letters) for letters in ("I", "IR")})
    same = both.I.astype(str) == both.IR.astype(str)
    assert 0 < same.sum() < len(games)
    assert (both.I == both.IR).equals(same)
    assert (both.IR != both.I).equals(~same)
    assert (both.I.dtype, both.I.eq(both.I[0]).sum()) == ("category", 2)


@pytest.mark.parametrize(
    ("given", "says"), [("kev", r"Snake.parse\('kev'\)"), (12, r"Roulette\(12\)"), (Roulette, "is not a")]
)
def test_what_is_no_puzzle_gets_a_clear_error(given, says):
    for call in (solve, run):
        with pytest.raises(InputError, match=says):
            call(given)


@pytest.mark.parametrize(
    ("value", "names"),
    [
        (["king", "kev"], ["snake-king", "snake-kev"]),
        (list(Snake.parse("kev").joints), ["snake-kev"]),
        ([3, 3, 3, 3, 2, 2, 2, 3, 3, 2, 2, 3, 2, 3, 2, 2, 3], None),
    ],
)
def test_a_list_of_snakes_in_a_job_file_makes_a_dataset_for_each(value, names, tmp_path):
    (tmp_path / "job.toml").write_text(f"[[snake]]\nsnake = {json.dumps(value)}")
    found = [request.name for request in read_job(tmp_path / "job.toml", Split())]
    assert found == (names or [Snake.parse(str(value)).name])
