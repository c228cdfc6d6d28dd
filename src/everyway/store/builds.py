"""Which build wrote each part.

A part says so itself, unless commit 7284739 or an earlier one wrote it. Such a part is taken to be of the build that
planned its folder. A merge that moves it into a folder of another build leaves a note of where it came from.
"""

import uuid
from collections import defaultdict
from collections.abc import Mapping

from everyway.core.protocol.evidence import Provenance
from everyway.store import notes
from everyway.store.layout import BUILDS, Dataset
from everyway.store.origin import Build, build_of
from everyway.store.state import State

PRESUMED = " (going by the folder)"
"""Follows a build that the parts don't name themselves, so that it never passes for one that they do."""


def builds_of(state: State) -> dict[int, Build]:
    """The build that wrote each part that has been read, by task."""
    noted: dict[str, Build] = {}
    if not all(part.origin for part in state.parts.values()):
        for file in notes.files_in(state.dataset, BUILDS):
            note = notes.read(state.dataset, file)
            noted |= dict.fromkeys(note["seals"], note["build"])
    planner = build_of(state.header.versions) + PRESUMED
    return {
        task: part.origin.build if part.origin else noted.get(part.seal, planner) for task, part in state.parts.items()
    }


def note_builds(dataset: Dataset, planner: Build, by_seal: Mapping[str, Build]) -> None:
    """Record the builds of older parts that are about to be copied in, where they would be taken for the planner's."""
    seals = defaultdict(list)
    for seal, build in by_seal.items():
        if build.endswith(PRESUMED) and build != planner + PRESUMED:
            seals[build].append(seal)
    for build, theirs in seals.items():
        notes.write(dataset, f"{BUILDS}/{uuid.uuid4().hex[:8]}.json", {"build": build, "seals": theirs})


def provenance(state: State) -> Provenance | None:
    """Where the parts come from. It is None unless every part that is there has been read."""
    if state.unread or not state.parts:
        return None
    origins = [part.origin for part in state.parts.values() if part.origin]
    return Provenance(
        tasks=len(state.parts),
        unknown=len(state.parts) - len(origins),
        builds=sorted({origin.build for origin in origins}),
        processors=sorted({origin.processor for origin in origins}),
        machines=sorted({origin.machine for origin in origins}),
        first_ended=min((origin.ended for origin in origins), default=None),
        last_ended=max((origin.ended for origin in origins), default=None),
    )
