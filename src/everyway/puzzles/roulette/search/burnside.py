"""Classes without listing: their number is the mean number of games that a symmetry fixes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from everyway.core.protocol.search import Batch
from everyway.core.protocol.tree import ROOT, Rows, paths, walk
from everyway.puzzles.roulette.rules import units
from everyway.puzzles.roulette.search.fixed import FixedSearch, fixing
from everyway.puzzles.roulette.symmetry import Symmetry, group, spell

SUBGROUPS = ["".join(chosen) for size in range(1, 5) for chosen in combinations("IMRQ", size)]


class Beginning(NamedTuple):
    """The games that a symmetry fixes, and that begin with some moves."""

    symmetry: Symmetry
    weight: int
    """How many beginnings it stands for. The units map its prefix to so many, which all have equally many games."""
    prefix: Rows


def figure(symmetry: Symmetry, ring: int) -> str:
    return f"fixed_by_{spell(symmetry, ring)}"


@cache
def beginnings(ring: int) -> list[Beginning]:
    found = []
    for symmetry in fixing(ring):
        search = FixedSearch(ring, symmetry)
        prefixes = np.vstack([rows for rows, _ in paths(search, ROOT, min(search.height, 3 if ring < 30 else 4))])
        images = np.array(
            [prefixes.astype(int) * unit % ring @ ring ** np.arange(prefixes.shape[1]) for unit in units(ring)]
        )
        least, weights = images[0] == images.min(axis=0), len(images) // (images == images[0]).sum(axis=0)
        found += [
            Beginning(symmetry, weight, prefix)
            for weight, prefix in zip(weights[least].tolist(), prefixes[least], strict=True)
        ]
    return found


def count_fixed(ring: int, some: Sequence[Beginning]) -> Iterator[Batch]:
    yield Batch({figure(symmetry, ring): 0 for symmetry in fixing(ring)})
    alike = defaultdict(list)
    for symmetry, weight, prefix in some:
        alike[symmetry, weight].append(prefix)
    for (symmetry, weight), prefixes in alike.items():
        search, name = FixedSearch(ring, symmetry), figure(symmetry, ring)
        for level, nodes in walk(search, np.array(prefixes), search.height):
            yield Batch({"nodes": nodes, name: weight * len(level or ())})


def classes(ring: int, figures: Mapping[str, int], letters: str = "IMRQ") -> tuple[int, int]:
    """The number of classes under the symmetries `letters`, and a remainder that is 0 unless a figure is wrong."""
    members = group(ring, letters)
    fixed = sum(figures.get(figure(member, ring), 0) for member in members[1:])
    return divmod(figures["solutions"] + fixed, len(members))


def _by_subgroup(ring: int, figures: Mapping[str, int]) -> dict[str, tuple[int, int]]:
    """The whole group first. Empty for a dataset that didn't count the fixed games."""
    counted = any(name.startswith("fixed_by_") for name in figures)
    return {letters: classes(ring, figures, letters) for letters in reversed(SUBGROUPS) if counted}


def faults(ring: int, figures: Mapping[str, int]) -> list[str]:
    wrong = [letters for letters, (_, remainder) in _by_subgroup(ring, figures).items() if remainder]
    return [
        f"Burnside's sum for {letters} doesn't divide by that group's order, so a count is wrong"
        for letters in wrong[:1]
    ]


def class_figures(ring: int, figures: Mapping[str, int]) -> dict[str, int]:
    found = {} if faults(ring, figures) else _by_subgroup(ring, figures)
    return {_name(letters): number for letters, (number, _) in found.items()}


def ingredients(ring: int, figures: Mapping[str, int]) -> dict[str, list[str]]:
    """The figures that each number of classes is worked out from."""
    fixed = {
        letters: [figure(member, ring) for member in group(ring, letters)] for letters in _by_subgroup(ring, figures)
    }
    return {_name(letters): ["solutions", *filter(figures.__contains__, names)] for letters, names in fixed.items()}


def _name(letters: str) -> str:
    return "classes" if letters == "IMRQ" else f"classes_under_{letters}"
