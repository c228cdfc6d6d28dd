"""Join the parts that separate machines computed of one plan. The sources are only read."""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from everyway.cluster.reaching import Cluster
from everyway.core.errors import InputError, ResultError
from everyway.core.protocol.summary import Summary
from everyway.core.text.progress import progress
from everyway.core.text.words import say
from everyway.runner.builds import mixture
from everyway.runner.completing import check, complete
from everyway.store import checksummed, parts, shards
from everyway.store.beginning import Beginning, store_manifest
from everyway.store.folder import Damaged, Folder, looking_again
from everyway.store.layout import AUDITS, Dataset, Store
from everyway.store.manifest import Header, Manifest
from everyway.store.markers import Markers, sweep
from everyway.store.opened import Opened
from everyway.store.origin import build_of
from everyway.store.peers import Peers
from everyway.store.verdict import summarise

_AFRESH = "To compute a copy afresh, run the command that made it with --again, and without --shard."


class _Join(NamedTuple):
    target: Opened
    sources: list[Opened]
    chosen: dict[int, Opened]
    """The source of each part that the target lacks."""


def merge(out: Store, sources: Sequence[Store], cluster: Cluster) -> Iterator[Summary]:
    """Merge the sources into `out`, and yield each dataset as it then stands.

    Nothing is written unless all plans, builds and copies of a part agree.
    """
    copies = defaultdict(list)
    for source in sources:
        if _place(source) == _place(out):
            raise InputError(
                f"{source} is OUT too, and no source is changed. Leave it out: what OUT holds counts anyway."
            )
        for dataset in source.datasets():
            copies[out.dataset(dataset.name)].append(dataset)
    joins = [_examined(target, found) for target, found in copies.items()]
    # Every dataset is begun before any is completed, so a merge that is broken off can't look whole.
    with Markers() as markers:
        for join in joins:
            markers.place(join.target.dataset, queued=True)
            _begin(join)
        peers = Peers(out)
        for join in joins:
            yield _joined(join, cluster, peers, markers)


def _place(folder: Folder) -> Path:
    return Path(folder.path).resolve() if folder.is_local else Path(str(folder))


def _examined(target: Dataset, copies: list[Dataset]) -> _Join:
    """Check every part of every copy, and settle which to take."""
    stored = {dataset: Beginning.read(dataset) for dataset in (target, *copies)}
    holders = [Opened(one, found.manifest or Manifest(found.header)) for one, found in stored.items() if found.header]
    for other in holders[1:]:
        if difference := _difference(holders[0].header, other.header):
            raise InputError(
                f"{holders[0].dataset} and {other.dataset} have different plans, and can't be merged: {difference}."
            )
    if not (plan := next((found.plan for found in stored.values() if found.plan), None)):
        raise Damaged(f"no source has an intact plan of {target.name}; run one of its shards again to restore that.")
    finished = [one for one in holders if one.look_into(checksums=True).manifest.receipts]
    # Any build may supply what a complete dataset has lost, since that must equal its receipt.
    if finished != holders and not any(one.problems for one in finished) and (refusal := mixture(holders)):
        raise InputError(f"{refusal}. {_AFRESH}")
    manifest, first = (finished or holders)[0].manifest, holders[0].header
    manifest = replace(manifest, header=replace(manifest.header, format=first.format, widened=first.widened))
    chosen = _choose(holders, target)
    ours = holders.pop(0) if holders[0].dataset == target else Opened(target, manifest)
    ours.manifest, ours.plan = manifest, replace(plan, header=manifest.header)
    return _Join(ours, holders, chosen)


def _difference(ours: Header, theirs: Header) -> str | None:
    if ours.plan != theirs.plan:
        fields = ("puzzle", "mode", "depth", "tasks", "settings", "tree", "plan")
        field = next(field for field in fields if getattr(ours, field) != getattr(theirs, field))
        return f"{field} {getattr(ours, field)} against {getattr(theirs, field)}"
    if ours.versions.get("puzzle") != theirs.versions.get("puzzle"):
        return f"the puzzle's code differs, as builds {build_of(ours.versions)} and {build_of(theirs.versions)} show"
    return None


def _choose(holders: Sequence[Opened], target: Dataset) -> dict[int, Opened]:
    chosen, header = {}, holders[0].header
    for task in range(header.tasks):
        having = [one for one in holders if task in one.parts]
        claims = [(one.dataset, listed) for one in holders if (listed := one.listed(task))]
        claims += [(one.dataset, one.parts[task].receipt) for one in having]
        if differing := [(dataset, receipt) for dataset, receipt in claims if receipt != claims[0][1]]:
            (first, ours), (other, theirs) = claims[0], differing[0]
            raise ResultError(
                f"{first}/{header.part(task)} says {ours}, but {other} has {theirs}. One of the two is wrong, so "
                "nothing was merged."
            )
        for damaged in (one for one in holders if having and task in one.damage):
            say(f"{damaged.damage[task]}; taking that of {having[0].dataset}.")
        if having and having[0].dataset != target:
            chosen[task] = having[0]
    return chosen


def _begin(join: _Join) -> None:
    dataset, manifest = join.target.dataset, join.target.manifest
    join.target.plan.write(dataset, replace=True)
    if store_manifest(dataset, manifest.header).receipts is None and manifest.receipts:
        manifest.write(dataset)
    for source in join.sources:
        for file in checksummed.files_in(source.dataset, AUDITS):
            _copy(source.dataset, dataset, file)
        for shard in {shard.of: shard for shard in shards.recorded(source.dataset)}.values():
            shard.record(dataset)
        for stray in source.inventory.strays:
            say(f"Not merged: {stray}.")


def _joined(join: _Join, cluster: Cluster, peers: Peers, markers: Markers) -> Summary:
    target, dataset = join.target, join.target.dataset
    markers.place(dataset)
    _copy_parts(target, join.chosen)
    check(target, cluster, join.chosen)
    complete(target, cluster, _AFRESH)
    markers.lift(dataset)
    if target.complete:
        sweep(dataset)
        peers.add(target)
    summary = summarise(target, peers)
    unmended = [fault for one in join.sources for task, fault in one.damage.items() if task not in target.done]
    return replace(summary, problems=[*unmended, *summary.problems])


def _copy_parts(target: Opened, chosen: Mapping[int, Opened]) -> None:
    dataset, header = target.dataset, target.header

    def take(task: int) -> None:
        if (source := chosen[task]).header.format == header.format:
            _copy(source.dataset, dataset, header.part(task))
        else:
            parts.convert(source.dataset, source.header, dataset, header, task)

    if chosen:
        target.bar_readers()
    with ThreadPoolExecutor(4) as pool, progress(f"merging {dataset.name}", len(chosen)) as update:
        for done, _ in enumerate(pool.map(take, chosen), 1):
            update(done)
    target.damage = {task: fault for task, fault in target.damage.items() if task not in chosen}
    target.list_again(written=chosen)


@looking_again
def _copy(source: Dataset, target: Dataset, file: str) -> None:
    with source.reading(file) as part, target.publishing(file) as upload, source.failing_as(f"read {file} in"):
        shutil.copyfileobj(part, upload)
