import os
import pty
import sys
from contextlib import redirect_stderr, suppress
from types import SimpleNamespace

import dask
import dask.system
import pytest
from distributed import Client, LocalCluster
from processes import FORKED_WORKERS, REPOSITORY, another_everyway, free_port, wait_for

import everyway
from everyway import ResultError, Roulette, run
from everyway.cluster import dispatch, reaching
from everyway.cluster.preflight import room_for_a_task
from everyway.core import memory
from everyway.core.own_code.packing import Packed
from everyway.core.text import progress

SMALL_JOB = ["roulette", "--json"]


def test_a_larger_job_gets_processes_and_leaves_the_environment_as_it_was(monkeypatch):
    monkeypatch.setattr(reaching, "SMALL_SECONDS", 0)
    monkeypatch.setattr(dask.system, "CPU_COUNT", 1)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    before = dict(os.environ)
    with reaching.Cluster() as local:
        assert local.client_for(1).submit(os.getpid).result() != os.getpid()
    assert dict(os.environ) == before


def test_a_local_worker_has_no_profiler_which_could_freeze_it():
    with dask.config.set({"distributed.worker.profile.enabled": True}), reaching.Cluster() as local:
        (timers,) = local.client_for(0).run(lambda dask_worker: list(dask_worker.periodic_callbacks)).values()
    assert "heartbeat" in timers
    assert "profile" not in timers


def test_a_site_may_require_encryption(command):
    with dask.config.set({"distributed.comm.require-encryption": True}):
        assert command(*SMALL_JOB).json[0]["solutions"] == 3856


def test_a_worker_that_the_scheduler_cannot_connect_to_still_counts(hand, command, undisturbed):
    hand.scheduler()
    listening, closed = (f"tcp://127.0.0.1:{free_port()}" for _ in range(2))
    addresses = ["--listen-address", listening, "--contact-address", closed, "--dashboard-address", "127.0.0.1:0"]
    hand.start([sys.executable, "-m", "dask", "worker", hand.address, "--no-nanny", "--no-dashboard", *addresses])
    hand.open_gate()
    assert command(*hand.job, "--scheduler", hand.address).json[0]["digest"] == undisturbed


def test_another_python_is_refused_before_any_bytecode_reaches_it(client, tmp_path, monkeypatch):
    monkeypatch.setattr(dispatch, "sys", SimpleNamespace(version_info=(3, 99)))
    monkeypatch.setattr(dispatch, "pack", lambda *_: Packed(b"fatal, if it were opened", {}))
    with pytest.raises(ResultError, match=r"has Python 3\.\d+, and the driver has 3\.99"):
        run(Roulette(8), tmp_path, client=client)


def test_an_unreachable_scheduler_or_missing_file_is_an_error_in_the_stated_time(command):
    with dask.config.set({"distributed.comm.timeouts.connect": "1s"}):
        unreachable = command("roulette", "--scheduler", f"tcp://127.0.0.1:{free_port()}")
        missing = command("roulette", "--scheduler-file", "nowhere.json")
    assert unreachable.status == missing.status == 1
    assert "no scheduler answered" in unreachable.err
    assert "nowhere.json didn't appear within 1 s" in missing.err


def test_an_address_that_dask_cannot_use_is_bad_input(command):
    refused = command("roulette", "--scheduler", "tpc://127.0.0.1:8786")
    assert (refused.status, "cannot use the scheduler address" in refused.err) == (2, True)


