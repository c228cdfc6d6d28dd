"""How far a dataset has come, from its files alone. It reads footers, and checks no checksum of a part."""

from concurrent.futures import ThreadPoolExecutor
from typing import Literal, NamedTuple

from everyway.store import parts, presence
from everyway.store.layout import Damaged, Dataset
from everyway.store.manifest import Manifest, Totals
from everyway.store.read import shortcomings


class Status(NamedTuple):
    name: str
    state: Literal["complete", "running", "stopped", "damaged"]
    puzzle: str | None = None
    mode: str | None = None
    solutions: int | None = None
    """Like `classes`, `rows` and `digest`, None until the dataset is complete."""
    classes: int | None = None
    rows: int | None = None
    digest: str | None = None
    depth: int | None = None
    tasks: int | None = None
    tasks_done: int = 0
    solutions_so_far: int = 0
    nodes: int = 0
    seconds: float = 0
    seconds_left: float | None = None
    """On one core, at the pace so far."""
    disk_bytes: int = 0
    notes: tuple[str, ...] = ()


def status(dataset: Dataset) -> Status:
    try:
        manifest = Manifest.read(dataset)
    except Damaged as error:
        return Status(dataset.name, "damaged", notes=(str(error),))
    header = manifest.header
    sizes, strays = dataset.inventory(header.table, header.tasks)
    with ThreadPoolExecutor(8) as pool:
        found = dict(
            zip(sizes, pool.map(lambda task: parts.receipt_of(dataset, header, task, check=False), sizes), strict=True)
        )
    done = [receipt for receipt in found.values() if receipt]
    problems = [f"{dataset}/{header.part(task)} is damaged" for task, receipt in found.items() if not receipt]
    problems += strays if manifest.receipts is None else shortcomings(dataset, manifest)
    totals, drivers = Totals.of(done), presence.drivers(dataset)
    so_far = Status(
        dataset.name,
        "running" if drivers else "damaged" if problems else "stopped",
        header.puzzle["kind"],
        header.mode,
        depth=header.depth,
        tasks=header.tasks,
        tasks_done=len(done),
        solutions_so_far=totals.counts.get("solutions", 0),
        nodes=totals.nodes,
        seconds=totals.seconds,
        seconds_left=round(totals.seconds / len(done) * (header.tasks - len(done)), 1) if done else None,
        disk_bytes=sum(sizes.values()),
        notes=(*problems[:10], *(f"{dataset.name} is driven by {driver}" for driver in drivers)),
    )
    if problems or manifest.receipts != done:
        return so_far
    return so_far._replace(
        state="complete",
        solutions=so_far.solutions_so_far,
        classes=totals.counts.get("classes"),
        rows=totals.rows,
        digest=totals.digest,
    )
