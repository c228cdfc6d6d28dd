"""Things that go wrong between two steps of a run, or that another driver does meanwhile."""

import errno
import shutil
from dataclasses import replace

import dask
import pytest
from processes import parts

from everyway import InputError, ResultError, Roulette, run
from everyway.cluster import dispatch
from everyway.cluster.reaching import Cluster
from everyway.runner import execute, first, merge, plan
from everyway.store import opened
from everyway.store import parts as stored_parts
from everyway.store.folder import StorageError
from everyway.store.layout import Store
from everyway.store.manifest import Manifest, Plan


def test_a_part_that_vanishes_after_it_was_written_fails_the_run(tmp_path, monkeypatch):
    def check_and_lose(*given, check=execute.check):
        check(*given)
        parts(tmp_path / "roulette-12")[0].unlink()

    monkeypatch.setattr(execute, "check", check_and_lose)
    with dask.config.set({"everyway.patience": "0s"}), pytest.raises(ResultError, match="no longer there"):
        run(Roulette(12), tmp_path)


def test_a_store_that_keeps_failing_ends_the_run_without_trying_every_task(tmp_path, monkeypatch):
    tried = set()

    def fail(dataset, draft, *_):
        tried.add(draft.task)
        raise StorageError("the disk is full")

    monkeypatch.setattr(stored_parts, "write", fail)
    with pytest.raises(ResultError, match="the disk is full"):
        run(Roulette(12, (1,)), tmp_path, tasks=200)
    assert len(tried) < 100


def test_a_run_takes_up_the_plan_of_a_driver_that_was_just_before_it(tmp_path, monkeypatch):
    def after_the_other(ours, dataset, replace, write=Plan.write):
        write(plan.make_plan(ours.header, Roulette(12).search("all"), 2, 3), dataset, replace=False)
        write(ours, dataset, replace)

    monkeypatch.setattr(Plan, "write", after_the_other)
    summary = run(Roulette(12), tmp_path)
    assert (summary.solutions, summary.depth, summary.tasks) == (3856, 2, 3)


def test_a_worker_refuses_a_task_whose_manifest_was_replaced(store):
    with pytest.raises(ResultError, match="another run replaced"):
        opened._arrived(Store.at(store).dataset("roulette-12"), 1, "the hash of another plan", "", None)


def test_a_plan_and_a_manifest_of_different_datasets_are_refused(store):
    shutil.copy(store / "snake-kev" / "manifest.json", store / "roulette-12")
    with pytest.raises(ResultError, match="belong to different datasets"):
        run(Roulette(12), store)


def test_a_merge_checks_its_copies(store, command, monkeypatch):
    def copy_badly(source, target, file, copy=merge._copy):
        copy(source, target, file)
        target.touch(file, target.contents(file)[:-1])

    monkeypatch.setattr(merge, "_copy", copy_badly)
    assert {line["state"] for line in command("merge", "out", store, "--json").json} == {"damaged"}


def test_a_merge_does_not_mend_a_dataset_with_a_part_that_its_manifest_disowns(tmp_path, command):
    for out in "ab":
        name = run(Roulette(12), tmp_path / out, count=True).name
    target = Store.at("a").dataset(name)
    manifest = Manifest.read(target)
    replace(manifest, receipts=[replace(manifest.receipts[0], rows=2), *manifest.receipts[1:]]).write(target)
    (lost := parts(target.path)[0]).unlink()
    assert (command("merge", "a", "b").status, lost.exists()) == (1, False)


def test_a_merge_says_so_if_no_source_has_a_plan(store, command):
    (store / "roulette-12" / "plan.bin").unlink()
    merged = command("merge", "out", store)
    assert (merged.status, "no source has an intact plan of roulette-12" in merged.err) == (1, True)


def test_a_disk_that_fails_under_a_footer_is_not_taken_for_damage(store, monkeypatch):
    def fail(*_, **__):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr("pyarrow.parquet.ParquetFile", fail)
    with pytest.raises(StorageError, match="Input/output error"):
        Plan.read(Store.at(store).dataset("roulette-12"))


def test_an_output_that_cannot_be_listed_is_bad_input(tmp_path):
    (tmp_path / "roulette-12").symlink_to("roulette-12")
    with pytest.raises(InputError, match="cannot list"):
        run(Roulette(12), tmp_path)


def test_a_split_that_turns_out_larger_than_estimated_is_refused(monkeypatch):
    monkeypatch.setattr(plan, "MOST_PREFIXES", 5)
    with pytest.raises(InputError, match="too deep"):
        plan.split(Roulette(12).search("all"), 3)


def test_tries_are_taken_in_order_and_one_that_fails_is_no_answer(monkeypatch):
    outcomes = [(1, "second"), (0, "first"), (2, dispatch.Failure("on purpose"))]
    monkeypatch.setattr(dispatch, "dispatch", lambda *_, **__: (one for one in outcomes))
    catches = first._in_order(Cluster(), None, print, [4, 5, 6, 7])
    assert [next(catches), next(catches)] == ["first", "second"]
    with pytest.raises(ResultError, match="failed: on purpose"):
        next(catches)
