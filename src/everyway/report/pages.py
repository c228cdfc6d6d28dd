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
from matplotlib.figure import Figure

from everyway.audit.recount import Recount
from everyway.core.protocol.presenter import Exhibit, Shown
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.text.charts import INK, WIDTH, figure, plain_log
from everyway.core.text.templating import templates
from everyway.report import tables
from everyway.report.answers import GLOSSARY, answers, overall

PICTURE_BYTES = 1_500_000
"""Once its puzzle has had its share of these, a dataset gets no pictures."""
MOST_TIMED, MOST_MARKS = 12, 100
"""Rows of the chart of tasks, and marks in a row."""
_OF_A_RUN = ("dataset", "digest", "nodes", "time")


def data_url(picture: Figure) -> str:
    out = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "everyway"}), warnings.catch_warnings():
        # Text stays text in these pictures, so it is the browser's fonts that count.
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")
        picture.savefig(out, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return "data:image/svg+xml;base64," + base64.b64encode(out.getvalue()).decode()


def task_times(seconds: Mapping[str, Sequence[float]]) -> Exhibit:
    longest = sorted(seconds, key=lambda name: -sum(seconds[name]))[:MOST_TIMED]
    height = 0.7 + 0.42 * len(longest)
    picture, (axes,) = figure(WIDTH, height, left=0.08, right=0.92, bottom=0.55 / height, top=1)
    for row, name in enumerate(longest):
        marks = np.quantile(seconds[name], np.linspace(0, 1, min(len(seconds[name]), MOST_MARKS))).clip(1e-4)
        axes.plot(marks, np.full(len(marks), row), "|", color=INK, markersize=9, alpha=0.7)
        label = name if len(name) < 33 else name[:31] + "…"
        axes.text(0, row - 0.25, label, transform=axes.get_yaxis_transform(), parse_math=False)
    axes.set(xscale="log", xlabel="seconds for one task", ylim=(len(longest) - 0.6, -0.7), yticks=[])
    axes.set_xlim(10 ** np.floor(np.log10(axes.dataLim.x0)), 10 ** np.ceil(np.log10(axes.dataLim.x1) + 0.01))
    axes.spines["left"].set_visible(False)
    plain_log(axes.xaxis)
    which = "" if len(longest) == len(seconds) else f" of the {len(longest)} longest runs"
    return Exhibit(
        f"The times of the tasks{which}. A run of over {MOST_MARKS} tasks gets that many marks, at even ranks. The "
        "closer they stand, the more evenly workers are used.",
        picture,
    )


_TEMPLATES = templates("everyway.report")
_TEMPLATES.filters["data_url"] = data_url
_TEMPLATES.filters["text_columns"] = lambda frame: [
    name for name in frame if not frame[name].astype(str).str.fullmatch("[-0-9,.]+").all()
]
_TEMPLATES.tests["table"] = lambda content: isinstance(content, pd.DataFrame)


def _page(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)


def solution_page(shown: Shown) -> str:
    return _page("solution.html", title=shown.title, text=shown.text, exhibits=shown.exhibits())


def report_page(recounts: Sequence[Recount], summarised: Sequence[str] = ()) -> str:
    """`summarised` are folders beside the datasets that hold only a summary."""
    families: dict[type[Puzzle] | None, list[Recount]] = defaultdict(list)
    for found in recounts:
        families[type(found.puzzle) if found.puzzle and found.puzzle.introduction else None].append(found)
    others, emblems = families.pop(None, []), set[str]()
    room = PICTURE_BYTES // max(1, len(families))
    runs = [
        {heading: cell for heading, cell in tables.cells(found.summary).items() if heading in _OF_A_RUN}
        for found in recounts
    ]
    seconds = {found.summary.name: found.task_seconds for found in recounts if found.task_seconds}
    sound = all(found.summary.ok for found in recounts)
    glossaries = [GLOSSARY, *(family.presenter.glossary for family in families if family)]
    return _page(
        "report.html",
        title="Every solution, counted" if sound else "An unfinished or faulty count",
        sound=sound,
        overall=overall(recounts),
        sections=[_section(family, members, room, emblems) for family, members in _in_order(families)],
        others=answers(others),
        summarised=summarised,
        glossary={word: meaning for words in glossaries for word, meaning in words.items()},
        runs=tables.without_empty_columns(runs),
        task_times=task_times(seconds) if seconds else None,
    )


def _in_order(families: Mapping[type[Puzzle] | None, list[Recount]]) -> list[tuple[type[Puzzle], list[Recount]]]:
    """The families sorted by kind, so that the order of the sections doesn't depend on the datasets' names."""
    return sorted(((family, members) for family, members in families.items() if family), key=lambda one: one[0].kind)


def _section(family: type[Puzzle], members: Sequence[Recount], room: int, emblems: set[str]) -> dict[str, Any]:
    """`emblems` are the captions of those that earlier sections have shown."""
    show, datasets = _TEMPLATES.get_template("parts.html").module.show, []  # type: ignore[attr-defined]
    complete = [(found.puzzle, found) for found in members if found.puzzle and found.summary.complete]
    for puzzle, found in complete:
        if room > 0:
            figures = [show(exhibit) for exhibit in puzzle.exhibits(found.tally, found.examples)]
            datasets.append((found.summary.name, puzzle.labels, figures))
            room -= sum(map(len, figures))
    if (emblem := family.presenter.emblem()) and emblem.caption in emblems:
        emblem = None
    emblems.update([emblem.caption] if emblem else [])
    return {
        "family": family,
        "emblem": emblem,
        "side_by_side": family.presenter.side_by_side([(found.puzzle, found.summary) for found in members]),
        "answers": answers(members),
        "datasets": datasets,
        "more": len(complete) - len(datasets),
        "overview": family.overview([(puzzle, found.summary.figures) for puzzle, found in complete])
        if complete
        else [],
    }
