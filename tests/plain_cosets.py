"""The count by cosets in plain Python, with every set of cells as a row of its own. A ring has 4k angles."""

from collections import Counter
from functools import cache
from itertools import combinations, permutations
from math import gcd

import numpy as np


def other_evens(k, evens):
    left = [*range(1, 2 * k), k]
    for move in evens:
        left.remove(move)
    return tuple(sorted(left))


def other_odds(k, odds):
    """As they move from the odd coset."""
    return tuple(sorted((move + 1) % (2 * k) for move in range(2 * k) if move not in odds))


def shifts(k, odds):
    return {tuple(sorted((move + by) % (2 * k) for move in odds)) for by in range(2 * k)}


def orbit(k, evens, odds, first):
    """The pieces that the three changes lead to, each with its odd moves as their least shift."""
    found, waiting = set(), [(evens, odds, first)]
    while waiting:
        evens, odds, first = waiting.pop()
        if (piece := (tuple(sorted(evens)), min(shifts(k, odds)), first % k)) not in found:
            found.add(piece)
            waiting.append((other_evens(k, evens), other_odds(k, odds), first + sum(evens) + sum(odds)))
            waiting.append((evens, other_odds(k, odds), -first - sum(evens)))
            for unit in (unit for unit in range(2 * k) if gcd(unit, 2 * k) == 1):
                waiting.append((*([move * unit % (2 * k) for move in some] for some in (evens, odds)), first * unit))
    return found


def covers(k, starts, evens):
    """The last cell of each strand, for each way to visit every cell by strands from `starts` with just these moves."""

    def go_on(cell, ends, free, left):
        if len(ends) + 1 < k:
            yield from go_on(starts[len(ends) + 1], [*ends, cell], free, left)
        elif not free:
            yield [*ends, cell]
        for move in left:
            if (reached := (cell + move) % (2 * k)) in free:
                yield from go_on(reached, ends, free - {reached}, left - Counter([move]))

    return go_on(starts[0], [], set(range(2 * k)) - set(starts), Counter(evens))


def crossings(k, starts, odds):
    for order in permutations(odds):
        if len(set(ends := [(cell + move) % (2 * k) for cell, move in zip(starts, order, strict=True)])) == k:
            yield ends


@cache
def minors(order, size):
    """Those of the permutation's matrix on the differences e[i] - e[0]."""
    k = len(order)
    matrix = np.array([[(order[i] == j) - (order[0] == j) for j in range(1, k)] for i in range(1, k)])
    chosen = list(combinations(range(k - 1), size))
    return np.array([[round(np.linalg.det(matrix[np.ix_(a, b)])) if size else 1 for b in chosen] for a in chosen])


@cache
def terms(k, ways, moves, total):
    """How many ways there are, by their first cells, their last cells and their permutation."""
    return Counter(
        (starts, tuple(sorted(ends)), tuple(map(sorted(ends).index, ends)))
        for starts in sets(k, total)
        for ends in ways(k, starts, moves)
    )


@cache
def sets(k, total):
    return [cells for cells in combinations(range(2 * k), k) if (sum(cells) - total) % (2 * k) == 0]


def matrix(k, ways, moves, total, size):
    rows, columns, side = sets(k, total), sets(k, total + sum(moves)), len(minors(tuple(range(k)), size))
    found = np.zeros((len(rows), side, len(columns), side), np.int64)
    for (starts, ends, order), times in terms(k, ways, moves, total % (2 * k)).items():
        found[rows.index(starts), :, columns.index(ends)] += times * minors(order, size)
    return found.reshape(len(rows) * side, len(columns) * side)


def games(k, evens, odds, first):
    """The games of a piece's whole orbit. A cycle adds k to the traces, and a game gives 2k cycles."""
    traces = 0
    for shifted in shifts(k, odds):
        steps = [(covers, evens), (crossings, shifted), (covers, other_evens(k, evens))]
        for start in (first, first + k):
            for size in range(k):
                product, total = None, start
                for ways, moves in [*steps, (crossings, other_odds(k, shifted))]:
                    factor = matrix(k, ways, moves, total, size)
                    product, total = factor if product is None else product @ factor, total + sum(moves)
                traces += (-1) ** size * int(product.trace())
    found, remainder = divmod(traces * len(orbit(k, evens, odds, first)), 2 * k * k)
    assert not remainder
    return found
