"""Everything that can refuse a request, done before any cluster starts; then the plan is stored."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from textwrap import shorten

from rich.filesize import decimal

from everyway.core import memory
from everyway.core.errors import InputError, ResultError
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.text.words import YEAR, duration, say
from everyway.runner import plan as planning
from everyway.runner.cluster import Cluster
from everyway.runner.request import Request
from everyway.store.folder import STAGING, Damaged, StorageError
from everyway.store.layout import MANIFEST, PLAN, Dataset, Store, is_litter
from everyway.store.manifest import Header, Manifest, Plan
from everyway.store.shards import Shard
from everyway.store.stored_puzzle import confirmed_search, describe_tree

MOST_CORE_YEARS = 10_000
ELSEWHERE = "choose another --name or --out"


class Prepared:
    """A request, set against what the store already holds. Making one writes nothing."""

    def __init__(self, request: Request, store: Store) -> None:
        self.request, self.dataset = request, store.dataset(request.name)
        self.header = stored_header(self.dataset)
        if self.header:
            self.request = replace(request, puzzle=request.puzzle.continuing(self.header.puzzle["options"]))
            self._accept(self.header)
        else:
            self.search = request.puzzle.search(request.mode)

    @cached_property
    def estimate(self) -> planning.Estimate:
        split = self.header or self.request.split
        return planning.estimate(self.search, self.request.mode, split.depth, split.tasks)

    @cached_property
    def share_left(self) -> float:
        if not self.header:
            return 1
        return 1 - len(self.dataset.inventory(self.header.table, self.header.tasks).sizes) / self.header.tasks

    def stored_plan(self) -> Plan:
        """Store the plan if none is, or if it is damaged and can be made again. Returns the one in the store."""
        with suppress(Damaged):
            return self._accepted(Plan.read(self.dataset))
        request, depth = self.request, self.estimate.depth
        tasks = self.header.tasks if self.header else request.split.tasks or self.estimate.tasks
        header = self.header or planning.unsplit_header(request.puzzle, request.mode, self.search)
        plan = planning.make_plan(header, self.search, depth, tasks)
        if self.header and plan.header.plan != self.header.plan:
            raise ResultError(f"{self.dataset}/{PLAN} is lost and can't be made again; {ELSEWHERE}.")
        if self.header:
            say(f"{self.dataset}/{PLAN} is missing or damaged; writing it again.")
        plan.write(self.dataset, replace=self.header is not None)
        stored = Plan.read(self.dataset.patient())
        return stored if stored.header == plan.header else self._accepted(stored)  # Another driver may have been first.

    def _accepted(self, plan: Plan) -> Plan:
        if plan.header != self.header:
            self._accept(plan.header)
        return plan

    def _accept(self, header: Header) -> None:
        """Take up the search that the dataset was planned with, if this request may add to it."""
        self._refuse_conflict(header)
        puzzle = self.request.puzzle
        try:
            self.search = confirmed_search(puzzle, header)
            if header.tree and (maker := header.tree["subclass"]) != describe_tree(puzzle, self.search)["subclass"]:
                raise ResultError(f"it was made by the search of {maker or puzzle.kind}, not {type(puzzle).__name__}")
        except ResultError as error:
            raise InputError(
                f"{self.dataset} can't be continued: {error}. Use the code that began it, or {ELSEWHERE}."
            ) from error

    def _refuse_conflict(self, header: Header) -> None:
        request = self.request
        if header.puzzle != planning.describe(request.puzzle):
            options = ", ".join(f"{name} {value}" for name, value in header.puzzle["options"].items() if value)
            conflict = f"holds another puzzle ({header.puzzle['kind']}: {shorten(options, 300)})"
        elif header.mode != request.mode:
            made = "without --count or --classes" if header.mode == "all" else f"with --{header.mode}"
            conflict = f"was made {made}"
        elif request.split.depth not in (None, header.depth):
            conflict = f"was planned with --depth {header.depth}, not {request.split.depth}"
        elif request.split.tasks is not None and max(1, min(request.split.tasks, header.prefixes)) != header.tasks:
            conflict = f"was planned with --tasks {header.tasks}, not {request.split.tasks}"
        else:
            return
        raise InputError(f"{self.dataset} {conflict}. Ask for the same, or {ELSEWHERE}.")


def stored_header(dataset: Dataset) -> Header | None:
    """The dataset's header, from its plan or its manifest, whichever can be read.

    It is None if it has not been begun.
    """
    entries = {name for name in dataset.entries() if not is_litter(name)}
    if not entries - {STAGING}:
        return None
    headers = []
    for file, record in ((PLAN, Plan), (MANIFEST, Manifest)):
        with suppress(Damaged):
            headers.append(record.read(dataset.patient() if file in entries else dataset).header)
    if len({header.plan for header in headers}) > 1:
        raise ResultError(f"{dataset}/{PLAN} and its {MANIFEST} belong to different datasets; {ELSEWHERE}.")
    if not headers:
        raise InputError(f"{dataset} has files, but no plan or manifest that can be read; {ELSEWHERE}.")
    return headers[0]


def prepare(requests: Sequence[Request], store: Store) -> list[Prepared]:
    if twice := [name for name, times in Counter(request.name for request in requests).items() if times > 1]:
        raise InputError(f"the job has two datasets named {twice[0]!r}; give one of them a name of its own.")
    try:
        return [Prepared(request, store) for request in requests]
    except StorageError as error:
        raise InputError(str(error)) from error


def too_long(puzzle: Puzzle, seconds: float) -> str | None:
    if seconds <= MOST_CORE_YEARS * YEAR:
        return None
    advice = "" if puzzle.presenter.first is None else " --first looks for one solution."
    limit = f"the limit is {MOST_CORE_YEARS:,} years"
    return f"{puzzle.name} would take an estimated {duration(seconds)} on one core, and {limit}.{advice}"


def shortage(job: Sequence[Prepared], store: Store, cluster: Cluster, shard: Shard) -> str | None:
    """Why the work that is left can't be done in any lifetime, or with this machine's disk or memory, if it can't."""
    if not (job := [prepared for prepared in job if prepared.share_left]):
        return None
    for prepared in job:
        if refusal := too_long(prepared.request.puzzle, prepared.estimate.seconds):
            return refusal
    sizes = {prepared: prepared.estimate.output.disk_bytes * min(prepared.share_left, 1 / shard.of) for prepared in job}
    if (free := store.free_bytes()) is not None and sum(sizes.values()) > free:
        largest = max(job, key=sizes.__getitem__)
        less = "--count, which stores no rows"
        if largest.request.mode == "all" and largest.request.puzzle.whole_classes:
            less += ", or --classes, one row of each class"
        return (
            f"{largest.dataset.name} would take about {decimal(int(sizes[largest]))}, and the disk under {store} has "
            f"{decimal(free)} free for the whole job. Use {less}."
        )
    hungriest, room = max(job, key=lambda prepared: prepared.search.memory), memory.limit() // cluster.workers
    if cluster.is_local and hungriest.search.memory > room:
        return (
            f"each task of {hungriest.dataset.name} needs {decimal(hungriest.search.memory)} of memory, and each of "
            f"{cluster.workers} workers has {decimal(room)}. Use fewer workers or larger machines."
        )
    return None
