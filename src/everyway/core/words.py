"""Numbers and messages, as people read them."""

import sys
from contextlib import suppress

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
    """Exact for a whole number; three figures for an estimate."""
    if value is None:
        return ""
    if isinstance(value, int):
        return f"{value:,}"
    return f"{float(f'{value:.3g}'):,.0f}" if 100 <= value < 1e12 else f"{value:.3g}"


def counted(value: int, one: str, many: str = "") -> str:
    return f"{value:,} {one if value == 1 else many or one + 's'}"
