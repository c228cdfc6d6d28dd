"""One opened dataset: what it is, which of its tasks are done, and what is wrong with its files.

Running, merging, loading and auditing all work on this. They differ only in how deeply they look:

| Depth | What is read | What that finds |
|---|---|---|
| names | The listing of the parts' folder | Parts that are missing, and stray files |
| footers | The end of each part too | Parts that are cut short, misplaced, or not those of the manifest |
| checksums | Every byte | Any other damage. Rows that are no solutions are added up too. |
"""

import uuid
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any, Self

from everyway.core.errors import ResultError
from everyway.core.own_code.source import outside_code
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.search import Search, Tally
from everyway.core.text.progress import progress
from everyway.store import checksummed, parts
from everyway.store.folder import Damaged, StorageError, looking_again
from everyway.store.layout import INCOMPLETE, MANIFEST, Dataset, Inventory
from everyway.store.ledger import Ledger
from everyway.store.manifest import Header, Manifest, Plan, Receipt
from everyway.store.parts import Part
from everyway.store.stored_puzzle import is_its_tree, puzzle_of, search_of

Finding = Part | str
"""A sound part, or what is wrong with it."""


class Opened:
    def __init__(self, dataset: Dataset, manifest: Manifest | None = None, puzzle: Puzzle | None = None) -> None:
        self.dataset, self.manifest = dataset, manifest or Manifest.read(dataset)
        self.puzzle = puzzle or puzzle_of(self.manifest)
        self.parts: dict[int, Part] = {}
        """The parts that were looked into, and are sound. Those that weren't are taken at their names."""
        self.damage: dict[int, str] = {}
        self._tally, self._tallied = Tally(), set[int]()
        self._occasion = uuid.uuid4().hex

    def __reduce__(self) -> tuple[Any, ...]:
        """A header, like its puzzle, may hold a whole file of snakes, so a worker reads them from the manifest, once.

        Only a puzzle from outside is sent, since the worker may not be able to make it.
        """
        outside = self.puzzle if outside_code(self.puzzle) else None
        return _arrived, (self.dataset, self.header.format, self.header.plan, self._occasion, outside)

    @property
    def header(self) -> Header:
        return self.manifest.header

    @cached_property
    def plan(self) -> Plan:
        return Plan.read(self.dataset, self.header.plan_file)

    @cached_property
    def search(self) -> Search:
        """The search that the plan's prefixes belong to. Raises `ResultError` if this code has another."""
        search = search_of(self.puzzle, self.header)
        if not is_its_tree(search, self.header):
            raise ResultError("its prefixes belong to another search tree than this code has")
        return search

    @cached_property
    def inventory(self) -> Inventory:
        return self.dataset.inventory(self.header.table, self.header.tasks)

    def list_again(self, written: Iterable[int] = ()) -> None:
        """Find the parts that are there now. Those known to be `written` are waited for, as NFS may need."""
        self.inventory = self.dataset.inventory(self.header.table, self.header.tasks, written)
        self.parts = {task: part for task, part in self.parts.items() if task in self.inventory.sizes}
        self.damage = {task: fault for task, fault in self.damage.items() if task in self.inventory.sizes}

    def bar_readers(self) -> None:
        """Call this before writing parts. It has no effect if another run has just completed the dataset."""
        if self.header.format == 1:  # It is finished as it stands.
            return self.dataset.make_folder(self.header.table)
        self.dataset.bar(self.header.table)
        self.inventory = self.inventory._replace(barred=True)
        # That run admits readers once more after it has written the manifest, so one of us has the last word.
        if self.manifest.receipts is None and Manifest.read(self.dataset).receipts is not None:
            self.admit_readers()

    def admit_readers(self) -> None:
        """Call this once every part is there, and sound."""
        with suppress(StorageError):  # A complete dataset may be read-only.
            self.dataset.remove(f"{self.header.table}/{INCOMPLETE}")
            self.inventory = self.inventory._replace(barred=False)

    def listed(self, task: int) -> Receipt | None:
        return self.manifest.receipts[task] if self.manifest.receipts else None

    def look_into(self, tasks: Collection[int] | None = None, checksums: bool = False) -> Self:
        """Read, in this process, the footers or every byte of these parts, or of all that are unread."""
        tasks = self.unread if tasks is None else tasks

        def look(task: int) -> Finding:
            return inspect(self, task, self.listed(task), checksums)

        threads = 1 if checksums and self.header.needs_recount and outside_code(self.puzzle) else 8  # It is not copied.
        with ThreadPoolExecutor(threads) as pool, progress(f"reading {self.dataset.name}", len(tasks)) as update:
            for done, (task, finding) in enumerate(zip(tasks, pool.map(look, tasks), strict=True), 1):
                self.take_in(task, finding)
                update(done)
        return self

    def take_in(self, task: int, finding: Finding) -> None:
        """Take in what was found of a part, here or on a worker. One that was just written counts as there."""
        if isinstance(finding, str):
            self.parts.pop(task, None)
            self.damage[task] = finding
            return
        self.damage.pop(task, None)
        self.parts[task], self.inventory.sizes[task] = finding._replace(tally=None), finding.size
        if finding.tally is not None and task not in self._tallied:
            self._tally.update(finding.tally)
            self._tallied.add(task)

    @property
    def tally(self) -> Tally | None:
        """What the rows add up to, if those of every part were counted."""
        return self._tally if len(self._tallied) == self.header.tasks else None

    @property
    def done(self) -> set[int]:
        return self.inventory.sizes.keys() - self.damage.keys()

    @property
    def unread(self) -> list[int]:
        return sorted(self.done - self.parts.keys())

    @property
    def problems(self) -> list[str]:
        """What is wrong with its files. That tasks are left to do is not."""
        lost = [task for task in range(len(self.manifest.receipts or [])) if task not in self.inventory.sizes]
        missing = [f"{self.dataset}/{self.header.part(task)} is missing" for task in lost]
        return [*missing, *(self.damage[task] for task in sorted(self.damage)), *self.inventory.strays]

    @property
    def complete(self) -> bool:
        return self.manifest.receipts is not None and not self.problems

    @property
    def fingerprint(self) -> str:
        """A hash of the very files that were looked into and are sound. A part that is computed again changes it."""
        return checksummed.checksum([self.header.plan, [self.parts[task].seal for task in sorted(self.parts)]])[:16]


