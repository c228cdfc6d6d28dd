"""What a dry run gives: as an object, as a line of JSON and as a row of a table."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from rich.filesize import decimal

from everyway.core.text.words import number


@dataclass(frozen=True, repr=False)
class Estimate:
    """What a dry run expects of a dataset. None stands for what the timed work didn't show."""

    name: str
    solutions: int | None
    rows: int | None
    disk_bytes: int | None
    core_hours: float | None
    """Without a range, it comes from the planner's constants, and not from timing."""
    core_hours_low: float | None
    core_hours_high: float | None
    worker_bytes: int
    """The memory to ask for, for each worker, with its own process."""
    depth: int
    tasks: int
    prefixes: int
    labels: Mapping[str, Any]

    def as_dict(self) -> dict[str, Any]:
        fields = asdict(self)
        return {"name": self.name, **fields.pop("labels"), **fields, "dry_run": True}

    @property
    def is_untimed(self) -> bool:
        return self.core_hours is not None and self.core_hours_high is None

    def cells(self) -> dict[str, str]:
        """Its row in a table."""
        low, high, disk = self.core_hours_low, self.core_hours_high, self.disk_bytes
        if high is not None:
            hours = f"{number(self.core_hours)} ({number(low)} to {number(high)})"
        elif self.is_untimed:
            hours = f"{number(self.core_hours)} (not timed)"
        else:
            hours = f"unknown, over {number(low)}" if low else "unknown"
        return {
            "dataset": self.name,
            "solutions": "unknown" if self.solutions is None else number(float(self.solutions)),
            "core-hours": hours,
            "disk": "unknown" if disk is None else decimal(disk),
            "each worker": f"{math.ceil(self.worker_bytes / 2**30 * 10) / 10:g} GiB",
            "tasks": number(self.tasks),
            "depth": str(self.depth),
        }

    def __repr__(self) -> str:
        cells = self.cells()
        return f"{cells.pop('dataset')}, estimated: " + "; ".join(f"{name} {cell}" for name, cell in cells.items())
