"""Which puzzles there are: those imported, and those that an installed package declares."""

from functools import cache
from importlib.metadata import entry_points

from everyway.core.errors import InputError
from everyway.core.puzzle import Puzzle

GROUP = "everyway.puzzles"


@cache
def _installed() -> list[str]:
    return sorted(entry_points(group=GROUP).names)


def kinds() -> list[str]:
    """Those that can be asked for by name. One whose `from_options` is None is made by another's."""
    imported = [kind for kind, family in Puzzle.kinds.items() if vars(family).get("from_options", True)]
    return list(dict.fromkeys([*imported, *_installed()]))


def family(kind: str) -> type[Puzzle] | None:
    """Only installed code is ever loaded: a manifest or a job file names a kind, never a module."""
    if kind not in Puzzle.kinds:
        for plugin in entry_points(group=GROUP, name=kind):
            try:
                plugin.load()
            except Exception as error:
                raise InputError(f"the puzzle {kind!r} is installed, but {plugin.value} fails: {error!r}") from error
    return Puzzle.kinds.get(kind)
