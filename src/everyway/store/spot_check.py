"""What a task checks of its rows as they pass: that they obey the rules, and that no row comes twice.

Which rows are checked never depends on a clock, so a task that has failed once fails again.
"""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from everyway.core.errors import PuzzleError
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.search import CHECKED_ROWS, STRIDE, Batch
from everyway.store import digest
from everyway.store.widths import frame_for

NODES_A_ROW = 1024
"""One more row is checked for so many nodes, so that a search whose rows are rare has all of them checked."""
MOST_HASHES, MOST_HASHES_IN_ALL = 4096, 1 << 22
"""How many hashes of rows one task keeps, and all the tasks of a dataset."""
_TOGETHER = 16384

Hashes = NDArray[np.uint64]


class SpotCheck:
    """It also keeps the `keep` least hashes of the rows. A row has the same hash in every task that finds it."""

    def __init__(self, puzzle: Puzzle, keep: int) -> None:
        self.puzzle, self.keep, self.fields = puzzle, keep, list(puzzle.schema)
        self.hashes: Hashes = np.empty(0, np.uint64)
        self._allowed, self._waiting, self._size = float(CHECKED_ROWS), list[pa.RecordBatch](), 0

    def passing(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in batches:
            self._allowed += batch.counts.get("nodes", 0) / NODES_A_ROW
            if batch.columns and (rows := len(batch.columns[0])):
                if not self.puzzle._exact_code:  # A compiled search checks its own rows, at a pace that suits it.
                    self._choose(batch, rows)
                if self.keep:
                    self._note_hashes(self._rows(batch, slice(None)))
                if self._size >= _TOGETHER:
                    self.settle()
            yield batch
        self.settle()

    def _choose(self, batch: Batch, rows: int) -> None:
        every = min(rows, int(self._allowed))
        self._allowed -= every
        self._waiting += [self._rows(batch, slice(every)), self._rows(batch, slice(every, None, STRIDE))]
        self._size += every + rows // STRIDE

    def settle(self) -> None:
        """Hold the rows that wait against the rules."""
        waiting, self._waiting, self._size = self._waiting, [], 0
        if waiting:
            frame = frame_for(self.puzzle, pa.Table.from_batches(waiting))
            if not (legal := np.asarray(self.puzzle.legal(frame))).all():
                row = frame[self.puzzle.columns].iloc[int(legal.argmin())].tolist()
                raise PuzzleError(f"the search found {row}, which breaks the rules")

    def _rows(self, batch: Batch, which: slice) -> pa.RecordBatch:
        """A copy, since a search may use its arrays again."""
        columns = [one[which].copy() if isinstance(one, np.ndarray) else one[which] for one in batch.columns]
        return pa.record_batch(columns, schema=pa.schema(self.fields[: len(columns)]))

    def _note_hashes(self, rows: pa.RecordBatch) -> None:
        found = digest.hashes(digest.row_bytes(rows, self.puzzle.key))
        if len(self.hashes) == self.keep:
            found = found[found <= self.hashes[-1]]
        self.hashes = np.sort(np.hstack([self.hashes, found]), kind="stable")[: self.keep]


def repeats(hashes: Mapping[int, Hashes]) -> list[str]:
    """A sentence if one hash is among those of two tasks, or twice among those of one."""
    every = np.sort(np.hstack([np.empty(0, np.uint64), *hashes.values()]))
    if not len(twice := every[1:][every[1:] == every[:-1]]):
        return []
    tasks = [str(task) for task, theirs in hashes.items() if twice[0] in theirs]
    where = f", in tasks {' and '.join(tasks[:2])}" if len(tasks) > 1 else ""
    return [f"the search reaches one solution in two ways{where}, and so counts it twice"]
