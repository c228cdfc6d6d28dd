"""Counts from elsewhere, and what it means to agree with one."""

from typing import Literal, NamedTuple

Verdict = Literal["matches", "differs", "no known value", "incomplete"]
Basis = Literal["publication", "second method", "earlier run", "nothing"]


class Known(NamedTuple):
    """A published count, only ever compared with a computed one."""

    value: int
    source: str

    @property
    def basis(self) -> Basis:
        return "publication"


class BySecondMethod(Known):
    """Not published, but found in a way that shares nothing with the search."""

    basis = "second method"


class ByEarlierRun(Known):
    """What the same search gave before. Agreeing with it shows only that a run can be repeated."""

    basis = "earlier run"
