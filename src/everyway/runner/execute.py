"""Bring a dataset from whatever state it is in to complete, or do one shard's share of that."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from everyway.core.errors import ResultError
from everyway.core.source import outside_code
from everyway.core.summary import Summary
from everyway.core.words import say
from everyway.runner import task as tasks
from everyway.runner.cluster import Cluster
from everyway.runner.dispatch import Failure, dispatch, read_all, reading_seconds
from everyway.runner.plan import versions
from everyway.runner.preflight import Needs
from everyway.runner.prepare import ELSEWHERE, Order
from everyway.store import parts
from everyway.store.folder import Damaged, Missing
from everyway.store.layout import MANIFEST, PLAN, Dataset
from everyway.store.manifest import Manifest, Plan, Receipt, total
from everyway.store.markers import Markers
from everyway.store.origin import build_of
from everyway.store.shards import Shard
from everyway.store.status import summarise

RESUME = "Finished parts are kept: run the same command again to resume."


class DatasetError(ResultError):
    """One dataset is not whole, for a reason that leaves the rest of the job worth doing."""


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
        with dataset.reading(MANIFEST) as source, dataset.publishing(aside) as upload:
            upload.write(source.read())
        manifest.write(dataset)
    return manifest


@dataclass
class Execution:
    order: Order
    plan: Plan
    cluster: Cluster
    markers: Markers
    job_seconds: float
    """The estimate for the whole job, by which the cluster is chosen."""

    def __post_init__(self) -> None:
        self.dataset, self.header, self.puzzle = self.order.dataset, self.plan.header, self.order.request.puzzle
        self.build, self.computed = build_of(versions(self.puzzle, self.order.search)), 0

    def run(self, shard: Shard) -> Summary | None:
        """The summary of the complete dataset, or None if other shards' tasks are left."""
        dataset, header = self.dataset, self.header
        manifest, mine = stored_manifest(dataset, self.plan), shard.tasks(header)
        receipts = self._finished(manifest, mine)
        todo = [task for task in mine if task not in receipts]
        self._confirm_code(adding=bool(todo))
        if todo and manifest.receipts is not None:
            manifest = Manifest(header)
            manifest.write(dataset)
        if manifest.receipts is None:
            shard.record(dataset)
        try:
            receipts |= self._compute(todo, len(receipts))
        except ResultError as error:
            raise type(error)(f"{dataset.name} is incomplete: {error}\n{RESUME}") from error
        if lost := set(mine) - dataset.patient().inventory(header.table, header.tasks, mine).sizes.keys():
            raise DatasetError(f"{dataset}/{header.part(min(lost))} was written, but is no longer there.\n{RESUME}")

        # Each shard looks for the others' parts only after writing its own, so the last to finish sees them all.
        others = [task for task in range(header.tasks) if task not in receipts]
        inventory = dataset.inventory(header.table, header.tasks, range(header.tasks))
        if others and len(inventory.sizes) == header.tasks:
            receipts |= dict(enumerate(manifest.receipts or [])) or self._finished(manifest, others)
        if len(receipts) < header.tasks:
            return None
        complete = [receipts[task] for task in range(header.tasks)]
        if complete != manifest.receipts:
            if Plan.read(dataset).header.plan != header.plan:
                raise DatasetError(f"another run replaced {dataset}/{PLAN} meanwhile.")
            Manifest(header, complete).write(dataset)
        if inventory.strays:
            raise DatasetError("\n".join(inventory.strays))
        summary = summarise(dataset, header, self.puzzle, inventory, complete, total(complete).counts)
        return replace(summary, tasks_reused=header.tasks - self.computed)

    def _needs(self, witness: str) -> Needs:
        return Needs(self.dataset, witness, outside_code(self.puzzle, self.order.search), self.order.search.memory)

    def _finished(self, manifest: Manifest, among: Sequence[int]) -> dict[int, Receipt]:
        """The receipts of the parts that are there and intact."""
        dataset, header = self.dataset, self.header
        present = dataset.inventory(header.table, header.tasks, among).sizes
        sizes = {task: present[task] for task in among if task in present}
        checked = dict(
            read_all(
                self.cluster,
                list(sizes),
                lambda task: partial(parts.receipt_of, dataset.patient(), header, task),
                Needs(dataset, PLAN),
                f"checking {dataset.name}",
                reading_seconds(sizes, 500e6),  # a checksum costs far less than reading rows
            )
        )
        for task, receipt in sorted(checked.items()):
            if receipt and manifest.receipts and receipt != manifest.receipts[task]:
                checked[task] = None
                dataset.remove(header.part(task))  # It is intact in itself, so its task would take it as done.
            if checked[task] is None:
                say(f"{dataset}/{header.part(task)} is damaged, and must be computed again.")
        return {task: receipt for task, receipt in checked.items() if receipt}

    def _confirm_code(self, adding: bool) -> None:
        """Code other than the planner's must reproduce a finished task, whatever its revision claims.

        A complete dataset of a built-in puzzle is spared, since the tests hold those searches to their revisions.
        """
        dataset, header, ours = self.dataset, self.header, versions(self.puzzle, self.order.search)
        compared = ["puzzle", "source"] if adding else ["puzzle"]
        if all(ours.get(key) == header.versions.get(key) for key in compared):
            return
        sizes = dataset.inventory(header.table, header.tasks).sizes
        receipts = (parts.receipt_of(dataset, header, task) for task in sorted(sizes, key=lambda task: -sizes[task]))
        if stored := next(filter(None, receipts), None):
            call = partial(tasks.recompute, self.puzzle, header, stored.task, self.plan.of(stored.task))
            label, seconds = f"comparing this code with that of {dataset.name}", max(1, self.job_seconds)
            ((_, again),) = read_all(self.cluster, [0], lambda _: call, self._needs(PLAN), label, seconds)
            if again != stored:
                raise DatasetError(
                    f"{dataset} was made by code that finds other results: {header.part(stored.task)} says {stored}, "
                    f"and this code gives {again}. Use the code that began it, or {ELSEWHERE}."
                )

    def _compute(self, todo: list[int], before: int) -> dict[int, Receipt]:
        if not todo:
            return {}
        dataset, header, plan = self.dataset, self.header, self.plan
        receipts, failures, marker = {}, {}, self.markers.place(dataset)
        dataset.make_folder(header.table)  # If a worker made it, NFS might hide it from the driver for a minute.
        for task, result in dispatch(
            self.cluster,
            todo,
            lambda task: partial(tasks.compute, dataset, marker, self.build, self.puzzle, header, task, plan.of(task)),
            self._needs(marker),
            dataset.name,
            self.job_seconds,
            before,
        ):
            if isinstance(result, Failure):
                failures[task] = result.reason
            else:
                receipts[task] = result
                self.computed += 1
        if failures:
            lines = [
                f"  task {task}, {_spell_prefixes(plan, task)}: {failures[task]}" for task in sorted(failures)[:10]
            ]
            raise DatasetError("\n".join([f"{len(failures)} of {header.tasks} tasks failed every attempt.", *lines]))
        return receipts


def _spell_prefixes(plan: Plan, task: int) -> str:
    prefixes = plan.of(task)
    more = f" and {len(prefixes) - 8} more (see {PLAN})" if len(prefixes) > 8 else ""
    return ("prefix " if len(prefixes) == 1 else "prefixes ") + ", ".join(map(str, prefixes[:8].tolist())) + more
