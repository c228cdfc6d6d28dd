"""Even portions of a plan, for machines that can't reach each other."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from everyway.core.errors import InputError
from everyway.core.text.words import ranges
from everyway.store.folder import STAGING
from everyway.store.layout import Dataset
from everyway.store.manifest import Header

MOST_SHARDS = 100_000


class Shard(NamedTuple):
    number: int = 1
    of: int = 1

    @classmethod
    def parse(cls, given: str | tuple[int, int] | None) -> "Shard":
        if given is None:
            return cls()
        found = re.fullmatch(r"[\s(\[]*([0-9]{1,9})\s*(?:/|,|of|-of-)\s*([0-9]{1,9})[\s)\]]*", str(given).lower())
        if not found or not 1 <= int(found[1]) <= int(found[2]) <= MOST_SHARDS:
            raise InputError(
                f"--shard takes K/N, such as 3/8, with K from 1 to N and N up to {MOST_SHARDS:,}; not {given!r}."
            )
        return cls(int(found[1]), int(found[2]))

    def __str__(self) -> str:
        return f"{self.number}/{self.of}"

    def tasks(self, header: Header) -> list[int]:
        return [task for task in range(header.tasks) if _owner(header, task, self.of) == self.number]

    def record(self, dataset: Dataset) -> None:
        """Leave word of how the work was divided, so that the shards that are missing can be named."""
        if self.of > 1:
            dataset.touch(f"{STAGING}/shard-{self.number}-of-{self.of}")


def _owner(header: Header, task: int, shards: int) -> int:
    """The number of the shard that does a task. Tasks stand longest first, and are dealt out back and forth.

    Each plan begins at another shard, so that a job of many small datasets is shared evenly too.
    """
    backwards, seat = divmod(task % (2 * shards), shards)
    return ((shards - 1 - seat if backwards else seat) + int(header.plan, 16)) % shards + 1


def recorded(dataset: Dataset) -> list[Shard]:
    names = (re.fullmatch("shard-([1-9][0-9]*)-of-([1-9][0-9]*)", name) for name in dataset.entries(STAGING))
    return [Shard(int(name[1]), int(name[2])) for name in names if name]


def missing(dataset: Dataset, header: Header, done: Collection[int]) -> list[str]:
    """The shards that have tasks left, by each division that was used."""
    left = [task for task in range(header.tasks) if task not in done]
    divisions = sorted({shard.of for shard in recorded(dataset)})
    return [f"{number}/{of}" for of in divisions for number in sorted({_owner(header, task, of) for task in left})]


def in_ranges(shards: Iterable[str]) -> str:
    """As in `1, 4 to 9 of 12`."""
    parsed = sorted(set(map(Shard.parse, shards)))
    divisions = {of: [one.number for one in parsed if one.of == of] for of in sorted({one.of for one in parsed})}
    return "; ".join(f"{ranges(numbers)} of {of}" for of, numbers in divisions.items())
