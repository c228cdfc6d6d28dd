"""How far each dataset of a store has come, and who is at work on it now."""

import time
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from everyway.core.errors import InputError, ResultError
from everyway.core.protocol.summary import Summary
from everyway.core.text.progress import time_left
from everyway.store import markers
from everyway.store.layout import Dataset, Store
from everyway.store.opened import Opened
from everyway.store.peers import Peers
from everyway.store.verdict import summarise, unreadable


@dataclass(frozen=True)
class Status:
    summary: Summary
    drivers: tuple[str, ...] = ()
    workers: int | None = 0
    """How many are working on it. None if its driver doesn't say."""
    idle_seconds: int | None = None
    """How long ago a task last ended."""
    queued: bool = False
    """Whether its driver is still busy with an earlier dataset. Its state is `running` all the same."""
    waiting_since: float | None = None
    """The Unix time since which its drivers have had no workers."""
    seconds_left: float | None = None
    """The work that is left, in seconds of one core at the pace so far."""
    clock_seconds_left: float | None = None
    """The time left on the clock, at the recent pace of its workers."""

    def as_dict(self) -> dict[str, Any]:
        return self.summary.as_dict() | {name: value for name, value in vars(self).items() if name != "summary"}


def statuses(store: Store) -> list[Status]:
    datasets, peers = store.datasets(), Peers(store)
    return [_status(dataset, peers) for dataset in datasets]


def _status(dataset: Dataset, peers: Peers) -> Status:
    try:
        opened = Opened(dataset).look_into()
        summary = summarise(opened, peers)
        drivers = [] if summary.complete else markers.drivers(dataset)
    except (ResultError, InputError) as error:
        return Status(unreadable(dataset, error))
    ends = sorted(datetime.fromisoformat(one.origin.ended).timestamp() for one in opened.parts.values() if one.origin)
    left, active = (
        opened.header.tasks - summary.tasks_done,
        [one.activity for one in drivers if not one.activity.queued],
    )
    status = Status(
        summary,
        tuple(dict.fromkeys(driver.name for driver in drivers)),
        idle_seconds=max(0, round(time.time() - ends[-1])) if ends else None,
        seconds_left=round(summary.seconds / summary.tasks_done * left, 1) if summary.tasks_done else None,
    )
    if not active:
        return replace(status, queued=bool(drivers))
    if working := [one for one in active if one.workers]:
        workers = sum(one.workers or 0 for one in working)
        seconds = time_left(ends, min(one.since for one in working), workers, left)
        return replace(status, workers=workers, clock_seconds_left=seconds and round(seconds))
    if all(one.workers == 0 for one in active):
        return replace(status, waiting_since=max(one.since for one in active))
    return replace(status, workers=None)
