"""Run calls on the workers through a bounded window, whatever happens to the workers meanwhile."""

from __future__ import annotations

import pickle
import queue
import sys
import time
import uuid
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import cloudpickle

from everyway.core.errors import ResultError
from everyway.core.text.progress import progress
from everyway.core.text.words import say
from everyway.runner.cluster import Cluster
from everyway.runner.identity import IDENTITY, MUST_AGREE
from everyway.runner.preflight import ON_THE_WORKER, Needs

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
SCHEDULER_SECONDS, ROLL_CALL_SECONDS = 60, 5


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
    window = _Window(cluster.client_for(seconds), needs)
    waiting, attempts, done = deque(calls), Counter[int](), 0
    try:
        with progress(label, before + len(calls), before, cluster.crew, unit) as update:
            while done < len(calls):
                window.watch(cluster)
                while some := [waiting.popleft() for _ in range(min(window.room, len(waiting)))]:
                    window.submit({task: calls[task] for task in some})
                for task, event in window.collect():
                    status, value = event["status"], event["value"]
                    attempts[task] += 1
                    if status == "unfit":
                        raise window.unfit(event)
                    if status != "done" and attempts[task] < ATTEMPTS:
                        waiting.appendleft(task)
                    elif status == "storage":
                        raise ResultError(value)
                    else:
                        done += 1
                        yield task, pickle.loads(value) if status == "done" else Failure(value)
                update(done)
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


class _Window:
    """The calls that the scheduler knows of: enough to keep every thread busy, and no more."""

    def __init__(self, client: Client, needs: Needs) -> None:
        self.client, self.topic = client, f"everyway-{uuid.uuid4().hex}"
        self.terms = {
            "python": sys.version_info[:2],
            "identity": {key: IDENTITY[key] for key in MUST_AGREE},
            "needs": cloudpickle.dumps(needs._replace(folder=needs.folder and needs.folder.patient())),
            "topic": self.topic,
        }
        self.running: dict[str, tuple[int, Future[None]]] = {}
        self.events: queue.SimpleQueue[Event] = queue.SimpleQueue()
        self.workers: dict[str, int] | None = None
        self.looked, self.submitted = 0.0, 0
        with _reaching_the_scheduler():
            client.subscribe_topic(self.topic, lambda event: self.events.put(event[1]))

    @property
    def room(self) -> int:
        return min(100, 2 * sum((self.workers or {}).values()) + 2 - len(self.running))

    def watch(self, cluster: Cluster) -> None:
        """Follow the cluster's size, and notice if the scheduler is gone or the time is up."""
        seconds = min(SCHEDULER_SECONDS, cluster.seconds_left())
        if self.client.status != "running":
            raise ResultError(_LOST)
        if time.monotonic() - self.looked > 2:

            async def ask() -> Any:
                return await self.client.nthreads()

            try:
                workers = self.client.sync(ask, callback_timeout=seconds)
            except Exception as error:
                cluster.seconds_left()
                raise ResultError(_LOST) from error
            if not workers and self.workers is None:
                say("The cluster has no workers; waiting for some to join.")
            cluster.crew.become(frozenset(workers))
            self.workers, self.looked = workers, time.monotonic()

    def submit(self, calls: Mapping[int, Callable[[], Any] | None], **options: Any) -> None:
        """Submit calls in one message, since a message to the scheduler costs far more than one more call in it."""
        keys = [f"everyway-{uuid.uuid4().hex}" for _ in calls]
        # As bytes, or Dask would take a key among the arguments for a dependency.
        names = [
            {**self.terms, "key": key.encode(), "call": call and cloudpickle.dumps(call)}
            for key, call in zip(keys, calls.values(), strict=True)
        ]
        self.submitted += 1
        with _reaching_the_scheduler():
            futures = self.client.map(
                exec, [ON_THE_WORKER] * len(keys), names, key=keys, **{"priority": -self.submitted, **options}
            )
        for task, key, future in zip(calls, keys, futures, strict=True):
            self.running[key] = task, future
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
            if (key := event["key"].decode()) in self.running:
                task, future = self.running.pop(key)
                yield task, {"status": "failed", "value": _why(future)} if "future" in event else event

    def unfit(self, first: Event) -> ResultError:
        """Ask every worker whether it is fit, to name all unfit ones and not only the first.

        Busy ones are not waited for.
        """
        self._release()
        answers, deadline = {first["worker"]: first}, time.monotonic() + ROLL_CALL_SECONDS
        for address in (self.workers or {}).keys() - answers.keys():
            self.submit({0: None}, workers=[address], priority=1)
        while self.running and time.monotonic() < deadline:
            answers |= {event["worker"]: event for _, event in self.collect() if event["status"] == "unfit"}
        lines = [f"  {address} on {event['host']} {event['value']}" for address, event in sorted(answers.items())]
        return ResultError("\n".join(["these workers can't take part:", *lines]))

    def close(self) -> None:
        self._release()
        with suppress(Exception):
            self.client.unsubscribe_topic(self.topic)
            if self.client.status == "running":

                async def forget() -> None:
                    await self.client.run_on_scheduler(exec, _FORGET_TOPIC, {"topic": self.topic})

                self.client.sync(forget, callback_timeout=1)

    def _release(self) -> None:
        while self.running:
            self.running.popitem()[1][1].release()


# A scheduler keeps a topic's last thousand events for ever, and offers no call that drops them.
_FORGET_TOPIC = """
from distributed import Scheduler
for scheduler in Scheduler._instances:
    scheduler._broker.truncate(topic)
"""
_LOST = "the connection to the scheduler was lost."


@contextmanager
def _reaching_the_scheduler() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise ResultError(_LOST) from error


def _why(future: Future[None]) -> str:
    from distributed import KilledWorker

    if future.status == "cancelled":
        raise ResultError(_LOST)
    error = future.exception() if future.status == "error" else "its result was lost"
    return "each worker that ran it died" if isinstance(error, KilledWorker) else str(error)
