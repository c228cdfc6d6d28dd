"""Decide for each dataset of a job whether to go on with what is stored, to compute it afresh, or to ask the user."""

import random
import time
from collections.abc import Mapping, Sequence

from everyway.cluster.reaching import Cluster
from everyway.core.errors import InputError, ResultError
from everyway.core.own_code.source import outside_code
from everyway.core.protocol.puzzle import needs_a_word
from everyway.core.text.words import counted, say
from everyway.runner.pending import Pending
from everyway.runner.request import Job, Request
from everyway.runner.stored_work import Obstacle, Work
from everyway.store import markers
from everyway.store.beginning import ELSEWHERE
from everyway.store.folder import StorageError
from everyway.store.layout import Dataset
from everyway.store.markers import Markers
from everyway.store.peers import Peers
from everyway.store.verdict import summarise


class Refused(InputError):
    """Stored work stands in the way of a job."""


class Unvouched(Obstacle):
    """Nothing shows a change, but the user has not said that there is none."""


def prepare(job: Job) -> list[Pending]:
    try:
        return _prepare(job)
    except StorageError as error:
        raise InputError(str(error)) from error


def _prepare(job: Job) -> list[Pending]:
    found, obstacles = [], {}
    for request in job.requests:
        dataset = job.store.dataset(request.name)
        try:
            found.append(_decided(request, dataset, job))
        except Obstacle as obstacle:
            obstacles[dataset] = obstacle
    differing = _differing(found, job) if job.is_selective and (job.again or obstacles) else {}
    if obstacles:
        raise _refusal(obstacles | differing, job)
    return [_afresh(one.request, one.dataset) if one.dataset in differing else one for one in found]


def _decided(request: Request, dataset: Dataset, job: Job) -> Pending:
    """Go on with what is stored, or start afresh. Raises `Obstacle` if that is for the user to say."""
    if job.again and not job.is_selective:
        return _afresh(request, dataset)
    is_unvouched = needs_a_word(request.puzzle) and not job.resumes
    if is_unvouched and Work.of(dataset).is_cheap:
        return Pending(request, dataset, "all")
    try:
        pending = Pending(request, dataset)
        if is_unvouched:
            raise Unvouched(
                f"{dataset} holds work of a puzzle of your own, and only you can know whether that still means the "
                f"same. If it does, give {job.spelt('resume')}."
            )
    except Obstacle:
        if not (work := Work.of(dataset)).tasks:  # Another driver may have planned it again just now.
            return Pending(request, dataset, None if markers.drivers(dataset) else "plan")
        if job.again:
            return _afresh(request, dataset)
        if work.is_cheap and outside_code(request.puzzle) and not job.resumes:
            return Pending(request, dataset, "all")
        raise
    return pending


def _afresh(request: Request, dataset: Dataset) -> Pending:
    if drivers := markers.drivers(dataset):
        raise InputError(f"{dataset} is in use by {drivers[0].name}; stop that before you give --again.")
    return Pending(request, dataset, "all")


def _differing(datasets: Sequence[Pending], job: Job) -> dict[Dataset, Obstacle]:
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
        loss = f"{afresh} loses {Work.of(dataset)}"
        is_a_question = isinstance(obstacle, Unvouched)
        lines.append(
            f"{obstacle} If not, {loss}." if is_a_question else f"{obstacle}; {loss}. To keep that, {keeping}."
        )
    if job.is_selective:
        which = "it" if len(lines) == 1 else "just these"
        lines.insert(0, f"the job can't go on with {counted(len(lines), 'dataset')} of its store.")
        lines.append(f"To compute {which} afresh, and keep the others, {job.afresh}.")
    return kind("\n".join(lines))


def wait_until_alone(datasets: Sequence[Pending], job: Job, cluster: Cluster, ours: Markers) -> None:
    """Parts are removed only by a driver that has placed its marker, and has then seen no other.

    So drivers that start together on cheap work take turns. Work that has become dear meanwhile is refused.
    """
    wanted, has_spoken = [one.dataset for one in datasets if one.replacing == "all"], False
    while True:
        for dataset in wanted:
            ours.place(dataset, queued=True)
        others = [(dataset, driver) for dataset in wanted for driver in markers.drivers(dataset, but=ours)]
        if not job.again and not all(Work.of(dataset).is_cheap for dataset in wanted):
            prepare(job)
        if not others:
            return
        in_use = f"{others[0][0]} is in use by {others[0][1].name}"
        if cluster.is_late():
            raise InputError(f"{in_use}. To share its work, give {job.spelt('resume')}.")
        if not has_spoken:
            say(f"{in_use}; waiting for that to end.")
        for dataset in wanted:
            ours.lift(dataset)
        has_spoken = True
        time.sleep(random.uniform(0.1, 1))
