"""From a dataset's header back to its puzzle."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from everyway.core import registry
from everyway.core.errors import ResultError
from everyway.core.puzzle import Puzzle
from everyway.core.search import Mode, Search, Tally
from everyway.core.verdict import Known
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
        return {figure: Known(*known) for figure, known in self.header.known.items()}

    def count_rows(self, frame: pd.DataFrame, mode: Mode) -> Tally:
        return super().count_rows(frame, mode) if "orbit_size" in frame else Tally()

    def search(self, mode: Mode, **method: Any) -> Search:
        raise ResultError(f"the rules of {self.name!r} are not installed")

    def legal(self, frame: pd.DataFrame) -> NDArray[np.bool_]:
        raise NotImplementedError


def puzzle_of(header: Header) -> Puzzle:
    family = registry.family(header.puzzle["kind"])
    return family(**header.puzzle["options"]) if family else Foreign(header)
