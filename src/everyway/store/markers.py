"""What drivers leave in a dataset's staging folder: a marker while they run, and the options to resume with.

A marker is how `status` knows that a job runs and with how many workers, how a worker proves that it sees the driver's
storage and not a folder of the same name, and how a running task, which Dask can't cancel, learns that it is no longer
wanted.
"""

import os
import re
import socket
import threading
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, Self

import msgspec
import psutil

from everyway.core.text.progress import Crew
from everyway.store.folder import STAGING, Missing, StorageError
from everyway.store.layout import Dataset

RENEW_SECONDS = 10
STALE_SECONDS = 130
"""NFS may show a file's time as it was a minute ago, and clocks differ."""
_OPTIONS = f"{STAGING}/options.json"


class Activity(msgspec.Struct, frozen=True):
    """What a marker says."""

    queued: bool = False
    """The driver is busy with an earlier dataset of its job."""
    workers: int | None = None
    since: float = 0
    """When the workers came or, if there are none, when the last of them went."""


class Driver(NamedTuple):
    name: str
    activity: Activity


def _host() -> str:
    return re.sub(r"[^\w.-]", "_", socket.gethostname())


class Markers:
    """One driver's markers, all kept fresh by one thread."""

    def __init__(self, crew: Crew | None = None) -> None:
        self.file = f"{STAGING}/driver-{uuid.uuid4().hex}-{os.getpid()}-{_host()}"
        self._crew = crew or Crew()
        self._queued: dict[Dataset, bool] = {}
        self._written: dict[Dataset, tuple[Activity, float]] = {}
        self._lock, self._over = threading.Lock(), threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._renew, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        for dataset in list(self._queued):
            self.lift(dataset)

    def place(self, dataset: Dataset, queued: bool = False) -> str:
        with self._lock:
            self._queued[dataset] = queued
            self._write(dataset)
        return self.file

    def lift(self, dataset: Dataset) -> None:
        with self._lock:
            if self._queued.pop(dataset, None) is not None:
                self._written.pop(dataset, None)
                dataset.tidy(self.file)

    def _write(self, dataset: Dataset) -> None:
        """Write the marker, if there is news or it is getting old."""
        activity = Activity(True) if self._queued[dataset] else Activity(False, self._crew.workers, self._crew.since)
        before, when = self._written.get(dataset, (None, 0))
        if activity != before or time.monotonic() - when >= RENEW_SECONDS:
            dataset.touch(self.file, msgspec.json.encode(activity))
            self._written[dataset] = activity, time.monotonic()

    def _renew(self) -> None:
        while not self._over.wait(0.25):
            for dataset in list(self._queued):
                with self._lock, suppress(StorageError):
                    if dataset in self._queued:
                        self._write(dataset)


def drivers(dataset: Dataset, but: Markers | None = None) -> list[Driver]:
    """The drivers that are working on the dataset now, or will in its turn."""
    alive = []
    for name in sorted(dataset.entries(STAGING).keys() - {but and but.file.rpartition("/")[2]}):
        if marker := re.fullmatch("driver-[0-9a-f]{32}-([0-9]+)-(.*)", name):
            with suppress(FileNotFoundError, Missing), dataset.failing_as("look in"):
                age = time.time() - dataset.fs.modified(f"{dataset.path}/{STAGING}/{name}").timestamp()
                if age < STALE_SECONDS and (marker[2] != _host() or psutil.pid_exists(int(marker[1]))):
                    alive.append(Driver(f"process {marker[1]} on {marker[2]}", _activity(dataset, name)))
    return alive


def _activity(dataset: Dataset, marker: str) -> Activity:
    try:
        return msgspec.json.decode(dataset.contents(f"{STAGING}/{marker}"), type=Activity)
    except msgspec.DecodeError:  # It is being written, or says nothing.
        return Activity()


def keep_options(dataset: Dataset, words: Sequence[str]) -> None:
    """The words of a command that the manifest doesn't give, such as `--job` and the way to the cluster."""
    dataset.touch(_OPTIONS, msgspec.json.encode(words))


def is_begun(dataset: Dataset) -> bool:
    """Whether a run began it, and none has completed it. This is a quick guess, for putting work in order."""
    return dataset.has(_OPTIONS)


def kept_options(dataset: Dataset) -> list[str]:
    try:
        return msgspec.json.decode(dataset.contents(_OPTIONS), type=list[str])
    except (Missing, msgspec.DecodeError):
        return []


def sweep(dataset: Dataset, by: Markers | None = None) -> None:
    """Remove what shards and killed processes left, unless another driver may be using it.

    Whoever writes a draft has placed a marker before. So the drafts are listed first, and the markers afterwards.
    """
    ours = r"[0-9a-f]{32}\.tmp|driver-[0-9a-f]{32}-.*|shard-[0-9]+-of-[0-9]+|options\.json"
    left = [f"{STAGING}/{name}" for name in dataset.entries(STAGING) if re.fullmatch(ours, name)]
    if left and not drivers(dataset, but=by):
        for file in {*left} - {by and by.file}:
            dataset.tidy(file)
