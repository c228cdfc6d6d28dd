"""The workers that can't take part in a run, and when there is no use in waiting for others."""

import time
from collections.abc import Collection

from everyway.core.errors import ResultError
from everyway.core.text.words import clock, say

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
