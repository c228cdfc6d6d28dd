"""Find one solution within the time limit, on the workers if the puzzle can share out the search."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from everyway.core.errors import ResultError
from everyway.core.protocol.hunt import WHOLE, Catch, Try, hunt, pieces_to
from everyway.core.protocol.puzzle import Puzzle, known_values
from everyway.core.protocol.summary import Summary
from everyway.runner.cluster import SMALL_SECONDS, Cluster
from everyway.runner.dispatch import Failure, dispatch
from everyway.runner.preflight import Needs


def first_row(puzzle: Puzzle, cluster: Cluster) -> list[Any] | None:
    """The same row whatever the cluster, or None if there is no solution. Raises `OutOfTime`.

    Either answer is held against what the puzzle says without its search: the rules, or a known count.
    """
    row = hunt(puzzle.tries() or partial(_whole_tree, puzzle, cluster), partial(_in_order, cluster))
    if row is None:
        if (known := known_values(puzzle).get("solutions")) and known.value:
            raise ResultError(f"the search found no solution, but the known count is {known.value:,} ({known.source}).")
    elif puzzle.table == "solutions":
        schema = pa.schema(map(puzzle.schema.field, puzzle.columns))
        if not puzzle.legal(pa.table([[entry] for entry in row], schema=schema).to_pandas()).all():
            raise ResultError(f"the search found {row}, which breaks the rules.")
    return row


def first_summary(puzzle: Puzzle, row: list[Any] | None, fields: Mapping[str, Any]) -> Summary:
    """The question is answered either way, but `solutions` is known only if there are none."""
    return Summary(
        puzzle.name,
        solutions=0 if row is None else None,
        tasks=0,
        verdict="no known value",
        details={**fields, **puzzle.labels},
        state="complete",
        puzzle=puzzle.kind,
        mode="first",
    )


def _whole_tree(puzzle: Puzzle, cluster: Cluster, _: int) -> Catch:
    """The one try of a puzzle that can't share out its search. It gives up on nothing."""
    for batch in puzzle.first_batches("all", 1):
        if batch.columns and len(batch.columns[0]):
            return Catch([np.asarray(column[:1]).item() for column in batch.columns[: len(puzzle.columns)]], True)
        cluster.seconds_left()
    return Catch(None, True)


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
