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
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from everyway.store.layout import STAGING, Dataset, StorageError

RENEW_SECONDS, STALE_SECONDS = 10, 60


def _host() -> str:
    return re.sub(r"[^\w.-]", "_", socket.gethostname())


@contextmanager
def marked(dataset: Dataset) -> Iterator[str]:
    """Keep a fresh marker while the block runs, and give its name."""
    marker, over = f"{STAGING}/driver-{uuid.uuid4().hex}-{os.getpid()}-{_host()}", threading.Event()

    def renew() -> None:
        while not over.wait(RENEW_SECONDS):
            with suppress(StorageError):
                dataset.touch(marker)

    dataset.touch(marker)
    thread = threading.Thread(target=renew, daemon=True)
    thread.start()
    try:
        yield marker
    finally:
        over.set()
        thread.join(2)
        dataset.remove(marker)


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
    """Remove the drafts and markers that killed processes left, unless another driver may be using them."""
    left = [
        name for name in dataset.entries(STAGING) if re.fullmatch(r"[0-9a-f]{32}\.tmp|driver-[0-9a-f]{32}-.*", name)
    ]
    if left and not drivers(dataset):
        for name in left:
            dataset.remove(f"{STAGING}/{name}")
