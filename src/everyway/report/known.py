"""Counts from elsewhere, with their sources. They are only ever compared with computed ones."""

from everyway.search import Known

OWN = "this project only: "
"""Begins the source of a count that nobody else has published."""

_PLAIN = OWN + "the plain C search"
_RECORD = OWN + "results/records"


def _known(source: str, **values: int) -> dict[str, Known]:
    return {figure: Known(value, source) for figure, value in values.items()}


_ROWS = "OEIS A141599"
ROULETTE = {
    2: _known(_ROWS, solutions=1, classes=1),
    4: _known(_ROWS, solutions=2, classes=1),
    6: _known(_ROWS, solutions=4, classes=1),
    8: _known(_ROWS, solutions=24, classes=2),
    10: _known(_ROWS, solutions=288, classes=22),
    12: _known(_ROWS, solutions=3_856, classes=267),
    14: _known(_ROWS, solutions=89_328, classes=3_746),
    16: _known(_ROWS, solutions=2_755_968),
    18: _known(_ROWS, solutions=103_653_120),
    20: _known("QuinnArthurBaker/Constructive-Ordering-Finder (2019)", solutions=5_074_931_072),
    22: _known(_RECORD, solutions=298_557_044_000),
    24: _known(_RECORD, solutions=21_224_961_132_544),
}

SNAKES = {
    "king": _known(_PLAIN, solutions=192, classes=4),
    "king-39": _known(_PLAIN, solutions=192, classes=4),
    "cubra-blue": _known(_PLAIN, solutions=48, classes=1),
    "cubra-green": _known(_PLAIN, solutions=48, classes=1),
    "cubra-orange": _known(_PLAIN, solutions=48, classes=1),
    "cubra-red": _known(_PLAIN, solutions=480, classes=10),
    "cubra-purple": _known(_PLAIN, solutions=576, classes=12, up_to_reversal=6),
    "kev": _known(_PLAIN, solutions=48, classes=1),
}

PATHS: dict[tuple[int, ...], dict[str, Known]] = {
    (2, 2, 2): _known("OEIS A193346", solutions=144, classes=3),
    (2, 2, 3): _known(_PLAIN, solutions=1_168, classes=73),
    (2, 3, 3): _known(_PLAIN, solutions=33_760, classes=2_110),
    (1, 5, 5): _known(_PLAIN, solutions=8_648, classes=1_081),
    (3, 3, 3): _known("OEIS A193346", solutions=4_960_608, classes=103_346),
    (3, 3, 4): _known("J. Chem. Phys. 116, 352 (2002)", classes=84_731_192),
}
"""Directed Hamiltonian paths of a box, by its sorted sides."""

_BY_STRAIGHTS = dict(enumerate((24, 235, 1037, 2563, 3444, 2674, 1159, 303, 46, 2), 2))
SURVEYS: dict[tuple[int, ...], dict[str, Known]] = {
    (3, 3, 3): _known(
        "Jaap Scherphuis's survey",
        snakes=11_487,
        palindromes=77,
        up_to_reversal=51_704,
        unique=3_658,
        most_foldings=142,
        **{f"straights_{straights}": snakes for straights, snakes in _BY_STRAIGHTS.items()},
    ),
    (3, 3, 4): _known(_RECORD, snakes=8_762_892, unique=3_836_781),
}
