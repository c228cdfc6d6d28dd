"""A long run says what is true while it runs, and resuming one costs little."""

import os
import re
import shlex
import time

import pytest
from distributed import Client
from processes import wait_for

from everyway import Roulette, run
from everyway.cli import resuming
from everyway.cluster import dispatch, reaching
from everyway.cluster.preflight import Needs
from everyway.cluster.reaching import OutOfTime
from everyway.core.text import progress
from everyway.runner import completing, task
from everyway.store import markers
from everyway.store.layout import Store


def test_without_workers_the_log_and_status_say_so_and_give_no_time(hand, command, undisturbed):
    def status(workers):
        (line,) = command("status", hand.out, "--json").json
        return line["workers"] == workers and line

    hand.scheduler()
    worker, driver = hand.worker(), hand.driver("--scheduler-file", hand.file)
    hand.writers()
    line = wait_for(lambda: status(1))
    assert (line["state"], line["seconds_left"], line["idle_seconds"], line["resume"]) == ("running", None, None, None)
    hand.let_through(3)
    worker.signal_group()
    line = wait_for(lambda: status(0))
    assert (line["state"], line["clock_seconds_left"], line["idle_seconds"] >= 0) == ("running", None, True)
    table = command("status", hand.out).out
    assert re.search(r"waiting for workers since \d\d:", table)
    assert not re.search("left|resume|running", table)
    hand.worker()
    wait_for(lambda: status(1))
    hand.open_gate()
    assert driver.summary()["digest"] == undisturbed
    news = re.findall(r"\d\d (\d worker.*)", driver.err)
    assert news[-2:] == ["1 worker left; waiting for workers.", "1 worker joined; there is now 1."]


def test_the_log_follows_the_recent_pace_and_has_one_line_for_many_workers(monkeypatch, capsys):
    now, crew = [1000.0], progress.Crew(0, 1000.0)
    monkeypatch.setattr(progress, "time", type("Clock", (), {"time": lambda: now[0]}))

    def last_line(update, seconds, done):
        now[0] += seconds
        update(done)
        return capsys.readouterr().err.splitlines()[-1]

    crew.become(frozenset("abc"))
    assert capsys.readouterr().err.endswith(" 3 workers joined; there are now 3.\n")
    with progress.progress("job", 1000, crew=crew) as update:
        assert last_line(update, 100, 100).endswith("about 0:15:00 left")
        crew.become(frozenset())
        assert "waiting for workers since" in last_line(update, 9000, 100)
        crew.become(frozenset("d"))
        assert last_line(update, 20, 100).endswith("not known yet")
        assert last_line(update, 80, 200).endswith("about 0:13:20 left")
        lines = [last_line(update, 100, done) for done in range(201, 211)]
    assert lines[-1].endswith("about 21:56:40 left")


def test_a_dataset_that_waits_its_turn_is_called_queued(command, tmp_path):
    run(Roulette(8), tmp_path / "out", shard="1/2")
    with markers.Markers() as placed:
        placed.place(Store.at("out").dataset("roulette-8"), queued=True)
        assert (" queued " in command("status", "out").out, "resume" in command("status", "out").out) == (True, False)
        assert command("status", "out", "--json").json[0]["state"] == "running"


def test_the_resume_command_is_what_the_user_would_type(command, tmp_path, monkeypatch):
    (tmp_path / "my job.toml").write_text("[[roulette]]\nring = [4, 6]")
    typed = ["--job", tmp_path / "my job.toml", "--scheduler-file", tmp_path / "s.json", "--time-limit", "0.1s"]
    assert command("all", *typed).status == 3
    resume = shlex.join(map(str, ["everyway", "all", *typed, "--out", tmp_path / "results" / "latest"]))
    assert f"To resume roulette-4, roulette-6:\n  {resume}\n" in command("status").out
    monkeypatch.setattr(resuming, "sys", type("Windows", (), {"platform": "win32"}))
    assert f'--job "{tmp_path}/my job.toml" --scheduler-file {tmp_path}/s.json' in command("status").out


