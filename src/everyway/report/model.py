"""The report as plain values. The terminal, REPORT.md and report.html each print this, and word nothing themselves."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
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
ON_THE_SOLUTIONS, RESTING = "verdict on the solutions", "what they rest on"
TEXT_HEADINGS = ("dataset", "question", "digest", "figure", "standing", "source", ON_THE_SOLUTIONS, RESTING)
_LINK = re.compile(r"(OEIS A[0-9]{6}|(?:https?://|(?<=\bat )(?=[\w.-]+\.[a-z]{2,}/))[\w./%#?=&~+-]*[\w/])", re.ASCII)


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
    anchor: str
    members: Sequence[Recount]
    figures: dict[str, Figure]
    """The main ones, by name."""
    further_figures: list[Figure]
    remarks: list[str]
    """What a reader must be told, such as that there is no count."""
    evidence: list[str]
    """For whoever asks: the runs that agree, where their parts come from, and their audits."""
    ok: bool
    terms: str = ""
    """What the names of its figures mean here."""

    @property
    def caveat(self) -> str:
        solutions = self.figures.get("solutions")
        return "This rests on one method." if solutions and solutions.style == "earlier-run" else ""

    @property
    def is_mixed(self) -> bool:
        """Whether its main figures have more standings than one cell of a table can hold."""
        return len({one.standing for one in self.figures.values()}) > 2

    @property
    def rests_on(self) -> str:
        """The standings of the main figures, each by name unless all stand alike."""
        alike = defaultdict(list)
        for one in self.figures.values():
            alike[one.standing].append(one.figure)
        named = (f"{' and '.join(figures).capitalize()}: {standing}." for standing, figures in alike.items())
        sentences = [f"{standing[:1].upper()}{standing[1:]}." for standing in alike] if len(alike) == 1 else named
        return " ".join([*sentences, self.caveat] if alike else self.remarks[:1]).strip()


class Section(NamedTuple):
    """The answers of one kind of puzzle."""

    title: str
    presenter: Presenter
    answers: list[Answer]

    @property
    def columns(self) -> dict[str, str]:
        """Its main figures, each with its heading."""
        return {name: one.figure for answer in self.answers for name, one in answer.figures.items()}


class Report(NamedTuple):
    ok: bool
    opening: str
    """The first sentence, which claims only what was done."""
    sections: list[Section]
    runs: list[dict[str, str]]
    """A table with one line for each dataset, by heading."""
    glossary: dict[str, str]

    @property
    def gist(self) -> str:
        """What the counts are of."""
        gists = dict.fromkeys(section.presenter.gist for section in self.sections)
        return " ".join(["Each line counts all the solutions of one puzzle.", *filter(None, gists)])

    @property
    def answers(self) -> list[Answer]:
        """What is wrong comes first."""
        return sorted((answer for section in self.sections for answer in section.answers), key=lambda one: one.ok)


def report_of(recounts: Sequence[Recount], summarised: Sequence[Summary] = ()) -> Report:
    """`summarised` are datasets whose rows the store doesn't keep."""
    summaries, groups, kinds = [found.summary for found in recounts], defaultdict(list), defaultdict(list)
    for found in (*recounts, *map(Recount, summarised)):
        groups[found.opened.header.question if found.opened and found.summary.ok else found.summary.name].append(found)
    for place, group in enumerate(groups.values(), 1):
        kinds[group[0].summary.puzzle or ""].append(_answer(group, f"answer-{place}"))
    sections = [_section(kind, kinds[kind]) for kind in sorted(kinds)]
    opening = "These numbers were found by the program everyway, and counted again from the files that it stored."
    if summarised:
        opening = f"{opening[:-1]}, except for {', '.join(summary.name for summary in summarised)}."
    if unsound := [summary.name for summary in summaries if not summary.ok]:
        names = ", ".join(unsound[:10]) + (" and others" if len(unsound) > 10 else "")
        some = f"{len(unsound):,} of {counted(len(recounts), 'dataset')}"
        opening = f"Some results here are incomplete or wrong: {some} ({names})."
    glossaries = [GLOSSARY, *(section.presenter.glossary for section in sections)]
    glossary = {word: meaning for words in glossaries for word, meaning in words.items()}
    return Report(not unsound, opening, sections, without_empty_columns(list(map(_run, summaries))), glossary)


