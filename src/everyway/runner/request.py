"""What is asked for. These are the options of `run`, of the command and of a job file's tables."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Annotated

from everyway.core.errors import InputError
from everyway.core.protocol.options import Option
from everyway.core.protocol.puzzle import Puzzle, copies_for_a_run, needs_a_word
from everyway.core.protocol.search import Mode
from everyway.store.layout import Store
from everyway.store.shards import Shard

MOST_DEPTH = 1000
MOST_TASKS = 100_000


@dataclass(frozen=True)
class Wanted:
    name: Annotated[str | None, Option("The dataset's name.")] = None
    count: Annotated[bool, Option("Store subtotals, and no rows.")] = False
    classes: Annotated[bool, Option("Store one row of each class.")] = False

    def __post_init__(self) -> None:
        if self.count and self.classes:
            raise InputError("--count stores no rows and --classes stores some; choose one of them.")


@dataclass(frozen=True)
class Split:
    depth: Annotated[int | None, Option("Split the search tree at this depth.  [default: by estimate]")] = None
    tasks: Annotated[int | None, Option("Pack the prefixes into so many tasks.  [default: by estimate]")] = None

    def __post_init__(self) -> None:
        for option, value, least, most in (("depth", self.depth, 0, MOST_DEPTH), ("tasks", self.tasks, 1, MOST_TASKS)):
            if value is not None and (type(value) is not int or not least <= value <= most):
                raise InputError(f"--{option} must be a whole number from {least} to {most:,}, not {value!r}.")


@dataclass(frozen=True)
class Request:
    """One dataset of a job."""

    puzzle: Puzzle
    wanted: Wanted = Wanted()
    split: Split = Split()

    @property
    def mode(self) -> Mode:
        return "count" if self.wanted.count else "classes" if self.wanted.classes else "all"

    @property
    def name(self) -> str:
        if self.wanted.name is not None:
            return self.wanted.name
        return self.puzzle.name if self.mode == "all" else f"{self.puzzle.name}-{self.mode}"


@dataclass(frozen=True)
class Job:
    """Some datasets of one store."""

    requests: Sequence[Request]
    store: Store
    shard: Shard
    again: bool = False
    resume: bool = False
    """The user says that their own puzzle is what it was."""
    is_in_python: bool = False
    is_selective: bool = False
    """It is a job file's. Then `again` redoes only the datasets that would be refused, or that differ."""
    typed: Sequence[str] = ()
    """The words of the command, which are kept for `status` to resume with."""

    def __post_init__(self) -> None:
        if twice := [name for name, times in Counter(one.name for one in self.requests).items() if times > 1]:
            raise InputError(f"the job has two datasets named {twice[0]!r}; give one of them a name of its own.")
        if self.again and self.is_shard:
            raise InputError("--again doesn't go with --shard, since each shard would remove the others' parts.")
        if self.again and self.resume and not self.is_selective:
            raise InputError("--again computes afresh, and --resume keeps what is stored; choose one of them.")

    def with_copies(self) -> "Job":
        puzzles = copies_for_a_run([one.puzzle for one in self.requests])
        requests = [replace(one, puzzle=puzzle) for one, puzzle in zip(self.requests, puzzles, strict=True)]
        return replace(self, requests=requests)

    def spelt(self, option: str) -> str:
        return f"{option}=True" if self.is_in_python else f"--{option}"

    @property
    def needs_a_word(self) -> bool:
        """Whether it has a puzzle whose stored work is used only with `resume`."""
        return any(needs_a_word(one.puzzle) for one in self.requests)

    @property
    def is_shard(self) -> bool:
        return self.shard != Shard()

    @property
    def resumes(self) -> bool:
        return self.resume or self.is_shard

    @property
    def afresh(self) -> str:
        """What this very caller must do to have a dataset computed afresh."""
        if self.is_shard:
            return "move each such dataset's folder away and run every shard again"
        instead = " in place of --resume" if self.resume and not self.is_selective else ""
        return f"give --again{instead}{' (in Python, again=True)' if self.is_in_python else ''}"

    @property
    def resuming(self) -> str:
        """What they must do to go on with a run that was stopped."""
        what, is_unvouched = "call" if self.is_in_python else "command", self.needs_a_word and not self.resumes
        changes = [f"without {self.spelt('again')}"] if self.again and not self.is_selective else []
        changes += [f"with {self.spelt('resume')}"] if is_unvouched else []
        how = f", but {' and '.join(changes)}," if changes else ""
        return f"Finished parts are kept: run the same {what} again{how} to resume."


_UNITS = {"s(?:ec|econd)?s?": 1, "m|min(?:ute)?s?": 60, "h|hrs?|hours?": 3600, "d|days?": 86400}


def seconds_in(limit: str | float | timedelta | None) -> float:
    """A time limit. A bare number is seconds in Python; as text it is refused, since Slurm would read minutes."""
    if isinstance(limit, str):
        text = limit.strip().lower()
        if clock := re.fullmatch("(?:([0-9]+)-)?([0-9]+):([0-5][0-9]):([0-5][0-9])", text):
            text = "{}d {}h {}m {}s".format(*clock.groups("0"))
        seconds = 0.0
        for unit, length in _UNITS.items():
            if term := re.search(rf"(?<![0-9.])([0-9]*\.?[0-9]+) *(?:{unit})(?![a-z])", text):
                seconds, text = seconds + float(term[1]) * length, text.replace(term[0], " ", 1)
        seconds = 0 if text.strip() else seconds
    else:
        seconds = math.inf if limit is None else limit.total_seconds() if isinstance(limit, timedelta) else limit
    if not seconds > 0:
        raise InputError(f"--time-limit takes a time with its unit, such as 90m, 1h30m or 01:30:00; not {limit!r}.")
    return seconds
