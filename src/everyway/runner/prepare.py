"""Everything that can refuse a job, done before any cluster starts: what its store holds, and what it would take."""

from collections.abc import Mapping, Sequence

from rich.filesize import decimal

from everyway.cluster.preflight import room_for_a_task
from everyway.cluster.reaching import Cluster
from everyway.core import memory
from everyway.core.errors import InputError, ResultError
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.source import outside_code
from everyway.core.text.words import YEAR, counted, duration
from everyway.runner.prepared import Prepared
from everyway.runner.request import Job, Request
from everyway.runner.reuse import Obstacle, Work
from everyway.store import markers
from everyway.store.beginning import ELSEWHERE
from everyway.store.folder import StorageError
from everyway.store.layout import Dataset
from everyway.store.peers import Peers
from everyway.store.verdict import summarise

MOST_CORE_YEARS = 10_000


class Refused(InputError):
    """Stored work stands in the way of a job."""


def prepare(job: Job) -> list[Prepared]:
    try:
        return _prepare(job)
    except StorageError as error:
        raise InputError(str(error)) from error


def _prepare(job: Job) -> list[Prepared]:
    found, obstacles = [], {}
    for request in job.requests:
        dataset = job.store.dataset(request.name)
        try:
            found.append(_prepared(request, dataset, job))
        except Obstacle as obstacle:
            obstacles[dataset] = obstacle
    differing = _differing(found, job) if job.is_selective and (job.again or obstacles) else {}
    if obstacles:
        raise _refusal(obstacles | differing, job)
    return [Prepared(one.request, one.dataset, "all") if one.dataset in differing else one for one in found]


def _prepared(request: Request, dataset: Dataset, job: Job) -> Prepared:
    """Go on with what is stored, or start afresh. Raises `Obstacle` if that is for the user to say."""
    if job.again and not job.is_selective:
        return Prepared(request, dataset, "all")
    needs_a_word = False
    if outside_code(request.puzzle) and not job.resumes:
        is_free, work = not markers.drivers(dataset), Work.of(dataset)
        if is_free and not work.tasks:
            return Prepared(request, dataset, "plan")
        if is_free and work.is_cheap and not job.is_timed:
            return Prepared(request, dataset, "all")
        needs_a_word = job.is_in_python and work.tasks > 0
    try:
        prepared = Prepared(request, dataset)
    except Obstacle:
        if not Work.of(dataset).tasks:  # Another driver may have planned it again just now.
            return Prepared(request, dataset, None if markers.drivers(dataset) else "plan")
        if job.again:
            return Prepared(request, dataset, "all")
        raise
    if needs_a_word:
        raise InputError(
            f"{dataset} holds {Work.of(dataset)}, and in a running Python nothing shows whether your puzzle is still "
            "what it was then. If it is, give resume=True. To compute the dataset afresh, give again=True."
        )
    return prepared


def _differing(datasets: Sequence[Prepared], job: Job) -> dict[Dataset, Obstacle]:
    peers = Peers(job.store)
    summaries = {one.dataset: summarise(one.opened, peers) for one in datasets if one.opened and one.opened.complete}
    return {
        dataset: Obstacle(f"{dataset} differs: {summary.problems[0]}")
        for dataset, summary in summaries.items()
        if summary.verdict == "differs"
    }


def _refusal(obstacles: Mapping[Dataset, Obstacle], job: Job) -> Exception:
    kind = ResultError if all(one.is_damage for one in obstacles.values()) else Refused
    lines = []
    for dataset, obstacle in obstacles.items():
        keeping = " or ".join(filter(None, [obstacle.remedy and f"{obstacle.remedy},", ELSEWHERE]))
        afresh = "computing it afresh" if job.is_selective else f"{job.afresh}, which"
        lines.append(f"{obstacle}; {afresh} loses {Work.of(dataset)}. To keep that, {keeping}.")
    if job.is_selective:
        which = "it" if len(lines) == 1 else "just these"
        lines.insert(0, f"the job can't go on with {counted(len(lines), 'dataset')} of its store.")
        lines.append(f"To compute {which} afresh, and keep the others, {job.afresh}.")
    return kind("\n".join(lines))


def too_long(puzzle: Puzzle, seconds: float) -> str | None:
    if seconds <= MOST_CORE_YEARS * YEAR:
        return None
    advice = "" if puzzle.presenter.first is None else " --first looks for one solution."
    limit = f"the limit is {MOST_CORE_YEARS:,} years"
    return f"{puzzle.name} would take an estimated {duration(seconds)} on one core, and {limit}.{advice}"


def shortage(datasets: Sequence[Prepared], job: Job, cluster: Cluster) -> str | None:
    """Why the work that is left can't be done in any lifetime, or with this machine's disk or memory, if it can't."""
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
    hungriest, share = max(datasets, key=lambda one: one.search.memory), memory.limit() // cluster.workers
    if cluster.is_local and hungriest.search.memory > (room := room_for_a_task(share)):
        return (
            f"each task of {hungriest.dataset.name} needs {decimal(hungriest.search.memory)} of memory, and each of "
            f"{cluster.workers} workers has {decimal(share)}, which leaves {decimal(room)} beside its own process. Use "
            "fewer workers or larger machines."
        )
    return None
