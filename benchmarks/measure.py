"""Ways to run the baselines and the product, and to time them."""

import json
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import psutil

from everyway.runner import task
from everyway.runner.pending import Pending
from everyway.runner.request import Request
from everyway.store.layout import Store
from everyway.store.manifest import Receipt, total
from everyway.store.markers import Markers
from everyway.store.opened import Opened

T = TypeVar("T")
BASELINES = Path(__file__).parent / "baselines"


class Line(NamedTuple):
    """One line of a table of results."""

    work: str
    measured: str


class Baseline(NamedTuple):
    solutions: int
    nodes: int
    seconds: float


class Watched(NamedTuple):
    """A whole command: what it printed, its time on the clock, and its processes' peak memory in MiB."""

    lines: list[dict[str, Any]]
    seconds: float
    driver: float
    worker: float


def agree(what: str, *answers: object) -> None:
    if any(answer != answers[0] for answer in answers):
        sys.exit(f"error: the answers for {what} differ: {answers}")


def cpu(work: Callable[[], T], repeats: int = 1) -> tuple[T, float]:
    """The result, and the least CPU time of some runs."""
    times = []
    for _ in range(repeats):
        began = time.process_time()
        result = work()
        times.append(time.process_time() - began)
    return result, min(times)


def repeats_for(seconds: float) -> int:
    return 10 if seconds < 0.2 else 3 if seconds < 5 else 1


class Bench:
    """A scratch folder with the baselines built in it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._baselines: dict[tuple[object, ...], Baseline] = {}
        for source in BASELINES.glob("*.c"):
            self.build(source.stem, source.stem, "-march=native")
        self.build("snake_pruned_wide", "snake_pruned", "-march=native", "-DWIDE")

    def build(self, name: str, source: str, *flags: str) -> Path:
        subprocess.run(["cc", "-O3", *flags, BASELINES / f"{source}.c", "-o", self.folder / name], check=True)
        return self.folder / name

    def fresh(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def baseline(self, program: str, *arguments: object) -> Baseline:
        """Like the product, a baseline that is quick gets the best of several runs."""
        if (key := (program, *arguments)) not in self._baselines:
            runs = [self._native(program, *arguments)]
            runs += [self._native(program, *arguments) for _ in range(repeats_for(runs[0].seconds) - 1)]
            self._baselines[key] = min(runs)
        return self._baselines[key]

    def _native(self, program: str, *arguments: object) -> Baseline:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        printed = subprocess.check_output([self.folder / program, *map(str, arguments)], text=True)
        solutions, nodes = map(int, re.findall("[0-9]+", printed))
        return Baseline(solutions, nodes, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)

    def stored(self, request: Request) -> tuple[Receipt, list[Path]]:
        """Plan a dataset and write all its parts, as driver and workers would, but in this one process."""
        opened = self.begun(request)
        with Markers() as markers:
            marker, plan = markers.place(opened.dataset), opened.plan
            parts = [task.compute(opened, marker, number, plan.of(number)) for number in range(plan.header.tasks)]
        return total([part.receipt for part in parts]), sorted(Path(opened.dataset.path).glob("*/part-*.parquet"))

    def begun(self, request: Request) -> Opened:
        with Markers() as markers:
            return Pending(request, Store.at(self.fresh()).dataset(request.name)).begin(markers)

    def command(self, *arguments: object, env: Mapping[str, str] | None = None) -> Watched:
        peaks: dict[int, float] = {}
        began = time.monotonic()
        with tempfile.TemporaryFile() as out:
            driver = psutil.Popen(
                [sys.executable, "-m", "_everyway_launch", *map(str, arguments), "--json"], stdout=out, env=env
            )
            while True:
                with suppress(psutil.Error, OSError):
                    for process in (driver, *driver.children(recursive=True)):
                        # Linux keeps each process's high-water mark, so a peak between two looks isn't missed.
                        if peak := re.search(r"VmHWM:\s*([0-9]+)", Path(f"/proc/{process.pid}/status").read_text()):
                            peaks[process.pid] = int(peak[1]) / 1024
                with suppress(psutil.TimeoutExpired):
                    agree(f"the exit status of {arguments}", int(driver.wait(0.25)), 0)
                    break
            seconds = time.monotonic() - began
            out.seek(0)
            return Watched(
                [json.loads(line) for line in out], seconds, peaks.pop(driver.pid, 0), max(peaks.values(), default=0)
            )

    def tidy(self) -> None:
        for folder in self.folder.glob("tmp*"):
            shutil.rmtree(folder)
