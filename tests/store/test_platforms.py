"""What Windows and its pipes do differently, played on whatever system this is."""

import errno
import io
import os
import sys

import pytest

from everyway import InputError
from everyway.store import folder, layout
from everyway.store.layout import Store


@pytest.mark.parametrize("refusals", [3, 1000])
def test_a_file_that_is_open_elsewhere_is_tried_again_and_then_named(refusals, tmp_path, monkeypatch):
    left, replace = [refusals], os.replace

    def busy(*paths):
        left[0] -= 1
        if left[0] >= 0:
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(*paths)

    def write():
        with Store.at(tmp_path).publishing("counts.csv", staging=".") as upload:
            upload.write(b"new")

    (tmp_path / "counts.csv").write_text("old")
    monkeypatch.setattr(os, "replace", busy)
    monkeypatch.setattr(folder._replace_file.retry, "sleep", lambda _: None)
    if refusals == 3:
        write()
    else:
        with pytest.raises(folder.StorageError, match=r"cannot replace .*counts\.csv.*close it there"):
            write()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["new" if refusals == 3 else "old"]


@pytest.mark.parametrize("name", ["op.", "a:b", "what?", "NUL", "con.txt"])
def test_a_name_that_windows_cannot_hold_is_refused_there(name, tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "sys", type("System", (), {"platform": "linux"}))
    assert Store.at(tmp_path).dataset(name).name == name
    layout.sys.platform = "win32"
    with pytest.raises(InputError, match="Windows can't hold"):
        Store.at(tmp_path).dataset(name)
    assert Store.at(tmp_path).dataset("op. 25 console").name


def test_a_pipe_that_lacks_some_letters_still_gets_the_answer(command, monkeypatch):
    monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    for arguments in (("roulette", "--ring", 8, "--out", "Dvořák", "--name", "Žofie ♪"), ("status", "Dvořák")):
        assert command(*arguments).status == 0
    assert b"24 solutions" in pipe.buffer.getvalue()
    assert "Dvo\\u0159ák".encode("cp1252") in pipe.buffer.getvalue()


def test_only_the_disks_own_lost_and_found_is_passed_over(store, command):
    (store / "snake-kev").rename(store / "lost+found2")
    assert "lost+found2" in command("status", store).out
