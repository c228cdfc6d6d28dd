"""Run calls on the workers through a bounded window, whatever happens to the workers meanwhile."""

from __future__ import annotations

import queue
import socket
import time
import uuid
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import cloudpickle

from everyway.core.errors import ResultError
from everyway.core.words import say
from everyway.runner.cluster import Cluster
from everyway.runner.identity import IDENTITY, MUST_AGREE
from everyway.runner.preflight import Needs, Outcome, make_gate
from everyway.runner.progress import progress

if TYPE_CHECKING:
    from distributed import Client, Future

T = TypeVar("T")

ATTEMPTS = 3
"""For a call that raises. One that Dask blames for killing workers gets as many rounds of four deaths."""
SMALL_BYTES = 32 << 20
"""Less data than this is read sooner than a cluster starts."""
SCHEDULER_SECONDS = 60


class Failure(NamedTuple):
    """A call that failed every attempt."""

    reason: str


def dispatch(
    cluster: Cluster,
    tasks: Sequence[int],
    call: Callable[[int], Callable[[], T]],
    needs: Needs,
    label: str,
    before: int = 0,
) -> Iterator[tuple[int, T | Failure]]:
    """Run `call(task)()` for each task on the workers, and yield the results as they come."""
    if not tasks:
        return
    window = _Window(cluster.client, needs)
    waiting, attempts, done = deque(tasks), Counter[int](), 0
    try:
        with progress(label, before + len(tasks), before) as update:
            while done < len(tasks):
                window.watch()
                while some := [waiting.popleft() for _ in range(min(window.room, len(waiting)))]:
                    window.submit({task: call(task) for task in some})
                for task, (status, value) in window.collect():
                    attempts[task] += 1
                    if status == "unfit":
                        raise window.unfit(value)
                    if status != "done" and attempts[task] < ATTEMPTS:
                        waiting.appendleft(task)
                    elif status == "storage":
                        raise ResultError(value)
                    else:
                        done += 1
                        yield task, value if status == "done" else Failure(value)
                update(done)
    finally:
        window.release()


def read_all(
    cluster: Cluster,
    tasks: Sequence[int],
    call: Callable[[int], Callable[[], T]],
    needs: Needs,
    label: str,
    size: float,
) -> Iterator[tuple[int, T]]:
    """`dispatch` for calls that only read `size` bytes in all, and must all succeed."""
    if size < SMALL_BYTES and cluster.is_local:
        yield from ((task, call(task)()) for task in tasks)
        return
    for task, result in dispatch(cluster, tasks, call, needs, label):
        if isinstance(result, Failure):
            raise ResultError(f"{label} failed: {result.reason}")
        yield task, result


class _Window:
    """The calls that the scheduler knows of: enough to keep every thread busy, and no more."""

    def __init__(self, client: Client, needs: Needs) -> None:
        self.client, self.gate = client, make_gate()
        self.terms = {key: IDENTITY[key] for key in MUST_AGREE}, cloudpickle.dumps(needs)
        self.running: dict[Future[Outcome], int] = {}
        self.finished: queue.SimpleQueue[Future[Outcome]] = queue.SimpleQueue()
        self.threads, self.looked, self.submitted = -1, 0.0, 0

    @property
    def room(self) -> int:
        return min(100, 2 * self.threads + 2 - len(self.running))

    def watch(self) -> None:
        """Follow the cluster's size, and notice if the scheduler is gone."""
        if self.client.status != "running":
            raise _lost_scheduler()
        if time.monotonic() - self.looked > 2:
            threads = sum(self._ask(self.client.nthreads).values())
            if not threads and self.threads:
                say("The cluster has no workers; waiting for some to join.")
            self.threads, self.looked = threads, time.monotonic()

    def submit(self, calls: dict[int, Callable[[], Any]]) -> None:
        """Together, since a message to the scheduler costs several times what one more task in it does."""
        keys = [f"everyway-{uuid.uuid4().hex}" for _ in calls]
        arguments = zip(*((*self.terms, cloudpickle.dumps(call)) for call in calls.values()), strict=True)
        self.submitted += 1
        try:
            futures = self.client.map(self.gate, *arguments, key=keys, priority=-self.submitted)
        except Exception as error:
            raise _lost_scheduler() from error
        for task, future in zip(calls, futures, strict=True):
            self.running[future] = task
            future.add_done_callback(self.finished.put)

    def collect(self) -> Iterator[tuple[int, Outcome]]:
        """Whatever has finished, after a short wait for the first."""
        ready = []
        with suppress(queue.Empty):
            ready.append(self.finished.get(timeout=0.2))
            while True:
                ready.append(self.finished.get_nowait())
        good = [future for future in ready if future.status == "finished"]
        try:
            outcomes = (
                dict(zip(good, self._ask(self.client.gather, good, asynchronous=True, seconds=10), strict=True))
                if good
                else {}
            )
        except ResultError:  # A result died with its worker, and Dask is computing it again.
            outcomes = {}
        for future in ready:
            if future in outcomes:
                yield self.running.pop(future), outcomes[future]
            elif future.status == "error":
                yield self.running.pop(future), ("failed", _why(future))
            elif future.status == "cancelled":
                raise _lost_scheduler()
            else:
                future.add_done_callback(self.finished.put)

    def unfit(self, reason: str) -> ResultError:
        """Call the roll, to name every unfit worker and not only the first."""
        gate, terms = self.gate, self.terms

        def answer() -> tuple[str, Outcome]:
            return socket.gethostname(), gate(*terms, None)

        answers = self.client.run(answer, on_error="ignore")
        lines = [
            f"  {address} on {host} {why}"
            for address, (host, (status, why)) in sorted(answers.items())
            if status == "unfit"
        ]
        return ResultError(
            "\n".join(["these workers can't take part:", *(lines or [f"  one that has since left {reason}"])])
        )

    def release(self) -> None:
        for future in self.running:
            future.release()

    def _ask(
        self, method: Callable[..., Any], *arguments: Any, seconds: float = SCHEDULER_SECONDS, **options: Any
    ) -> Any:
        async def ask() -> Any:
            return await method(*arguments, **options)

        try:
            return self.client.sync(ask, callback_timeout=seconds)
        except Exception as error:
            raise _lost_scheduler() from error


def _why(future: Future[Outcome]) -> str:
    from distributed import KilledWorker

    error = future.exception()
    return "each worker that ran it died" if isinstance(error, KilledWorker) else f"{type(error).__name__}: {error}"


def _lost_scheduler() -> ResultError:
    return ResultError("the connection to the scheduler was lost.")
