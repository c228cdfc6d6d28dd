"""One task, as a worker runs it. Running it again, even at the same time, does no harm."""

import time
from collections import deque
from collections.abc import Iterator

from everyway.core.errors import ResultError
from everyway.core.puzzle import Puzzle
from everyway.core.search import Batch, Search
from everyway.core.tree import Rows
from everyway.store import parts
from everyway.store.layout import Dataset
from everyway.store.manifest import Header, Receipt

LOOK_SECONDS = 2
"""How often a running task looks whether its driver still wants it."""


def _batches(puzzle: Puzzle, header: Header, search: Search, prefixes: Rows) -> Iterator[Batch]:
    if header.mode != "count" and puzzle.whole_classes:
        yield Batch({"classes": 0})
    yield from search.batches(prefixes)


def compute(dataset: Dataset, marker: str, puzzle: Puzzle, header: Header, task: int, prefixes: Rows) -> Receipt:
    """Write the task's part, unless another attempt already has."""

    def while_wanted(batches: Iterator[Batch]) -> Iterator[Batch]:
        looked = time.monotonic()
        for batch in batches:
            yield batch
            if time.monotonic() - looked > LOOK_SECONDS:
                looked = time.monotonic()
                if not dataset.has(marker):
                    raise ResultError(f"{dataset}/{marker} is gone, so the run was stopped or its folder removed.")

    if receipt := parts.receipt_of(dataset, header, task):
        return receipt
    ledger = parts.Ledger(header, puzzle, task, prefixes)
    search = puzzle.search(header.mode, **header.method)
    return parts.write(dataset, ledger, while_wanted(_batches(puzzle, header, search, prefixes)))


def recompute(puzzle: Puzzle, header: Header, task: int, prefixes: Rows, second_method: bool) -> Receipt:
    """The receipt that the task would get now. Nothing is written."""
    ledger = parts.Ledger(header, puzzle, task, prefixes)
    search = puzzle.search(header.mode, **header.method)
    other = search.second_opinion() if second_method else None
    deque(ledger.rows(_batches(puzzle, header, other or search, prefixes)), maxlen=0)
    return ledger.receipt()
