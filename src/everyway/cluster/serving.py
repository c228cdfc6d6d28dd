"""The driver's side of `--serve`: what it tells the machines that have joined. `joining.py` is their side."""

import asyncio
from contextlib import suppress
from typing import Any

from distributed import Client
from distributed.comm.core import Comm

LISTEN = "everyway-listen"
"""What `everyway worker` asks of the scheduler, on a link of its own. The one answer says that the run is over."""
UNFIT = "everyway-unfit"
"""The reason that a worker is given for closing, if it is turned away."""
TELLING_SECONDS = 5


class Serving:
    """To a worker, a scheduler that has closed looks just like a broken link. So the end of a run is told in words."""

    def __init__(self, client: Client) -> None:
        self._client, self._scheduler = client, client.cluster.scheduler  # type: ignore[union-attr]
        self._links: list[Comm] = []
        self._unfit: list[str] = []
        self._is_over = False
        self._scheduler.handlers[LISTEN] = self._accept

    def turn_away(self, worker: str) -> None:
        self._unfit.append(worker)
        self._scheduler.loop.add_callback(self._close, worker)

    def end(self) -> None:
        async def tell_all() -> None:
            self._is_over = True
            await asyncio.gather(*map(self._tell, self._links))

        with suppress(TimeoutError):
            self._client.sync(tell_all, callback_timeout=TELLING_SECONDS)

    def _close(self, worker: str) -> None:
        if worker in self._scheduler.workers:
            self._scheduler.worker_send(worker, {"op": "close", "reason": UNFIT})

    async def _accept(self, comm: Comm, **_: Any) -> None:
        self._links = [*(link for link in self._links if not link.closed()), comm]
        if self._is_over:
            await self._tell(comm)

    async def _tell(self, link: Comm) -> None:
        with suppress(OSError):
            await link.write({"over": True, "unfit": self._unfit})
