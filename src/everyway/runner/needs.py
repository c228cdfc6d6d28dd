"""What a worker must have to work on one dataset."""

from collections.abc import Mapping
from functools import partial

from everyway.cluster.preflight import Needs
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.source import outside_code
from everyway.store.manifest import Header
from everyway.store.opened import Opened
from everyway.store.stored_puzzle import is_its_tree, search_of


def needs_of(opened: Opened, witness: str, computing: bool = False) -> Needs:
    """It must see the file `witness`, and have the driver's code. For `computing`, it needs the tree and memory too."""
    code = outside_code(opened.puzzle)
    lack = partial(_other_code, code, opened.puzzle, opened.header if computing else None) if code else None
    return Needs(opened.dataset, witness, lack, opened.search.memory if computing else 0)


def _other_code(code: Mapping[type, frozenset[str]], puzzle: Puzzle, header: Header | None) -> str | None:
    """This runs on the worker. Equal files may still give another tree, if the puzzle reads more than its fields."""
    if other := sorted({cls.__module__ for cls, sources in code.items() if vars(cls).get("_sources") != sources}):
        return f"runs other code than the driver (in {', '.join(other)})"
    if header and not is_its_tree(search_of(puzzle, header), header):
        return "gets another search tree than the driver; whatever a puzzle reads should be one of its fields"
    return None
