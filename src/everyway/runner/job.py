"""A job from start to end: refuse, plan, execute, summarise."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace

from everyway.core.errors import InputError
from everyway.core.summary import Summary
from everyway.core.words import duration, say
from everyway.runner.cluster import Cluster
from everyway.runner.execute import DatasetError, execute, stored_manifest
from everyway.runner.prepare import Order, place_orders, shortage
from everyway.runner.request import Request
from everyway.store import markers
from everyway.store.layout import StorageError, Store
from everyway.store.manifest import Manifest, Plan, total
from everyway.store.status import summarise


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
                    claim.enter_context(markers.marked(order.dataset))
        except StorageError as error:
            raise InputError(str(error)) from error
        for order, plan, claim in zip(orders, plans, claims, strict=True):
            try:
                with claim:
                    summary = _summarise(order, *execute(order, plan, cluster))
                markers.sweep(order.dataset)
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
    header, receipts = manifest.header, manifest.receipts or []
    inventory = order.dataset.inventory(header.table, header.tasks)
    summary = summarise(order.dataset, header, order.request.puzzle, inventory, receipts, total(receipts).counts)
    return replace(summary, tasks_reused=reused)
