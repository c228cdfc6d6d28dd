"""The report as plain values. The terminal, REPORT.md and report.html each print this, and word nothing themselves."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from everyway.audit.recount import Recount
from everyway.core.protocol.presenter import Presenter
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.summary import Summary
from everyway.core.text.words import counted, duration, number

GLOSSARY = {
    "Class": "A group of solutions that differ only by one of the puzzle's symmetries, such as mirroring.",
    "Matches a publication": "Someone else has printed the same number. The OEIS is the On-Line Encyclopedia of "
    "Integer Sequences, at oeis.org, whose entries have names such as A141599.",
    "Matches a second method": "We know of no published value, but this project also found the number in an "
    "independent way.",
    "Matches an earlier run of ours": "Another run of this project's own search gave the same number. That shows only "
    "that it can be repeated.",
    "Worked out": "The number follows from other figures by arithmetic, and is as sure as the weakest of those.",
    "Dataset, task": "A dataset is the stored result of one run. A run is cut into tasks, which each write one file.",
    "Build": "One exact version of the program, named by a fingerprint of its source code.",
    "Audit": "A later check of a dataset's files, which may also compute some of its tasks again.",
    "Digest, nodes, time": "A fingerprint of the stored rows; the steps of the search; the time of all tasks together.",
}
TEXT_HEADINGS = ("dataset", "verdict", "digest", "figure", "standing", "source")


class Figure(NamedTuple):
    figure: str
    value: str
    standing: str
    source: str
    style: str
    """The standing as a word that a page's style sheet knows."""


class Answer(NamedTuple):
    """What the sound datasets of one question say together, or what one unsound dataset says."""

    question: str
    members: Sequence[Recount]
    figures: list[Figure]
    further_figures: list[Figure]
    remarks: list[str]
    histories: dict[str, list[str]]
    """The provenance and audits of each dataset that gives this answer."""
    ok: bool

    @property
    def presenter(self) -> Presenter:
        return (self.members[0].puzzle or Puzzle).presenter


class Report(NamedTuple):
    ok: bool
    opening: str
    """The first sentence, which claims only what was done."""
    datasets: list[dict[str, str]]
    """A table with one line for each dataset, by heading."""
    answers: list[Answer]
    """What is wrong comes first."""
    sources: list[str]
    summarised: Sequence[str]
    """Folders beside the datasets that hold only a summary."""
    glossary: dict[str, str]


def report_of(recounts: Sequence[Recount], summarised: Sequence[str] = ()) -> Report:
    summaries, groups = [found.summary for found in recounts], defaultdict(list)
    for found in recounts:
        groups[found.opened.header.question if found.opened and found.summary.ok else found.summary.name].append(found)
    answers = sorted(map(_answer, groups.values()), key=lambda one: one.ok)
    opening = "These numbers were found by the program everyway, and counted again from the files that it stored."
    if unsound := [summary.name for summary in summaries if not summary.ok]:
        names = ", ".join(unsound[:10]) + (" and others" if len(unsound) > 10 else "")
        some = f"{len(unsound):,} of {counted(len(recounts), 'dataset')}"
        opening = f"Some results here are incomplete or wrong: {some} ({names})."
    glossaries = [GLOSSARY, *(one.presenter.glossary for one in answers)]
    glossary = {word: meaning for words in glossaries for word, meaning in words.items()}
    datasets = without_empty_columns(list(map(_cells, summaries)))
    return Report(not unsound, opening, datasets, answers, _sources(summaries), summarised, glossary)


def conventions() -> list[str]:
    """The figures that have a column, in the order of the puzzle that has the most."""
    lists = sorted((family.presenter.conventions for family in Puzzle.kinds.values()), key=len, reverse=True)
    return list(dict.fromkeys(figure for figures in lists for figure in figures))


def verdict(summary: Summary) -> str:
    """What the solutions and classes rest on, and any other figure with a column and a known value."""
    return summary.rests_on(*(one for one in conventions() if one in ("solutions", "classes") or one in summary.known))


def by_source(summary: Summary) -> dict[str, str]:
    """The figures that each source vouches for."""
    figures = defaultdict(list)
    for figure, standing in summary.standings.items():
        if standing.source:
            figures[standing.source].append(figure.replace("_", " "))
    return {
        source: ", ".join(named if len(named) < 4 else [*named[:2], f"{len(named) - 2} more"])
        for source, named in figures.items()
    }


def without_empty_columns(rows: Sequence[dict[str, str]]) -> list[dict[str, str]]:
    used = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    return [{heading: row[heading] for heading in used} for row in rows]


def _cells(summary: Summary) -> dict[str, str]:
    figures = summary.figures
    return {
        "dataset": summary.name,
        **{figure.replace("_", " "): number(figures.get(figure)) for figure in conventions()},
        "digest": summary.digest or "",
        "nodes": number(summary.nodes) if summary.complete else "",
        "time": duration(summary.seconds) if summary.complete else "",
        "verdict": verdict(summary),
    }


def _sources(summaries: Sequence[Summary]) -> list[str]:
    names = defaultdict(list)
    for summary in summaries:
        for source, figures in by_source(summary).items():
            names[source, figures].append(summary.name)
    return [f"Known {figures} of {', '.join(named)}: {source}." for (source, figures), named in names.items()]


def _answer(group: list[Recount]) -> Answer:
    first, *others = group = sorted(group, key=lambda found: (found.summary.classes is None, found.summary.nodes))
    summary, presenter = first.summary, (first.puzzle or Puzzle).presenter
    remarks = [f"Problem: {problem}." for problem in summary.problems[:10]]
    remarks += [f"There are {len(summary.problems) - 10} more problems."] if summary.problems[10:] else []
    if not summary.complete:
        remarks.insert(0, "There is no count, because this dataset is incomplete.")
    elif summary.solutions is None:
        remarks.insert(0, f"This is {summary.headline}, and no count.")
    for other in others:
        how = other.puzzle and other.puzzle.presenter.manner(other.puzzle)
        digest = ", and the same digest" if summary.digest and summary.digest == other.summary.digest else ""
        which = f", which {how}," if how else ""
        remarks.append(f"The run {other.summary.name}{which} finds as many solutions{digest}.")
    figures = _figures([found.summary for found in group], presenter)
    main = [figures.pop(figure) for figure in presenter.headline or presenter.conventions if figure in figures]
    question = (first.puzzle and presenter.question(first.puzzle)) or summary.name
    histories = {found.summary.name: _history(found.summary) for found in group}
    return Answer(question, group, main, list(figures.values()), remarks, histories, summary.ok)


def _figures(summaries: Sequence[Summary], presenter: Presenter) -> dict[str, Figure]:
    """Each figure in words, with the best standing that any of the datasets has for it."""
    columns, figures = conventions(), {}
    for name in dict.fromkeys([*columns, *(name for summary in summaries for name in summary.standings)]):
        if found := [summary.standings[name] for summary in summaries if name in summary.standings]:
            best = min(found, key=lambda one: one.weakness)
            words = name.replace("_", " ") if name in columns else presenter.explain(name)
            style = best.standing.replace(" ", "-") if summaries[0].ok else "differs"
            figures[name] = Figure(words, number(best.value), str(best), best.source, style)
    return figures


def _history(summary: Summary) -> list[str]:
    """Where a dataset's parts come from, and which audits they have had."""
    lines = [f"{summary.provenance}."] if summary.provenance else []
    lines += [f"Audit {file}: {audit}" for file, audit in summary.audits.items()]
    if summary.complete and not summary.audits:
        lines.append("No audit of these parts is recorded.")
    return lines
