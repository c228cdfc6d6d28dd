"""Start Dask's scheduler and workers so that only those who have the run's key can reach them.

Plain `tcp://` would run code for anyone who connects, and on a shared machine that includes loopback.
"""

import ipaddress
import logging
import math
import os
import signal
import socket
import sys
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from multiprocessing import resource_tracker
from tempfile import TemporaryDirectory
from typing import Any

import dask
from distributed import Client, Scheduler, SpecCluster, Worker
from distributed.comm.addressing import get_address_host
from distributed.utils import get_ip, get_ip_interface

from everyway.cluster.keys import Key
from everyway.core import memory
from everyway.core.errors import InputError, ResultError
from everyway.core.text.words import root_cause, say

LOOPBACK = "127.0.0.1"
FILES_A_WORKER = 20
"""The pipes and sockets that a process holds for each worker that it starts."""
VARIABLES = {"MALLOC_TRIM_THRESHOLD_": 1 << 28, "MALLOC_MMAP_THRESHOLD_": 1 << 25, "VECLIB_MAXIMUM_THREADS": 1}
"""For a worker. Dask has malloc hand back each freed array at once, and faulting the pages in again slows a task by a
quarter. The last keeps Apple's BLAS to one thread, which threadpoolctl can't do."""
_SETTINGS = {
    **{f"distributed.nanny.pre-spawn-environ.{name}": value for name, value in VARIABLES.items()},
    # Dask's profiler would stop each worker a hundred times a second, and on Python 3.11 can freeze it for good.
    "distributed.worker.profile.enabled": False,
    # A site's limits on time would close the workers or the scheduler for good, or fail the tasks that wait.
    "distributed.worker.lifetime.duration": None,
    "distributed.scheduler.idle-timeout": None,
    "distributed.scheduler.no-workers-timeout": None,
    # Near its limit a worker would pause until it has spilled some results. It keeps none, so that would be for ever.
    **{f"distributed.worker.memory.{name}": False for name in ("target", "spill", "pause")},
    # The dashboard needs only these. Among the others is a proxy to the workers' machines.
    "distributed.scheduler.http.routes": ["distributed.http.statics"],
}
_IGNORE_CTRL_C = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\n"
"""For Windows, where a worker can't inherit that from the thread that starts it."""
_STAY_QUIET = "import logging\nlogging.getLogger('distributed').setLevel(logging.CRITICAL)\n"
"""A worker's own `silence_logs` ends while it is still closing."""
MAIN_GUARD = 'Each worker imports the script that calls everyway, which must do so under `if __name__ == "__main__":`.'

Spec = dict[str, Any]
"""A class of Dask's as `cls`, with its `options`."""


class _WithoutHttp:
    """HTTP has no key, and no option of Dask's leaves that server out."""

    def start_http_server(self, *_: Any, **__: Any) -> None:
        pass


class SchedulerWithoutHttp(_WithoutHttp, Scheduler):
    pass


class WorkerWithoutHttp(_WithoutHttp, Worker):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        """Given no address, it would listen on all. Its nanny has chosen the one that leads to the scheduler."""
        if not (options.get("host") or options.get("interface")):
            options["host"] = get_address_host(options["nanny"])
        super().__init__(*arguments, **options)


def own_address(interface: str | None) -> str:
    """That of the interface; or else that of this machine's name; or, if that is loopback, that of its usual route."""
    if interface is not None:
        try:
            return str(get_ip_interface(interface))
        except ValueError as error:
            raise InputError(f"--interface: {error}") from error
    with suppress(OSError):
        if not ipaddress.ip_address(address := socket.gethostbyname(socket.gethostname())).is_loopback:
            return address
    return str(get_ip())


def scheduler_spec(key: Key, host: str, dashboard: bool = False, port: int = 0) -> Spec:
    if dashboard and not find_spec("bokeh"):
        raise InputError("--dashboard needs bokeh, which the extra `dashboard` installs.")
    options = {"host": host, "port": port, "protocol": "tls", "security": key.security}
    web = {"dashboard": dashboard, "dashboard_address": f"{LOOPBACK}:0", "jupyter": False}
    return {"cls": Scheduler if dashboard else SchedulerWithoutHttp, "options": options | web}


def worker_threads(key: Key, threads: int) -> list[Spec]:
    """One worker in this process. It has no memory limit, since this process's memory is mostly its owner's."""
    return [{"cls": WorkerWithoutHttp, "options": _of_a_worker(key, LOOPBACK, threads, 0)}]


