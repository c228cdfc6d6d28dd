"""What people type around the thing they mean. Nothing that could be part of it is dropped."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from textwrap import shorten

from everyway.core.errors import InputError
from everyway.core.text.code import FEW_ENTRIES, data_in, looks_like_code

MOST_CHARACTERS = 20_000
NEUTRAL = re.compile(r"""[\s,;()\[\]{}'"`]""")
"""What never means more than that one entry ends."""
UNREAD_CODE = "this looks like code that everyway can't read. Give the list or string in it alone."
_DIVIDERS = "-/|:<>\N{RIGHTWARDS ARROW}"
_PLAIN = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys("\u2018\u2019\u201c\u201d\u201e\u00ab\u00bb", '"')
    | dict.fromkeys("\u200b\ufeff", "")
    | {"\u27e8": "<", "\u27e9": ">"}
)
_FLAGS = re.compile(r"[\s,;]{1,9}(?:true|false)[\s,;]+[0-9]+\s*\Z", re.IGNORECASE)
"""The two that end a dataset's row."""
R_LABELS = re.compile(r"\[,[0-9]+\]|^[ \t]*\[[0-9]+,\]", re.MULTILINE)
"""How R numbers the columns and rows of a matrix."""
_KEY = re.compile(
    r"""(?:^|(?<=[{,]))[ \t]*(?:["']?([0-9]{1,6})["']? *(?::|=>)|\[([0-9]{1,6})\](?= +\w))""", re.MULTILINE
)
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


def _without_labels(text: str) -> str:
    """Labels that only number the entries are no data: a dict's keys, and what R prints beside a matrix or vector."""
    keys = [int(key[1] or key[2]) for key in _KEY.finditer(text)]
    counts_up = len(keys) > FEW_ENTRIES and keys[0] < 2 and keys == list(range(keys[0], keys[0] + len(keys)))
    is_vector = text.lstrip().startswith("[1] ") and text.count("[") == len(keys) and keys == sorted(keys)
    return R_LABELS.sub("", _KEY.sub("", text) if counts_up or is_vector else text)


def _data(text: str) -> list[str]:
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"one input is at most {MOST_CHARACTERS:,} characters long, and this has {len(text):,}.")
    text = "\n".join(unicodedata.normalize("NFKC", text).translate(_PLAIN).splitlines())
    return data_in(_FLAGS.sub("", _without_labels(_one_entry_a_line(text))))


def unwrap(text: str) -> str:
    """The text's data, in its layout: without code, comments or labels. If that isn't clear, it is all kept."""
    return found[0] if len(found := _data(text)) == 1 else text


def refuse_several(text: str) -> None:
    if len(found := _data(text)) > 1:
        first, second = (shorten(one, 30, placeholder="…") if " " in one else one[:30] for one in found[:2])
        raise InputError(f"this holds {len(found)} lists or strings, such as {first!r} and {second!r}. Keep only one.")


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
            if looks_like_code(text):
                raise InputError(UNREAD_CODE)
            place = f"after {pieces[2 * number - 1][-20:]!r}" if number else "at the start"
            raise InputError(f"the {odd[:10]!r} {place} could mean something, but it isn't clear what.")
    return pieces[1::2]
