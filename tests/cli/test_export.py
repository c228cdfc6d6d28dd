import csv
import io
import json
import os
import shlex
import subprocess

import pandas as pd
import pytest
from processes import EVERYWAY, parts, rows_of

from everyway import Roulette, Snake, load, run
from everyway.report.export import Export


@pytest.mark.parametrize(
    ("puzzle", "forms", "key"),
    [
        *((Roulette(ring), "moves pitches cents", "moves") for ring in (2, 4, 6, 14)),
        (Roulette(12), "moves pitches cents notes", "moves"),
        (Roulette(24, sample=2), "moves pitches cents", "moves"),
        (Snake.parse("kev"), "cells coordinates directions", "folding"),
        (Snake("TTTTTT"), "cells coordinates directions", "folding"),
        (Snake("?" * 10, "3x4"), "cells coordinates directions", "folding"),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_check_reads_every_form_back(puzzle, forms, key, command, tmp_path):
    run(puzzle, tmp_path / "out")
    stored = load("out", puzzle.name)[puzzle.columns].head(12).to_numpy().tolist()
    for form in forms.split():
        assert command("export", "out", puzzle.name, f"{form}.csv", "--as", form.upper(), "--limit", 12).status == 0
        checked = command("check", "--each", "--file", f"{form}.csv", "--json")
        assert (checked.status, [line[key] for line in checked.json]) == (0, stored), form
        cells = [cell for row in csv.reader((tmp_path / f"{form}.csv").read_text().splitlines()) for cell in row]
        assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]


def test_a_whole_dataset_goes_to_standard_output_in_its_stored_columns(store, command):
    exported = pd.read_csv(io.StringIO(command("export", store, "roulette-12", "-").out))
    pd.testing.assert_frame_equal(exported, load(store, "roulette-12"), check_dtype=False)
    header = command("export", store, "roulette-12", "-", "--as", "notes", "--limit", 0).out
    assert header.startswith('"note_0",')
    assert header.count("\n") == 1
    cents = pd.read_csv(io.StringIO(command("export", store, "roulette-12", "-", "--as", "cents").out))
    assert cents.filter(like="cents").to_numpy().tolist() == (100 * exported.roulette.pitches()).to_numpy().tolist()
    assert rows_of(exported) == rows_of(load(store / "roulette-12"))


def test_other_tables_go_as_they_are_and_text_stays_text(store, command, tmp_path):
    assert command("export", store, "survey-3x3x3", "-").out.count("\n") == 1 + 11_487
    run(Roulette(12, method="signs"), store, count=True)
    shares = pd.read_csv(io.StringIO(command("export", store, "roulette-12-signs-count", "-").out))
    assert (shares.signed_share.sum(), json.loads(shares.prefixes[0])[0][0] in (0, 1)) == (3856 << 10, True)
    (tmp_path / "snakes.csv").write_text("name,joints\n=1+1,kev\n@home,kev\nBlue,cubra-blue")
    command("snake", "--each", "snakes.csv", "--name", "mine", "--out", store)
    names = pd.read_csv(io.StringIO(command("export", store, "mine", "-").out)).sort_values("line").name
    assert names.tolist() == ["'=1+1", "'@home", "Blue"]


@pytest.mark.parametrize(
    ("arguments", "status", "says"),
    [
        ("roulette-12 mine.csv", 2, "exists already"),
        ("roulette-12 new.csv --as cells", 2, "choose from moves, pitches, cents, notes"),
        ("roulette-12 new.csv --limit -1", 2, "0 or more"),
        ("survey-3x3x3 new.csv --as cells", 2, "goes as it is"),
        ("snake-kev new.csv", 1, "is missing"),
        ("snake-king new.csv", 1, "is damaged"),
    ],
)
def test_a_refusal_leaves_no_file_and_changes_none(store, command, tmp_path, arguments, status, says):
    (tmp_path / "mine.csv").write_text("mine")
    parts(store / "snake-kev")[0].unlink()
    parts(store / "snake-king")[-1].write_bytes(b"damaged")
    refused = command("export", store, *arguments.split())
    assert (refused.status, says in refused.err) == (status, True)
    assert [file.read_text() for file in tmp_path.iterdir() if file.is_file()] == ["mine"]


def test_a_small_sample_is_printed_at_once(command):
    assert command("roulette", "--sample", 20).out.count("\npitches  0 ") == 20
    assert "pitches" not in command("roulette", "--sample", 21).out


def test_unbuffered_output_that_is_cut_short_fails(store, tmp_path):
    line = f"ulimit -f 50; {shlex.join(EVERYWAY)} export store roulette-12 - > rows.csv"
    env = {**os.environ, "PYTHONUNBUFFERED": "1"}
    done = subprocess.run(["sh", "-c", line], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert (done.returncode, "File too large" in done.stderr, "Traceback" in done.stderr) == (1, True, False)


def test_of_two_exports_to_one_name_only_one_succeeds(store, command, tmp_path, monkeypatch):
    def overtaken(self, write, honest=Export.write):
        honest(self, write)
        (tmp_path / "rows.csv").write_text("the other")

    monkeypatch.setattr(Export, "write", overtaken)
    assert command("export", store, "roulette-12", "rows.csv").status == 1
    assert [file.read_text() for file in tmp_path.iterdir() if file.is_file()] == ["the other"]
