#!/usr/bin/env python3
"""Run a job on workers that dask-jobqueue asks Slurm for. Needs the `slurm` extra.

    python jobs/slurm_jobqueue.py --jobs 32 --queue batch --job jobs/large.toml --out /shared/results

Options that it doesn't know go to `everyway all`, or to the command that they name, such as `verify`. A worker that
nears its walltime leaves and is replaced.
"""

import argparse
import getpass
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from typing import Any

import dask
from dask_jobqueue.slurm import SLURMCluster, SLURMJob
from distributed import SchedulerPlugin, Status

from everyway.cli import main, with_a_command
from everyway.cli.ending import plain_errors
from everyway.cluster import starting
from everyway.cluster.keys import Key

PROLOGUE = [
    'export NUMBA_CACHE_DIR="${NUMBA_CACHE_DIR:-$HOME/.cache/everyway}"',
    "export DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED=False",
    *(f"export DASK_DISTRIBUTED__WORKER__MEMORY__{name}=False" for name in ("TARGET", "SPILL", "PAUSE")),
    *(f"export {name}={value}" for name, value in starting.VARIABLES.items()),
]
stopping = threading.Lock()


def stop(why: str) -> None:
    if stopping.acquire(blocking=False):
        print(f"error: {why}", file=sys.stderr)
        os.kill(os.getpid(), signal.SIGTERM)


class Job(SLURMJob):  # type: ignore[misc]
    """Dask counts a job that was refused as requested, and would wait for it for ever."""

    async def start(self) -> None:
        try:
            await super().start()
        except (RuntimeError, OSError) as error:
            self.status = Status.running  # Dask would fail an assertion otherwise.
            stop(f"sbatch failed: {str(error).rpartition('stderr:')[2].strip()}")

    async def close(self) -> None:
        await super().close()
        self.status = Status.closed  # Likewise.


class Watch(SchedulerPlugin):
    """Dask would also wait for ever for jobs that end before they connect."""

    def __init__(self, cluster: SLURMCluster) -> None:
        self.cluster, self.connected = cluster, set[str]()

    def add_worker(self, scheduler: Any, worker: str) -> None:
        """A job is known by its number, since the one that replaces it takes its name."""
        name = str(scheduler.workers[worker].name)
        self.connected |= {job.job_id for job in self.cluster.workers.values() if str(job.name) == name}

    def keep(self) -> None:
        squeue = ["squeue", "--noheader", "--all", "--user", getpass.getuser(), "--format", "%i"]
        env = {name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")}
        while True:
            time.sleep(15 if self.cluster.scheduler.workers else 3)
            jobs = list(self.cluster.workers.values())
            if not jobs or {None, *self.connected} & {job.job_id for job in jobs}:
                continue
            queue = subprocess.run(squeue, env=env, capture_output=True, text=True)
            if queue.returncode == 0 and not {job.job_id for job in jobs} & set(queue.stdout.split()):
                logs = os.path.abspath(jobs[0].log_directory or ".")
                stop(f"the jobs ended before they connected. See the logs in {logs}, such as that of {jobs[0].job_id}.")


def site(setting: str) -> Any:
    return dask.config.get(f"jobqueue.slurm.{setting}", None)


def locked_cluster(options: argparse.Namespace, key: Key, key_folder: str) -> SLURMCluster:
    """dask-jobqueue drops a setting of the site's as soon as it is given that argument, so this adds to them."""
    listening = dict(site("scheduler-options") or {})
    interface, host = listening.pop("interface", None) or site("interface"), listening.pop("host", None)
    if options.interface or not host:
        host = starting.own_address(options.interface or interface)
    scheduler = starting.scheduler_spec(key, options.host or host)
    return SLURMCluster(
        job_cls=Job,
        cores=1,
        processes=1,
        memory=options.memory,
        queue=options.queue,
        interface=options.interface,
        walltime=str(options.minutes),
        security=key.security,
        shared_temp_directory=key_folder,
        local_directory=site("local-directory") or '"$(mktemp -d)"',  # Workers import modules from it.
        scheduler_cls=scheduler["cls"],
        scheduler_options={**listening, **scheduler["options"], "port": listening.get("port", 0)},
        job_script_prologue=[*(site("job-script-prologue") or site("env-extra") or []), *PROLOGUE],
        worker_extra_args=[
            *(site("worker-extra-args") or site("extra") or []),
            *("--lifetime", f"{options.minutes * 54}s"),
            *("--no-dashboard", "--worker-class", "everyway.cluster.starting.WorkerWithoutHttp"),
            *(("--host", options.host) if options.host else ()),
        ],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, allow_abbrev=False, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--jobs", type=int, default=8, help="Slurm jobs, of one worker each")
    parser.add_argument("--minutes", type=int, default=60, help="the walltime of each")
    parser.add_argument("--memory", default="4GiB", help="of each")
    parser.add_argument("--queue", help="the Slurm partition")
    parser.add_argument("--host", help="the address that scheduler and workers listen on; by default each node's own")
    parser.add_argument("--interface", help="the network interface that they listen on instead, such as ib0")
    options, rest = parser.parse_known_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the jobs are cancelled, however early it comes
    key = Key.new()
    tls = {"ca-file": key.certificate, "client.cert": key.certificate, "client.key": key.secret}
    dask.config.set({f"distributed.comm.tls.{name}": value for name, value in tls.items()})  # for the driver
    shared = os.path.abspath(os.path.expanduser(os.path.expandvars(site("shared-temp-directory") or ".")))
    with (
        plain_errors(),
        starting.private_scratch(),
        tempfile.TemporaryDirectory(prefix=".everyway-key-", dir=shared) as key_folder,
        locked_cluster(options, key, key_folder) as cluster,
    ):
        cluster.scheduler.add_plugin(watch := Watch(cluster))
        threading.Thread(target=watch.keep, daemon=True).start()
        cluster.adapt(minimum_jobs=options.jobs, maximum_jobs=options.jobs)
        main([*with_a_command(rest), "--scheduler", cluster.scheduler_address])
