"""What a figure rests on: counts from elsewhere, where its parts come from, and the audits that were made of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal, NamedTuple

from everyway.core.text.words import counted, days

Verdict = Literal["matches", "differs", "no known value", "incomplete"]
Basis = Literal["publication", "second method", "earlier run", "nothing"]


class Known(NamedTuple):
    """A published count, only ever compared with a computed one."""

    value: int
    source: str

    @property
    def basis(self) -> Basis:
        return "publication"


class BySecondMethod(Known):
    """Not published, but found in a way that shares nothing with the search."""

    basis = "second method"


class ByEarlierRun(Known):
    """What the same search gave before. Agreeing with it shows only that a run can be repeated."""

    basis = "earlier run"


class CountedOnce(ByEarlierRun):
    """What a single run gave. That run is not confirmed by agreeing with itself, but a later one must agree too."""


class Unsourced(Known):
    """A bare number that a puzzle's author gave. A count must agree with it, but gains nothing by that."""

    basis = "nothing"


STANDINGS = {
    "publication": "matches a publication",
    "second method": "matches a second method",
    "earlier run": "matches an earlier run of ours",
    "counted once": "counted once",
    "no source": "matches a value that has no source",
    "nothing": "nothing to compare with",
    "differs": "differs",
}
"""How far a figure can be trusted, best first, with the words for it."""


class Standing(NamedTuple):
    """One figure of a complete dataset, and what it rests on. The terminal, the JSON and the pages all print this."""

    value: int
    standing: str
    """One of STANDINGS."""
    source: str = ""
    """Where the known value comes from that it was compared with."""

    @classmethod
    def of(cls, value: int, known: Known | None) -> "Standing":
        if known is None:
            return cls(value, "nothing")
        if value != known.value:
            return cls(value, "differs", known.source)
        special: dict[type, str] = {CountedOnce: "counted once", Unsourced: "no source"}
        return cls(value, special.get(type(known), known.basis), known.source)

    @property
    def style(self) -> str:
        """The CSS class that shows this standing on a web page."""
        return self.standing.replace(" ", "-")

    def __str__(self) -> str:
        return STANDINGS[self.standing]


@dataclass(frozen=True)
class Provenance:
    """Where a dataset's parts come from, as they say themselves."""

    tasks: int
    unknown: int
    """How many of the tasks' parts are too old to say."""
    builds: Sequence[str]
    processors: Sequence[str]
    machines: Sequence[str]
    first_ended: str | None
    last_ended: str | None

    def __str__(self) -> str:
        unknown = "build, processor and date are unknown, since the parts were written before those were recorded"
        if not (self.first_ended and self.last_ended):
            return f"{counted(self.tasks, 'task')}, whose {unknown}"
        when = days(date.fromisoformat(self.first_ended[:10]), date.fromisoformat(self.last_ended[:10]))
        known = f"by {counted(len(self.builds), 'build')} on {counted(len(self.processors), 'processor')}, {when}"
        if self.unknown:
            return f"{counted(self.tasks, 'task')}: {self.tasks - self.unknown:,} {known}; the others' {unknown}"
        return f"{counted(self.tasks, 'task')}, {known}"


@dataclass(frozen=True)
class Audit:
    """What one run of `verify` did and found."""

    parts: str
    """The fingerprint of the files that it judged."""
    checks: Sequence[str]
    """The checks that it made, whatever they found."""
    recomputed: Sequence[int]
    method: Literal["same", "second"]
    """Whether those tasks were redone by the dataset's own search, or with `--second-method`."""
    outcome: Literal["passed", "failed", "not finished"]
    """It failed if it found a result wrong, and is not finished if files or code were lacking."""
    problems: Sequence[str]
    build: str
    processor: str
    machine: str
    ended: str

    def __str__(self) -> str:
        day = date.fromisoformat(self.ended[:10])
        tasks = ", ".join(map(str, self.recomputed[:12])) + (" and others" if len(self.recomputed) > 12 else "")
        redone = f"redid {counted(len(self.recomputed), 'task')} ({tasks}) by the {self.method} method"
        did = f"checked {', '.join(self.checks) or 'nothing'}; {redone if self.recomputed else 'redid no task'}"
        found = "".join(f" It found that {problem}." for problem in self.problems[:3])
        return f"{self.outcome.capitalize()}, on {days(day, day)}: build {self.build} {did}.{found}"
