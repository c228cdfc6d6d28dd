"""From a search's batches to results that can be trusted: right classes, and counts that the rows bear out."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from everyway.core.errors import PuzzleError
from everyway.core.protocol.evidence import Known
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.search import Batch, Mode, Tally
from everyway.core.protocol.tree import Rows

SURPLUS = "surplus"
"""A count: the leaves, less the members of the classes whose least rows they are. Over a whole tree it is 0."""
SAMPLED = "sampled"
"""A count that stands in place of `solutions`, for rows that are only some of them."""


def classify(rows: Rows, images: Iterable[Rows]) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
    """Whether each row is the least of its class, and the size of that class."""
    least, keeping, symmetries = np.ones(len(rows), np.bool_), np.zeros(len(rows), np.int64), 0
    for image in images:
        alike = np.ones(len(rows), np.bool_)  # in all columns so far
        for ours, theirs in zip(rows.T, image.T, strict=True):
            least &= ~alike | (ours <= theirs)
            alike &= ours == theirs
            if not alike.any():
                break
        keeping += alike
        symmetries += 1
    if not keeping.all() or (symmetries % keeping).any():
        raise PuzzleError("the puzzle's `images` are no group: give every symmetry once, the identity included.")
    return least, symmetries // keeping


def classified(puzzle: Puzzle, mode: Mode, batches: Iterable[Batch]) -> Iterator[Batch]:
    """Where a search calls each row a class of its own, and the puzzle declares symmetries, apply those."""
    symmetric = puzzle._has_symmetries and puzzle.table == "solutions"
    width = len(puzzle.schema)
    for batch in batches:
        if not (symmetric and len(batch.columns) == width and (np.asarray(batch.columns[-1]) == 1).all()):
            yield batch
            continue
        rows = np.array(batch.columns[:-2]).T
        least, sizes = classify(rows, puzzle.images(rows))
        counts = dict(batch.counts)
        if "classes" in counts:
            counts["classes"] += int(least.sum()) - len(rows)
        surplus = len(rows) - int(sizes[least].sum())
        if surplus and puzzle.whole_classes:
            counts[SURPLUS] = surplus
        if mode == "classes":
            rows, least, sizes = rows[least], least[least], sizes[least]
            if "solutions" in counts:
                counts["solutions"] -= surplus
        yield Batch.of(rows, least, sizes, **counts)


def disagreements(counted: Mapping[str, int], in_rows: Mapping[Any, int]) -> list[str]:
    """A sentence for each count of the search that the rows don't bear out."""
    return [
        f"the search counted {value:,} {name}, but its rows hold {in_rows[name]:,}"
        for name, value in counted.items()
        if in_rows.get(name, value) != value
    ]


def figures_and_faults(
    puzzle: Puzzle, counts: Mapping[str, int], in_rows: Mapping[Any, int]
) -> tuple[dict[str, int], list[str]]:
    """The figures of a whole tree, and why they can't be right. What no row speaks of stands as it was counted."""
    tally = Tally({**counts, **in_rows})
    faults = disagreements(counts, in_rows)
    if surplus := tally.pop(SURPLUS, 0):
        faults.append(
            f"the search found {abs(surplus):,} {'more' if surplus > 0 else 'fewer'} solutions than their classes "
            "hold, so it misses some, or a declared symmetry is none"
        )
    figures = {name: int(value) for name, value in puzzle.figures(tally).items()}
    return figures, faults + puzzle.faults(figures)


def differences(figures: Mapping[str, int], known: Mapping[str, Known]) -> list[str]:
    return [
        f"{name} is {figures[name]:,}, but the known value is {one.value:,} ({one.source})"
        for name, one in known.items()
        if figures.get(name, one.value) != one.value
    ]
