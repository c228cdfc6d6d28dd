import gc
import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from typing import NamedTuple

import dask
import pytest
from distributed import Client, LocalCluster
from hypothesis import HealthCheck, settings
from processes import FORKED_WORKERS, REPOSITORY, HandCluster, installed
from toys import Gated

import everyway
from everyway import cli
from everyway.cluster.identity import IDENTITY
from everyway.puzzles.roulette.search.moves import StartSearch

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
# Dask's profiler can freeze a process on Python 3.11, so no worker of a test has it, in this process or another.
os.environ["DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED"] = "False"
dask.config.set({"distributed.worker.profile.enabled": False})
QUIET = {
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.worker.memory.monitor-interval": "10s",
}
"""So that the shared cluster takes no time from the tests that don't use it."""


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="session")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with dask.config.set(QUIET | FORKED_WORKERS):
        cluster = LocalCluster(n_workers=2, threads_per_worker=1, **options)
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def command(capfd, tmp_path, monkeypatch):
    """Runs `everyway ARGUMENTS` in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}

    def call(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as ended:
            cli.main([str(argument) for argument in arguments])
        return Result(ended.value.code, *capfd.readouterr())

    yield call
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture
def compute(command, client):
    """`command`, on the shared cluster."""
    return lambda *arguments: command(*arguments, "--scheduler", client.scheduler.address)


@pytest.fixture
def store(tmp_path):
    """A copy of the default job's committed output."""
    return shutil.copytree(REPOSITORY / "results" / "reference", tmp_path / "store")


@pytest.fixture
def hand(tmp_path):
    cluster = HandCluster(tmp_path)
    yield cluster
    cluster.close()


@pytest.fixture(scope="session")
def undisturbed(client, tmp_path_factory):
    """The digest of a `HandCluster`'s job."""
    return everyway.run(Gated(), tmp_path_factory.mktemp("undisturbed"), client=client).digest


@pytest.fixture(scope="session")
def plain(tmp_path_factory):
    """The rows that a plain C search lists."""
    compiler, folder = installed("a C compiler", "cc"), tmp_path_factory.mktemp("baselines")
    for name in ("roulette_plain", "snake_plain"):
        subprocess.run(
            [compiler, "-O2", REPOSITORY / "benchmarks" / "baselines" / f"{name}.c", "-o", folder / name], check=True
        )

    def rows(name, *arguments):
        listed = subprocess.run(
            [folder / f"{name}_plain", *map(str, arguments), "list"], capture_output=True, text=True, check=True
        )
        return sorted(tuple(map(int, line.split(","))) for line in listed.stdout.splitlines())

    return rows


@pytest.fixture
def python(hand, tmp_path):
    """Runs a script as a user would, and fails the test if it fails."""

    def call(script, env=None):
        (tmp_path / "script.py").write_text(script)
        process = hand.start([sys.executable, "script.py"], env=env)
        assert process.wait() == 0, process.err

    return call


@pytest.fixture
def other_build(monkeypatch):
    """Within it, this process has another source hash. Its tasks run in threads.

    If it is `wrong`, each task of a ring with `--start` drops its last prefix.
    """

    @contextmanager
    def build(wrong=False, source="0ther"):
        with monkeypatch.context() as patch:
            patch.setitem(IDENTITY, "source", source or IDENTITY["source"])
            if wrong:
                honest = StartSearch.batches
                patch.setattr(StartSearch, "batches", lambda self, prefixes: honest(self, prefixes[:-1]))
            yield

    return build
