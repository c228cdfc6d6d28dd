"""The last step of a run and of a merge: check every part, add them up, and write the manifest."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial

from everyway.cluster.dispatch import results
from everyway.cluster.reaching import Cluster
from everyway.core.errors import ResultError
from everyway.core.protocol.classes import figures_and_faults
from everyway.runner import task as tasks
from everyway.runner.builds import mixture
from everyway.runner.needs import needs_of
from everyway.store.manifest import Manifest, Plan, total
from everyway.store.opened import Opened
from everyway.store.spot_check import repeats
from everyway.store.stored_puzzle import Foreign

BATCH_PARTS, BATCH_BYTES = 250, 100_000_000
"""A call to a worker costs more than checking a small part, so one call checks up to so much."""


class DatasetError(ResultError):
    """One dataset is not whole, for a reason that leaves the rest of the job worth doing."""


def complete(opened: Opened, cluster: Cluster, if_mixed: str) -> None:
    """Make the dataset complete, if every task has a sound part. `if_mixed` is the advice for parts of two builds."""
    if len(opened.done) == opened.header.tasks:
        check(opened, cluster, range(opened.header.tasks))
    if len(opened.parts) < opened.header.tasks:
        return
    if opened.manifest.receipts is None:
        manifest = _added_up(opened, if_mixed)
        opened.admit_readers()  # First, so that a run that is killed here leaves no complete dataset barred.
        manifest.write(opened.dataset)
        opened.manifest = manifest
    opened.admit_readers()


def _added_up(opened: Opened, if_mixed: str) -> Manifest:
    dataset, header, puzzle = opened.dataset, opened.header, opened.puzzle
    if refusal := mixture([opened]):
        raise DatasetError(f"{refusal}. {if_mixed}")
    if Plan.read(dataset, header.plan_file).header.plan != header.plan:
        raise DatasetError(f"another run replaced {dataset}/{header.plan_file} meanwhile.")
    receipts = [opened.parts[task].receipt for task in range(header.tasks)]
    figures, faults = figures_and_faults(puzzle, total(receipts).counts, opened.tally or {})
    faults += repeats({task: part.hashes for task, part in sorted(opened.parts.items())})
    return Manifest(header, receipts, {} if isinstance(puzzle, Foreign) else figures, faults)


def check(opened: Opened, cluster: Cluster, among: Iterable[int]) -> None:
    """Have the workers check these parts, where this run hasn't read or written them."""
    dataset, unread = opened.dataset, set(opened.unread)
    sizes = {task: opened.inventory.sizes[task] for task in among if task in unread}
    calls = [partial(tasks.check, opened, {task: opened.listed(task) for task in batch}) for batch in _batches(sizes)]
    needs = needs_of(opened, opened.header.plan_file)
    seconds = dataset.seconds_a_file * len(sizes) + sum(sizes.values()) / (32e6 if opened.header.needs_recount else 5e8)
    for found in results(cluster, calls, needs, f"checking {dataset.name}", seconds, unit="batches"):
        for task, finding in found.items():
            opened.take_in(task, finding)


def _batches(sizes: Mapping[int, int]) -> Iterator[list[int]]:
    batch, size = [], 0
    for task, part_size in sizes.items():
        batch.append(task)
        size += part_size
        if len(batch) == BATCH_PARTS or size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
