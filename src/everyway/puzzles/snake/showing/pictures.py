"""Pictures of foldings and surveys, and the page that steps through a folding."""

from collections.abc import Mapping, Sequence
from itertools import combinations, product
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import LinearSegmentedColormap
from numpy.typing import NDArray

from everyway.core.protocol.presenter import Exhibit
from everyway.core.protocol.tree import Rows
from everyway.core.text import charts
from everyway.core.text.templating import render
from everyway.core.text.words import counted
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.showing.instructions import beginning, ends, segments

CORD = LinearSegmentedColormap.from_list("cord", [charts.ACCENT, "#edae49", "#00798c", charts.INK])
# Where a step along x (up), y (towards the viewer) and z (right) leads on the page, and how much nearer it comes.
# The angle is one at which no two cells of a small box hide each other.
_VIEW = np.array([[0, 0.93, 0.3], [-0.29, -0.21, 0.93], [0.96, -0.06, 0.28]])


_EXAMPLE = (0, 1, 2, 5, 8, 7, 6, 15, 16, 17, 14, 11, 10, 9, 18, 19, 22, 13, 4, 3, 12, 21, 24, 25, 26, 23, 20)
"""A folding into 3x3x3, only ever shown as an illustration."""


def _staircase(folding: Sequence[int], box: Box, from_last: bool = False) -> NDArray[np.int64]:
    """Where each cube lies when the snake is laid flat, zigzagging from left to right."""
    parts = enumerate(segments(folding, box, from_last))
    places = np.cumsum([(0, 0), *((1, -1 if number % 2 else 1) for number, part in parts for _ in part.cubes)], axis=0)
    return np.asarray(places - places.min(axis=0))


def emblem() -> Exhibit:
    box = Box(3, 3, 3)
    picture, (left, right) = charts.figure(
        charts.WIDTH, 1.6, 2, left=0, right=1, bottom=0, top=1, wspace=0.05, width_ratios=(3, 2)
    )
    flat = _staircase(_EXAMPLE, box)
    corners = flat[:, None] + np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])
    left.add_collection(PolyCollection(list(corners), facecolors=CORD(np.linspace(0, 1, 27)), edgecolors="white"))
    left.set(xlim=(-2, 28), ylim=(-2, flat[:, 1].max() + 2), aspect="equal")
    left.axis("off")
    _draw_cord(right, np.array(_EXAMPLE, np.uint8), box, 0.7)
    right.set(aspect="equal")
    return Exhibit("A snake of 27 cubes laid flat, and the way that its cord runs when it is folded.", picture)


def cord(folding: Rows, caption: str, box: Box) -> Exhibit:
    width, height = np.ptp((box.positions @ _VIEW)[:, :2], axis=0) + 0.7
    scale = 2.5 / max(width, height)
    picture, (axes,) = charts.figure(scale * width, scale * height, left=0, right=1, bottom=0, top=1)
    _draw_cord(axes, folding, box, min(1, 2 * scale))
    return Exhibit(caption, picture)


def _draw_cord(axes: Any, folding: Rows, box: Box, thickness: float) -> None:
    places = box.positions @ _VIEW
    corners = np.array(list(product(*((0, side - 1) for side in box))))
    outline = np.array([pair for pair in combinations(corners, 2) if (pair[0] != pair[1]).sum() == 1]) @ _VIEW
    links = np.stack([places[folding[:-1]], places[folding[1:]]], axis=1)
    far_first = np.argsort(links[:, :, 2].sum(axis=1), kind="stable")
    # A white line under the middle of each link shows which of two crossing links is in front.
    halos = 0.8 * links + 0.2 * links[:, ::-1]
    lines = np.stack([halos, links], axis=1)[far_first].reshape(-1, 2, 3)[:, :, :2]
    colours = [colour for link in far_first for colour in ("white", CORD(link / len(links)))]
    widths = np.array([6, 3]) * thickness
    axes.add_collection(LineCollection(list(outline[:, :, :2]), colors=charts.FAINT, linewidths=0.7, zorder=1))
    axes.add_collection(LineCollection(list(lines), colors=colours, linewidths=widths, capstyle="round"))
    axes.plot(*places[folding[0], :2], "o", color=charts.ACCENT, markersize=10, markeredgecolor="white")
    (left, bottom), (right, top) = places[:, :2].min(axis=0) - 0.35, places[:, :2].max(axis=0) + 0.35
    axes.set(xlim=(left, right), ylim=(bottom, top))
    axes.axis("off")


def stepper(folding: Sequence[int], box: Box, from_last: bool) -> Exhibit:
    """A folding to follow with the toy in hand, segment by segment."""
    parts = segments(folding, box, from_last)
    first = box.cells - 1 if from_last else 0
    step_of = {first: 1} | {cube: number for number, part in enumerate(parts, 1) for cube in part.cubes}
    steps = [f"Go {counted(len(cubes), 'cube')} {way}, to cube {cubes[-1]}." for way, cubes in parts]
    steps[0] = f"{beginning(folding, box, from_last)} {steps[0]}"
    steps[-1] += " That is the last cube: the snake is finished."
    page = render(
        __package__,
        "folding.html",
        steps=steps,
        ends=ends(folding, box, from_last),
        cubes=[
            {"number": cube, "step": step, "place": box.positions[folding[cube]].tolist()}
            for cube, step in step_of.items()
        ],
        flat=_staircase(folding, box, from_last).tolist(),
        layers=np.argsort(folding).reshape(box).tolist(),
        step_of=step_of,
        box=list(box),
    )
    return Exhibit(f"Fold a snake into a {box} box", page)


def histograms(straights: Mapping[int, int], foldings: Mapping[int, int]) -> list[Exhibit]:
    (one, (left,)), (other, (right,)) = (
        charts.figure(charts.WIDTH, 2.8, left=0.24, right=0.96, bottom=0.18, top=0.96) for _ in range(2)
    )
    left.bar(list(straights), list(straights.values()), color=charts.INK)
    left.set(xlabel="straight joints", ylabel="snakes")
    left.locator_params(integer=True)
    right.plot(list(foldings), list(foldings.values()), ".", color=charts.INK)
    right.set(xlabel="foldings, up to reversal", ylabel="snakes", xscale="log", yscale="log")
    charts.plain_log(right.xaxis)
    charts.plain_log(right.yaxis)
    return [
        Exhibit("The snakes that fold, by their number of straight joints.", one),
        Exhibit("The same snakes, by their number of foldings up to reversal.", other),
    ]
