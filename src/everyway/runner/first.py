"""Find one solution within the time limit, on the workers if the puzzle can divide the search."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from everyway.cluster.dispatch import results
from everyway.cluster.preflight import Needs
from everyway.cluster.reaching import SMALL_SECONDS, Cluster
from everyway.core.errors import ResultError
from everyway.core.own_code.packing import copies
from everyway.core.own_code.source import outside_code
from everyway.core.protocol.hunt import WHOLE, Catch, Try, hunt, pieces_to
from everyway.core.protocol.puzzle import Puzzle, copies_for_a_run, known_values
from everyway.runner.needs import needs_to_run
from everyway.store.widths import frame_for


def first_row(puzzle: Puzzle, cluster: Cluster) -> list[Any] | None:
    """The same row whatever the cluster, or None if there is no solution. Raises `OutOfTime`.

    Either answer is held against what the puzzle says without its search: the rules, or a known count.
    """
    attempt, (puzzle,) = puzzle.tries(), copies_for_a_run([puzzle])
    if attempt and outside_code(puzzle):
        (attempt,) = copies([partial(attempt)])
    row = hunt(attempt or partial(_whole_tree, puzzle, cluster), partial(_in_order, cluster, needs_to_run(puzzle)))
    if row is None:
        if (known := known_values(puzzle).get("solutions")) and known.value:
            raise ResultError(f"the search found no solution, but the known count is {known.value:,} ({known.source}).")
    elif puzzle.table == "solutions":
        schema = pa.schema(map(puzzle.schema.field, puzzle.columns))
        if not np.all(puzzle.legal(frame_for(puzzle, pa.table([[entry] for entry in row], schema=schema)))):
            raise ResultError(f"the search found {row}, which breaks the rules.")
    return row


def _whole_tree(puzzle: Puzzle, cluster: Cluster, _: int) -> Catch:
    """The one try of a puzzle that can't divide its search. It gives up on nothing."""
    for batch in puzzle.first_batches("all", 1):
        if batch.columns and len(batch.columns[0]):
            return Catch([np.asarray(column[:1]).item() for column in batch.columns[: len(puzzle.columns)]], True)
        cluster.seconds_left()
    return Catch(None, True)


def _in_order(cluster: Cluster, needs: Needs, attempt: Try, regions: Sequence[int]) -> Iterator[Catch]:
    if regions == [WHOLE]:  # Most puzzles are done before a worker could start.
        return map(attempt, regions)
    label = f"looking for one solution, round {1 + len(pieces_to(regions[0]))}"
    return results(cluster, [partial(attempt, region) for region in regions], needs, label, SMALL_SECONDS)
