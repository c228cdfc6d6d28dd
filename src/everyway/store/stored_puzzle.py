"""From a dataset's manifest back to its puzzle, and to the very search that its prefixes belong to."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from everyway.core.errors import InputError, ResultError
from everyway.core.protocol import registry
from everyway.core.protocol.evidence import Known
from everyway.core.protocol.puzzle import Puzzle, code_of
from everyway.core.protocol.search import Mode, Search, Tally
from everyway.core.protocol.tree import fingerprint
from everyway.store.manifest import Header, Manifest
from everyway.store.releases import made_by_a_release


@dataclass(frozen=True)
class Foreign(Puzzle):
    """Stands in for a puzzle whose code is not at hand, with what its manifest says."""

    manifest: Manifest
    why: str

    @property
    def name(self) -> str:
        return str(self.manifest.header.puzzle["kind"])

    @property
    def columns(self) -> list[str]:
        return self.manifest.header.columns

    def known(self) -> dict[str, Known]:
        return self.manifest.header.known

    def count_rows(self, frame: pd.DataFrame, mode: Mode) -> Tally:
        return Tally() if self.manifest.header.needs_recount else super().count_rows(frame, mode)

    def figures(self, tally: Mapping[Any, int]) -> dict[str, int]:
        return self.manifest.figures or super().figures(tally)

    def search(self, mode: Mode, **settings: Any) -> Search:
        raise ResultError(self.why)

    def legal(self, frame: pd.DataFrame) -> NDArray[np.bool_]:
        raise ResultError(self.why)


def puzzle_of(manifest: Manifest) -> Puzzle:
    kind, options = manifest.header.puzzle["kind"], manifest.header.puzzle["options"]
    if not (family := registry.family(kind)):
        why = f"the rules of {kind!r} are not installed; if a file has them, give it as --puzzle FILE.py"
        return Foreign(manifest, why)
    try:
        return family._from_stored(options, manifest.header.mode)
    except (TypeError, ValueError) as error:
        cause = error if isinstance(error, InputError) else f"its fields were {', '.join(options) or 'none'}"
        return Foreign(manifest, f"{family.__name__} no longer takes the options that it was stored with ({cause})")


def other_code(puzzle: Puzzle, header: Header) -> str | None:
    """How the puzzle's class or files are not those that made the dataset, if that can be seen."""
    ours, theirs = code_of(puzzle), header.versions
    if "puzzle" not in theirs:
        return f"it names no class of yours, and this is {ours['class']}" if ours else None
    if not ours:
        return f"that was {theirs.get('class', 'a class of yours')}, and this is everyway's own puzzle"
    if "search" in ours.keys() | theirs.keys():
        changed = "its moves, a value that they read, its first board, its symmetries or its columns have changed"
        return None if ours["puzzle"] == theirs["puzzle"] else changed
    if made_by_a_release(puzzle, header.mode, theirs):
        return None
    if ours["class"] != theirs.get("class", ours["class"]):
        return f"that was the class {theirs['class']}, and this is {ours['class']}"
    return None if ours["files"] == theirs.get("files") else "the puzzle's files are not as they were"


def search_of(puzzle: Puzzle, header: Header) -> Search:
    """The search of the stored revision. `Puzzle.search` is asked for one only if it isn't the current one."""
    search, revision = puzzle.search(header.mode, **header.settings), header.tree.get("revision", 1)
    if (current := search.revision) != revision:
        with suppress(TypeError):  # It takes no such argument.
            search = puzzle.search(header.mode, **header.settings, revision=revision)
    if search.revision != revision:
        raise ResultError(f"its prefixes belong to revision {revision} of the search, and this code has {current}")
    return search


def is_its_tree(search: Search, header: Header) -> bool:
    return not header.tree or fingerprint(search) == header.tree["fingerprint"]
