"""What each of the ways to count a ring says of itself."""

from collections.abc import Mapping
from typing import Any, ClassVar

import pyarrow as pa

from everyway.core.protocol.search import Search
from everyway.puzzles.roulette.search import burnside


class Method(Search):
    """By default it counts any whole ring, stores solutions, and finds the classes from the fixed games."""

    can_be_narrowed: ClassVar[bool] = False
    """Whether it takes a `start` or a `cut`."""

    @classmethod
    def of(cls, ring: int, cut: int | None, settings: Mapping[str, Any]) -> Search:
        return cls(ring)  # type: ignore[call-arg]

    @staticmethod
    def refusal(ring: int) -> str | None:
        """Why it can't count this ring, in words that can follow its name."""
        return None

    @staticmethod
    def subtotal(ring: int) -> pa.Field:
        return pa.field("solutions", pa.int64())

    @staticmethod
    def figures(ring: int, counts: Mapping[str, int]) -> dict[str, int]:
        return {**counts, **burnside.class_figures(ring, counts)}

    @staticmethod
    def faults(ring: int, figures: Mapping[str, int]) -> list[str]:
        return burnside.faults(ring, figures)
