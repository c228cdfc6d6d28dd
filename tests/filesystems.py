"""Local folders that behave as network file systems do. Each process stands for a machine."""

import errno
import os
import time
from contextlib import suppress
from pathlib import Path

from fsspec.implementations.local import LocalFileSystem

REMEMBERED = {}
"""For each path that was not there, or was listed: until when, and the listing."""
WRITTEN = set()
"""The inodes of the files that this process wrote."""


class Caching(LocalFileSystem):
    """Remembers missing names and listings, and is worse than NFS in that nothing but time refreshes them.

    A process sees at once the folders that it makes and the files that it writes.
    """

    protocol = ("caching",)
    SECONDS = 0.7

    @classmethod
    def _strip_protocol(cls, path):
        return super()._strip_protocol(str(path).removeprefix("caching://"))

    def _recall(self, path):
        if os.path.isfile(path) and os.stat(path).st_ino in WRITTEN:
            return
        for above in (path, *map(str, Path(path).parents)):
            until, listing = REMEMBERED.get(above, (0, None))
            if time.monotonic() < until and listing is None:
                raise FileNotFoundError(errno.ENOENT, "remembered as missing", path)
        if not os.path.exists(path):
            first = next(above for above in (*reversed(Path(path).parents), Path(path)) if not above.exists())
            REMEMBERED[str(first)] = time.monotonic() + self.SECONDS, None

    def _changed(self, path):
        for above in (Path(path), *Path(path).parents):
            if above in (Path(path), Path(path).parent) or REMEMBERED.get(str(above), (0, []))[1] is None:
                REMEMBERED.pop(str(above), None)

    def info(self, path, **options):
        if isinstance(path, str):
            self._recall(path)
        return super().info(path, **options)

    def ls(self, path, detail=False, **options):
        until, listing = REMEMBERED.get(path, (0, None))
        if listing is None or time.monotonic() > until:
            listing = super().ls(path, detail=True)
            REMEMBERED[path] = time.monotonic() + self.SECONDS, listing
        return listing

    def _open(self, path, mode="rb", **options):
        (self._recall if "r" in mode else self._changed)(path)
        opened = super()._open(path, mode, **options)
        if "w" in mode:
            WRITTEN.add(os.stat(path).st_ino)
        return opened

    def makedirs(self, path, exist_ok=False):
        if not os.path.exists(path):
            self._changed(path.rstrip("/"))
        super().makedirs(path, exist_ok)

    def rm_file(self, path):
        self._changed(path)
        super().rm_file(path)


class Faulty(LocalFileSystem):
    """Each process's first look at a driver's marker fails."""

    protocol = ("faulty",)

    @classmethod
    def _strip_protocol(cls, path):
        return super()._strip_protocol(str(path).removeprefix("faulty://"))

    def info(self, path, **options):
        if isinstance(path, str) and "/driver-" in path:
            with suppress(FileExistsError):
                Path(path).parents[2].joinpath(f"failed-{os.getpid()}").touch(exist_ok=False)
                raise OSError(errno.EIO, "Input/output error")
        return super().info(path, **options)
