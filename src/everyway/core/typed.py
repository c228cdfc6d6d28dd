"""What people type around the thing they mean. Nothing that could be part of it is dropped."""

import csv
import re
import unicodedata
from collections import Counter, defaultdict
from itertools import accumulate

from everyway.core.errors import InputError

MOST_CHARACTERS = 20_000
MOST_LINES = 200_000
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

# A line of nothing but # and dots is a snake's marks, and no comment.
_SKIPPED = re.compile(r"[\s,;]*|sep=.|(?!#[#.]*\.[#.]*#[#.]{20,}$)#.*")


class Unrecognised(InputError):
    """The text is in no form that a reader knows. After the cause, on its first line, it lists those."""


def briefly(error: InputError) -> str:
    """For one line among many."""
    return str(error).partition("\n")[0] if isinstance(error, Unrecognised) else str(error)


def unwrap(text: str) -> str:
    """Without a variable's name, constructors, outer brackets or comments. Layout and letter case are kept."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"one input is at most {MOST_CHARACTERS:,} characters long, and this has {len(text):,}.")
    text = "\n".join(unicodedata.normalize("NFKC", text).translate(_PLAIN).splitlines())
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


def lines(text: str) -> list[tuple[int, str]]:
    """The inputs of a file that has one a line, by number. Under a CSV header, only columns such as `move_1` count."""
    if len(every := re.split("\r\n|\r|\n", text)) > MOST_LINES + 1:
        raise InputError(f"--each takes up to {MOST_LINES:,} lines, and this has {len(every):,}.")
    found = [(number, line) for number, line in enumerate(every, 1) if not _SKIPPED.fullmatch(line.strip())]
    header = found[0][1] if found else ""
    delimiter = max(",;\t", key=header.count)

    def cells(line: str) -> list[str]:
        return [cell.strip() for cell in next(csv.reader([line[: MOST_CHARACTERS + 1]], delimiter=delimiter), [])]

    families = defaultdict(list)
    for at, name in enumerate(cells(header.lower())):
        if named := re.fullmatch("(move|pitch|note|cell|step)[_ ]?([0-9]{1,3})|joints", name):
            families[named[1]].append((int(named[2] or 0), at))
    if families:
        columns = sorted(families[max(families, key=lambda word: len(families[word]))])
        rows = ((number, dict(enumerate(cells(line)))) for number, line in found[1:])
        found = [(number, " ".join(row.get(at) or "blank" for _, at in columns)) for number, row in rows]
    if not found:
        raise InputError("there is nothing to read: every line is blank, a comment or a header.")
    return found