def test_local_workers_that_fail_to_start_give_one_error(command, monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("Cluster failed to start") from OSError("no port is free")

    monkeypatch.setattr("everyway.cluster.starting.SpecCluster", fail)
    assert "the cluster didn't start (no port is free)" in command("roulette", "--workers", 1).err


def test_dasks_own_configuration_gives_the_address_and_tls(hand):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(
        n_workers=1, threads_per_worker=2, security=True, processes=False, protocol="tls://", **options
    ) as secure:
        environment = {"DASK_SCHEDULER_ADDRESS": secure.scheduler_address}
        security = secure.security
        for key, text in (
            ("CA_FILE", security.tls_ca_file),
            ("CLIENT__CERT", security.tls_client_cert),
            ("CLIENT__KEY", security.tls_client_key),
        ):
            (hand.folder / key).write_text(text)
            environment[f"DASK_DISTRIBUTED__COMM__TLS__{key}"] = str(hand.folder / key)
        driver = hand.driver(job=SMALL_JOB, env=environment)
        assert driver.summary()["solutions"] == 3856
        assert "tls://127.0.0.1" in driver.err


def test_every_unfit_worker_is_named_with_its_reason(hand, command):
    """The scheduler has no everyway, and neither has one of the workers."""
    (hand.folder / "bare").mkdir()
    (hand.folder / "bare" / "everyway.py").write_text("raise ImportError('not installed')")
    hand.scheduler(env=(bare := {"PYTHONPATH": str(hand.folder / "bare")}))
    for env in (bare, another_everyway(hand.folder)):
        hand.worker(env=env)
    refused = command(*hand.job, "--out", hand.out, "--scheduler", hand.address)
    assert refused.status == 1
    assert "cannot import everyway (not installed)" in refused.err
    assert "runs other code than the driver (source" in refused.err
    assert not hand.parts()


@pytest.mark.skipif(not os.path.exists("/proc/self/cwd"), reason="needs a path that differs by process")
def test_workers_that_each_see_their_own_disk_are_all_named(compute, client, tmp_path):
    with dask.config.set({"everyway.patience": "0.3s"}):
        message = compute("roulette", "--out", "/proc/self/cwd/out").err
    assert [f"{address} on" in message for address in client.nthreads()] == [True, True]
    assert message.count("doesn't see the driver's") == 2
    assert not list(tmp_path.rglob("part-*"))


def test_a_relative_out_is_the_drivers(compute, tmp_path):
    assert compute("roulette", "--out", "here").status == 0
    assert len(everyway.load(tmp_path / "here", "roulette-12")) == 3856


def test_a_worker_without_memory_for_the_tables_is_named(client, tmp_path, monkeypatch):
    monkeypatch.setattr("everyway.puzzles.roulette.search.counting.memory_needed", lambda *_: 1 << 50)
    with pytest.raises(ResultError, match="GiB for each thread, and a task needs"):
        run(Roulette(10), tmp_path, count=True, client=client)


@pytest.mark.parametrize(
    ("line", "file"),
    [
        ("0::/slurm/job_7/step_0", "slurm/job_7/memory.max"),
        ("4:memory:/slurm/job_7/step_0", "memory/slurm/job_7/memory.limit_in_bytes"),
    ],
)
def test_memory_guards_heed_the_control_groups_above_the_process(line, file, tmp_path, monkeypatch, command):
    for name, text in (
        ("proc/self/cgroup", line),
        (f"sys/fs/cgroup/{file}", "1000000"),
        ("sys/fs/cgroup/memory.max", "max"),
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(memory, "ROOT", tmp_path)
    assert "each of 1 workers has 1.0 MB" in command("roulette", "--ring", 22, "--count", "--workers", 1).err
    for action in (
        lambda: everyway.solve(Roulette(12)),
        lambda: everyway.load(REPOSITORY / "results/reference", "roulette-12"),
    ):
        with pytest.raises(everyway.InputError, match="memory"):
            action()


def test_a_terminal_gets_a_bar_with_the_time_left(client, tmp_path, monkeypatch):
    ours, theirs = pty.openpty()
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "100")
    with open(theirs, "w") as terminal, redirect_stderr(terminal):
        run(Roulette(10), tmp_path, tasks=3, client=client)
    screen = b""
    with suppress(OSError):
        while chunk := os.read(ours, 4096):
            screen += chunk
    assert b"3/3" in screen
    assert b"about 0:00:" in screen


def test_a_log_gets_plain_lines(client, tmp_path, capfd, monkeypatch):
    monkeypatch.setattr(progress, "LINE_SECONDS", 0)
    run(Roulette(10), tmp_path, tasks=3, client=client)
    log = capfd.readouterr().err
    assert "roulette-10: 3 of 3 tasks, about 0:00:00 left" in log
    assert "\x1b" not in log


def test_a_script_without_a_main_guard_is_told_so(hand, tmp_path):
    (tmp_path / "script.py").write_text("import everyway\neveryway.run(everyway.Roulette(8), 'out', workers=1)\n")
    script = hand.start([sys.executable, "script.py"], env={})
    wait_for(lambda: "is itself a worker that is starting. Each worker imports the script" in script.err)
    assert (script.wait(), "must do so under" in script.err.rpartition("no worker is left")[2]) == (1, True), script.err


def test_an_unfit_worker_of_the_users_cluster_stays_and_gets_no_tasks(hand, undisturbed):
    """The fit one dies meanwhile, so the tasks that were meant for it alone must go to the next."""
    hand.scheduler()
    good, bad = hand.worker(), hand.worker(env=another_everyway(hand.folder))
    driver = hand.driver("--scheduler", hand.address)
    wait_for(lambda: "). It gets no tasks." in driver.err)

    def calls_of_the_unfit_one():
        with Client(hand.address, set_as_default=False) as own:
            return own.run(lambda dask_worker: (os.getpid(), dask_worker.state.executed_count))

    (before,) = (calls for calls in calls_of_the_unfit_one().values() if calls[0] == bad.pid)
    hand.let_through(2)
    good.signal_group()
    hand.open_gate()
    hand.worker()
    assert (driver.summary()["digest"], before in calls_of_the_unfit_one().values()) == (undisturbed, True)
    assert bad.err.count("can't take part in the run: it runs other code") == 1


@pytest.mark.parametrize(("limit", "threads", "room"), [(1000, 1, 600), (1000, 2, 300), (300, 1, 1)])
def test_a_tasks_room_is_what_dask_allows_less_the_process(limit, threads, room):
    assert room_for_a_task(limit << 20, threads) == pytest.approx(room << 20, abs=1)


def test_a_machine_gets_no_more_workers_than_its_memory_holds(monkeypatch):
    monkeypatch.setattr(dask.system, "CPU_COUNT", 16)
    monkeypatch.setattr(memory, "limit", lambda: 2 << 30)
    assert (reaching.how_many(None), reaching.how_many(8)) == (4, 8)


def test_a_sites_settings_do_not_stop_a_local_run(command, tmp_path):
    settings = {
        "temporary-directory": str(tmp_path / "not" / "yet"),
        "distributed.worker.lifetime.duration": "0.01s",
        "distributed.scheduler.idle-timeout": "0.01s",
        "distributed.worker.memory.pause": 0.001,
    }
    with dask.config.set(settings | FORKED_WORKERS):
        done = command(*SMALL_JOB, "--workers", 1, "--time-limit", "60s")
    assert done.status == 0, done.err
