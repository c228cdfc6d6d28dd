"""What older releases stored, turned into what this one stores. docs/architecture.md names what can't be done here."""

from typing import Any

from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.search import Mode
from everyway.core.protocol.source import files_hash, outside_code, packages_hash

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


def may_have_made(puzzle: Puzzle, mode: Mode, code: str) -> bool:
    """Whether this may be the user's code of which a header has only a hash, and no class.

    Of a class that can't be imported, that is a hash of what can no longer be compared.
    """
    if "<locals>" in type(puzzle).__qualname__ or not all(outside_code(puzzle).values()):
        return True
    return code == files_hash(puzzle) or code == packages_hash(puzzle, puzzle.search(mode))
