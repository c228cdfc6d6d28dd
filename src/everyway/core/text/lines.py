"""The inputs of a file that holds many: one on each line, in the rows of a table, or in a JSON array."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from everyway.core.errors import InputError
from everyway.core.text.typed import MOST_CHARACTERS, R_LABELS, without_numbers
from everyway.core.text.words import ranges, say

MOST_LINES = 200_000
MOST_TITLE_LINES = 20
_EMPTY = re.compile(rf"[\s,;]*|sep=.|(?:\s*(?:{R_LABELS.pattern}))+")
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
    lacks: str = ""
    """The heading of a cell of its input that is empty."""

    def check_whole(self) -> None:
        if self.lacks:
            raise InputError(f"this row has nothing under {self.lacks}.")


def lines(text: str, judge: Judge, known: Headings) -> list[Line]:
    """`judge` is asked about the first few, to tell a header or a column of line numbers from data."""
    every = _in_json(text) or re.split("\r\n|\r|\n", text)
    if len(every) > MOST_LINES + 1:
        raise InputError(f"--each takes up to {MOST_LINES:,} lines, and this has {len(every):,}.")
    found = [Line(number, line) for number, line in enumerate(every, 1) if not (_is_empty(line) or _is_comment(line))]
    header = next((at for at, line in enumerate(found[:MOST_TITLE_LINES]) if _columns(line.text, known)), None)
    if header is None:
        found = _without_numbers(found, judge)
        _refuse_unknown_header(found, judge, known)
    else:
        if header:
            say(f"The header is on line {found[header].number}, so what stands above it is taken for a title.")
        found = _under(found[header], every, known)
    if not found:
        raise InputError("there is nothing to read: every line is blank, a comment or a header.")
    return found


def _is_empty(line: str) -> bool:
    return bool(_EMPTY.fullmatch(line.strip()))


def _is_comment(line: str) -> bool:
    return line.strip().startswith("#") and not _NO_COMMENT.match(line.strip())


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


def _delimiter(header: str) -> str:
    return max(",;\t", key=header.count)


def _cells(line: str, header: str) -> list[str]:
    reader = csv.reader([line[: MOST_CHARACTERS + 1]], delimiter=_delimiter(header))
    return [cell.strip() for cell in next(reader, [])]


def _rows(header: Line, every: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    """The rows under the header, each with the line on which it begins. A quoted cell may hold line breaks."""
    width, comments, first, numbered = len(_cells(header.text, header.text)), [], list[int](), enumerate(every, 1)

    def wanted() -> Iterator[str]:
        for number, line in islice(numbered, header.number, None):
            if not first and _is_comment(line):
                comments.extend([number] if len(_cells(line, header.text)) == width > 1 else [])
            elif first or not _is_empty(line):
                first.append(number)
                yield line[: MOST_CHARACTERS + 1] + "\n"
        if first:
            raise InputError(f"a quotation mark on line {first[0]} is never closed.")

    try:
        for cells in csv.reader(wanted(), delimiter=_delimiter(header.text)):
            yield first[0], cells
            first.clear()
    except csv.Error as error:
        raise InputError(f"the row on line {first[0]} can't be read; is a quotation mark never closed?") from error
    if comments:  # Such a row's name may begin with #.
        say(f"Skipped as comments, since they begin with #, although they look like rows: lines {ranges(comments)}.")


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


def _under(header: Line, every: Sequence[str], known: Headings) -> list[Line]:
    (first, entries), headings = _columns(header.text, known) or ("", []), _cells(header.text.lower(), header.text)
    found, name_column = [], headings.index("name") if "name" in headings else None
    places = [at for entry in entries for at in entry]
    if len(places) % len(first.split()):
        raise InputError(f"line {header.number} lacks a column; they come together, as {first} do.")
    entry = ",".join(["{}"] * len(first.split()))
    form = " ".join([f"({entry})" if " " in first else entry] * len(entries))
    for number, cells in _rows(header, every):
        cells = [cell.strip() for cell in cells] + [""] * (len(headings) - len(cells))
        text, name = form.format(*[cells[at] for at in places]), "" if name_column is None else cells[name_column]
        lacks = next((headings[at] for at in places if not cells[at]), "")
        found.append(Line(number, text, name, known[first], lacks))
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
            ours, theirs = ([_verdict(judge, text) for text in texts[:5]] for texts in (bare, [r.text for r in rows]))
            if (ours.count(True), ours.count(False)) > (theirs.count(True), theirs.count(False)):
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
