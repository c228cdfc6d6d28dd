"""The one record of a dataset's outcome, from the store to the line of JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from everyway.core.protocol.evidence import Audit, Basis, Known, Provenance, Standing, Verdict


@dataclass(frozen=True)
class Summary:
    """A dataset, as `run` returns it and `--json` prints it. It has figures only if it is complete."""

    name: str
    solutions: int | None = None
    classes: int | None = None
    """It is None if the dataset is incomplete, or its classes were not computed."""
    rows: int | None = None
    digest: str | None = None
    """A fingerprint of the rows. It is None if the dataset is incomplete, or is a count."""
    depth: int | None = None
    tasks: int | None = None
    tasks_reused: int = 0
    nodes: int = 0
    seconds: float = 0
    """The time of all finished tasks together."""
    verdict: Verdict = "incomplete"
    path: str = ""
    details: Mapping[str, Any] = field(default_factory=dict)
    """What only this puzzle has: its labels, and its other figures."""
    state: Literal["complete", "running", "stopped", "damaged"] = "stopped"
    puzzle: str | None = None
    mode: str | None = None
    tasks_done: int = 0
    solutions_so_far: int | None = 0
    """What the finished tasks found. It is None for an unfinished count whose subtotals are not solutions."""
    disk_bytes: int | None = 0
    """The size of its parts. It is None if a dry run can't tell."""
    figures: Mapping[str, int] = field(default_factory=dict)
    """`solutions`, `classes` and the counts among the details."""
    known: Mapping[str, Known] = field(default_factory=dict)
    problems: Sequence[str] = ()
    notes: Sequence[str] = ()
    """Oddities that don't touch the result."""
    missing_shards: Sequence[str] = ()
    """The shards that have tasks left, such as `3/8`, if it was begun in shards."""
    tasks_read: int = 0
    """How many of the done tasks `solutions_so_far`, `nodes` and `seconds` cover. A run may not read others' parts."""
    provenance: Provenance | None = None
    """Where its parts come from. It is None unless every part was read."""
    audits: Mapping[str, Audit] = field(default_factory=dict)
    """The recorded audits of the present parts, by file. Only a report looks for them."""
    workers: int | None = 0
    """How many are working on it. None if its driver doesn't say."""
    idle_seconds: int | None = None
    """How long ago a task last ended."""
    queued: bool = False
    """Whether its driver is still busy with an earlier dataset. Its state is `running` all the same."""
    waiting_since: float | None = None
    """The Unix time since which its drivers have had no workers."""
    clock_seconds_left: float | None = None
    """The time left on the clock, at the recent pace of its workers."""

    @property
    def complete(self) -> bool:
        return self.state == "complete"

    @property
    def ok(self) -> bool:
        return self.complete and not self.problems

    @property
    def compared(self) -> dict[str, Known]:
        return {figure: known for figure, known in self.known.items() if figure in self.figures}

    @property
    def standings(self) -> dict[str, Standing]:
        """What each figure rests on."""
        return {figure: Standing.of(value, self.known.get(figure)) for figure, value in self.figures.items()}

    @property
    def basis(self) -> Basis:
        """That of the first figure that has a known value. It says nothing of the others."""
        return next((known.basis for known in self.compared.values()), "nothing")

    @property
    def seconds_left(self) -> float | None:
        """The work that is left, in seconds of one core at the pace so far."""
        if not self.tasks or not self.tasks_read:
            return None
        return round(self.seconds / self.tasks_read * (self.tasks - self.tasks_done), 1)

    def at_odds(self, problems: Sequence[str]) -> "Summary":
        """This summary with the verdict `differs`, if there are any `problems` that show its figures to be wrong."""
        return replace(self, verdict="differs", problems=[*self.problems, *problems]) if problems else self

    def as_dict(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if name not in ("details", "figures")}
        derived = {name: getattr(self, name) for name in ("complete", "ok", "basis", "seconds_left")}
        known = {figure: {**known._asdict(), "basis": known.basis} for figure, known in self.known.items()}
        evidence = {
            "known": known,
            "standings": {figure: standing._asdict() for figure, standing in self.standings.items()},
            "provenance": self.provenance and asdict(self.provenance),
            "audits": {file: asdict(audit) for file, audit in self.audits.items()},
        }
        return {**fields, **derived, **evidence, **self.details}
