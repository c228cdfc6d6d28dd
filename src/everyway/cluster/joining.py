"""`everyway worker`: lend this machine's cores to the run that a file of `--serve` names."""

import asyncio
import math
import os
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import distributed
from distributed.comm.core import connect

from everyway.cluster import starting
from everyway.cluster.keys import Invitation
from everyway.cluster.preflight import KILLED_FOR_MEMORY, killed_for_memory
from everyway.cluster.reaching import CONNECTING, seconds_of
from everyway.cluster.serving import LISTEN, UNFIT
from everyway.core.errors import ResultError
from everyway.core.text.words import counted, say
from everyway.store.folder import refresh

STARTS = 3
"""A worker that fails to start so many times in a row is given up."""
_TURNED_AWAY = "the run turned this machine's workers away, for the reason above."


def join(file: Path, workers: int, interface: str | None) -> None:
    """Returns only if the driver says that the run is over.

    Without an interface, workers listen on the address that leads to the driver.
    """
    host, piped = None if interface is None else starting.own_address(interface), str(file) == "-"
    invitation = Invitation.parse(sys.stdin.buffer.read(), "standard input") if piped else _awaited(file)
    os.environ.setdefault("NUMBA_CACHE_DIR", str(Path.home() / ".cache" / "everyway"))
    seconds = 2 * seconds_of(CONNECTING)
    trouble = f"{'the file' if piped else file} is stale, or this machine can't reach its run"
    while answered := _answered(invitation, None if piped else file, seconds):
        invitation = answered
        say(f"Joining the run at {invitation.address} with {counted(workers, 'worker')}.")
        with ExitStack() as closing:
            starting.configure(closing)
            specs = starting.worker_processes(closing, invitation.key, workers, host, _slurms_limit(workers))
            if asyncio.run(_work(invitation, specs)):
                return
        trouble = "the link to the run was lost, and its driver never said that the run is over"
        say(f"The link to the run was lost. Trying to join it again, for up to {seconds:g} s.")
    raise ResultError(
        f"{trouble}: for {seconds:g} s, nothing has answered with its key at {invitation.address}. Start the driver "
        "again, or give it another --interface or --port."
    )


def _slurms_limit(workers: int) -> float:
    """The bytes for each worker. Slurm's own limit is for all of a job's tasks on a node together."""
    cores = max(1, int(os.environ.get("SLURM_CPUS_PER_TASK", 1)) // workers)
    return cores * int(os.environ.get("SLURM_MEM_PER_CPU", 0)) * 2**20 or math.inf


def _answered(invitation: Invitation, file: Path | None, seconds: float) -> Invitation | None:
    """The invitation, once its run answers; or that of a new run which serves the same file meanwhile."""
    deadline = time.monotonic() + seconds
    while not invitation.is_answered():
        if time.monotonic() > deadline:
            return None
        time.sleep(0.5)
        if file:
            refresh(file)
            invitation = Invitation.read(file) or invitation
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


class Nanny(distributed.Nanny):
    """Dask's keeper of one worker process, which here also says what became of that."""

    is_turned_away = False

    def close_gracefully(self, reason: str = "nanny-close-gracefully") -> None:
        self.is_turned_away |= reason == UNFIT
        super().close_gracefully(reason)

    def log_event(self, topic: str, msg: Any) -> None:
        if topic == KILLED_FOR_MEMORY:
            say(killed_for_memory(msg))
        distributed.Nanny.log_event(self, topic, msg)


async def _work(invitation: Invitation, specs: list[starting.Spec]) -> bool:
    """Keep the workers going. Returns True if the driver says that the run is over, and False if the link breaks."""
    nannies: list[Nanny] = []
    working: asyncio.Future[Any] = asyncio.gather(*(_keep_working(invitation, spec, nannies) for spec in specs))
    listening = asyncio.create_task(_last_word(invitation))
    try:
        await asyncio.wait([working, listening], return_when=asyncio.FIRST_COMPLETED)
        if working.done():
            raise working.exception() or ResultError(_TURNED_AWAY)
        if (word := listening.result()) is None:
            return False
        if any(nanny.is_turned_away or nanny.worker_address in word["unfit"] for nanny in nannies):
            raise ResultError(_TURNED_AWAY)
        say("The run is over.")  # At once, since a batch system may end this process as soon as the driver has gone.
        return True
    finally:
        working.cancel()
        if nannies:
            await asyncio.wait([asyncio.create_task(nanny.close(timeout=3)) for nanny in nannies], timeout=5)


async def _last_word(invitation: Invitation) -> dict[str, Any] | None:
    """What the driver says at the end, on a link that is otherwise idle. It is None if that breaks first."""
    with suppress(OSError):
        link = await connect(invitation.address, **invitation.key.security.get_connection_args("worker"))
        await link.write({"op": LISTEN, "reply": False})
        return dict(await link.read())
    return None


async def _keep_working(invitation: Invitation, spec: starting.Spec, nannies: list[Nanny]) -> None:
    """Dask closes a worker whose link breaks, so start another. This returns only if one is turned away."""
    failures = 0
    while True:
        nanny: Any = Nanny(invitation.address, **spec["options"])
        nannies.append(nanny)
        try:
            await nanny
        except Exception as error:
            if (failures := failures + 1) == STARTS:
                raise ResultError(f"the run goes on, but a worker here failed: {error.__cause__ or error}.") from error
        else:
            failures = 0
            await nanny.finished()
        if nanny.is_turned_away:
            return
        await asyncio.sleep(1)  # If the run is over, word of that comes meanwhile.
        nannies.remove(nanny)
        say("A worker here has lost its link to the run, and joins again.")
