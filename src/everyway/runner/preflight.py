"""What a worker runs for every call: first prove that it is fit, then do the work, then say how it went."""

import importlib
import pickle
import socket
import traceback
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import cloudpickle

from everyway.core import memory
from everyway.core.errors import InputError, ResultError
from everyway.store.folder import Folder, StorageError

Outcome = tuple[str, bytes | str]
"""`done` and a pickled result; or `unfit`, `storage` or `failed`, and a message."""

# This travels as text, so that it can report on a worker with other code, with none, or with a Python that would crash
# on the driver's bytecode. Everything else travels as bytes, which the scheduler never opens: it needs no everyway.
# The outcome returns as an event, on the connection that the worker opened. A result would have to be fetched, and
# a firewall may keep the scheduler from connecting to the worker.
ON_THE_WORKER = """
import socket, sys
from distributed import get_worker
try:
    if sys.version_info[:2] != tuple(python):
        raise RuntimeError("has Python %d.%d, and the driver has %d.%d" % (*sys.version_info[:2], *python))
    try:
        from everyway.runner.identity import IDENTITY
    except Exception as error:
        raise RuntimeError(f"cannot import everyway ({error})")
    if other := [f"{k} {IDENTITY.get(k)}, not {v}" for k, v in identity.items() if IDENTITY.get(k) != v]:
        raise RuntimeError(f"runs other code than the driver ({'; '.join(other)})")
except RuntimeError as error:
    status, value = "unfit", str(error)
else:
    from everyway.runner.preflight import attempt
    status, value = attempt(topic, needs, call)
get_worker().log_event(topic, {"key": key, "status": status, "value": value, "host": socket.gethostname()})
"""


class Needs(NamedTuple):
    """What a worker must have, besides the driver's everyway."""

    folder: Folder | None = None
    witness: str = ""
    """A file in the folder that the worker must see."""
    code: Mapping[type, frozenset[str]] = {}
    """The classes of a puzzle from outside, each with the hashes that its files must have."""
    memory: int = 0


def attempt(topic: str, needs: bytes, call: bytes | None) -> Outcome:
    """Failures are returned, not raised, so that the driver says what they mean and no log fills with tracebacks."""
    try:
        if lack := _lack(topic, needs):
            return "unfit", lack
        return "done", cloudpickle.dumps(call and pickle.loads(call)())
    except StorageError as error:
        return "storage", f"{error} (on {socket.gethostname()})"
    except (ResultError, InputError) as error:
        return "failed", str(error)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        return "failed", f"{type(error).__name__}: {error} (in {place.name}, {place.filename} line {place.lineno})"


@lru_cache(maxsize=64)
def _lack(topic: str, pickled: bytes) -> str | None:
    """The answer is kept for one run, whose `topic` is its own. By the next, what was lacking may be there."""
    from distributed import get_worker

    importlib.invalidate_caches()
    try:
        needs: Needs = pickle.loads(pickled)
    except (ImportError, AttributeError) as error:
        return f"lacks code that the driver has ({error})"
    if other := sorted({cls.__module__ for cls, source in needs.code.items() if vars(cls).get("_sources") != source}):
        return f"runs other code than the driver (in {', '.join(other)})"
    if needs.folder and not replace(needs.folder, between_looks=_still_wanted).has(needs.witness):
        return f"doesn't see the driver's {needs.folder}; --out must be a shared folder or an object store"
    worker = get_worker()
    limit = min(worker.memory_manager.memory_limit or memory.limit(), memory.limit()) / worker.state.nthreads
    if needs.memory > limit:
        return f"has {limit / 2**30:.2f} GiB for each thread, and a task needs {needs.memory / 2**30:.2f} GiB"
    return None


def _still_wanted() -> None:
    """A driver that stops takes its marker away, and cancels its calls. That is no slow NFS, to be waited for."""
    from distributed import get_worker

    worker = get_worker()
    if (task := worker.state.tasks.get(worker.get_current_task())) is None or task.state == "cancelled":
        raise ResultError("the run was stopped.")
