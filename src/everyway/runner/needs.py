"""What a worker must have to work on one puzzle, or on one dataset."""

from functools import partial

from everyway.cluster.preflight import Needs
from everyway.core.own_code.modules import is_installed
from everyway.core.own_code.source import outside_code
from everyway.core.protocol.puzzle import Puzzle
from everyway.store.manifest import Header
from everyway.store.opened import Opened
from everyway.store.stored_puzzle import is_its_tree, search_of


def needs_to_run(puzzle: Puzzle) -> Needs:
    classes = outside_code(puzzle)
    return Needs(is_a_users=bool(classes), one_at_a_time=any(is_installed(cls.__module__) for cls in classes))


def needs_of(opened: Opened, witness: str, computing: bool = False) -> Needs:
    """It must see the file `witness`. For `computing`, it needs the driver's tree and enough memory too."""
    needs = needs_to_run(opened.puzzle)._replace(folder=opened.dataset, witness=witness)
    if not computing:
        return needs
    lack = partial(_other_tree, opened.puzzle, opened.header) if needs.is_a_users else None
    return needs._replace(lack=lack, memory=opened.search.memory)


def _other_tree(puzzle: Puzzle, header: Header) -> str | None:
    """This runs on the worker. The same code may give another tree there, if it reads a file as it searches."""
    if is_its_tree(search_of(puzzle, header), header):
        return None
    return "gets another search tree than the driver; whatever a puzzle reads should be one of its fields"
