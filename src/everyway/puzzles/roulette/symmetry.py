"""The symmetries I, M, R and Q, on arrays of games.

They commute, and each is a unit times one of four *forms* of the list of moves: as it is, backwards, with
the parts around the move into hole ring/2 swapped, or both.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from everyway.core.compiled import inline, kernel
from everyway.core.compiled.instructions import lowest_bit
from everyway.core.errors import InputError
from everyway.core.protocol.tree import Rows
from everyway.puzzles.roulette.rules import units

Array = NDArray[Any]
BACKWARDS, SWAPPED = 1, 2


class Symmetry(NamedTuple):
    form: int
    unit: int


def _generated(ring: int, generators: Iterable[Symmetry]) -> tuple[Symmetry, ...]:
    members = {Symmetry(0, 1)}
    for form, unit in generators:
        while more := {Symmetry(f ^ form, u * unit % ring) for f, u in members} - members:
            members |= more
    return tuple(sorted(members))


def multipliers(ring: int) -> list[int]:
    """What M multiplies by: the smallest units that, with -1, give all of them. On a ring of 12, just 5."""
    chosen = [ring - 1]
    for unit in units(ring):
        if Symmetry(0, unit) not in _generated(ring, (Symmetry(0, u) for u in chosen)):
            chosen.append(unit)
    return chosen[1:]


@cache
def group(ring: int, letters: str = "IMRQ") -> tuple[Symmetry, ...]:
    """The subgroup that the letters generate, identity first."""
    generators = {
        "I": [Symmetry(0, ring - 1)],
        "M": [Symmetry(0, unit) for unit in multipliers(ring)],
        "R": [Symmetry(BACKWARDS, ring - 1)],
        "Q": [Symmetry(SWAPPED, 1)],
    }
    chosen = re.findall(r"\w", letters.upper())
    if not set(chosen) <= set(generators):
        raise InputError(f"{letters!r} is not a subgroup: name one with the letters I, M, R and Q.")
    return _generated(ring, (symmetry for letter in chosen for symmetry in generators[letter]))


def spell(symmetry: Symmetry, ring: int) -> str:
    """A symmetry's name, such as `R`, `IQ` or `M5R`; the identity is `1`."""
    unit = ring - symmetry.unit if symmetry.form & BACKWARDS else symmetry.unit
    plain = {u for _, u in group(ring, "M")}
    inverted = unit != 1 and (unit == ring - 1 or unit not in plain)
    unit = ring - unit if inverted else unit
    letters = {"I": inverted, f"M{unit}": unit != 1, "R": symmetry.form & BACKWARDS, "Q": symmetry.form & SWAPPED}
    return "".join(letter for letter, applies in letters.items() if applies) or "1"


def named(name: str, ring: int) -> Symmetry:
    """The inverse of `spell`, for letters in any order and case."""
    letters = re.findall("M[0-9]{0,2}|[^ ,*]", name.upper())
    meanings = {f"M{unit}": Symmetry(0, unit) for unit in units(ring)} | {"I": Symmetry(0, ring - 1)}
    meanings |= {"R": Symmetry(BACKWARDS, ring - 1), "Q": Symmetry(SWAPPED, 1)}
    if len(multipliers(ring)) == 1:
        meanings["M"] = Symmetry(0, multipliers(ring)[0])
    form, unit = 0, 1
    for one in map(meanings.get, letters):
        form, unit = (form ^ one.form, unit * one.unit % ring) if one else (0, 0)
    if not unit or (form, unit) == (0, 1):
        names = ", ".join(spell(member, ring) for member in group(ring)[1:])
        raise InputError(f"{name[:20]!r} is not a symmetry that moves anything; a ring of {ring} has {names}.")
    return Symmetry(form, unit)


@inline
def _write_forms(rows: Array, i: int, forms: Array) -> None:
    moves, at = rows.shape[1], 0
    for j in range(moves):
        at = j if 2 * rows[i, j] == moves + 1 else at
        forms[0, j] = forms[BACKWARDS, np.uint32(moves - 1 - j)] = rows[i, j]
    # With one more move into hole ring/2, the game is a cycle, and Q only starts it elsewhere.
    forms[0, moves] = forms[0, at]
    for j in range(moves):
        at = 0 if at == moves else at + 1
        forms[SWAPPED, j] = forms[SWAPPED | BACKWARDS, np.uint32(moves - 1 - j)] = forms[0, np.uint32(at)]


