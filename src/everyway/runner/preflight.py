"""What a worker runs for every call: first prove that it is fit, then do the work."""

import pickle
import socket
import traceback
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from everyway.core.errors import ResultError
from everyway.store.layout import Folder

Outcome = tuple[str, Any]
"""`done` and a result; or `unfit`, `storage` or `failed`, and a message."""


class Needs(NamedTuple):
    """What a worker must have, besides the driver's code."""

    folder: Folder
    witness: str
    """A file in the folder that the worker must see."""
    memory: int = 0


def make_gate() -> Callable[[dict[str, str], bytes, bytes | None], Outcome]:
    """A nested function travels by value, so it can report on a worker that has other code, or none.

    Everything else travels as bytes, which the scheduler never opens: it needs no everyway installed.
    """

    def gate(expected: dict[str, str], needs: bytes, call: bytes | None) -> tuple[str, Any]:
        try:
            from everyway.runner.identity import IDENTITY
        except Exception as error:
            return "unfit", f"cannot import everyway ({error})"
        if other := [f"{k} {IDENTITY.get(k)}, not {v}" for k, v in expected.items() if IDENTITY.get(k) != v]:
            return "unfit", f"runs other code than the driver ({'; '.join(other)})"
        from everyway.runner.preflight import attempt

        return attempt(needs, call)

    return gate


def attempt(needs: bytes, call: bytes | None) -> Outcome:
    """Failures are returned, not raised, so that the driver says what they mean and no log fills with tracebacks."""
    try:
        _prove(needs)
    except (ResultError, ImportError) as error:
        return "unfit", str(error)
    try:
        return "done", call and pickle.loads(call)()
    except ResultError as error:
        return "storage", f"{error} (on {socket.gethostname()})"
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        return ("failed", f"{type(error).__name__}: {error} (in {place.name}, {place.filename} line {place.lineno})")


@lru_cache(maxsize=64)
def _prove(pickled: bytes) -> None:
    needs: Needs = pickle.loads(pickled)
    if not needs.folder.has(needs.witness):
        raise ResultError(f"doesn't see the driver's {needs.folder}; --out must be a shared folder or an object store")
    if needs.memory > (limit := _memory_for_a_task()):
        raise ResultError(
            f"has {limit / 2**30:.2f} GiB for each thread, and a task needs {needs.memory / 2**30:.2f} GiB"
        )


def _memory_for_a_task() -> float:
    from distributed import Worker
    from distributed.system import MEMORY_LIMIT

    # `get_worker` knows the worker only within a task, and the roll call is not one.
    limits = [
        (worker.memory_manager.memory_limit or MEMORY_LIMIT) / worker.state.nthreads for worker in Worker._instances
    ]
    return float(min(limits, default=MEMORY_LIMIT))
