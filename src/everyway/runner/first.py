"""Find one solution within the time limit, on the workers if the puzzle can share out the search."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial

from everyway.core.errors import ResultError
from everyway.core.hunt import WHOLE, Catch, Try, hunt, pieces_to
from everyway.core.puzzle import Puzzle
from everyway.runner.cluster import SMALL_SECONDS, Cluster
from everyway.runner.dispatch import Failure, dispatch
from everyway.runner.preflight import Needs


def first_row(puzzle: Puzzle, cluster: Cluster) -> list[int] | None:
    """The same row whatever the cluster, or None if there is no solution. Raises `OutOfTime`."""
    if attempt := puzzle.tries():
        return hunt(attempt, partial(_in_order, cluster))
    for batch in puzzle.first_batches("all", 1):
        if batch.columns and len(batch.columns[0]):
            return [int(column[0]) for column in batch.columns[: len(puzzle.columns)]]
        cluster.seconds_left()
    return None


def _in_order(cluster: Cluster, attempt: Try, shares: Sequence[int]) -> Iterator[Catch]:
    if shares == [WHOLE]:  # Most puzzles are done before a worker could start.
        yield attempt(WHOLE)
        return
    label, early, due = f"looking for one solution, round {1 + len(pieces_to(shares[0]))}", {}, 0
    with closing(
        dispatch(cluster, range(len(shares)), lambda at: partial(attempt, shares[at]), Needs(), label, SMALL_SECONDS)
    ) as results:
        for at, result in results:
            if isinstance(result, Failure):
                raise ResultError(f"{label} failed: {result.reason}")
            early[at] = result
            while due in early:
                yield early.pop(due)
                due += 1
