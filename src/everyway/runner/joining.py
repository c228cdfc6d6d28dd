"""`everyway worker`: lend this machine's cores to the run that a file of `--serve` names."""

import asyncio
import math
import os
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from distributed import Nanny
from distributed.comm.core import connect

from everyway.core.errors import ResultError
from everyway.core.text.words import counted, say
from everyway.runner import starting
from everyway.runner.cluster import CONNECTING, seconds_of
from everyway.runner.keys import Invitation
from everyway.store.folder import refresh


def join(file: Path, workers: int, interface: str | None) -> None:
    """Returns when the run is over. Without an interface, workers listen on the address that leads to the driver."""
    host = None if interface is None else starting.own_address(interface)
    if invitation := _answered(file):
        os.environ.setdefault("NUMBA_CACHE_DIR", str(Path.home() / ".cache" / "everyway"))
        say(f"Joining the run at {invitation.address} with {counted(workers, 'worker')}.")
        with ExitStack() as closing:
            starting.configure(closing)
            specs = starting.worker_processes(closing, invitation.key, workers, host, _slurms_limit(workers))
            asyncio.run(_work(invitation, specs))
    say("The run is over.")


def _slurms_limit(workers: int) -> float:
    """The bytes for each worker. Slurm's own limit is for all of a job's tasks on a node together."""
    cores = max(1, int(os.environ.get("SLURM_CPUS_PER_TASK", 1)) // workers)
    return cores * int(os.environ.get("SLURM_MEM_PER_CPU", 0)) * 2**20 or math.inf


def _answered(file: Path) -> Invitation | None:
    """The invitation, once its run answers; or None if that ends first. A new run may yet replace a stale file."""
    piped = str(file) == "-"
    invitation = Invitation.parse(sys.stdin.buffer.read(), "standard input") if piped else _awaited(file)
    deadline = time.monotonic() + seconds_of(CONNECTING)
    while not invitation.is_answered():
        if time.monotonic() > deadline:
            raise ResultError(
                f"{'the file' if piped else file} is stale, or this machine can't reach its run: nothing answers with "
                f"its key at {invitation.address}. Start the driver again, or give it another --interface."
            )
        time.sleep(0.5)
        if not piped:
            refresh(file)
            if not (newer := Invitation.read(file)):
                return None
            invitation = newer
    return invitation


def _awaited(file: Path) -> Invitation:
    seconds = seconds_of("everyway.file-timeout", "10m")
    if not file.exists():
        say(f"Waiting up to {seconds:g} s for {file}.")
    deadline = time.monotonic() + seconds
    while not (invitation := Invitation.read(file)):
        if time.monotonic() > deadline:
            raise ResultError(f"{file} didn't appear within {seconds:g} s. Its run is over, or has not begun.")
        time.sleep(0.2)
        refresh(file)
    return invitation


async def _work(invitation: Invitation, specs: list[starting.Spec]) -> None:
    """A worker that is still starting wouldn't notice that the run has ended, so an idle link watches for that."""

    async def run_lasts() -> None:
        with suppress(OSError):
            link = await connect(invitation.address, **invitation.key.security.get_connection_args("worker"))
            await link.read()

    async def worker_lasts(nanny: Nanny) -> None:
        await nanny
        await nanny.finished()

    nannies = [spec["cls"](invitation.address, **spec["options"]) for spec in specs]
    working: asyncio.Future[Any] = asyncio.gather(*map(worker_lasts, nannies))
    try:
        await asyncio.wait([working, asyncio.create_task(run_lasts())], return_when=asyncio.FIRST_COMPLETED)
        if working.done() and invitation.is_answered():
            why = working.exception()
            raise ResultError(
                f"the run goes on, but the workers here {f'failed: {why}' if why else 'lost their link'}."
            )
    finally:
        working.cancel()
        await asyncio.wait([asyncio.create_task(nanny.close(timeout=3)) for nanny in nannies], timeout=5)
