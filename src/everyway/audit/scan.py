"""One pass over one part, in bounded memory: recount it for the report, and judge its rows for `verify`."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from everyway.core.protocol.classes import classify
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.tree import Rows
from everyway.store import digest, parts
from everyway.store.folder import Damaged, looking_again
from everyway.store.ledger import Ledger
from everyway.store.manifest import Groups, Header, Receipt, as_lists
from everyway.store.opened import Finding, Opened
from everyway.store.read import part_batches
from everyway.store.widths import frame_for


class Scan(NamedTuple):
    finding: Finding
    examples: Rows
    """The first few canonical rows."""
    fault: str | None = None
    """What is wrong with the rows of a part that is intact."""
    balance: int = 0
    """The digest of the rows, less that of the images of the canonical ones. A dataset's add up to 0."""


def least_rows(rows: Rows, how_many: int) -> Rows:
    """The lexicographically first rows, without sorting them all."""
    if len(rows) > how_many:
        head = np.ascontiguousarray(np.pad(rows[:, :8], ((0, 0), (0, max(0, 8 - rows.shape[1]))))).view(">u8").ravel()
        rows = rows[head <= np.partition(head, how_many)[how_many]]
    return rows[np.lexsort(rows.T[::-1])[:how_many]]


@looking_again
def scan(opened: Opened, receipt: Receipt, prefixes: Groups | None = None) -> Scan:
    """Recount a part against its receipt. Given the task's prefixes, also check every row against the rules."""
    dataset, header, puzzle = opened.dataset.patient(), opened.header, opened.puzzle
    ledger, examples = Ledger(puzzle, header.mode), np.empty((0, len(header.columns)), np.uint8)
    judge = None if prefixes is None else _Judge(header, puzzle, receipt.task, prefixes)
    try:
        with parts.reading(dataset, header, receipt.task, receipt) as (parquet, part):
            for batch in parts.batches(parquet, header):
                if judge and (fault := judge.fault(batch, ledger.rows)):
                    return Scan(part, examples, fault)
                ledger.enter(batch, charts=True)
                if puzzle.presenter.examples and header.mode != "count":
                    canonical = batch.filter(batch["is_canonical"]).select(header.columns).to_pandas().to_numpy()
                    examples = least_rows(np.vstack([examples, canonical]), puzzle.presenter.examples)
    except Damaged as error:
        return Scan(str(error), examples)
    if (ledger.rows, ledger.digest) != (receipt.rows, receipt.digest):
        return Scan(part, examples, "its rows don't have the number or digest that its receipt gives")
    return Scan(part._replace(tally=ledger.tally), examples, None, judge.balance % (1 << 64) if judge else 0)


def stores_orbits(header: Header, puzzle: Puzzle) -> bool:
    """Whether the dataset holds whole classes. Then no row repeats if no canonical row does."""
    return header.mode == "all" and header.table == "solutions" and puzzle.whole_classes


class _Judge:
    """Checks rows with the puzzle's own statement of its rules and symmetries."""

    def __init__(self, header: Header, puzzle: Puzzle, task: int, prefixes: Groups) -> None:
        self.header, self.puzzle, self.task, self.prefixes = header, puzzle, task, prefixes
        self.balance = 0

    def fault(self, batch: pa.RecordBatch, first: int) -> str | None:
        """`first` is the number of the batch's first row in its part."""
        frame = frame_for(self.puzzle, batch)
        if self.header.mode == "count":
            ours = (
                frame["task"].tolist() == [self.task]
                and batch["prefixes"][0].as_py() == as_lists(self.prefixes).to_pylist()
            )
            return None if ours else "its task or prefixes are not those of the plan"
        if not (legal := np.asarray(self.puzzle.legal(frame))).all():
            return f"row {first + int(legal.argmin())} breaks the rules"
        if self.header.table != "solutions":
            return None
        if self.header.mode == "classes" and not frame["is_canonical"].all():
            return "it holds a row that is not canonical"
        whole = stores_orbits(self.header, self.puzzle)
        if whole:
            self.balance += digest.total(digest.row_bytes(batch, [*self.header.columns, "orbit_size"]))
            frame = frame[frame["is_canonical"]]
        for at in range(0, len(frame), 8192):
            if not self._flags_are_right(frame.iloc[at : at + 8192], whole):
                return "a row's is_canonical or orbit_size is wrong"
        return None

    def _flags_are_right(self, frame: pd.DataFrame, whole: bool) -> bool:
        rows, sizes = frame[self.header.columns].to_numpy(np.uint8), frame["orbit_size"].to_numpy(np.uint8)
        images = list(self.puzzle.images(rows))
        if whole:
            ordered = np.sort([digest.hashes(np.vstack([image.T, sizes])) for image in images], axis=0)
            self.balance -= int(ordered[0].sum()) + int(ordered[1:][ordered[1:] != ordered[:-1]].sum())
        least, right_sizes = classify(rows, images)
        return bool((least == frame["is_canonical"].to_numpy()).all() and (sizes == right_sizes).all())


def repeats(opened: Opened, receipts: list[Receipt], turn: int, rounds: int) -> list[str]:
    """Look for a row stored twice, among those whose hash falls to this round."""
    dataset, header, puzzle = opened.dataset.patient(), opened.header, opened.puzzle
    filters = [("is_canonical", "==", True)] if stores_orbits(header, puzzle) else None

    def keys() -> Iterator[tuple[int, digest.Bytes, NDArray[np.uint64]]]:
        for receipt in receipts:
            for batch in part_batches(dataset, header, receipt, puzzle.key, filters):
                values = digest.row_bytes(batch, puzzle.key)
                yield receipt.task, values, digest.hashes(values)

    hashes = np.hstack([np.empty(0, np.uint64), *(found[found % rounds == turn] for _, _, found in keys())])
    hashes.sort()
    suspects = hashes[1:][hashes[1:] == hashes[:-1]][:1000]
    seen: dict[bytes, int] = {}
    # Equal hashes may be chance, so the rows themselves decide.
    for task, values, found in keys() if len(suspects) else ():
        for row in map(bytes, values.T[np.isin(found, suspects)]):
            if row in seen:
                return [f"{dataset}/{header.part(task)} repeats a row of {header.part(seen[row])}"]
            seen[row] = task
    return []
