"""The records that `verify --record` adds to a dataset."""

import re
import uuid
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import msgspec

from everyway.core.protocol.evidence import Audit
from everyway.store import checksummed
from everyway.store.folder import Damaged
from everyway.store.layout import AUDITS, Dataset
from everyway.store.manifest import Header, Receipt, total
from everyway.store.markers import Markers
from everyway.store.opened import Opened

_DISMISS = " (delete that file only if you know that the audit itself was at fault)"


class Records(NamedTuple):
    present: dict[str, Audit]
    """Those that speak of the present parts, by file, oldest first."""
    failures: list[str]
    ignored: list[str]


def mark(header: Header, receipt: Receipt) -> str:
    """A hash of one result, which is the same however often it is computed."""
    return checksummed.checksum([header.plan, receipt.task, receipt.rows, receipt.digest, receipt.counts])[:16]


def write(dataset: Dataset, audit: Audit) -> str:
    """Store an audit, and return the file's name. Each has a file of its own, so two at once can't lose each other."""
    file = f"{AUDITS}/{audit.ended[:10]}-{uuid.uuid4().hex[:8]}.json"
    with Markers() as markers:
        markers.place(dataset)
        checksummed.write(dataset, file, asdict(audit))
    return file


def records(opened: Opened) -> Records:
    """A failed audit stands for as long as the dataset has a result that failed. Any other is of the very files."""
    dataset, receipts, found = opened.dataset, opened.manifest.receipts or [], Records({}, [], [])
    for file in checksummed.files_in(dataset, AUDITS):
        try:
            audit = _upgraded(checksummed.read(dataset, file), opened)
        except (Damaged, msgspec.ValidationError):
            if re.fullmatch(f"{AUDITS}/[-0-9]{{11}}[0-9a-f]{{8}}.json", file):
                found.failures.append(f"{dataset}/{file} is damaged, and may record a failure; restore or delete it")
            else:
                found.ignored.append(f"{file} is no record of an audit, and is ignored")
            continue
        if audit.outcome == "failed" and _is_by_other_code(audit, opened.header):
            found.ignored.append(f"{file} was made with other code of the puzzle, is no evidence, and is ignored")
        elif audit.wrong and {mark(opened.header, one) for one in (*receipts, total(receipts))} & set(audit.wrong):
            found.present[file] = audit
            found.failures.append(f"the audit recorded in {dataset}/{file} failed: {audit.problems[0]}{_DISMISS}")
        elif not opened.unread and audit.parts == opened.fingerprint:
            found.present[file] = audit
        elif not opened.unread:
            found.ignored.append(f"{file} is of other parts than the present ones, and is ignored")
    return found._replace(present=dict(sorted(found.present.items(), key=lambda entry: entry[1].ended)))


def _is_by_other_code(audit: Audit, header: Header) -> bool:
    """A record names the user's code by its hash in the header or, if it is older, by that of its files."""
    return audit.build.partition("+")[2] not in (header.versions.get("puzzle", ""), header.versions.get("files"))


def _upgraded(stored: dict[str, Any], opened: Opened) -> Audit:
    """A failure that was recorded without marks is that of the results which it quotes, or of the very files."""
    audit, header, receipts = msgspec.convert(stored, Audit), opened.header, opened.manifest.receipts or []
    if "wrong" in stored or audit.outcome != "failed":
        return audit
    text = "\n".join(audit.problems)
    wrong = [one for one in receipts if f"{header.part(one.task)} says {one}, but" in text]
    if audit.parts == Opened(opened.dataset, opened.manifest, opened.puzzle).look_into().fingerprint:
        wrong.append(total(receipts))
    return replace(audit, wrong=[mark(header, one) for one in wrong])
