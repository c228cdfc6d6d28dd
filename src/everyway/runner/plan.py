"""Split a search at one depth, or at several if it is uneven, and pack the prefixes into tasks of similar cost.

The plan depends on the puzzle and the options alone, never on the workers present, so that a cluster that
grows later is not starved.
"""

import heapq
import json
import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from everyway.cluster.identity import IDENTITY
from everyway.core.errors import InputError
from everyway.core.protocol.puzzle import Puzzle, code_of, known_values
from everyway.core.protocol.search import Mode, Output, Search
from everyway.core.protocol.tree import ROOT, Rows, estimate_size, fingerprint, paths
from everyway.runner.request import MOST_TASKS
from everyway.runner.uneven import Group, can_be_refined, refined
from everyway.store import widths
from everyway.store.layout import FORMAT
from everyway.store.manifest import Header, Plan

MOST_PREFIXES = 2_000_000
MOST_LABELS = 64_000_000
"""Prefixes times their length, which is the plan's size in the driver's memory."""
MOST_SPLIT_NODES = 300_000_000
"""The part of the tree above the prefixes, which the driver walks alone."""


class Sizing(NamedTuple):
    seconds: float
    output: Output
    depth: int
    tasks: int
    prefixes: int
    groups: list[Group] | None = None
    """Prefixes of several lengths, if the tree is uneven."""
    is_at_one_depth: bool = True


def size_up(search: Search, mode: Mode, depth: int | None, tasks: int | None) -> Sizing:
    """Size up the whole tree and choose the split. One at a single depth is not made yet."""
    even = one_depth(search, mode, depth, tasks)
    if not can_be_refined(search):
        return even
    usual = even if depth is None else one_depth(search, mode, None, tasks)
    if not (groups := refined(search, usual.depth, lambda job: tasks or _default_tasks(job))):
        return even
    seconds = float(sum(group.seconds(search).sum() for group in groups))
    output, tasks = _output(search, mode, sum(group.leaves.sum() for group in groups)), tasks or _default_tasks(seconds)
    if depth is not None:
        return Sizing(seconds, output, depth, max(1, min(tasks, even.prefixes)), even.prefixes, groups)
    prefixes = sum(len(group.prefixes) for group in groups)
    return Sizing(seconds, output, groups[-1].prefixes.shape[1], min(tasks, prefixes), prefixes, groups, False)


def _output(search: Search, mode: Mode, leaves: float) -> Output:
    output = search.output(float(leaves))
    return Output(output.solutions, 0, 0) if mode == "count" else output


def one_depth(search: Search, mode: Mode, depth: int | None, tasks: int | None) -> Sizing:
    widths = estimate_size(search, ROOT, search.beam).widths
    costs, leaves = search.estimate(ROOT)
    seconds = float(costs.sum())
    tasks = tasks or _default_tasks(seconds)
    labels = widths * np.arange(len(widths))
    allowed = (widths <= MOST_PREFIXES) & (labels <= MOST_LABELS) & (np.cumsum(widths) <= MOST_SPLIT_NODES)
    if depth is None:
        # An estimate this far below the limits leaves room for its own error.
        widest = np.where(np.logical_and.accumulate(allowed & (widths <= MOST_PREFIXES / 2)), widths, 0)
        depth = int(np.argmax(np.minimum(widest, tasks * search.spread)))
    elif not allowed[min(depth, search.height)]:
        raise _too_deep(depth, widths[min(depth, search.height)], f"Try --depth {np.argmin(allowed) - 1} or less.")
    prefixes = round(widths[min(depth, search.height)])
    return Sizing(seconds, _output(search, mode, leaves), depth, max(1, min(tasks, prefixes)), prefixes)


def _default_tasks(seconds: float) -> int:
    """A small job gets enough tasks to keep a laptop's cores busy, and a larger one gets tasks of 5 s.

    Past 4,096 of those, tasks grow up to 2 minutes each, to keep the files few.
    """
    tasks = max(min(seconds / 0.25, 32), min(seconds / 5, 4096), seconds / 120)
    return math.ceil(min(max(tasks, 4), MOST_TASKS))


def _too_deep(depth: int, prefixes: float, advice: str) -> InputError:
    return InputError(
        f"--depth {depth} is too deep for this search, which has about {prefixes:.2g} prefixes there. The limits are "
        f"{MOST_PREFIXES:,} prefixes, {MOST_LABELS:,} labels in all, and {MOST_SPLIT_NODES:,} nodes above them. "
        f"{advice}"
    )


def split(search: Search, depth: int) -> Rows:
    """Every prefix at a depth, in the tree's order. Past the leaves, the leaves."""
    found, size, visited = [], 0, 0
    for prefixes, nodes in paths(search, ROOT, min(depth, search.height)):
        found.append(prefixes)
        size, visited = size + len(prefixes), visited + nodes
        if size > MOST_PREFIXES or size * prefixes.shape[1] > MOST_LABELS or visited > 2 * MOST_SPLIT_NODES:
            raise _too_deep(depth, size, "Try a smaller one.")
    return np.ascontiguousarray(np.vstack(found))


