"""`everyway worker`: lend this machine's cores to the run that a file of `--serve` names."""

import asyncio
import math
import os
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from distributed.comm.core import connect

from everyway.cluster import starting
from everyway.cluster.keeping import Keeper
from everyway.cluster.keys import Invitation
from everyway.cluster.reaching import CONNECTING, seconds_of
from everyway.cluster.serving import LISTEN
from everyway.core.errors import ResultError
from everyway.core.text.words import counted, say
from everyway.store.folder import refresh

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
            closing.callback((keeper := Keeper(invitation.address, specs, has_joined=True)).close)
            if asyncio.run(_is_over(invitation, keeper)):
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


async def _is_over(invitation: Invitation, keeper: Keeper) -> bool:
    """Wait. Returns True if the driver says that the run is over, and False if the link breaks."""
    listening = asyncio.create_task(_last_word(invitation))
    while not (listening.done() or keeper.none_left.done()):
        await asyncio.wait([listening], timeout=0.1)
    if not listening.done():
        cause = keeper.none_left.result()
        raise ResultError(f"the run goes on, but no worker is left here: {cause}." if cause else _TURNED_AWAY)
    if (word := listening.result()) is None:
        return False
    if any(nanny.is_turned_away or nanny.worker_address in word["unfit"] for nanny in list(keeper.nannies)):
        raise ResultError(_TURNED_AWAY)
    say("The run is over.")  # At once, since a batch system may end this process as soon as the driver has gone.
    return True


async def _last_word(invitation: Invitation) -> dict[str, Any] | None:
    """What the driver says at the end, on a link that is otherwise idle. It is None if that breaks first."""
    with suppress(OSError):
        link = await connect(invitation.address, **invitation.key.security.get_connection_args("worker"))
        await link.write({"op": LISTEN, "reply": False})
        return dict(await link.read())
    return None
