"""Run calls on the workers through a bounded window, whatever happens to the workers meanwhile."""

from __future__ import annotations

import queue
import sys
import time
import uuid
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from everyway.cluster.identity import IDENTITY, MUST_AGREE
from everyway.cluster.preflight import KILLED_FOR_MEMORY, ON_THE_WORKER, Needs, killed_for_memory
from everyway.cluster.reaching import CONNECTING, Cluster, seconds_of
from everyway.cluster.unfit import Pauses
from everyway.core.errors import Incurable, PuzzleError, ResultError
from everyway.core.own_code.packing import pack, unpack
from everyway.core.own_code.recipes import Call
from everyway.core.text.progress import Holdup, progress
from everyway.core.text.words import clock, say

if TYPE_CHECKING:
    from distributed import Client, Future

T = TypeVar("T")
Event = dict[str, Any]
"""A call's `key`, the `status` and `value` of its outcome, and its `worker` and `host` if it has them."""

ATTEMPTS = 3
"""How often a call is submitted before it counts as failed.

Dask itself gives up on a call once four workers have died while holding it, even if it was not the cause. That is one
attempt.
"""
SCHEDULER_SECONDS = 60
SMALL_PARCEL = 1 << 15
"""A larger parcel is sent only with a call that has come back for want of it."""


class Failure(NamedTuple):
    """A call that failed every attempt."""

    reason: str


def dispatch(
    cluster: Cluster,
    calls: Mapping[int, Callable[[], T]],
    needs: Needs,
    label: str,
    seconds: float,
    before: int = 0,
    unit: str = "tasks",
) -> Generator[tuple[int, T | Failure], None, None]:
    """Make each task's call on the workers, and yield the results as they come.

    `seconds` is roughly the size of the job that they belong to, and `before` how many of its tasks are done.
    """
    if not calls:
        return
    window = _Window(cluster, cluster.client_for(seconds, needs.is_a_users), needs)
    waiting, attempts, done, holdup = deque(calls), Counter[int](), 0, Holdup(label)
    try:
        with progress(label, before + len(calls), before, cluster.crew, unit) as update:
            while done < len(calls):
                window.watch()
                waiting.extendleft(window.stranded())
                while some := [waiting.popleft() for _ in range(min(window.room, len(waiting)))]:
                    window.submit({task: calls[task] for task in some})
                for task, event in window.collect():
                    status, value = event["status"], event["value"]
                    attempts[task] += status not in ("unfit", "not received")
                    if status in ("wrong", "incurable"):
                        raise (PuzzleError if status == "wrong" else Incurable)(value)
                    if status != "done" and attempts[task] < ATTEMPTS:
                        waiting.appendleft(task)
                    elif status == "storage":
                        raise ResultError(value)
                    else:
                        done += 1
                        yield task, unpack(value) if status == "done" else Failure(value)
                update(done)
                if len(calls) - done == 1 and window.running:
                    holdup.watch(next(iter(window.running.values())).task, done, len(window.workers or ()))
    finally:
        window.close()


def results(
    cluster: Cluster, calls: Sequence[Callable[[], T]], needs: Needs, label: str, seconds: float, unit: str = "tasks"
) -> Iterator[T]:
    """`dispatch` for calls that write nothing, and must all succeed. The results come in the order of the calls."""
    if seconds < 1 and cluster.is_local:  # It is over before Dask is imported.
        yield from (call() for call in calls)
        return
    early, due = {}, 0
    with closing(dispatch(cluster, dict(enumerate(calls)), needs, label, seconds, unit=unit)) as outcomes:
        for at, outcome in outcomes:
            if isinstance(outcome, Failure):
                raise ResultError(f"{label} failed: {outcome.reason}")
            early[at] = outcome
            while due in early:
                yield early.pop(due)
                due += 1


class _Submitted(NamedTuple):
    task: int
    future: Future[None]
    only_on: frozenset[str] | None
    """The workers that may run it, if not all may."""


