"""Pictures and pages of games, and of a ring's solutions together."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps

from everyway.core.protocol.presenter import Exhibit
from everyway.core.protocol.tree import Rows
from everyway.core.text import charts
from everyway.core.text.templating import render
from everyway.puzzles.roulette import known, rules, symmetry
from everyway.puzzles.roulette.search import burnside


def _at(turn: float, radius: float) -> tuple[float, float]:
    """The place on a board that lies this fraction of a whole turn from the ring's arrow."""
    return round(radius * math.sin(2 * math.pi * turn), 1), round(-radius * math.cos(2 * math.pi * turn), 1)


def emblem(outer: str, disc: str, hole: int) -> Exhibit:
    caption = f"The board, as the red peg is about to go to hole {hole}."
    return Exhibit(caption, render(__package__, "emblem.html", outer=outer, disc=disc, hole=hole, at=_at))


def stepper(
    moves: rules.Moves, ring: int, boards: Sequence[tuple[str, str]], notes: Sequence[str], musical: bool
) -> Exhibit:
    """A game on its board, move by move. `boards` are the ring and the disc before each move, and at the end."""
    steps = []
    for hole, (here, there) in zip(moves, pairwise(notes), strict=True):
        other_way = f" (or {ring - hole} anticlockwise)" if 2 * hole > ring else ""
        turn = f"Turn the disc {hole} clockwise{other_way}, and drop the peg into hole {hole}."
        steps.append(f"{f'From {here} to {there}. ' if musical else ''}Take the peg under the arrow. {turn}")
    steps.append("Every hole is filled, and the two arrows meet.")
    angles = rules.pitches(moves, ring)
    page = render(__package__, "game.html", moves=moves, boards=boards, steps=steps, angles=angles, notes=notes, at=_at)
    return Exhibit(f"The row {' '.join(notes)}" if musical else f"Roulette on a ring of {ring}", page)


def circle(moves: Sequence[int], ring: int) -> Exhibit:
    picture, (axes,) = charts.figure(charts.WIDTH, charts.WIDTH, left=0, right=1, bottom=0, top=1)
    angles = 2 * np.pi * np.arange(ring) / ring
    places = np.column_stack([np.sin(angles), np.cos(angles)])
    around = np.linspace(0, 2 * np.pi, 100)
    axes.plot(np.sin(around), np.cos(around), color=charts.FAINT, linewidth=1)
    stops = places[list(rules.pitches(moves, ring))]
    colours = colormaps["viridis"](np.linspace(0, 0.85, len(moves)))
    axes.quiver(
        *stops[:-1].T, *np.diff(stops, axis=0).T, color=colours, angles="xy", scale_units="xy", scale=1, width=0.007
    )
    taken = [np.array([9.0, 9.0])]
    for number, (here, there) in enumerate(pairwise(stops), 1):
        # Each move's number goes where its arrow is farthest from the numbers so far.
        along = here + np.linspace(0.25, 0.7, 10)[:, None] * (there - here)
        taken.append(along[np.linalg.norm(along[:, None] - taken, axis=2).min(axis=1).clip(max=0.3).argmax()])
        disc = {"boxstyle": "circle,pad=0.15", "facecolor": "white", "edgecolor": colours[number - 1]}
        axes.text(*taken[-1], str(number), ha="center", va="center", fontsize=9, bbox=disc)
    for angle, place in enumerate(places):
        axes.text(*1.12 * place, str(angle), ha="center", va="center", color=charts.ACCENT if angle == 0 else "black")
    axes.set(xlim=(-1.25, 1.25), ylim=(-1.25, 1.25), aspect="equal")
    axes.axis("off")
    game = ", ".join(map(str, moves))
    return Exhibit(
        f"The game {game} as a row. This is not the board: the numbers round the circle are pitches, or how far the "
        "disc has turned. The arrows reach each once, and no two span the same interval.",
        picture,
    )


def exhibits(ring: int, tally: Mapping[Any, int], examples: Rows) -> list[Exhibit]:
    found = [circle(example, ring) for example in examples.tolist()]
    names = (burnside.figure(member, ring) for member in symmetry.group(ring)[1:])
    if fixed := {name: tally["fixed", name] for name in names if ("fixed", name) in tally}:
        found.append(_subgroups(ring, {"solutions": tally["solutions"], **fixed}))
    if ("move", 1, 1) in tally:
        found.append(_heat_map(ring, tally))
    return found


def _subgroups(ring: int, tally: Mapping[Any, int]) -> Exhibit:
    rows = [
        (", ".join(letters), len(symmetry.group(ring, letters)), f"{burnside.classes(ring, tally, letters)[0]:,}")
        for letters in burnside.SUBGROUPS
        if letters[0] == "I" or len(letters) == 1
    ]
    factors = " and ".join(map(str, symmetry.multipliers(ring))) or "1"
    return Exhibit(
        f"How many classes there are if only some symmetries count. I mirrors a game, M multiplies its moves by "
        f"{factors}, R reverses and mirrors them, "
        f"and Q swaps the parts before and after the move to hole {ring // 2}.",
        pd.DataFrame(rows, columns=["symmetries", "their number", "classes"]),
    )


def _heat_map(ring: int, tally: Mapping[Any, int]) -> Exhibit:
    counts = np.array([[tally.get(("move", move, hole), 0) for move in range(1, ring)] for hole in range(1, ring)])
    picture, (axes,) = charts.figure(charts.WIDTH, 3, left=0.14, right=0.84, bottom=0.15, top=0.97)
    edges = 0.5, ring - 0.5
    image = axes.imshow(
        100 * counts / counts.sum(axis=0), origin="lower", extent=(*edges, *edges), cmap="Blues", interpolation="none"
    )
    ticks = range(1, ring, 2 if ring < 20 else 4)
    axes.set(xlabel="move number", ylabel="hole", xticks=ticks, yticks=ticks)
    picture.colorbar(image, label="% of the stored games")
    return Exhibit("How often each move goes to each hole.", picture)


def growth(computed: Mapping[int, int]) -> Exhibit:
    picture, (axes,) = charts.figure(charts.WIDTH, 3.4, left=0.35, right=0.96, bottom=0.15, top=0.96)
    published = {ring: one.value for ring, one in known.SOLUTIONS.items() if one.standing == "publication"}
    ours = {ring: one.value for ring, one in known.SOLUTIONS.items()} | {ring: n for ring, n in computed.items() if n}
    ours = {ring: solutions for ring, solutions in ours.items() if ring not in published}
    for points, marker, colour, label in (
        (published, "o", charts.INK, "published"),
        (ours, "^", charts.ACCENT, "this project only"),
    ):
        axes.plot(list(points), np.array(list(points.values()), float), marker, color=colour, label=label)
    axes.set(yscale="log", xlabel="positions on the ring", xticks=range(4, max(ours) + 1, 4))
    charts.plain_log(axes.yaxis)
    axes.legend(frameon=False, loc="upper left", handletextpad=0, borderaxespad=0)
    return Exhibit("How the number of solutions grows with the ring, with known values for other rings.", picture)
