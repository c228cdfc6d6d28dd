"""Everything that can refuse a request, done before any cluster starts; then the plan is stored."""

from collections.abc import Sequence
from functools import cached_property
from textwrap import shorten

from rich.filesize import decimal

from everyway.core import memory
from everyway.core.errors import InputError, ResultError
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.search import Search
from everyway.core.protocol.source import code_hash, files_hash
from everyway.core.text.words import YEAR, duration, say
from everyway.runner import plan as planning
from everyway.runner.builds import mixture, running_build
from everyway.runner.cluster import Cluster
from everyway.runner.request import Job, Request
from everyway.store import markers
from everyway.store.beginning import ELSEWHERE, Orphaned, Stored, sealed_parts, store_manifest
from everyway.store.folder import StorageError, Taken
from everyway.store.layout import MANIFEST, Dataset
from everyway.store.manifest import Header, Manifest, Plan
from everyway.store.opened import Opened
from everyway.store.origin import build_of

MOST_CORE_YEARS = 10_000


class Prepared:
    """A request, set against what the store already holds. Making one writes nothing."""

    def __init__(self, request: Request, dataset: Dataset, again: bool = False) -> None:
        self.request, self.dataset = request, dataset
        self.ways = request.puzzle.ways(request.mode)
        self.code = code_hash(request.puzzle)  # Taken first, since running the puzzle may change what it refers to.
        self.replaced, self.replaced_plan = self._own_files() if again else ([], None)
        self.stored = Stored() if again else Stored.read(dataset)
        self.opened = self.stored.header and self._accepted(self.stored.manifest or Manifest(self.stored.header))
        if self.left:
            self.search  # noqa: B018 (it refuses what the puzzle can't do)

    @property
    def puzzle(self) -> Puzzle:
        """The request's puzzle, in the way that the dataset has or will have."""
        return self.opened.puzzle if self.opened else self.ways[0]

    @cached_property
    def search(self) -> Search:
        try:
            return self.opened.search if self.opened else self.puzzle.search(self.request.mode)
        except ResultError as error:
            raise self._other_code(str(error)) from error

    @cached_property
    def sizing(self) -> planning.Sizing:
        split = self.stored.header or self.request.split
        return planning.size_up(self.search, self.request.mode, split.depth, split.tasks)

    @property
    def left(self) -> float:
        """The fraction of its tasks that have no part."""
        return 1 - len(self.opened.done) / self.opened.header.tasks if self.opened else 1

    def begin(self) -> Opened:
        """Store the plan and the manifest, where they are lacking."""
        plan = self.stored.plan or self._store_plan()
        manifest = self.stored.manifest or store_manifest(self.dataset, plan.header)
        opened = self.opened or Opened(self.dataset, manifest, self.puzzle)
        opened.plan, opened.manifest = plan, manifest
        return opened

    def _store_plan(self) -> Plan:
        request, dataset, stored = self.request, self.dataset, self.stored.header
        header = stored or planning.unsplit_header(self.puzzle, request.mode, self.search, self.code)
        tasks = stored.tasks if stored else request.split.tasks or self.sizing.tasks
        plan = planning.make_plan(header, self.search, self.sizing.depth, tasks)
        file = f"{dataset}/{header.plan_file}"
        if stored and plan.header.plan != stored.plan:
            raise ResultError(f"{file} is lost and can't be made again; give --again, or {ELSEWHERE}.")
        if stored:
            say(f"{file} is missing or damaged; writing it again.")
        if self.replaced:
            dataset.bar(header.table)
            for replaced in self.replaced:
                dataset.remove(replaced)
            markers.sweep(dataset)
        try:
            plan.write(dataset, replace=bool(stored or self.replaced))
        except Taken:  # Another driver was first.
            plan = Plan.read(dataset.patient(), header.plan_file)
            self.opened = self._accepted(Manifest(plan.header))
        if self.replaced_plan and self.replaced_plan != header.plan_file:
            dataset.remove(self.replaced_plan)
        return plan

    def _own_files(self) -> tuple[list[str], str | None]:
        """What `--again` removes, and the old plan. The manifest is last, so that no part is ever there without it."""
        dataset = self.dataset
        if drivers := markers.drivers(dataset):
            raise InputError(f"{dataset} is in use by {drivers[0].name}; stop that before you give --again.")
        try:
            header = Stored.read(dataset).header
        except Orphaned:
            return [*sealed_parts(dataset), MANIFEST], None
        if header is None:
            return [], None
        self._refuse_another_puzzle(self.ways[0], header, replacing=True)
        return [*map(header.part, dataset.inventory(header.table, header.tasks).sizes), MANIFEST], header.plan_file

    def _accepted(self, manifest: Manifest) -> Opened:
        """The stored dataset, if it is the answer to this request, and this build may add what it lacks."""
        header, split = manifest.header, self.request.split
        puzzle = next((way for way in self.ways if planning.describe(way) == header.puzzle), self.ways[0])
        self._refuse_another_puzzle(puzzle, header)
        if split.depth not in (None, header.depth):
            raise self._conflict(f"was planned with --depth {header.depth}, not {split.depth}")
        if split.tasks is not None and max(1, min(split.tasks, header.prefixes)) != header.tasks:
            raise self._conflict(f"was planned with --tasks {header.tasks}, not {split.tasks}")
        opened, code = Opened(self.dataset, manifest, puzzle), header.versions.get("puzzle")
        if code != self.code and (code is None or code != files_hash(puzzle, puzzle.search(header.mode))):
            raise self._other_code(f"the puzzle's own code was {code or 'none'}, and is now {self.code or 'none'}")
        if manifest.receipts is None and build_of(header.versions) != running_build(header):
            footers = Opened(self.dataset, manifest, puzzle).look_into()
            if refusal := mixture([footers], computing=len(footers.done) < header.tasks):
                raise InputError(refusal)
        return opened

    def _refuse_another_puzzle(self, puzzle: Puzzle, header: Header, replacing: bool = False) -> None:
        """A dataset that answers the same question in another way may be replaced, but not continued."""
        asked, stored, ways = planning.describe(puzzle), header.puzzle, puzzle.way_options
        ours, theirs = asked["options"], stored["options"]
        other = {name for name in {*ours, *theirs} if ours.get(name, ...) != theirs.get(name, ...)}
        if asked["kind"] != stored["kind"] or other - ways.keys():
            options = ", ".join(f"{name} {value}" for name, value in stored["options"].items() if value)
            raise self._conflict(f"holds another puzzle ({stored['kind']}: {shorten(options, 300)})")
        if header.mode != self.request.mode:
            made = "without --count or --classes" if header.mode == "all" else f"with --{header.mode}"
            raise self._conflict(f"was made {made}")
        if other and not replacing:
            raise InputError(
                f"{self.dataset} was made with another value of {min(other)!r}; give --again, or {ELSEWHERE}."
            )

    def _conflict(self, what: str) -> InputError:
        return InputError(f"{self.dataset} {what}. Ask for the same, or {ELSEWHERE}.")

    def _other_code(self, why: str) -> InputError:
        advice = f"Use the code that began it, compute it afresh with --again, or {ELSEWHERE}."
        return InputError(f"{self.dataset} was made by other code: {why}. {advice}")


