"""How much memory this process may use. Batch systems set that by control groups, which psutil doesn't see."""

from contextlib import suppress
from pathlib import Path

import psutil

ROOT = Path("/")


def limit() -> int:
    """The least of the machine's memory and the limits of this process's groups and all those above them."""
    limits = [psutil.virtual_memory().total]
    with suppress(OSError):
        for line in (ROOT / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            file = "memory.limit_in_bytes" if controllers else "memory.max"  # in version 1, and in version 2
            group = Path(path.lstrip("/"))
            for above in (group, *group.parents):
                with suppress(OSError, ValueError):
                    limits.append(int((ROOT / "sys/fs/cgroup" / controllers / above / file).read_text()))
    return min(limits)


def available() -> int:
    return max(0, min(psutil.virtual_memory().available, limit() - psutil.Process().memory_info().rss))
