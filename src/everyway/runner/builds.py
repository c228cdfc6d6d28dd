"""Whether parts may be added up: only if one build wrote them all.

Two builds may have the same tree and still count it differently, and no checksum would show that. A resume, the last
shard and a merge all ask here.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from everyway.cluster.identity import IDENTITY
from everyway.core.text.words import ranges
from everyway.store.manifest import Header
from everyway.store.opened import Opened
from everyway.store.origin import Build, build_of
from everyway.store.releases import RELEASED


def running_build(header: Header) -> Build:
    """The build of a part that this process adds. The puzzle's own code was held to the header's beforehand."""
    return build_of({**header.versions, "source": IDENTITY["source"]})


def mixture(copies: Sequence[Opened], computing: bool = False) -> str | None:
    """Why the parts that were looked into can't be added up, if they can't. This process may be `computing` more."""
    claims = [claim for opened in copies for claim in _claims(opened)]
    claims += [(running_build(copies[0].header), "is the one that is running")] if computing else []
    if len({_as_compared(build) for build, _ in claims}) == 1:
        return None
    return "\n".join(
        [
            f"{copies[0].dataset.name} would have parts of different builds, and those are never added up:",
            *(f"  build {build} {did}" for build, did in claims),
            "One build must do all of its tasks",
        ]
    )


def _claims(opened: Opened) -> Iterator[tuple[Build, str]]:
    """A part without an origin is of the build that planned its folder. So is one that a complete manifest lists."""
    planner, others = build_of(opened.header.versions), defaultdict(list)
    yield planner, f"began {opened.dataset}"
    for task, part in sorted(opened.parts.items()):
        if part.origin and part.origin.build != planner and not opened.listed(task):
            others[part.origin.build].append(task)
    for build, tasks in others.items():
        yield build, f"wrote {'task' if len(tasks) == 1 else 'tasks'} {ranges(tasks)} there"


def _as_compared(build: Build) -> tuple[str, str]:
    source, _, puzzle = build.partition("+")
    return IDENTITY["source"] if source in RELEASED else source, puzzle
