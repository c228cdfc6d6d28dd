import os
import random
import re
import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import plain_rules
import plain_signs
import pytest
from processes import REPOSITORY, installed

from everyway import InputError, ResultError, Roulette, load, run
from everyway.core import memory
from everyway.core.protocol.tree import ROOT, walk
from everyway.puzzles.roulette.search import sign_tables, sign_widths
from everyway.puzzles.roulette.search.sign_tables import SignTables
from everyway.puzzles.roulette.search.sign_widths import ATTEMPTS, Widths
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


@pytest.mark.parametrize("narrow_holes", range(-1, 7))
def test_any_sets_may_be_the_narrow_ones(narrow_holes):
    vectors = some_vectors(14)
    assert by_kernel(SignTables(14, [Widths(np.int32, narrow_holes)]), vectors) == plain_ws(14)


@cache
def plain_ws(ring):
    return list(map(plain_signs.w, some_vectors(ring)))


def failures(ring, widths, vectors, expected):
    """How many vectors a pass gives up on. Those that it doesn't must be right, and so must all in the end."""
    tables = SignTables(ring, [widths, ATTEMPTS[-1]])
    passes = (tables._one_pass(np.array(vectors[at : at + 8], np.int8), widths) for at in range(0, len(vectors), 8))
    found = [total for totals in passes for total in totals]
    assert [right if total is None else total for total, right in zip(found, expected, strict=True)] == expected
    assert by_kernel(tables, vectors) == expected
    return found.count(None)


@pytest.mark.parametrize(
    ("ring", "widths"),
    [
        pytest.param(16, Widths(np.int32, 5, np.int8), id="a narrow entry is too large"),
        pytest.param(16, Widths(np.int32, 6, np.int8), id="an entry of the last table is too large"),
        pytest.param(16, Widths(np.int16), id="a wide entry is too large"),
    ],
)
def test_a_vector_that_does_not_fit_is_done_again(ring, widths):
    chance, inner = random.Random(0), some_vectors(ring)[0]
    vectors = [[-one if chance.random() < share / 400 else one for one in inner] for share in range(200)]
    assert 0 < failures(ring, widths, vectors, by_kernel(SignTables(ring, ATTEMPTS[-1:]), vectors)) < len(vectors)


@pytest.mark.parametrize("holes", [2, 4, 5])
def test_a_pass_that_would_drop_a_bit_is_done_again(holes, monkeypatch):
    honest = sign_widths.zero_bits
    monkeypatch.setattr(sign_widths, "zero_bits", lambda sizes: honest(sizes) + 2 * (sizes == holes))
    assert failures(14, ATTEMPTS[0], some_vectors(14), plain_ws(14)) > 0


@pytest.mark.parametrize(("holes", "shift"), [(2, 0), (8, 3)])
def test_just_those_numbers_fit_that_can_be_stored(holes, shift):
    numbers = np.array([*range(-1100, 1100), 2**31 - 8, -(2**31)], np.int32)
    offsets, allowed = Widths(np.int32, holes, np.int8).check(holes)
    stored = (numbers >> shift).astype(np.int8).astype(int) << shift
    assert (numbers + offsets[0] & ~allowed[0] == 0).tolist() == (stored == numbers).tolist()


def test_just_those_wide_numbers_fit_of_which_32_can_be_added_up():
    numbers = np.array([-(2**26) - 1, -(2**26), 2**26 - 1, 2**26], np.int32)
    offsets, allowed = Widths(np.int32).check(8)
    assert (numbers + offsets[0] & ~allowed[0] == 0).tolist() == [False, True, True, False]


def test_a_worker_needs_little_more_than_two_gigabytes_for_ring_28():
    assert sign_tables.memory_needed(20) == sum(table.nbytes for table in SignTables(20).tables)
    assert sign_tables.memory_needed(28) < 2200 * 2**20


@pytest.mark.parametrize("widths", sign_widths.attempts_for(30))
def test_the_passes_of_the_largest_rings_give_the_same(widths):
    assert by_kernel(SignTables(14, [widths, sign_widths.attempts_for(30)[-1]]), some_vectors(14)) == plain_ws(14)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_sum_past_95_bits_is_exact(sign, monkeypatch):
    """The last table is scaled up, so that ring 14 has sums as large as those of ring 32."""
    tables, vector = SignTables(14, sign_widths.attempts_for(32)[-1:]), some_vectors(14)[0]

    def scaled(before, *more, meet=sign_tables._meet):
        before *= sign * (2**42 + 1)
        meet(before, *more)

    monkeypatch.setattr(sign_tables, "_meet", scaled)
    (found,) = by_kernel(tables, [vector])
    assert (found, found.bit_length() > 110) == (plain_ws(14)[0] * (2**42 + 1) ** 2, True)


def test_the_lists_of_ring_32_stay_within_its_tables():
    widths = sign_widths.attempts_for(32)[0]
    last = sign_tables._sets_by_size(32, widths.lanes)[-1]
    assert 0 <= last.rows_before.min() <= last.rows_before.max() <= max(sign_tables._table_bytes(32, 32)) // 4 < 2**32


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
    assert (type(subtotals.signed_share[0]), sum(map(int, subtotals.signed_share))) == (int, 89_328 << 12)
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
    leaves = [sum(len(level or ()) for level, _ in walk(search, *plan.of(task), search.height)) for task in range(16)]
    assert max(leaves) < 1.15 * min(leaves)


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"start": (1,)}, "--start"),
        ({"cut": 3}, "--cut"),
        ({"fixed_by": "R"}, "--fixed-by"),
        ({"sample": 3}, "--sample"),
        ({"method": "sines"}, "cosets, halves or signs"),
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


def test_a_referee_redoes_the_tasks_of_their_choice_with_everyway_and_without(command, tmp_path):
    """The second way is that of the manual, word for word but for the dataset."""
    assert command("roulette", "--ring", 16, "--count", "--method", "signs", "--tasks", 9, "--out", "out").status == 0
    assert command("verify", "out", "--task", 7, "--task", 2, "--task", 7, "--json").json[0]["recomputed"] == [2, 7]
    for task in (9, -1):
        refused = command("verify", "out", "--task", task)
        assert (refused.status, "has the tasks 0 to 8" in refused.err) == (2, True)

    installed("a C compiler", "cc")
    (tmp_path / "benchmarks").symlink_to(REPOSITORY / "benchmarks")
    script = re.search(
        "```bash\n(cc [^`]*roulette_share[^`]*)```", (REPOSITORY / "docs" / "reproducing.md").read_text()
    )[1]
    script = script.replace("results/records/roulette-26", "out/roulette-16").replace("share 26", "share 16")
    env = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    printed = subprocess.check_output(["bash", "-e", "-c", script], text=True, env=env).splitlines()
    share = load("out", "roulette-16-signs-count").signed_share[7]
    assert (printed[0], printed[-1]) == (f"signed_share {share}", str(share))
    for bad in ("[0 2]", "[0 1]\n[0]", "", "0" * 15):
        assert subprocess.run(["./share", "16"], input=bad, text=True, capture_output=True).returncode == 2
