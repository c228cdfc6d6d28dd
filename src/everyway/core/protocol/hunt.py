"""Look for one solution by brief tries, each at a share of the tree, which any number of workers can make.

A try may give up on part of its share. The share is then quartered, and each quarter tried in the next round. So the
rounds look ever more closely, and if they end with nothing, there is nothing.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

WHOLE, PIECES = 1, 4
"""The pieces of share n are numbered from PIECES * n."""


class Catch(NamedTuple):
    """What one try found."""

    row: list[int] | None
    thorough: bool
    """The try gave up on nothing."""


Try = Callable[[int], Catch]


def pieces_to(share: int) -> list[int]:
    """Which piece to take at each division, to come from the whole to this share."""
    return [] if share == WHOLE else [*pieces_to(share // PIECES), share % PIECES]


def hunt(attempt: Try, each: Callable[[Try, Sequence[int]], Iterable[Catch]] = map) -> list[int] | None:
    """The row of the first share that has one, however `each` shares out the work."""
    shares = [WHOLE]
    while shares:
        catches, tried, shares = each(attempt, shares), shares, []
        for share, catch in zip(tried, catches, strict=True):
            if catch.row is not None:
                return catch.row
            shares += [] if catch.thorough else range(PIECES * share, PIECES * (share + 1))
    return None
