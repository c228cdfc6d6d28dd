"""Datasets as answers to questions: what was counted, how many, and why that can be trusted."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from everyway.audit.recount import Recount
from everyway.core.words import counted, number
from everyway.report import tables

GLOSSARY = {
    "Class": "The solutions that the puzzle's symmetries, such as mirroring, map to each other.",
    "Matches a publication": "Someone else has printed the same number. The OEIS is the On-Line Encyclopedia of "
    "Integer Sequences, at oeis.org, whose entries have names such as A141599.",
    "Matches a second method": "The number is not published, but this project also found it in a way that shares no "
    "code with the search.",
    "Matches an earlier run of ours": "The number is not published, and rests on this project's own searches alone.",
    "Digest, nodes, time": "A fingerprint of the stored rows; the steps of the search; the time of all tasks together.",
}


class Answer(NamedTuple):
    question: str
    figure: str
    unit: str
    verdict: str
    standing: str
    """`wrong`, or the basis with hyphens."""
    grounds: list[str]
    datasets: list[str]


def answers(recounts: Sequence[Recount]) -> list[Answer]:
    """Sound datasets with the same question and count are one answer. What is wrong comes first."""
    groups = defaultdict(list)
    for found in recounts:
        summary, puzzle = found.summary, found.puzzle
        question = (puzzle and puzzle.presenter.question(puzzle)) or summary.name
        groups[question, summary.solutions if summary.ok else summary.name].append(found)
    return sorted(
        (_answer(question, group) for (question, _), group in groups.items()), key=lambda one: one.standing != "wrong"
    )


def _answer(question: str, group: list[Recount]) -> Answer:
    first, *others = sorted(group, key=lambda found: (found.summary.classes is None, found.summary.nodes))
    summary = first.summary
    grounds = [f"{problem}." for problem in summary.problems[:10]]
    if summary.compared:
        grounds.append(f"Known from {tables.sources(summary)}.")
    for other in others:
        how = other.puzzle and other.puzzle.presenter.manner(other.puzzle)
        digest = ", and the same digest" if summary.digest and summary.digest == other.summary.digest else ""
        grounds.append(
            f"The run {other.summary.name}{f', which {how},' if how else ''} finds as many solutions{digest}."
        )
    if summary.solutions is None:
        count, unit = "", tables.answer(summary).capitalize() if summary.complete else "No count"
    else:
        classes = "" if summary.classes is None else f" in {counted(summary.classes, 'class', 'classes')}"
        count, unit = number(summary.solutions), ("solution" if summary.solutions == 1 else "solutions") + classes
    standing = summary.basis.replace(" ", "-") if summary.ok else "wrong"
    names = [found.summary.name for found in (first, *others)]
    return Answer(question, count, unit, tables.verdict(summary).capitalize(), standing, grounds, names)


def overall(found: Sequence[Answer]) -> str:
    phrases = {
        "wrong": "wrong or incomplete",
        "publication": "confirmed by a publication",
        "second-method": "confirmed by a second method",
        "earlier-run": "confirmed only by this project's own runs",
        "nothing": "with nothing to compare with",
    }
    standings = Counter(one.standing for one in found)
    shares = [f"{standings[standing]:,} {phrase}" for standing, phrase in phrases.items() if standings[standing]]
    return f"{counted(len(found), 'result')}: {', '.join(shares)}."
