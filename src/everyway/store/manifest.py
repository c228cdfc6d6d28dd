"""What a dataset says of itself: its plan, written first, and its manifest, completed last."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from everyway.core.errors import ResultError
from everyway.core.protocol.evidence import Known
from everyway.core.protocol.search import Mode
from everyway.core.protocol.tree import Rows
from everyway.store import checksummed, digest, sealed
from everyway.store.folder import Damaged, looking_again
from everyway.store.layout import FORMAT, MANIFEST, PLANS, Dataset, part_name
from everyway.store.releases import todays_header

Groups = Sequence[Rows]
"""A task's prefixes: those of each length together, the shortest first."""


@dataclass(frozen=True)
class Header:
    """What was asked for and how it was split. It stands in both the plan and the manifest."""

    format: int
    puzzle: dict[str, Any]
    """`kind` and `options`."""
    mode: Mode
    settings: dict[str, Any]
    """The search's. They are stored under the key `method`."""
    table: str
    columns: list[str]
    widened: list[str]
    """The columns that are bytes to the puzzle and to the digest, and wider in the parts. Format 1 has none."""
    depth: int
    """Where the tree was cut. If its prefixes differ in length, it is the longest."""
    tasks: int
    prefixes: int
    plan: str
    """A hash of the puzzle, mode, settings, tree, depth, and every task's prefixes. Each part repeats it."""
    known: dict[str, Known]
    """The puzzle's known counts, for a verdict where its code isn't installed."""
    way_options: dict[str, str]
    versions: dict[str, str]
    tree: dict[str, Any]
    """The search's `revision` and `fingerprint`, and any `subclass` that supplied it. Without any, revision 1."""

    def as_stored(self) -> dict[str, Any]:
        return {"method" if key == "settings" else key: value for key, value in asdict(self).items()}

    @classmethod
    def from_stored(cls, stored: dict[str, Any], dataset: Dataset) -> "Header":
        if stored["format"] > FORMAT:
            raise ResultError(f"{dataset} has format {stored['format']}, and this everyway reads {FORMAT}; upgrade it.")
        return msgspec.convert({**todays_header(stored), "settings": stored["method"]}, cls)

    @property
    def plan_file(self) -> str:
        return PLANS[self.format]

    def part(self, task: int) -> str:
        return f"{self.table}/{part_name(task)}"

    @property
    def needs_recount(self) -> bool:
        """Whether its rows are neither solutions nor subtotals. Such a row may speak of other tasks too."""
        return self.table not in ("solutions", "subtotals")

    @property
    def question(self) -> str:
        """A key that is the same for all datasets that answer one question. The user's own code is part of that."""
        options = {name: value for name, value in self.puzzle["options"].items() if name not in self.way_options}
        return checksummed.checksum([self.puzzle["kind"], options, self.versions.get("puzzle")])


@dataclass(frozen=True)
class Receipt:
    """What one task found. It stands in the part's footer, and again in the complete manifest."""

    task: int
    rows: int
    digest: str | None
    counts: dict[str, int]
    nodes: int = field(compare=False)
    seconds: float = field(compare=False)

    def __str__(self) -> str:
        counts = ", ".join(f"{count:,} {name}" for name, count in self.counts.items())
        return f"{counts}, digest {self.digest}" if self.digest else counts


def total(receipts: Sequence[Receipt]) -> Receipt:
    """What the tasks found together, as the receipt of no task."""
    counts: Counter[str] = Counter()
    for receipt in receipts:
        counts.update(receipt.counts)
    digests = [int(receipt.digest, 16) for receipt in receipts if receipt.digest is not None]
    return Receipt(
        -1,
        sum(receipt.rows for receipt in receipts),
        digest.spell(sum(digests)) if digests else None,
        dict(counts),
        sum(receipt.nodes for receipt in receipts),
        round(sum(receipt.seconds for receipt in receipts), 4),
    )


