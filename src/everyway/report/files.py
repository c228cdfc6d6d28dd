"""Write reports and pages, but never over a file of the user's."""

import re
from collections.abc import Sequence
from contextlib import suppress

from everyway.audit.recount import Recount
from everyway.core.errors import InputError
from everyway.report import tables
from everyway.store.folder import Missing
from everyway.store.layout import REPORTS, Store

_OURS = (
    rb"<!-- Written by everyway|<!doctype html>\s*<!-- Written by everyway|name,verdict,solutions,.*,known_classes,|\Z"
)


def refuse_overwriting(store: Store, files: Sequence[str] = REPORTS) -> None:
    """A file that doesn't begin as ours do is the user's."""
    entries = store.entries()
    for file in entries.keys() & files:
        if entries[file]["type"] == "directory":
            raise InputError(f"{store}/{file} is a folder, where everyway would write a file; move it away.")
        with suppress(Missing), store.reading(file) as source:
            if not re.match(_OURS, source.read(1000)):
                raise InputError(f"{store}/{file} was not written by everyway, and would be replaced; move it away.")


def write(store: Store, file: str, text: str) -> None:
    with store.publishing(file, staging=".") as upload:
        upload.write(text.encode())


def write_reports(store: Store, recounts: Sequence[Recount]) -> None:
    from everyway.report.pages import report_page

    summaries = [found.summary for found in recounts]
    texts = tables.markdown(summaries), tables.counts_csv(summaries), report_page(recounts)
    for file, text in zip(REPORTS, texts, strict=True):
        write(store, file, text)
