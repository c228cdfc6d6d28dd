"""How evenly 64 tasks share a tree, and how well a dry run foresees an uneven one."""

import time
from collections.abc import Iterator

from benchmarks import more_searches as more
from benchmarks.compiled import SIX
from benchmarks.measure import Bench, Line, cpu
from everyway import CompiledPuzzle, run
from everyway.runner import task
from everyway.runner.plan import make_plan, one_depth
from everyway.runner.request import Request, Split, Wanted
from everyway.store.manifest import Plan
from everyway.store.opened import Opened

TASKS = 64


def _planned(bench: Bench, puzzle: CompiledPuzzle) -> tuple[Opened, Plan, float]:
    """The dataset, the plan that one depth would have given, and the time of planning."""
    search = puzzle.search("count")
    search.advance(0, search.root())
    opened, seconds = cpu(lambda: bench.begun(Request(puzzle, Wanted(count=True), Split(tasks=TASKS))))
    return opened, make_plan(opened.header, search, one_depth(search, "count", None, TASKS).depth, TASKS), seconds


def _largest(nodes: list[int]) -> float:
    return max(nodes) / sum(nodes)


def uneven(bench: Bench) -> Iterator[Line]:
    for puzzle in (more.Semigroups(34), more.Semigroups(40), more.Sums(90), more.Ball(84)):
        opened, _, planning = _planned(bench, puzzle)
        began = time.monotonic()
        guess = run(puzzle, bench.fresh(), count=True, tasks=TASKS, dry_run=True)
        guessing = time.monotonic() - began
        receipts = [task.recompute(opened, number, opened.plan.of(number)) for number in range(TASKS)]
        seconds, solutions = sum(one.seconds for one in receipts), sum(one.counts["solutions"] for one in receipts)
        yield Line(
            f"{puzzle.name}, {solutions:,} solutions",
            f"the largest task has {_largest([one.nodes for one in receipts]):.1%} of the nodes; planning takes "
            f"{planning:.1f} s, and the tasks {seconds:.0f} s",
        )
        if guess.solutions is None or guess.core_hours is None:
            yield Line("… its dry run", "no figure")
            continue
        inside = "inside" if guess.core_hours_low < seconds / 3600 < guess.core_hours_high else "OUTSIDE"
        yield Line(
            "… its dry run",
            f"{guess.solutions / solutions:.2f} of the solutions, and {guess.core_hours * 3600 / seconds:.2f} of the "
            f"time, {inside} its range, in {guessing:.0f} s",
        )


def even(bench: Bench) -> Iterator[Line]:
    for puzzle in SIX:
        opened, usual, planning = _planned(bench, puzzle)
        ours, theirs = (
            _largest([task.recompute(opened, number, plan.of(number)).nodes for number in range(TASKS)])
            for plan in (opened.plan, usual)
        )
        yield Line(
            puzzle.name,
            f"the largest task has {ours:.1%}, and {theirs:.1%} at one depth; planning takes {planning:.2f} s",
        )
