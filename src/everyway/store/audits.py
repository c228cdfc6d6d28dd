"""The records that `verify --record` adds to a dataset."""

import uuid
from dataclasses import asdict

from everyway.core.protocol.evidence import Audit
from everyway.store import notes
from everyway.store.folder import Damaged
from everyway.store.layout import AUDITS, Dataset
from everyway.store.state import State


def write(dataset: Dataset, audit: Audit) -> str:
    """Store an audit, and return the file's name. Each has a file of its own, so two at once can't lose each other."""
    file = f"{AUDITS}/{audit.ended[:10]}-{uuid.uuid4().hex[:8]}.json"
    notes.write(dataset, file, asdict(audit))
    return file


def of_present_parts(state: State) -> tuple[dict[str, Audit], list[str]]:
    """The records of just the parts that were read, by file, oldest first; and why any others are ignored."""
    found, ignored = {}, []
    for file in notes.files_in(state.dataset, AUDITS):
        try:
            content = notes.read(state.dataset, file)
            audit = Audit(**{name: content[name] for name in Audit.__dataclass_fields__})
        except (Damaged, KeyError):
            ignored.append(f"{file} is damaged or is no record of an audit, and is ignored")
            continue
        if audit.parts == state.fingerprint:
            found[file] = audit
        else:
            ignored.append(f"{file} is of other parts than the present ones, and is ignored")
    return dict(sorted(found.items(), key=lambda entry: entry[1].ended)), ignored
