"""A dataset's summary, from its state."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from everyway.core.errors import InputError, ResultError
from everyway.core.protocol.classes import SURPLUS, imbalance
from everyway.core.protocol.evidence import ByEarlierRun, CountedOnce, Known
from everyway.core.protocol.puzzle import Puzzle, known_values
from everyway.core.protocol.search import Tally
from everyway.core.protocol.summary import Summary
from everyway.core.text.progress import time_left
from everyway.store import markers, shards
from everyway.store.builds import provenance
from everyway.store.layout import Dataset
from everyway.store.manifest import Header, total
from everyway.store.state import State
from everyway.store.stored_puzzle import puzzle_of


def summarise(
    state: State, puzzle: Puzzle, tally: Mapping[Any, int] | None = None, faults: Sequence[str] = ()
) -> Summary:
    """The figures come from `tally`, or else from the manifest. `faults` in the rows count as damage."""
    dataset, header, whole = state.dataset, state.header, state.complete and not faults
    receipts = state.manifest.receipts or [] if whole else [part.receipt for part in state.parts.values()]
    totals, ends = total(receipts), _ends(state)
    so_far = Summary(
        dataset.name,
        depth=header.depth,
        tasks=header.tasks,
        tasks_reused=len(state.done),
        nodes=totals.nodes,
        seconds=totals.seconds,
        path=str(dataset),
        details=puzzle.labels,
        puzzle=header.puzzle["kind"],
        mode=header.mode,
        tasks_done=len(state.done),
        solutions_so_far=totals.counts.get("solutions", 0) if puzzle.subtotal_field.name == "solutions" else None,
        disk_bytes=sum(state.inventory.sizes.values()),
        known=_known(header, puzzle),
        notes=state.inventory.litter,
        tasks_read=len(receipts),
        provenance=provenance(state),
        idle_seconds=max(0, round(time.time() - ends[-1])) if ends and not state.unread else None,
    )
    if whole:
        return _with_figures(replace(so_far, rows=totals.rows, digest=totals.digest), puzzle, tally or totals.counts)
    problems = [*state.problems, *faults]
    stopped = replace(
        so_far,
        state="damaged" if problems else "stopped",
        problems=problems or [state.shortfall],
        notes=[*problems[:10], *so_far.notes],
        missing_shards=shards.missing(dataset, header, state.done),
    )
    return _with_drivers(stopped, markers.drivers(dataset), ends)


def _ends(state: State) -> list[float]:
    return sorted(datetime.fromisoformat(one.origin.ended).timestamp() for one in state.parts.values() if one.origin)


def _known(header: Header, puzzle: Puzzle) -> dict[str, Known]:
    """A dataset whose plan already knew a value can't be the one run that gave it, and so is a second count."""
    return {
        figure: ByEarlierRun(*known) if isinstance(known, CountedOnce) and figure in header.known else known
        for figure, known in known_values(puzzle).items()
    }


def _with_figures(summary: Summary, puzzle: Puzzle, tally: Mapping[Any, int]) -> Summary:
    figures = puzzle.figures(Tally({key: value for key, value in tally.items() if key != SURPLUS}))
    others = {name: value for name, value in figures.items() if name not in ("solutions", "classes")}
    whole = replace(
        summary,
        solutions=figures.get("solutions"),
        solutions_so_far=figures.get("solutions", 0),
        classes=figures.get("classes"),
        verdict="matches" if summary.known.keys() & figures.keys() else "no known value",
        details={**puzzle.labels, **others},
        state="complete",
        figures=figures,
    )
    differences = [
        f"{name} is {figures[name]:,}, but the known value is {value:,} ({source})"
        for name, (value, source) in whole.compared.items()
        if figures[name] != value
    ]
    return whole.at_odds(differences + imbalance(tally) + puzzle.faults(figures))


def _with_drivers(summary: Summary, drivers: Sequence[markers.Driver], ends: Sequence[float]) -> Summary:
    if not drivers:
        return summary
    names = dict.fromkeys(f"{summary.name} is driven by {driver.name}" for driver in drivers)
    running = replace(summary, state="running", notes=[*summary.notes, *names])
    if not (active := [driver.activity for driver in drivers if not driver.activity.queued]):
        return replace(running, queued=True)
    if working := [one for one in active if one.workers]:
        workers, left = sum(one.workers or 0 for one in working), (summary.tasks or 0) - summary.tasks_done
        seconds = time_left(ends, min(one.since for one in working), workers, left)
        return replace(running, workers=workers, clock_seconds_left=seconds and round(seconds))
    if all(one.workers == 0 for one in active):
        return replace(running, waiting_since=max(one.since for one in active))
    return replace(running, workers=None)


def unreadable(dataset: Dataset, error: Exception) -> Summary:
    return Summary(dataset.name, path=str(dataset), state="damaged", problems=[str(error)])


def status(dataset: Dataset) -> Summary:
    """How far it has come, by its parts' footers."""
    try:
        state = State.by_names(dataset)
        return summarise(state.by_footers(), puzzle_of(state.header))
    except (ResultError, InputError) as error:
        return unreadable(dataset, error)
