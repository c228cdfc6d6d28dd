"""Snakes that can be bought, and the way from a mistyped snake to one of them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rapidfuzz.distance import OSA, Levenshtein

from everyway.core.protocol.evidence import Known
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.known import by_plain_search


class Entry(NamedTuple):
    name: str
    joints: str
    box: Box
    known: dict[str, Known]
    backwards: bool = False

    def __str__(self) -> str:
        return f'"{self.name}" from its other end' if self.backwards else f'"{self.name}"'


def _entry(name: str, joints: str, side: int, **counts: int) -> Entry:
    return Entry(name, joints, Box(side, side, side), by_plain_search(**counts))


CATALOGUE = {
    entry.name: entry
    for entry in (
        _entry("king", "STTSTTTSSTTSTTSTTSTTTTTTTTTSTSTTTTTTSTSSTTTTSSTTSTTTTTTTTTTSST", 4, solutions=192, classes=4),
        _entry(
            "king-39", "STSSTSSTSSTTSSTTSSTTTTTTTTTTSTTSSTSTSTTSSTTSTTTTTTSTTTTTSSTTSS", 4, solutions=192, classes=4
        ),
        _entry("cubra-blue", "STSTSTSTTTTSTSTTTSTTSTTTS", 3, solutions=48, classes=1),
        _entry("cubra-green", "STSTSTTSTSTSTTTTSTTSTTSTS", 3, solutions=48, classes=1),
        _entry("cubra-orange", "STSTTTTSTTTTTTTTSTTTSTTTS", 3, solutions=48, classes=1),
        _entry("cubra-red", "STTTTTTTTTSTTTTTTTSTSTTTT", 3, solutions=480, classes=10),
        _entry("cubra-purple", "TTTTSTSTTTTTTTTTTTSTSTTTT", 3, solutions=576, classes=12, up_to_reversal=6),
        _entry("kev", "STTTSTSTTTTTTTTTTTTTSTSTT", 3, solutions=48, classes=1),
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


def one_slip_away(joints: str, box: Box) -> str | None:
    """`nearest`, for a snake that folds. Many slips leave a snake that does, so its owner should still be told."""
    near = any(OSA.distance(joints, entry.joints) == 1 for entry in _from_both_ends(box))
    return nearest([joints], box) if near and "?" not in joints and not identify(joints, box) else None