class _Window:
    """The calls that the scheduler knows of: enough to keep every fit worker's threads busy, and no more."""

    def __init__(self, cluster: Cluster, client: Client, needs: Needs) -> None:
        self.cluster, self.client, self.topic = cluster, client, f"everyway-{uuid.uuid4().hex}"
        self.needs = pack(needs._replace(folder=needs.folder and needs.folder.patient()))
        self.came_back: set[int] = set()
        self.terms = {
            "python": sys.version_info[:2],
            "identity": {key: IDENTITY[key] for key in MUST_AGREE},
            "needs": self.needs.content,
            "run": cluster.run,
            "topic": self.topic,
            "has_its_own_log": not cluster.is_local,
        }
        self.running: dict[str, _Submitted] = {}
        self.events: queue.SimpleQueue[Event] = queue.SimpleQueue()
        self.workers: dict[str, int] | None = None
        """The threads of each worker that is not known to be unfit."""
        self.only_on: frozenset[str] | None = None
        self.looked, self.submitted = 0.0, 0
        self.met_a_fit_one = self.met_an_unfit_one = False
        self.lacked_memory: set[str] = set()
        self.pauses, self.held_up = Pauses(), set[str]()
        with _reaching_the_scheduler():
            client.subscribe_topic(self.topic, lambda event: self.events.put(event[1]))

    @property
    def room(self) -> int:
        if self.only_on == frozenset():
            return 0
        return min(100, 2 * sum((self.workers or {}).values()) + 2 - len(self.running))

    def watch(self) -> None:
        """Follow the cluster's size, and notice if the scheduler is gone, the time is up, or no worker is fit."""
        cluster, unfit = self.cluster, self.cluster.unfit
        cluster.seconds_left()
        if self.client.status != "running":
            raise ResultError(_LOST)
        if hopeless := cluster.why_no_worker_can_come():
            raise ResultError(hopeless)
        if time.monotonic() - self.looked <= 2:
            return
        present = self._ask(self.client.nthreads)
        if not present and self.workers is None and not cluster.is_local:
            say("The cluster has no workers; waiting for some to join.")
        # Others may be about to join a served run, and a fit worker that has gone may be about to come back.
        patience = seconds_of(CONNECTING) if cluster.is_served or self.met_a_fit_one else 0
        unfit.stop_if_all_are(present, self.met_an_unfit_one and not self.met_a_fit_one, patience)
        unfit.announce()
        fit = present.keys() - unfit.reasons.keys()
        workers = {address: present[address] for address in fit - self._paused(fit)}
        if (self.workers or {}).keys() - present.keys():
            self._say_if_killed_for_memory()
        cluster.crew.become(frozenset(workers))
        self.workers, self.looked = workers, time.monotonic()
        self.only_on = frozenset(workers) if len(workers) < len(present) else None

    def _paused(self, fit: set[str]) -> set[str]:
        """The workers that Dask has paused for their memory, and that have no task left whose end could free some."""
        if self.cluster.is_local or self.cluster.is_served:  # Ours never pause.
            return set()
        scheduler: Any = self.client.scheduler
        halted = fit - self._ask(scheduler.ncores_running).keys()
        about = self._ask(partial(scheduler.identity, n_workers=-1))["workers"] if halted else {}
        paused = {
            address: one["memory_limit"]
            for address, one in about.items()
            if address in halted and one["status"] == "paused" and not one["metrics"]["task_counts"].get("executing")
        }
        if self.pauses.note(paused, are_all=bool(fit) and fit <= paused.keys(), patience=seconds_of(CONNECTING)):
            self.held_up = {key for keys in self._ask(self.client.processing, list(paused)).values() for key in keys}
        return set(paused)

    def stranded(self) -> Iterator[int]:
        """Take back the calls whose workers have all gone or paused, and which Dask would give to no other."""
        for key, (task, future, only_on) in list(self.running.items()):
            if key in self.held_up or (only_on is not None and only_on.isdisjoint(self.workers or ())):
                del self.running[key]
                future.release()
                yield task

    def _ask(self, question: Callable[..., Any], *arguments: Any) -> Any:
        async def ask() -> Any:
            return await question(*arguments)

        seconds = min(SCHEDULER_SECONDS, self.cluster.seconds_left())
        try:
            return self.client.sync(ask, callback_timeout=seconds)
        except Exception as error:
            self.cluster.seconds_left()
            raise ResultError(_LOST) from error

    def _say_if_killed_for_memory(self) -> None:
        for when, event in self._ask(self.client.get_events, KILLED_FOR_MEMORY):
            if event["worker"] in (self.workers or {}).keys() - self.lacked_memory:
                self.lacked_memory.add(event["worker"])
                say(f"{clock(when)} {killed_for_memory(event)}")

    def submit(self, calls: Mapping[int, Callable[[], Any]]) -> None:
        """Submit calls in one message, since a message to the scheduler costs far more than one more call in it."""
        keys = [f"everyway-{uuid.uuid4().hex}" for _ in calls]
        names = []
        for key, (task, call) in zip(keys, calls.items(), strict=True):
            content, its_parcels = pack(call)
            every = (self.needs.parcels | its_parcels).items()
            parcels = {name: parcel for name, parcel in every if task in self.came_back or len(parcel) < SMALL_PARCEL}
            # The key as bytes, or Dask would take it for a dependency.
            names.append({**self.terms, "key": key.encode(), "call": content, "parcels": parcels})
        self.submitted += 1
        options: dict[str, Any] = {"priority": -self.submitted, "workers": self.only_on and sorted(self.only_on)}
        with _reaching_the_scheduler():
            futures = self.client.map(exec, [ON_THE_WORKER] * len(keys), names, key=keys, **options)
        for task, key, future in zip(calls, keys, futures, strict=True):
            self.running[key] = _Submitted(task, future, self.only_on)
            future.add_done_callback(self._ended)

    def _ended(self, future: Future[None]) -> None:
        """A call's own event comes before this one, which matters only if there was none."""
        self.events.put({"key": str(future.key).encode(), "future": future})

    def collect(self) -> Iterator[tuple[int, Event]]:
        """Whatever has finished, after a short wait for the first."""
        ready = []
        with suppress(queue.Empty):
            ready.append(self.events.get(timeout=0.2))
            while True:
                ready.append(self.events.get_nowait())
        for event in ready:
            if (submitted := self.running.pop(event["key"].decode(), None)) is None:
                continue
            if "future" in event:
                event = {"status": "failed", "value": self._why(submitted.future)}
            elif event["status"] == "not received":
                self.came_back.add(submitted.task)
            elif event["status"] != "unfit":
                self.met_a_fit_one = True
            elif event["worker"] not in self.cluster.unfit.reasons:
                self.cluster.turn_away(event["worker"], event["host"], event["value"])
                self.met_an_unfit_one, self.looked = True, 0
            yield submitted.task, event

    def _why(self, future: Future[None]) -> str:
        """Why a call ended without an outcome. A scheduler that is gone is asked nothing, since that would hang."""
        from distributed import KilledWorker

        if future.status == "cancelled":
            raise ResultError(_LOST)
        error = future.exception() if future.status == "error" else "its result was lost"
        if not isinstance(error, KilledWorker):
            return str(error)
        self._say_if_killed_for_memory()
        for_memory = ", and workers were killed for their memory" if self.lacked_memory else ""
        return f"each worker that ran it died{for_memory}"

    def close(self) -> None:
        self.cluster.unfit.announce(held=0)
        while self.running:
            self.running.popitem()[1].future.release()
        if self.client.status != "running":
            return

        async def forget() -> None:
            await self.client.run_on_scheduler(Call(eval, _FORGET_TOPIC), topic=self.topic)

        try:
            self.client.unsubscribe_topic(self.topic)
            self.client.sync(forget, callback_timeout=1)
        except OSError:  # The scheduler is gone, or too busy to wait for.
            pass
        except Exception as error:
            say(f"The scheduler keeps this run's last events, since it failed to drop them: {error!r}")


# A scheduler keeps a topic's last thousand events for ever, and offers no call that drops them. This travels as text,
# since the scheduler may have another Python.
_FORGET_TOPIC = "lambda dask_scheduler, topic: dask_scheduler._broker.truncate(topic)"
_LOST = "the connection to the scheduler was lost."


@contextmanager
def _reaching_the_scheduler() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise ResultError(_LOST) from error
