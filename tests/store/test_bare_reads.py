"""A reader that knows nothing of everyway gets all the rows of a dataset, or an error."""

import itertools
import shutil
from contextlib import suppress
from threading import current_thread, main_thread

import dask.dataframe as dd
import duckdb
import pandas as pd
import polars
import pyarrow.parquet as pq
import pytest
from processes import contents, parts, unpack

from everyway import InputError, ResultError, Roulette, load, run
from everyway.cluster.reaching import Cluster
from everyway.runner import execute
from everyway.store.folder import Folder
from everyway.store.layout import INCOMPLETE, Store
from everyway.store.manifest import Manifest

READERS = [
    lambda folder: len(pd.read_parquet(folder)),
    lambda folder: len(dd.read_parquet(folder).compute(scheduler="sync")),
    lambda folder: len(dd.read_parquet(folder.parent).compute(scheduler="sync")),
    lambda folder: duckdb.sql(f"SELECT count(move_1) FROM '{folder}/*.parquet'").fetchall()[0][0],
    lambda folder: polars.read_parquet(folder).height,
]


class Killed(BaseException):
    pass


def read(dataset):
    """What the readers count, with None for an error."""
    found = set()
    for reader in READERS:
        try:
            found.add(reader(dataset / "solutions"))
        except Exception:
            found.add(None)
    return found


def ring_10(out, **options):
    return run(Roulette(10), out, tasks=3, **options)


def named_parquet(dataset):
    return sorted(dataset.rglob("*.parquet"))


def test_a_dataset_is_barred_until_it_is_complete(tmp_path, command):
    dataset = tmp_path / "a" / "roulette-10"
    ring_10("a", shard="1/2")
    assert read(dataset) == {None}
    with pytest.raises(Exception, match=INCOMPLETE):
        pd.read_parquet(dataset / "solutions")
    assert command("merge", "b", "a").status == 1
    assert read(tmp_path / "b" / "roulette-10") == {None}
    assert ring_10("a", shard="2/2").notes == []
    assert command("merge", "b", "a").status == 0
    for dataset in tmp_path.glob("*/roulette-10"):
        assert (read(dataset), named_parquet(dataset)) == ({288}, parts(dataset))


@pytest.mark.parametrize("again", [False, True])
def test_wherever_a_run_is_killed_a_reader_gets_all_rows_or_none(tmp_path, monkeypatch, again):
    """Each change that the driver makes to the dataset is in turn the one that it doesn't live to make."""
    dataset, steps = tmp_path / "roulette-10", []

    def dying(change, named_by):
        def call(folder, *arguments):
            if current_thread() is main_thread() and not arguments[named_by].startswith("staging"):
                steps.append(arguments[named_by])
                if len(steps) > allowed:
                    raise Killed
            return change(folder, *arguments)

        return call

    with Cluster() as local:
        client = local.client_for(0)
        for allowed in itertools.count():
            ring_10(tmp_path, client=client) if again else shutil.rmtree(dataset, ignore_errors=True)
            steps.clear()
            with monkeypatch.context() as patch, suppress(Killed):
                for name, named_by in (("touch", 0), ("remove", 0), ("_name", 1)):
                    patch.setattr(Folder, name, dying(getattr(Folder, name), named_by))
                ring_10(tmp_path, client=client, again=again)
            assert read(dataset) <= {None, 288}, steps
            with suppress(ResultError, InputError):
                load(dataset)
                assert read(dataset) == {288} or again, steps
            ring_10(tmp_path, client=client)
            assert (read(dataset), named_parquet(dataset)) == ({288}, parts(dataset))
            if len(steps) <= allowed:
                break
    assert allowed > 4


