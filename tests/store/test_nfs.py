"""Stores whose machines each remember what they last saw, as NFS clients do, or that fail now and then."""

import fsspec
import pytest
from filesystems import Caching, Faulty

from everyway import Roulette, load, run
from everyway.store import folder

for kind in (Caching, Faulty):
    fsspec.register_implementation(kind.protocol[0], kind, clobber=True)


def test_a_run_and_its_audit_wait_out_what_is_remembered(compute, tmp_path):
    out = f"caching://{tmp_path}/out"
    (tmp_path / "job.toml").write_text("[[roulette]]\n[[roulette]]\nring = 10")
    done = compute("all", "--job", "job.toml", "--out", out, "--json")
    assert (done.status, [line["solutions"] for line in done.json]) == (0, [3856, 288]), done.err
    assert compute("verify", out, "--recompute", 1).status == 0
    assert len(load(out, "roulette-12")) == 3856


def test_the_last_shard_finds_parts_that_its_listing_lacks(client, tmp_path):
    run(Roulette(12), tmp_path, shard="1/2", client=client)
    stale = Caching()
    stale.SECONDS = 3600
    solutions = tmp_path / "roulette-12" / "solutions"
    solutions.rename(tmp_path / "aside")
    solutions.mkdir()
    assert stale.ls(str(solutions)) == []
    del stale.SECONDS
    (tmp_path / "aside").rename(solutions)
    assert run(Roulette(12), f"caching://{tmp_path}", shard="2/2", client=client).solutions == 3856


def test_a_miss_is_believed_only_after_the_folders_above_are_opened_again(tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr(folder.os, "scandir", lambda path: opened.append(path) or open(__file__))  # noqa: SIM115
    assert not folder.Folder(Caching(), str(tmp_path)).has("a/b")
    assert opened[-2:] == [tmp_path, tmp_path / "a"]


def test_one_failed_look_is_not_taken_for_another_disk(client, tmp_path):
    assert run(Roulette(12), f"faulty://{tmp_path}", client=client).solutions == 3856
    assert list(tmp_path.glob("failed-*"))


def test_an_error_is_not_absence(tmp_path):
    with pytest.raises(folder.StorageError, match="Input/output error"):
        folder.Folder(Faulty(), str(tmp_path)).has("dataset/staging/driver-1")
