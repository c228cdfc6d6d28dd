"""A job from start to end: refuse, plan, execute, summarise."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from everyway.core.errors import InputError
from everyway.core.summary import Summary
from everyway.core.words import duration, say
from everyway.runner.cluster import Cluster, OutOfTime
from everyway.runner.execute import DatasetError, Execution, stored_manifest
from everyway.runner.prepare import Order, place_orders, shortage
from everyway.runner.request import Request
from everyway.store.folder import StorageError
from everyway.store.layout import Store
from everyway.store.manifest import Plan
from everyway.store.markers import Markers, sweep
from everyway.store.shards import Shard
from everyway.store.status import status


def run_job(requests: Sequence[Request], store: Store, cluster: Cluster, shard: Shard) -> Iterator[Summary]:
    """Each dataset as it is left: complete, or waiting for other shards, or for more time.

    One whose tasks fail doesn't stop the rest; the error comes last.
    """
    orders, failures = place_orders(requests, store), []
    with Markers() as markers:
        try:
            plans = _store_plans(orders, store, cluster, shard)
            for order, plan in zip(orders, plans, strict=True):
                if stored_manifest(order.dataset, plan).receipts is None:
                    # This proves that it can be written to, and shows it as running while it awaits its turn.
                    markers.place(order.dataset)
        except StorageError as error:
            raise InputError(str(error)) from error
        seconds = sum(order.estimate.seconds for order in orders if order.share_left)
        for order, plan in zip(orders, plans, strict=True):
            execution = Execution(order, plan, cluster, markers, seconds or order.estimate.seconds)
            try:
                summary = execution.run(shard)
            except OutOfTime:
                summary = None
            except DatasetError as error:
                failures.append(str(error))
                continue
            finally:
                markers.lift(order.dataset)
            if summary is None:
                summary = status(order.dataset, order.request.puzzle)
                summary = replace(summary, tasks_reused=summary.tasks_done - execution.computed)
            if summary.complete:
                sweep(order.dataset)
            yield summary
    if failures:
        raise DatasetError("\n".join(failures))


def _store_plans(orders: Sequence[Order], store: Store, cluster: Cluster, shard: Shard) -> list[Plan]:
    if problem := shortage(orders, store, cluster, shard):
        raise InputError(problem)
    for order in orders:
        if order.header is None and (len(orders) == 1 or order.estimate.seconds > 5):
            say(f"{order.dataset.name}: an estimated {duration(order.estimate.seconds)} on one core.")
    return [order.stored_plan() for order in orders]
