"""A cluster from two commands: a driver with `--serve FILE`, and `everyway worker FILE`."""

import os
import signal
import subprocess
import sys
import time
from threading import current_thread, main_thread

import dask
import pytest
from processes import EVERYWAY, REPOSITORY, another_everyway, free_port, wait_for

from everyway import Roulette, run
from everyway.cluster import dispatch, keys
from everyway.cluster.keys import Invitation, Key
from everyway.cluster.preflight import Needs
from everyway.cluster.reaching import Cluster
from everyway.core.errors import ResultError
from everyway.store.folder import Folder

SERVE = ["--serve", "run.json", "--interface", "lo"]
IMPATIENT = {"distributed.comm.timeouts.connect": "0.5s", "everyway.file-timeout": "0.3s"}


@pytest.fixture
def stale(tmp_path):
    """The file of a driver that was killed."""
    Invitation(f"tls://127.0.0.1:{free_port()}", Key.new())._write(tmp_path / "run.json")
    return tmp_path / "run.json"


def test_a_worker_may_come_early_or_late_or_read_the_file_from_its_input(hand, undisturbed):
    early = hand.join()
    wait_for(lambda: "Waiting up to 600 s for" in early.err)
    driver = hand.serve()
    hand.writers()
    hand.let_through(1)
    piped = subprocess.Popen([*EVERYWAY, "worker", "-", "--interface", "lo", "--workers", "1"], stdin=subprocess.PIPE)
    try:
        with piped.stdin as pipe:
            pipe.write(hand.invitation.read_bytes())
        hand.writers(2)
        hand.open_gate()
        assert (driver.summary()["digest"], early.wait(), piped.wait(60)) == (undisturbed, 0, 0)
    finally:
        piped.kill()
    assert early.err.endswith("The run is over.\n")
    assert not hand.invitation.exists()


def test_a_killed_worker_is_restarted_and_a_new_driver_gets_the_workers_of_a_killed_one(hand, undisturbed):
    port = free_port()
    driver, worker = hand.serve("--port", port), hand.join()
    (first,) = hand.writers()
    os.kill(first, signal.SIGKILL)
    (hand.gate / f"waiting-{first}").unlink()
    hand.let_through(2)
    driver.signal_group()
    wait_for(lambda: "The link to the run was lost" in worker.err)
    hand.open_gate()
    assert (hand.serve("--port", port).summary()["digest"], worker.wait()) == (undisturbed, 0)
    assert (worker.err.count(f"Joining the run at tls://127.0.0.1:{port} "), "Traceback" in worker.err) == (2, False)


