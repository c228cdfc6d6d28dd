#!/usr/bin/env python3
"""Run a job on workers that dask-jobqueue asks Slurm for. Needs the `slurm` extra.

    python jobs/slurm_jobqueue.py --jobs 32 --queue batch --job jobs/large.toml --out /shared/results

Options that it doesn't know go to `everyway all`. A worker that nears its walltime leaves and is replaced.
"""

import argparse
import os
import signal
import sys

from dask_jobqueue.slurm import SLURMCluster, SLURMJob
from distributed import Status

from everyway.cli import main


class Job(SLURMJob):  # type: ignore[misc]
    """Dask counts a job that was refused as requested, and would wait for it for ever."""

    refused = False

    async def start(self) -> None:
        try:
            await super().start()
        except (RuntimeError, OSError) as error:
            self.status = Status.running  # Dask would fail an assertion otherwise.
            if not Job.refused:
                Job.refused = True
                print(f"error: sbatch failed: {str(error).rpartition('stderr:')[2].strip()}", file=sys.stderr)
                os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, allow_abbrev=False, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--jobs", type=int, default=8, help="Slurm jobs, of one worker each")
    parser.add_argument("--minutes", type=int, default=60, help="the walltime of each")
    parser.add_argument("--queue", help="the Slurm partition")
    parser.add_argument("--host", help="the address that scheduler and workers listen on; by default each node's own")
    parser.add_argument("--interface", help="the network interface that they listen on instead, such as ib0")
    options, rest = parser.parse_known_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the jobs are cancelled, however early it comes
    with SLURMCluster(
        job_cls=Job,
        cores=1,
        memory="2GiB",
        queue=options.queue,
        interface=options.interface,
        walltime=str(options.minutes),
        scheduler_options={"dashboard_address": "127.0.0.1:0", **({"host": options.host} if options.host else {})},
        job_script_prologue=[
            'export NUMBA_CACHE_DIR="${NUMBA_CACHE_DIR:-$HOME/.cache/everyway}"',
            "export MALLOC_TRIM_THRESHOLD_=268435456 MALLOC_MMAP_THRESHOLD_=33554432",
            "export DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED=False",
        ],
        worker_extra_args=[
            *("--lifetime", f"{options.minutes * 54}s", "--dashboard-address", "127.0.0.1:0"),
            *(("--host", options.host) if options.host else ()),
        ],
    ) as cluster:
        cluster.adapt(minimum_jobs=options.jobs, maximum_jobs=options.jobs)
        main(["all", "--scheduler", cluster.scheduler_address, *rest])
