"""A job from start to end: refuse, plan, execute, summarise."""

from collections.abc import Iterator, Sequence

from everyway.core.errors import InputError
from everyway.core.protocol.summary import Summary
from everyway.core.text.words import duration, say
from everyway.runner.adding import DatasetError
from everyway.runner.cluster import Cluster
from everyway.runner.execute import Execution, stored_manifest
from everyway.runner.prepare import Prepared, prepare, shortage
from everyway.runner.request import Request
from everyway.store.folder import StorageError
from everyway.store.layout import Store
from everyway.store.manifest import Plan
from everyway.store.markers import Markers, keep_options, sweep
from everyway.store.shards import Shard


def run_job(
    requests: Sequence[Request], store: Store, cluster: Cluster, shard: Shard, typed: Sequence[str] = ()
) -> Iterator[Summary]:
    """Run the job, and yield each dataset as it is left: complete, or waiting for other shards or for more time.

    One whose tasks fail doesn't stop the rest; the error comes last. `typed` is kept for `status` to resume with.
    """
    job, failures = prepare(requests, store), []
    with Markers(cluster.crew) as markers:
        try:
            plans = _store_plans(job, store, cluster, shard)
            for prepared, plan in zip(job, plans, strict=True):
                if stored_manifest(prepared.dataset, plan).receipts is None:
                    # This proves that it can be written to, and shows it as queued.
                    markers.place(prepared.dataset, queued=True)
                    keep_options(prepared.dataset, typed)
        except StorageError as error:
            raise InputError(str(error)) from error
        seconds = sum(prepared.estimate.seconds for prepared in job if prepared.share_left)
        for prepared, plan in zip(job, plans, strict=True):
            try:
                summary = Execution(prepared, plan, cluster, markers, seconds or prepared.estimate.seconds).run(shard)
            except DatasetError as error:
                failures.append(str(error))
                continue
            if summary.complete:
                sweep(prepared.dataset)
            yield summary
    if failures:
        raise DatasetError("\n".join(failures))


def _store_plans(job: Sequence[Prepared], store: Store, cluster: Cluster, shard: Shard) -> list[Plan]:
    if problem := shortage(job, store, cluster, shard):
        raise InputError(problem)
    for prepared in job:
        if prepared.header is None and prepared.estimate.seconds > 5:
            say(f"{prepared.dataset.name}: an estimated {duration(prepared.estimate.seconds)} on one core.")
    return [prepared.stored_plan() for prepared in job]
