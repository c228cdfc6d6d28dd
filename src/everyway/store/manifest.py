"""What a dataset says of itself: its plan, written first, and its manifest, completed last."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from everyway.core.errors import ResultError
from everyway.core.protocol.search import Mode
from everyway.core.protocol.tree import Rows
from everyway.store import digest, notes, sealed
from everyway.store.folder import Damaged, looking_again
from everyway.store.layout import MANIFEST, PLAN, Dataset, part_name

FORMAT = 1


@dataclass(frozen=True)
class Header:
    """What was asked for and how it was split. It stands in both the plan and the manifest."""

    format: int
    puzzle: dict[str, Any]
    """`kind` and `options`."""
    mode: Mode
    method: dict[str, Any]
    table: str
    columns: list[str]
    depth: int
    tasks: int
    prefixes: int
    plan: str
    """A hash of the puzzle, mode, method, tree, depth, and every task's prefixes. Each part repeats it."""
    known: dict[str, Any]
    """The puzzle's known counts, for a report that is made where its code isn't installed."""
    versions: dict[str, str]
    tree: dict[str, Any] | None = None
    """The search's `revision` and `fingerprint`, and any `subclass` that supplied it. None means revision 1."""

    def part(self, task: int) -> str:
        return f"{self.table}/{part_name(task)}"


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

    def write(self, dataset: Dataset, replace: bool = True) -> None:
        content = {**asdict(self.header), "complete": self.receipts is not None}
        if self.receipts is not None:
            totals = {name: value for name, value in asdict(total(self.receipts)).items() if name != "task"}
            content |= {"totals": totals, "parts": [asdict(part) for part in self.receipts]}
        notes.write(dataset, MANIFEST, content, replace)

    @classmethod
    def read(cls, dataset: Dataset) -> "Manifest":
        content = notes.read(dataset, MANIFEST)
        header = _header(content, dataset)
        if not content["complete"]:
            return cls(header)
        if [part["task"] for part in content["parts"]] != list(range(header.tasks)):
            raise Damaged(f"{dataset}/{MANIFEST} doesn't account for each task once")
        return cls(header, [Receipt(**part) for part in content["parts"]])


@dataclass(frozen=True)
class Plan:
    header: Header
    prefixes: Rows
    """The prefixes of all tasks, in order of task."""
    bounds: NDArray[np.int64]
    """Task t has `prefixes[bounds[t]:bounds[t + 1]]`."""

    def of(self, task: int) -> Rows:
        return self.prefixes[self.bounds[task] : self.bounds[task + 1]]

    def identified(self) -> "Plan":
        """This plan, with its hash filled in."""
        header = self.header
        asked = [header.puzzle, header.mode, header.method, header.depth]
        identity = hashlib.sha256(notes.checksum([*asked, header.tree] if header.tree else asked).encode())
        identity.update(self.bounds.astype("<i8").tobytes())
        identity.update(self.prefixes.tobytes())
        return replace(self, header=replace(header, plan=identity.hexdigest()[:16]))

    def write(self, dataset: Dataset, replace: bool) -> None:
        tasks = np.repeat(np.arange(self.header.tasks, dtype=np.int32), np.diff(self.bounds))
        schema = pa.schema([("task", pa.int32()), ("prefix", pa.list_(pa.uint8()))])
        batches = (
            pa.record_batch([tasks[at : at + 65536], as_lists(self.prefixes[at : at + 65536])], schema=schema)
            for at in range(0, len(tasks), 65536)
        )
        with dataset.publishing(PLAN, replace=replace) as upload:
            sealed.write(upload, schema, batches, lambda: asdict(self.header))

    @classmethod
    @looking_again
    def read(cls, dataset: Dataset) -> "Plan":
        with sealed.opened(dataset, PLAN) as (parquet, note, _):
            if "prefixes" not in note:
                raise Damaged(f"{dataset}/{PLAN} is not a plan")
            header, tasks, labels = _header(note, dataset), [np.empty(0, np.int32)], [np.empty(0, np.uint8)]
            for batch in parquet.iter_batches(use_threads=False):
                tasks.append(batch["task"].to_numpy())
                labels.append(batch["prefix"].flatten().to_numpy())
        prefixes = np.hstack(labels)
        bounds = np.searchsorted(np.hstack(tasks), np.arange(header.tasks + 1))
        return cls(header, prefixes.reshape(header.prefixes, len(prefixes) // max(1, header.prefixes)), bounds)


def as_lists(prefixes: Rows) -> pa.ListArray:
    return pa.ListArray.from_arrays(np.arange(len(prefixes) + 1, dtype=np.int32) * prefixes.shape[1], prefixes.ravel())


def _header(content: dict[str, Any], dataset: Dataset) -> Header:
    if content["format"] > FORMAT:
        raise ResultError(f"{dataset} has format {content['format']}, and this everyway reads {FORMAT}; upgrade it.")
    return Header(**{name: content[name] for name in Header.__dataclass_fields__ if name in content})
