"""What was released keeps working. The files beside this one were made by that release, and never change."""

import dataclasses
import inspect
import json
import re
import shutil
import tarfile
from pathlib import Path

import pytest
from processes import REPOSITORY, parts

import everyway
from everyway import Puzzle, load, run

HERE = Path(__file__).parent
SURFACE = (HERE / "surface.txt").read_text().splitlines()
with tarfile.open(HERE / "format-1.tar.gz") as _archive:
    EXPECTED = json.load(_archive.extractfile("format-1/expected.json"))


@pytest.fixture
def released(tmp_path):
    with tarfile.open(HERE / "format-1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "format-1"


def result(fields):
    return fields["solutions"], fields["rows"], fields["digest"]


def finish(name, out, client):
    expected = EXPECTED[name]
    puzzle = Puzzle.kinds[expected["kind"]](**expected["puzzle"])
    return run(puzzle, out, name=name, client=client, **expected["options"])


def test_complete_datasets_load_report_and_verify(released, command, compute):
    store, expected = released / "complete", {name: result(fields) for name, fields in EXPECTED.items()}
    assert {name: len(load(store, name)) for name in EXPECTED} == {
        name: rows for name, (_, rows, _) in expected.items()
    }
    for done in (command("status", store, "--json"), command("report", store, "--json")):
        assert (done.status, {line["name"]: result(line) for line in done.json}) == (0, expected)
    verified = compute("verify", store, "--recompute", 1, "--json")
    assert (verified.status, [len(line["recomputed"]) for line in verified.json]) == (0, [4] * 9)


@pytest.mark.parametrize("name", EXPECTED)
def test_an_unfinished_dataset_is_finished_from_its_parts(released, name, client, command):
    store = released / "unfinished"
    before = {part: part.read_bytes() for part in parts(store / name)}
    summary = finish(name, store, client)
    assert (result(summary.as_dict()), summary.tasks_reused) == (result(EXPECTED[name]), 2)
    assert all(part.read_bytes() == content for part, content in before.items())
    (verified,) = command("verify", store, name, "--json").json
    (whole,) = command("verify", released / "complete", name, "--json").json
    assert verified["ok"]
    assert all(value == whole[key] for key, value in summary.details.items())


@pytest.mark.parametrize("name", EXPECTED)
def test_a_lost_plan_is_made_again(released, name, client):
    (released / "complete" / name / "plan.parquet").unlink()
    assert finish(name, released / "complete", client).tasks_reused == 4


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
        here = typed.startswith(("status", "check")) or "--first" in typed
        assert set(keys.split()) <= set((command if here else compute)(*typed.split(), "--json").json[0]), typed


@pytest.mark.parametrize(
    "script", re.findall("```python\n(.*?)```", (HERE / "manual.txt").read_text(), re.DOTALL), ids=range(4)
)
def test_the_released_examples_run(script, tmp_path, python):
    shutil.copytree(REPOSITORY / "results" / "reference", tmp_path / "results" / "reference")
    python(script)
