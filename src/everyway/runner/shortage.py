"""Why a job can't be done in any lifetime, or with this machine's disk or memory."""

from collections.abc import Sequence

from rich.filesize import decimal

from everyway.cluster.preflight import room_for_a_task
from everyway.cluster.reaching import Cluster
from everyway.core import memory
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.text.words import YEAR, duration
from everyway.runner.pending import Pending
from everyway.runner.request import Job

MOST_CORE_YEARS = 10_000


def too_long(puzzle: Puzzle, seconds: float) -> str | None:
    if seconds <= MOST_CORE_YEARS * YEAR:
        return None
    advice = "" if puzzle.presenter.first is None else " --first looks for one solution."
    limit = f"the limit is {MOST_CORE_YEARS:,} years"
    return f"{puzzle.name} would take an estimated {duration(seconds)} on one core, and {limit}.{advice}"


def shortage(datasets: Sequence[Pending], job: Job, cluster: Cluster) -> str | None:
    """Why the work that is left can't be done, if it can't."""
    if not (datasets := [one for one in datasets if one.left]):
        return None
    for one in datasets:
        if refusal := too_long(one.request.puzzle, one.sizing.seconds):
            return refusal
    sizes = {one: one.sizing.output.disk_bytes * min(one.left, 1 / job.shard.of) for one in datasets}
    if (free := job.store.free_bytes()) is not None and sum(sizes.values()) > free:
        largest = max(datasets, key=sizes.__getitem__)
        less = "--count, which stores no rows"
        if largest.request.mode == "all" and largest.request.puzzle.whole_classes:
            less += ", or --classes, one row of each class"
        return (
            f"{largest.dataset.name} would take about {decimal(int(sizes[largest]))}, and the disk under {job.store} "
            f"has {decimal(free)} free for the whole job. Use {less}."
        )
    hungriest, each = max(datasets, key=lambda one: one.search.memory), memory.limit() // cluster.workers
    if cluster.is_local and hungriest.search.memory > (room := room_for_a_task(each)):
        return (
            f"each task of {hungriest.dataset.name} needs {decimal(hungriest.search.memory)} of memory, and each of "
            f"{cluster.workers} workers has {decimal(each)}, which leaves {decimal(room)} beside its own process. Use "
            "fewer workers or larger machines."
        )
    return None
