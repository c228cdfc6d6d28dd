"""Which tasks of a dataset are done, and what is wrong with it. Running, merging, loading and auditing all ask here.

They differ only in how deeply they look:

| Depth | What is read | What that finds |
|---|---|---|
| names | The listing of the parts' folder | Parts that are missing, and stray files |
| footers | The end of each part too | Parts that are cut short, misplaced, or not those of the manifest |
| checksums | Every byte | Any other damage |
"""

from collections.abc import Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from everyway.core.text.progress import progress
from everyway.store import notes, parts
from everyway.store.folder import Damaged, looking_again
from everyway.store.layout import Dataset, Inventory
from everyway.store.manifest import Header, Manifest, Receipt
from everyway.store.parts import Part

Finding = Part | str
"""A sound part, or what is wrong with it."""


@looking_again
def inspect(dataset: Dataset, header: Header, task: int, listed: Receipt | None, checksum: bool = True) -> Finding:
    """One task's part. `listed` is its receipt in the manifest, if that is complete."""
    try:
        with parts.opened(dataset, header, task, listed, checksum) as (_, part):
            return part
    except Damaged as error:
        return str(error)


@dataclass(frozen=True)
class State:
    dataset: Dataset
    manifest: Manifest
    inventory: Inventory
    findings: Mapping[int, Finding] = field(default_factory=dict)
    """What was found in the parts that have been looked into, by task. The others are taken at their names."""

    @classmethod
    def by_names(cls, dataset: Dataset, manifest: Manifest | None = None) -> Self:
        manifest = manifest or Manifest.read(dataset)
        return cls(dataset, manifest, dataset.inventory(manifest.header.table, manifest.header.tasks))

    def by_footers(self, tasks: Collection[int] | None = None) -> Self:
        """The state after this process has read the footers of these parts, or of all that are unread."""
        return self._looked_into(self.unread if tasks is None else tasks, False)

    def by_checksums(self, tasks: Collection[int] | None = None) -> Self:
        return self._looked_into(self.unread if tasks is None else tasks, True)

    def _looked_into(self, tasks: Collection[int], checksums: bool) -> Self:
        def look(task: int) -> Finding:
            return inspect(self.dataset, self.header, task, self.listed(task), checksums)

        found: dict[int, Finding] = {}
        with ThreadPoolExecutor(8) as pool, progress(f"reading {self.dataset.name}", len(tasks)) as update:
            for task, finding in zip(tasks, pool.map(look, tasks), strict=True):
                found[task] = finding
                update(len(found))
        return self.knowing(found)

    def knowing(self, findings: Mapping[int, Finding]) -> Self:
        """The state with what has been found elsewhere, such as on workers.

        A part that was just written counts as there.
        """
        written = {task: part.size for task, part in findings.items() if isinstance(part, Part)}
        inventory = self.inventory._replace(sizes={**self.inventory.sizes, **written})
        return replace(self, inventory=inventory, findings={**self.findings, **findings})

    def listed_again(self, written: Iterable[int] = ()) -> Self:
        """The state with the parts that are there now. Those known to be `written` are waited for, as NFS may need."""
        inventory = self.dataset.inventory(self.header.table, self.header.tasks, written)
        findings = {task: finding for task, finding in self.findings.items() if task in inventory.sizes}
        return replace(self, inventory=inventory, findings=findings)

    @property
    def header(self) -> Header:
        return self.manifest.header

    def listed(self, task: int) -> Receipt | None:
        return self.manifest.receipts[task] if self.manifest.receipts else None

    @cached_property
    def parts(self) -> dict[int, Part]:
        """The parts that were looked into, and are sound."""
        return {task: part for task, part in sorted(self.findings.items()) if isinstance(part, Part)}

    @cached_property
    def damage(self) -> dict[int, str]:
        return {task: fault for task, fault in sorted(self.findings.items()) if isinstance(fault, str)}

    @cached_property
    def done(self) -> set[int]:
        return self.inventory.sizes.keys() - self.damage.keys()

    @property
    def unread(self) -> list[int]:
        return sorted(self.inventory.sizes.keys() - self.findings.keys())

    @cached_property
    def problems(self) -> list[str]:
        """What is wrong with its files. That tasks are left to do is not."""
        promised = range(len(self.manifest.receipts or []))
        lost = [task for task in promised if task not in self.inventory.sizes]
        missing = [f"{self.dataset}/{self.header.part(task)} is missing" for task in lost]
        return [*missing, *self.damage.values(), *self.inventory.strays]

    @property
    def complete(self) -> bool:
        return self.manifest.receipts is not None and not self.problems

    @property
    def shortfall(self) -> str:
        """A sentence that says how far an unfinished dataset has come."""
        done, tasks = len(self.done), self.header.tasks
        unjoined = ", but no run has yet found that they may be added up" if done == tasks else ""
        return f"{self.dataset} is incomplete: {done:,} of {tasks:,} tasks are done{unjoined}"

    @property
    def fingerprint(self) -> str:
        """A hash of the very files that were looked into and are sound. A part that is computed again changes it."""
        return notes.checksum([self.header.plan, [part.seal for part in self.parts.values()]])[:16]
