"""What the releases stored still opens. The archives beside this one were made by the releases, and never change."""

import json
import tarfile
from pathlib import Path

import pytest
from processes import parts, unpack

from everyway import Puzzle, load, run

HERE = Path(__file__).parent
RELEASES = {}
"""What each archive's datasets must give."""
for _release in ("format-1", "7284739", "09f7022", "ea98aad", "f116fbd"):
    with tarfile.open(HERE / f"{_release}.tar.gz") as _archive:
        RELEASES[_release] = json.load(_archive.extractfile(f"{_release}/expected.json"))
DATASETS = [(release, name) for release, expected in RELEASES.items() for name in expected]
OF_THE_RUN = {"path", "tasks_reused", "nodes", "seconds", "disk_bytes", "provenance", "audits"}
"""The keys of a summary that may differ between two runs."""


@pytest.fixture
def released(release, tmp_path, command, monkeypatch):
    """The release's folder, in which `command` then runs."""
    monkeypatch.chdir(unpack(release, tmp_path))
    monkeypatch.setattr(Puzzle, "kinds", dict(Puzzle.kinds))
    return tmp_path / release


def result(fields):
    return fields["solutions"], fields["rows"], fields["digest"]


@pytest.fixture
def finish(release, name, client, compute):
    """Runs what made the dataset again: a call of `run` for the first release, and a command for the others."""
    expected = RELEASES[release][name]

    def again(out):
        if "arguments" in expected:
            done = compute(*expected["arguments"], "--out", out, "--json", "--resume")
            assert done.status == 0, done.err
            return done.json[0]
        puzzle = Puzzle.kinds[expected["kind"]](**expected["puzzle"])
        return json.loads(json.dumps(run(puzzle, out, name=name, client=client, **expected["options"]).as_dict()))

    return again


@pytest.mark.parametrize("release", RELEASES)
def test_complete_datasets_load_report_and_verify(release, released, command, compute):
    store, expected = released / "complete", {name: result(fields) for name, fields in RELEASES[release].items()}
    assert {name: len(load(store, name)) for name in expected} == {
        name: rows for name, (_, rows, _) in expected.items()
    }
    for done in (command("status", store, "--json"), command("report", store, "--json")):
        assert (done.status, {line["name"]: result(line) for line in done.json}) == (0, expected)
    own = ["--puzzle", "own.py"] if "own" in expected else []
    verified = compute(*own, "verify", store, "--recompute", 1, "--json")
    assert (verified.status, [len(line["recomputed"]) for line in verified.json]) == (0, [4] * len(expected))


@pytest.mark.parametrize(("release", "name"), DATASETS)
def test_an_unfinished_dataset_is_finished_from_its_parts(release, name, released, finish, command):
    store, expected = released / "unfinished", RELEASES[release][name]
    before = {part: part.read_bytes() for part in parts(store / name)}
    summary = finish(store)
    assert (result(summary), summary["tasks_reused"]) == (result(expected), 2)
    assert all(part.read_bytes() == content for part, content in before.items())
    (verified,) = command("verify", store, name, "--json").json
    (whole,) = command("verify", released / "complete", name, "--json").json
    assert verified["ok"]
    assert {key for key, value in summary.items() if value != whole[key]} <= OF_THE_RUN


@pytest.mark.parametrize(("release", "name"), DATASETS)
def test_a_lost_plan_is_made_again(name, released, finish):
    (plan,) = (released / "complete" / name).glob("plan.*")
    plan.unlink()
    assert finish(released / "complete")["tasks_reused"] == 4
