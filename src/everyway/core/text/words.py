"""Numbers and messages, as people read them."""

import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from itertools import groupby

YEAR = 365.25 * 86400


def say(message: str) -> None:
    with suppress(OSError):  # A terminal that went away must not end a day's work.
        print(message, file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.2f} s"
    if seconds > YEAR:
        return f"{number(seconds / YEAR)} years"
    return f"{seconds / 60:.1f} min" if seconds < 3600 else f"{seconds / 3600:,.1f} h"


def number(value: float | None) -> str:
    """A number as text. A whole number is given exactly, and an estimate to three figures."""
    if value is None:
        return ""
    if isinstance(value, int):
        return f"{value:,}"
    return f"{float(f'{value:.3g}'):,.0f}" if 100 <= value < 1e12 else f"{value:.3g}"


def counted(value: int, one: str, many: str = "") -> str:
    return f"{value:,} {one if value == 1 else many or one + 's'}"


def ranges(numbers: Sequence[int]) -> str:
    """Rising numbers, as in `1, 4 to 9, 12`. Past twenty such stretches, only how many are left."""
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    spelt = [f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs[:20]]
    return ", ".join(spelt) + (f" and {sum(map(len, runs[20:])):,} more" if runs[20:] else "")


def days(first: date, last: date) -> str:
    """A range of days, as in `26 to 27 December 2026`."""
    end = f"{last.day} {last:%B %Y}"
    if first == last:
        return end
    month = "" if (first.year, first.month) == (last.year, last.month) else f" {first:%B}"
    return f"{first.day}{month}{'' if first.year == last.year else f' {first.year}'} to {end}"


def clock(moment: float) -> str:
    """The local time of day, with the date unless it is today's."""
    today = date.fromtimestamp(moment) == date.today()
    return time.strftime("%H:%M:%S" if today else "%Y-%m-%d %H:%M:%S", time.localtime(moment))


def root_cause(error: BaseException) -> str:
    """A library's own error often says only that something failed."""
    return root_cause(error.__cause__) if error.__cause__ else getattr(error, "strerror", None) or str(error)
