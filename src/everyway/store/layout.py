"""Where a dataset's files lie, and how one appears whole or not at all."""

import os
import re
import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

import fsspec
from fsspec.implementations.local import LocalFileSystem

from everyway.core.errors import InputError, ResultError

Location = str | os.PathLike[str]
DEFAULT_OUT = "results/latest"
MANIFEST, PLAN, STAGING = "manifest.json", "plan.parquet", "staging"
REPORTS = ("REPORT.md", "counts.csv", "report.html")


class StorageError(ResultError):
    """The disk or object store failed. That says nothing about the files in it."""


class Damaged(ResultError):
    """A file is missing, or is not what was written."""


class Missing(Damaged):
    """A file is not there at all."""


@dataclass(frozen=True)
class Folder:
    """An absolute place, which means the same on every worker."""

    fs: Any
    path: str

    def __str__(self) -> str:
        return self.path if self.is_local else str(self.fs.unstrip_protocol(self.path))

    @property
    def is_local(self) -> bool:
        return isinstance(self.fs, LocalFileSystem)

    @contextmanager
    def failing_as(self, action: str) -> Iterator[None]:
        """Each kind of file system has exceptions of its own; make them one."""
        try:
            yield
        except (ResultError, FileNotFoundError):
            raise
        except Exception as error:
            raise StorageError(f"cannot {action} {self}: {error}") from error

    def entries(self, folder: str = "") -> dict[str, dict[str, Any]]:
        """What lies directly in a subfolder now, by name."""
        path = f"{self.path}/{folder}".rstrip("/") or "/"
        with self.failing_as("list"), suppress(FileNotFoundError):
            self.fs.invalidate_cache()
            try:
                found = self.fs.ls(path, detail=True)
            except FileNotFoundError:  # a file that vanished in mid-listing reads like a missing folder
                found = self.fs.ls(path, detail=True)
            return {
                entry["name"].rstrip("/").rpartition("/")[2]: entry
                for entry in found
                if entry["name"].rstrip("/") != path
            }
        return {}

    def has(self, file: str) -> bool:
        with self.failing_as("look in"):
            self.fs.invalidate_cache()
            return bool(self.fs.exists(f"{self.path}/{file}"))

    @contextmanager
    def reading(self, file: str) -> Iterator[IO[bytes]]:
        try:
            with self.failing_as(f"read {file} in"):
                self.fs.invalidate_cache()
                opened = self.fs.open(f"{self.path}/{file}", "rb")
        except FileNotFoundError:
            raise Missing(f"{self}/{file} is missing") from None
        with opened:
            yield opened

    def touch(self, file: str) -> None:
        with self._writing():
            self._make_folder_for(file)
            self.fs.pipe_file(f"{self.path}/{file}", b"")

    def remove(self, file: str) -> None:
        """Tidy away a file of our own, if the store lets us."""
        with suppress(ResultError, FileNotFoundError), self.failing_as("tidy"):
            self.fs.rm_file(f"{self.path}/{file}")

    @contextmanager
    def publishing(self, file: str, staging: str = STAGING + "/", replace: bool = True) -> Iterator["Upload"]:
        """Write under a temporary name, which becomes `file` only if the block succeeds."""
        draft = f"{staging}{uuid.uuid4().hex}.tmp"
        with self._writing():
            self._make_folder_for(draft)
            opened = self.fs.open(f"{self.path}/{draft}", "wb")
        try:
            yield Upload(self, opened)
            with self._writing():
                if self.is_local:
                    opened.flush()
                    os.fsync(opened.fileno())
                opened.close()
                self._make_folder_for(file)
                if replace or not self.has(file):
                    # An object store's `mv` would take brackets in a name for a pattern.
                    move = self.fs.cp_file if self.fs.async_impl else self.fs.mv
                    move(f"{self.path}/{draft}", f"{self.path}/{file}")
        finally:
            with suppress(Exception):
                opened.close()
            self.remove(draft)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            with self.failing_as("write to"):
                yield
        except FileNotFoundError as error:
            raise StorageError(f"cannot write to {self}: {error}") from error

    def _make_folder_for(self, file: str) -> None:
        if not self.fs.async_impl:  # Object stores have no folders, and s3fs would create a mistyped bucket.
            self.fs.makedirs(f"{self.path}/{file}".rpartition("/")[0], exist_ok=True)


class Upload(NamedTuple):
    folder: Folder
    file: IO[bytes]

    def write(self, data: bytes) -> None:
        with self.folder._writing():
            self.file.write(data)


def part_name(task: int) -> str:
    return f"part-{task:06}.parquet"


class Inventory(NamedTuple):
    sizes: dict[int, int]
    """The bytes of each task's part that is there."""
    strays: list[str]
    """Other files among the parts, which a reader of the folder would take for data."""
    litter: list[str]


class Dataset(Folder):
    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def inventory(self, table: str, tasks: int) -> Inventory:
        sizes, strays = {}, []
        for name, entry in sorted(self.entries(table).items()):
            number = re.fullmatch(r"part-([0-9]{6})\.parquet", name)
            if number and int(number[1]) < tasks and entry["type"] != "directory":
                sizes[int(number[1])] = entry["size"]
            elif not name.startswith(".") or name.endswith(".parquet"):  # readers pass over .DS_Store and its like
                strays.append(f"{self}/{table}/{name} is no part of this dataset; move it away")
        return Inventory(sizes, strays, [])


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
        return Dataset(self.fs, f"{self.path}/{name}")

    def datasets(self, names: Sequence[str] = ()) -> list[Dataset]:
        """Those named, or else all, in natural order. A dataset that lost its manifest is still one."""
        folders = [Dataset(self.fs, f"{self.path}/{name}") for name in self.entries() if not names or name in names]
        found = {d.name: d for d in folders if not d.name.startswith(".") and _is_dataset(d)}
        if missing := [name for name in names if name not in found]:
            there = ", ".join(dataset.name for dataset in self.datasets())
            raise InputError(f"{self} has no dataset {missing[0]!r}; it has {there}.")
        if not found:
            hint = " It is a dataset itself: give the folder above it, then its name." if self.has(MANIFEST) else ""
            raise InputError(f"there are no datasets in {self}.{hint}")
        natural = sorted(found, key=lambda name: re.sub("[0-9]+", lambda digits: digits[0].zfill(9), name))
        return [found[name] for name in dict.fromkeys(names or natural)]

    def free_bytes(self) -> int | None:
        """Room on the disk; None for a store that isn't a local path."""
        if not self.is_local:
            return None
        path = Path(self.path or "/")
        return shutil.disk_usage(next(folder for folder in (path, *path.parents) if os.path.exists(folder))).free


def _is_dataset(folder: Dataset) -> bool:
    with suppress(StorageError):
        inside = folder.entries()
        return MANIFEST in inside or PLAN in inside or any(folder.has(f"{table}/{part_name(0)}") for table in inside)
    return True  # Unreadable, so possibly one: better to report that than to pass over it.