def test_a_shard_that_starts_late_leaves_a_complete_dataset_open(tmp_path, monkeypatch):
    """It sees tasks left, but before it bars readers another run completes the dataset. Then it is killed."""

    def overtaken(*_, **__):
        monkeypatch.setattr(execute, "mixture", lambda *_, **__: None)
        ring_10(tmp_path)
        monkeypatch.setattr(execute, "dispatch", die)

    def die(*_):
        raise Killed

    monkeypatch.setattr(execute, "mixture", overtaken)
    with pytest.raises(Killed):
        ring_10(tmp_path, shard="1/2")
    assert read(tmp_path / "roulette-10") == {288}


def test_a_shard_that_bars_readers_just_before_the_manifest_is_written_does_no_harm(tmp_path, monkeypatch):
    def write(manifest, dataset, replace=True, honest=Manifest.write):
        if manifest.receipts:
            dataset.bar("solutions")
        honest(manifest, dataset, replace)

    monkeypatch.setattr(Manifest, "write", write)
    ring_10(tmp_path)
    assert read(tmp_path / "roulette-10") == {288}


def test_a_bar_that_is_left_over_is_named_and_a_rerun_removes_it(store, command):
    (store / "roulette-12" / "solutions" / INCOMPLETE).write_text("left")
    verified = command("verify", store, "roulette-12")
    assert (verified.status, f"{INCOMPLETE} is left over" in verified.out) == (0, True)
    assert run(Roulette(12), store).notes == []
    assert read(store / "roulette-12") == {3856}


def test_a_dataset_is_barred_while_it_is_mended(tmp_path):
    ring_10(tmp_path)
    for part in parts(tmp_path / "roulette-10"):
        part.unlink()
    with pytest.raises(ResultError, match="is missing"):
        ring_10(tmp_path, shard="1/2")
    assert read(tmp_path / "roulette-10") == {None}
    ring_10(tmp_path)
    assert read(tmp_path / "roulette-10") == {288}


@pytest.fixture
def old(tmp_path):
    """A ring of 12 in format 1, with half of its parts."""
    shutil.copytree(unpack("09f7022", tmp_path) / "unfinished" / "ring", tmp_path / "old" / "roulette-12")
    return tmp_path / "old" / "roulette-12"


def kinds(dataset):
    return {str(pq.read_schema(part).field("move_1").type) for part in parts(dataset)}


def test_format_1_is_finished_as_it_stands_and_again_makes_it_format_2(old):
    run(Roulette(12), old.parent, shard="1/100")
    assert not (old / "solutions" / INCOMPLETE).exists()
    digest = run(Roulette(12), old.parent).digest
    assert (kinds(old), set(contents(old))) == ({"uint8"}, {*parts(old), old / "manifest.json", old / "plan.parquet"})
    assert run(Roulette(12), old.parent, again=True).digest == digest
    assert (kinds(old), named_parquet(old)) == ({"int32"}, parts(old))


@pytest.mark.parametrize(("out", "source", "kind"), [("old", "new", "uint8"), ("new", "old", "int32")])
def test_a_merge_writes_each_part_in_the_format_of_its_target(old, command, tmp_path, out, source, kind):
    header = Manifest.read(Store.at(old.parent).dataset(old.name)).header
    digest = run(Roulette(12), "new", depth=header.depth, tasks=header.tasks).digest
    (tmp_path / "new" / old.name / "solutions" / parts(old)[0].name).unlink()
    assert command("merge", out, source).status == 0
    assert kinds(tmp_path / out / old.name) == {kind}
    assert command("verify", out, "--recompute", 1, "--json").json[0]["digest"] == digest


def test_a_part_of_the_other_format_is_not_taken(old, tmp_path):
    header = Manifest.read(Store.at(old.parent).dataset(old.name)).header
    run(Roulette(12), tmp_path / "new", depth=header.depth, tasks=header.tasks)
    shutil.copy(parts(old)[0], tmp_path / "new" / old.name / "solutions")
    with pytest.raises(ResultError, match="belongs to another dataset"):
        load(tmp_path / "new", old.name)
