"""A job file: TOML that lists datasets in the options' own words."""

import re
import sys
import tomllib
from pathlib import Path
from typing import Any

from everyway.errors import InputError
from everyway.roulette.notation import numbers
from everyway.roulette.puzzle import Roulette
from everyway.runner.plan import check_options
from everyway.runner.prepare import Request
from everyway.runner.progress import say
from everyway.search import Puzzle, mode_of
from everyway.snake import notation
from everyway.snake.box import Box
from everyway.snake.puzzle import Snake
from everyway.snake.survey import Survey

DEFAULT_JOB = Path(__file__).with_name("default.toml")
MOST_BYTES = 1 << 20

_WORDS = {int: "a whole number", bool: "true or false", str: "text in quotes", list: "a list"}
_TYPED: tuple[type, ...] = (str, list, int)
_COMMON: dict[str, tuple[type, ...]] = {"name": (str,), "depth": (int,), "tasks": (int,)}
_MODES: dict[str, tuple[type, ...]] = {"count": (bool,), "classes": (bool,)}
_KEYS: dict[str, dict[str, tuple[type, ...]]] = {
    "roulette": {"ring": (int,), "start": _TYPED, "cut": (int,), **_MODES, **_COMMON},
    "snake": {"snake": _TYPED, "file": (str,), "box": (str, list), "notation": (str,), **_MODES, **_COMMON},
    "survey": {"box": (str, list), **_COMMON},
}


def read_text(path: Path) -> str:
    """A small file that the user wrote; `-` is standard input."""
    try:
        with open(
            sys.stdin.fileno() if str(path) == "-" else path.expanduser(),
            encoding="utf-8-sig",
            closefd=str(path) != "-",
        ) as file:
            text = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8.") from error
    if len(text) > MOST_BYTES:
        raise InputError(f"{path} is over the limit of {MOST_BYTES:,} characters.")
    return text


def read_snake(text: str, box: str | list[int] | None, form: str | None) -> Snake:
    """Reads a snake, and echoes how unless it was given by name."""
    reading = notation.read(text, None if box is None else Box.parse(box), form)
    if reading.how != notation.BY_NAME:
        say(str(reading))
    return Snake(reading.joints, reading.box)


def read_job(path: Path, depth: int | None, tasks: int | None) -> list[Request]:
    """`depth` and `tasks`, if given, replace the file's."""
    try:
        job = tomllib.loads(read_text(path).replace("\N{NO-BREAK SPACE}", " "))  # as pasted from a web page
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from error
    check_options(depth, tasks)
    given = {option: value for option, value in (("depth", depth), ("tasks", tasks)) if value is not None}
    requests = []
    for kind, entries in job.items():
        entries = entries if isinstance(entries, list) else [entries]
        if kind.lower() not in _KEYS or not all(isinstance(entry, dict) for entry in entries):
            raise InputError(
                f"{path}: {kind!r} has no place here; a job is [[roulette]], [[snake]] and [[survey]] tables."
            )
        for number, entry in enumerate(entries, 1):
            try:
                requests.append(_request(kind.lower(), _checked(kind.lower(), entry) | given, path.parent))
            except InputError as error:
                raise InputError(f"{path}, [[{kind}]] number {number}: {error}") from error
    if not requests:
        raise InputError(f"{path} lists no datasets; add a [[roulette]], [[snake]] or [[survey]] table.")
    return requests


def _checked(kind: str, entry: dict[str, Any]) -> dict[str, Any]:
    options = {key.lower(): value for key, value in entry.items()}
    if len(options) < len(entry):
        raise InputError("an option is given twice, in different letter case.")
    for key, value in options.items():
        if key not in _KEYS[kind]:
            raise InputError(f"there is no option {key!r}; choose from {', '.join(_KEYS[kind])}.")
        if _KEYS[kind][key] == (int,) and isinstance(value, str) and re.fullmatch("[0-9]{1,9}", value):
            options[key] = int(value)
        elif type(value) not in _KEYS[kind][key]:
            raise InputError(
                f"{key} must be {' or '.join(_WORDS[wanted] for wanted in _KEYS[kind][key])}, not {value!r}."
            )
    return options


def _request(kind: str, options: dict[str, Any], folder: Path) -> Request:
    puzzle: Puzzle
    if kind == "roulette":
        start = () if options.get("start", []) == [] else numbers(str(options["start"]))
        puzzle = Roulette(options.get("ring", 12), start, options.get("cut"))
    elif kind == "snake":
        if ("snake" in options) == ("file" in options):
            raise InputError('give either snake = "king" (a name or any notation), or file = "snake.txt".')
        text = read_text(folder / options["file"]) if "file" in options else str(options["snake"])
        puzzle = read_snake(text, options.get("box"), options.get("notation"))
    elif "box" in options:
        puzzle = Survey(options["box"])
    else:
        raise InputError('give the box, as in box = "3x3x3".')
    check_options(options.get("depth"), options.get("tasks"))
    mode = mode_of(options.get("count", False), options.get("classes", False))
    return Request(puzzle, mode, options.get("name"), options.get("depth"), options.get("tasks"))
