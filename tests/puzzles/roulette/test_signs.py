import random
from collections import Counter
from decimal import Decimal
from math import factorial

import numpy as np
import pandas as pd
import plain_rules
import plain_signs
import pytest

from everyway import InputError, ResultError, Roulette, load, run
from everyway.core import memory
from everyway.core.protocol.tree import ROOT, walk
from everyway.puzzles.roulette.search import sign_tables
from everyway.puzzles.roulette.search.sign_tables import SignTables
from everyway.puzzles.roulette.search.signs import Signs
from everyway.runner.plan import make_plan, size_up, unsplit_header

RING_12 = Roulette(12, method="signs")


def by_kernel(tables, vectors):
    found = {}
    for some in tables.sums(np.array(vectors, np.int8)):
        found |= some
    return [found[at] for at in range(len(vectors))]


def some_vectors(ring):
    """Nearly uniform ones, whose sums are the largest, and random ones."""
    chance, inner = random.Random(ring), [int(angle % (ring // 2) > 0) for angle in range(ring)]
    shares = (0, 1, 0.1, 0.9, *[0.5] * 7)
    return [[-one if chance.random() < share else one for one in inner] for share in shares]


@pytest.mark.parametrize("ring", [2, 4, 6, 8])
def test_the_plain_twin_counts_the_solutions_of_the_rules(ring):
    assert plain_signs.count(ring) == len(list(plain_rules.games(ring)))


@pytest.mark.parametrize("ring", range(2, 14, 2))
def test_the_kernel_gives_the_w_of_the_plain_twin(ring):
    vectors = some_vectors(ring)
    assert by_kernel(SignTables(ring), vectors) == list(map(plain_signs.w, vectors))


@pytest.mark.parametrize(("ring", "narrow"), [(12, np.int8), (16, np.int8), (18, np.int16)])
def test_vectors_that_could_overflow_take_the_wider_path(ring, narrow):
    vectors, tables = some_vectors(ring), SignTables(ring, narrow)
    assert None in tables._one_pass(np.array(vectors[:2], np.int8), np.dtype(narrow))
    assert by_kernel(tables, vectors) == by_kernel(SignTables(ring), vectors)


def test_the_widest_types_hold_the_largest_ring():
    ring = sign_tables.MOST_RING
    assert factorial(ring // 2 - 1) * (ring - 2) < 2**63
    assert factorial(ring - 1) // 2**32 < 2**63
    assert factorial(ring - 1) * 2 ** (ring - 2) < 10**38


@pytest.mark.parametrize("ring", [2, 3, 4, 6, 8, 10, 14, 16, 18])
def test_the_count_is_the_published_one(ring):
    puzzle, counts = Roulette(ring, method="signs"), Counter()
    for batch in puzzle.search("count").batches(ROOT):
        counts.update(batch.counts)
    figures = puzzle.figures(Counter({"signed_share": 0, **counts}))
    assert (figures["solutions"], puzzle.faults(figures)) == (puzzle.known()["solutions"].value, [])


def test_it_is_sharded_merged_audited_and_reported_like_any_other(command, tmp_path):
    job = ["roulette", "--ring", 14, "--count", "--method", "Signs", "--tasks", 6, "--json"]
    halves = [command(*job, "--shard", f"{shard}/2", "--out", shard).json[0] for shard in (1, 2)]
    assert [(half["name"], half["solutions_so_far"]) for half in halves] == [("roulette-14-signs-count", None)] * 2
    assert "--method signs" in command("status", 1).out
    assert command("merge", "out", 1, 2, "--json").json[0]["solutions"] == 89_328
    assert command("verify", "out", "--recompute", 1).status == 0
    subtotals = load("out", "roulette-14-signs-count")
    assert list(subtotals) == ["task", "prefixes", "signed_share"]
    assert (type(subtotals.signed_share[0]), sum(map(int, subtotals.signed_share))) == (Decimal, 89_328 << 12)
    (tmp_path / "job.toml").write_text(
        "[[roulette]]\nring = 14\ncount = true\nmethod = 'signs'\n[[roulette]]\nring = 14"
    )
    assert command("all", "--job", "job.toml", "--out", "out").status == 0
    assert "which counts by signs" in (tmp_path / "out" / "report.html").read_text()


def test_a_share_may_pass_64_bits(tmp_path, monkeypatch):
    honest = Signs.shares

    def huge(self, masks):
        yield from honest(self, masks)
        yield type(next(honest(self, masks)))({"signed_share": -(10**36)})

    monkeypatch.setattr(Signs, "shares", huge)
    with pytest.raises(ResultError, match="differs"):
        run(RING_12, tmp_path, count=True, tasks=1)
    assert (
        int(pd.read_parquet(tmp_path / "roulette-12-signs-count" / "subtotals").signed_share[0])
        == (3856 << 10) - 10**36
    )


def test_a_slip_in_one_w_fails_the_run(tmp_path, monkeypatch):
    honest = SignTables.sums

    def slipping(self, vectors):
        for sums in honest(self, vectors):
            yield {at: total + (at == 0) for at, total in sums.items()}

    monkeypatch.setattr(SignTables, "sums", slipping)
    with pytest.raises(ResultError, match="doesn't divide by 1,024"):
        run(RING_12, tmp_path, count=True, tasks=1)


def test_a_dropped_orbit_fails_the_run(tmp_path, monkeypatch):
    honest = Signs.shares
    monkeypatch.setattr(Signs, "shares", lambda self, masks: honest(self, masks[1:]))
    with pytest.raises(ResultError, match=r"stood for [0-9]+ sign vectors, and there are 256"):
        run(Roulette(10, method="signs"), tmp_path, count=True, tasks=1)


def test_tasks_are_about_even():
    puzzle = Roulette(22, method="signs")
    search = puzzle.search("count")
    chosen = size_up(search, "count", None, 16)
    plan = make_plan(unsplit_header(puzzle, "count", search), search, chosen.depth, 16)
    leaves = [sum(len(level or ()) for level, _ in walk(search, plan.of(task), search.height)) for task in range(16)]
    assert max(leaves) < 1.15 * min(leaves)


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"start": (1,)}, "--start"),
        ({"cut": 3}, "--cut"),
        ({"fixed_by": "R"}, "--fixed-by"),
        ({"sample": 3}, "--sample"),
        ({"ring": 30}, "exact up to ring 28"),
        ({"method": "sines"}, "halves or signs"),
    ],
)
def test_what_it_cannot_serve_is_refused(options, says):
    with pytest.raises(InputError, match=says):
        Roulette(**{"method": "signs", **options})


def test_it_lists_nothing_and_refuses_a_worker_without_the_memory(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="add --count"):
        run(RING_12, tmp_path)
    monkeypatch.setattr(memory, "limit", lambda: 1 << 30)
    with pytest.raises(InputError, match="of memory"):
        run(Roulette(28, method="signs"), tmp_path, count=True, workers=1)


@pytest.mark.parametrize("vectors", [1023, 1025])
def test_the_orbits_must_have_just_as_many_sign_vectors_as_there_are(vectors):
    figures = {"signed_share": 3856 << 10, "sign_vectors": 1024}
    assert RING_12.faults(figures) == []
    assert "there are 1,024" in RING_12.faults({**figures, "sign_vectors": vectors})[0]
