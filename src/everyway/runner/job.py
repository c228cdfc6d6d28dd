"""A job from start to end: refuse, plan, execute, summarise."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from typing import Any

from everyway.errors import InputError
from everyway.report.verdict import Verdict, judge
from everyway.runner.cluster import Cluster
from everyway.runner.execute import DatasetError, execute, stored_manifest
from everyway.runner.prepare import Order, Request, place_orders, shortage
from everyway.runner.progress import duration, say
from everyway.store import presence
from everyway.store.layout import StorageError, Store
from everyway.store.manifest import Manifest, Plan, Totals


@dataclass(frozen=True)
class Summary:
    """A complete dataset, as `run` returns it and `--json` prints it."""

    name: str
    solutions: int
    classes: int | None
    """None if they were not computed."""
    rows: int
    digest: str | None
    """None for a count."""
    depth: int
    tasks: int
    tasks_reused: int
    nodes: int
    seconds: float
    """Of all tasks together."""
    verdict: Verdict
    path: str
    details: Mapping[str, Any]
    """What only this puzzle has: a snake's `joints`, `box`, `up_to_rotation` and `up_to_reversal`."""

    def as_dict(self) -> dict[str, Any]:
        fields = asdict(self)
        details = fields.pop("details")
        return {**fields, **details}


def run_job(requests: Sequence[Request], store: Store, cluster: Cluster) -> Iterator[Summary]:
    """Each dataset as it completes. One whose tasks fail doesn't stop the rest; the error comes last."""
    orders, failures = place_orders(requests, store), []
    with ExitStack() as stack:
        claims = [stack.enter_context(ExitStack()) for _ in orders]
        try:
            plans = _store_plans(orders, store, cluster)
            for order, plan, claim in zip(orders, plans, claims, strict=True):
                if stored_manifest(order.dataset, plan).receipts is None:
                    # This proves that it can be written to, and shows it as running while it awaits its turn.
                    claim.enter_context(presence.marked(order.dataset))
        except StorageError as error:
            raise InputError(str(error)) from error
        for order, plan, claim in zip(orders, plans, claims, strict=True):
            try:
                with claim:
                    summary = _summarise(order, *execute(order, plan, cluster))
                presence.sweep(order.dataset)
                yield summary
            except DatasetError as error:
                failures.append(str(error))
    if failures:
        raise DatasetError("\n".join(failures))


def _store_plans(orders: Sequence[Order], store: Store, cluster: Cluster) -> list[Plan]:
    if problem := shortage(orders, store, cluster):
        raise InputError(problem)
    for order in orders:
        if order.header is None and (len(orders) == 1 or order.estimate.seconds > 5):
            say(f"{order.dataset.name}: an estimated {duration(order.estimate.seconds)} on one core.")
    return [order.stored_plan() for order in orders]


def _summarise(order: Order, manifest: Manifest, reused: int) -> Summary:
    puzzle, totals = order.request.puzzle, Totals.of(manifest.receipts or [])
    figures = puzzle.figures(totals.counts)
    verdict, _ = judge(figures, puzzle.known())
    return Summary(
        name=order.dataset.name,
        solutions=figures.pop("solutions"),
        classes=figures.pop("classes", None),
        rows=totals.rows,
        digest=totals.digest,
        depth=manifest.header.depth,
        tasks=manifest.header.tasks,
        tasks_reused=reused,
        nodes=totals.nodes,
        seconds=totals.seconds,
        verdict=verdict,
        path=str(order.dataset),
        details={**puzzle.labels, **figures},
    )
