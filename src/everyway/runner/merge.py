"""Join the parts that separate machines computed of one plan. The sources are only read."""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from everyway.core.errors import InputError
from everyway.core.progress import progress
from everyway.core.summary import Summary
from everyway.core.words import say
from everyway.runner.execute import stored_manifest
from everyway.runner.prepare import stored_header
from everyway.store import parts, shards
from everyway.store.folder import Damaged, Folder
from everyway.store.layout import PLAN, Dataset, Store
from everyway.store.manifest import Header, Manifest, Plan, Receipt
from everyway.store.markers import Markers, sweep
from everyway.store.status import status


def merge(out: Store, sources: Sequence[Store]) -> Iterator[Summary]:
    """Each dataset of the sources, as it then stands in `out`. Nothing is written unless all plans agree."""
    copies = defaultdict(list)
    for source in sources:
        if _place(source) == _place(out):
            raise InputError(
                f"{source} is OUT too, and no source is changed. Leave it out: what OUT holds counts anyway."
            )
        for dataset in source.datasets():
            copies[out.dataset(dataset.name)].append(dataset)
    for target, plan in [(target, _common_plan(target, found)) for target, found in copies.items()]:
        yield _join(target, plan, copies[target])


def _place(folder: Folder) -> Path:
    return Path(folder.path).resolve() if folder.is_local else Path(str(folder))


def _common_plan(target: Dataset, copies: list[Dataset]) -> Plan:
    (first, ours), *others = [(one, header) for one in (*copies, target) if (header := stored_header(one))]
    for other, theirs in others:
        if difference := _difference(ours, theirs):
            raise InputError(f"{first} and {other} have different plans, and can't be merged: {difference}.")
    for dataset in (*copies, target):
        with suppress(Damaged):
            return Plan.read(dataset)
    raise Damaged(f"no source has an intact {target.name}/{PLAN}; run one of its shards again to restore that.")


def _difference(ours: Header, theirs: Header) -> str | None:
    if ours.plan != theirs.plan:
        fields = ("puzzle", "mode", "depth", "tasks", "method", "tree", "plan")
        field = next(field for field in fields if getattr(ours, field) != getattr(theirs, field))
        return f"{field} {getattr(ours, field)} against {getattr(theirs, field)}"
    if ours.versions.get("puzzle") != theirs.versions.get("puzzle"):
        return "the puzzle's code differs"
    return None


def _join(target: Dataset, plan: Plan, copies: list[Dataset]) -> Summary:
    header, holders = plan.header, defaultdict(list)
    vouched: dict[Dataset, list[Receipt] | None] = {}
    for dataset in (target, *copies):
        inventory = dataset.inventory(header.table, header.tasks)
        for stray in inventory.strays if dataset is not target else []:
            say(f"Not merged: {stray}.")
        for task in inventory.sizes:
            holders[task].append(dataset)
        with suppress(Damaged):
            vouched[dataset] = Manifest.read(dataset).receipts

    def intact(dataset: Dataset, task: int) -> Receipt | None:
        receipt, listed = parts.receipt_of(dataset, header, task), vouched.get(dataset)
        return receipt if not listed or receipt == listed[task] else None

    def fetch(task: int) -> Receipt | str:
        """The receipt of the part that the target now has, or why it has none."""
        found = {dataset: intact(dataset, task) for dataset in holders[task]}
        good = {dataset: receipt for dataset, receipt in found.items() if receipt}
        damaged = [f"{dataset}/{header.part(task)} is damaged" for dataset in found if dataset not in good]
        if not good:
            return "; ".join(damaged)
        (source, receipt), *others = good.items()
        for other, theirs in others:
            if theirs != receipt:
                return f"{source}/{header.part(task)} says {receipt}, but {other} has {theirs}"
        for damage in damaged:
            say(f"{damage}; taking that of {source}.")
        if source is not target:
            file = header.part(task)
            with source.reading(file) as part, target.publishing(file) as upload, source.failing_as(f"read {file} in"):
                shutil.copyfileobj(part, upload)
            if parts.receipt_of(target, header, task) != receipt:
                return f"{target}/{header.part(task)} was damaged in copying"
        return receipt

    receipts, problems = [], []
    with (
        Markers() as markers,
        ThreadPoolExecutor(4) as pool,
        progress(f"merging {target.name}", len(holders)) as update,
    ):
        markers.place(target)
        plan.write(target, replace=True)
        manifest = stored_manifest(target, plan)
        for shard in {shard.of: shard for copy in copies for shard in shards.recorded(copy)}.values():
            shard.record(target)
        for done, result in enumerate(pool.map(fetch, sorted(holders)), 1):
            if isinstance(result, str):
                problems.append(result)
            else:
                receipts.append(result)
            update(done)
        if (complete := receipts if len(receipts) == header.tasks else None) != manifest.receipts:
            Manifest(header, complete).write(target)
    if complete:
        sweep(target)
    summary = status(target)
    return replace(summary, problems=[*problems, *summary.problems])
