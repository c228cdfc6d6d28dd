"""Write reports and pages, but never over a file of the user's."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import msgspec

from everyway.audit.recount import Recount
from everyway.core.errors import InputError
from everyway.core.protocol.evidence import STANDINGS, Standing
from everyway.core.protocol.summary import Summary
from everyway.core.text.templating import is_ours
from everyway.report import tables
from everyway.report.model import Report, report_of
from everyway.store.folder import Missing, StorageError
from everyway.store.layout import REPORTS, Store

_OUR_TABLE = b"name,verdict,.*,known_classes,"


def refuse_overwriting(store: Store) -> None:
    """A file that doesn't begin as ours do is the user's."""
    entries = store.entries()
    for file in entries.keys() & set(REPORTS):
        if entries[file]["type"] == "directory":
            raise InputError(f"{store}/{file} is a folder, where everyway would write a file; move it away.")
        with suppress(Missing), store.reading(file) as source:
            if not (is_ours(beginning := source.read(1 << 16)) or re.match(_OUR_TABLE, beginning)):
                raise InputError(f"{store}/{file} was not written by everyway, and would be replaced; move it away.")


def write(store: Store, file: str, text: str) -> None:
    with store.publishing(file, staging=".") as upload:
        upload.write(text.encode())


def write_reports(store: Store, recounts: Sequence[Recount]) -> Report:
    from everyway.report.pages import report_page

    recounts = [found._replace(summary=_without_paths(found.summary, store)) for found in recounts]
    report = report_of(recounts, _only_summarised(store, {found.summary.name for found in recounts}))
    for file, text in zip(
        REPORTS, (tables.markdown(report), tables.counts_csv(recounts), report_page(report)), strict=True
    ):
        write(store, file, text)
    return report


def _without_paths(summary: Summary, store: Store) -> Summary:
    """A report is meant to be published, so it names files from the store down."""
    problems = [problem.replace(f"{store}/", "").replace(f"{store.path}/", "") for problem in summary.problems]
    return replace(summary, problems=problems)


class _Kept(msgspec.Struct):
    """What a report takes from a `summary.json`."""

    puzzle: str | None = None
    question: str = ""
    standings: dict[str, dict[str, Any]] = {}


def _only_summarised(store: Store, datasets: Collection[str]) -> list[Summary]:
    """The folders that hold a `summary.json` in place of a dataset that is too large to keep."""
    folders = [name for name, entry in store.entries().items() if entry["type"] == "directory" and name not in datasets]
    found = []
    for name in sorted(folders):
        with suppress(StorageError, Missing, msgspec.DecodeError, TypeError):  # Then it is no summary of ours.
            kept = msgspec.json.decode(store.contents(f"{name}/summary.json"), type=_Kept)
            standings = {figure: Standing(**one) for figure, one in kept.standings.items()}
            if all(one.standing in STANDINGS and type(one.value) is int for one in standings.values()) and standings:
                summary = Summary(name, name, "complete", "no known value", puzzle=kept.puzzle, standings=standings)
                found.append(replace(summary, labels={"question": kept.question}))
    return found
