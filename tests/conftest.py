import json
import os
import shutil
import signal
import subprocess
import sys
from typing import NamedTuple

import pytest
from distributed import Client, LocalCluster
from hypothesis import HealthCheck, settings
from processes import REPOSITORY, HandCluster, installed
from toys import Gated

import everyway
from everyway import cli

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


@pytest.fixture(scope="session")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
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
def python(tmp_path):
    """Runs a script as a user would, and fails the test if it fails."""

    def call(script):
        (tmp_path / "script.py").write_text(script)
        done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    return call
