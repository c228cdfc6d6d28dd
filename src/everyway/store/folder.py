"""Files on a disk, on NFS or in an object store: each appears whole or not at all, and an error is not absence.

An NFS client remembers for up to a minute that a name was not there (nfs(5): `lookupcache`, `acdirmax`), and
what a folder listed. Opening the folder makes it ask the server again. Where even that fails, only waiting helps.
"""

import errno
import itertools
import os
import posixpath
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any, NamedTuple, Self, TypeVar, cast

import dask
import dask.utils
from fsspec.implementations.local import LocalFileSystem
from tenacity import retry, retry_if_exception, retry_if_exception_type, stop_after_attempt, wait_fixed

from everyway.core.errors import ResultError
from everyway.core.text.words import say

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])
STAGING = "staging"
_ABSENT = (FileNotFoundError, NotADirectoryError)


class StorageError(ResultError):
    """The disk or object store failed. That says nothing about the files in it."""


class Damaged(ResultError):
    """A file is missing, or is not what was written."""


class Missing(Damaged):
    """A file is not there at all."""


class Taken(ResultError):
    """A file that was not to be replaced is there already."""


def _was_replaced(error: BaseException | None) -> bool:
    return error is not None and (getattr(error, "errno", None) == errno.EBUSY or _was_replaced(error.__cause__))


def looking_again(read: F) -> F:
    """Make a function that reads a file try again if the file is replaced meanwhile, which s3fs calls `FileExpired`."""
    return cast(F, retry(retry=retry_if_exception(_was_replaced), stop=stop_after_attempt(4), reraise=True)(read))


@retry(retry=retry_if_exception_type(PermissionError), stop=stop_after_attempt(10), wait=wait_fixed(0.2), reraise=True)
def _replace_file(draft: str, file: str) -> None:
    """Windows can't replace a file that any program has open. A reader or a virus scanner soon lets go."""
    os.replace(draft, file)


