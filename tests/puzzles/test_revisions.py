"""What a prefix means may never change within a revision: stored plans are resumed and recomputed by it.

If a test here fails, don't change the pinned value. Give the changed search a new `revision`, pin that as well, and
keep the old one for `Puzzle.search(mode, revision=...)` to return (docs/architecture.md).
"""

import hashlib
from collections import Counter
from types import SimpleNamespace

import pyarrow as pa
import pytest

from everyway import Roulette, Snake, Survey
from everyway.puzzles.snake.many import Snakes
from everyway.runner.plan import split
from everyway.store.stored_puzzle import search_of

WIDE = Snake("SSSSSSSTT" * 7 + "?" * 7, "1x8x9")

PINNED = {
    "listing": (Roulette(12), "all", {}, 1, "75852ba9abfab74f"),
    "classes": (Roulette(14), "classes", {}, 1, "aac38709f0839354"),
    "count": (Roulette(16, method="halves"), "count", {}, 1, "5d0d4cecad3f1f61"),
    "count of a large ring": (Roulette(18), "count", {}, 1, "99d487279fecba2d"),
    "cut": (Roulette(12, cut=4), "count", {}, 1, "7b21d9bc2f33c1cb"),
    "start": (Roulette(12, (1, 2)), "all", {}, 1, "b15d4449d36c712f"),
    "count with classes": (Roulette(16, method="halves"), "count", {}, 2, "bbeef8d82aa29f56"),
    "count of a large ring with classes": (Roulette(18), "count", {}, 2, "d213245873ad56e1"),
    "cut with classes": (Roulette(12, cut=4), "count", {}, 2, "ca9f2e4171a73514"),
    "count from a start, move by move": (Roulette(12, (1, 2)), "count", {}, 1, "e5f9503985ee3521"),
    "count from a start": (Roulette(12, (1, 2)), "count", {}, 2, "a202209934c210f0"),
    "signs": (Roulette(12, method="signs"), "count", {}, 1, "18ccc056c8333beb"),
    "cosets": (Roulette(20, method="cosets"), "count", {}, 1, "7c135d2277e91ad1"),
    "pattern": (Roulette(12, "? 0 ? 3 4"), "all", {}, 1, "08be9c6e7099329b"),
    "fixed": (Roulette(12, fixed_by="IM5RQ"), "all", {}, 1, "f33f447d1fc9098e"),
    "fixed by a half turn": (Roulette(12, fixed_by="IQ"), "all", {}, 1, "574972887347e0da"),
    "sample of few": (Roulette(10, sample=5), "all", {"opening": 0}, 1, "aa7045c4a2def640"),
    "sample": (Roulette(14, sample=5), "all", {"opening": 6}, 1, "06824f9abac08237"),
    "file of snakes": (Snakes(tuple(range(9)), ("TTTTTT",) * 9), "all", {}, 1, "88b567f4e6a3900e"),
    "snake": (Snake.parse("cubra-purple"), "all", {"backwards": False}, 1, "2a5217654713f01b"),
    "snake from its end": (Snake.parse("cubra-red"), "classes", {"backwards": True}, 1, "544a81eda9e949fd"),
    "free joints": (Snake("?" * 10, "2x2x3"), "count", {"backwards": False}, 1, "e7a4b7acb9adac27"),
    "large box": (WIDE, "classes", {"backwards": False}, 1, "2fdcd5f6935cae26"),
    "snake from within": (Snake.parse("cubra-red"), "classes", {"order": "FBB" * 7 + "F"}, 2, "487ad4d05517c57e"),
    "palindrome from within": (Snake.parse("cubra-purple"), "all", {"order": "BF" * 11}, 2, "afdbaae515713255"),
    "free joints from within": (Snake("?" * 10, "2x2x3"), "count", {"order": "BFFBFFBFFBF"}, 2, "0709876ae1598f60"),
    "large box from within": (WIDE, "classes", {"order": "FFBBFFFFFBBFFFFBFFBFFF"}, 2, "f96c90d35d8d114e"),
    "survey": (Survey("2x3x3"), "all", {}, 1, "2d833cf73a3c27ab"),
}


def meaning(search, mode):
    """A hash of the prefixes at every depth, and of what lies under each of some that are not too deep."""
    checksum = hashlib.sha256()
    levels = [split(search, depth) for depth in range(search.height + 1)]
    for prefixes in levels:
        checksum.update(repr(sorted(prefixes.tolist())).encode())
    for prefix in sorted(next((level for level in levels if len(level) >= 20), levels[-1]).tolist()):
        counts, rows = Counter(), []
        for batch in search.batches(pa.array(prefix, pa.uint8()).to_numpy()[None]):
            counts.update(batch.counts)
            rows += zip(*(pa.array(column).to_pylist() for column in batch.columns if mode != "count"), strict=True)
        fixed = sorted(item for item in counts.items() if item[0].startswith(("fixed", "sign", "coset")))
        checksum.update(repr((prefix, counts["solutions"], counts["classes"], sorted(rows), *fixed)).encode())
    return checksum.hexdigest()[:16]


@pytest.mark.parametrize(("puzzle", "mode", "settings", "revision", "pinned"), PINNED.values(), ids=PINNED)
def test_a_revision_keeps_its_meaning(puzzle, mode, settings, revision, pinned):
    stored = SimpleNamespace(mode=mode, settings=settings, tree={"revision": revision})
    assert meaning(search_of(puzzle, stored), mode) == pinned


def test_the_current_revision_of_every_search_is_pinned():
    pinned = {(puzzle, mode, revision) for puzzle, mode, _, revision, _ in PINNED.values()}
    assert {(puzzle, mode, puzzle.search(mode).revision) for puzzle, mode, _ in pinned} <= pinned