def _costs(search: Search, prefixes: Rows) -> NDArray[np.float64]:
    """Each prefix's estimated seconds; all alike, if estimating would hold up the start by ten seconds."""
    if 4 * search.node_seconds * len(prefixes) * (search.height - prefixes.shape[1]) > 10:
        return np.ones(len(prefixes))
    return np.hstack(
        [np.empty(0), *(search.estimate(prefixes[at : at + 4096])[0] for at in range(0, len(prefixes), 4096))]
    )


def _pack(costs: NDArray[np.float64], tasks: int) -> NDArray[np.intp]:
    """Each prefix's task: the dearest prefix goes to the emptiest task. Task 0 is the longest, and runs first."""
    loads = [(0.0, 0, task) for task in range(tasks)]
    chosen = np.empty(len(costs), np.intp)
    for prefix in np.argsort(-costs, kind="stable"):
        load, size, task = loads[0]
        chosen[prefix] = task
        heapq.heapreplace(loads, (load + costs.item(prefix), size + 1, task))
    longest_first = [task for _, _, task in sorted(loads, reverse=True)]
    return np.argsort(longest_first)[chosen]


def describe(puzzle: Puzzle) -> dict[str, Any]:
    """The puzzle as a manifest holds it."""
    return {"kind": puzzle.kind, "options": json.loads(json.dumps(puzzle.options))}


def unsplit_header(puzzle: Puzzle, mode: Mode, search: Search) -> Header:
    first = next(cls for cls in type(puzzle).__mro__ if {"kind", "search"} & vars(cls).keys())
    subclass = None if "kind" in vars(first) else first.__name__  # Such a class is stored under its parent's kind.
    return Header(
        format=FORMAT,
        puzzle=describe(puzzle),
        mode=mode,
        settings=search.settings,
        table="subtotals" if mode == "count" else puzzle.table,
        columns=list(puzzle.columns),
        widened=[] if mode == "count" else widths.byte_columns(puzzle.schema),
        depth=0,
        tasks=1,
        prefixes=1,
        plan="",
        known=known_values(puzzle),
        way_options=dict(puzzle.way_options),
        versions=IDENTITY | code_of(puzzle),
        tree={"revision": search.revision, "fingerprint": fingerprint(search), "subclass": subclass},
    )


def make_plan(header: Header, search: Search, depth: int, tasks: int) -> Plan:
    prefixes = split(search, depth)
    return _packed(replace(header, depth=depth), [prefixes], _costs(search, prefixes), tasks)


def make_uneven_plan(header: Header, search: Search, groups: list[Group], tasks: int) -> Plan:
    costs = np.hstack([group.seconds(search) for group in groups])
    return _packed(replace(header, depth=groups[-1].prefixes.shape[1]), [one.prefixes for one in groups], costs, tasks)


def _packed(header: Header, groups: list[Rows], costs: NDArray[np.float64], tasks: int) -> Plan:
    tasks, longest = max(1, min(tasks, len(costs))), groups[-1].shape[1]
    prefixes = np.vstack([np.pad(group, ((0, 0), (0, longest - group.shape[1]))) for group in groups])
    lengths = np.repeat([group.shape[1] for group in groups], list(map(len, groups))).astype(np.int32)
    chosen = _pack(costs, tasks)
    order = np.argsort(chosen, kind="stable")
    bounds = np.searchsorted(chosen[order], np.arange(tasks + 1))
    header = replace(header, tasks=tasks, prefixes=len(costs))
    return Plan(header, prefixes[order], lengths[order], bounds).identified()


def covers(plan: Plan, search: Search) -> bool:
    """Whether the tasks have each leaf of the tree under just one prefix.

    At each length, the children of what was split must be the plan's prefixes, and what is split further.
    """
    if plan.bounds[0] != 0 or plan.bounds[-1] != len(plan.prefixes):
        return False
    shortest = int(plan.lengths.min()) if plan.is_uneven else plan.header.depth
    in_tree = split(search, shortest)
    for length in range(in_tree.shape[1], max(in_tree.shape[1], plan.prefixes.shape[1]) + 1):
        further = np.unique(plan.prefixes[plan.lengths > length, :length], axis=0)
        if _sorted(in_tree) != _sorted(np.vstack([plan.prefixes[plan.lengths == length, :length], further])):
            return False
        if not len(further) or length == search.height:
            return not len(further) and bool((plan.lengths >= min(shortest, search.height)).all())
        in_tree = np.vstack([rows for rows, _ in paths(search, further, length + 1)])
    return False


def _sorted(prefixes: Rows) -> tuple[int, bytes]:
    return len(prefixes), prefixes[np.lexsort(prefixes.T)].tobytes() if prefixes.size else b""
