"""Bring a dataset from whatever state it is in to complete."""

import uuid
from functools import partial

from everyway.core.errors import ResultError
from everyway.core.words import say
from everyway.runner import task as tasks
from everyway.runner.cluster import Cluster
from everyway.runner.dispatch import Failure, dispatch, read_all
from everyway.runner.preflight import Needs
from everyway.runner.prepare import Order
from everyway.store import markers, parts
from everyway.store.layout import MANIFEST, PLAN, Damaged, Dataset, Missing
from everyway.store.manifest import Manifest, Plan, Receipt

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


def execute(order: Order, plan: Plan, cluster: Cluster) -> tuple[Manifest, int]:
    """Returns the complete manifest, and how many tasks were done already."""
    dataset, header = order.dataset, plan.header
    manifest = stored_manifest(dataset, plan)
    receipts = _finished(dataset, manifest, cluster)
    reused = len(receipts)
    if reused < header.tasks:
        if manifest.receipts is not None:
            manifest = Manifest(header)
            manifest.write(dataset)
        try:
            receipts |= _compute(order, plan, cluster, [task for task in range(header.tasks) if task not in receipts])
        except ResultError as error:
            raise type(error)(f"{dataset.name} is incomplete: {error}\n{RESUME}") from error

    present, strays, _ = dataset.inventory(header.table, header.tasks)
    if lost := [task for task in range(header.tasks) if task not in present]:
        raise DatasetError(f"{dataset}/{header.part(lost[0])} was written, but is no longer there.\n{RESUME}")
    complete = Manifest(header, [receipts[task] for task in range(header.tasks)])
    if complete.receipts != manifest.receipts:
        if Plan.read(dataset).header.plan != header.plan:
            raise DatasetError(f"another run replaced {dataset}/{PLAN} meanwhile.")
        complete.write(dataset)
    if strays:
        raise DatasetError("\n".join(strays))
    return complete, reused


def _finished(dataset: Dataset, manifest: Manifest, cluster: Cluster) -> dict[int, Receipt]:
    """The receipts of the parts that are there and intact."""
    header = manifest.header
    sizes = dataset.inventory(header.table, header.tasks).sizes
    checked = dict(
        read_all(
            cluster,
            list(sizes),
            lambda task: partial(parts.receipt_of, dataset, header, task),
            Needs(dataset, PLAN),
            f"checking {dataset.name}",
            sum(sizes.values()) / 16,  # a checksum costs far less than reading rows
        )
    )
    for task, receipt in sorted(checked.items()):
        if receipt and manifest.receipts and receipt != manifest.receipts[task]:
            checked[task] = None
            dataset.remove(header.part(task))  # It is intact in itself, so its task would take it as done.
    for task in sorted(task for task, receipt in checked.items() if receipt is None):
        say(f"{dataset}/{header.part(task)} is damaged; computing it again.")
    return {task: receipt for task, receipt in checked.items() if receipt}


def _compute(order: Order, plan: Plan, cluster: Cluster, todo: list[int]) -> dict[int, Receipt]:
    dataset, header = order.dataset, plan.header
    receipts, failures = {}, {}
    with markers.marked(dataset) as marker:
        for task, result in dispatch(
            cluster,
            todo,
            lambda task: partial(tasks.compute, dataset, marker, order.request.puzzle, header, task, plan.of(task)),
            Needs(dataset, marker, order.search.memory),
            dataset.name,
            header.tasks - len(todo),
        ):
            if isinstance(result, Failure):
                failures[task] = result.reason
            else:
                receipts[task] = result
    if failures:
        lines = [f"  task {task}, {_spell_prefixes(plan, task)}: {failures[task]}" for task in sorted(failures)[:10]]
        raise DatasetError("\n".join([f"{len(failures)} of {header.tasks} tasks failed every attempt.", *lines]))
    return receipts


def _spell_prefixes(plan: Plan, task: int) -> str:
    prefixes = plan.of(task)
    more = f" and {len(prefixes) - 8} more (see {PLAN})" if len(prefixes) > 8 else ""
    return f"prefix{'es' * (len(prefixes) != 1)} " + ", ".join(map(str, prefixes[:8].tolist())) + more
