"""A running driver's marker in a dataset's staging folder.

It is how `status` knows that a job runs, how a worker proves that it sees the driver's storage and not a folder
of the same name, and how a running task, which Dask can't cancel, learns that it is no longer wanted.
"""

import os
import re
import socket
import threading
import time
import uuid
from contextlib import suppress
from typing import Self

import psutil

from everyway.store.folder import STAGING, StorageError
from everyway.store.layout import Dataset

RENEW_SECONDS = 10
STALE_SECONDS = 130
"""NFS may show a file's time as it was a minute ago, and clocks differ."""


def _host() -> str:
    return re.sub(r"[^\w.-]", "_", socket.gethostname())


class Markers:
    """One driver's markers, all kept fresh by one thread."""

    def __init__(self) -> None:
        self.file = f"{STAGING}/driver-{uuid.uuid4().hex}-{os.getpid()}-{_host()}"
        self._marked: list[Dataset] = []
        self._over = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._renew, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        for dataset in list(self._marked):
            self.lift(dataset)

    def place(self, dataset: Dataset) -> str:
        if dataset not in self._marked:
            dataset.touch(self.file)
            self._marked.append(dataset)
        return self.file

    def lift(self, dataset: Dataset) -> None:
        if dataset in self._marked:
            self._marked.remove(dataset)
            dataset.remove(self.file)

    def _renew(self) -> None:
        while not self._over.wait(RENEW_SECONDS):
            for dataset in list(self._marked):
                with suppress(StorageError):
                    dataset.touch(self.file)
                if dataset not in self._marked:  # lifted meanwhile
                    dataset.remove(self.file)


def drivers(dataset: Dataset) -> list[str]:
    """The drivers that are working on the dataset now."""
    alive = []
    for name in dataset.entries(STAGING):
        if marker := re.fullmatch("driver-[0-9a-f]{32}-([0-9]+)-(.*)", name):
            with suppress(FileNotFoundError), dataset.failing_as("look in"):
                age = time.time() - dataset.fs.modified(f"{dataset.path}/{STAGING}/{name}").timestamp()
                if age < STALE_SECONDS and (marker[2] != _host() or psutil.pid_exists(int(marker[1]))):
                    alive.append(f"process {marker[1]} on {marker[2]}")
    return sorted(set(alive))


def sweep(dataset: Dataset) -> None:
    """Tidy a complete dataset of what shards and killed processes left, unless another driver may be using it."""
    ours = r"[0-9a-f]{32}\.tmp|driver-[0-9a-f]{32}-.*|shard-[0-9]+-of-[0-9]+"
    left = [name for name in dataset.entries(STAGING) if re.fullmatch(ours, name)]
    if left and not drivers(dataset):
        for name in left:
            dataset.remove(f"{STAGING}/{name}")