def test_what_is_missing_is_computed_before_any_older_part_is_read(monkeypatch, command):
    job, batches = ["roulette", "--ring", 12, "--start", 1, "--tasks", 30, "--json"], []
    command(*job, "--shard", "1/2")

    def out_of_time(*_):
        raise OutOfTime

    def noted(opened, listed, check=task.check):
        batches.append(len(listed))
        return check(opened, listed)

    monkeypatch.setattr(task, "check", out_of_time)
    short = command(*job)
    assert (short.json[0]["tasks_done"], short.json[0]["complete"]) == (30, False)
    assert "the time limit was too short for the last check" in short.err
    monkeypatch.setattr(task, "check", noted)
    monkeypatch.setattr(completing, "BATCH_PARTS", 12)
    assert (command(*job).json[0]["complete"], batches) == (True, [12, 12, 6])


def test_a_worker_does_not_wait_for_the_marker_of_a_driver_that_has_stopped(hand):
    """That would look like a slow NFS, and hold the worker for a minute."""
    hand.scheduler()
    worker = hand.worker()
    hand.open_gate()
    with Client(hand.address, set_as_default=False) as client:
        needs = Needs(Store.at(hand.folder), "staging/driver-gone")
        with pytest.raises(OutOfTime):
            list(dispatch.dispatch(reaching.Cluster(client=client, time_limit=2), {0: int}, needs, "a", 9))
        assert client.submit(time.time).result(timeout=30)
    assert worker.poll() is None


def test_a_task_does_not_carry_the_file_of_snakes_and_the_scheduler_keeps_no_events(
    compute, client, tmp_path, monkeypatch
):
    sizes, before = [], client.get_events().keys()

    def pack(*given, honest=dispatch.pack):
        sizes.append(len((pickled := honest(*given)).content))
        return pickled

    monkeypatch.setattr(dispatch, "pack", pack)
    (tmp_path / "snakes.txt").write_text("\n" * 20_000 + "TTTTTT\n" * 800)
    assert compute("snake", "--each", "snakes.txt", "--json").json[0]["snakes"] == 800
    assert max(sizes) < 3000
    assert not [
        events
        for topic, events in client.get_events().items()
        if topic.startswith("everyway") and topic not in before and events
    ]


def test_the_limit_on_open_files_is_raised_or_named(python):
    python(
        "import pytest, resource, everyway\n"
        "from everyway.cluster.starting import allow_open_files\n"
        "resource.setrlimit(resource.RLIMIT_NOFILE, (256, 1000))\n"
        "allow_open_files(24)\n"
        "assert resource.getrlimit(resource.RLIMIT_NOFILE) == (1000, 1000)\n"
        "with pytest.raises(everyway.InputError, match='open files.*allows a process 1000'):\n"
        "    everyway.run(everyway.Roulette(8), 'out', workers=100)\n"
    )


def test_another_machines_driver_counts_until_its_marker_is_stale(store):
    dataset = Store.at(store).dataset("roulette-12")
    dataset.touch(marker := f"staging/driver-{'0' * 32}-1-another-machine")
    markers.sweep(dataset)
    assert [driver.name for driver in markers.drivers(dataset)] == ["process 1 on another-machine"]
    os.utime(f"{dataset}/{marker}", (0, time.time() - markers.STALE_SECONDS))
    markers.sweep(dataset)
    assert (markers.drivers(dataset), dataset.has(marker)) == ([], False)


def test_each_run_of_a_job_of_many_datasets_gains_ground(command, client, tmp_path, monkeypatch):
    """Time is up once two datasets have been computed."""
    monkeypatch.setattr("everyway.runner.job.AHEAD", 2)
    (tmp_path / "job.toml").write_text(f"[[roulette]]\nring = 12\nsample = 1\ntasks = 1\nseed = {list(range(7))}")

    def is_late(self):
        self.ran_out = len(list(tmp_path.glob("out/*/*/part-*"))) >= allowed
        return self.ran_out

    monkeypatch.setattr(reaching.Cluster, "is_late", is_late)
    monkeypatch.setattr(reaching.Cluster, "client_for", lambda self, *_: self.seconds_left() and client)
    for allowed, begun in ((2, 4), (4, 7), (99, 7)):
        done = command("all", "--job", "job.toml", "--out", "out", "--time-limit", "1h")
        assert (done.status, len(list(tmp_path.glob("out/*/manifest.json")))) == (3 * (allowed < 99), begun)
        assert command("status", "out").status == (allowed < 99)
