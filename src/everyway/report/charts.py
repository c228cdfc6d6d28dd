"""The look that all pictures share, and the one chart that is about the run and not a puzzle."""

import base64
import io
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from everyway.search import Exhibit

INK, ACCENT, FAINT = "#1f4e79", "#d1495b", "#c4c9d0"


def figure(width: float, height: float, columns: int = 1, **margins: float) -> tuple[Figure, Any]:
    """A figure and its row of axes. Margins are fixed, since a layout engine would double the time to draw."""
    made = Figure((width, height))
    axes = made.subplots(1, columns, squeeze=False, gridspec_kw=margins)[0]
    for one in axes:
        one.spines[["top", "right"]].set_visible(False)
    return made, axes


def plain_log(axis: Any) -> None:
    """Label a logarithmic axis without the typesetting of powers, which is slow to load."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}" if value >= 1 else f"{value:g}"))
    axis.set_minor_locator(NullLocator())


def data_url(picture: Figure) -> str:
    out = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "everyway"}):
        picture.savefig(out, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return "data:image/svg+xml;base64," + base64.b64encode(out.getvalue()).decode()


def task_times(seconds: Mapping[str, Sequence[float]]) -> Exhibit:
    height = 0.9 + 0.28 * len(seconds)
    picture, (axes,) = figure(8, height, left=0.3, right=0.97, bottom=0.55 / height, top=1 - 0.1 / height)
    # Evenly spaced ranks show the spread of any number of tasks in a hundred marks.
    marks = [np.quantile(times, np.linspace(0, 1, min(len(times), 100))).clip(1e-4) for times in seconds.values()]
    rows = np.repeat(np.arange(len(marks)), list(map(len, marks)))
    axes.plot(np.hstack(marks), rows, "|", color=INK, markersize=11, alpha=0.7)
    axes.set(xscale="log", xlabel="seconds for one task", ylim=(len(marks) - 0.5, -0.5))
    axes.set_xlim(10 ** np.floor(np.log10(min(map(min, marks)))), 10 ** np.ceil(np.log10(max(map(max, marks))) + 0.01))
    axes.set_yticks(
        range(len(marks)), [name if len(name) < 29 else name[:27] + "…" for name in seconds], parse_math=False
    )
    plain_log(axes.xaxis)
    return Exhibit(
        "Each dataset's work is split into tasks, one mark each. The closer they stand, the more evenly "
        "workers are used.",
        picture,
    )
