"""Counts from elsewhere. They are only ever compared with computed ones."""

from everyway.core.verdict import ByEarlierRun, BySecondMethod, Known


def by_plain_search(**values: int) -> dict[str, Known]:
    return {figure: BySecondMethod(value, "this project only: the plain C search") for figure, value in values.items()}


def _oeis(solutions: int) -> dict[str, Known]:
    classes = Known(solutions // 48, "OEIS A193346, divided by the cube's 48 symmetries")
    return {"solutions": Known(solutions, "OEIS A193346"), "classes": classes}


PATHS: dict[tuple[int, ...], dict[str, Known]] = {
    (2, 2, 2): _oeis(144),
    (2, 2, 3): by_plain_search(solutions=1_168, classes=73),
    (2, 3, 3): by_plain_search(solutions=33_760, classes=2_110),
    (1, 5, 5): by_plain_search(solutions=8_648, classes=1_081),
    (3, 3, 3): _oeis(4_960_608),
    (3, 3, 4): {"classes": Known(84_731_192, "J. Chem. Phys. 116, 352 (2002)")},
}
"""Directed Hamiltonian paths of a box, by its sorted sides."""

_FIVE = (
    "TSTTTTTSTTTTTTTTTTTSSSTTTTTSTTTTSTTTTTTSTTSTTTTTSTTTTTTTTSTSTT"
    "STSTSSTSSTTTSTSSTTTSTSTSSTTSTTTTTTSTSSTTTTTTSSTTTTTSTTTTTTTST"
)
_TWO_ORDERS = "this project only: two runs in different orders of growth"
FOLDINGS: dict[tuple[str, tuple[int, ...]], dict[str, Known]] = {
    (_FIVE, (5, 5, 5)): {"solutions": ByEarlierRun(48, _TWO_ORDERS), "classes": ByEarlierRun(1, _TWO_ORDERS)}
}
"""Of snakes outside the catalogue, by their joints and box."""

_SMALL = {"snakes": 11_487, "palindromes": 77, "up_to_reversal": 51_704, "unique": 3_658, "most_foldings": 142}
_SMALL |= {f"straights_{n}": snakes for n, snakes in enumerate((24, 235, 1037, 2563, 3444, 2674, 1159, 303, 46, 2), 2)}
_RECORD = "this project only: results/records"
SURVEYS: dict[tuple[int, ...], dict[str, Known]] = {
    (3, 3, 3): {figure: Known(value, "Jaap Scherphuis's survey") for figure, value in _SMALL.items()},
    (3, 3, 4): {"snakes": ByEarlierRun(8_762_892, _RECORD), "unique": ByEarlierRun(3_836_781, _RECORD)},
}
