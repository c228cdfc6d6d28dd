#!/usr/bin/env python3
"""Run a job on workers that dask-jobqueue asks Slurm for. Needs the `slurm` extra.

    python jobs/slurm_jobqueue.py --jobs 32 --queue batch --job jobs/large.toml --out /shared/results

Options that it doesn't know go to `everyway all`. A worker that nears its walltime leaves and is replaced.
"""

import argparse

from dask_jobqueue import SLURMCluster

from everyway.cli import main

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, allow_abbrev=False, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--jobs", type=int, default=8, help="Slurm jobs, of one worker each")
    parser.add_argument("--minutes", type=int, default=60, help="the walltime of each")
    parser.add_argument("--queue", help="the Slurm partition")
    parser.add_argument("--host", help="the address that scheduler and workers listen on; by default each node's own")
    options, rest = parser.parse_known_args()
    with SLURMCluster(
        cores=1,
        memory="2GiB",
        queue=options.queue,
        walltime=str(options.minutes),
        scheduler_options={"dashboard_address": "127.0.0.1:0", **({"host": options.host} if options.host else {})},
        job_script_prologue=[
            'export NUMBA_CACHE_DIR="${TMPDIR:-/tmp}/numba-$UID"',
            "export MALLOC_TRIM_THRESHOLD_=268435456 MALLOC_MMAP_THRESHOLD_=33554432",
        ],
        worker_extra_args=[
            *("--lifetime", f"{options.minutes * 54}s", "--dashboard-address", "127.0.0.1:0"),
            *(("--host", options.host) if options.host else ()),
        ],
    ) as cluster:
        cluster.adapt(minimum_jobs=options.jobs, maximum_jobs=options.jobs)
        main(["all", "--scheduler", cluster.scheduler_address, *rest])
