"""Real drivers, schedulers and workers for tests to start and kill. Everything listens on loopback."""

import json
import multiprocessing
import os
import runpy
import shutil
import signal
import socket
import subprocess
import sys
import tarfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import everyway

REPOSITORY = Path(__file__).parent.parent
LARGE = json.loads((REPOSITORY / "benchmarks" / "large-snakes.json").read_text())
EVERYWAY = [sys.executable, "-m", "_everyway_launch"]
TASKS = 8
"""Of the job that a `HandCluster` runs."""
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(REPOSITORY / "tests")]))
START_METHOD = "forkserver" if "forkserver" in multiprocessing.get_all_start_methods() else "spawn"
"""Forking from a process that has done the slow imports saves seconds for each process that a test starts."""
FORKING = multiprocessing.get_context(START_METHOD)
PRELOADED = ["everyway.cli", "everyway.report.pages", "dask.cli", "distributed.cli.dask_worker", "processes"]
if START_METHOD == "forkserver":
    FORKING.set_forkserver_preload(PRELOADED)
FORKED_WORKERS = {"distributed.worker.multiprocessing-method": START_METHOD}


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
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


def unpack(release, folder):
    """A released archive's stores. By hand, since `extractall` has no filter before Python 3.11.4, and warns later."""
    with tarfile.open(REPOSITORY / "tests" / "released" / f"{release}.tar.gz") as archive:
        for member in (member for member in archive if member.isfile()):
            (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / member.name).write_bytes(archive.extractfile(member).read())
    return folder / release


def rows_of(frame):
    return sorted(map(tuple, frame.filter(regex="^(move|cell|queen|entry)_").to_numpy().tolist()))


def _become(arguments, logs, cwd):
    """What `python ARGUMENTS` does, in a process that was forked with the slow imports done."""
    os.setsid()
    os.chdir(cwd)
    for number, log in enumerate(logs, 1):
        os.dup2(os.open(log, os.O_WRONLY), number)
    sys.path.insert(0, str(cwd))
    sys.argv = arguments[1:] if arguments[0] == "-m" else arguments
    (runpy.run_module if arguments[0] == "-m" else runpy.run_path)(sys.argv[0], run_name="__main__")


class Process:
    """Python in a process group of its own, with its output in files. Given `env`, it starts afresh."""

    def __init__(self, arguments, log, cwd, env=None):
        self.logs, arguments = (log.with_suffix(".out"), log.with_suffix(".err")), list(map(str, arguments))
        with self.logs[0].open("w") as out, self.logs[1].open("w") as err:
            if env is None:
                forked = FORKING.Process(target=_become, args=(arguments[1:], self.logs, cwd))
                forked.start()
                self.pid, self.poll = forked.pid, lambda: forked.exitcode
            else:
                path = os.pathsep.join(filter(None, [env.get("PYTHONPATH"), os.environ["PYTHONPATH"]]))
                env = {**os.environ, **env, "PYTHONPATH": path}
                fresh = subprocess.Popen(arguments, stdout=out, stderr=err, cwd=cwd, env=env, start_new_session=True)
                self.pid, self.poll = fresh.pid, fresh.poll

    def wait(self, seconds=100):
        wait_for(lambda: self.poll() is not None, seconds)
        return self.poll()

    @property
    def out(self):
        return self.logs[0].read_text()

    @property
    def err(self):
        return self.logs[1].read_text()

    def family(self):
        return [psutil.Process(self.pid), *psutil.Process(self.pid).children(recursive=True)]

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
    """A cluster started by hand, with the commands of Dask or of everyway, and drivers for it."""

    def __init__(self, folder):
        self.folder, self.started = folder, []
        self.file, self.out = folder / "scheduler.json", folder / "out"
        self.gate, self.invitation = folder / "gate", folder / "run.json"
        self.gate.mkdir()
        self.job = ["gated", "--gate", self.gate, "--depth", 1, "--tasks", TASKS, "--json", "--resume"]

    def start(self, arguments, **options):
        self.started.append(Process(arguments, self.folder / f"process-{len(self.started)}", self.folder, **options))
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

    def serve(self, *extra, **options):
        """A driver that serves `self.invitation`."""
        return self.driver("--serve", self.invitation, "--interface", "lo", *extra, **options)

    def join(self, *extra, **options):
        return self.start(
            [*EVERYWAY, "worker", self.invitation, "--interface", "lo", "--workers", 1, *extra], **options
        )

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


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def another_everyway(folder):
    """The environment of a process whose everyway has one more comment."""
    other = shutil.copytree(Path(everyway.__file__).parent, folder / "other" / "everyway")
    (other / "core" / "errors.py").write_text((other / "core" / "errors.py").read_text() + "# changed\n")
    return {"PYTHONPATH": str(other.parent)}
