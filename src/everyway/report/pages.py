"""The report as a web page, which is one file and fetches nothing."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from everyway.core.protocol.presenter import Exhibit
from everyway.core.text.charts import INK, WIDTH, figure, plain_log
from everyway.core.text.templating import render, templates
from everyway.report.model import Report, Section, linked

PICTURE_BYTES = 1_500_000
"""Once its puzzle has used up its portion of these, a dataset gets no pictures."""
MOST_TIMED, MOST_MARKS = 12, 100
"""Rows of the chart of tasks, and marks in a row."""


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


def report_page(report: Report) -> str:
    room, emblems = PICTURE_BYTES // len(report.sections), set[str]()
    seconds = {
        found.summary.name: [receipt.seconds for receipt in found.opened.manifest.receipts or []]
        for answer in report.answers
        for found in answer.members
        if found.opened and found.summary.complete
    }
    return render(
        "everyway.report",
        "report.html",
        title="Every solution, counted" if report.ok else "An unfinished or faulty count",
        report=report,
        linked=linked,
        sections=[(section, _pictures(section, room, emblems)) for section in report.sections],
        task_times=task_times(seconds) if seconds else None,
    )


def _pictures(section: Section, room: int, emblems: set[str]) -> dict[str, Any]:
    """`emblems` are the captions of those that earlier sections have shown."""
    show = templates("everyway.report").get_template("parts.html").module.show  # type: ignore[attr-defined]
    presenter, by_name = section.presenter, {}
    sound = [found for answer in section.answers for found in answer.members if found.summary.ok and found.puzzle]
    for found in sound:
        if room > 0:
            figures = [show(exhibit) for exhibit in presenter.exhibits(found.puzzle, found.tally, found.examples)]
            by_name[found.summary.name], room = figures, room - sum(map(len, figures))
    if (emblem := presenter.emblem()) and emblem.caption in emblems:
        emblem = None
    emblems.update([emblem.caption] if emblem else [])
    return {
        "emblem": emblem,
        "by_name": by_name,
        "more": len(sound) - len(by_name),
        "overview": presenter.overview([(found.puzzle, found.summary.figures) for found in sound]) if sound else [],
    }