@looking_again
def inspect(opened: Opened, task: int, listed: Receipt | None, checksum: bool = True, wait: bool = False) -> Finding:
    """One task's part. `listed` is its receipt in a complete manifest. `wait` for a part that must be there."""
    dataset, header = opened.dataset.patient() if wait else opened.dataset, opened.header
    try:
        with parts.reading(dataset, header, task, listed, checksum) as (parquet, part):
            if not (checksum and header.needs_recount):
                return part
            ledger = Ledger(opened.puzzle, header.mode)
            for batch in parts.batches(parquet, header):
                ledger.enter(batch)
            return part._replace(tally=ledger.tally)
    except Damaged as error:
        return str(error)


def _arrived(dataset: Dataset, format: int, plan: str, occasion: str, outside: Puzzle | None) -> Opened:
    """What is read is kept for one `occasion`, which is one driver's opening of the dataset, and serves no other."""
    manifest = _manifest(dataset, format, plan, occasion)
    return Opened(dataset, manifest, outside or _puzzle(dataset, format, plan, occasion))


@lru_cache(maxsize=4)
def _manifest(dataset: Dataset, format: int, plan: str, occasion: str) -> Manifest:
    """It has no receipts, since it may be kept for longer than they hold."""
    header = Manifest.read(dataset.patient()).header
    if (header.format, header.plan) != (format, plan):
        raise ResultError(f"another run replaced {dataset}/{MANIFEST} meanwhile.")
    return Manifest(header)


@lru_cache(maxsize=4)
def _puzzle(dataset: Dataset, format: int, plan: str, occasion: str) -> Puzzle:
    return puzzle_of(_manifest(dataset, format, plan, occasion))