@dataclass(frozen=True)
class Folder:
    """An absolute place, which means the same on every worker."""

    fs: Any
    path: str
    patience: float = 0
    """How many seconds to wait for a file that is not there."""
    between_looks: Callable[[], None] | None = field(default=None, compare=False)
    """Called while waiting. It may end the wait by raising an error."""

    def __str__(self) -> str:
        return self.path if self.is_local else str(self.fs.unstrip_protocol(self.path))

    @property
    def is_local(self) -> bool:
        return isinstance(self.fs, LocalFileSystem)

    @property
    def seconds_a_file(self) -> float:
        """Roughly what reading a small file costs, for choosing whether workers are worth starting."""
        return 0.001 if self.is_local else 0.02

    def patient(self) -> Self:
        """This folder, set to wait for a missing file.

        Use it for files that another machine is known to have written.
        """
        seconds = dask.utils.parse_timedelta(dask.config.get("everyway.patience", "65s"))
        return replace(self, patience=seconds if self.is_local else 0)

    @contextmanager
    def failing_as(self, action: str) -> Iterator[None]:
        """Turn any error into a `StorageError`, since each kind of file system has exceptions of its own."""
        try:
            yield
        except (ResultError, FileNotFoundError):
            raise
        except Exception as error:
            raise StorageError(f"cannot {action} {self}: {error}") from error

    def entries(self, folder: str = "") -> dict[str, dict[str, Any]]:
        """What lies directly in a subfolder now, by name."""
        with suppress(Missing):
            found = self._look(folder, "list", lambda path: self.fs.ls(path, detail=True))
            names = {entry["name"].rstrip("/"): entry for entry in found}
            names.pop(f"{self.path}/{folder}".rstrip("/"), None)
            return {name.rpartition("/")[2]: entry for name, entry in names.items()}
        return {}

    def size(self, file: str) -> int | None:
        """The file's size, or None if it isn't there. An error is raised, where fsspec's `exists` would just say no."""
        with suppress(Missing):
            return int(self._look(file, "look in", self.fs.info)["size"])
        return None

    def has(self, file: str) -> bool:
        return self.size(file) is not None

    @contextmanager
    def reading(self, file: str) -> Iterator[IO[bytes]]:
        with self._look(file, f"read {file} in", lambda path: self.fs.open(path, "rb")) as opened:
            yield opened

    @looking_again
    def contents(self, file: str) -> bytes:
        with self.reading(file) as source, self.failing_as(f"read {file} in"):
            return source.read()

    def _look(self, file: str, action: str, look: Callable[[str], T]) -> T:
        """Call `look` on the file.

        If that is not there, refresh the folders above and try again, for as long as `patience`.
        """
        path, began = f"{self.path}/{file}".rstrip("/") or "/", time.monotonic()
        for attempt in itertools.count():
            with self.failing_as(action), suppress(*_ABSENT):
                self.fs.invalidate_cache()
                return look(path)
            if not self.is_local or (attempt and time.monotonic() - began >= self.patience):
                break
            if self.between_looks:
                self.between_looks()
            if attempt == 10:
                say(f"{path} is not to be seen here yet; waiting up to {self.patience:g} s, as NFS may need.")
            time.sleep(0.2 if attempt else 0)
            refresh(Path(path))
        raise Missing(f"{self}/{file} is missing")

    def make_folder(self, folder: str) -> None:
        if self.fs.async_impl:  # Object stores have no folders, and s3fs would create a mistyped bucket.
            return
        with self._writing():
            try:
                self.fs.makedirs(f"{self.path}/{folder}", exist_ok=True)
            except (FileExistsError, FileNotFoundError) as error:  # Another machine made a folder on the way just now.
                Folder(self.fs, str(error.filename or self.path).rstrip("/")).patient().has("")
                self.fs.makedirs(f"{self.path}/{folder}", exist_ok=True)

    def touch(self, file: str, content: bytes = b"") -> None:
        """Write in place, for a file whose being there matters more than what it says."""
        self.make_folder(posixpath.dirname(file))
        with self._writing():
            self.fs.pipe_file(f"{self.path}/{file}", content)

    def remove(self, file: str) -> None:
        with suppress(FileNotFoundError), self.failing_as(f"remove {file} from"):
            self.fs.rm_file(f"{self.path}/{file}")

    def tidy(self, file: str) -> None:
        """Remove a file that does no harm if it stays."""
        with suppress(StorageError):
            self.remove(file)

    @contextmanager
    def publishing(self, file: str, staging: str = STAGING + "/", replace: bool = True) -> Iterator["Upload"]:
        """Write under a temporary name, which becomes `file` only if the block succeeds.

        Without `replace`, it raises `Taken` if another writer was first.
        """
        draft = f"{staging}{uuid.uuid4().hex}.tmp"
        self.make_folder(posixpath.dirname(draft))
        with self._writing():
            opened = self.fs.open(f"{self.path}/{draft}", "wb")
        try:
            yield Upload(self, opened)
            with self._writing():
                if self.is_local:
                    opened.flush()
                    os.fsync(opened.fileno())
                opened.close()
                self.make_folder(posixpath.dirname(file))
                self._name(draft, file, replace)
        finally:
            with suppress(Exception):
                opened.close()
            self.tidy(draft)

    def _name(self, draft: str, file: str, replace: bool) -> None:
        paths = f"{self.path}/{draft}", f"{self.path}/{file}"
        taken = False
        if self.is_local and not replace:
            # Unlike a look before the move, a link lets only one of two writers win. Some disks have no links.
            try:
                return os.link(*paths)
            except OSError as error:
                taken = isinstance(error, FileExistsError)
        if taken or (not replace and self.has(file)):
            raise Taken(f"{self}/{file} exists already, and is never replaced")
        if not self.is_local:
            self.fs.cp_file(*paths)  # fsspec's `mv` would take brackets in a name for a pattern.
            return
        try:
            _replace_file(*paths)
        except PermissionError as error:
            advice = "If another program has it open, such as a spreadsheet, close it there and run this again."
            raise StorageError(f"cannot replace {paths[1]}: {error.strerror}. {advice}") from error

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            with self.failing_as("write to"):
                yield
        except FileNotFoundError as error:
            raise StorageError(f"cannot write to {self}: {error}") from error


def refresh(path: Path) -> None:
    """Have NFS forget what it remembers of the folders above a path."""
    for folder in reversed(path.parents):
        with suppress(OSError):
            os.scandir(folder).close()


class Upload(NamedTuple):
    folder: Folder
    file: IO[bytes]

    def write(self, data: bytes) -> None:
        with self.folder._writing():
            self.file.write(data)
