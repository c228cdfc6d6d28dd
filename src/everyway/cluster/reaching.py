"""Reach a Dask cluster, or start one on this machine, only once there is work for it.

Importing Dask's `distributed` takes long, so the modules that need it are imported only then.
"""

from __future__ import annotations

import json
import math
import os
import shlex
import time
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

import dask
import dask.system
import dask.utils

from everyway.cluster.unfit import Unfit
from everyway.core import memory
from everyway.core.errors import InputError, ResultError
from everyway.core.text.progress import Crew
from everyway.core.text.words import say
from everyway.store.folder import refresh

if TYPE_CHECKING:
    from distributed import Client

    from everyway.cluster.keeping import Keeper
    from everyway.cluster.serving import Serving

MOST_WORKERS = 1024
LEAST_BYTES = 512 << 20
"""By default a machine gets one worker for each core, but none with less memory than this."""
SMALL_SECONDS = 2
"""A job of less work than this is done by threads of this process, sooner than worker processes would start."""

CONNECTING = "distributed.comm.timeouts.connect"


def seconds_of(setting: str, default: str = "30s") -> float:
    """A time in Dask's configuration."""
    return float(dask.utils.parse_timedelta(dask.config.get(setting, default)))


def how_many(workers: int | None) -> int:
    if workers is not None and not 1 <= workers <= MOST_WORKERS:
        raise InputError(f"--workers must be from 1 to {MOST_WORKERS}, not {workers}.")
    return workers or max(1, min(dask.system.CPU_COUNT, memory.limit() // LEAST_BYTES))


class OutOfTime(Exception):
    """The time limit is near."""


class Cluster:
    """The workers of one command.

    They are those of a given client, address or file; or those that join by the file that it is to `serve`; or so many
    local `workers`; or those at Dask's configured address; or else one local worker for each core.

    It is ours for `time_limit` seconds from now, of which the last few are kept for stopping.
    """

    def __init__(
        self,
        workers: int | None = None,
        scheduler: str | None = None,
        scheduler_file: str | os.PathLike[str] | None = None,
        serve: str | os.PathLike[str] | None = None,
        interface: str | None = None,
        port: int | None = None,
        dashboard: bool = False,
        client: Client | None = None,
        time_limit: float = math.inf,
    ) -> None:
        options = {"--workers": workers, "--scheduler": scheduler, "--scheduler-file": scheduler_file, "--serve": serve}
        given = [name for name, value in {**options, "client": client}.items() if value is not None]
        if len(given) > 1:
            raise InputError(f"{given[0]} and {given[1]} each choose the cluster; give one of them.")
        if interface is not None and serve is None:
            raise InputError("--interface chooses the network for --serve; give that too.")
        if port is not None and serve is None:
            raise InputError("--port chooses the port for --serve; give that too.")
        if port is not None and (type(port) is not int or not 1 <= port <= 65535):
            raise InputError(f"--port must be a whole number from 1 to 65535, not {port!r}.")
        if scheduler is not None and not scheduler.strip():
            raise InputError("--scheduler is empty; give an address such as tcp://host:8786.")
        self.address = scheduler if given else dask.config.get("scheduler-address", None)
        self.file, self._client = scheduler_file, client
        if dashboard and (self.address or self.file or client):
            raise InputError("--dashboard is for a cluster that everyway starts. Your own scheduler has its own.")
        self._serve, self._interface, self._port, self._dashboard = serve, interface, port or 0, dashboard
        self._serving: Serving | None = None
        self._keeper: Keeper | None = None
        self.is_local, self.workers = not (self.address or self.file or client) and serve is None, how_many(workers)
        # A thread can't be killed when time runs out, and someone who gives --workers means processes.
        self._threads_will_do = self.is_local and workers is None and time_limit == math.inf and not dashboard
        self._threads: Client | None = None
        self._deadline = time.monotonic() + time_limit - min(time_limit / 2, 5 + time_limit / 100, 60)
        self.is_timed, self.ran_out, self.crew = time_limit < math.inf, False, Crew()
        self.unfit, self.is_served = Unfit(), serve is not None
        self.run = uuid.uuid4().hex
        """What tells this command's calls from those of any other, on a worker that outlives it."""
        self._closing = ExitStack()

    def __enter__(self) -> Self:
        """A file is served at once, so that workers can join while the job is planned."""
        if self._serve is not None:
            with self._closing:
                self._client = self._start_serving(Path(self._serve).expanduser().absolute())
                started = self._closing.pop_all()
            self._closing = started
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

    def turn_away(self, address: str, host: str, reason: str) -> None:
        """An unfit worker gets no more calls. One that joined by the served file is also closed."""
        self.unfit.add(address, host, reason)
        if self._serving:
            self._serving.turn_away(address)

    def client_for(self, seconds: float, is_a_users: bool = False) -> Client:
        """A Dask client that suits a job of about so many seconds of work.

        A small job of a user's code gets one thread, since each would compile that code for itself.
        """
        self.seconds_left()
        if self._client is None and self._threads_will_do and seconds < SMALL_SECONDS:
            self._threads = self._threads or self._start_local(threads=1 if is_a_users else min(self.workers, 8))
            return self._threads
        if self._client is None:
            self._client = self._start_local() if self.is_local else self._connect()
        return self._client

    def _start_local(self, threads: int = 0) -> Client:
        """Worker processes, or else so many `threads` of this one."""
        from everyway.cluster import keeping, keys, starting

        key, self.crew.workers = keys.Key.new(), None  # That processes replace threads is no news.
        scheduler = starting.scheduler_spec(key, starting.LOOPBACK, self._dashboard)
        if threads:
            return starting.start(self._closing, key, scheduler, starting.worker_threads(key, threads))
        workers = starting.worker_processes(self._closing, key, self.workers, starting.LOOPBACK)
        client = starting.start(self._closing, key, scheduler, [])
        self._keeper = keeping.Keeper(client.scheduler_info()["address"], workers)
        self._closing.callback(self._keeper.close)
        while not self._keeper.wait_until_started(0.2):
            self.seconds_left()
        return client

    def why_no_worker_can_come(self) -> str | None:
        """It is None while one is left of those that it started, and for any other cluster."""
        if not (self._keeper and self._keeper.none_left.done()):
            return None
        from everyway.cluster.starting import MAIN_GUARD

        cause = self._keeper.none_left.result()
        return f"no worker is left, and none can come: {cause}." + (f" {MAIN_GUARD}" if "start " in str(cause) else "")

    def _start_serving(self, file: Path) -> Client:
        from everyway.cluster import keys, serving, starting

        with suppress(InputError):  # Nothing says how many will come.
            starting.allow_open_files(MOST_WORKERS)
        key, host = keys.Key.new(), starting.own_address(self._interface)
        client = starting.start(self._closing, key, starting.scheduler_spec(key, host, self._dashboard, self._port), [])
        self._serving = serving.Serving(client)
        self._closing.callback(self._serving.end)
        address = client.scheduler_info()["address"]
        self._closing.enter_context(keys.Invitation(address, key).posted(file))
        say(f"Serving at {address}. On each machine, run: everyway worker {shlex.quote(str(file))}")
        self.crew.become(frozenset())
        return client

    def _connect(self) -> Client:
        from distributed import Client

        from everyway.cluster import starting

        starting.quieten(self._closing)
        self.crew.become(frozenset())
        seconds = seconds_of(CONNECTING)
        address = self.address or self._address_in_file(seconds)
        say(f"Connecting to {address}, for up to {seconds:g} s.")
        timeout = min(seconds, self.seconds_left())
        try:
            client = Client(address, timeout=timeout, set_as_default=False)
        except (ValueError, TypeError) as error:
            raise InputError(f"cannot use the scheduler address {address!r}: {error}") from error
        except Exception as error:
            raise ResultError(f"no scheduler answered at {address} within {timeout:.3g} s: {error}") from error
        self._closing.callback(starting.close, client)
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