def test_a_worker_outlasts_broken_links_but_not_a_run_that_ends_without_a_word(hand):
    def worker_after(before):
        return wait_for(lambda: client.nthreads().keys() - before)

    with Cluster(serve=hand.invitation, interface="lo") as cluster:
        worker, client = hand.join(env={"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "2s"}), cluster.client_for(0)
        scheduler, serving, seen = client.cluster.scheduler, cluster._serving, worker_after(set())
        scheduler.loop.add_callback(scheduler.stream_comms[min(seen)].comm.abort)
        seen |= worker_after(seen)
        scheduler.loop.add_callback(serving._links[-1].abort)
        worker_after(seen)
        serving._links.clear()
    assert "its driver never said that the run is over: for 4 s, nothing has answered" in worker.failure()
    assert ("has lost its link" in worker.err, "The run is over" in worker.err) == (True, False)


def test_an_unfit_worker_is_turned_away_and_the_run_goes_on(hand, undisturbed):
    driver, good = hand.serve(), hand.join()
    hand.writers()
    bad, why = hand.join(env=another_everyway(hand.folder)), "runs other code than the driver (source"
    assert (bad.failure().count(why), "turned this machine's workers away" in bad.err) == (1, True), bad.err
    hand.open_gate()
    assert (driver.summary()["digest"], good.wait(), driver.err.count(why)) == (undisturbed, 0, 1), driver.err


def test_too_little_memory_is_found_before_any_task(hand):
    worker = hand.join(env={"SLURM_MEM_PER_CPU": "430"})
    with dask.config.set(IMPATIENT), pytest.raises(ResultError, match=r"has 0\.42 GiB.*a task needs 0\.14 GiB"):
        run(Roulette(24, method="signs"), hand.out, count=True, serve=hand.invitation, interface="lo")
    assert "a task needs 0.14 GiB" in worker.failure()


def test_both_sides_say_that_a_worker_was_killed_for_its_memory(hand, capfd, monkeypatch):
    def hog():
        held = b"x" * (400 << 20)
        time.sleep(30)
        return len(held)

    monkeypatch.setattr(dispatch, "ATTEMPTS", 1)
    at_once = dask.config.set({"distributed.scheduler.allowed-failures": 0})
    with at_once, Cluster(serve=hand.invitation, interface="lo") as cluster:
        worker = hand.join(env={"SLURM_MEM_PER_CPU": "430"})
        cluster.client_for(0).wait_for_workers(1, timeout=90)
        with pytest.raises(ResultError, match="died, and workers were killed for their memory"):
            list(dispatch.results(cluster, [hog], Needs(), "hogging", 0))
    assert ["was killed for its memory" in log for log in (worker.err, capfd.readouterr().err)] == [True, True]


def test_a_stopped_driver_takes_its_file_and_its_workers_with_it(hand, command):
    driver, worker = hand.serve(), hand.join()
    hand.writers()
    family = worker.family()[1:]
    driver.signal_group(signal.SIGTERM)
    assert (driver.wait(), worker.wait(), hand.invitation.exists()) == (1, 0, False)
    assert f"--serve {hand.invitation} --interface lo" in command("status", hand.out).out
    wait_for(lambda: not any(process.is_running() and process.status() != "zombie" for process in family), 20)


def test_workers_have_the_settings_that_make_them_fast_and_safe(hand, monkeypatch):
    def settings(dask_worker):
        chosen = {name: os.environ[name] for name in ("NUMBA_CACHE_DIR", "MALLOC_TRIM_THRESHOLD_")}
        size = dask_worker.state.nthreads, dask_worker.memory_manager.memory_limit
        return size, "profile" in dask_worker.periodic_callbacks, chosen

    for name in ("NUMBA_CACHE_DIR", "MALLOC_TRIM_THRESHOLD_"):
        monkeypatch.delenv(name, raising=False)
    with Cluster(serve=hand.invitation, interface="lo") as cluster:
        slurm = {"SLURM_MEM_PER_CPU": "512", "SLURM_CPUS_PER_TASK": "2"}
        worker = hand.join(
            env={"HOME": str(hand.folder), "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "True", **slurm}
        )
        cluster.client_for(0).wait_for_workers(1, timeout=90)
        expected = {"NUMBA_CACHE_DIR": f"{hand.folder}/.cache/everyway", "MALLOC_TRIM_THRESHOLD_": "268435456"}
        assert list(cluster.client_for(0).run(settings).values()) == [((1, 2**30), False, expected)]
    assert worker.wait() == 0


@pytest.mark.parametrize("line", [["verify", "store"], ["report", "store"], ["merge", "joined", "store"]])
def test_the_commands_that_read_can_serve(hand, store, line):
    driver = hand.start([*EVERYWAY, *line, *SERVE])
    wait_for(lambda: "has no workers" in driver.err)
    worker = hand.join()
    assert (driver.wait(), worker.wait(), hand.invitation.exists()) == (0, 0, False), driver.err


def test_the_script_can_serve(hand, tmp_path):
    (tmp_path / "job.toml").write_text("[[roulette]]\nring = 8")
    worker = hand.join()
    driver = hand.start([sys.executable, REPOSITORY / "jobs" / "enumerate_all.py", "--job", "job.toml", *SERVE])
    assert (driver.wait(), worker.wait(), "1 worker joined" in driver.err) == (0, 0, True), driver.err


def test_a_worker_gives_up_on_a_stale_or_missing_file(command, stale):
    with dask.config.set(IMPATIENT):
        refused, missing = command("worker", stale), command("worker", "other.json")
    assert (refused.status, f"{stale} is stale" in refused.err) == (1, True)
    assert (missing.status, "other.json didn't appear within 0.3 s" in missing.err) == (1, True)


def test_another_run_at_the_address_of_a_stale_file_is_not_joined(command, tmp_path):
    with Cluster(serve="other.json", interface="lo"), dask.config.set(IMPATIENT):
        Invitation(Invitation.read(tmp_path / "other.json").address, Key.new())._write(tmp_path / "run.json")
        assert "run.json is stale" in command("worker", "run.json").err


@pytest.mark.parametrize("mode", [0o640, 0o604, 0o620, 0o602])
def test_a_file_that_is_open_to_others_is_refused(command, stale, mode):
    stale.chmod(mode)
    with dask.config.set(IMPATIENT):
        assert "It must be yours, with mode 600" in command("worker", stale).err


def test_another_users_file_is_refused(command, stale, monkeypatch):
    monkeypatch.setattr(os, "getuid", lambda: stale.stat().st_uid + 1)
    with dask.config.set(IMPATIENT):
        assert "is another user's" in command("worker", stale).err


def test_no_key_is_written_to_a_disk_that_shows_it_to_everyone(command, tmp_path, monkeypatch):
    def without_modes(mkstemp=keys.tempfile.mkstemp, **options):
        handle, name = mkstemp(**options)
        os.chmod(name, 0o644)
        return handle, name

    monkeypatch.setattr(keys.tempfile, "mkstemp", without_modes)
    assert "can't keep a file from other users" in command("roulette", *SERVE, "--time-limit", "4s").err
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("content", ["my notes", '{"address": "tcp://127.0.0.1:1"}', ""])
def test_a_file_of_another_kind_is_neither_joined_nor_replaced(command, tmp_path, content):
    (tmp_path / "run.json").write_text(content)
    (tmp_path / "run.json").chmod(0o600)
    for refused in (command("worker", "run.json"), command("roulette", *SERVE, "--time-limit", "4s")):
        assert (refused.status, "is not a file that `--serve` wrote" in refused.err) == (2, True)
    assert (tmp_path / "run.json").read_text() == content


def test_the_file_of_a_live_run_is_neither_replaced_nor_removed(command, tmp_path):
    with Cluster(serve="run.json", interface="lo"):
        before = (tmp_path / "run.json").read_bytes()
        assert "another run is serving" in command("roulette", *SERVE, "--time-limit", "4s").err
        assert (tmp_path / "run.json").read_bytes() == before
        (later := Invitation("tls://127.0.0.1:1", Key.new()))._write(tmp_path / "run.json")
    assert Invitation.read(tmp_path / "run.json") == later


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([*SERVE, "--workers", 2], "--workers and --serve each choose the cluster"),
        (["--port", 8786], "--port chooses the port for --serve"),
        ([*SERVE, "--port", 65536], "from 1 to 65535"),
        (["--interface", "lo"], "--interface chooses the network for --serve"),
        (["--serve", "run.json", "--interface", "nothing0"], "--interface: 'nothing0' is not a valid network"),
        (["--serve", "missing/run.json", "--interface", "lo"], "cannot write"),
        (["--serve", ".", "--interface", "lo"], "cannot write"),
        (["--scheduler", "tcp://127.0.0.1:1", "--dashboard"], "--dashboard is for a cluster that everyway starts"),
    ],
)
def test_options_that_cannot_work_are_refused(command, options, message):
    refused = command("roulette", *options, "--time-limit", "4s")
    assert (refused.status, message in refused.err) == (2, True), refused.err


def test_a_worker_that_could_not_see_the_folder_is_fit_once_it_can(tmp_path, monkeypatch):
    """Two runs that only check the parts need the very same of a worker."""
    run(Roulette(8), tmp_path)
    with Cluster() as local:
        client, has = local.client_for(0), Folder.has
        monkeypatch.setattr(Folder, "has", lambda *call: current_thread() is main_thread() and has(*call))
        with pytest.raises(ResultError, match="doesn't see the driver's"):
            run(Roulette(8), tmp_path, client=client)
        monkeypatch.undo()
        assert run(Roulette(8), tmp_path, client=client).complete
