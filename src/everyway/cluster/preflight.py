"""What a worker runs for every call: first prove that it is fit, then do the work, then say how it went."""

import math
import socket
import threading
import traceback
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import dask

from everyway.cluster.unfit import AGAINST_PAUSING
from everyway.core import memory
from everyway.core.errors import Incurable, InputError, PuzzleError, ResultError
from everyway.core.own_code.packing import NotReceived, OtherCode, pack, unpack
from everyway.store.folder import Folder, StorageError

Outcome = tuple[str, bytes | str]
"""`done` and a pickled result; or else a message, with one of the other words that `attempt` gives."""

KILLED_FOR_MEMORY = "worker-restart-memory"
"""The topic under which Dask records that. It says so only in a log, which everyway silences."""
PROCESS_BYTES = 350 << 20
"""What a worker's process takes without a task's tables: its libraries, its compiled kernels and a part's buffers."""

# This travels as text, so that it can report on a worker with other code, with none, or with a Python that would crash
# on the driver's bytecode. Everything else travels as bytes, which the scheduler never opens: it needs no everyway.
# The outcome returns as an event, on the connection that the worker opened. A result would have to be fetched, and
# a firewall may keep the scheduler from connecting to the worker.
ON_THE_WORKER = """
import socket, sys
from distributed import get_worker
worker = get_worker()
try:
    if sys.version_info[:2] != tuple(python):
        raise RuntimeError("has Python %d.%d, and the driver has %d.%d" % (*sys.version_info[:2], *python))
    try:
        import everyway
    except Exception as error:
        raise RuntimeError(f"cannot import everyway ({error})")
    try:
        from everyway.cluster.identity import IDENTITY
    except ImportError:
        raise RuntimeError("runs other code than the driver (another release of everyway)")
    if other := [f"{k} {IDENTITY.get(k)}, not {v}" for k, v in identity.items() if IDENTITY.get(k) != v]:
        raise RuntimeError(f"runs other code than the driver ({'; '.join(other)})")
except RuntimeError as error:
    status, value = "unfit", str(error)
else:
    from everyway.cluster.preflight import attempt
    status, value = attempt(topic, needs, call, parcels)
if status == "unfit" and has_its_own_log and getattr(worker, "unfit_for", None) != run:
    worker.unfit_for = run
    print(f"everyway: the worker {worker.address} can't take part in the run: it {value}.", file=sys.stderr, flush=True)
worker.log_event(topic, {"key": key, "status": status, "value": value, "host": socket.gethostname()})
"""


class Needs(NamedTuple):
    """What a worker must have, besides the driver's everyway."""

    folder: Folder | None = None
    witness: str = ""
    """A file in the folder that the worker must see."""
    lack: Callable[[], str | None] | None = None
    """The worker calls this to find what else it lacks."""
    memory: int = 0
    is_a_users: bool = False
    """The calls run a user's code."""
    one_at_a_time: bool = False
    """That code is installed, so all the threads of a process have the same copy."""


_turn = threading.Lock()


def attempt(topic: str, needs: bytes, call: bytes, parcels: Mapping[str, bytes]) -> Outcome:
    """Failures are returned, not raised, so that the driver says what they mean and no log fills with tracebacks."""
    try:
        opened: Needs = unpack(needs, parcels)
        with _turn if opened.one_at_a_time else nullcontext():
            if lack := _lack(topic, needs):
                return "unfit", lack
            return "done", pack(unpack(call)(), is_a_result=True).content
    except NotReceived:
        return "not received", ""
    except OtherCode as error:
        return "unfit", str(error)
    except StorageError as error:
        return "storage", f"{error} (on {socket.gethostname()})"
    except (PuzzleError, InputError) as error:
        return "wrong", str(error)
    except Incurable as error:
        return "incurable", str(error)
    except ResultError as error:
        return "failed", str(error)
    except Exception as error:
        return "failed", _described(error)


def _described(error: Exception) -> str:
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} (in {place.name}, {place.filename} line {place.lineno})"


def room_for_a_task(limit: int, threads: int = 1) -> int:
    """The bytes that each thread's tables may take, before Dask kills a worker that has this limit."""
    killed_at = limit * _killed_at()
    return max(1 << 20, int(killed_at - PROCESS_BYTES) // threads)  # Smaller tables are lost in the process's own.


def to_ask_for(tables: int) -> int:
    """The limit at which a worker of one thread has room for these, in whole hundreds of MiB."""
    return math.ceil((tables + PROCESS_BYTES) / _killed_at() / (100 << 20)) * (100 << 20)


def _killed_at() -> float:
    return float(dask.config.get("distributed.worker.memory.terminate", 0.95) or 1)


def killed_for_memory(event: Mapping[str, Any]) -> str:
    return (
        f"The worker {event['worker']} was killed for its memory, at {event['rss'] / 2**20:,.0f} MiB. Give each worker "
        "more, or use fewer on a machine."
    )


@lru_cache(maxsize=64)
def _lack(topic: str, pickled: bytes) -> str | None:
    """The answer is kept for the calls of one `topic`. By the next run, what was lacking may be there."""
    from distributed import get_worker

    needs: Needs = unpack(pickled)
    try:
        lack = needs.lack and needs.lack()
    except Exception as error:  # The driver ran the same code without one.
        return f"can't run the puzzle's code ({_described(error)})"
    if lack:
        return lack
    if needs.folder and not replace(needs.folder, between_looks=_still_wanted).has(needs.witness):
        return f"doesn't see the driver's {needs.folder}; --out must be a shared folder or an object store"
    worker = get_worker()
    limit = min(worker.memory_manager.memory_limit or memory.limit(), memory.limit())
    if needs.memory > (room := room_for_a_task(limit, worker.state.nthreads)):
        return (
            f"has {limit / 2**30:.2f} GiB of memory. Beside its own process that leaves {room / 2**30:.2f} GiB for "
            f"each thread, and a task needs {needs.memory / 2**30:.2f} GiB"
        )
    pauses_at = (worker.memory_manager.memory_limit or 0) * (worker.memory_manager.memory_pause_fraction or 0)
    if pauses_at and needs.memory > max(1 << 20, (pauses_at - PROCESS_BYTES) / worker.state.nthreads):
        return (
            f"would be paused by Dask at {pauses_at / 2**30:.2f} GiB, and a task needs {needs.memory / 2**30:.2f} GiB "
            f"beside its own process. {AGAINST_PAUSING[:-1]}"
        )
    return None


def _still_wanted() -> None:
    """A driver that stops takes its marker away, and cancels its calls. That is no slow NFS, to be waited for."""
    from distributed import get_worker

    worker = get_worker()
    if (task := worker.state.tasks.get(worker.get_current_task())) is None or task.state == "cancelled":
        raise ResultError("the run was stopped.")