@kernel
def _find_least(rows: Array, form: Array, times: Array, leads: Array, forms: Array, least: Array, ties: Array) -> None:
    """`leads[f, m]` is the least first move that form f can be given if it begins with m, and the maps that give it."""
    for i in range(len(rows)):
        _write_forms(rows, i, forms)
        tied, best = 0, 255
        for f in range(4):
            best = min(best, leads[f, forms[f, 0], 0])
        for f in range(4):
            tied |= leads[f, forms[f, 0], 1] * (leads[f, forms[f, 0], 0] == best)
        j = 1
        while tied & (tied - 1) and j < rows.shape[1]:
            rivals, best = tied, 255
            while rivals:
                g = lowest_bit(rivals)
                rivals &= rivals - 1
                move = times[g, forms[form[g], j]]
                tied = 1 << g if move < best else tied | (move == best) << g
                best = min(best, move)
            j += 1
        g, ties[i] = lowest_bit(tied), tied
        multiples, chosen = times[g], forms[form[g]]
        for j in range(rows.shape[1]):
            least[i, j] = multiples[chosen[j]]


@cache
def _tables(ring: int, symmetries: tuple[Symmetry, ...]) -> tuple[Array, Array, Array]:
    form, unit = np.array(symmetries).T
    times = unit[:, None] * np.arange(256) % ring
    leads = np.empty((4, 256, 2), np.int64)
    for f in range(4):
        firsts = np.where(form[:, None] == f, times, 255)
        leads[f, :, 0] = firsts.min(axis=0)
        leads[f, :, 1] = ((firsts == leads[f, :, 0]) << np.arange(len(form))[:, None]).sum(axis=0)
    return form.astype(np.uint8), times.astype(np.uint8), leads


def least_images(rows: Rows, symmetries: Sequence[Symmetry]) -> tuple[Rows, NDArray[np.uint64]]:
    """Each game's lexicographically least image, and a bit for each symmetry that gives it."""
    rows = np.require(rows, np.uint8, ["C", "W"])
    ring = rows.shape[1] + 1
    least, ties = np.empty_like(rows), np.empty(len(rows), np.int64)
    _find_least(rows, *_tables(ring, tuple(symmetries)), np.empty((4, ring), np.uint8), least, ties)
    return least, ties.view(np.uint64)


def in_form(rows: Rows, form: int) -> Rows:
    if form & SWAPPED:
        moves = rows.shape[1]
        half = np.full((len(rows), 1), (moves + 1) // 2, np.uint8)
        windows = np.lib.stride_tricks.sliding_window_view(np.hstack([rows, half, rows]), moves, axis=1)
        rows = windows[np.arange(len(rows)), (rows == half).argmax(axis=1) + 1]
    return rows[:, ::-1] if form & BACKWARDS else rows


def apply(rows: Rows, symmetry: Symmetry) -> Rows:
    times: Rows = (np.arange(256) * symmetry.unit % (rows.shape[1] + 1)).astype(np.uint8)
    return times[in_form(rows, symmetry.form)]


def expand(least: Rows, ties: NDArray[np.uint64]) -> tuple[Rows, NDArray[np.bool_], NDArray[np.uint8]]:
    """Every member of the classes, with `is_canonical` and `orbit_size`, from `least_images` of one of each.

    The multiples of a game stand together. In every column they make one of a few short patterns, which zstd
    stores in a third of the space that it needs for rows in any other order.
    """
    ring = least.shape[1] + 1
    factors = np.array(units(ring))
    # Only the identity among the units keeps a game, so two forms give the same multiples or none in common.
    tied = [ties >> np.uint64(form * len(factors)) & np.uint64((1 << len(factors)) - 1) != 0 for form in range(4)]
    alike = [np.logical_or.reduce([tied[f] & tied[f ^ form] for f in range(4)]) for form in range(4)]
    distinct = [alike[0], ~alike[1], ~alike[2] & ~alike[3], ~(alike[1] | alike[2] | alike[3])]
    games = np.vstack([in_form(least[kept], form) for form, kept in enumerate(distinct)])
    sizes = (4 * len(factors) // np.bitwise_count(ties)).astype(np.uint8)
    multiples = (np.arange(ring)[:, None] * factors % ring).astype(np.uint8)
    rows = np.empty((ring - 1, len(games), len(factors)), np.uint8)
    for move, column in enumerate(games.T):
        multiples.take(column, axis=0, out=rows[move], mode="wrap")
    is_canonical = np.zeros(len(games) * len(factors), np.bool_)
    is_canonical[: len(least) * len(factors) : len(factors)] = True
    orbit_size = np.repeat(np.hstack([sizes[kept] for kept in distinct]), len(factors))
    return rows.reshape(ring - 1, -1).T, is_canonical, orbit_size
