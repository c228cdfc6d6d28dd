"""Datasets as answers to questions: what was counted, how many, and what each figure rests on."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from everyway.audit.recount import Recount
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.text.words import counted
from everyway.report import tables

GLOSSARY = {
    "Class": "A group of solutions that differ only by one of the puzzle's symmetries, such as mirroring.",
    "Matches a publication": "Someone else has printed the same number. The OEIS is the On-Line Encyclopedia of "
    "Integer Sequences, at oeis.org, whose entries have names such as A141599.",
    "Matches a second method": "We know of no published value, but this project also found the number in a way that "
    "shares no code with the first.",
    "Matches an earlier run of ours": "Another run of this project's own search gave the same number. That shows only "
    "that it can be repeated.",
    "Counted once": "One run gave this number, and nothing has confirmed it yet.",
    "Dataset, task": "A dataset is the stored result of one run. A run is cut into tasks, which each write one file.",
    "Build": "One exact version of the program, named by a fingerprint of its source code.",
    "Audit": "A later check of a dataset's files, which may also compute some of its tasks again.",
    "Digest, nodes, time": "A fingerprint of the stored rows; the steps of the search; the time of all tasks together.",
}


class Answer(NamedTuple):
    question: str
    figures: list[dict[str, str]]
    """Rows as `tables.figure_rows` gives them, each with a `style` for its standing."""
    further_figures: list[dict[str, str]]
    remarks: list[str]
    histories: dict[str, list[str]]
    """The provenance and audits of each dataset that gives this answer."""
    ok: bool


def answers(recounts: Sequence[Recount]) -> list[Answer]:
    """Sound datasets with the same question and count are one answer. What is wrong comes first."""
    groups = defaultdict(list)
    for found in recounts:
        summary, puzzle = found.summary, found.puzzle
        question = (puzzle and puzzle.presenter.question(puzzle)) or summary.name
        groups[question, summary.solutions if summary.ok else summary.name].append(found)
    return sorted((_answer(question, group) for (question, _), group in groups.items()), key=lambda one: one.ok)


def _answer(question: str, group: list[Recount]) -> Answer:
    first, *others = sorted(group, key=lambda found: (found.summary.classes is None, found.summary.nodes))
    summary, presenter = first.summary, (first.puzzle or Puzzle).presenter
    remarks = tables.problems(summary)
    if not summary.complete:
        remarks.insert(0, "There is no count, because this dataset is incomplete.")
    elif summary.solutions is None:
        remarks.insert(0, f"This is {tables.answer(summary)}, and no count.")
    for other in others:
        how = other.puzzle and other.puzzle.presenter.manner(other.puzzle)
        digest = ", and the same digest" if summary.digest and summary.digest == other.summary.digest else ""
        which = f", which {how}," if how else ""
        remarks.append(f"The run {other.summary.name}{which} finds as many solutions{digest}.")
    rows = {
        figure: {**row, "style": summary.standings[figure].style if summary.ok else "differs"}
        for figure, row in tables.figure_rows(summary).items()
    }
    headline = [rows.pop(figure) for figure in presenter.headline or presenter.conventions if figure in rows]
    histories = {found.summary.name: tables.history(found.summary) for found in (first, *others)}
    return Answer(question, headline, list(rows.values()), remarks, histories, summary.ok)


def overall(recounts: Sequence[Recount]) -> str:
    """The page's first sentence, which claims only what was done."""
    if not (unsound := [found.summary.name for found in recounts if not found.summary.ok]):
        return "These numbers were found by the program everyway, and counted again from the files that it stored."
    names = ", ".join(unsound[:10]) + (" and others" if len(unsound) > 10 else "")
    return (
        f"Some results here are incomplete or wrong: {len(unsound):,} of {counted(len(recounts), 'dataset')} ({names})."
    )
