"""Still pictures of foldings and surveys, for the report."""

from collections.abc import Mapping
from itertools import combinations, product

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap

from everyway.core import charts
from everyway.core.presenter import Exhibit
from everyway.core.tree import Rows
from everyway.puzzles.snake.box import Box

CORD = LinearSegmentedColormap.from_list("cord", [charts.ACCENT, "#edae49", "#00798c", charts.INK])
# Where a step along x (up), y (towards the viewer) and z (right) leads on the page, and how much nearer it comes.
# The angle is one at which no two cells of a small box hide each other.
_VIEW = np.array([[0, 0.93, 0.3], [-0.29, -0.21, 0.93], [0.96, -0.06, 0.28]])


def cord(folding: Rows, caption: str, box: Box) -> Exhibit:
    places = box.positions @ _VIEW
    corners = np.array(list(product(*((0, side - 1) for side in box))))
    outline = np.array([pair for pair in combinations(corners, 2) if (pair[0] != pair[1]).sum() == 1]) @ _VIEW
    width, height = np.ptp(places[:, :2], axis=0) + 0.7
    scale = 2.5 / max(width, height)
    picture, (axes,) = charts.figure(scale * width, scale * height, left=0, right=1, bottom=0, top=1)
    links = np.stack([places[folding[:-1]], places[folding[1:]]], axis=1)
    far_first = np.argsort(links[:, :, 2].sum(axis=1), kind="stable")
    # A white line under the middle of each link shows which of two crossing links is in front.
    halos = 0.8 * links + 0.2 * links[:, ::-1]
    lines = np.stack([halos, links], axis=1)[far_first].reshape(-1, 2, 3)[:, :, :2]
    colours = [colour for link in far_first for colour in ("white", CORD(link / len(links)))]
    widths = np.array([6, 3]) * min(1, 2 * scale)
    axes.add_collection(LineCollection(list(outline[:, :, :2]), colors=charts.FAINT, linewidths=0.7, zorder=1))
    axes.add_collection(LineCollection(list(lines), colors=colours, linewidths=widths, capstyle="round"))
    axes.plot(*places[folding[0], :2], "o", color=charts.ACCENT, markersize=10, markeredgecolor="white")
    left, bottom = places[:, :2].min(axis=0) - 0.35
    axes.set(xlim=(left, left + width), ylim=(bottom, bottom + height))
    axes.axis("off")
    return Exhibit(caption, picture)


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
        Exhibit("The same snakes, by their number of foldings.", other),
    ]
