"""Each fault must end with the digest of an undisturbed run, at once or after a rerun of what is unfinished."""

import json
import resource
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import dask
import psutil
import pytest
from processes import parts, rows_of, wait_for
from queens import Queens

from everyway import ResultError, Roulette, datasets, load, run, solve
from everyway.runner import task
from everyway.store import markers
from everyway.store.layout import Store
from everyway.store.manifest import Plan


def writer_among(processes):
    """A process that has a part half written."""
    for process in processes:
        with suppress(psutil.Error):
            if any(file.path.endswith(".tmp") for file in process.open_files()):
                return process
    return None


def assert_resumes(hand, undisturbed, *options):
    with pytest.raises(ResultError, match="incomplete"):
        load(hand.out, "slow")
    before = {part: part.stat().st_ino for part in hand.parts()}
    summary = hand.driver(*options).summary()
    assert summary["digest"] == undisturbed
    assert 0 < len(before) <= summary["tasks_reused"] < summary["tasks"]
    assert all(part.stat().st_ino == inode for part, inode in before.items())
    assert not list((hand.out / "slow" / "staging").iterdir())


def test_workers_killed_in_mid_write_again_and_again(hand, undisturbed):
    driver = hand.driver("--workers", 2)
    for finished in range(1, 19, 3):
        hand.wait_for_parts(finished)
        wait_for(lambda: writer_among(psutil.Process(driver.pid).children(recursive=True))).kill()
    assert driver.summary()["digest"] == undisturbed


def test_all_workers_killed_and_another_joins_later(hand, undisturbed):
    hand.scheduler()
    driver = hand.driver("--scheduler-file", hand.file)
    wait_for(lambda: "no workers; waiting" in driver.err)
    workers = [hand.worker(), hand.worker()]
    hand.wait_for_parts(20)
    for worker in workers:
        worker.signal_group()
    wait_for(lambda: driver.err.count("no workers; waiting") == 2)
    assert datasets(hand.out).state[0] == "running"
    hand.worker()
    assert driver.summary()["digest"] == undisturbed


def test_a_dataset_that_awaits_its_turn_counts_as_running(hand):
    driver = hand.driver("--scheduler-file", "never.json", job=["all"])
    wait_for(lambda: "Waiting up to" in driver.err)
    assert set(datasets(hand.out).state) == {"running"}
    driver.terminate()
    driver.failure()
    assert set(datasets(hand.out).state) == {"stopped"}


def test_the_scheduler_killed(hand, undisturbed):
    scheduler, worker = hand.scheduler(), hand.worker()
    driver = hand.driver("--scheduler", hand.address)
    hand.wait_for_parts(3)
    scheduler.signal_group()
    assert "scheduler was lost" in driver.failure()
    worker.signal_group()
    assert_resumes(hand, undisturbed)


def test_the_driver_killed_and_resumed_with_more_workers(hand, undisturbed):
    driver = hand.driver("--workers", 1)
    hand.wait_for_parts(3)
    children = psutil.Process(driver.pid).children(recursive=True)
    driver.kill()
    driver.wait()
    wait_for(lambda: all(not child.is_running() or child.status() == psutil.STATUS_ZOMBIE for child in children))
    status = datasets(hand.out).iloc[0]
    assert (status.state, status.tasks_done) == ("stopped", len(hand.parts()))
    assert_resumes(hand, undisturbed, "--workers", 3)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_or_a_batch_system_stops_the_whole_job(hand, undisturbed, number):
    driver = hand.driver("--workers", 2)
    hand.wait_for_parts(3)
    driver.signal_group(number)
    assert "run the same command again to resume" in driver.failure()
    assert "Warning" not in driver.err
    assert_resumes(hand, undisturbed)


def test_two_drivers_on_one_output(hand, undisturbed, command):
    drivers = [hand.driver("--workers", 1), hand.driver("--workers", 2)]
    assert [driver.summary()["digest"] for driver in drivers] == [undisturbed] * 2
    assert command("report", hand.out, "--json", "--workers", 1).json[0]["digest"] == undisturbed


def test_a_task_that_runs_twice_at_once(store, monkeypatch):
    dataset, together = Store.at(store).dataset("roulette-12"), threading.Barrier(2)
    plan, batches = Plan.read(dataset), task._batches

    def in_step(*arguments):
        for batch in batches(*arguments):
            together.wait(60)
            yield batch

    monkeypatch.setattr(task, "_batches", in_step)
    parts(store / "roulette-12")[1].unlink()
    with markers.marked(dataset) as marker, ThreadPoolExecutor(2) as pool:
        first, second = pool.map(
            lambda _: task.compute(dataset, marker, Roulette(12), plan.header, 1, plan.of(1)), "ab"
        )
    assert first == second
    assert rows_of(load(store, "roulette-12")) == rows_of(solve(Roulette(12)))


def test_a_task_gives_up_when_its_driver_has_stopped(store, monkeypatch):
    monkeypatch.setattr(task, "LOOK_SECONDS", 0)
    dataset, lost = Store.at(store).dataset("roulette-12"), parts(store / "roulette-12")[1]
    lost.unlink()
    plan = Plan.read(dataset)
    with pytest.raises(ResultError, match="stopped"):
        task.compute(dataset, "staging/driver-gone", Roulette(12), plan.header, 1, plan.of(1))
    assert not lost.exists()
    assert not list((store / "roulette-12" / "staging").iterdir())


def test_a_full_disk(hand, undisturbed):
    """A limit on file size fails writes as a full disk does, and needs no privileges."""
    hand.scheduler()
    worker = hand.worker()
    driver = hand.driver("--scheduler", hand.address)
    hand.wait_for_parts(3)
    resource.prlimit(worker.pid, resource.RLIMIT_FSIZE, (100_000, 100_000))
    message = driver.failure()
    assert "cannot write to" in message
    assert "Finished parts are kept" in message
    worker.signal_group()
    assert_resumes(hand, undisturbed)


def test_a_task_that_always_fails(client, tmp_path):
    with pytest.raises(ResultError, match=r"(?s)1 of 8 tasks failed.*prefix \[3\]: ZeroDivisionError: on purpose"):
        run(Queens(flaw="raises"), tmp_path, depth=1, tasks=8, client=client)
    assert len(parts(tmp_path / "queens")) == 7
    assert json.loads((tmp_path / "queens" / "manifest.json").read_text())["complete"] is False


def test_a_task_that_always_kills_its_worker(tmp_path):
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        pytest.raises(ResultError, match=r"prefix \[3\]: each worker that ran it died"),
    ):
        run(Queens(4, "dies"), tmp_path, depth=1, tasks=4, workers=2)
    assert len(parts(tmp_path / "queens")) == 3
