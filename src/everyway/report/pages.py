"""The report as a web page, which is one file and fetches nothing."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from everyway.core.protocol.presenter import Exhibit
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.text.charts import INK, WIDTH, figure, plain_log
from everyway.core.text.templating import render, templates
from everyway.report.model import Answer, Report

PICTURE_BYTES = 1_500_000
"""Once its puzzle has used up its portion of these, a dataset gets no pictures."""
MOST_TIMED, MOST_MARKS = 12, 100
"""Rows of the chart of tasks, and marks in a row."""
_OF_A_RUN = ("dataset", "digest", "nodes", "time")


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
    families: dict[type[Puzzle] | None, list[Answer]] = defaultdict(list)
    for answer in report.answers:
        puzzle = answer.members[0].puzzle
        families[type(puzzle) if puzzle and answer.presenter.introduction else None].append(answer)
    others, emblems = families.pop(None, []), set[str]()
    room = PICTURE_BYTES // max(1, len(families))
    seconds = {
        found.summary.name: [receipt.seconds for receipt in found.opened.manifest.receipts or []]
        for answer in report.answers
        for found in answer.members
        if found.opened and found.summary.complete
    }
    # Sorted by kind, so that the order of the sections doesn't depend on the datasets' names.
    in_order = sorted(families.values(), key=lambda answers: answers[0].members[0].summary.puzzle or "")
    return render(
        "everyway.report",
        "report.html",
        title="Every solution, counted" if report.ok else "An unfinished or faulty count",
        report=report,
        sections=[_section(answers, room, emblems) for answers in in_order],
        others=others,
        runs=[{heading: cell for heading, cell in row.items() if heading in _OF_A_RUN} for row in report.datasets],
        task_times=task_times(seconds) if seconds else None,
    )


def _section(answers: Sequence[Answer], room: int, emblems: set[str]) -> dict[str, Any]:
    """`emblems` are the captions of those that earlier sections have shown."""
    show, datasets = templates("everyway.report").get_template("parts.html").module.show, []  # type: ignore[attr-defined]
    presenter, members = answers[0].presenter, [found for answer in answers for found in answer.members]
    sound = [found for found in members if found.summary.ok]
    for found in sound:
        if room > 0:
            figures = [show(exhibit) for exhibit in presenter.exhibits(found.puzzle, found.tally, found.examples)]
            datasets.append((found.summary.name, found.summary.labels, figures))
            room -= sum(map(len, figures))
    if (emblem := presenter.emblem()) and emblem.caption in emblems:
        emblem = None
    emblems.update([emblem.caption] if emblem else [])
    return {
        "title": presenter.title or str(members[0].summary.puzzle).capitalize(),
        "introduction": presenter.introduction,
        "emblem": emblem,
        "side_by_side": presenter.side_by_side([(found.puzzle, found.summary) for found in members]),
        "answers": answers,
        "datasets": datasets,
        "more": len(sound) - len(datasets),
        "overview": presenter.overview([(found.puzzle, found.summary.figures) for found in sound]) if sound else [],
    }