def _presenter(found: Recount) -> Presenter:
    return (found.puzzle or Puzzle.kinds.get(found.summary.puzzle or "") or Puzzle).presenter


def _section(kind: str, answers: list[Answer]) -> Section:
    presenter = _presenter(answers[0].members[0])
    title = presenter.title or kind.capitalize() or "Other results"
    return Section(title, presenter, sorted(answers, key=lambda one: one.ok))


def conventions() -> list[str]:
    """The figures that have a column, in the order of the puzzle that has the most."""
    lists = sorted((family.presenter.conventions for family in Puzzle.kinds.values()), key=len, reverse=True)
    return list(dict.fromkeys(figure for figures in lists for figure in figures))


def main_standings(summary: Summary) -> str:
    """What the solutions and classes rest on, and any other figure with a column and a known value."""
    return summary.rests_on(*(one for one in conventions() if one in ("solutions", "classes") or one in summary.known))


def linked(source: str) -> Iterator[tuple[str, str | None]]:
    """The pieces of a source, each with its address if it is an entry of the OEIS or a place on the web."""
    for at, piece in enumerate(_LINK.split(source)):
        address = piece.replace("OEIS ", "oeis.org/")
        yield piece, None if at % 2 == 0 else address if "://" in address else f"https://{address}"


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


def _run(summary: Summary) -> dict[str, str]:
    nodes, time = (number(summary.nodes), duration(summary.seconds)) if summary.complete else ("", "")
    return {"dataset": summary.name, "digest": summary.digest or "", "nodes": nodes, "time": time}


def in_brief(summary: Summary) -> dict[str, str]:
    """Its line in a table that fits a terminal."""
    own = summary.standings.get("solutions") if summary.ok else None
    return {
        "dataset": summary.name,
        **{
            figure: "" if figure in summary.unsaid else number(summary.figures.get(figure))
            for figure in ("solutions", "classes")
        },
        "digest": summary.digest or "",
        ON_THE_SOLUTIONS: str(own) if own else summary.rests_on(),
    }


def _answer(group: list[Recount], anchor: str) -> Answer:
    first, *others = group = sorted(group, key=lambda found: (found.summary.classes is None, found.summary.nodes))
    summary, presenter, evidence = first.summary, _presenter(first), []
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
        evidence.append(f"The run {other.summary.name}{which} finds as many solutions{digest}.")
    evidence += [f"{found.summary.name}: {line}" for found in group for line in _history(found)]
    figures = _figures([found.summary for found in group], presenter)
    main = {name: figures.pop(name) for name in presenter.headline or presenter.conventions if name in figures}
    question = (presenter.question(first.puzzle) if first.puzzle else summary.labels.get("question")) or summary.name
    if omitted := first.puzzle and presenter.left_out(first.puzzle):
        question += f", leaving out {omitted}"
    terms = presenter.terms(first.puzzle) if first.puzzle else ""
    return Answer(question, anchor, group, main, list(figures.values()), remarks, evidence, summary.ok, terms)


def _figures(summaries: Sequence[Summary], presenter: Presenter) -> dict[str, Figure]:
    """Each figure in words, with the best standing that any of the datasets has for it."""
    columns, figures = conventions(), {}
    for name in dict.fromkeys([*columns, *(name for summary in summaries for name in summary.standings)]):
        if found := [
            summary.standings[name] for summary in summaries if name in summary.standings.keys() - summary.unsaid
        ]:
            best = min(found, key=lambda one: one.weakness)
            words = name.replace("_", " ") if name in columns else presenter.explain(name)
            style = best.standing.replace(" ", "-") if summaries[0].ok else "differs"
            standing = str(best) if summaries[0].ok or best.standing == "differs" else "differs"
            figures[name] = Figure(words, number(best.value), standing, best.source, style)
    return figures


def _history(found: Recount) -> list[str]:
    """Where a dataset's parts come from, and which audits they have had."""
    summary = found.summary
    if summary.complete and not found.opened:
        return ["Its rows are not kept here, so they were not counted again. These figures are from its summary.json."]
    lines = [f"{summary.provenance}."] if summary.provenance else []
    lines += [f"Audit {file}: {audit}" for file, audit in summary.audits.items()]
    if summary.complete and not summary.audits:
        lines.append("No audit of these parts is recorded.")
    return lines
