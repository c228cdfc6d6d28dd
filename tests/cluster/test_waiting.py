"""A run never waits for workers that can't come."""

import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import dask
import psutil
import pytest
from distributed import Client
from processes import EVERYWAY, FORKED_WORKERS, parts, wait_for
from toys import Gated

from everyway import ResultError, Roulette, run
from everyway.cluster import dispatch, keeping
from everyway.cluster.preflight import Needs
from everyway.cluster.reaching import CONNECTING, Cluster
from everyway.runner.job import run_job
from everyway.runner.request import Job, Request, Split
from everyway.store.layout import Store
from everyway.store.shards import Shard


def break_the_links(client):
    scheduler = client.cluster.scheduler
    for link in list(scheduler.stream_comms.values()):
        scheduler.loop.add_callback(link.comm.abort)


@pytest.fixture
def half_way(hand):
    """A local run with one worker, which has done two tasks. It gives its client, and the future of its summary."""
    job = Job([Request(Gated(str(hand.gate)), split=Split(1, 8))], Store.at(hand.out), Shard())
    with dask.config.set(FORKED_WORKERS), ThreadPoolExecutor(1) as pool, Cluster(workers=1) as cluster:
        client, running = cluster.client_for(9), pool.submit(lambda: next(run_job(job, cluster)))
        hand.let_through(2)
        yield client, running
        hand.open_gate()


def test_a_local_worker_that_loses_its_link_is_started_again(half_way, hand, undisturbed, capfd):
    client, running = half_way
    break_the_links(client)
    hand.open_gate()
    assert running.result(90).digest == undisturbed
    assert "joins again" in capfd.readouterr().err


@pytest.mark.parametrize("says", ["failed to start 3 times .no room", "closed itself 1 times"])
def test_a_run_whose_workers_cannot_come_back_ends_with_the_cause_and_keeps_its_work(half_way, hand, monkeypatch, says):
    async def fail(_):
        raise OSError(0, "no room")

    client, running = half_way
    if "start" in says:
        monkeypatch.setattr(keeping.Nanny, "instantiate", fail)
    else:
        monkeypatch.setattr(keeping, "BRIEF_LIVES", 1)
        monkeypatch.setattr(keeping, "BRIEF_SECONDS", 1000)
    break_the_links(client)
    wait_for(lambda: not client.cluster.scheduler.workers)
    hand.open_gate()  # A worker closes only when its task has ended.
    with pytest.raises(ResultError, match=f"no worker is left, and none can come: a worker {says}"):
        running.result(90)
    assert 2 <= len(hand.parts()) < 8


def test_a_worker_that_dask_would_pause_is_told_so_before_any_task(hand):
    hand.scheduler()
    hand.worker("--memory-limit", "560MiB")
    with pytest.raises(ResultError, match=r"would be paused by Dask at 0\.44 GiB.*PAUSE=False"):
        run(Roulette(24, method="signs"), hand.out, count=True, scheduler=hand.address)
    assert not parts(hand.out / "roulette-24-signs-count")


def test_a_paused_worker_is_not_counted_and_its_calls_go_to_another(hand, capfd):
    def hoard():
        import distributed

        distributed.get_worker().memory_manager.memory_pause_fraction = 1e-6
        time.sleep(0.5)

    hand.scheduler()
    hand.worker("--memory-limit", "2GiB")
    with Client(hand.address, set_as_default=False) as client, ThreadPoolExecutor(1) as pool:
        cluster, said = Cluster(client=client), []
        running = pool.submit(list, dispatch.results(cluster, [hoard, *[partial(int, 7)] * 3], Needs(), "work", 9))
        wait_for(
            lambda: said.append(capfd.readouterr().err) or (cluster.crew.workers == 0 and "paused" in "".join(said))
        )
        assert "limit of 2.00 GiB. It gets no tasks. Give each worker more memory" in "".join(said)
        other = hand.worker()
        assert running.result(90) == [None, 7, 7, 7]
        other.signal_group()
        with dask.config.set({CONNECTING: "1s"}), pytest.raises(ResultError, match="paused all its workers"):
            list(dispatch.results(cluster, [int], Needs(), "work", 9))


def test_ctrl_c_while_the_workers_start_gives_no_traceback(hand):
    driver = hand.start([*EVERYWAY, *hand.job, "--workers", 2], env={})

    def is_importing(process):
        return "spawn_main" in " ".join(process.cmdline()) and process.memory_info().rss > 60 << 20

    wait_for(lambda: any(map(is_importing, psutil.Process(driver.pid).children())))
    driver.signal_group(signal.SIGINT)
    assert "Stopped by SIGINT" in driver.failure()


@pytest.mark.skipif(sys.platform != "linux", reason="the interface has another name")
def test_a_port_that_is_taken_is_named_with_the_cause(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refused = command("roulette", "--serve", "run.json", "--interface", "lo", "--port", port)
    assert (refused.status, f"--port {port}: Address already in use" in refused.err) == (2, True), refused.err
