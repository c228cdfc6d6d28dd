"""Counting by signs in plain Python (docs/algorithms.md). It judges the kernel."""

from functools import cache
from itertools import product
from math import prod


def w(weights):
    """Over every order of the holes, the sum of the product of the weights of the angles on the way."""
    ring = len(weights)

    @cache
    def f(holes):
        return weights[sum(holes) % ring] * sum(f(holes - {hole}) for hole in holes) if holes else 1

    every = frozenset(range(1, ring))
    return sum(f(every - {hole}) for hole in every)


def sign_vectors(ring):
    for signs in product((1, -1), repeat=ring - 2):
        yield (0, *signs[: ring // 2 - 1], 0, *signs[ring // 2 - 1 :])


def count(ring):
    return sum(prod(filter(None, weights)) * w(weights) for weights in sign_vectors(ring)) / 2 ** (ring - 2)
