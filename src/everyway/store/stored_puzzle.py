"""From a dataset's header back to its puzzle, and to the very search that its prefixes belong to."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from everyway.core.errors import ResultError
from everyway.core.protocol import registry
from everyway.core.protocol.evidence import ByEarlierRun, BySecondMethod, Known, Unsourced
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.search import Mode, Search, Tally
from everyway.core.protocol.tree import fingerprint
from everyway.store.manifest import Header


@dataclass(frozen=True)
class Foreign(Puzzle):
    """Stands in for a puzzle whose code is not installed, with what its manifest says."""

    header: Header

    @property
    def name(self) -> str:
        return str(self.header.puzzle["kind"])

    @property
    def columns(self) -> list[str]:
        return self.header.columns

    def known(self) -> dict[str, Known]:
        unpublished = (BySecondMethod, ByEarlierRun, Unsourced)
        kinds: dict[tuple[Any, ...], type[Known]] = {(kind.basis,): kind for kind in unpublished}
        stored = self.header.known.items()
        return {figure: kinds.get(tuple(basis), Known)(value, source) for figure, (value, source, *basis) in stored}

    def count_rows(self, frame: pd.DataFrame, mode: Mode) -> Tally:
        return super().count_rows(frame, mode) if "orbit_size" in frame else Tally()

    def search(self, mode: Mode, **method: Any) -> Search:
        raise ResultError(
            f"the rules of {self.name!r} are not installed; if a file has them, give it as --puzzle FILE.py"
        )

    def legal(self, frame: pd.DataFrame) -> NDArray[np.bool_]:
        raise NotImplementedError


def puzzle_of(header: Header) -> Puzzle:
    family = registry.family(header.puzzle["kind"])
    return family(**header.puzzle["options"]) if family else Foreign(header)


def describe_tree(puzzle: Puzzle, search: Search) -> dict[str, Any]:
    """A header's `tree`."""
    first = next(cls for cls in type(puzzle).__mro__ if {"kind", "search"} & vars(cls).keys())
    # Such a subclass is stored under its parent's kind, and would otherwise pass for it.
    subclass = None if "kind" in vars(first) else first.__name__
    return {"revision": search.revision, "fingerprint": fingerprint(search), "subclass": subclass}


def search_of(puzzle: Puzzle, header: Header) -> Search:
    """The search of the stored revision. `Puzzle.search` is asked for one only if it isn't the current one."""
    search, revision = puzzle.search(header.mode, **header.method), header.tree["revision"] if header.tree else 1
    if (current := search.revision) != revision:
        with suppress(TypeError):  # It takes no such argument.
            search = puzzle.search(header.mode, **header.method, revision=revision)
    if search.revision != revision:
        raise ResultError(f"its prefixes belong to revision {revision} of the search, and this code has {current}")
    return search


def confirmed_search(puzzle: Puzzle, header: Header) -> Search:
    """`search_of`, which must also have the stored fingerprint."""
    search = search_of(puzzle, header)
    if header.tree and fingerprint(search) != header.tree["fingerprint"]:
        raise ResultError("its prefixes belong to another search tree than this code has")
    return search