def worker_processes(
    closing: ExitStack, key: Key, workers: int, host: str | None, limit: float = math.inf
) -> list[dict[str, Any]]:
    """The options of workers of one thread, with at most `limit` bytes each. This process is made ready for them."""
    if any(
        frame.f_globals.get("__name__") == "__mp_main__" and frame.f_code.co_name == "<module>"
        for frame, _ in traceback.walk_stack(None)
    ):
        raise ResultError(f"this process is itself a worker that is starting. {MAIN_GUARD}")
    closing.callback(_restore_environment, dict(os.environ))
    if hasattr(signal, "SIGHUP"):
        # Started with the signal blocked, this helper of multiprocessing outlives a hang-up instead of complaining.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])
        resource_tracker.ensure_running()
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
    allow_open_files(workers)
    options = _of_a_worker(key, host, 1, int(min(limit, memory.limit() // workers)))
    return [options | {"worker_class": WorkerWithoutHttp, "preload": [_IGNORE_CTRL_C + _STAY_QUIET]}] * workers


def _of_a_worker(key: Key, host: str | None, threads: int, memory_limit: int) -> dict[str, Any]:
    options = {"host": host, "protocol": "tls", "security": key.security, "silence_logs": logging.CRITICAL}
    return options | {"nthreads": threads, "memory_limit": memory_limit}


def start(closing: ExitStack, key: Key, scheduler: Spec, workers: list[Spec]) -> Client:
    """The scheduler runs in a thread of this process."""
    configure(closing)
    try:
        cluster = SpecCluster(dict(enumerate(workers)), scheduler, security=key.security, silence_logs=logging.CRITICAL)
    except RuntimeError as error:
        if port := scheduler["options"]["port"]:
            raise InputError(f"cannot listen on --port {port}: {root_cause(error)}. Choose another.") from error
        raise ResultError(f"the cluster didn't start ({root_cause(error)}).") from error
    closing.callback(close, cluster)
    client = Client(cluster, set_as_default=False)
    closing.callback(close, client)
    if scheduler["options"]["dashboard"]:
        port = client.scheduler_info()["services"]["dashboard"]
        say(f"Dashboard, for any user of this machine: http://{LOOPBACK}:{port}/status")
    return client


def configure(closing: ExitStack) -> None:
    quieten(closing)
    closing.enter_context(private_scratch())
    closing.enter_context(dask.config.set(_SETTINGS))


@contextmanager
def private_scratch() -> Iterator[None]:
    """Dask imports modules from its scratch folder, which by default is one in /tmp that any user could have made."""
    if above := dask.config.get("temporary-directory", None):
        os.makedirs(above, exist_ok=True)  # A fresh node may lack it, and Dask itself would make it.
    with (
        TemporaryDirectory(dir=above or None, ignore_cleanup_errors=True) as folder,
        dask.config.set({"temporary-directory": folder}),
    ):
        yield


def quieten(closing: ExitStack) -> None:
    """Silence Dask, which logs a traceback for each lost worker or link. The runner says what those mean."""
    for name in ("distributed", "distributed.client", "distributed.scheduler", "tornado", "asyncio"):
        logger = logging.getLogger(name)
        closing.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)


def allow_open_files(workers: int) -> None:
    """Raise the limit on open files, or say that it is too low. macOS allows 256 unless a process asks for more."""
    if sys.platform == "win32":
        return
    import resource

    needed = 64 + FILES_A_WORKER * workers
    allowed, most = (math.inf if n == resource.RLIM_INFINITY else n for n in resource.getrlimit(resource.RLIMIT_NOFILE))
    if allowed >= 2 * needed:
        return
    with suppress(ValueError, OSError):  # macOS calls its hard limit infinite, and refuses past one of its own.
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (int(min(2 * needed, most)), hard))
    if (allowed := resource.getrlimit(resource.RLIMIT_NOFILE)[0]) < needed:
        raise InputError(
            f"{workers} workers need about {needed} open files, and this system allows a process {allowed}. "
            "Raise that limit (`ulimit -n`), or use fewer --workers."
        )


def _restore_environment(before: dict[str, str]) -> None:
    """Undo what Dask does to this process's environment when it starts workers, such as setting OMP_NUM_THREADS."""
    for name in (
        *dask.config.get("distributed.nanny.pre-spawn-environ"),
        *VARIABLES,
        "PYTHONHASHSEED",
        "__DASK_PARENT_PID",
    ):
        if name in before:
            os.environ[name] = before[name]
        else:
            os.environ.pop(name, None)


def close(thing: object) -> None:
    """The results are safe by now, so a cluster that is slow to close is not waited for."""
    with suppress(Exception):
        thing.close(timeout=3)  # type: ignore[attr-defined]
