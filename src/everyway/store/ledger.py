"""The account of some rows: how many, their digest, and what they count for. Tasks, `solve` and audits all keep it."""

from collections import Counter
from collections.abc import Iterable, Iterator

import pyarrow as pa

from everyway.core.own_code.source import outside_code
from everyway.core.protocol.classes import classified
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.search import Batch, Mode, Tally
from everyway.store import digest
from everyway.store.spot_check import SpotCheck
from everyway.store.widths import frame_for


class Ledger:
    def __init__(self, puzzle: Puzzle, mode: Mode, hashes: int = 0) -> None:
        """Of a puzzle from outside, it keeps so many `hashes` of rows, by which repeats are found."""
        self.puzzle, self.mode = puzzle, mode
        self.check = SpotCheck(puzzle, hashes if outside_code(puzzle) else 0)
        self.counts: Counter[str] = Counter()
        """What the search says that it found."""
        self.tally = Tally()
        """What the rows themselves add up to."""
        self.rows, self._digest = 0, 0

    def rows_of(self, batches: Iterable[Batch]) -> Iterator[pa.RecordBatch]:
        """A search's rows, each checked and entered as it passes."""
        schema = self.puzzle.schema
        for batch in classified(self.puzzle, self.mode, self.check.passing(batches)):
            self.counts.update({name: int(count) for name, count in batch.counts.items()})
            if batch.columns and self.mode != "count":
                self.enter(rows := pa.record_batch(list(batch.columns), schema=schema))
                yield rows
        if self.mode != "count" and not self.rows:  # So that the tally has its zeros.
            self.enter(pa.RecordBatch.from_pylist([], schema))

    def enter(self, rows: pa.RecordBatch, charts: bool = False) -> None:
        self.rows += len(rows)
        if self.mode == "count":  # A row is a task, and its last column is that task's subtotal.
            self.tally[rows.schema.names[-1]] += sum(map(int, rows.columns[-1].to_pylist()))
            return
        self._digest += digest.total(digest.row_bytes(rows, self.puzzle.columns))
        frame = frame_for(self.puzzle, rows)
        self.tally.update(self.puzzle.count_rows(frame, self.mode))
        if charts:
            self.tally.update(self.puzzle.presenter.chart_data(self.puzzle, frame))

    @property
    def digest(self) -> str | None:
        return None if self.mode == "count" else digest.spell(self._digest)
