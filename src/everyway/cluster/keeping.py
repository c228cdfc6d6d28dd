"""Keep this machine's worker processes going, whether they are the driver's own or have joined a served run.

Dask's nanny restarts a worker that dies. But a worker that closes itself, as it does when its link breaks, closes its
nanny too, and Dask starts no other.
"""

import asyncio
import signal
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, wait
from typing import Any

import distributed

from everyway.cluster.preflight import KILLED_FOR_MEMORY, killed_for_memory
from everyway.cluster.serving import UNFIT
from everyway.core.text.words import root_cause, say

STARTS, BRIEF_LIVES, BRIEF_SECONDS = 3, 10, 10
"""A worker is given up once it has failed to start so many times in a row, or has so often closed within seconds."""


class Nanny(distributed.Nanny):
    """Dask's keeper of one worker process, which here also says what became of that."""

    is_turned_away = is_far_from_the_driver = False

    def close_gracefully(self, reason: str = "nanny-close-gracefully") -> None:
        self.is_turned_away |= reason == UNFIT
        super().close_gracefully(reason)

    def log_event(self, topic: str, msg: Any) -> None:
        if topic == KILLED_FOR_MEMORY and self.is_far_from_the_driver:
            say(killed_for_memory(msg))
        distributed.Nanny.log_event(self, topic, msg)


class Keeper:
    """It works in a thread of its own, from when it is made until it is closed."""

    def __init__(self, address: str, workers: Sequence[dict[str, Any]], has_joined: bool = False) -> None:
        """`workers` are the options of each one's nanny."""
        self.nannies: list[Nanny] = []
        self.started: Future[None] = Future()
        """It is done once every worker has started, or has been given up."""
        self.none_left: Future[str | None] = Future()
        """Its result is the cause of that, or None if the driver turned them away."""
        self._address, self._has_joined, self._starting = address, has_joined, set(range(len(workers)))
        self._closing: Future[None] = Future()
        self._thread = threading.Thread(target=self._work, args=[workers], daemon=True)
        self._thread.start()

    def wait_until_started(self, seconds: float) -> bool:
        return bool(wait([self.started], seconds).done)

    def close(self) -> None:
        self._closing.set_result(None)
        self._thread.join(8)

    def _work(self, workers: Sequence[dict[str, Any]]) -> None:
        if hasattr(signal, "pthread_sigmask"):
            # Ctrl-C reaches every process of the terminal's job. Those that this thread starts inherit its deafness.
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        asyncio.run(self._keep_all(workers))

    async def _keep_all(self, workers: Sequence[dict[str, Any]]) -> None:
        keeping = asyncio.gather(*map(self._keep, range(len(workers)), workers), return_exceptions=True)
        closing = asyncio.wrap_future(self._closing)
        await asyncio.wait([keeping, closing], return_when=asyncio.FIRST_COMPLETED)  # type: ignore[type-var]
        if keeping.done():
            self.none_left.set_result(next((str(cause) for cause in keeping.result() if cause), None))
        keeping.cancel()
        if self.nannies:
            await asyncio.wait([asyncio.create_task(nanny.close(timeout=3)) for nanny in self.nannies], timeout=5)

    async def _keep(self, number: int, options: dict[str, Any]) -> str | None:
        try:
            return await self._until_given_up(number, options)
        finally:
            self._has_started(number)

    async def _until_given_up(self, number: int, options: dict[str, Any]) -> str | None:
        failed_starts = brief_lives = 0
        while True:
            nanny: Any = Nanny(self._address, **options)
            nanny.is_far_from_the_driver = self._has_joined
            self.nannies.append(nanny)
            try:
                await nanny
            except Exception as error:
                if (failed_starts := failed_starts + 1) == STARTS:
                    return f"a worker failed to start {STARTS} times ({root_cause(error)})"
            else:
                self._has_started(number)
                failed_starts, began = 0, time.monotonic()
                await nanny.finished()
                if nanny.is_turned_away:
                    return None
                brief_lives = brief_lives + 1 if time.monotonic() - began < BRIEF_SECONDS else 0
                if brief_lives == BRIEF_LIVES:
                    return f"a worker closed itself {BRIEF_LIVES} times in a row, each time soon after it had started"
            await asyncio.sleep(1)  # If the run is over, word of that comes meanwhile.
            self.nannies.remove(nanny)
            if not failed_starts:
                say("A worker here has lost its link to the run, and joins again.")

    def _has_started(self, number: int) -> None:
        self._starting.discard(number)
        if not (self._starting or self.started.done()):
            self.started.set_result(None)
