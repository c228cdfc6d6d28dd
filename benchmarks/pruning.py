"""What each symmetry and each pruning saves, in nodes, which no machine changes."""

from collections import Counter
from collections.abc import Iterator

from benchmarks.measure import Bench, Line, agree
from benchmarks.speed import KING, generated_snakes
from everyway.core.tree import ROOT, walk
from everyway.puzzles.roulette.counting import Counting, CountingByLists
from everyway.puzzles.snake.chain import Chain
from everyway.puzzles.snake.search import starts_backwards


def roulette(bench: Bench) -> Iterator[Line]:
    plain = bench.baseline("roulette_plain", 16)
    yield Line("Ring 16: whole games, move by move", f"{plain.nodes:,}")
    for work, search, maps in (
        ("… half-games, joined", CountingByLists(16, 8, revision=1), 1),
        ("… one set of angles for each orbit of the units (I and M)", CountingByLists(16, 8, revision=1), 8),
        ("… and of reversal (R): what a listing does", CountingByLists(16, 8, revision=1), 16),
        ("… the last three moves of a half at once: what a count does", Counting(16, 8, revision=1), 16),
    ):
        search.maps = search.maps[:maps]
        counts: Counter[str] = Counter()
        for batch in search.batches(ROOT):
            counts.update(batch.counts)
        agree(work, counts["solutions"], plain.solutions)
        yield Line(work, f"{counts['nodes']:,}")


def _size(chain: Chain) -> tuple[int, int]:
    steps = [(len(level or ()), nodes) for level, nodes in walk(chain, ROOT, chain.height)]
    return sum(leaves for leaves, _ in steps), sum(nodes for _, nodes in steps)


def snake(bench: Bench) -> Iterator[Line]:
    plain = bench.baseline("snake_plain", *KING.box, KING.joints)
    yield Line("`king`: cube by cube", f"{plain.nodes:,}")
    for work, symmetric, prune in (("… whole segments", False, False), ("… one folding of each class", True, False)):
        leaves, nodes = _size(Chain(KING.joints, KING.box, symmetric, prune))
        agree(work, leaves * (48 if symmetric else 1), plain.solutions)
        yield Line(work, f"{nodes:,}")
    yield Line(
        "… dead ends and the end's colour (`snake_pruned`)",
        f"{bench.baseline('snake_pruned', *KING.box, KING.joints).nodes:,}",
    )
    yield Line("… and the kinds of joint that remain", f"{_size(Chain(KING.joints, KING.box))[1]:,}")
    first = cheaper = 0
    for one in generated_snakes(8):
        first += _size(Chain(one.joints, one.box))[1]
        cheaper += _size(Chain(one.joints[::-1] if starts_backwards(one.joints, one.box) else one.joints, one.box))[1]
    yield Line("Eight generated snakes: from the first cube", f"{first:,}")
    yield Line("… from the end that looks cheaper", f"{cheaper:,}")