@dataclass(frozen=True)
class Manifest:
    header: Header
    receipts: list[Receipt] | None = None
    """One for each task, in order, once the dataset is complete."""
    figures: dict[str, int] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    """The run that completed it found these two, so that a reader needs neither the rows nor the puzzle's code."""

    def write(self, dataset: Dataset, replace: bool = True) -> None:
        content = {**self.header.as_stored(), "complete": self.receipts is not None}
        if self.receipts is not None:
            totals = {name: value for name, value in asdict(total(self.receipts)).items() if name != "task"}
            content |= {"figures": self.figures, "faults": self.faults, "totals": totals}
            content["parts"] = [asdict(part) for part in self.receipts]
        checksummed.write(dataset, MANIFEST, content, replace)

    @classmethod
    def read(cls, dataset: Dataset) -> "Manifest":
        content = checksummed.read(dataset, MANIFEST)
        header = Header.from_stored(content, dataset)
        manifest = msgspec.convert({**content, "header": header, "receipts": content.get("parts")}, cls)
        if content["complete"] and [one.task for one in manifest.receipts or []] != list(range(manifest.header.tasks)):
            raise Damaged(f"{dataset}/{MANIFEST} doesn't account for each task once")
        return manifest


@dataclass(frozen=True)
class Plan:
    header: Header
    prefixes: Rows
    """The prefixes of all tasks, in order of task. Zeros fill each up to the longest."""
    lengths: NDArray[np.int32]
    bounds: NDArray[np.int64]
    """Task t has `prefixes[bounds[t]:bounds[t + 1]]`."""

    @property
    def is_uneven(self) -> bool:
        return bool((self.lengths != self.prefixes.shape[1]).any())

    def of(self, task: int) -> Groups:
        its = slice(self.bounds[task], self.bounds[task + 1])
        prefixes, lengths = self.prefixes[its], self.lengths[its]
        return [prefixes[lengths == length, :length] for length in np.unique(lengths)] or [prefixes]

    def identified(self) -> "Plan":
        """This plan, with its hash filled in."""
        header = self.header
        asked = [header.puzzle, header.mode, header.settings, header.depth]
        identity = hashlib.sha256(checksummed.checksum([*asked, header.tree] if header.tree else asked).encode())
        identity.update(self.bounds.astype("<i8").tobytes())
        identity.update(self.prefixes.tobytes())
        identity.update(self.lengths.astype("<i4").tobytes() if self.is_uneven else b"")
        return replace(self, header=replace(header, plan=identity.hexdigest()[:16]))

    def write(self, dataset: Dataset, replace: bool) -> None:
        tasks = np.repeat(np.arange(self.header.tasks, dtype=np.int32), np.diff(self.bounds))
        schema = pa.schema([("task", pa.int32()), ("prefix", pa.list_(pa.uint8()))])
        batches = (
            pa.record_batch([tasks[some], _as_lists(self.prefixes[some], self.lengths[some])], schema=schema)
            for some in (slice(at, at + 65536) for at in range(0, len(tasks), 65536))
        )
        with dataset.publishing(self.header.plan_file, replace=replace) as upload:
            sealed.write(upload, schema, batches, self.header.as_stored)

    @classmethod
    @looking_again
    def read(cls, dataset: Dataset, file: str = PLANS[FORMAT]) -> "Plan":
        with sealed.reading(dataset, file) as (parquet, description, _):
            if "prefixes" not in description:
                raise Damaged(f"{dataset}/{file} is not a plan")
            header = Header.from_stored(description, dataset)
            tasks, lengths, labels = [np.empty(0, np.int32)], [np.empty(0, np.int32)], [np.empty(0, np.uint8)]
            for batch in parquet.iter_batches(use_threads=False):
                tasks.append(batch["task"].to_numpy())
                lengths.append(batch["prefix"].value_lengths().to_numpy())
                labels.append(batch["prefix"].flatten().to_numpy())
        every = np.hstack(lengths)
        prefixes = np.zeros((len(every), every.max(initial=0)), np.uint8)
        prefixes[np.arange(prefixes.shape[1]) < every[:, None]] = np.hstack(labels)
        return cls(header, prefixes, every, np.searchsorted(np.hstack(tasks), np.arange(header.tasks + 1)))


def _as_lists(prefixes: Rows, lengths: NDArray[np.int32]) -> pa.ListArray:
    labels = prefixes[np.arange(prefixes.shape[1]) < lengths[:, None]]
    return pa.ListArray.from_arrays(np.cumsum(np.hstack([0, lengths]), dtype=np.int32), labels)


def as_lists(groups: Groups) -> pa.ListArray:
    return pa.concat_arrays([_as_lists(one, np.full(len(one), one.shape[1], np.int32)) for one in groups])
