"""The account of some rows: how many, their digest, and what they count for. Tasks, `solve` and audits all keep it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

import pandas as pd
import pyarrow as pa

from everyway.core.protocol.classes import classified, disagreements
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.search import Batch, Mode, Tally
from everyway.store import digest


class Ledger:
    """`tally_of` says what some rows add to the tally. Without it they add nothing."""

    def __init__(self, puzzle: Puzzle, mode: Mode, tally_of: Callable[[pd.DataFrame, Mode], Tally] | None) -> None:
        self.puzzle, self.mode, self.tally_of = puzzle, mode, tally_of
        self.counts: Counter[str] = Counter()
        """What the search says that it found."""
        self.tally = Tally()
        """What the rows themselves add up to."""
        self.rows, self._digest = 0, 0

    def rows_of(self, batches: Iterable[Batch]) -> Iterator[pa.RecordBatch]:
        """A search's rows, each entered as it passes."""
        schema = self.puzzle.schema
        for batch in classified(self.puzzle, self.mode, batches):
            self.counts.update({name: int(count) for name, count in batch.counts.items()})
            if batch.columns and self.mode != "count":
                self.enter(rows := pa.record_batch(list(batch.columns), schema=schema))
                yield rows
        if self.mode != "count" and not self.rows:  # So that the tally has its zeros.
            self.enter(pa.RecordBatch.from_pylist([], schema))

    def enter(self, rows: pa.RecordBatch) -> None:
        self.rows += len(rows)
        if self.mode == "count":  # A row is a task, and its last column is that task's subtotal.
            self.tally[rows.schema.names[-1]] += sum(map(int, rows.columns[-1].to_pylist()))
            return
        self._digest += digest.total(digest.row_bytes(rows, self.puzzle.columns))
        if self.tally_of:
            self.tally.update(self.tally_of(rows.to_pandas(split_blocks=True, use_threads=False), self.mode))

    @property
    def digest(self) -> str | None:
        return None if self.mode == "count" else digest.spell(self._digest)

    @property
    def disagreements(self) -> list[str]:
        return disagreements(self.counts, self.tally)
