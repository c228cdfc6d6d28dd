import os
import pty
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import dask
import psutil
import pytest
from distributed import Client, LocalCluster
from processes import EVERYWAY, free_port, wait_for

import everyway
from everyway import Roulette, run
from everyway.runner import progress

SMALL_JOB = ["roulette", "--json"]


def test_the_local_cluster_listens_on_loopback_only(hand):
    driver = hand.driver("--workers", 2)
    hand.wait_for_parts(1)
    family = [psutil.Process(driver.pid), *psutil.Process(driver.pid).children(recursive=True)]
    hosts = [link.laddr.ip for process in family for link in process.net_connections() if link.status == "LISTEN"]
    assert len(hosts) >= 6
    assert set(hosts) == {"127.0.0.1"}


def test_an_unreachable_scheduler_or_missing_file_is_an_error_in_the_stated_time(command):
    with dask.config.set({"distributed.comm.timeouts.connect": "1s"}):
        unreachable = command("roulette", "--scheduler", f"tcp://127.0.0.1:{free_port()}")
        missing = command("roulette", "--scheduler-file", "nowhere.json")
    assert unreachable.status == missing.status == 1
    assert "no scheduler answered" in unreachable.err
    assert "nowhere.json didn't appear within 1 s" in missing.err


def test_dasks_own_configuration_gives_the_address_and_tls(hand):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=1, threads_per_worker=2, security=True, **options) as cluster:
        environment = {"DASK_SCHEDULER_ADDRESS": cluster.scheduler_address}
        security = cluster.security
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


def test_a_late_worker_with_other_code_is_named(hand):
    copy = shutil.copytree(Path(everyway.__file__).parent, hand.folder / "other" / "everyway")
    with (copy / "errors.py").open("a") as source:
        source.write("# changed\n")
    hand.scheduler()
    driver = hand.driver("--scheduler", hand.address)
    wait_for(lambda: "no workers; waiting" in driver.err)
    hand.worker(env={"PYTHONPATH": str(copy.parent)})
    assert "runs other code than the driver (source" in driver.failure()
    assert not hand.parts()


def test_neither_scheduler_nor_worker_needs_everyway_to_say_that_it_lacks_it(hand):
    (hand.folder / "bare").mkdir()
    (hand.folder / "bare" / "everyway.py").write_text("raise ImportError('not installed')")
    hand.scheduler(env={"PYTHONPATH": str(hand.folder / "bare")})
    hand.worker(env={"PYTHONPATH": str(hand.folder / "bare")})
    assert "cannot import everyway (not installed)" in hand.driver("--scheduler", hand.address).failure()


@pytest.mark.skipif(not os.path.exists("/proc/self/cwd"), reason="needs a path that differs by process")
def test_workers_that_each_see_their_own_disk_are_all_named(hand):
    hand.scheduler()
    for node in ("a", "b"):
        (hand.folder / node / "out" / "slow").mkdir(parents=True)
        hand.worker(cwd=hand.folder / node)
    hand.out = Path("/proc/self/cwd/out")
    message = hand.driver("--scheduler", hand.address).failure()
    with Client(hand.address, set_as_default=False) as client:
        assert [f"{address} on" in message for address in client.nthreads()] == [True, True]
    assert message.count("doesn't see the driver's") == 2
    assert not list(hand.folder.rglob("part-*"))


def test_a_relative_out_is_the_drivers(compute, tmp_path):
    assert compute("roulette", "--out", "here").status == 0
    assert len(everyway.load(tmp_path / "here", "roulette-12")) == 3856


def test_a_worker_without_memory_for_the_tables_is_named(hand):
    hand.scheduler()
    hand.worker("--memory-limit", "600MB")
    job = ["roulette", "--ring", 30, "--count", "--depth", 1]
    assert "GiB for each thread, and a task needs" in hand.driver("--scheduler", hand.address, job=job).failure()


def test_a_terminal_gets_a_bar_with_the_time_left(tmp_path):
    ours, theirs = pty.openpty()
    job = ["roulette", "--ring", "20", "--count", "--tasks", "40", "--out", tmp_path]
    with subprocess.Popen(
        [*EVERYWAY, *job], stderr=theirs, env={**os.environ, "TERM": "xterm", "COLUMNS": "100"}
    ) as driver:
        os.close(theirs)
        screen = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                screen += chunk
    assert driver.returncode == 0
    assert b"/40" in screen
    assert b"about 0:00:" in screen


def test_a_log_gets_plain_lines(client, tmp_path, capfd, monkeypatch):
    monkeypatch.setattr(progress, "LINE_SECONDS", 0)
    run(Roulette(10), tmp_path, tasks=3, client=client)
    log = capfd.readouterr().err
    assert "roulette-10: 3 of 3 tasks, about 0:00:00 left" in log
    assert "\x1b" not in log


def test_a_script_without_a_main_guard_is_told_so(tmp_path):
    (tmp_path / "script.py").write_text("import everyway\neveryway.run(everyway.Roulette(8), 'out', workers=1)\n")
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1
    assert "must do so under" in done.stderr
