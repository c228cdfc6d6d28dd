"""What people type around the thing they mean. Nothing that could be part of it is dropped."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from everyway.core.errors import InputError

MOST_CHARACTERS = 20_000
NEUTRAL = re.compile(r"""[\s,;()\[\]{}'"`]""")
"""What never means more than that one entry ends."""
_DIVIDERS = "-/|:<>\N{RIGHTWARDS ARROW}"
_PLAIN = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys("\u2018\u2019\u201c\u201d\u201e\u00ab\u00bb", '"')
    | dict.fromkeys("\u200b\ufeff", "")
    | {"\u27e8": "<", "\u27e9": ">"}
)
_AROUND = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?<=[\])}])[;,]?[ \t]*(?:#|//|%|-- ).*",  # a comment after a list
        r"(?<!\S)(?:#|//)[ \t].{0,80}?[a-z]{3}.*|/\*.{0,80}?[a-z]{3}.*?\*/",  # a comment in words
        r",\s{0,99}dtype ?= ?[\w.'\"]+",
        r"\A\s*[a-z_][\w .:<>\[\],*&]{0,60}?(?::=|=|<-)(?=[^=]*\Z)",  # a variable
        r"\A\s*[a-z_][\w ]{0,20}:(?=\s[^:]*\Z)",  # a label
        r"[\s,;]{1,9}(?:true|false)[\s,;]+[0-9]+\s*\Z",  # the two flags that end a dataset's row
    )
]
_CONSTRUCTOR = re.compile(r"\s*+(?:new\s+)?(?:[A-Za-z_][\w.:<>]*(?:\[\])?!?|\\\w+[^{]*)?(?:\s*(?=\{))?(?=[(\[{])")
_NUMBERED = re.compile(r"\W{0,4}(?:[^\W\d]{2,12} {0,3})?([0-9]{1,6})(?:\.0)?(?:[.:)]?[ \t]+|[,;:] *)(\S.*)")


class Unrecognised(InputError):
    """The text is in no form that a reader knows. After the cause, on its first line, it lists those."""


def briefly(error: InputError) -> str:
    """The error without its list of known forms, which would be too long for one line among many."""
    return str(error).partition("\n")[0] if isinstance(error, Unrecognised) else str(error)


def without_numbers(lines: Sequence[str]) -> list[str] | None:
    """What is left of lines that begin with their own numbers, from 0 or 1. None if they don't."""
    found = [match for line in lines if (match := _NUMBERED.fullmatch(line.strip()))]
    numbers = [int(match[1]) for match in found]
    is_numbered = numbers in (list(range(len(lines))), list(range(1, len(lines) + 1)))
    return [match[2] for match in found] if is_numbered else None


def _one_entry_a_line(text: str) -> str:
    """A table whose first column only numbers its lines loses that column, and its title and header."""
    lines = [line for line in text.splitlines() if line.strip(" \t,;")]
    headings = next((at for at, line in enumerate(lines[:4]) if without_numbers([line])), len(lines))
    heads, entries = " ".join(lines[:headings]), without_numbers(lines[headings:])
    if not entries or len(entries) < 6 or any(len(re.findall(r"\w+", entry)) > 6 for entry in entries):
        return text
    numbers = re.findall("[0-9]+", text)
    is_grid_of_cubes = len(set(numbers)) == len(numbers) > len(entries) and not re.search(r"[^\W\d]|:", text)
    is_table_of_places = re.search(r"\bx\W+y(\W+z)?\W*$", heads, re.IGNORECASE)  # Its reader needs the header.
    if is_grid_of_cubes or is_table_of_places or (heads and not re.search(r"[^\W\d]", heads)):
        return text
    if mixed := re.search(r"[(\[][-0-9, ]{3,}[)\]]\W*([^\W\d]+)", entries[0]):
        raise InputError(f"each line holds a place and something else, such as {mixed[1]!r}. Keep only the places.")
    return "\n".join(entries)


def unwrap(text: str) -> str:
    """The text without a variable's name, constructors, outer brackets, comments or line numbers.

    Its layout is kept.
    """
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"one input is at most {MOST_CHARACTERS:,} characters long, and this has {len(text):,}.")
    text = "\n".join(unicodedata.normalize("NFKC", text).translate(_PLAIN).splitlines())
    text = _one_entry_a_line(text)
    for pattern in _AROUND:
        text = pattern.sub("", text)
    for _ in range(8):
        if not (opening := _CONSTRUCTOR.match(text)):
            break
        rest = text[opening.end() :].rstrip(" \t\n;,")
        depths = list(accumulate((sign in "([{") - (sign in ")]}") for sign in rest))
        if depths[-1] or 0 in depths[:-1]:
            break
        text = rest[1:-1]
    return text


def words(text: str, word: str = r"[^\W_]+") -> list[str]:
    """The entries of a list, with their signs, and any `?`. Other marks must stand between most entries, or divide."""
    text = re.sub(r"(?<![0-9.])([0-9]+)\.0(?![0-9.])", r"\1", text)
    # After another entry a dash only separates, unless the list began with a sign.
    sign = "[-+]" if re.match(r"\W*[-+][0-9]", text) else r"(?<![^\s,;(\[{<'\"])[-+]"
    pieces = re.split(rf"({sign}[0-9]+|{word}|\?)", text.rstrip().removesuffix("."))
    gaps = [NEUTRAL.sub("", gap) for gap in pieces[::2]]
    separator = next((gap for gap, times in Counter(gaps).items() if times > max(1, len(gaps) / 2)), "")
    for number, gap in enumerate(gaps):
        if odd := (gap if gap != separator else "").strip(_DIVIDERS):
            place = f"after {pieces[2 * number - 1][-20:]!r}" if number else "at the start"
            raise InputError(f"the {odd[:10]!r} {place} could mean something, but it isn't clear what.")
    return pieces[1::2]
