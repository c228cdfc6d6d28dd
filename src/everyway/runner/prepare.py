"""Everything that can refuse a request, done before any cluster starts; then the plan is stored."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from rich.filesize import decimal

from everyway.core.errors import InputError, ResultError
from everyway.core.words import say
from everyway.runner import plan as planning
from everyway.runner.cluster import Cluster
from everyway.runner.request import Request
from everyway.store.layout import MANIFEST, PLAN, STAGING, Damaged, Dataset, StorageError, Store
from everyway.store.manifest import Header, Manifest, Plan


class Order:
    """A request, set against what the store already holds. Making one writes nothing."""

    def __init__(self, request: Request, store: Store) -> None:
        self.request, self.dataset = request, store.dataset(request.name)
        self.header = _stored_header(self.dataset)
        if self.header:
            self._refuse_conflict(self.header)
        self.search = request.puzzle.search(request.mode, **(self.header.method if self.header else {}))

    @cached_property
    def estimate(self) -> planning.Estimate:
        split = self.header or self.request.split
        return planning.estimate(self.search, split.depth, split.tasks)

    def bytes_to_write(self) -> float:
        done = (
            len(self.dataset.inventory(self.header.table, self.header.tasks).sizes) / self.header.tasks
            if self.header
            else 0
        )
        return 0 if done == 1 else self.estimate.output.disk_bytes * (1 - done)

    def stored_plan(self) -> Plan:
        """Store the plan if none is, or if it is damaged and can be made again. Returns the one in the store."""
        with suppress(Damaged):
            stored = Plan.read(self.dataset)
            self._refuse_conflict(stored.header)
            return stored
        request, depth = self.request, self.estimate.depth
        tasks = self.header.tasks if self.header else request.split.tasks or self.estimate.tasks
        plan = planning.make_plan(request.puzzle, request.mode, self.search, depth, tasks)
        if self.header and plan.header.plan != self.header.plan:
            raise ResultError(f"{self.dataset}/{PLAN} is lost and can't be made again; use another --out or --name.")
        if self.header:
            say(f"{self.dataset}/{PLAN} is missing or damaged; writing it again.")
        plan.write(self.dataset, replace=self.header is not None)
        stored = Plan.read(self.dataset)  # Another driver may have been first.
        self._refuse_conflict(stored.header)
        return stored

    def _refuse_conflict(self, header: Header) -> None:
        request = self.request
        if header.puzzle != planning.describe(request.puzzle):
            options = ", ".join(f"{name} {value}" for name, value in header.puzzle["options"].items() if value)
            conflict = f"holds another puzzle ({header.puzzle['kind']}: {options})"
        elif header.mode != request.mode:
            made = "without --count or --classes" if header.mode == "all" else f"with --{header.mode}"
            conflict = f"was made {made}"
        elif request.split.depth not in (None, header.depth):
            conflict = f"was planned with --depth {header.depth}, not {request.split.depth}"
        elif request.split.tasks is not None and max(1, min(request.split.tasks, header.prefixes)) != header.tasks:
            conflict = f"was planned with --tasks {header.tasks}, not {request.split.tasks}"
        else:
            return
        raise InputError(f"{self.dataset} {conflict}. Ask for the same, or choose another --name or --out.")


def _stored_header(dataset: Dataset) -> Header | None:
    if not dataset.entries().keys() - {STAGING}:
        return None
    headers = []
    for record in (Plan, Manifest):
        with suppress(Damaged):
            headers.append(record.read(dataset).header)
    if len({header.plan for header in headers}) > 1:
        raise ResultError(
            f"{dataset}/{PLAN} and its {MANIFEST} belong to different datasets; use another --out or --name."
        )
    if not headers:
        raise InputError(
            f"{dataset} has files, but no plan or manifest that can be read. Choose another --name or --out."
        )
    return headers[0]


def place_orders(requests: Sequence[Request], store: Store) -> list[Order]:
    names = [request.name for request in requests]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"the job has two datasets named {twice[0]!r}; give one of them a name of its own.")
    try:
        return [Order(request, store) for request in requests]
    except StorageError as error:
        raise InputError(str(error)) from error


def shortage(orders: Sequence[Order], store: Store, cluster: Cluster) -> str | None:
    """Why this machine's disk or memory can't hold the job, if it can't."""
    sizes = {order: order.bytes_to_write() for order in orders}
    if (free := store.free_bytes()) is not None and sum(sizes.values()) > free:
        largest = max(orders, key=sizes.__getitem__)
        less = "--count, which stores no rows"
        if largest.request.mode == "all":
            less += ", or --classes, one row of each class"
        return (
            f"{largest.dataset.name} would take about {decimal(int(sizes[largest]))}, and the disk under {store} has "
            f"{decimal(free)} free for the whole job. Use {less}."
        )
    hungriest = max(orders, key=lambda order: order.search.memory)
    if cluster.is_local and hungriest.search.memory > 1 << 26:
        from distributed.system import MEMORY_LIMIT

        if hungriest.search.memory > MEMORY_LIMIT / cluster.workers:
            return (
                f"each task of {hungriest.dataset.name} needs {decimal(hungriest.search.memory)} of memory, and "
                "each of "
                f"{cluster.workers} workers has {decimal(MEMORY_LIMIT // cluster.workers)}. Use fewer workers "
                "or larger machines."
            )
    return None
