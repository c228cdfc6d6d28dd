"""Look for one solution by brief tries, each at a region of the tree, which any number of workers can make.

A try may give up on part of its region. The region is then quartered, and each quarter tried in the next round. So the
rounds look ever more closely, and if they end with nothing, there is nothing.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

WHOLE, PIECES = 1, 4
"""The pieces of region n are numbered from PIECES * n."""


class Catch(NamedTuple):
    """What one try found."""

    row: list[int] | None
    thorough: bool
    """The try gave up on nothing."""


Try = Callable[[int], Catch]


def pieces_to(region: int) -> list[int]:
    """Which piece to take at each division, to come from the whole to this region."""
    return [] if region == WHOLE else [*pieces_to(region // PIECES), region % PIECES]


def hunt(attempt: Try, each: Callable[[Try, Sequence[int]], Iterable[Catch]] = map) -> list[int] | None:
    """The row of the first region that has one, however `each` divides the work."""
    regions = [WHOLE]
    while regions:
        catches, tried, regions = each(attempt, regions), regions, []
        for region, catch in zip(tried, catches, strict=True):
            if catch.row is not None:
                return catch.row
            regions += [] if catch.thorough else range(PIECES * region, PIECES * (region + 1))
    return None
