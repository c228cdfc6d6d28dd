"""Web pages that are one file each, and fetch nothing."""

import base64
import io
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from everyway.audit.recount import Recount
from everyway.core.charts import INK, figure, plain_log
from everyway.core.presenter import Exhibit, Shown
from everyway.core.puzzle import Puzzle
from everyway.report import tables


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


_TEMPLATES = Environment(
    loader=PackageLoader("everyway.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["data_url"] = data_url
_TEMPLATES.tests["table"] = lambda content: isinstance(content, pd.DataFrame)


def _page(template: str, **values: Any) -> str:
    with warnings.catch_warnings():
        # Text stays text in these pictures, so it is the browser's fonts that count.
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")
        return _TEMPLATES.get_template(template).render(values)


def solution_page(shown: Shown) -> str:
    return _page("solution.html", title=shown.title, text=shown.text, exhibits=shown.exhibits())


def report_page(recounts: Sequence[Recount]) -> str:
    families: dict[type[Puzzle], list[tuple[Puzzle, Recount]]] = defaultdict(list)
    for found in recounts:
        if found.puzzle:
            families[type(found.puzzle)].append((found.puzzle, found))
    sections = [
        {
            "family": family,
            "datasets": [
                (found.summary.name, puzzle.labels, puzzle.exhibits(found.tally, found.examples))
                for puzzle, found in members
            ],
            "overview": family.overview([(puzzle, found.summary.figures) for puzzle, found in members]),
        }
        for family, members in families.items()
        if family.introduction
    ]
    seconds = {found.summary.name: found.task_seconds for found in recounts if found.task_seconds}
    return _page(
        "report.html",
        title="Every solution, counted",
        summaries=[found.summary for found in recounts],
        tables=tables,
        sections=sections,
        task_times=task_times(seconds) if seconds else None,
    )
