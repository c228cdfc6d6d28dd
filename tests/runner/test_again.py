"""`--again` replaces a dataset's own files, and nothing else."""

import pytest
from processes import contents, parts

from everyway import InputError, Roulette, Snake, run
from everyway.runner import task
from everyway.store.layout import Store
from everyway.store.markers import Markers

NAME = "roulette-12"


def test_it_computes_afresh_and_leaves_all_else(store):
    for file in ("notes.txt", "solutions/.DS_Store", "plots/part-000001.parquet"):
        (store / NAME / file).parent.mkdir(exist_ok=True)
        (store / NAME / file).write_text("mine")
    before = contents(store)
    summary = run(Roulette(12), store, tasks=2, again=True)
    assert (summary.solutions, summary.tasks, summary.tasks_reused) == (3856, 2, 0)
    after = contents(store)
    changed = {str(file.relative_to(store / NAME)) for file in {*before, *after} if before.get(file) != after.get(file)}
    assert {file.split("-")[0] for file in changed} == {"manifest.json", "plan.bin", "solutions/part"}
    assert len(list((store / NAME / "solutions").glob("part-*"))) == 2


@pytest.mark.parametrize(
    ("puzzle", "options", "says"),
    [
        (Roulette(10), {}, "another puzzle"),
        (Snake.parse("kev"), {}, "another puzzle"),
        (Roulette(12), {"count": True}, "was made without"),
        (Roulette(12), {"shard": "1/2"}, "doesn't go with --shard"),
        (Roulette(12), {"depth": 1000_000}, "--depth"),
    ],
)
def test_what_is_refused_removes_nothing(store, puzzle, options, says):
    before = contents(store)
    with pytest.raises(InputError, match=says):
        run(puzzle, store, name=NAME, again=True, **options)
    assert contents(store) == before


def test_a_dry_run_removes_nothing(store):
    before = contents(store)
    assert run(Roulette(12), store, again=True, dry_run=True).solutions == 3856
    assert contents(store) == before


def test_a_folder_of_the_users_is_not_replaced(tmp_path):
    (tmp_path / NAME / "solutions").mkdir(parents=True)
    (tmp_path / NAME / "solutions" / "part-000000.parquet").write_text("mine")
    with pytest.raises(InputError, match="has files"):
        run(Roulette(12), tmp_path, again=True)
    assert list(contents(tmp_path).values()) == [b"mine"]


def test_a_dataset_that_a_driver_is_at_work_on_is_not_replaced(store):
    with Markers() as markers, pytest.raises(InputError, match="is in use by"):  # noqa: PT012
        markers.place(Store.at(store).dataset(NAME))
        run(Roulette(12), store, again=True)


def test_the_command_that_resumes_it_leaves_it_out(store, command, monkeypatch):
    def all_but_one(opened, marker, number, *more, compute=task.compute):
        return compute(opened, marker, number, *more) if number else 1 / 0

    with monkeypatch.context() as patch:
        patch.setattr(task, "compute", all_but_one)
        assert command("roulette", "--out", store, "--again").status == 1
    (line,) = (line for line in command("status", store, "--json").json if line["name"] == NAME)
    assert (line["state"], "--again" in line["resume"], len(parts(store / NAME))) == ("stopped", False, 3)


def test_another_way_to_the_same_answer_may_replace_a_dataset_but_not_continue_it(tmp_path):
    run(Roulette(10), tmp_path, name="ten", count=True, tasks=1)
    assert run(Roulette(10), tmp_path, name="ten", count=True, tasks=1).tasks_reused == 1
    with pytest.raises(InputError, match="another value of 'method'; give --again"):
        run(Roulette(10, method="signs"), tmp_path, name="ten", count=True)
    with pytest.raises(InputError, match="was made with --count"):
        run(Roulette(10), tmp_path, name="ten")
    assert "signed_share" in run(Roulette(10, method="signs"), tmp_path, name="ten", count=True, again=True).figures
