"""How a puzzle says what can be typed for it. The command line and job files are both made from these."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from everyway.core.errors import InputError

MOST_CHARACTERS = 1 << 24


class Option(NamedTuple):
    """Describes a parameter, as in `size: Annotated[int, Option("The board's side.")]`."""

    help: str = ""
    metavar: str | None = None
    positional: bool = False
    """On the command line it has no flag, may be several words, and `-` is standard input."""
    field: str | None = None
    """The puzzle's field that it sets, if that has another name."""
    many: bool | Callable[[list[Any]], bool] = False
    """In a job file, a list of such texts makes a dataset for each, as a list of whole numbers always does.

    Where one value may be a list too, this is a function that says whether a list holds several.
    """


def read_text(path: Path) -> str:
    """A small file that the user wrote; `-` is standard input."""
    piped = str(path) == "-"
    try:
        with open(sys.stdin.fileno() if piped else path.expanduser(), encoding="utf-8-sig", closefd=not piped) as file:
            text = file.read(MOST_CHARACTERS + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}.") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8.") from error
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"{path} is over the limit of {MOST_CHARACTERS:,} characters.")
    return text
