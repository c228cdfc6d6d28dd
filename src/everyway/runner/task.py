"""One task, as a worker runs it. Running it again, even at the same time, does no harm."""

import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress

from everyway.core.errors import ResultError
from everyway.core.protocol.search import Batch, Search
from everyway.runner.builds import running_build
from everyway.store import parts
from everyway.store.folder import StorageError
from everyway.store.manifest import Groups, Receipt
from everyway.store.opened import Finding, Opened, inspect
from everyway.store.parts import Part
from everyway.store.stored_puzzle import search_of

LOOK_SECONDS = 1
"""How often a running task looks whether its driver still wants it."""


def batches_under(search: Search, prefixes: Groups) -> Iterator[Batch]:
    for of_one_length in prefixes:
        yield from search.batches(of_one_length)


def compute(opened: Opened, marker: str, task: int, prefixes: Groups, listed: Receipt | None = None) -> Part:
    """Write the task's part, unless another attempt already has. A lost one must equal its `listed` receipt."""
    dataset, header, puzzle = opened.dataset, opened.header, opened.puzzle

    def while_wanted(batches: Iterator[Batch]) -> Iterator[Batch]:
        looked = time.monotonic()
        for batch in batches:
            yield batch
            if time.monotonic() - looked > LOOK_SECONDS:
                looked = time.monotonic()
                with suppress(StorageError):  # One failed look is no reason to throw the work away.
                    if not dataset.has(marker):
                        raise ResultError(f"{dataset}/{marker} is gone, so the run was stopped or its folder removed.")

    if isinstance(found := inspect(opened, task, listed), Part):
        return found
    draft = parts.Draft(header, puzzle, task, prefixes, listed)
    return parts.write(
        dataset, draft, while_wanted(batches_under(search_of(puzzle, header), prefixes)), running_build(header)
    )


def recompute(opened: Opened, task: int, prefixes: Groups) -> Receipt:
    """The receipt that the task would get now. Nothing is written."""
    draft = parts.Draft(opened.header, opened.puzzle, task, prefixes)
    deque(draft.rows(batches_under(search_of(opened.puzzle, opened.header), prefixes)), maxlen=0)
    return draft.receipt()


def check(opened: Opened, listed: Mapping[int, Receipt | None]) -> dict[int, Finding]:
    """Some parts that are known to be there, by their checksums."""
    return {task: inspect(opened, task, listed[task], wait=True) for task in listed}
