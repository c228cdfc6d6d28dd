"""Bring a dataset from whatever state it is in to complete, or do one shard's share of that.

What is missing is computed first, and the older parts are checked afterwards. Otherwise a run with a time limit would
spend ever more of it on what earlier runs had done.
"""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from everyway.core.errors import ResultError
from everyway.core.protocol.summary import Summary
from everyway.core.text.words import say
from everyway.runner import task as tasks
from everyway.runner.adding import Adder, DatasetError
from everyway.runner.cluster import Cluster, OutOfTime
from everyway.runner.dispatch import Failure, dispatch, read_all
from everyway.runner.preflight import Needs
from everyway.runner.prepare import Prepared
from everyway.store.folder import Damaged, Missing
from everyway.store.layout import MANIFEST, PLAN, Dataset
from everyway.store.manifest import Manifest, Plan
from everyway.store.markers import Markers
from everyway.store.shards import Shard
from everyway.store.state import Finding, State
from everyway.store.status import summarise

RESUME = "Finished parts are kept: run the same command again to resume."
BATCH_PARTS, BATCH_BYTES = 250, 100_000_000
"""A call to a worker costs more than checking a small part, so one call checks up to so much."""
FEW_PARTS = 1000
"""A run that leaves work reads the other parts' footers for its figures so far, if they are on a disk and this few."""


def stored_manifest(dataset: Dataset, plan: Plan) -> Manifest:
    """The dataset's manifest; an incomplete one is written if it has none that can be read."""
    manifest = Manifest(plan.header)
    try:
        return Manifest.read(dataset)
    except Missing:
        manifest.write(dataset, replace=False)  # Another driver may be ahead of this one.
    except Damaged:
        aside = f"manifest-damaged-{uuid.uuid4().hex[:8]}.json"
        say(f"{dataset}/{MANIFEST} is damaged; keeping it as {aside}, and writing it again.")
        with dataset.publishing(aside) as upload:
            upload.write(dataset.contents(MANIFEST))
        manifest.write(dataset)
    return manifest


