"""`--again` replaces a dataset's own files, and nothing else."""

import re
import shlex

import pytest
from processes import contents, parts

from everyway import InputError, Roulette, Snake, run
from everyway.cluster.identity import IDENTITY
from everyway.runner import task
from everyway.runner.request import Job, Request
from everyway.runner.resume_or_redo import prepare
from everyway.store.layout import Store
from everyway.store.markers import Markers
from everyway.store.shards import Shard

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


JOB = "[[roulette]]\nring = [8, 10, 12, 14]\ntasks = 2\n"


@pytest.fixture
def upgraded(command, other_build, tmp_path):
    """Another build completed ring 8, and did half of rings 10 and 12 and none of ring 14."""
    (tmp_path / "job.toml").write_text(JOB)
    with other_build():
        command("all", "--job", "job.toml", "--out", "out", "--shard", "1/2")
        command("roulette", "--ring", 8, "--out", "out")
    parts("out/roulette-14")[0].unlink()
    return ["all", "--job", "job.toml", "--out", "out", "--json"]


@pytest.mark.parametrize("options", [[], ["--time-limit", "1h"]])
def test_a_job_lists_all_that_it_refuses_and_redoes_only_those(upgraded, command, tmp_path, options, monkeypatch):
    monkeypatch.setattr("everyway.runner.job.AHEAD", 1)
    monkeypatch.setattr("everyway.runner.job._undone_first", lambda requests, _: requests[1:] + requests[:1])
    before, refused = contents(tmp_path), command(*upgraded, *options)
    named = set(re.findall(r"roulette-(\d+)", refused.err))
    assert (refused.status, named, refused.err.count("loses 1 finished task (")) == (2, {"10", "12"}, 2), refused.err
    assert contents(tmp_path) == before
    assert [line["tasks_reused"] for line in command(*upgraded, "--again").json] == [2, 0, 0, 0]
    assert [line["tasks_reused"] for line in command(*upgraded, "--again").json] == [2] * 4


def test_a_job_redoes_what_differs_and_lists_that_too(upgraded, command, other_build, tmp_path):
    (tmp_path / "job.toml").write_text(JOB + "[[roulette]]\nstart = '1'\ntasks = 2")
    with other_build(wrong=True):
        command("roulette", "--start", 1, "--tasks", 2, "--out", "out")
    command("verify", "out", "roulette-12-start-1", "--recompute", 1, "--record")
    assert re.search("roulette-12-start-1 differs: .* loses 2 finished tasks", command(*upgraded).err)
    done = command(*upgraded, "--again")
    assert (done.status, [line["tasks_reused"] for line in done.json]) == (0, [2, 0, 0, 0, 0])


def test_the_command_that_status_prints_works(upgraded, command):
    lines = command("status", "out", "--json").json
    assert [(line["resume"], bool(line["refusal"])) for line in lines] == [(None, refused) for refused in (0, 1, 1, 0)]
    printed = command("status", "out").out
    assert "To compute afresh roulette-10, roulette-12, and resume roulette-14:" in printed, printed
    assert command(*shlex.split(printed.splitlines()[-1])[1:]).status == 0


def test_a_job_is_offered_only_options_that_it_takes(upgraded, command):
    refusal, taken = command(*upgraded).err, command("all", "--help").out
    assert [option for option in re.findall("--[a-z]+", refusal) if option not in taken] == [], refusal


def test_a_shard_is_told_only_what_it_can_do(upgraded, command):
    refused = command(*upgraded, "--shard", "2/2")
    assert (refused.status, "--again" in refused.err, "folder away" in refused.err) == (2, False, True), refused.err


@pytest.mark.parametrize("options", [["--shard", "2/2"], ["--tasks", 3], ["--depth", 1]])
def test_a_dataset_without_parts_is_planned_again(upgraded, command, options):
    done = command("roulette", "--ring", 14, "--out", "out", "--json", *options)
    assert (done.status, done.json[0]["provenance"]["builds"]) == (0, [IDENTITY["source"]]), done.err


def test_but_not_under_a_driver_that_is_about_to_add_some(upgraded, command):
    with Markers() as markers:
        markers.place(Store.at("out").dataset("roulette-14"))
        assert "build 0ther began" in command("roulette", "--ring", 14, "--out", "out").err


def test_of_two_drivers_that_plan_it_again_the_second_removes_nothing(upgraded, command, tmp_path):
    request = Request(Roulette(14))
    (late,) = prepare(Job([request], Store.at("out"), Shard(2, 2)))
    command("roulette", "--ring", 14, "--out", "out")
    before = contents(tmp_path)
    with Markers() as markers:
        begun = late.begin(markers)
    assert (begun.complete, contents(tmp_path)) == (True, before)


@pytest.mark.parametrize(("again", "says"), [([], "command again to"), (["--again"], "again, but without --again, to")])
def test_a_stop_says_how_this_very_command_is_resumed(command, again, says):
    assert says in command("roulette", "--time-limit", "0.001s", *again).err
