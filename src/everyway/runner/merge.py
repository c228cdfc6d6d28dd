"""Join the parts that separate machines computed of one plan. The sources are only read."""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from everyway.core.errors import InputError
from everyway.core.protocol.summary import Summary
from everyway.core.text.progress import progress
from everyway.core.text.words import say
from everyway.runner.adding import Adder, DatasetError
from everyway.runner.cluster import Cluster
from everyway.runner.execute import stored_manifest
from everyway.runner.prepare import stored_header
from everyway.store import notes, shards
from everyway.store.builds import builds_of, note_builds
from everyway.store.folder import Damaged, Folder, looking_again
from everyway.store.layout import AUDITS, PLAN, Dataset, Store
from everyway.store.manifest import Header, Manifest, Plan
from everyway.store.markers import Markers, sweep
from everyway.store.origin import build_of
from everyway.store.state import State
from everyway.store.status import summarise
from everyway.store.stored_puzzle import puzzle_of


def merge(out: Store, sources: Sequence[Store], cluster: Cluster) -> Iterator[Summary]:
    """Merge the sources into `out`, and yield each dataset as it then stands.

    Nothing is written unless all plans agree.
    """
    copies = defaultdict(list)
    for source in sources:
        if _place(source) == _place(out):
            raise InputError(
                f"{source} is OUT too, and no source is changed. Leave it out: what OUT holds counts anyway."
            )
        for dataset in source.datasets():
            copies[out.dataset(dataset.name)].append(dataset)
    plans = {target: _common_plan(target, found) for target, found in copies.items()}
    # Every dataset is begun before any is completed, so a merge that is broken off can't look whole.
    manifests = {target: stored_manifest(target, plan) for target, plan in plans.items()}
    for target, plan in plans.items():
        yield _join(target, manifests[target], plan, copies[target], cluster)


def _place(folder: Folder) -> Path:
    return Path(folder.path).resolve() if folder.is_local else Path(str(folder))


def _common_plan(target: Dataset, copies: list[Dataset]) -> Plan:
    """The plan that all copies share.

    It keeps the target's own header, which says what build its older parts are of.
    """
    headers = {one: header for one in (*copies, target) if (header := stored_header(one))}
    (first, ours), *others = headers.items()
    for other, theirs in others:
        if difference := _difference(ours, theirs):
            raise InputError(f"{first} and {other} have different plans, and can't be merged: {difference}.")
    for dataset in headers:
        with suppress(Damaged):
            return replace(Plan.read(dataset), header=headers.get(target, ours))
    raise Damaged(f"no source has an intact {target.name}/{PLAN}; run one of its shards again to restore that.")


def _difference(ours: Header, theirs: Header) -> str | None:
    if ours.plan != theirs.plan:
        fields = ("puzzle", "mode", "depth", "tasks", "method", "tree", "plan")
        field = next(field for field in fields if getattr(ours, field) != getattr(theirs, field))
        return f"{field} {getattr(ours, field)} against {getattr(theirs, field)}"
    if ours.versions.get("puzzle") != theirs.versions.get("puzzle"):
        return "the puzzle's code differs"
    return None


def _join(target: Dataset, manifest: Manifest, plan: Plan, copies: list[Dataset], cluster: Cluster) -> Summary:
    puzzle = puzzle_of(plan.header)
    with Markers() as markers:
        markers.place(target)
        plan.write(target, replace=True)
        for shard in {shard.of: shard for copy in copies for shard in shards.recorded(copy)}.values():
            shard.record(target)
        state, sources = State.by_names(target, manifest).by_checksums(), [_checked(copy) for copy in copies]
        chosen, disagreements = _choose(state, sources)
        state = _copy_parts(state, chosen)
        problems = disagreements + [
            fault for one in sources for task, fault in one.damage.items() if task not in state.done
        ]
        if len(state.parts) == plan.header.tasks and not disagreements:
            try:
                state = Adder(target, plan, puzzle, cluster).complete(state, [one.manifest.receipts for one in sources])
            except DatasetError as error:
                problems.append(str(error))
        for copy in copies:
            for file in notes.files_in(copy, AUDITS):
                _copy(copy, target, file)
    if state.complete:
        sweep(target)
    summary = summarise(state, puzzle)
    if summary.complete:
        return summary.at_odds(problems)
    return replace(summary, problems=[*problems, *summary.problems])


def _checked(source: Dataset) -> State:
    try:
        manifest = Manifest.read(source)
    except Damaged:
        manifest = Manifest(Plan.read(source).header)
    state = State.by_names(source, manifest).by_checksums()
    for stray in state.inventory.strays:
        say(f"Not merged: {stray}.")
    return state


def _choose(target: State, sources: Sequence[State]) -> tuple[dict[int, State], list[str]]:
    """The source of each part that the target lacks; and where two copies of a part disagree, so that none is taken."""
    chosen, disagreements = {}, []
    for task in range(target.header.tasks):
        holders = [one for one in (target, *sources) if task in one.parts]
        claims = [(one.dataset, one.parts[task].receipt) for one in holders]
        if listed := target.listed(task):
            claims.insert(0, (target.dataset, listed))
        if differing := [(dataset, receipt) for dataset, receipt in claims if receipt != claims[0][1]]:
            (first, ours), (other, theirs) = claims[0], differing[0]
            disagreements.append(f"{first}/{target.header.part(task)} says {ours}, but {other} has {theirs}")
        elif holders:
            for damaged in (one for one in (target, *sources) if task in one.damage):
                say(f"{damaged.damage[task]}; taking that of {holders[0].dataset}.")
            if holders[0] is not target:
                chosen[task] = holders[0]
    return chosen, disagreements


def _copy_parts(target: State, chosen: Mapping[int, State]) -> State:
    dataset, header = target.dataset, target.header
    builds = {one.dataset: builds_of(one) for one in {source.dataset: source for source in chosen.values()}.values()}
    by_seal = {source.parts[task].seal: builds[source.dataset][task] for task, source in chosen.items()}
    note_builds(dataset, build_of(header.versions), by_seal)
    with ThreadPoolExecutor(4) as pool, progress(f"merging {dataset.name}", len(chosen)) as update:
        copied = pool.map(lambda task: _copy(chosen[task].dataset, dataset, header.part(task)), chosen)
        for done, _ in enumerate(copied, 1):
            update(done)
    return target.by_checksums(chosen)


@looking_again
def _copy(source: Dataset, target: Dataset, file: str) -> None:
    with source.reading(file) as part, target.publishing(file) as upload, source.failing_as(f"read {file} in"):
        shutil.copyfileobj(part, upload)
