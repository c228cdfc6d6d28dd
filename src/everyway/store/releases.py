"""What older releases stored, turned into what this one stores. docs/architecture.md names what can't be done here."""

import sys
from collections.abc import Mapping
from typing import Any

from everyway.core.own_code.modules import source_hash
from everyway.core.own_code.source import outside_code, seen_code, short_hash
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.search import Mode

RELEASED = ("b2d0bc41907102ea", "716e831a3d93d382", "07e515d80fe0e996", "3f7f8a5cc177b83b", "269aaf7904c7ff1a")
"""These builds count as the running one, because the tests finish their datasets."""


def todays_header(stored: dict[str, Any]) -> dict[str, Any]:
    """The keys of a header, from those of any release."""
    family = Puzzle.kinds.get(stored["puzzle"]["kind"], Puzzle)
    known = {name: [*one[:2], "no source"] if one[2:] == ["nothing"] else one for name, one in stored["known"].items()}
    lacking = {"way_options": dict(family.way_options), "widened": []}
    return {**lacking, **stored, "known": known, "tree": stored.get("tree") or {}}


def todays_description(stored: dict[str, Any]) -> dict[str, Any]:
    """The keys in a part's footer, from those of any release."""
    return {"format": 1, **stored}


def made_by_a_release(puzzle: Puzzle, mode: Mode, versions: Mapping[str, str]) -> bool:
    """Whether a released build may have stored these `versions` for the user's code at hand.

    The oldest name no class. Of a class that can't be imported, they have a hash of what can no longer be compared.
    """
    if versions["source"] not in RELEASED:
        return False
    seen, code = seen_code(puzzle, whole=True), versions["puzzle"]
    if "class" in versions:
        return code == seen["puzzle"]
    if "<locals>" in type(puzzle).__qualname__ or not all(one.whole for one in outside_code(puzzle).values()):
        return True
    return code in (seen["files"], _packages_hash(puzzle, puzzle.search(mode)))


def _packages_hash(*things: object) -> str:
    modules = {cls.__module__ for thing in things for cls in type(thing).__mro__}
    ours = ("everyway", *sys.stdlib_module_names)
    return short_hash(*sorted({str(source_hash(name)) for name in modules if name.partition(".")[0] not in ours}))
