"""What was released keeps working. The files beside this one were made by the releases, and never change."""

import dataclasses
import inspect
import json
import re
import shutil
import tarfile
from pathlib import Path

import pytest
from processes import REPOSITORY, parts, unpack

import everyway
from everyway import Puzzle, load, run

HERE = Path(__file__).parent
SURFACE = (HERE / "surface.txt").read_text().splitlines()
RELEASES = {}
"""What each archive's datasets must give."""
for _release in ("format-1", "7284739"):
    with tarfile.open(HERE / f"{_release}.tar.gz") as _archive:
        RELEASES[_release] = json.load(_archive.extractfile(f"{_release}/expected.json"))
DATASETS = [(release, name) for release, expected in RELEASES.items() for name in expected]
OF_THE_RUN = {"path", "tasks_reused", "nodes", "seconds", "disk_bytes", "provenance", "idle_seconds"}
"""The keys of a summary that may differ between two runs."""
EXAMPLES = {
    script: f"{manual.name[:7]}-{page}"
    for manual in sorted(HERE.glob("*-manual.txt"))
    for page, script in re.findall(r"## (\S+)\s+```python\n(.*?)```", manual.read_text(), re.DOTALL)
}


@pytest.fixture
def released(release, tmp_path, command, monkeypatch):
    """The release's folder, in which `command` then runs."""
    monkeypatch.chdir(unpack(release, tmp_path))
    return tmp_path / release


def result(fields):
    return fields["solutions"], fields["rows"], fields["digest"]


@pytest.fixture
def finish(release, name, client, compute):
    """Runs what made the dataset again: a call of `run` for the first release, and a command for the second."""
    expected = RELEASES[release][name]

    def again(out):
        if "arguments" in expected:
            done = compute(*expected["arguments"], "--out", out, "--json")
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
    verified = compute("verify", store, "--recompute", 1, "--json")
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
    (released / "complete" / name / "plan.parquet").unlink()
    assert finish(released / "complete")["tasks_reused"] == 4


def test_every_name_and_parameter_is_still_there():
    for line in SURFACE:
        if found := re.fullmatch(r"(\w+)(?:\.(\w+))?(?:\((\w+)(?: at (\d+))?\))?", line):
            name, member, parameter, position = found.groups()
            assert name in everyway.__all__
            thing = getattr(everyway, name)
            if member and not (dataclasses.is_dataclass(thing) and member in thing.__dataclass_fields__):
                thing = getattr(thing, member)
            if parameter:
                parameters = list(inspect.signature(thing).parameters)
                assert parameter in parameters, line
                assert position is None or parameters.index(parameter) == int(position), line


def test_every_flag_is_still_there(command):
    flags = [line.split() for line in SURFACE if " --" in line]
    helps = {name: command(name, "--help").out for name in {name for name, _ in flags}}
    assert [(name, flag) for name, flag in flags if not re.search(f"^ +{flag}( |$)", helps[name], re.MULTILINE)] == []


def test_every_key_of_the_json_is_still_there(command, compute):
    for typed, keys in json.loads((HERE / "json-keys.json").read_text()).items():
        here = typed.startswith(("status", "check", "merge")) or "--first" in typed
        assert set(keys.split()) <= set((command if here else compute)(*typed.split(), "--json").json[0]), typed


@pytest.mark.parametrize("script", EXAMPLES, ids=EXAMPLES.get)
def test_the_released_examples_run(script, tmp_path, python):
    shutil.copytree(REPOSITORY / "results", tmp_path / "results", ignore=shutil.ignore_patterns("latest"))
    python(script)
