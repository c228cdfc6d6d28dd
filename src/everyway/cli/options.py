"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Workers = Annotated[int | None, Option(help="Start so many workers on this machine.  [default: one a core]")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Use a running Dask scheduler.")]
SchedulerFile = Annotated[Path | None, Option(metavar="FILE", help="Use the scheduler that wrote this file.")]
Out = Annotated[str, Option(metavar="DIR|URL", help="Where the datasets go. Every worker must see it.")]
Depth = Annotated[int | None, Option(help="Split the search tree at this depth.  [default: by estimate]")]
Tasks = Annotated[int | None, Option(help="Pack the prefixes into so many tasks.  [default: by estimate]")]
DryRun = Annotated[bool, Option("--dry-run", help="Print estimates, and do nothing.")]
Json = Annotated[bool, Option("--json", help="Print one line of JSON for each dataset.")]
Name = Annotated[str | None, Option(help="The dataset's name.")]
Count = Annotated[bool, Option("--count", help="Store subtotals, and no rows.")]
Classes = Annotated[bool, Option("--classes", help="Store one row of each class.")]
BoxOption = Annotated[str | None, Option(metavar="XxYxZ", help="The box, if it is not a cube.")]
Letters = Annotated[str | None, Option(metavar="digits|notes", help="What A, B and E mean in a row.")]
Ring = Annotated[int | None, Option(help="Positions on the ring.  [default: by the length, else 12]")]
Directory = Annotated[str, Argument(metavar="DIR", help="A folder or URL that holds datasets.")]
Names = Annotated[list[str] | None, Argument(metavar="[NAME]...", help="Only these datasets.")]
