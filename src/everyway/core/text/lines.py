"""The inputs of a file that holds many: one on each line, in the rows of a table, or in a JSON array."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from everyway.core.errors import InputError
from everyway.core.text.typed import MOST_CHARACTERS, without_numbers
from everyway.core.text.words import ranges, say

MOST_LINES = 200_000
MOST_TITLE_LINES = 20
_EMPTY = re.compile(r"[\s,;]*|sep=.")
_NO_COMMENT = re.compile(r"(?=.*\.)(?:[#.][ ,]*){6,}$|#(?:N/A|[A-Z/0]+[!?])")
"""A snake that is written in # and dots; or a spreadsheet's error, such as #VALUE!, in a row's first cell."""

Judge = Callable[[str], bool]
"""Whether a text is a right input. It raises `InputError` if it can't read it at all."""
Headings = Mapping[str, str | None]
"""How the columns of an input may begin, such as `move_1` or `x_0 y_0 z_0`, each with the notation that it suggests."""


class Line(NamedTuple):
    number: int
    """The line's number, from 1. For a JSON array it is the place in the array."""
    text: str
    name: str = ""
    notation: str | None = None
    """What its header suggests."""


def lines(text: str, judge: Judge, known: Headings) -> list[Line]:
    """`judge` is asked about the first few, to tell a header or a column of line numbers from data."""
    every = _in_json(text) or re.split("\r\n|\r|\n", text)
    if len(every) > MOST_LINES + 1:
        raise InputError(f"--each takes up to {MOST_LINES:,} lines, and this has {len(every):,}.")
    written = [Line(number, line) for number, line in enumerate(every, 1) if not _EMPTY.fullmatch(line.strip())]
    found = [line for line in written if not _is_comment(line)]
    header = next((at for at, line in enumerate(found[:MOST_TITLE_LINES]) if _columns(line.text, known)), None)
    if header is None:
        found = _without_numbers(found, judge)
        _refuse_unknown_header(found, judge, known)
    else:
        if header:
            say(f"The header is on line {found[header].number}, so what stands above it is taken for a title.")
        _mention_commented_rows(found[header], written)
        found = _under(found[header].text, found[header + 1 :], known)
    if not found:
        raise InputError("there is nothing to read: every line is blank, a comment or a header.")
    return found


def _is_comment(line: Line) -> bool:
    return line.text.strip().startswith("#") and not _NO_COMMENT.match(line.text.strip())


def _mention_commented_rows(header: Line, written: Sequence[Line]) -> None:
    """A comment with as many cells as the header may be a row whose name begins with #."""
    width = len(_cells(header.text, header.text))
    comments = [line for line in written if line.number > header.number and _is_comment(line)]
    if rows := [line.number for line in comments if len(_cells(line.text, header.text)) == width > 1]:
        say(f"Skipped as comments, since they begin with #, although they look like rows: lines {ranges(rows)}.")


def _in_json(text: str) -> list[str]:
    """The members of an array, or of an object's one array. Empty if the text is anything else, such as one input."""
    try:
        content = json.loads(text)
    except (ValueError, RecursionError):
        return []
    values = content.values() if isinstance(content, dict) else [content]
    arrays = [value for value in values if isinstance(value, list) and _holds_many(value, "\n" in text.strip())]
    if len(arrays) > 1:
        raise InputError(f"this JSON holds {len(arrays)} arrays of inputs; keep one of them.")
    return [json.dumps(member, ensure_ascii=False) for array in arrays for member in array]


def _holds_many(array: list[object], on_several_lines: bool) -> bool:
    """One input may be an array too: of words, of short lists such as places, or of layers that name each cube once."""
    if all(isinstance(member, str) for member in array):
        return on_several_lines or any(len(str(member)) > 10 for member in array)
    numbers = re.findall("[0-9]+", str(array))
    is_layers = len(array) > 1 and len(set(numbers)) == len(numbers) > 0
    return all(isinstance(member, list) and (on_several_lines or len(member) > 4) for member in array) and not is_layers


def _cells(line: str, header: str) -> list[str]:
    reader = csv.reader([line[: MOST_CHARACTERS + 1]], delimiter=max(",;\t", key=header.count))
    return [cell.strip() for cell in next(reader, [])]


def _columns(header: str, known: Headings) -> tuple[str, list[list[int]]] | None:
    """Which of the known headings most columns follow, and the places of each entry. None if this is no header."""
    stems = {stem: first for first in known for stem in re.sub("[0-9]", "", first).split()}
    families = defaultdict(list)
    for at, name in enumerate(_cells(header.lower(), header)):
        numbered = re.fullmatch("([a-z]{2,}|[a-z](?=_))[_ ]?([0-9]{1,3})", name)
        if (stem := f"{numbered[1]}_" if numbered else name.rstrip("_")) in stems:
            families[stems[stem]].append((int(numbered[2]) if numbered else 0, stem, at))
    if not families:
        return None
    first = max(families, key=lambda first: len(families[first]))
    places, together = [at for _, _, at in sorted(families[first])], len(first.split())
    return first, [places[at : at + together] for at in range(0, len(places), together)]


def _under(header: str, rows: Sequence[Line], known: Headings) -> list[Line]:
    (first, entries), headings = _columns(header, known) or ("", []), _cells(header.lower(), header)
    found, name_column = [], headings.index("name") if "name" in headings else -1
    for row in rows:
        cells = dict(enumerate(_cells(row.text, header)))
        texts = [",".join(cells.get(at) or "blank" for at in places) for places in entries]
        text = " ".join(f"({one})" if " " in first else one for one in texts)
        found.append(Line(row.number, text, cells.get(name_column, ""), known[first]))
    return found


def _verdict(judge: Judge, text: str) -> bool | None:
    try:
        return judge(text)
    except InputError:
        return None


def _without_numbers(found: list[Line], judge: Judge) -> list[Line]:
    """A first column that counts up may be data too, as in a table of transposed rows. So it must also read better."""
    for headings in (0, 1):
        rows = found[headings:]
        if bare := without_numbers([row.text for row in rows]):
            right = [sum(bool(_verdict(judge, text)) for text in texts[:5]) for texts in (bare, [r.text for r in rows])]
            if right[0] > right[1]:
                return found[:headings] + [row._replace(text=text) for row, text in zip(rows, bare, strict=True)]
    return found


def _refuse_unknown_header(found: Sequence[Line], judge: Judge, known: Headings) -> None:
    """If a table's rows can't be read whole, only its header could say which cells are meant."""
    for at, line in enumerate(found[: min(MOST_TITLE_LINES, len(found) - 1)]):
        headings, row = _cells(line.text, line.text), found[at + 1].text
        if _verdict(judge, line.text) is not None:
            return
        is_header = len(headings) > 1 and all(re.fullmatch(r"(?:[^\W\d][\w ]{0,30})?", word) for word in headings)
        if is_header and len(_cells(row, line.text)) == len(headings) and _verdict(judge, row) is None:
            raise InputError(
                f"line {line.number} looks like a header, but names no column that holds an input. Those columns "
                f"must begin with one of these, and count up if it has a number: {', '.join(known)}."
            )
