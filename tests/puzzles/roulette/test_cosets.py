import random
import shlex
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from math import factorial

import numpy as np
import plain_cosets
import pytest
from threadpoolctl import OpenBLASController, threadpool_info, threadpool_limits

from everyway import InputError, ResultError, Roulette, load, run, solve
from everyway.core.protocol.tree import ROOT
from everyway.puzzles.roulette.search import coset_pieces, coset_traces, cosets
from everyway.puzzles.roulette.search.coset_matrices import block_sides
from everyway.puzzles.roulette.search.coset_pieces import tiles
from everyway.puzzles.roulette.search.coset_traces import inner, left_factor, right_factor
from everyway.runner.plan import split

RING_12 = Roulette(12, method="cosets")


def pieces(tile):
    """Each piece that is worked out, with its games."""
    named = [(tile.evens[row], tile.odds[column], tile.sums[0]) for row, column in np.argwhere(tile.weights)]
    return dict(zip(named, (batch.counts["solutions"] for batch in cosets.count_tile(tile)), strict=True))


def figures(puzzle, prefixes=ROOT):
    counts = Counter()
    for batch in puzzle.search("count").batches(prefixes):
        counts.update(batch.counts)
    return puzzle.figures(counts)


def listed_pieces(ring):
    """How many games of a listing have each choice of even moves, of odd moves, and each sum of first cells."""
    k, games = ring // 4, solve(Roulette(ring)).filter(like="move_").to_numpy()
    angle, evens, odds, first = np.zeros((4, len(games)), np.int64)
    for move in [*games.T.astype(np.int64), ring // 2]:
        evens += (angle % 2 == 0) * (move % 2 == 0) * 4 ** (move // 2)
        odds += (angle % 2 == 0) * (move % 2 == 1) * 4 ** (move // 2)
        first += (angle % 2 == 1) * (move % 2 == 1) * ((angle + move) % ring // 2)
        angle = (angle + move) % ring
    keys, counts = np.unique((evens * 4 ** (2 * k) + odds) * k + first % k, return_counts=True)

    def moves(number):
        return tuple(move for move in range(2 * k) for _ in range(number // 4**move % 4))

    return {
        (moves(key // k >> 4 * k), moves(key // k), key % k): n for key, n in zip(keys.tolist(), counts, strict=True)
    }


@pytest.mark.parametrize("ring", [4, 8, 12, 16])
def test_every_piece_has_the_games_of_a_listing(ring):
    k, listed = ring // 4, Counter()
    for (evens, odds, first), games in listed_pieces(ring).items():
        listed[evens, min(plain_cosets.shifts(k, odds)), first] += games
    for tile in tiles(k):
        for piece, games in pieces(tile).items():
            assert games == sum(listed.pop(same, 0) for same in plain_cosets.orbit(k, *piece)), piece
    assert not listed


def test_pieces_of_ring_20_are_those_of_the_plain_statement():
    places = [(tile, *place) for tile in tiles(5) for place in np.argwhere(tile.weights).tolist()]
    periodic = next(one for one in places if len(plain_cosets.shifts(5, one[0].odds[one[2]])) < 10)
    for tile, row, column in [periodic, *random.Random(0).sample(places, 2)]:
        weights = tile.weights[row : row + 1, column : column + 1]
        ((piece, games),) = pieces(
            tile._replace(evens=[tile.evens[row]], odds=[tile.odds[column]], weights=weights)
        ).items()
        assert games == plain_cosets.games(5, *piece), piece


@pytest.mark.parametrize("ring", [4, 8, 12, 16, 20])
def test_the_figures_are_the_known_ones(ring):
    found, known = figures(puzzle := Roulette(ring, method="cosets")), puzzle.known()
    assert ({name: found[name] for name in known}, puzzle.faults(found)) == ({n: known[n].value for n in known}, [])


def test_small_tiles_give_the_same_count_at_every_depth(monkeypatch):
    whole = figures(RING_12)
    monkeypatch.setitem(coset_pieces._TILE, 3, (2, 1))
    small = tiles.__wrapped__(3)
    monkeypatch.setattr(cosets, "tiles", lambda k: small)
    search = RING_12.search("count")
    assert len(split(search, 5)) > len(split(search, 4)) > len(split(search, 3))
    for depth in range(search.height + 1):
        prefixes = split(search, depth)
        assert figures(RING_12, prefixes[::-1]) | {"nodes": 0} == whole | {"nodes": 0}
        assert search.estimate(prefixes)[0].sum() == pytest.approx(search.estimate(ROOT)[0][0])


def test_the_orbits_of_ring_28_stand_for_every_piece():
    assert sum(int(tile.weights.sum()) for tile in tiles(7)) == coset_pieces.all_pieces(7)


def test_the_types_hold_the_largest_ring():
    for tile in tiles(4):  # The bounds that the proof rests on, where they can be seen.
        for matrix in (one.matrix for pair in cosets.odd_factors(tile, tile.odds[0]) for one in pair):
            assert np.abs(matrix).max(initial=0) <= factorial(4) * 4**2
            assert np.abs(matrix).sum(axis=1).max(initial=0) <= factorial(4) * 4**3
    k = 8
    side = max(Counter(sum(cells) % k for cells in coset_pieces.shifts(k)).values()) * max(block_sides(k))
    assert side <= coset_traces.MOST_SIDE
    assert coset_traces.MOST_SIDE * coset_traces.FLOAT32_HOLDS**2 <= coset_traces.INT64_HOLDS
    assert str(Roulette(32, method="cosets").subtotal_field.type) == "decimal128(38, 0)"


def product_of(left, right):
    return left_factor(np.array(left, np.float32)), right_factor(np.array(right, np.float32))


ONE, ROOM = ([[1]], [[1]]), np.empty(1000, np.float32)


@pytest.mark.parametrize("which", [0, 1])
def test_a_product_that_float32_would_round_is_exact(which):
    products = [product_of(*ONE)]
    products.insert(which, product_of([[4096, 1]], [[4096], [1]]))
    assert inner(*products, ROOM) == 2**24 + 1


def test_the_bound_is_that_of_the_longest_row_and_column():
    left, right = [[1, 0], [4096, 1], [0, 1]], [[0, 4096, 1], [1, 1, 0]]
    assert coset_traces.bound(*product_of(left, right)) == 2**24 + 1


def test_a_sum_that_int64_would_wrap_is_exact():
    product = product_of([[2**16]], [[2**15, 2**15]])
    assert inner(product, product, ROOM) == 2**63


def test_the_wider_types_give_the_same_count(monkeypatch):
    narrow = figures(RING_12)
    monkeypatch.setattr(coset_traces, "FLOAT32_HOLDS", -1)
    assert figures(RING_12) == narrow
    monkeypatch.setattr(coset_traces, "INT64_HOLDS", -1)
    assert figures(RING_12) == narrow


@pytest.mark.parametrize("which", [0, 1])
@pytest.mark.parametrize(
    ("holds", "error"), [(2**24, 3**6), (2**24, 2**20), (2**24, np.nan), (2**24, "swapped"), (-1, 3**6), (-1, 2**40)]
)
def test_a_faulty_blas_is_caught_even_if_the_piece_still_divides(which, holds, error, monkeypatch):
    honest, calls = np.matmul, []

    def faulty(*factors, **options):
        product = honest(*factors, **options)
        calls.append(product)
        if len(calls) % 2 != which and error == "swapped":
            product[...] = product[::-1].copy()
        elif len(calls) % 2 != which:
            product[-1, -1] += error
        return product

    monkeypatch.setattr(coset_traces, "FLOAT32_HOLDS", holds)
    monkeypatch.setattr(np, "matmul", faulty)
    with pytest.raises(ResultError, match="BLAS"):
        figures(RING_12)


@pytest.mark.parametrize("slip", [1, 3**4, -(3**20)])
def test_a_piece_that_is_no_whole_number_of_games_fails_its_task(slip, monkeypatch):
    honest = cosets.value
    monkeypatch.setattr(cosets, "value", lambda *arguments: honest(*arguments) + slip)
    tile = next(tile for tile in tiles(3) if tile.weights[0, 0] % 9)
    with pytest.raises(ResultError, match="no whole number of games"):
        next(cosets.count_tile(tile))


@pytest.mark.parametrize("times", [0, 2])
def test_a_piece_that_is_lost_or_doubled_fails_the_run(times, tmp_path, monkeypatch):
    """This one has no games, so nothing else would show it."""
    honest = cosets.count_tile

    def miscounted(tile):
        for batch in honest(tile):
            yield from [batch] * (1 if batch.counts["solutions"] else times)

    monkeypatch.setattr(cosets, "count_tile", miscounted)
    with pytest.raises(ResultError, match=r"stood for [0-9]+ pieces, and there are 48"):
        run(Roulette(8), tmp_path, count=True)


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_products_take_one_thread_and_the_users_setting_comes_back(monkeypatch):
    """The first thread to begin a product is also the first to end one."""
    honest, seen, (first_in, second_in, first_out) = cosets.inner, set(), (threading.Event() for _ in range(3))

    def inner(*given):
        (second_in if first_in.is_set() else first_in).set()
        assert (second_in if threading.current_thread().name.endswith("0") else first_out).wait(60)
        seen.update(blas_threads())
        return honest(*given)

    monkeypatch.setattr(cosets, "inner", inner)
    tile = tiles(1)[0]
    with threadpool_limits(2), ThreadPoolExecutor(2) as pool:
        OpenBLASController.clear_controlling_thread()
        first = pool.submit(next, cosets.count_tile(tile))
        first_in.wait(60)
        second = pool.submit(next, cosets.count_tile(tile))
        first.result()
        first_out.set()
        second.result()
        assert (seen, blas_threads()) == ({1}, {2})


def test_a_false_alarm_of_the_blas_is_silent_and_a_fault_gets_advice_that_can_help(monkeypatch, command, recwarn):
    honest = np.matmul
    monkeypatch.setattr(np, "matmul", lambda *a, **o: (np.float32(1e38) * np.float32(10), honest(*a, **o))[1])
    assert (figures(RING_12)["solutions"], [str(one.message) for one in recwarn]) == (3856, [])
    monkeypatch.setattr(np, "matmul", lambda *a, **o: np.add(honest(*a, **o), 1, out=o["out"]))
    failed = command("roulette", "--count")
    assert (failed.status, "Upgrade NumPy" in failed.err, "again" in failed.err) == (1, True, False), failed.err


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"ring": 26}, "divides by 4, and this is ring 26. Count it by halves or signs."),
        ({"ring": 30}, "Count it by halves or signs."),
        ({"ring": 7}, "Count it by halves or signs."),
        ({"start": (1,)}, "--start"),
        ({"cut": 6}, "--cut"),
        ({"fixed_by": "R"}, "--fixed-by"),
    ],
)
def test_what_it_cannot_serve_is_refused(options, says):
    with pytest.raises(InputError, match=says):
        Roulette(**{"method": "cosets", **options})


@pytest.mark.parametrize("puzzle", [RING_12, Roulette(12, method="halves"), Roulette(12, cut=6)])
def test_a_method_lists_nothing(tmp_path, puzzle):
    with pytest.raises(InputError, match="add --count"):
        run(puzzle, tmp_path)


def test_it_is_sharded_merged_audited_and_reported_like_any_other(command, tmp_path):
    job = ["roulette", "--ring", 16, "--count", "--tasks", 6, "--json"]
    halves = [command(*job, "--shard", f"{shard}/2", "--out", shard).json[0] for shard in (1, 2)]
    assert sum(half["solutions_so_far"] for half in halves) == 2_755_968
    assert "--method cosets --count --name roulette-16-count" in command("status", 1).out
    assert command("merge", "out", 1, 2, "--json").json[0]["classes"] == 86_240
    assert command("verify", "out", "--recompute", 1).status == 0
    subtotals = load("out", "roulette-16-count")
    assert (list(subtotals), subtotals.solutions.sum()) == (["task", "prefixes", "solutions"], 2_755_968)
    assert command("roulette", "--ring", 16, "--count", "--dry-run", "--json").json[0]["solutions"] == 2_755_968


def test_it_runs_on_workers_of_their_own(client, tmp_path):
    assert run(Roulette(16), tmp_path, count=True, client=client).classes == 86_240


def by_cosets(summary):
    return "coset_pieces" in summary.figures


@pytest.mark.parametrize(
    ("puzzle", "name", "is_by_cosets"),
    [
        (Roulette(12), "roulette-12-count", True),
        (Roulette(10), "roulette-10-count", False),
        (Roulette(12, (1,)), "roulette-12-start-1-count", False),
        (Roulette(12, cut=6), "roulette-12-halves-count", False),
        (Roulette(12, method="Halves"), "roulette-12-halves-count", False),
        (Roulette(12, method="halves", fixed_by="R"), "roulette-12-fixed-by-R-count", False),
        (RING_12, "roulette-12-cosets-count", True),
    ],
)
def test_a_count_takes_cosets_where_it_can(puzzle, name, is_by_cosets, tmp_path):
    summary = run(puzzle, tmp_path, count=True)
    assert (summary.name, by_cosets(summary), summary.ok) == (name, is_by_cosets, True)


@pytest.mark.parametrize("method", ["halves", "signs"])
def test_a_dataset_keeps_the_method_that_began_it_until_it_is_done_again(method, tmp_path):
    run(Roulette(12, method=method), tmp_path, count=True, name="roulette-12-count", tasks=4, shard="1/2")
    with pytest.raises(InputError, match="another value of 'method'"):
        run(RING_12, tmp_path, count=True, name="roulette-12-count")
    summary = run(Roulette(12), tmp_path, count=True)
    assert (summary.solutions, summary.tasks_reused, by_cosets(summary)) == (3856, 2, False)
    assert by_cosets(run(Roulette(12), tmp_path, count=True, again=True))


def test_halves_confirm_its_solutions_but_not_its_fixed_games(tmp_path, monkeypatch):
    monkeypatch.setattr(Roulette, "known", lambda self: {})
    run(Roulette(12, method="halves"), tmp_path, count=True)
    found = {name: one.standing for name, one in run(Roulette(12), tmp_path, count=True).standings.items()}
    assert [found[name] for name in ("solutions", "fixed_by_R", "classes")] == ["second method", *["earlier run"] * 2]
    run(Roulette(12), tmp_path)
    assert run(Roulette(12), tmp_path, count=True).standings["classes"].standing == "second method"


@pytest.mark.parametrize(("method", "standing"), [("cosets", "earlier run"), ("signs", "second method")])
def test_ring_28_rests_on_one_method_until_another_counts_it(method, standing):
    assert Roulette(28, method=method).known()["solutions"].standing == standing


def test_no_command_swaps_the_method_of_a_second_opinion(command):
    command("roulette", "--count", "--method", "halves", "--shard", "1/2")
    resume = shlex.split(command("status", "--json").json[0]["resume"])[1:]
    assert resume[resume.index("--method") + 1] == "halves"
    for line in (resume, ["roulette", "--count", "--name", "roulette-12-halves-count"]):
        (done,) = command(*line, "--again", "--json").json
        assert (done["name"], "coset_pieces" in done) == ("roulette-12-halves-count", False)
