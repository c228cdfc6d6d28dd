import duckdb
import numpy as np
import pandas as pd
import polars
import pyarrow.parquet as pq
import pytest
from processes import REPOSITORY, parts, rows_of, unpack

from everyway import InputError, ResultError, Roulette, Snake, datasets, load, run, solve
from everyway.api import lazy as lazily
from everyway.core import memory
from everyway.store import sealed


def test_other_readers_need_nothing_of_ours(store):
    folder = store / "roulette-12" / "solutions"
    bare = pd.read_parquet(folder)
    pd.testing.assert_frame_equal(bare, load(store, "roulette-12"))
    assert bare.dtypes.astype(str).tolist() == ["int32"] * 11 + ["bool", "int64"]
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
    monkeypatch.setattr(memory, "available", lambda: 40_000)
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


def test_plain_arithmetic_is_right_on_whatever_everyway_hands_out(store, tmp_path):
    old = unpack("format-1", tmp_path) / "complete"
    games = [load(store, "roulette-12"), load(old, "ring"), solve(Roulette(12))]
    games += [load(old, "ring", lazy=True).compute(scheduler="sync"), games[0].roulette.expand()]
    for frame in games:
        assert ((frame.move_2 - frame.move_1).mean(), len(frame.query("move_1 - move_2 < 0"))) == (0, 1928)
    kev = solve(Snake.parse("kev"))
    others = [games[0].roulette.pitches(), kev, kev.snake.expand(), kev.snake.tidy().drop(columns="folding")]
    for frame in (*games, *others, load(store, "survey-3x3x3")[["straights"]]):
        assert set(map(str, frame.dtypes.drop("orbit_size", errors="ignore"))) - {"bool"} == {"int32"}
    assert (2 ** solve(Roulette(18), limit=1).roulette.pitches()).sum(axis=1).tolist() == [2**18 - 1]


@pytest.mark.parametrize("wrong", [65537, 257, -65535])
def test_a_large_number_is_not_taken_for_a_small_move(wrong):
    frame = pd.DataFrame([[1, 2, 3], [wrong, 2, 3]], columns=["move_1", "move_2", "move_3"], dtype=np.int32)
    assert frame.roulette.is_solution().tolist() == [True, False]


@pytest.mark.parametrize("lazy", [False, True])
def test_shares_are_pythons_integers(lazy):
    def total(**query):
        shares = load(REPOSITORY / "results" / "records", "roulette-24-signs-count", lazy=lazy, **query).signed_share
        return shares.sum().compute(scheduler="sync") if lazy else shares.sum()

    whole = total()
    assert (type(whole), whole) == (int, 21_224_961_132_544 << 22)
    above, below = (total(filters=[("signed_share", sign, 0)]) for sign in (">", "<="))
    assert (above > whole, above + below) == (True, whole)
    assert total(filters=[("signed_share", "<", 10**30)]) == whole
    assert total(filters=[("signed_share", "in", [10**30, 1])]) == 0


def test_the_head_of_a_lazy_frame_has_rows_though_the_first_parts_have_none(client, tmp_path):
    run(Snake.parse("king"), tmp_path, name="few", tasks=12, client=client)
    assert len(pd.read_parquet(parts(tmp_path / "few")[0])) == 0
    lazy = load(tmp_path, "few", lazy=True)
    pd.testing.assert_frame_equal(lazy.head(3), load(tmp_path, "few").head(3))
    assert repr(lazy.snake.show(2)) == repr(load(tmp_path, "few").snake.show(2))


def test_a_large_part_is_divided_and_each_piece_is_checked(tmp_path, monkeypatch):
    monkeypatch.setattr(sealed, "GROUP_BYTES", 1)
    monkeypatch.setattr(lazily, "PARTITION_BYTES", 1 << 20)
    run(Roulette(14), tmp_path, tasks=2)
    lazy, whole = load(tmp_path, "roulette-14", lazy=True), load(tmp_path, "roulette-14")
    sizes = lazy.map_partitions(len).compute(scheduler="sync")
    assert (len(sizes) > 4, max(sizes)) == (True, (1 << 20) // 61)
    pd.testing.assert_frame_equal(lazy.compute(scheduler="sync"), whole)
    assert repr(lazy.roulette.show(80_000)) == repr(whole.roulette.show(80_000))

    file = parts(tmp_path / "roulette-14")[1]
    last = pq.read_metadata(file).row_group(pq.read_metadata(file).num_row_groups - 1).column(0)
    intact = file.read_bytes()
    for place in range(1, 20):  # zstd notices some flipped bits by itself.
        content = bytearray(intact)
        content[last.data_page_offset + last.total_compressed_size - place] ^= 1
        file.write_bytes(content)
        for some in (lazy.partitions[-1], lazy[["move_2"]]):
            with pytest.raises(ResultError, match=r"part-000001\.parquet is damaged"):
                some.compute(scheduler="sync")


def test_a_list_of_datasets_is_refused(store):
    for arguments in ([store, ["snake-kev", "snake-king"]], [[store / "snake-kev", store / "snake-king"]]):
        with pytest.raises(InputError, match="takes one dataset"):
            load(*arguments)


def test_what_run_returns_prints_as_one_line(client, tmp_path):
    line = repr(run(Roulette(8), tmp_path, count=True, client=client))
    assert line.startswith("roulette-8-count: 24 solutions in 2 classes (")
    estimate = repr(run(Roulette(8), dry_run=True))
    assert (estimate.startswith("roulette-8, estimated: solutions 24; core-hours"), "\n" in estimate) == (True, False)
