"""Whether parts may be added up. A resume, the last shard and a merge all complete a dataset here.

Two builds may have the same tree and still count it differently, and no checksum would show that. So builds are held to
each other by redoing a task. That catches code that computes tasks differently, provided that the task is one of those.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial

from everyway.core.errors import ResultError
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.search import Search
from everyway.core.protocol.source import outside_code
from everyway.core.text.words import ranges
from everyway.runner.cluster import Cluster
from everyway.runner.dispatch import read_all
from everyway.runner.plan import versions
from everyway.runner.preflight import Needs
from everyway.runner.prepare import ELSEWHERE
from everyway.runner.task import Subject, recompute
from everyway.store.builds import PRESUMED, builds_of
from everyway.store.layout import PLAN, Dataset
from everyway.store.manifest import Manifest, Plan, Receipt
from everyway.store.origin import Build, build_of
from everyway.store.state import State
from everyway.store.stored_puzzle import confirmed_search

MOST_TRIED = 64
"""How many footers are read in search of a part that the planner wrote, before any other will do."""


class DatasetError(ResultError):
    """One dataset is not whole, for a reason that leaves the rest of the job worth doing."""


class Adder:
    """This process's code, as the judge of one dataset's parts."""

    def __init__(self, dataset: Dataset, plan: Plan, puzzle: Puzzle, cluster: Cluster, job_seconds: float = 0) -> None:
        self.subject, self.plan, self.cluster = Subject(dataset, plan.header, puzzle), plan, cluster
        self.job_seconds = job_seconds
        self.reproduced: set[Build] = set()

    @cached_property
    def search(self) -> Search:
        return confirmed_search(self.subject.puzzle, self.plan.header)

    @cached_property
    def versions(self) -> dict[str, str]:
        return versions(self.subject.puzzle, self.search)

    @property
    def build(self) -> Build:
        return build_of(self.versions)

    def needs(self, witness: str) -> Needs:
        return Needs(self.subject.dataset, witness, outside_code(self.subject.puzzle, self.search), self.search.memory)

    def before_run(self, state: State, adding: bool) -> None:
        """Other code than the planner's must reproduce a finished task, whatever its revision claims.

        If it adds nothing, a built-in puzzle is spared, since the tests hold those searches to their revisions.
        """
        planned = self.plan.header.versions
        if self.versions.get("puzzle") == planned.get("puzzle") and (self.build == build_of(planned) or not adding):
            return
        # The largest part is the likeliest to have solutions, and the first tasks to be the planner's.
        sizes, planner = state.inventory.sizes, (build_of(planned), build_of(planned) + PRESUMED)
        tried = dict.fromkeys([*sorted(sizes, key=sizes.__getitem__)[-1:], *sorted(sizes)[:MOST_TRIED]])
        theirs: list[int] = []
        for task in tried:
            state = state.by_checksums([task])
            builds = builds_of(state)
            theirs = [task for task, build in builds.items() if build in planner]
            if theirs and _telling(state, theirs).counts.get("solutions", 1):
                break
        if theirs := theirs or [task for task, build in builds_of(state).items() if build != self.build]:
            stored = _telling(state, theirs)
            if difference := self._difference(stored, builds_of(state)[stored.task]):
                raise DatasetError(
                    f"{state.dataset} was made by code that finds other results: {difference}. "
                    f"Use the code that began it, or {ELSEWHERE}."
                )

    def complete(self, state: State, completed_before: Sequence[list[Receipt] | None] = ()) -> State:
        """Write the manifest of a dataset whose parts are all there and have passed their checksums.

        If they come from several builds, a task of each is reproduced first, unless these very receipts were
        `completed_before` in another folder.
        """
        dataset, header = state.dataset, self.plan.header
        receipts = [state.parts[task].receipt for task in range(header.tasks)]
        if receipts == state.manifest.receipts:
            return state
        if receipts not in completed_before:
            self._hold_builds_together(state)
        if Plan.read(dataset).header.plan != header.plan:
            raise DatasetError(f"another run replaced {dataset}/{PLAN} meanwhile.")
        manifest = Manifest(header, receipts)
        manifest.write(dataset)
        return replace(state, manifest=manifest)

    def _hold_builds_together(self, state: State) -> None:
        tasks_of = defaultdict(list)
        for task, build in builds_of(state).items():
            tasks_of[build].append(task)
        if len(tasks_of) == 1:
            return
        refusal = f"{state.dataset} is not complete: its parts come from {len(tasks_of)} builds"
        for build, tasks in tasks_of.items():
            wrote = f"Build {build} wrote {'task' if len(tasks) == 1 else 'tasks'} {ranges(tasks)}"
            try:
                settled = build == self.build or build in self.reproduced
                difference = None if settled else self._difference(_telling(state, tasks), build)
            except ResultError as error:
                raise DatasetError(f"{refusal}, and this code can't compare them. {wrote}; {error}") from error
            if difference:
                raise DatasetError(
                    f"{refusal}, and this one ({self.build}) finds other results than one of them. {wrote}; "
                    f"{difference}. Delete the parts of whichever build is wrong, and compute them again with the "
                    "other."
                )

    def _difference(self, stored: Receipt, build: Build) -> str | None:
        """Redo a task, and say how that differs from its part, if it does."""
        call = partial(recompute, self.subject, stored.task, self.plan.of(stored.task))
        label = f"comparing this code with that of {self.subject.dataset.name}"
        seconds = max(1, self.job_seconds or stored.seconds)
        ((_, again),) = read_all(self.cluster, [0], lambda _: call, self.needs(PLAN), label, seconds)
        if again != stored:
            return f"{self.plan.header.part(stored.task)} says {stored}, and this code gives {again}"
        self.reproduced.add(build)
        return None


def _telling(state: State, tasks: Iterable[int]) -> Receipt:
    """The task that is likeliest to show a difference. One that found nothing agrees with nearly any code."""
    receipts = (state.parts[task].receipt for task in tasks)
    return max(receipts, key=lambda receipt: (receipt.counts.get("solutions", 0), receipt.rows, receipt.nodes))
