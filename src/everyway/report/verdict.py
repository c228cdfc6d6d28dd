"""Set computed figures against known ones."""

from collections.abc import Mapping
from typing import Literal

from everyway.search import Known

Verdict = Literal["matches", "differs", "no known value", "incomplete"]


def judge(figures: Mapping[str, int], known: Mapping[str, Known]) -> tuple[Verdict, list[str]]:
    """The verdict, and a sentence for each figure that differs."""
    compared = {name: known[name] for name in known if name in figures}
    differences = [
        f"{name} is {figures[name]:,}, but the known value is {value:,} ({source})"
        for name, (value, source) in compared.items()
        if figures[name] != value
    ]
    return "differs" if differences else "matches" if compared else "no known value", differences
