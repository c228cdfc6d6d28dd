"""Each fault must end with the digest of an undisturbed run, at once or after a rerun of what is unfinished."""

import json
import os
import resource
import signal
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import dask
import psutil
import pytest
from processes import FORKED_WORKERS, parts, wait_for
from queens import Queens
from toys import Gated

from everyway import ResultError, datasets, load, run
from everyway.runner import task
from everyway.store.layout import Store
from everyway.store.manifest import Plan
from everyway.store.markers import Markers
from everyway.store.opened import Opened


@pytest.fixture
def assert_resumes(hand, undisturbed, compute):
    def check(done):
        with pytest.raises(ResultError, match="incomplete"):
            load(hand.out, "slow")
        before = {part: part.stat().st_ino for part in hand.parts()}
        hand.open_gate()
        (summary,) = compute(*hand.job, "--out", hand.out).json
        assert (summary["digest"], summary["tasks_reused"], len(before)) == (undisturbed, done, done)
        assert all(part.stat().st_ino == inode for part, inode in before.items())
        assert not list((hand.out / "slow" / "staging").iterdir())

    return check


def test_workers_killed_in_mid_write_again_and_again(hand, undisturbed):
    """Dask is told not to wait for a lost worker, as if restarting one took very long."""
    driver = hand.driver("--workers", 1, env={"DASK_DISTRIBUTED__DEPLOY__LOST_WORKER_TIMEOUT": "0.01s"})
    for _ in range(2):
        (writer,) = hand.writers()
        (hand.gate / f"waiting-{writer}").unlink()
        os.kill(writer, signal.SIGKILL)
        hand.let_through(1)
    hand.open_gate()
    assert driver.summary()["digest"] == undisturbed


def test_all_workers_killed_and_another_joins_later(hand, undisturbed):
    hand.scheduler()
    driver = hand.driver("--scheduler-file", hand.file)
    wait_for(lambda: "no workers; waiting" in driver.err)
    worker = hand.worker()
    hand.let_through(3)
    worker.signal_group()
    worker.wait()
    assert datasets(hand.out).state[0] == "running"
    hand.open_gate()
    hand.worker()
    assert driver.summary()["digest"] == undisturbed


def test_datasets_that_await_their_turn_count_as_running_and_share_one_thread(hand):
    (hand.folder / "job.toml").write_text("".join(f"[[roulette]]\nring = 4\nname = 'r{n}'\n" for n in range(40)))
    driver = hand.driver("--scheduler-file", "never.json", job=["all", "--job", "job.toml"])
    wait_for(lambda: "Waiting up to" in driver.err)
    assert set(datasets(hand.out).state) == {"running"}
    assert psutil.Process(driver.pid).num_threads() < 20
    os.kill(driver.pid, signal.SIGTERM)
    driver.failure()
    assert set(datasets(hand.out).state) == {"stopped"}


def test_the_scheduler_killed(hand, assert_resumes):
    scheduler, worker = hand.scheduler(), hand.worker()
    driver = hand.driver("--scheduler", hand.address)
    hand.let_through(3)
    scheduler.signal_group()
    assert "scheduler was lost" in driver.failure()
    worker.signal_group()
    assert_resumes(3)


def test_the_driver_killed_and_resumed_with_more_workers(hand, assert_resumes):
    driver = hand.driver("--workers", 1)
    hand.let_through(3)
    children = psutil.Process(driver.pid).children(recursive=True)
    os.kill(driver.pid, signal.SIGKILL)
    driver.wait()
    wait_for(lambda: all(not child.is_running() or child.status() == psutil.STATUS_ZOMBIE for child in children))
    status = datasets(hand.out).iloc[0]
    assert (status.state, status.tasks_done) == ("stopped", 3)
    assert_resumes(3)


@pytest.mark.parametrize(
    ("number", "options"), [(signal.SIGINT, ["--workers", 1]), (signal.SIGTERM, []), (signal.SIGHUP, ["--workers", 1])]
)
def test_ctrl_c_a_batch_system_or_a_hang_up_stops_the_whole_job(hand, assert_resumes, number, options, request):
    request.addfinalizer(partial(signal.signal, signal.SIGHUP, signal.signal(signal.SIGHUP, signal.SIG_DFL)))  # nohup
    driver = hand.driver(*options, env={} if number == signal.SIGHUP else None)  # with a resource tracker of its own
    hand.let_through(3)
    driver.signal_group(number)
    assert "run the same command again to resume" in driver.failure()
    assert "Warning" not in driver.err
    assert_resumes(3)


def test_two_drivers_on_one_output(hand, undisturbed, command):
    drivers = [hand.driver(), hand.driver()]
    hand.writers(2)  # So each is in the middle of task 0.
    hand.open_gate()
    assert [driver.summary()["digest"] for driver in drivers] == [undisturbed] * 2
    assert command("verify", hand.out, "--json").json[0]["digest"] == undisturbed


def test_a_task_that_runs_twice_at_once(hand, client):
    hand.open_gate()
    run(puzzle := Gated(str(hand.gate)), hand.out, client=client)
    (hand.gate / "open").unlink()
    hand.parts()[1].unlink()
    dataset = Store.at(hand.out).dataset("slow")
    plan = Plan.read(dataset)
    with Markers() as markers, ThreadPoolExecutor(2) as pool:
        arguments = Opened(dataset, puzzle=puzzle), markers.place(dataset), 1, plan.of(1)
        attempts = [pool.submit(task.compute, *arguments) for _ in range(2)]
        wait_for(lambda: len(list(hand.out.rglob("*.tmp"))) == 2)
        hand.open_gate()
    assert attempts[0].result().receipt == attempts[1].result().receipt
    assert len(load(hand.out, "slow").drop_duplicates()) == 12**3


def test_a_task_gives_up_when_its_driver_has_stopped(store, monkeypatch):
    monkeypatch.setattr(task, "LOOK_SECONDS", 0)
    dataset, lost = Store.at(store).dataset("roulette-12"), parts(store / "roulette-12")[1]
    lost.unlink()
    plan = Plan.read(dataset)
    with pytest.raises(ResultError, match="stopped"):
        task.compute(Opened(dataset), "staging/driver-gone", 1, plan.of(1))
    assert not lost.exists()
    assert not list((store / "roulette-12" / "staging").iterdir())


def test_a_full_disk(hand, assert_resumes):
    """A limit on file size fails writes as a full disk does, and needs no privileges."""
    hand.scheduler()
    worker = hand.worker()
    driver = hand.driver("--scheduler", hand.address)
    hand.let_through(3)
    resource.prlimit(worker.pid, resource.RLIMIT_FSIZE, (500, 500))
    hand.open_gate()
    message = driver.failure()
    assert "cannot write to" in message
    assert "Finished parts are kept" in message
    worker.signal_group()
    assert_resumes(3)


def test_a_task_that_always_fails(client, tmp_path):
    with pytest.raises(ResultError, match=r"(?s)1 of 8 tasks failed.*prefix \[3\]: ZeroDivisionError: on purpose"):
        run(Queens(flaw="raises"), tmp_path, depth=1, tasks=8, client=client)
    assert len(parts(tmp_path / "queens")) == 7
    assert json.loads((tmp_path / "queens" / "manifest.json").read_text())["complete"] is False


def test_a_task_that_always_kills_its_worker(tmp_path):
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0, **FORKED_WORKERS}),
        pytest.raises(ResultError, match=r"prefix \[3\]: each worker that ran it died"),
    ):
        run(Queens(4, "dies"), tmp_path, depth=1, tasks=4, workers=2)
    assert len(parts(tmp_path / "queens")) == 3
