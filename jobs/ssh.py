#!/usr/bin/env python3
"""Run a job on machines that SSH reaches without a password.

    python jobs/ssh.py --hosts head,node1,node2 --job jobs/large.toml --out /shared/results

The first host is this machine, which runs the driver. Each other host runs `--cores` workers; name this one twice for
both. Each needs this Python at the same path. Options that the script doesn't know go to `everyway all`, or to
the command that they name, such as `verify`.
"""

import argparse
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from everyway.cli import main, with_a_command


def start_workers(file: Path, hosts: list[str]) -> None:
    """The key travels on standard input. If every host fails, the driver is stopped, since it would wait for ever."""
    while not file.exists():
        time.sleep(0.1)
    key = file.read_bytes()
    ssh = ["ssh", "-o", "BatchMode=yes", *(["-F", options.ssh_config] if options.ssh_config else []), "--"]
    worker = shlex.join([sys.executable, "-m", "everyway", "worker", "-", "--workers", str(options.cores)])
    with ThreadPoolExecutor(len(hosts)) as pool:
        failed = list(pool.map(lambda host: subprocess.run([*ssh, host, worker], input=key).returncode, hosts))
    if all(failed) and file.exists():
        print("error: no host has workers.", file=sys.stderr)
        os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, allow_abbrev=False, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--hosts", required=True, help="separated by commas")
    parser.add_argument("--cores", type=int, default=1, help="workers on each host")
    parser.add_argument("--ssh-config", help="a file to use instead of ~/.ssh/config")
    options, rest = parser.parse_known_args()
    if not (hosts := options.hosts.replace(",", " ").split()[1:]):
        parser.error("--hosts names this machine, and then at least one host for workers")
    with tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=start_workers, args=(Path(folder, "run.json"), hosts), daemon=True).start()
        main([*with_a_command(rest), "--serve", f"{folder}/run.json"])
