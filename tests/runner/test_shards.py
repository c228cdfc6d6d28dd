"""Job arrays, unconnected machines and short allocations."""

import shlex
import shutil
from datetime import timedelta
from types import SimpleNamespace

import pytest
from processes import TASKS, parts
from toys import Langford

from everyway import InputError, Roulette, Snake, Survey, load, run
from everyway.runner.request import seconds_in
from everyway.store.shards import Shard


def contents(folder):
    return {file: file.is_file() and file.read_bytes() for file in folder.rglob("*")}


@pytest.mark.parametrize(("tasks", "shards"), [(1, 3), (4, 4), (100, 7), (8000, 64)])
def test_shards_share_the_tasks_evenly_and_once(tasks, shards):
    header = SimpleNamespace(tasks=tasks, plan="c0ffee")
    shares = [Shard(number, shards).tasks(header) for number in range(1, shards + 1)]
    assert sorted(task for share in shares for task in share) == list(range(tasks))
    assert max(map(len, shares)) - min(map(len, shares)) <= 1


def test_shards_that_start_together_repeat_nothing_and_the_last_completes(hand, undisturbed):
    drivers = [hand.driver("--shard", f"{number}/3") for number in (1, 2, 3)]
    hand.writers(3)
    hand.let_through(TASKS)  # A task that was repeated would wait for ever.
    summaries = [driver.summary() for driver in drivers]
    assert undisturbed in [summary["digest"] for summary in summaries]
    assert len(load(hand.out, "slow")) == 12**3


def test_a_shard_says_whether_the_job_is_complete_and_only_then_reports(compute, command, tmp_path):
    (tmp_path / "job.toml").write_text("[[roulette]]\n[[survey]]\nbox = '2x2x3'")
    first = compute("all", "--job", "job.toml", "--shard", "2 of 2")
    assert (first.status, first.out) == (0, "Shard 2/2 is done. The job is not complete: it lacks shards 1 of 2.\n")
    assert "roulette-12 lacks shards 1 of 2" in command("status").out
    assert not list(tmp_path.rglob("REPORT.md"))
    last = compute("all", "--job", "job.toml", "--shard", "1/2")
    assert (last.status, "3,856" in last.out, "The job is now complete" in last.out) == (0, True, True)
    assert compute("all", "--job", "job.toml", "--shard", "2/2").status == 0


@pytest.fixture
def machines(client, tmp_path):
    for number, name in enumerate("abc", 1):
        summary = run(Roulette(12), tmp_path / name, tasks=7, shard=(number, 3), client=client)
        assert (summary.complete, summary.solutions) == (False, None)
    return [tmp_path / name for name in "abc"]


def test_merge_names_the_missing_shards_and_changes_no_source(machines, command, store):
    before = [contents(machine) for machine in machines]
    short = command("merge", "out", "a", "c")
    assert (short.status, "roulette-12 lacks shards 2 of 3" in short.err) == (1, True)
    whole = command("merge", "out", "b", "a", "--json")
    assert (whole.status, whole.json[0]["digest"]) == (0, run(Roulette(12), store).digest)
    assert command("verify", "out").status == 0
    assert command("merge", "a", "a", "b").status == 2
    assert before == [contents(machine) for machine in machines]


@pytest.mark.parametrize("audit", ["verify", "report"])
def test_an_audit_of_a_shard_fails_and_tells_how_far_it_has_come(machines, command, audit):
    (status,), audited = command("status", "a", "--json").json, command(audit, "a", "--json")
    assert (audited.status, audited.json[0]["solutions"]) == (1, None)
    assert audited.json[0]["nodes"] == status["nodes"] > 0
    assert audited.json[0]["solutions_so_far"] == status["solutions_so_far"] > 0
    part = parts(machines[0] / "roulette-12")[0]
    part.write_bytes(b"")
    _, out, err = command(audit, "a")
    assert (out + err).count(f"{part.name} is damaged") == 1


