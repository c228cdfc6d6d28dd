"""One task, as a worker runs it. Running it again, even at the same time, does no harm."""

import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from everyway.core.errors import ResultError
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.search import Batch
from everyway.core.protocol.source import outside_code
from everyway.core.protocol.tree import Rows
from everyway.store import parts
from everyway.store.folder import StorageError
from everyway.store.layout import MANIFEST, Dataset
from everyway.store.manifest import Header, Manifest, Receipt
from everyway.store.origin import Build
from everyway.store.parts import Part
from everyway.store.state import Finding, inspect
from everyway.store.stored_puzzle import puzzle_of, search_of

LOOK_SECONDS = 1
"""How often a running task looks whether its driver still wants it."""


@dataclass(frozen=True)
class Subject:
    """What every call about one dataset has in common.

    A header, like its puzzle, may hold a whole file of snakes. So they don't travel with each call: a worker reads them
    from the manifest, once. Only a puzzle from outside is sent, since the worker may not be able to make it.
    """

    dataset: Dataset
    header: Header
    puzzle: Puzzle

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrived, (self.dataset, self.header.plan, self.puzzle if outside_code(self.puzzle) else None)


def _arrived(dataset: Dataset, plan: str, puzzle: Puzzle | None) -> Subject:
    return Subject(dataset, _header(dataset, plan), puzzle or _puzzle(dataset, plan))


@lru_cache(maxsize=4)
def _header(dataset: Dataset, plan: str) -> Header:
    if (header := Manifest.read(dataset.patient()).header).plan != plan:
        raise ResultError(f"another run replaced {dataset}/{MANIFEST} meanwhile.")
    return header


@lru_cache(maxsize=4)
def _puzzle(dataset: Dataset, plan: str) -> Puzzle:
    return puzzle_of(_header(dataset, plan))


def compute(subject: Subject, marker: str, build: Build, task: int, prefixes: Rows) -> Part:
    """Write the task's part, unless another attempt already has."""
    dataset, header, puzzle = subject.dataset, subject.header, subject.puzzle

    def while_wanted(batches: Iterator[Batch]) -> Iterator[Batch]:
        looked = time.monotonic()
        for batch in batches:
            yield batch
            if time.monotonic() - looked > LOOK_SECONDS:
                looked = time.monotonic()
                with suppress(StorageError):  # One failed look is no reason to throw the work away.
                    if not dataset.has(marker):
                        raise ResultError(f"{dataset}/{marker} is gone, so the run was stopped or its folder removed.")

    if isinstance(found := inspect(dataset, header, task, None), Part):
        return found
    draft = parts.Draft(header, puzzle, task, prefixes)
    return parts.write(dataset, draft, while_wanted(search_of(puzzle, header).batches(prefixes)), build)


def recompute(subject: Subject, task: int, prefixes: Rows, second_method: bool = False) -> Receipt:
    """The receipt that the task would get now. Nothing is written."""
    header, puzzle = subject.header, subject.puzzle
    draft, search = parts.Draft(header, puzzle, task, prefixes), search_of(puzzle, header)
    other = search.second_opinion() if second_method else None
    deque(draft.rows((other or search).batches(prefixes)), maxlen=0)
    return draft.receipt()


def check(subject: Subject, listed: Mapping[int, Receipt | None]) -> dict[int, Finding]:
    """Some parts that are known to be there, by their checksums."""
    return {task: inspect(subject.dataset.patient(), subject.header, task, listed[task]) for task in listed}
