#!/usr/bin/env python3
"""Run a job on machines that SSH reaches without a password. Needs the `ssh` extra.

    python jobs/ssh.py --hosts head,node1,node2 --job jobs/large.toml --out /shared/results

The first host runs the scheduler, and each other host `--cores` workers; name a host twice for both.
Each needs this Python at the same path. Options that the script doesn't know go to `everyway all`.
"""

import argparse

from distributed import SSHCluster

from everyway.cli import main

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, allow_abbrev=False, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--hosts", required=True, help="separated by commas")
    parser.add_argument("--cores", type=int, default=1, help="workers on each host")
    parser.add_argument("--ssh-config", help="a file to use instead of ~/.ssh/config")
    options, rest = parser.parse_known_args()
    hosts = options.hosts.replace(",", " ").split()
    with SSHCluster(
        hosts,
        connect_options={"config": [options.ssh_config]} if options.ssh_config else {},
        scheduler_options={"host": hosts[0], "port": 0, "dashboard_address": "127.0.0.1:0"},
        worker_options={"n_workers": options.cores, "nthreads": 1, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        main(["all", "--scheduler", cluster.scheduler_address, *rest])
