"""A job file: TOML that lists datasets in the options' own words."""

import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from everyway.cli.options import REQUIRED, Parameter, maker, parameters
from everyway.cli.sequences import each_choice, whole_numbers
from everyway.core.errors import InputError
from everyway.core.protocol import registry
from everyway.core.protocol.options import read_text
from everyway.core.protocol.puzzle import Puzzle
from everyway.runner.request import Request, Split, Wanted

DEFAULT_JOB = Path(__file__).with_name("default.toml")


def read_job(path: Path, split: Split) -> list[Request]:
    """What `split` gives replaces the file's."""
    try:
        job = tomllib.loads(read_text(path).replace("\N{NO-BREAK SPACE}", " "))  # as pasted from a web page
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from error
    given = {option: value for option, value in vars(split).items() if value is not None}
    requests, tables = [], ", ".join(f"[[{kind}]]" for kind in registry.kinds())
    for kind, entries in job.items():
        family = registry.family(kind) or registry.family(kind.lower())
        entries = entries if isinstance(entries, list) else [entries]
        if (
            family is None
            or family.kind not in registry.kinds()
            or not all(isinstance(entry, dict) for entry in entries)
        ):
            raise InputError(f"{path}: {kind!r} has no place here; a job is made of the tables {tables}.")
        for number, entry in enumerate(entries, 1):
            try:
                found = [_request(family, one, path.parent) for one in _expanded(family, entry)]
            except (InputError, msgspec.ValidationError) as error:
                raise InputError(f"{path}, [[{kind}]] number {number}: {str(error).replace('$.', '')}") from error
            requests += [replace(request, split=replace(request.split, **given)) for request in found]
    if not requests:
        raise InputError(f"{path} lists no datasets; add one of the tables {tables}.")
    return requests


def _expanded(family: type[Puzzle], entry: dict[str, Any]) -> list[dict[str, Any]]:
    """A table with lists of values stands for a table for each choice of them."""
    options = {one.name.lower(): one for one in parameters(maker(family))}
    choices = {key: _choices(options.get(key.lower().replace("-", "_")), value) for key, value in entry.items()}
    if empty := [key for key, values in choices.items() if not values]:
        raise InputError(f"the list of {empty[0]} is empty, so this table would make no dataset.")
    return each_choice(choices)


def _choices(option: Parameter | None, value: Any) -> list[Any]:
    """A list of numbers is one value for an option that takes text, such as the three sides of a box."""
    if option and option.takes(int) and isinstance(value, str) and ".." in value:
        numbers = whole_numbers(option.name, value)
        return [numbers] if isinstance(numbers, int) else list(numbers)
    if option is None or not isinstance(value, list):
        return [value]
    many = getattr(option.about, "many", False)
    are_numbers = value and all(str(member).strip().isdecimal() for member in value)
    of_texts = (many(value) if callable(many) else many) and not are_numbers
    return value if option.takes(int) or of_texts else [value]


def _request(family: type[Puzzle], entry: dict[str, Any], folder: Path) -> Request:
    makers = {make: parameters(make) for make in (maker(family), Wanted, Split)}
    keys = {one.name.lower() for taken in makers.values() for one in taken}
    left = {key.lower().replace("-", "_"): value for key, value in entry.items()}
    if len(left) < len(entry):
        raise InputError("an option is given twice, in different letter case.")
    if unknown := left.keys() - keys:
        raise InputError(f"there is no option {min(unknown)!r}; choose from {', '.join(sorted(keys))}.")
    made = []
    for make, taken in makers.items():
        given = {one.name: left.pop(one.name.lower()) for one in taken if one.name.lower() in left}
        fields = [(one.name, _as_written(one)) for one in taken if one.name in given or one.default is REQUIRED]
        values = msgspec.structs.asdict(msgspec.convert(given, msgspec.defstruct("Table", fields), strict=False))
        made.append(make(**{one.name: _as_taken(one, values[one.name], folder) for one in taken if one.name in given}))
    return Request(*made)  # type: ignore[arg-type]


def _as_written(one: Parameter) -> Any:
    """What is text on the command line may be a list or a number here."""
    return str | list[Any] | int if one.takes(str) else str if one.takes(Path) else one.kind


def _as_taken(one: Parameter, value: Any, folder: Path) -> Any:
    return str(value) if one.takes(str) else folder / Path(value).expanduser() if one.takes(Path) else value
