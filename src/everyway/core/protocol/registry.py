"""Which puzzles there are: those imported, those that an installed package declares, and those of a named file."""

import re
import sys
import traceback
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from everyway.core.errors import InputError
from everyway.core.protocol.options import read_text
from everyway.core.protocol.puzzle import Puzzle

GROUP = "everyway.puzzles"


@cache
def _installed() -> list[str]:
    return sorted(entry_points(group=GROUP).names)


def kinds() -> list[str]:
    """The kinds of puzzle that can be asked for by name. One whose `from_options` is None is only made by another."""
    imported = [kind for kind, family in Puzzle.kinds.items() if vars(family).get("from_options", True)]
    return list(dict.fromkeys([*imported, *_installed()]))


def family(kind: str) -> type[Puzzle] | None:
    """The class of this kind of puzzle, if it is known or installed. A store can't make this load any other code."""
    if kind not in Puzzle.kinds:
        for plugin in entry_points(group=GROUP, name=kind):
            try:
                plugin.load()
            except Exception as error:
                raise InputError(f"the puzzle {kind!r} is installed, but {plugin.value} fails: {error!r}") from error
    return Puzzle.kinds.get(kind)


def load_file(file: Path) -> None:
    """Run a file that the user names, to make its puzzles known. Like a script, it can import the modules beside it."""
    source, before = read_text(file), dict(Puzzle.kinds)
    name = "everyway_file_" + re.sub(r"\W", "_", file.stem)
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(file)
    sys.path.insert(0, str(file.resolve().parent))
    try:
        exec(compile(source, file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)]
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(f"{file}{f', line {lines[-1]},' if lines else ''} fails: {cause}") from error
    sys.modules[name] = sys.modules.pop(name)  # After the modules that it has imported, as an import would leave it.
    for kind, earlier in before.items():
        if Puzzle.kinds[kind] is not earlier and earlier.__module__.startswith("everyway."):
            Puzzle.kinds[kind] = earlier
            raise InputError(f"{file} has a puzzle of the kind {kind!r}, which is taken; give it another `kind`.")
    if Puzzle.kinds == before:
        raise InputError(
            f"{file} defines no puzzle: a subclass of CompiledPuzzle, PlainPuzzle or Puzzle that has a `kind`."
        )
