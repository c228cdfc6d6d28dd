"""Reach a Dask cluster, or start one on this machine, only once there is work for it."""

from __future__ import annotations

import json
import logging
import math
import os
import signal
import sys
import time
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from multiprocessing import current_process, resource_tracker
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import dask
import dask.system
import dask.utils

from everyway.core.errors import InputError, ResultError
from everyway.core.text.progress import Crew
from everyway.core.text.words import say
from everyway.store.folder import refresh

if TYPE_CHECKING:
    from distributed import Client

MOST_WORKERS = 1024
FILES_A_WORKER = 20
"""The pipes and sockets that the driver holds for each worker that it starts."""
SMALL_SECONDS = 2
"""A job of less work than this is done by threads of this process, sooner than worker processes would start."""
IGNORE_CTRL_C = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\n"
_MAIN_GUARD = 'Each worker imports the script that calls everyway, which must do so under `if __name__ == "__main__":`.'
_LOCAL_SETTINGS = {
    # Dask's profiler would stop each worker a hundred times a second, and on Python 3.11 can freeze it for good.
    "distributed.worker.profile.enabled": False,
    # Dask has malloc hand back each freed array at once, and faulting the pages in again slows a task by a quarter.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
    # Dask closes a worker for good if it is not back 15 s after it died, and the run would then wait for ever.
    "distributed.deploy.lost-worker-timeout": "3650d",
}


class OutOfTime(Exception):
    """The time limit is near."""


