"""One dataset of a job, from the look at what is stored to the storing of its plan."""

from contextlib import suppress
from functools import cached_property
from typing import Literal

from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.search import Search
from everyway.core.text.words import say
from everyway.runner import plan as planning
from everyway.runner.request import Request
from everyway.runner.stored_work import Obstacle, accepted, hold_to_its_tree, other_ways, way_of
from everyway.store.beginning import Beginning, Orphaned, sealed_parts, store_manifest
from everyway.store.folder import Taken
from everyway.store.layout import MANIFEST, Dataset
from everyway.store.manifest import Header, Manifest, Plan
from everyway.store.markers import Markers, sweep
from everyway.store.opened import Opened


class Pending:
    """A request, set against what the store already holds. Making one writes nothing.

    It goes on with what is stored, or raises `Obstacle`; unless it is `replacing` a plan that has no parts, or all.
    """

    def __init__(self, request: Request, dataset: Dataset, replacing: Literal["plan", "all"] | None = None) -> None:
        self.request, self.dataset = request, dataset
        self.opened: Opened | None = None
        self._beginning, self.replacing = Beginning(), replacing
        if replacing:
            self._own_files()  # It refuses a folder that holds something else.
        else:
            self._take_up()
        if self.left:
            self.search  # noqa: B018 (it refuses what the puzzle can't do)

    @cached_property
    def puzzle(self) -> Puzzle:
        """The request's puzzle, in the way that the dataset has or will have.

        One that the user has named keeps its way even if it is computed afresh, since the name may speak of that.
        """
        if self.opened:
            return self.opened.puzzle
        stored = None
        with suppress(Orphaned):
            stored = Beginning.read(self.dataset).header if self.replacing and self.request.wanted.name else None
        return way_of(self.request, stored)

    @cached_property
    def search(self) -> Search:
        if self.opened is None:
            return self.puzzle.search(self.request.mode)
        hold_to_its_tree(self.opened)
        return self.opened.search

    @cached_property
    def sizing(self) -> planning.Sizing:
        split, mode = self.request.split, self.request.mode
        if not (stored := self._beginning.header):
            return planning.size_up(self.search, mode, split.depth, split.tasks)
        sizing = planning.size_up(self.search, mode, None, stored.tasks)
        return sizing._replace(depth=stored.depth, tasks=stored.tasks, prefixes=stored.prefixes)

    @property
    def left(self) -> float:
        """The fraction of its tasks that have no part."""
        return 1 - len(self.opened.done) / self.opened.header.tasks if self.opened else 1

    @cached_property
    def plan(self) -> Plan:
        if self._beginning.plan:
            return self._beginning.plan
        if not (stored := self._beginning.header):
            header = planning.unsplit_header(self.puzzle, self.request.mode, self.search)
            return self._planned(header, self.sizing, self.request.split.tasks)
        for tasks in (stored.tasks, None):  # A lost plan that was uneven depends on whether --tasks was given.
            sizing = planning.size_up(self.search, stored.mode, None, tasks)
            if sizing.groups and (plan := self._planned(stored, sizing, tasks)).header.plan == stored.plan:
                return plan
        return planning.make_plan(stored, self.search, stored.depth, stored.tasks)

    def _planned(self, header: Header, sizing: planning.Sizing, tasks: int | None) -> Plan:
        if sizing.groups and not sizing.is_at_one_depth:
            return planning.make_uneven_plan(header, self.search, sizing.groups, tasks or sizing.tasks)
        return planning.make_plan(header, self.search, sizing.depth, tasks or sizing.tasks)

    def begin(self, markers: Markers) -> Opened:
        """Store the plan and the manifest, where they are lacking."""
        if not (self._beginning.plan and self._beginning.manifest):
            markers.place(self.dataset, queued=True)
        plan = self._beginning.plan or self._store_plan(markers)
        manifest = self._beginning.manifest or store_manifest(self.dataset, plan.header)
        opened = self.opened or Opened(self.dataset, manifest, self.puzzle)
        opened.plan, opened.manifest = plan, manifest
        return opened

    def _take_up(self) -> None:
        try:
            self._beginning = Beginning.read(self.dataset)
        except Orphaned as error:
            raise Obstacle(str(error), is_damage=True) from error
        if not (header := self._beginning.header):
            return
        self.opened = accepted(self.request, self.dataset, self._beginning.manifest or Manifest(header))
        if self.plan.header.plan != header.plan:
            raise Obstacle(f"{self.dataset}/{header.plan_file} is lost and can't be made again", is_damage=True)

    def _own_files(self) -> tuple[Header | None, list[str]]:
        """The header of what is to be replaced, and the parts that go with it."""
        dataset = self.dataset
        try:
            header = Beginning.read(dataset).header
        except Orphaned:
            return None, sealed_parts(dataset)
        if header:
            other_ways(self.request, dataset, header, self.puzzle)
        if header and self.replacing == "all":
            return header, list(map(header.part, dataset.inventory(header.table, header.tasks).sizes))
        return header, []

    def _store_plan(self, markers: Markers) -> Plan:
        dataset, plan = self.dataset, self.plan
        old, old_parts = self._own_files() if self.replacing else (None, [])
        if is_lost := self.opened is not None:
            say(f"{dataset}/{plan.header.plan_file} is missing or damaged; writing it again.")
        if clears := bool(old or old_parts) and not self._is_planned_so(plan.header):
            dataset.bar(plan.header.table)
            for file in (*old_parts, MANIFEST):  # In this order, no part is ever there without its manifest.
                dataset.remove(file)
            sweep(dataset, by=markers)
        try:
            plan.write(dataset, replace=is_lost or clears)
        except Taken:  # Another driver was first.
            plan = Plan.read(dataset.patient(), plan.header.plan_file)
            self.opened = accepted(self.request, dataset, Manifest(plan.header))
        if old and old.plan_file != plan.header.plan_file:
            dataset.remove(old.plan_file)
        return plan

    def _is_planned_so(self, header: Header) -> bool:
        """Several drivers may replace one plan at once, and the first may be at work already."""
        return (
            self.replacing == "plan"
            and (plan := Beginning.read(self.dataset).plan) is not None
            and plan.header == header
        )
