"""Checks that the pieces of a file stand for every piece of their ring once, and prints the solutions that they give.

    python pieces_cover.py ring-28-pieces.parquet

It needs only pyarrow, to read the file. It takes each piece's `cycles` on trust (docs/reproducing.md).
"""

import sys
from collections import Counter
from itertools import combinations
from math import gcd

import pyarrow.parquet as pq

rows = pq.read_table(sys.argv[1]).to_pylist()
k = len(rows[0]["evens"])
m = 2 * k
EVEN_MOVES = sorted([*range(1, m), k])
UNITS = [unit for unit in range(m) if gcd(unit, m) == 1]


def mapped(moves, times=1, plus=0):
    return tuple(sorted((times * move + plus) % m for move in moves))


LEAST_SHIFT = {odds: min(mapped(odds, 1, plus) for plus in range(m)) for odds in combinations(range(m), k)}


def without(every, some):
    return tuple(sorted((Counter(every) - Counter(some)).elements()))


def orbit(first_sum, evens, odds):
    """The piece as it is or with the cosets exchanged, forwards or reversed, and multiplied by each unit."""
    exchanged = first_sum + sum(evens) + sum(odds), without(EVEN_MOVES, evens), without(range(m), odds)
    forwards = [(first_sum, evens, odds), exchanged]
    backwards = [(-r - sum(e), e, without(range(m), o)) for r, e, o in forwards]
    return {(u * r % k, mapped(e, u), LEAST_SHIFT[mapped(o, u)]) for r, e, o in forwards + backwards for u in UNITS}


left = {(r, evens): set(LEAST_SHIFT.values()) for r in range(k) for evens in combinations(EVEN_MOVES, k)}
for number, row in enumerate(rows):
    pieces = orbit(row["first_sum"], row["evens"], row["odds"])
    if len(pieces) != row["orbit"]:
        sys.exit(f"error: the orbit of row {number} has {len(pieces)} pieces, and not {row['orbit']}.")
    for r, evens, odds in pieces:
        if odds not in left.get((r, evens), ()):
            sys.exit(f"error: row {number} stands for a piece that an earlier row stands for, or that there isn't.")
        left[r, evens].remove(odds)
if lacking := sum(map(len, left.values())):
    sys.exit(f"error: no row stands for {lacking} of the pieces.")
solutions, remainder = divmod(sum(row["orbit"] * row["cycles"] for row in rows), k)
print(f"ring {4 * k}: {len(rows)} rows stand for every piece once; {solutions} solutions, remainder {remainder}")
