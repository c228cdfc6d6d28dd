"""Where a dataset's files lie in a store."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import fsspec
from fsspec.implementations.local import LocalFileSystem

from everyway.core.errors import InputError
from everyway.store.folder import Folder, Missing, StorageError, looking_again

Location = str | os.PathLike[str]
DEFAULT_OUT = "results/latest"
MANIFEST = "manifest.json"
FORMAT = 4
"""That of every new dataset."""
PLANS = {1: "plan.parquet", 2: "plan.bin", 3: "plan.bin", 4: "plan.bin"}
"""The plan's file in each format. Under the first name, a reader of the whole dataset's folder takes it for a part."""
INCOMPLETE = "INCOMPLETE-run-everyway-again-to-finish-this-dataset.parquet"
"""It is no Parquet file, so any reader of the parts' folder fails on it."""
AUDITS = "audits"
REPORTS = ("REPORT.md", "counts.csv", "report.html")
_NOT_ON_WINDOWS = r'[<>:"|?*]|\.$|^(con|prn|aux|nul|com[0-9]|lpt[0-9]) *(\.|$)'


def is_litter(name: str) -> bool:
    """What file managers leave in any folder that they open or copy."""
    return name.startswith("._") or name.lower() in (".ds_store", "thumbs.db", "desktop.ini")


def part_name(task: int) -> str:
    return f"part-{task:06}.parquet"


def task_of(name: str) -> int | None:
    """The task whose part has this name, if it is a part's."""
    number = re.fullmatch(r"part-([0-9]{6})\.parquet", name)
    return int(number[1]) if number else None


class Inventory(NamedTuple):
    sizes: dict[int, int]
    """The bytes of each task's part that is there."""
    strays: list[str]
    """Other files among the parts, which a reader of the folder would take for data."""
    litter: list[str]
    """Files among the parts that do no harm."""
    barred: bool
    """Whether the file `INCOMPLETE` is there."""


class Dataset(Folder):
    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def store(self) -> "Store":
        return Store(self.fs, self.path.rpartition("/")[0])

    def part_files(self) -> Iterator[str]:
        """The files that lie where parts do and are named as parts are, whatever the manifest says."""
        for table in (name for name, entry in self.entries().items() if entry["type"] == "directory"):
            yield from (f"{table}/{name}" for name in self.entries(table) if task_of(name) is not None)

    def inventory(self, table: str, tasks: int, written: Iterable[int] = ()) -> Inventory:
        """A listing can be stale, so parts that it lacks are asked for by name, up to the first that isn't there.

        Those known to have been `written` are waited for.
        """
        sizes, strays, litter = {}, [], []
        entries = Folder(self.fs, self.path).entries(table)
        barred = entries.pop(INCOMPLETE, None) is not None
        for name, entry in sorted(entries.items()):
            if (number := task_of(name)) is not None and number < tasks and entry["type"] != "directory":
                sizes[number] = entry["size"]
            elif is_litter(name) or (name.startswith(".") and not name.endswith(".parquet")):
                litter.append(f"{self}/{table}/{name} is no part of this dataset, and is ignored")
            else:
                strays.append(f"{self}/{table}/{name} is no part of this dataset; move it away")
        for folder, expected in ((self.patient(), written), (self, range(tasks))):
            for task in (task for task in expected if task not in sizes):
                if not (size := folder.size(f"{table}/{part_name(task)}")):
                    break
                sizes[task] = size
        return Inventory(sizes, strays, litter, barred)

    def bar(self, table: str) -> None:
        """Make a read of the parts by any other program fail."""
        self.touch(f"{table}/{INCOMPLETE}", b"Parts are missing. `everyway status` says how to compute them.\n")


class Store(Folder):
    @classmethod
    def at(cls, location: Location, storage_options: Mapping[str, Any] | None = None) -> "Store":
        text = os.fspath(location)
        if not text.strip():
            raise InputError("the folder's name is empty.")
        if "://" not in text:
            return cls(LocalFileSystem(), Path(text).expanduser().absolute().as_posix().rstrip("/"))
        try:
            fs, path = fsspec.core.url_to_fs(text, **(storage_options or {}))
        except Exception as error:
            raise InputError(f"cannot use {text}: {error}") from error
        return cls(fs, path.rstrip("/"))

    def dataset(self, name: str) -> Dataset:
        reserved = name.lower() in (report.lower() for report in REPORTS)
        if not name.isprintable() or re.search(r"^$|^[.\s]|\s$|[/\\]", name) or len(name.encode()) > 200 or reserved:
            raise InputError(
                f"{name[:60]!r} can't name a dataset. A name is one folder's: up to 200 bytes, with no slash, "
                "no dot or space in front, and not that of a report."
            )
        if self.is_local and sys.platform == "win32" and re.search(_NOT_ON_WINDOWS, name, re.IGNORECASE):
            raise InputError(
                f"Windows can't hold a folder named {name!r}. A name there has none of < > : \" | ? *, doesn't end "
                "in a dot, and is not that of a device, such as CON or NUL."
            )
        return Dataset(self.fs, f"{self.path}/{name}")

    def datasets(self, names: Sequence[str] = ()) -> list[Dataset]:
        """The named datasets, or else all of them in natural order. A dataset that lost its manifest is still one."""
        wanted = set(names)
        folders = [Dataset(self.fs, f"{self.path}/{name}") for name in self.entries() if not wanted or name in wanted]
        found = {d.name: d for d in folders if not d.name.startswith(".") and _is_dataset(d)}
        if missing := [name for name in names if name not in found]:
            there = ", ".join(dataset.name for dataset in self.datasets())
            raise InputError(f"{self} has no dataset {missing[0]!r}; it has {there}.")
        if not found:
            hint = " It is a dataset itself: give the folder above it, then its name." if _is_ours(self) else ""
            raise InputError(f"there are no datasets in {self}.{hint}")
        natural = sorted(found, key=lambda name: re.sub("[0-9]+", lambda digits: digits[0].zfill(9), name))
        return [found[name] for name in dict.fromkeys(names or natural)]

    def only(self, name: str | None) -> Dataset:
        """The dataset of that name or, without one, that which this folder is itself."""
        if name is not None:
            return self.datasets([name])[0]
        if not _is_dataset(dataset := Dataset(self.fs, self.path)):
            names = ", ".join(dataset.name for dataset in self.datasets())
            raise InputError(f"{self} is no dataset, but holds some. Name one of them: {names}.")
        return dataset

    def free_bytes(self) -> int | None:
        """Room on the disk; None for a store that isn't a local path."""
        if not self.is_local:
            return None
        path = Path(self.path or "/")
        return shutil.disk_usage(next(folder for folder in (path, *path.parents) if os.path.exists(folder))).free


def _is_dataset(folder: Dataset) -> bool:
    with suppress(StorageError):
        return _is_ours(folder) or any(folder.part_files())
    # Unreadable, so possibly one: better to report that than to pass over it. But every disk has a closed lost+found.
    return folder.name != "lost+found"


@looking_again
def _is_ours(folder: Folder) -> bool:
    """Whether it has a manifest or a plan, however damaged, and not just a file of the user's with that name."""
    for file, sign in ((MANIFEST, b',\n "puzzle": {'), *((plan, b"everyway") for plan in PLANS.values())):
        with suppress(Missing), folder.reading(file) as source, folder.failing_as(f"read {file} in"):
            if file != MANIFEST:
                source.seek(max(0, source.seek(0, os.SEEK_END) - (1 << 16)))
            if sign in source.read(1 << 16):
                return True
    return False
