"""One task, as a worker runs it. Running it again, even at the same time, does no harm."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from everyway.core.errors import ResultError
from everyway.core.puzzle import Puzzle
from everyway.core.search import Batch
from everyway.core.tree import Rows
from everyway.store import parts
from everyway.store.folder import StorageError
from everyway.store.layout import Dataset
from everyway.store.manifest import Header, Receipt
from everyway.store.origin import Build
from everyway.store.stored_puzzle import search_of

LOOK_SECONDS = 1
"""How often a running task looks whether its driver still wants it."""


def compute(
    dataset: Dataset, marker: str, build: Build, puzzle: Puzzle, header: Header, task: int, prefixes: Rows
) -> Receipt:
    """Write the task's part, unless another attempt already has."""

    def while_wanted(batches: Iterator[Batch]) -> Iterator[Batch]:
        looked = time.monotonic()
        for batch in batches:
            yield batch
            if time.monotonic() - looked > LOOK_SECONDS:
                looked = time.monotonic()
                with suppress(StorageError):  # One failed look is no reason to throw the work away.
                    if not dataset.has(marker):
                        raise ResultError(f"{dataset}/{marker} is gone, so the run was stopped or its folder removed.")

    if receipt := parts.receipt_of(dataset, header, task):
        return receipt
    ledger = parts.Ledger(header, puzzle, task, prefixes)
    return parts.write(dataset, ledger, while_wanted(search_of(puzzle, header).batches(prefixes)), build)


def recompute(puzzle: Puzzle, header: Header, task: int, prefixes: Rows, second_method: bool = False) -> Receipt:
    """The receipt that the task would get now. Nothing is written."""
    ledger, search = parts.Ledger(header, puzzle, task, prefixes), search_of(puzzle, header)
    other = search.second_opinion() if second_method else None
    deque(ledger.rows((other or search).batches(prefixes)), maxlen=0)
    return ledger.receipt()
