"""Pasted code is its data, whatever the language: the one long list or string in it."""

import re
from typing import NamedTuple

FEW_ENTRIES, FEW_CHARACTERS = 4, 11
"""A list or string of no more entries than these, and none of them longer, is a box's sides, a type or a name."""
_COMMENT = re.compile(
    r"^[ \t]*(?=.{0,80}?[a-z]{3})(?:(?:#(?![^ \t])|//|%|--(?![^ \t])).*|/\*.*?\*/)"
    r"|(?<=[\])}])[;,]?[ \t]*(?:(?:#|//|%|-- ).*|/\*.*?\*/)",
    re.IGNORECASE | re.MULTILINE,
)
"""One that begins a line and has words, or that follows a closed list. Other such marks may be sharps, or a drawing."""
_NAME_GIVEN = re.compile(
    r"\A\s*[a-z_](?:[\w .:<>\[\],*&]{0,60}?(?::=|=|<-)(?=[^=]*\Z)|[\w ]{0,20}:(?=\s[^:]*\Z))", re.IGNORECASE
)
_PIECE = re.compile(r"""(?<![\w'"])(?:"[^"]*"|'[^']*'|`[^`]*`)|[(\[{]|[)\]}]""")
_GROUP = "\0"
_CALLED = re.compile(r"(?:new )?[A-Za-z_][\w.:]*+(?=\0)")
_SIGN_OF_CODE = re.compile(r"[=\\]|::|<-|[\w>]!?\0|\0\s*:|:\s*\0|\A\s*(?:new|return)\b")
_ARITHMETIC = re.compile(r"\0\s*[+*]|[+*]\s*\0")
_LOOKS_LIKE_CODE = re.compile(r"""[=!]=|[a-z_]{2}\(|\s'\(|[a-z]['"]\s*:|['"]\s*}""", re.IGNORECASE)


def looks_like_code(text: str) -> bool:
    """Whether it has a comparison, a call, a quoted list or a piece of a dict. This only chooses an error's words."""
    return bool(_LOOKS_LIKE_CODE.search(text))


class _Level(NamedTuple):
    groups: list[str]
    """The outermost lists and strings, with their brackets or quotes."""
    around: str
    """The text with one mark in place of each of those."""


def _level(text: str) -> _Level:
    groups, around, depth, start, end = [], "", 0, 0, 0
    for piece in _PIECE.finditer(text):
        start = piece.start() if depth == 0 else start
        depth += (piece[0] in "([{") - (piece[0] in ")]}")
        if depth < 0:
            break
        if depth == 0:
            groups.append(text[start : piece.end()])
            around, end = around + text[end:start] + _GROUP, piece.end()
    return _Level(groups, around + text[end:]) if depth == 0 else _Level([], text)


def _is_long(group: str) -> bool:
    longest = max(map(len, re.split(r"[\s,]", group[1:-1])))
    return len(re.findall(r"\w+", group)) > FEW_ENTRIES or longest > FEW_CHARACTERS


def data_in(text: str) -> list[str]:
    """The text's data, without comments or outer brackets. There are several only if it is code with several lists."""
    text = _NAME_GIVEN.sub("", _COMMENT.sub("", text.replace(_GROUP, " ")))
    for depth in range(8):
        groups, around = _level(text)
        names = _CALLED.findall(around)
        if len(names) == len(groups) > 1 and len(set(names)) == 1 and not re.search(r"\w", _CALLED.sub("", around)):
            return [", ".join(groups)]  # One constructor stands round each entry.
        long = list(dict.fromkeys(filter(_is_long, groups)))
        is_bare = len(groups) == 1 and not re.search(r"\w", around)
        # A string and a few numbers, as in `3, 3, 3, "0110…"`, are the arguments of a call.
        are_arguments = len(long) == 1 and depth > 0 and len(re.findall(r"\w+|\0", around)) <= FEW_ENTRIES
        is_code = _SIGN_OF_CODE.search(around) or are_arguments
        if not (is_bare or is_code) or _ARITHMETIC.search(around):
            break
        if len(long) > 1:
            return [group[1:-1] for group in long]
        if not long and not (is_bare or len(groups) == 1 == len(names)):
            break
        text = (long or groups)[0][1:-1]
    return [text]
