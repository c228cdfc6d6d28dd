"""A dataset's result, from the store to the line of JSON."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from everyway.core.protocol.evidence import Audit, Known, Provenance, Standing
from everyway.core.text.words import counted


@dataclass(frozen=True, repr=False)
class Summary:
    """A dataset, as `run` returns it and `--json` prints it. It has figures only if it is complete."""

    name: str
    path: str
    state: Literal["complete", "running", "stopped", "damaged"]
    verdict: Literal["matches", "differs", "no known value", "incomplete"] = "incomplete"
    problems: Sequence[str] = ()
    notes: Sequence[str] = ()
    """Oddities that don't touch the result."""

    puzzle: str | None = None
    mode: str | None = None
    table: str | None = None
    """The folder of its parts, within `path`."""
    labels: Mapping[str, Any] = field(default_factory=dict)
    standings: Mapping[str, Standing] = field(default_factory=dict)
    """Each figure, with what it rests on."""
    unsaid: Sequence[str] = ()
    """The figures that only programs get: without symmetries, the classes are just the solutions again."""
    known: Mapping[str, Known] = field(default_factory=dict)
    rows: int | None = None
    digest: str | None = None
    """A fingerprint of the rows. It is None if the dataset is incomplete, or is a count."""

    depth: int | None = None
    tasks: int | None = None
    tasks_done: int = 0
    tasks_reused: int = 0
    missing_shards: Sequence[str] = ()
    """The shards that have tasks left, such as `3/8`, if it was begun in shards."""
    solutions_so_far: int | None = 0
    """What the finished tasks found, as far as their parts were read. It is None if they count something else."""
    nodes: int = 0
    seconds: float = 0
    """The time of those tasks together."""
    disk_bytes: int = 0
    provenance: Provenance | None = None
    """Where its parts come from. It is None unless every part was read."""
    audits: Mapping[str, Audit] = field(default_factory=dict)
    """The recorded audits of the present parts, by file."""

    @property
    def figures(self) -> dict[str, int]:
        return {figure: standing.value for figure, standing in self.standings.items()}

    @property
    def solutions(self) -> int | None:
        return self.figures.get("solutions")

    @property
    def classes(self) -> int | None:
        """It is None if the dataset is incomplete, or its classes were not computed."""
        return self.figures.get("classes")

    @property
    def complete(self) -> bool:
        return self.state == "complete"

    @property
    def ok(self) -> bool:
        return self.complete and not self.problems

    @property
    def headline(self) -> str:
        if self.solutions is None:
            return f"a random sample of {counted(self.rows or 0, 'solution')}"
        return counted(self.solutions, "solution")

    def rests_on(self, *figures: str) -> str:
        """What these figures rest on, each by name unless all stand alike."""
        if self.verdict in ("differs", "incomplete"):
            return self.verdict
        if self.solutions is None:
            return "a sample, not a count"
        alike = defaultdict(list)
        for figure in (figure for figure in figures if figure in self.standings and figure not in self.unsaid):
            alike[str(self.standings[figure])].append(figure.replace("_", " "))
        if len(alike) == 1:
            return next(iter(alike))
        return "; ".join(f"{', '.join(named)}: {standing}" for standing, named in alike.items())

    def __repr__(self) -> str:
        if not self.complete:
            return f"{self.name} is not complete: {self.tasks_done:,} of {self.tasks or 0:,} tasks are done."
        text = f"{self.name}: {self.headline}"
        if self.classes is not None and "classes" not in self.unsaid:
            text += f" in {counted(self.classes, 'class', 'classes')}"
        text += "." if self.ok and self.solutions is None else f" ({self.rests_on('solutions', 'classes')})."
        if self.tasks_reused:
            text += f" {self.tasks_reused:,} of {self.tasks:,} tasks were done already."
        return text

    def at_odds(self, problems: Sequence[str]) -> "Summary":
        """This summary with the verdict `differs`, if there are any `problems` that show its figures to be wrong."""
        if not problems:
            return self
        return replace(self, verdict="differs", problems=list(dict.fromkeys([*self.problems, *problems])))

    def as_dict(self) -> dict[str, Any]:
        """The puzzle's labels and figures stand beside the fields, and can't hide one of those."""
        fields = {name: getattr(self, name) for name in ("name", "solutions", "classes", "complete", "ok")}
        fields |= {name: value for name, value in vars(self).items() if name not in ("labels", "unsaid")}
        fields |= {
            "known": {figure: known._asdict() for figure, known in self.known.items()},
            "standings": {figure: standing._asdict() for figure, standing in self.standings.items()},
            "provenance": self.provenance and asdict(self.provenance),
            "audits": {file: asdict(audit) for file, audit in self.audits.items()},
        }
        return fields | {name: value for name, value in {**self.labels, **self.figures}.items() if name not in fields}
