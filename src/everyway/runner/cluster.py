"""Reach a Dask cluster, or start one on this machine, only once there is work for it."""

from __future__ import annotations

import json
import logging
import os
import time
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Self

import dask
import dask.system
import dask.utils

from everyway.core.errors import InputError, ResultError
from everyway.core.words import say

if TYPE_CHECKING:
    from distributed import Client

MOST_WORKERS = 1024
IGNORE_CTRL_C = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\n"
_LOCAL_SETTINGS = {
    # Dask's profiler would stop each worker a hundred times a second to look at it.
    "distributed.worker.profile.enabled": False,
    # Dask has malloc hand back each freed array at once, and faulting the pages in again slows a task by a quarter.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
}


class Cluster:
    """In order of choice: a given client, address or file; `workers` local ones; Dask's configured address."""

    def __init__(
        self,
        workers: int | None = None,
        scheduler: str | None = None,
        scheduler_file: str | os.PathLike[str] | None = None,
        client: Client | None = None,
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
        self._closing = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    @property
    def client(self) -> Client:
        if self._client is None:
            self._client = self._start_local() if self.is_local else self._connect()
        return self._client

    def _quieten(self) -> None:
        """Dask logs a traceback for each lost worker or link. The runner says what those mean."""
        import distributed  # noqa: F401 (it configures its loggers on import)

        for name in ("distributed", "distributed.client", "distributed.scheduler", "tornado", "asyncio"):
            logger = logging.getLogger(name)
            self._closing.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)

    def _start_local(self) -> Client:
        from distributed import Client, LocalCluster

        self._quieten()
        dashboard = find_spec("bokeh") is not None
        self._closing.enter_context(dask.config.set(_LOCAL_SETTINGS))
        try:
            cluster = LocalCluster(
                n_workers=self.workers,
                threads_per_worker=1,
                host="127.0.0.1",
                # Without an explicit host, the HTTP server listens on every interface.
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": dashboard},
                silence_logs=logging.CRITICAL,
                # Ctrl-C reaches every process of the terminal's job, and only the driver should act on it.
                preload=[IGNORE_CTRL_C],
            )
        except RuntimeError as error:
            raise ResultError(
                f"the local workers didn't start ({error}). A script that calls everyway must do so under "
                '`if __name__ == "__main__":`, because each worker imports it.'
            ) from error
        self._closing.callback(_close, cluster)
        client = Client(cluster, set_as_default=False)
        self._closing.callback(_close, client)
        if dashboard:
            say(f"Dashboard: {client.dashboard_link}")
        return client

    def _connect(self) -> Client:
        from distributed import Client

        self._quieten()
        seconds = dask.utils.parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
        address = self.address or self._address_in_file(seconds)
        say(f"Connecting to {address}, for up to {seconds:g} s.")
        try:
            client = Client(address, timeout=seconds, set_as_default=False)
        except (ValueError, TypeError) as error:
            raise InputError(f"cannot use the scheduler address {address!r}: {error}") from error
        except Exception as error:
            raise ResultError(f"no scheduler answered at {address} within {seconds:g} s: {error}") from error
        self._closing.callback(_close, client)
        return client

    def _address_in_file(self, seconds: float) -> str:
        """Dask's own client would wait for the file for ever."""
        path, deadline = Path(self.file or "").expanduser(), time.monotonic() + seconds
        if not path.exists():
            say(f"Waiting up to {seconds:g} s for the scheduler file {path}.")
        while time.monotonic() < deadline:
            with suppress(OSError, ValueError, KeyError, TypeError):  # It may be half written.
                return str(json.loads(path.read_bytes())["address"])
            time.sleep(0.2)
        problem = "holds no scheduler's address" if path.exists() else "didn't appear"
        raise ResultError(f"the scheduler file {path} {problem} within {seconds:g} s.")


def _close(thing: object) -> None:
    """The results are safe by now, so a cluster that is slow to close is not waited for."""
    with suppress(Exception):
        thing.close(timeout=5)  # type: ignore[attr-defined]
