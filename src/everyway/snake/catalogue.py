"""Snakes that can be bought, and the way from a mistyped snake to one of them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from everyway.snake.box import Box


class Entry(NamedTuple):
    name: str
    joints: str
    box: Box
    backwards: bool = False

    def __str__(self) -> str:
        return f'"{self.name}"' + " from its other end" * self.backwards


_SMALL, _LARGE = Box(3, 3, 3), Box(4, 4, 4)
CATALOGUE = {
    entry.name: entry
    for entry in (
        Entry("king", "STTSTTTSSTTSTTSTTSTTTTTTTTTSTSTTTTTTSTSSTTTTSSTTSTTTTTTTTTTSST", _LARGE),
        Entry("king-39", "STSSTSSTSSTTSSTTSSTTTTTTTTTTSTTSSTSTSTTSSTTSTTTTTTSTTTTTSSTTSS", _LARGE),
        Entry("cubra-blue", "STSTSTSTTTTSTSTTTSTTSTTTS", _SMALL),
        Entry("cubra-green", "STSTSTTSTSTSTTTTSTTSTTSTS", _SMALL),
        Entry("cubra-orange", "STSTTTTSTTTTTTTTSTTTSTTTS", _SMALL),
        Entry("cubra-red", "STTTTTTTTTSTTTTTTTSTSTTTT", _SMALL),
        Entry("cubra-purple", "TTTTSTSTTTTTTTTTTTSTSTTTT", _SMALL),
        Entry("kev", "STTTSTSTTTTTTTTTTTTTSTSTT", _SMALL),
    )
}


def _from_both_ends(box: Box) -> Iterator[Entry]:
    for entry in CATALOGUE.values():
        if entry.box == box:
            yield entry
            yield entry._replace(joints=entry.joints[::-1], backwards=True)


def identify(joints: str, box: Box) -> Entry | None:
    return next((entry for entry in _from_both_ends(box) if entry.joints == joints), None)


def nearest(readings: Iterable[str], box: Box) -> str | None:
    """A sentence that names a catalogued snake an edit or two from one of the readings, and the places."""
    pairs = [(joints, entry) for joints in readings for entry in _from_both_ends(box)]
    near = [(Levenshtein.distance(joints, entry.joints, score_cutoff=2), joints, entry) for joints, entry in pairs]
    distance, joints, entry = min(near, key=lambda found: found[0], default=(3, "", None))
    if entry is None or not 0 < distance <= 2:
        return None
    places = []
    for edit in Levenshtein.editops(joints, entry.joints):
        straight = entry.joints[edit.dest_pos : edit.dest_pos + 1] == "S"
        change = {
            "replace": "runs straight through" if straight else "turns at",
            "insert": f"has one more {'straight joint' if straight else 'turn'} at",
            "delete": "does without your",
        }[edit.tag]
        places.append(f"{change} cube {edit.src_pos + 1}")
    return f"The closest known snake is {entry}, which {' and '.join(places)} (the first cube is cube 0)."
