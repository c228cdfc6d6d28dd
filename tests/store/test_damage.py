import builtins
import io
import json
import os
import re
import shutil

import pandas as pd
import pyarrow as pa
import pytest
from fsspec.implementations.memory import MemoryFileSystem
from processes import parts

from everyway import ResultError, Roulette, load, run
from everyway.store import checksummed, manifest, sealed
from everyway.store.folder import Damaged, Folder, Upload
from everyway.store.layout import Store

NAME, PART = "roulette-12", "solutions/part-000001.parquet"


def flip(file, at):
    content = bytearray(file.read_bytes())
    content[at] ^= 4
    file.write_bytes(content)


def edit_total(file):
    file.write_text(file.read_text().replace('"solutions": 3856', '"solutions": 3857'))


DAMAGE = {
    "deleted": (PART, lambda file: file.unlink()),
    "truncated": (PART, lambda file: file.write_bytes(file.read_bytes()[:-100])),
    "emptied": (PART, lambda file: file.write_bytes(b"")),
    "flipped in the data": (PART, lambda file: flip(file, 200)),
    "flipped in the footer": (PART, lambda file: flip(file, -60)),
    "replaced by its neighbour": (PART, lambda file: shutil.copy(file.with_name("part-000002.parquet"), file)),
    "replaced by another dataset's": (PART, lambda file: shutil.copy(file.parents[2] / "snake-kev" / PART, file)),
    "rewritten by pandas": (PART, lambda file: pd.read_parquet(file).iloc[1:].to_parquet(file)),
    "manifest deleted": ("manifest.json", lambda file: file.unlink()),
    "manifest truncated": ("manifest.json", lambda file: file.write_bytes(file.read_bytes()[:300])),
    "manifest edited": ("manifest.json", edit_total),
    "manifest replaced by a list": ("manifest.json", lambda file: file.write_text("[]")),
}


@pytest.mark.parametrize(("file", "damage"), DAMAGE.values(), ids=DAMAGE)
def test_damage_is_named_and_a_rerun_mends_it(store, file, damage, command, client):
    digest = run(Roulette(12), store).digest
    damage(store / NAME / file)
    verified, reported = command("verify", store, NAME), command("report", store, NAME, "--json")
    assert verified.status == reported.status == 1
    assert file in verified.out
    assert "run the command that made it again" in verified.err
    assert [(line["verdict"], line["solutions"]) for line in reported.json] == [("incomplete", None)]
    with pytest.raises(ResultError, match=file):
        load(store, NAME)
    summary = run(Roulette(12), store, client=client)
    assert (summary.digest, summary.tasks - summary.tasks_reused) == (digest, 1 if file == PART else 0)
    assert command("verify", store, NAME).status == 0


def test_a_damaged_plan_is_made_again(store, command):
    flip(store / NAME / "plan.bin", 50)
    verified = command("verify", store, NAME)
    assert verified.status == 1
    assert "plan.bin is damaged" in verified.out
    assert run(Roulette(12), store).tasks_reused == 4
    assert command("verify", store, NAME).status == 0


@pytest.mark.parametrize("name", ["copy.parquet", "part-000099.parquet", "_hidden.parquet", "part-000001 (1).parquet"])
def test_a_part_copied_under_a_second_name_is_reported_and_never_deleted(store, name, command):
    stray = shutil.copy(store / NAME / PART, store / NAME / "solutions" / name)
    for arguments in (
        ("verify", store, NAME),
        ("report", store, NAME),
        ("status", store),
        ("roulette", "--out", store),
    ):
        result = command(*arguments)
        assert result.status == 1
        assert name in result.out + result.err
    for action in (lambda: load(store, NAME), lambda: run(Roulette(12), store)):
        with pytest.raises(ResultError, match="move it away"):
            action()
    stray.unlink()
    assert len(load(store, NAME)) == 3856


def test_litter_and_the_users_own_files_are_named_at_most(store, command):
    (store / NAME / "notes.txt").write_text("mine")
    for name in (".DS_Store", "Thumbs.db", "._part-000001.parquet"):
        for folder in (store, store / NAME, store / NAME / "solutions"):
            (folder / name).write_text("litter")
    (store / "website").mkdir()
    (store / "website" / "manifest.json").write_text('{"name": "my app"}')
    verified = command("verify", store)
    assert verified.status == command("status", store).status == command("roulette", "--out", store).status == 0
    assert "notes.txt is a stray file" in verified.out
    assert "Thumbs.db is no part of this dataset, and is ignored" in verified.out
    assert "website" not in verified.out
    assert len(load(store, NAME)) == 3856