class Execution:
    """`job_seconds` is the estimate for the whole job, by which the cluster is chosen."""

    def __init__(self, prepared: Prepared, plan: Plan, cluster: Cluster, markers: Markers, job_seconds: float) -> None:
        self.dataset, self.plan, self.puzzle = prepared.dataset, plan, prepared.request.puzzle
        self.cluster, self.markers, self.job_seconds = cluster, markers, job_seconds
        self.adder = Adder(self.dataset, plan, self.puzzle, cluster, job_seconds)
        self.state = State.by_names(self.dataset, stored_manifest(self.dataset, plan))
        self.computed, self.admitted = 0, False

    def run(self, shard: Shard) -> Summary:
        """The dataset as it is left: complete, or waiting for other shards, or for more time."""
        ran_out = False
        try:
            self._finish(shard)
        except OutOfTime:
            ran_out = True
        finally:
            self.markers.lift(self.dataset)
        state = self.state
        if ran_out and not state.complete and len(state.done) == state.header.tasks:
            say(
                f"{self.dataset.name}: every task is done, but the time limit was too short for the last check, which "
                f"had read {len(state.parts):,} of {state.header.tasks:,} parts. It begins afresh in each run, so "
                "give a longer limit if this happens again."
            )
        elif not state.complete and state.dataset.is_local and len(state.unread) <= FEW_PARTS:
            state = state.by_footers()
        return replace(summarise(state, self.puzzle), tasks_reused=len(state.done) - self.computed)

    def _finish(self, shard: Shard) -> None:
        dataset, header = self.dataset, self.plan.header
        mine = shard.tasks(header)
        if self.state.manifest.receipts is None:
            self.markers.place(dataset)
            shard.record(dataset)
        self._compute(shard, [task for task in mine if task not in self.state.done])
        self._check(mine)
        for task in (damaged := [task for task in mine if task in self.state.damage]):
            say(f"{dataset}/{header.part(task)} is damaged, and must be computed again.")
        self._compute(shard, damaged)
        if not self.admitted:
            self.adder.before_run(self.state, adding=False)

        # Each shard looks for the others' parts only after writing its own, so the last to finish sees them all.
        self.state = self.state.listed_again(written=mine)
        if lost := set(mine) - self.state.done:
            raise DatasetError(f"{dataset}/{header.part(min(lost))} was written, but is no longer there.\n{RESUME}")
        if len(self.state.done) == header.tasks:
            self._check(range(header.tasks))
        if len(self.state.parts) == header.tasks:
            self.state = self.adder.complete(self.state)
            if strays := self.state.inventory.strays:
                raise DatasetError("\n".join(strays))

    def _check(self, among: Sequence[int]) -> None:
        """Have the workers check the checksums of these parts, where this run hasn't read or written them."""
        state, unread = self.state, set(self.state.unread)
        sizes = {task: state.inventory.sizes[task] for task in among if task in unread}
        batches = [{task: state.listed(task) for task in batch} for batch in _batches(sizes)]
        found: dict[int, Finding] = {}
        try:
            for _, some in read_all(
                self.cluster,
                range(len(batches)),
                lambda number: partial(tasks.check, self.adder.subject, batches[number]),
                Needs(self.dataset, PLAN),
                f"checking {self.dataset.name}",
                self.dataset.seconds_a_file * len(sizes) + sum(sizes.values()) / 500e6,
                unit="batches",
            ):
                found |= some
        finally:
            self.state = state.knowing(found)

    def _compute(self, shard: Shard, todo: list[int]) -> None:
        if not todo:
            return
        dataset, header, plan = self.dataset, self.plan.header, self.plan
        if not self.admitted:
            self.adder.before_run(self.state, adding=True)
            self.admitted = True
        marker = self.markers.place(dataset)
        if self.state.manifest.receipts is not None:
            self._reopen(shard)
        dataset.make_folder(header.table)  # If a worker made it, NFS might hide it from the driver for a minute.
        written: dict[int, Finding] = {}
        failures = {}
        try:
            for task, result in dispatch(
                self.cluster,
                todo,
                lambda task: partial(tasks.compute, self.adder.subject, marker, self.adder.build, task, plan.of(task)),
                self.adder.needs(marker),
                dataset.name,
                self.job_seconds,
                len(shard.tasks(header)) - len(todo),
            ):
                if isinstance(result, Failure):
                    failures[task] = result.reason
                else:
                    written[task] = result
            if failures:
                raise DatasetError(_failed(plan, failures))
        except ResultError as error:
            raise type(error)(f"{dataset.name} is incomplete: {error}\n{RESUME}") from error
        finally:
            self.state, self.computed = self.state.knowing(written), self.computed + len(written)

    def _reopen(self, shard: Shard) -> None:
        """Make a complete dataset incomplete, to mend it. First its parts are held to the manifest that then goes."""
        self._check(range(self.plan.header.tasks))
        for task in self.state.damage:
            self.dataset.remove(self.plan.header.part(task))  # One that is intact in itself would pass for done later.
        manifest = Manifest(self.plan.header)
        manifest.write(self.dataset)
        shard.record(self.dataset)
        self.state = replace(self.state, manifest=manifest)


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


def _failed(plan: Plan, failures: Mapping[int, str]) -> str:
    lines = [f"{len(failures)} of {plan.header.tasks} tasks failed every attempt."]
    for task in sorted(failures)[:10]:
        prefixes = plan.of(task)
        more = f" and {len(prefixes) - 8} more (see {PLAN})" if len(prefixes) > 8 else ""
        spelt = ", ".join(map(str, prefixes[:8].tolist())) + more
        lines.append(f"  task {task}, {'prefix' if len(prefixes) == 1 else 'prefixes'} {spelt}: {failures[task]}")
    return "\n".join(lines)