class Cluster:
    """The workers of one command.

    They are those of a given client, address or file; or so many local `workers`; or those at Dask's configured
    address; or else one local worker for each core.

    It is ours for `time_limit` seconds from now, of which the last few are kept for stopping.
    """

    def __init__(
        self,
        workers: int | None = None,
        scheduler: str | None = None,
        scheduler_file: str | os.PathLike[str] | None = None,
        client: Client | None = None,
        time_limit: float = math.inf,
    ) -> None:
        options = {"--workers": workers, "--scheduler": scheduler, "--scheduler-file": scheduler_file, "client": client}
        given = [name for name, value in options.items() if value is not None]
        if len(given) > 1:
            raise InputError(f"{given[0]} and {given[1]} each choose the cluster; give one of them.")
        if workers is not None and not 1 <= workers <= MOST_WORKERS:
            raise InputError(f"--workers must be from 1 to {MOST_WORKERS}, not {workers}.")
        if scheduler is not None and not scheduler.strip():
            raise InputError("--scheduler is empty; give an address such as tcp://host:8786.")
        self.address = scheduler if given else dask.config.get("scheduler-address", None)
        self.file, self._client = scheduler_file, client
        self.is_local = not (self.address or self.file or client)
        self.workers: int = workers or dask.system.CPU_COUNT
        # A thread can't be killed when time runs out, and someone who gives --workers means processes.
        self._threads_will_do = self.is_local and workers is None and time_limit == math.inf
        self._threads: Client | None = None
        self._deadline = time.monotonic() + time_limit - min(time_limit / 2, 5 + time_limit / 100, 60)
        self.is_timed, self.ran_out, self.crew = time_limit < math.inf, False, Crew()
        self._closing = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    def is_late(self) -> bool:
        self.ran_out = time.monotonic() >= self._deadline
        return self.ran_out

    def seconds_left(self) -> float:
        """The time that is left for work. Raises `OutOfTime` if there is none."""
        if self.is_late():
            raise OutOfTime
        return max(1e-3, self._deadline - time.monotonic())

    def client_for(self, seconds: float) -> Client:
        """A Dask client that suits a job of about so many seconds of work."""
        self.seconds_left()
        if self._client is None and self._threads_will_do and seconds < SMALL_SECONDS:
            # No memory limit, since this process's memory is mostly its owner's.
            options = {"n_workers": 1, "threads_per_worker": min(self.workers, 8), "memory_limit": 0}
            self._threads = self._threads or self._start_local(processes=False, dashboard=False, **options)
            return self._threads
        if self._client is None:
            self._client = self._start_processes() if self.is_local else self._connect()
        return self._client

    def _quieten(self) -> None:
        """Silence Dask, which logs a traceback for each lost worker or link. The runner says what those mean."""
        import distributed  # noqa: F401 (it configures its loggers on import)

        for name in ("distributed", "distributed.client", "distributed.scheduler", "tornado", "asyncio"):
            logger = logging.getLogger(name)
            self._closing.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)

    def _start_processes(self) -> Client:
        if getattr(current_process(), "_inheriting", False):  # An older Dask would hang here without a word.
            raise ResultError(f"this process is itself a worker that is starting. {_MAIN_GUARD}")
        self._closing.callback(_restore_environment, dict(os.environ))
        if hasattr(signal, "SIGHUP"):
            # Started with the signal blocked, this helper of multiprocessing outlives a hang-up instead of complaining.
            before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])
            resource_tracker.ensure_running()
            signal.pthread_sigmask(signal.SIG_SETMASK, before)
        self.crew.workers = None  # They replace any threads, which is no news.
        _allow_open_files(self.workers)
        dashboard = find_spec("bokeh") is not None
        # Ctrl-C reaches every process of the terminal's job, and only the driver should act on it.
        client = self._start_local(dashboard, n_workers=self.workers, threads_per_worker=1, preload=[IGNORE_CTRL_C])
        if dashboard:
            say(f"Dashboard: {client.dashboard_link}")
        return client

    def _start_local(self, dashboard: bool, **options: Any) -> Client:
        from distributed import Client, LocalCluster

        self._quieten()
        self._closing.enter_context(dask.config.set(_LOCAL_SETTINGS))
        if dask.config.get("distributed.comm.require-encryption"):
            raise InputError(
                "Dask's configuration has distributed.comm.require-encryption, and the workers that everyway starts "
                "on this machine's loopback don't encrypt. Give --scheduler tls://…, or turn it off for this command "
                "with DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION=False."
            )
        try:
            cluster = LocalCluster(
                protocol="tcp://",
                host="127.0.0.1",
                # Without an explicit host, the HTTP server listens on every interface.
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": dashboard},
                silence_logs=logging.CRITICAL,
                **options,
            )
        except RuntimeError as error:
            message = f"the local workers didn't start ({error.__cause__ or error})."
            message += f" {_MAIN_GUARD}" if "Nanny" in str(error) else ""
            raise ResultError(message) from error
        self._closing.callback(_close, cluster)
        client = Client(cluster, set_as_default=False)
        self._closing.callback(_close, client)
        return client

    def _connect(self) -> Client:
        from distributed import Client

        self._quieten()
        self.crew.become(frozenset())
        seconds = dask.utils.parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
        address = self.address or self._address_in_file(seconds)
        say(f"Connecting to {address}, for up to {seconds:g} s.")
        timeout = min(seconds, self.seconds_left())
        try:
            client = Client(address, timeout=timeout, set_as_default=False)
        except (ValueError, TypeError) as error:
            raise InputError(f"cannot use the scheduler address {address!r}: {error}") from error
        except Exception as error:
            raise ResultError(f"no scheduler answered at {address} within {timeout:.3g} s: {error}") from error
        self._closing.callback(_close, client)
        return client

    def _address_in_file(self, seconds: float) -> str:
        """Wait up to so many seconds for the scheduler's file, and read it. Dask's own client would wait for ever."""
        path, deadline = Path(self.file or "").expanduser().absolute(), time.monotonic() + seconds
        if not path.exists():
            say(f"Waiting up to {seconds:g} s for the scheduler file {path}.")
        while time.monotonic() < deadline:
            with suppress(OSError, ValueError, KeyError, TypeError):  # It may be half written.
                return str(json.loads(path.read_bytes())["address"])
            time.sleep(min(0.2, self.seconds_left()))
            refresh(path)
        problem = "holds no scheduler's address" if path.exists() else "didn't appear"
        raise ResultError(f"the scheduler file {path} {problem} within {seconds:g} s.")


def _allow_open_files(workers: int) -> None:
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
    for name in (*dask.config.get("distributed.nanny.pre-spawn-environ"), "PYTHONHASHSEED", "__DASK_PARENT_PID"):
        if name in before:
            os.environ[name] = before[name]
        else:
            os.environ.pop(name, None)


def _close(thing: object) -> None:
    """The results are safe by now, so a cluster that is slow to close is not waited for."""
    with suppress(Exception):
        thing.close(timeout=3)  # type: ignore[attr-defined]
