"""The workers that can't take part in a run, and when there is no use in waiting for others."""

import time
from collections.abc import Collection, Mapping

from everyway.core.errors import ResultError
from everyway.core.text.words import clock, say

AGAINST_PAUSING = "Give each worker more memory, or start it with DASK_DISTRIBUTED__WORKER__MEMORY__PAUSE=False."
HOLD_SECONDS = 2
"""A worker is named only after this long, since the run may stop meanwhile, and then names them all together."""


class Unfit:
    def __init__(self) -> None:
        self.reasons: dict[str, str] = {}
        """A sentence for each worker's address."""
        self._unsaid: dict[str, float] = {}
        self._hopeless_since: float | None = None

    def add(self, address: str, host: str, reason: str) -> None:
        self.reasons[address], self._unsaid[address] = f"{address} on {host} {reason}", time.monotonic()

    def announce(self, held: float = HOLD_SECONDS) -> None:
        for address, found in list(self._unsaid.items()):
            if time.monotonic() - found >= held:
                del self._unsaid[address]
                say(f"{clock(time.time())} The worker {self.reasons[address]}. It gets no tasks.")

    def stop_if_all_are(self, present: Collection[str], gone_count_too: bool, patience: float) -> None:
        """Raise `ResultError` once the run has had only unfit workers for `patience` seconds."""
        if not (self.reasons.keys() >= {*present} and (present or gone_count_too)):
            self._hopeless_since = None
            return
        self._hopeless_since = self._hopeless_since or time.monotonic()
        if time.monotonic() - self._hopeless_since >= patience:
            self._unsaid.clear()
            lines = [f"  {reason}" for _, reason in sorted(self.reasons.items())]
            raise ResultError("\n".join(["it has no workers but these, which can't take part:", *lines]))


class Pauses:
    """The workers that Dask has paused. One goes on only when its memory falls, which that of an idle one won't."""

    def __init__(self) -> None:
        self._named: set[str] = set()
        self._paused: set[str] = set()
        self._all_since: float | None = None

    def note(self, limits: Mapping[str, int], are_all: bool, patience: float) -> bool:
        """Returns whether one has newly paused. Raises `ResultError` once all have been so for `patience` seconds."""
        for address in limits.keys() - self._named:
            self._named.add(address)
            say(
                f"{clock(time.time())} Dask has paused the worker {address}, which is near its memory limit of "
                f"{limits[address] / 2**30:.2f} GiB. It gets no tasks. {AGAINST_PAUSING}"
            )
        self._all_since = (self._all_since or time.monotonic()) if are_all else None
        if self._all_since and time.monotonic() - self._all_since >= patience:
            raise ResultError(f"Dask has paused all its workers for their memory. {AGAINST_PAUSING}")
        is_news, self._paused = bool(limits.keys() - self._paused), set(limits)
        return is_news
