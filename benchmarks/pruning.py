"""What each symmetry and each pruning saves, in nodes, which no machine changes."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from benchmarks.measure import Bench, Line, agree
from benchmarks.snakes import KING, generated_snakes
from everyway import Batch
from everyway.core.protocol.tree import ROOT, Rows, walk
from everyway.puzzles.roulette.search.counting import Counting
from everyway.puzzles.roulette.search.moves import half_games
from everyway.puzzles.snake.search.chain import Chain
from everyway.puzzles.snake.search.kernels import BY_CELLS, BY_LINKS, NO_PRUNING
from everyway.puzzles.snake.search.order import cheapest_order


class CountingByLists(Counting):
    """Lists both families of half-games move by move, as a listing does, and looks each up."""

    def batches(self, prefixes: Rows) -> Iterator[Batch]:
        every_hole = (1 << self.ring) - 2
        for first, keeping in self.sets(prefixes):
            ours, theirs = (half_games(self.ring, half, False) for half in self.angles_of(first))
            filling, empty = np.bincount(ours.empty ^ every_hole, minlength=every_hole + 1), theirs.empty
            games = sum(int(filling[empty[empty >> hole & 1 == 1] ^ 1 << hole].sum()) for hole in self.holes)
            yield Batch({"nodes": ours.nodes + theirs.nodes, "solutions": games * len(self.maps) // len(keeping)})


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
    for work, symmetric in (("… whole segments", False), ("… one folding of each class", True)):
        leaves, nodes = _size(Chain(KING.joints, KING.box, rule=NO_PRUNING, symmetric=symmetric))
        agree(work, leaves * (48 if symmetric else 1), plain.solutions)
        yield Line(work, f"{nodes:,}")
    yield Line(
        "… dead ends and the end's colour (`snake_pruned`)",
        f"{bench.baseline('snake_pruned', *KING.box, KING.joints).nodes:,}",
    )
    for work, rule in (("… and the kinds of joint that remain", BY_CELLS), ("… and forced links", BY_LINKS)):
        yield Line(work, f"{_size(Chain(KING.joints, KING.box, rule=rule))[1]:,}")
    first = cheapest = 0
    for one in generated_snakes(8):
        orders = "", cheapest_order(one.joints, one.box)
        (leaves, forwards), (again, chosen) = (_size(Chain(one.joints, one.box, order, BY_LINKS)) for order in orders)
        agree(one.joints, leaves, again)
        first, cheapest = first + forwards, cheapest + chosen
    yield Line("Eight generated snakes: from the first cube", f"{first:,}")
    yield Line("… in the order that looks cheapest", f"{cheapest:,}")
