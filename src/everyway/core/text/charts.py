"""The look that all pictures share."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

INK, ACCENT, FAINT = "#1f4e79", "#d1495b", "#c4c9d0"
WIDTH = 3.7
"""The width of a picture in inches. A phone shows that much without shrinking the text."""


def figure(width: float, height: float, columns: int = 1, **margins: Any) -> tuple[Figure, Any]:
    """A figure and its row of axes. Margins are fixed, since a layout engine would double the time to draw."""
    made = Figure((width, height))
    axes = made.subplots(1, columns, squeeze=False, gridspec_kw=margins)[0]
    for one in axes:
        one.spines[["top", "right"]].set_visible(False)
    return made, axes


def plain_log(axis: Any) -> None:
    """Label a logarithmic axis without the typesetting of powers, which is slow to load."""
    axis.set_major_formatter(FuncFormatter(_in_words))
    axis.set_minor_locator(NullLocator())


def _in_words(value: float, _: object) -> str:
    for size, word in (
        (1e18, "quintillion"),
        (1e15, "quadrillion"),
        (1e12, "trillion"),
        (1e9, "billion"),
        (1e6, "million"),
    ):
        if value >= size:
            return f"{value / size:,.0f} {word}"
    return f"{value:,.0f}" if value >= 1 else f"{value:g}"
