import duckdb
import pandas as pd
import polars
import pytest
from processes import parts, rows_of

from everyway import InputError, ResultError, Roulette, Snake, datasets, load, run, solve
from everyway.core import memory


def test_other_readers_need_nothing_of_ours(store):
    folder = store / "roulette-12" / "solutions"
    bare = pd.read_parquet(folder)
    pd.testing.assert_frame_equal(bare, load(store, "roulette-12"))
    assert bare.dtypes.astype(str).tolist() == ["uint8"] * 11 + ["bool", "uint8"]
    assert duckdb.read_parquet(f"{folder}/*").count("*").fetchall() == [(3856,)]
    assert polars.read_parquet(folder).height == 3856


@pytest.mark.parametrize("puzzle", [Roulette(7), Snake("T" * 25)])
def test_no_solutions_is_an_empty_frame_with_its_columns(puzzle, client, tmp_path):
    summary = run(puzzle, tmp_path, client=client)
    assert (summary.solutions, summary.classes) == (0, 0)
    for frame in (load(tmp_path, puzzle.name), pd.read_parquet(tmp_path / puzzle.name / "solutions"), solve(puzzle)):
        assert (len(frame), list(frame)) == (0, [*puzzle.columns, "is_canonical", "orbit_size"])


@pytest.mark.parametrize("lazy", [False, True])
def test_columns_and_filters(store, lazy):
    everything = load(store, "roulette-12")
    filters = [[("move_1", "==", 1), ("is_canonical", "==", True)], [("move_2", "in", [6])]]
    frame = load(store, "roulette-12", columns=["move_3", "move_2"], filters=filters, lazy=lazy)
    wanted = (everything.move_1 == 1) & everything.is_canonical | (everything.move_2 == 6)
    assert rows_of(frame.compute(scheduler="sync") if lazy else frame) == rows_of(
        everything.loc[wanted, ["move_3", "move_2"]]
    )


def test_a_lazy_frame_checks_each_part_as_it_reads_it(store, client):
    frame = load(store, "roulette-12", lazy=True)
    assert len(frame) == 3856
    assert client.compute(frame.move_1.astype(int).sum()).result() == 6 * 3856
    parts(store / "roulette-12")[2].write_bytes(b"")
    with pytest.raises(ResultError, match="part-000002"):
        frame.compute(scheduler="sync")


def test_a_dataset_larger_than_memory_is_refused(store, monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 20_000)
    for filters in (None, [("move_1", ">", 0)]):
        with pytest.raises(InputError, match=r"`columns` or `filters`.*`lazy=True`"):
            load(store, "roulette-12", filters=filters)
    assert len(load(store, "roulette-12", columns=["move_1"])) == 3856
    assert len(load(store, "roulette-12", filters=[("is_canonical", "==", True)])) == 267
    with pytest.raises(InputError, match="use run"):
        solve(Roulette(12))


def test_mistakes_are_named(store):
    with pytest.raises(InputError, match=r"no dataset 'roulette-13'; it has roulette-12"):
        load(store, "roulette-13")
    with pytest.raises(InputError, match="Name one of them: roulette-12"):
        load(store)
    with pytest.raises(InputError, match="no column 'move_12'"):
        load(store, "roulette-12", columns=["move_12"])
    with pytest.raises(InputError, match="filters look like"):
        load(store, "roulette-12", filters=[("move_1", "~", 1)])


def test_datasets_as_a_frame(store):
    parts(store / "snake-kev")[0].unlink()
    listed = datasets(store).set_index("name")
    assert listed.loc["roulette-12", ["state", "solutions", "classes"]].tolist() == ["complete", 3856, 267]
    assert listed.state["snake-kev"] == "damaged"
    assert listed.solutions["snake-kev"] is pd.NA
    assert len(listed) == 10


@pytest.mark.parametrize(
    ("name", "accessor", "methods"),
    [
        ("roulette-12", "roulette", "is_solution pitches notes swap fixed_by class_of"),
        ("snake-kev", "snake", "is_solution tidy directions ends joints representative class_of"),
    ],
)
def test_the_accessors_work_on_a_lazy_frame(store, name, accessor, methods):
    lazy, eager = (getattr(load(store, name, lazy=lazy), accessor) for lazy in (True, False))
    for method in methods.split():
        assert getattr(lazy, method)().compute(scheduler="sync").to_csv() == getattr(eager, method)().to_csv()
    assert rows_of(lazy.expand().compute(scheduler="sync")) == rows_of(eager.expand())