def test_merge_checks_every_part(machines, command, tmp_path):
    shutil.copytree(machines[1], tmp_path / "spare")
    part = parts(machines[1] / "roulette-12")[0]
    part.write_bytes(part.read_bytes()[:50] + b"?" + part.read_bytes()[51:])
    damaged = command("merge", "out", "a", "b", "c")
    assert (damaged.status, f"{part} is damaged" in damaged.err, "lacks shards 2 of 3" in damaged.err) == (
        1,
        True,
        True,
    )
    assert command("merge", "out", "b", "spare").status == 0


@pytest.mark.parametrize(
    ("puzzle", "options", "says"), [(Roulette(12), {"tasks": 6}, "tasks 7 against 6"), (Roulette(10), {}, "puzzle")]
)
def test_merge_refuses_different_plans_by_name(machines, command, client, tmp_path, puzzle, options, says):
    run(puzzle, tmp_path / "d", name="roulette-12", client=client, **options)
    refused = command("merge", "out", "a", "d")
    assert (refused.status, says in refused.err, "d/roulette-12" in refused.err) == (2, True, True)
    assert not (tmp_path / "out").exists()


def test_a_time_limit_keeps_what_is_finished(hand, compute, undisturbed):
    for ticket in range(3):
        (hand.gate / f"ticket-{ticket}").touch()
    stopped = compute(*hand.job, "--out", hand.out, "--time-limit", "3s")
    assert (stopped.status, stopped.json[0]["solutions"], stopped.json[0]["tasks_done"]) == (3, None, 3)
    assert "Stopped for the time limit" in stopped.err
    hand.open_gate()
    resumed = compute(*hand.job, "--out", hand.out, "--time-limit", "1h")
    assert (resumed.status, resumed.json[0]["digest"]) == (0, undisturbed)


def test_a_time_limit_ends_the_wait_for_a_scheduler(command, tmp_path):
    assert command("all", "--scheduler-file", "never.json", "--time-limit", "0.5s").status == 3
    assert not run(Roulette(12), tmp_path, scheduler_file="never.json", time_limit=0.1).complete


@pytest.mark.parametrize(
    "typed",
    [
        "90m",
        "90 Min",
        "1.5h",
        "1h30m",
        "1 hour 30 minutes",
        "01:30:00",
        "0-1:30:00",
        "5400s",
        5400,
        timedelta(minutes=90),
    ],
)
def test_a_time_as_people_type_it(typed):
    assert seconds_in(typed) == 5400


@pytest.mark.parametrize(
    "typed", ["90", "1:30", "1h30", "1,5h", "-5m", "0s", "", "1h 1h", "2ms", "soon", 0, float("nan")]
)
def test_a_time_that_could_be_misread_is_refused(typed):
    with pytest.raises(InputError, match="with its unit"):
        seconds_in(typed)


@pytest.mark.parametrize(
    ("puzzle", "options"),
    [
        (Roulette(12, cut=5), {"count": True, "name": "my ring; $HOME"}),
        (Roulette(12, (1, 2)), {}),
        (Roulette(14, "? 0 ? 5", sample=9, seed=0), {}),
        (Roulette(12, fixed_by="IQ"), {}),
        (Snake("?T" * 5, "2x2x3"), {"classes": True, "depth": 2}),
        (Snake("TT", "2x2"), {"name": "-tiny"}),
        (Survey("2x2x3"), {}),
        (Langford(4), {}),
    ],
)
def test_status_prints_the_command_that_resumes(puzzle, options, client, tmp_path, command, compute):
    done = run(puzzle, tmp_path / "my store", client=client, **options)
    parts(done.path)[0].unlink()
    resume = command("status", "my store", "--json").json[0]["resume"]
    assert f"\n  {resume}\n" in command("status", "my store").out
    (again,) = compute(*shlex.split(resume)[1:], "--json", "--resume").json
    assert (again["path"], again["solutions"], again["tasks_reused"]) == (done.path, done.solutions, done.tasks - 1)


def test_missing_shards_are_given_in_ranges(command):
    done = command("roulette", "--ring", 14, "--start", 1, "--tasks", 500, "--shard", "7/500")
    for text in (done.out, command("status").out):
        assert "lacks shards 1 to 6, 8 to 500 of 500" in text, text