def prepare(job: Job) -> list[Prepared]:
    try:
        return [Prepared(request, job.store.dataset(request.name), job.again) for request in job.requests]
    except StorageError as error:
        raise InputError(str(error)) from error


def too_long(puzzle: Puzzle, seconds: float) -> str | None:
    if seconds <= MOST_CORE_YEARS * YEAR:
        return None
    advice = "" if puzzle.presenter.first is None else " --first looks for one solution."
    limit = f"the limit is {MOST_CORE_YEARS:,} years"
    return f"{puzzle.name} would take an estimated {duration(seconds)} on one core, and {limit}.{advice}"


def shortage(datasets: Sequence[Prepared], job: Job, cluster: Cluster) -> str | None:
    """Why the work that is left can't be done in any lifetime, or with this machine's disk or memory, if it can't."""
    if not (datasets := [one for one in datasets if one.left]):
        return None
    for one in datasets:
        if refusal := too_long(one.request.puzzle, one.sizing.seconds):
            return refusal
    sizes = {one: one.sizing.output.disk_bytes * min(one.left, 1 / job.shard.of) for one in datasets}
    if (free := job.store.free_bytes()) is not None and sum(sizes.values()) > free:
        largest = max(datasets, key=sizes.__getitem__)
        less = "--count, which stores no rows"
        if largest.request.mode == "all" and largest.request.puzzle.whole_classes:
            less += ", or --classes, one row of each class"
        return (
            f"{largest.dataset.name} would take about {decimal(int(sizes[largest]))}, and the disk under {job.store} "
            f"has {decimal(free)} free for the whole job. Use {less}."
        )
    hungriest, room = max(datasets, key=lambda one: one.search.memory), memory.limit() // cluster.workers
    if cluster.is_local and hungriest.search.memory > room:
        return (
            f"each task of {hungriest.dataset.name} needs {decimal(hungriest.search.memory)} of memory, and each of "
            f"{cluster.workers} workers has {decimal(room)}. Use fewer workers or larger machines."
        )
    return None