def test_an_unreadable_folder_stops_nothing_else(store, command, monkeypatch):
    """By refusing in Python, since the tests may run as root."""

    def guarded(call):
        def refuse(path, *arguments, **options):
            if re.search("(lost.found|snake-kev)" + ("/" if call is stat else ""), str(path)):
                raise PermissionError(13, "Permission denied", path)
            return call(path, *arguments, **options)

        return refuse

    (store / "lost+found").mkdir()
    stat = os.stat
    for module, name in ((os, "scandir"), (os, "stat"), (builtins, "open")):
        monkeypatch.setattr(module, name, guarded(getattr(module, name)))
    for verb in ("status", "verify", "report"):
        lines = command(verb, store, "--json").json
        assert len(lines) == 10
        assert [(line["name"], "Permission denied" in line["problems"][0]) for line in lines if not line["ok"]] == [
            ("snake-kev", True)
        ]


def test_no_byte_of_a_part_can_change_unnoticed(store):
    """In memory, since writing each changed file to disk is what would take the time."""
    content, folder = (store / NAME / PART).read_bytes(), Folder(MemoryFileSystem(), "/flipped")
    for at in range(len(content)):
        folder.fs.pipe_file("/flipped/part", content[:at] + bytes([content[at] ^ 4]) + content[at + 1 :])
        with pytest.raises(Damaged), sealed.reading(folder, "part"):
            pass
    folder.fs.pipe_file("/flipped/part", content)
    with sealed.reading(folder, "part") as (_, note, _):
        assert note["receipt"]["task"] == 1


def test_a_later_format_is_refused_and_left_alone(store):
    file = store / NAME / "manifest.json"
    content = {**json.loads(file.read_text()), "format": manifest.FORMAT + 1}
    del content["checksum"]
    file.write_text(text := json.dumps({**content, "checksum": checksummed.checksum(content)}))
    for action in (lambda: load(store, NAME), lambda: run(Roulette(12), store)):
        with pytest.raises(ResultError, match="upgrade"):
            action()
    assert file.read_text() == text


def test_a_dataset_can_be_moved_and_renamed(store, tmp_path, command):
    moved = shutil.move(store / NAME, tmp_path / "my [rows] *")
    assert len(load(tmp_path, "my [rows] *")) == 3856
    assert command("verify", tmp_path).status == 0
    assert len(parts(moved)) == 4


@pytest.mark.parametrize("source", [f"{NAME}/solutions/part-000002.parquet", f"snake-kev/{PART}"])
def test_a_misplaced_part_is_not_added_to_an_unfinished_dataset(store, source):
    """Here no manifest says what the part should hold."""
    run(Roulette(12), store, again=True)
    (store / NAME / "manifest.json").unlink()
    shutil.copy(store / source, store / NAME / PART)
    summary = run(Roulette(12), store)
    assert (summary.solutions, summary.tasks_reused) == (3856, 3)


def test_a_folder_with_a_parts_name_is_a_stray(store):
    (store / NAME / PART).unlink()
    (store / NAME / PART).mkdir()
    assert "move it away" in Store.at(store).dataset(NAME).inventory("solutions", 4).strays[0]


def test_a_damaged_manifest_is_kept_aside(store):
    (store / NAME / "manifest.json").write_text("my notes")
    run(Roulette(12), store)
    assert [file.read_text() for file in (store / NAME).glob("manifest-damaged-*")] == ["my notes"]


def test_a_manifest_must_have_each_task_once(store):
    dataset = Store.at(store).dataset(NAME)
    whole = manifest.Manifest.read(dataset)
    manifest.Manifest(whole.header, whole.receipts[:-1]).write(dataset)
    with pytest.raises(ResultError, match="each task once"):
        load(store, NAME)


def test_a_part_is_not_taken_for_the_plan(store, command):
    shutil.copy(store / NAME / PART, store / NAME / "plan.bin")
    assert "is not a plan" in command("verify", store, NAME).out


def test_a_file_whose_writing_fails_is_no_parquet_file(store):
    def batches():
        yield pa.record_batch({"a": [1]})
        raise ZeroDivisionError

    upload = Upload(Store.at(store), io.BytesIO())
    with pytest.raises(ZeroDivisionError):
        sealed.write(upload, pa.schema([("a", pa.int64())]), batches(), dict)
    with pytest.raises(pa.ArrowInvalid):
        pd.read_parquet(upload.file)
