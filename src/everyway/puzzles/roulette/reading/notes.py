"""The names of the twelve notes, in each spelling."""

import re
from collections.abc import Iterator, Mapping, Sequence

NOTE_NAMES = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
_LETTERS = {"c": 0, "d": 2, "e": 4, "f": 5, "g": 7, "a": 9, "b": 11}
_SYLLABLES = {"do": 0, "ut": 0, "re": 2, "r\u00e9": 2, "mi": 4, "fa": 5, "sol": 7, "so": 7, "la": 9, "ti": 11}
_SIGNS = {"": 0, "#": 1, "##": 2, "x": 2, "b": -1, "bb": -2}
_ENDINGS = {"": 0, "is": 1, "isis": 2, "es": -1, "eses": -2}
_CONTRACTED = {"es": 3, "as": 8, "eses": 2, "ases": 7}
_CHROMATIC = {"di": 1, "ra": 1, "ri": 3, "me": 3, "fi": 6, "se": 6, "si": 8, "le": 8, "li": 10, "te": 10}


def _names(naturals: Mapping[str, int], accidentals: Mapping[str, int]) -> dict[str, int]:
    return {name + sign: (pitch + step) % 12 for name, pitch in naturals.items() for sign, step in accidentals.items()}


SPELLINGS = {
    "note names": _names(_LETTERS, _SIGNS),
    "LilyPond's note names": _names(_LETTERS, _ENDINGS) | _CONTRACTED,
    "note names, with s for sharp": _names(_LETTERS, _SIGNS | {"s": 1, "ss": 2, "f": -1, "ff": -2}),
    "German note names": _names(_LETTERS | {"h": 11}, _SIGNS | _ENDINGS) | _CONTRACTED | {"b": 10},
    "solf\u00e8ge": _names(_SYLLABLES | {"si": 11}, _SIGNS | {"d": 1}),
    "chromatic solf\u00e8ge": _SYLLABLES | _CHROMATIC,
}
"""Each spelling's names, with their pitches. Where two spellings can read a row, the earlier is the likelier."""


def plain_signs(text: str) -> str:
    """The text in lower case, with every sharp as # and every flat as b."""
    if re.fullmatch(r"\s*(?:[A-H][#b\u266d\u266f]*){7,}\s*", text):
        text = re.sub("(?=[A-H])", " ", text)
    text = text.lower().translate(str.maketrans({"\u266f": "#", "\u266d": "b", "\u266e": ""}))
    text = re.sub(
        r"[\s-]{0,3}(?:sharp|di[e\u00e8]s(?:e|is))", "#", re.sub(r"[\s-]{0,3}(?:flat|b[e\u00e9]mol(?:le)?)", "b", text)
    )
    if re.search(r"[^-][\s,;]{1,9}[^-\s]", text) or len(text.strip()) < 4:  # Then a hyphen is music21's flat sign.
        text = re.sub(r"(?<=\b[a-g])-(?=[0-9]?(?:[\s,;'\")\]]|$))", "b", text)
    return text


def without_octave(word: str) -> str:
    return re.sub("(?<=[^-+0-9])[0-9]{1,2}$", "", word)


def is_note(word: str) -> bool:
    return any(without_octave(word) in names for names in SPELLINGS.values())


def pitches(words: Sequence[str]) -> Iterator[tuple[str, tuple[int, ...]]]:
    """The pitches of these names, by each spelling that knows them all. Numbers among them stand for themselves."""
    for spelling, names in SPELLINGS.items():
        found = [int(word) if word.isdecimal() else names.get(without_octave(word), -1) for word in words]
        if -1 not in found:
            yield spelling, tuple(found)
