"""Real drivers, schedulers and workers for tests to start and kill. Everything listens on loopback."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parent.parent
EVERYWAY = [sys.executable, "-m", "_everyway_launch"]
TASKS = 8
"""Of the job that a `HandCluster` runs."""


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)
    return found


def installed(what, *programs):
    """The path of one of these programs. The test is skipped without it, except in CI."""
    if not (found := next(filter(None, map(shutil.which, programs)), None)):
        assert not os.environ.get("CI"), f"CI must have {what}"
        pytest.skip(f"needs {what}")
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def parts(dataset):
    return sorted(Path(dataset).glob("*/part-*.parquet"))


def rows_of(frame):
    return sorted(map(tuple, frame.filter(regex="^(move|cell|queen|entry)_").to_numpy().tolist()))


class Process(subprocess.Popen):
    """A process in a group of its own, with its output in files."""

    def __init__(self, arguments, log, env=None, **options):
        self.logs = log.with_suffix(".out"), log.with_suffix(".err")
        with self.logs[0].open("w") as out, self.logs[1].open("w") as err:
            environment = {**os.environ, **(env or {})}
            environment["PYTHONPATH"] = os.pathsep.join(
                [environment.get("PYTHONPATH", ""), str(REPOSITORY / "tests")]
            ).strip(os.pathsep)
            super().__init__(
                list(map(str, arguments)), stdout=out, stderr=err, env=environment, start_new_session=True, **options
            )

    @property
    def out(self):
        return self.logs[0].read_text()

    @property
    def err(self):
        return self.logs[1].read_text()

    def signal_group(self, number=signal.SIGKILL):
        with suppress(ProcessLookupError):
            os.killpg(self.pid, number)

    def summary(self):
        assert self.wait(200) == 0, self.err
        assert "Traceback" not in self.err
        return json.loads(self.out)

    def failure(self, seconds=100):
        assert self.wait(seconds) == 1, self.err
        assert "Traceback" not in self.err
        return self.err


class HandCluster:
    """A cluster started as docs/cluster.md says, and drivers for it."""

    def __init__(self, folder):
        self.folder, self.started = folder, []
        self.file, self.out = folder / "scheduler.json", folder / "out"
        self.gate = folder / "gate"
        self.gate.mkdir()
        self.job = ["gated", "--gate", self.gate, "--depth", 1, "--tasks", TASKS, "--json"]

    def start(self, arguments, **options):
        options.setdefault("cwd", self.folder)
        self.started.append(Process(arguments, self.folder / f"process-{len(self.started)}", **options))
        return self.started[-1]

    def scheduler(self, *extra, **options):
        self.file.unlink(missing_ok=True)
        loopback = [
            "--host",
            "127.0.0.1",
            "--port",
            free_port(),
            "--dashboard-address",
            "127.0.0.1:0",
            "--no-dashboard",
        ]
        process = self.start(
            [sys.executable, "-m", "dask", "scheduler", "--scheduler-file", self.file, *loopback, *extra], **options
        )
        wait_for(lambda: self.file.exists() and self.file.read_text().endswith("}"))
        self.address = json.loads(self.file.read_text())["address"]
        return process

    def worker(self, *extra, **options):
        loopback = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
        process = self.start(
            [sys.executable, "-m", "dask", "worker", self.address, "--nthreads", 1, "--no-nanny", *loopback, *extra],
            **options,
        )
        wait_for(lambda: "Registered to" in process.err)
        return process

    def driver(self, *extra, job=None, **options):
        return self.start([*EVERYWAY, *(job or self.job), "--out", self.out, *extra], **options)

    def parts(self):
        return parts(self.out / "slow")

    def let_through(self, tasks):
        """Returns once just so many more parts are written."""
        wanted = len(self.parts()) + tasks
        for _ in range(tasks):
            (self.gate / f"ticket-{uuid.uuid4()}").touch()
        wait_for(lambda: len(self.parts()) == wanted)

    def open_gate(self):
        (self.gate / "open").touch()

    def writers(self, how_many=1):
        """The processes that wait with a part half written, once there are so many."""

        def waiting():
            numbers = [int(file.name.split("-")[1]) for file in self.gate.glob("waiting-*")]
            return numbers if len(numbers) >= how_many else None

        return wait_for(waiting)

    def close(self):
        for process in self.started:
            process.signal_group()
            process.wait()
