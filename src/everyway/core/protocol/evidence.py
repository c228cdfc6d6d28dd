"""What a figure rests on: counts from elsewhere, where its parts come from, and the audits that were made of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal, NamedTuple

from everyway.core.text.words import counted, days

STANDINGS = {
    "publication": "matches a publication",
    "second method": "matches a second method",
    "earlier run": "matches an earlier run of ours",
    "no source": "matches a value that has no source",
    "nothing": "nothing to compare with",
    "differs": "differs",
}
"""How far a figure can be trusted, best first, with the words for it."""
_WEAKEST = {
    "publication": "published figures",
    "second method": "figures of two methods",
    "earlier run": "figures of two runs",
    "no source": "an unsourced figure",
    "nothing": "an unconfirmed figure",
    "differs": "a figure that differs",
}
"""The words for some figures, by the standing of the weakest."""


class Known(NamedTuple):
    """A count from elsewhere, only ever compared with a computed one."""

    value: int
    source: str
    standing: str = "publication"
    """What a figure gains by agreeing with it: one of STANDINGS."""


class Standing(NamedTuple):
    """One figure of a complete dataset, and what it rests on. The terminal, the JSON and the pages all print this."""

    value: int
    standing: str = "nothing"
    source: str = ""
    """Where the value comes from that it was compared with."""
    worked_out_from: Sequence[str] = ()
    """The figures whose weakest standing it has, if it has no better evidence of its own."""

    @property
    def weakness(self) -> int:
        return list(STANDINGS).index(self.standing)

    def __str__(self) -> str:
        return f"worked out from {_WEAKEST[self.standing]}" if self.worked_out_from else STANDINGS[self.standing]


def standings(
    figures: Mapping[str, int], evidence: Sequence[Mapping[str, Known]], worked_out: Mapping[str, Sequence[str]]
) -> dict[str, Standing]:
    """Each figure rests on the best of its own evidence, or else on the weakest figure that it is worked out from."""

    def standing(figure: str) -> Standing:
        value, knowns = figures[figure], [some[figure] for some in evidence if figure in some]
        if other := next((known for known in knowns if known.value != value), None):
            return Standing(value, "differs", other.source)
        grounds = [Standing(value, known.standing, known.source) for known in knowns]
        if ingredients := worked_out.get(figure):
            weakest = max(map(standing, ingredients), key=lambda one: one.weakness)
            grounds.append(Standing(value, weakest.standing, "", tuple(ingredients)))
        return min(grounds, key=lambda one: one.weakness, default=Standing(value))

    return {figure: standing(figure) for figure in figures}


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
    outcome: Literal["passed", "failed", "not finished"]
    """It failed if it found a result wrong, and is not finished if files or code were lacking."""
    problems: Sequence[str]
    build: str
    processor: str
    machine: str
    ended: str
    wrong: Sequence[str] = ()
    """The marks of the results that it found wrong. It stands for as long as the dataset has one of them."""

    def __str__(self) -> str:
        day = date.fromisoformat(self.ended[:10])
        tasks = ", ".join(map(str, self.recomputed[:12])) + (" and others" if len(self.recomputed) > 12 else "")
        redone = f"redid {counted(len(self.recomputed), 'task')} ({tasks})"
        did = f"checked {', '.join(self.checks) or 'nothing'}; {redone if self.recomputed else 'redid no task'}"
        found = "".join(f" It found that {problem}." for problem in self.problems[:3])
        return f"{self.outcome.capitalize()}, on {days(day, day)}: build {self.build} {did}.{found}"
