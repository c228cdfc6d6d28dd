"""Bring a dataset from whatever state it is in to complete, or do one shard's tasks.

What is missing is computed first, and the older parts are checked afterwards. Otherwise a run with a time limit would
spend ever more of it on what earlier runs had done.
"""

from collections.abc import Mapping, Sequence
from functools import partial

from everyway.cluster.dispatch import Failure, dispatch
from everyway.cluster.reaching import Cluster, OutOfTime
from everyway.core.errors import Incurable, PuzzleError, ResultError
from everyway.core.text.words import say
from everyway.runner import task as tasks
from everyway.runner.builds import mixture
from everyway.runner.completing import DatasetError, check, complete
from everyway.runner.needs import needs_of
from everyway.runner.request import Job
from everyway.store.manifest import Plan, as_lists
from everyway.store.markers import Markers
from everyway.store.opened import Opened

FEW_PARTS = 1000
"""A run that leaves work reads the other parts' footers for its figures so far, if they are on a disk and this few."""


def execute(opened: Opened, job: Job, cluster: Cluster, markers: Markers, job_seconds: float) -> int:
    """Do what the job's shard and the time allow, and return how many tasks were computed.

    `job_seconds` is the estimate for the whole job, by which the cluster is chosen.
    """
    dataset, header, mine, computed = opened.dataset, opened.header, job.shard.tasks(opened.header), set[int]()
    if_mixed = f"To compute it afresh, {job.afresh}."

    def compute(todo: Sequence[int]) -> None:
        if not todo:
            return
        if opened.manifest.receipts is None and (refusal := mixture([opened], computing=True)):
            raise DatasetError(f"{refusal}. {if_mixed}")
        seconds = job_seconds or sum(part.receipt.seconds for part in opened.parts.values())
        try:
            _compute(opened, todo, cluster, markers.place(dataset), seconds, len(mine) - len(todo), computed)
        except PuzzleError as error:
            raise PuzzleError(f"{dataset.name} is wrong: {str(error).rstrip('.')}.") from error
        except Incurable as error:
            raise Incurable(f"{dataset.name} is incomplete: {error}.") from error
        except ResultError as error:
            raise type(error)(f"{dataset.name} is incomplete: {error}\n{job.resuming}") from error

    try:
        opened.list_again()
        if opened.manifest.receipts is None:
            markers.place(dataset)
            job.shard.record(dataset)
        compute(sorted(set(mine) - opened.done))
        check(opened, cluster, mine)
        for task in (damaged := [task for task in mine if task in opened.damage]):
            say(f"{dataset}/{header.part(task)} is damaged, and must be computed again.")
        compute(damaged)
        # Each shard looks for the others' parts only after writing its own, so the last to finish sees them all.
        opened.list_again(written=mine)
        if lost := set(mine) - opened.done:
            raise DatasetError(
                f"{dataset}/{header.part(min(lost))} was written, but is no longer there.\n{job.resuming}"
            )
        complete(opened, cluster, if_mixed)
    except OutOfTime:
        if not opened.complete and len(opened.done) == header.tasks:
            say(
                f"{dataset.name}: every task is done, but the time limit was too short for the last check, which "
                f"had read {len(opened.parts):,} of {header.tasks:,} parts. It begins afresh in each run, so "
                "give a longer limit if this happens again."
            )
    finally:
        markers.lift(dataset)
    if not opened.complete and dataset.is_local and len(opened.unread) <= FEW_PARTS:
        opened.look_into()
    return len(computed)


def _compute(
    opened: Opened, todo: Sequence[int], cluster: Cluster, marker: str, seconds: float, before: int, computed: set[int]
) -> None:
    """Have the workers do these tasks, and add each to `computed` as it ends."""
    dataset, plan, failures = opened.dataset, opened.plan, {}
    opened.bar_readers()  # It makes the folder too. If a worker did that, NFS might hide it here for a minute.
    calls = {task: partial(tasks.compute, opened, marker, task, plan.of(task), opened.listed(task)) for task in todo}
    needs = needs_of(opened, marker, computing=True)
    for task, result in dispatch(cluster, calls, needs, dataset.name, seconds, before):
        if isinstance(result, Failure):
            failures[task] = result.reason
        else:
            opened.take_in(task, result)
            computed.add(task)
    if failures:
        raise DatasetError(_failed(plan, failures))


def _failed(plan: Plan, failures: Mapping[int, str]) -> str:
    lines = [f"{len(failures)} of {plan.header.tasks} tasks failed every attempt."]
    for task in sorted(failures)[:10]:
        prefixes = as_lists(plan.of(task))
        more = f" and {len(prefixes) - 8} more (see {plan.header.plan_file})" if len(prefixes) > 8 else ""
        spelt = ", ".join(map(str, prefixes[:8].to_pylist())) + more
        lines.append(f"  task {task}, {'prefix' if len(prefixes) == 1 else 'prefixes'} {spelt}: {failures[task]}")
    return "\n".join(lines)
