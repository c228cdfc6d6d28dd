"""A puzzle's whole-number option may be a range, such as `--size 4..12`. Each value is then a dataset of one job."""

import re
from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

from everyway.cli.options import Parameter, flag
from everyway.cli.printing import print_table
from everyway.core.errors import InputError
from everyway.core.protocol.options import Option
from everyway.core.protocol.summary import Summary
from everyway.core.text.words import number

MOST_DATASETS = 10_000
RANGE = r"\s*([-+]?[0-9]+)\s*(?:\.\.\.?|…)\s*([-+]?[0-9]+)\s*"


def takes_a_range(one: Parameter) -> bool:
    return one.takes(int) and isinstance(one.about, Option) and not one.about.positional


def as_text(one: Parameter) -> Parameter:
    """The option as the command takes it."""
    if not takes_a_range(one):
        return one
    return one._replace(kind=str | None, about=one.about._replace(metavar=one.about.metavar or "N"))


def whole_numbers(name: str, text: str) -> int | range:
    if ends := re.fullmatch(RANGE, text):
        first, last = map(int, ends.groups())
        if not 0 <= last - first < MOST_DATASETS:
            raise InputError(f"the range {text} of {name} must rise, and may have up to {MOST_DATASETS:,} values.")
        return range(first, last + 1)
    try:
        return int(text)
    except ValueError:
        raise InputError(f"{name} takes a whole number, or a range such as 4..12; not {text!r}.") from None


def read_ranges(taken: Sequence[Parameter], typed: Mapping[str, Any]) -> dict[str, Any]:
    """The options, each with its number or its `range`."""
    texts = {one.name: typed[one.name] for one in taken if takes_a_range(one) and typed[one.name] is not None}
    return {**typed, **{name: whole_numbers(flag(name), str(text)) for name, text in texts.items()}}


def each_choice(choices: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    if (datasets := prod(map(len, choices.values()))) > MOST_DATASETS:
        raise InputError(f"this makes {datasets:,} datasets, and the limit is {MOST_DATASETS:,}.")
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


def print_terms(choices: Sequence[Mapping[str, int]], summaries: Sequence[Summary]) -> None:
    rows = []
    for choice, summary in zip(choices, summaries, strict=True):
        said = [one for one in ("solutions", "classes") if summary.ok and one not in summary.unsaid]
        terms = {one: number(summary.figures.get(one)) if one in said else "" for one in ("solutions", "classes")}
        options = {flag(name): str(value) for name, value in choice.items()}
        rows.append({**options, **terms, "rests on": summary.rests_on("solutions", "classes")})
    print_table(rows, ["rests on"])
