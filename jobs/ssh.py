#!/usr/bin/env python3
"""Run a job on machines that SSH reaches without a password. Needs the `ssh` extra.

    python jobs/ssh.py --hosts head,node1,node2 --job jobs/large.toml --out /shared/results

The first host runs the scheduler, and each other host `--cores` workers; name a host twice for both.
Each needs this Python at the same path. Options that the script doesn't know go to `everyway all`.
"""

import argparse
import asyncio
import ipaddress
import shlex
import sys
from typing import Any

import asyncssh
import dask
from distributed import SSHCluster

from everyway.cli import main


async def head_address(hosts: list[str], connect: dict[str, Any]) -> str:
    """As another host knows it, since a machine often knows its own name as 127.0.1.1."""
    head, asked = hosts[0], next((host for host in hosts if host != hosts[0]), hosts[0])
    look_up = [sys.executable, "-c", "import socket, sys; print(socket.gethostbyname(sys.argv[1]))", head]
    async with asyncssh.connect(asked, **connect) as link:
        address = str((await link.run(shlex.join(look_up))).stdout).strip()
    if not address or (asked != head and ipaddress.ip_address(address).is_loopback):
        sys.exit(f"error: {asked} knows {head} as {address or 'nothing'}, and can't reach it so; give --interface.")
    return address


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, allow_abbrev=False, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--hosts", required=True, help="separated by commas")
    parser.add_argument("--cores", type=int, default=1, help="workers on each host")
    parser.add_argument("--ssh-config", help="a file to use instead of ~/.ssh/config")
    parser.add_argument("--interface", help="the network interface that every host listens on, such as ib0")
    options, rest = parser.parse_known_args()
    hosts = options.hosts.replace(",", " ").split()
    connect = {"config": [options.ssh_config]} if options.ssh_config else {}
    listen = {"interface": options.interface, "dashboard_address": "127.0.0.1:0"}
    # Dask's profiler can freeze a worker on Python 3.11. The workers inherit this process's configuration.
    dask.config.set({"distributed.worker.profile.enabled": False})
    try:
        host = None if options.interface else asyncio.run(head_address(hosts, connect))
        cluster = SSHCluster(
            hosts,
            connect_options=connect,
            scheduler_options={"host": host, "port": 0, **listen},
            worker_options={"n_workers": options.cores, "nthreads": 1, **listen},
        )
    except (OSError, RuntimeError, asyncssh.Error) as error:
        sys.exit(f"error: the cluster didn't start: {error}")
    with cluster:
        main(["all", "--scheduler", cluster.scheduler_address, *rest])
