"""Counts from elsewhere. They are only ever compared with computed ones."""

from everyway.core.protocol.evidence import Known


def by_plain_search(**values: int) -> dict[str, Known]:
    return {
        figure: Known(value, "this project only: the plain C search", "second method")
        for figure, value in values.items()
    }


def _oeis(solutions: int) -> dict[str, Known]:
    classes = Known(solutions // 48, "OEIS A193346, divided by the cube's 48 symmetries")
    return {"solutions": Known(solutions, "OEIS A193346"), "classes": classes}


def _both_ways(terms: dict[tuple[int, ...], int], entry: str) -> dict[tuple[int, ...], dict[str, Known]]:
    """These entries count a path and its reverse once."""
    return {box: {"solutions": Known(2 * term, f"OEIS {entry}, doubled")} for box, term in terms.items()}


_TOWERS = [(1, 2, 2), *((2, 2, height) for height in range(2, 9))]
_SQUARES = [(1, side, side) for side in range(2, 9)]
_BY_SOURCE: list[dict[tuple[int, ...], dict[str, Known]]] = [
    {
        (2, 2, 3): by_plain_search(classes=73),
        (2, 3, 3): by_plain_search(solutions=33_760, classes=2_110),
        (1, 5, 5): by_plain_search(classes=1_081),
    },
    _both_ways(dict(zip(_TOWERS, (4, 72, 584, 4016, 24656, 140624, 761960, 3976704), strict=True)), "A003752"),
    _both_ways(dict(zip(_SQUARES, (4, 20, 276, 4324, 229348, 13535280, 3023313284), strict=True)), "A120443"),
    {
        box: {"up_to_reversal": Known(term, "OEIS A265914")}
        for box, term in zip(_SQUARES, (1, 3, 38, 549, 28728, 1692417, 377919174), strict=True)
    },
    {(2, 2, 2): _oeis(144), (3, 3, 3): _oeis(4_960_608)},
    {(3, 3, 4): {"classes": Known(84_731_192, "J. Chem. Phys. 116, 352 (2002), at arxiv.org/abs/cond-mat/0107554")}},
]


def paths(sides: tuple[int, ...]) -> dict[str, Known]:
    """The known counts of the paths through every cell of a box, given its sorted sides. `solutions` comes first."""
    known = {figure: value for source in _BY_SOURCE for figure, value in source.get(sides, {}).items()}
    return dict(sorted(known.items(), key=lambda entry: entry[0] != "solutions"))


_FIVE = (
    "TSTTTTTSTTTTTTTTTTTSSSTTTTTSTTTTSTTTTTTSTTSTTTTTSTTTTTTTTSTSTT"
    "STSTSSTSSTTTSTSSTTTSTSTSSTTSTTTTTTSTSSTTTTTTSSTTTTTSTTTTTTTST"
)
_TWO_ORDERS = "this project only: two runs in different orders of growth"
FOLDINGS: dict[tuple[str, tuple[int, ...]], dict[str, Known]] = {
    (_FIVE, (5, 5, 5)): {
        "solutions": Known(48, _TWO_ORDERS, "earlier run"),
        "classes": Known(1, _TWO_ORDERS, "earlier run"),
    }
}
"""The counts of snakes outside the catalogue, by their joints and box."""

_SMALL = {"snakes": 11_487, "palindromes": 77, "unique": 3_658, "most_foldings": 142}
_SMALL |= {f"straights_{n}": snakes for n, snakes in enumerate((24, 235, 1037, 2563, 3444, 2674, 1159, 303, 46, 2), 2)}
_JAAP = "Jaap Scherphuis's survey, at www.jaapsch.net/puzzles/snakecube.htm"
_RECORD = (
    "this project only: two runs of one search, whose number of paths is published; 1,000 snakes were solved again"
)
SURVEYS: dict[tuple[int, ...], dict[str, Known]] = {
    (3, 3, 3): {figure: Known(value, _JAAP) for figure, value in _SMALL.items()}
    | {"up_to_reversal": Known(51_704, "another program's survey, at github.com/FeliksWare/Snake-cube-analysis")},
    (3, 3, 4): {"snakes": Known(8_762_892, _RECORD, "earlier run"), "unique": Known(3_836_781, _RECORD, "earlier run")},
}
