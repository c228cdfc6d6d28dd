"""A job from start to end: refuse, plan, execute, summarise."""

from collections.abc import Iterator, Sequence

from everyway.core.errors import InputError
from everyway.core.summary import Summary
from everyway.core.words import duration, say
from everyway.runner.adding import DatasetError
from everyway.runner.cluster import Cluster
from everyway.runner.execute import Execution, stored_manifest
from everyway.runner.prepare import Order, place_orders, shortage
from everyway.runner.request import Request
from everyway.store.folder import StorageError
from everyway.store.layout import Store
from everyway.store.manifest import Plan
from everyway.store.markers import Markers, keep_options, sweep
from everyway.store.shards import Shard


def run_job(
    requests: Sequence[Request], store: Store, cluster: Cluster, shard: Shard, typed: Sequence[str] = ()
) -> Iterator[Summary]:
    """Each dataset as it is left: complete, or waiting for other shards, or for more time.

    One whose tasks fail doesn't stop the rest; the error comes last. `typed` is kept for `status` to resume with.
    """
    orders, failures = place_orders(requests, store), []
    with Markers(cluster.crew) as markers:
        try:
            plans = _store_plans(orders, store, cluster, shard)
            for order, plan in zip(orders, plans, strict=True):
                if stored_manifest(order.dataset, plan).receipts is None:
                    # This proves that it can be written to, and shows it as queued.
                    markers.place(order.dataset, queued=True)
                    keep_options(order.dataset, typed)
        except StorageError as error:
            raise InputError(str(error)) from error
        seconds = sum(order.estimate.seconds for order in orders if order.share_left)
        for order, plan in zip(orders, plans, strict=True):
            try:
                summary = Execution(order, plan, cluster, markers, seconds or order.estimate.seconds).run(shard)
            except DatasetError as error:
                failures.append(str(error))
                continue
            if summary.complete:
                sweep(order.dataset)
            yield summary
    if failures:
        raise DatasetError("\n".join(failures))


def _store_plans(orders: Sequence[Order], store: Store, cluster: Cluster, shard: Shard) -> list[Plan]:
    if problem := shortage(orders, store, cluster, shard):
        raise InputError(problem)
    for order in orders:
        if order.header is None and order.estimate.seconds > 5:
            say(f"{order.dataset.name}: an estimated {duration(order.estimate.seconds)} on one core.")
    return [order.stored_plan() for order in orders]
