"""A tree that no one depth shares out is cut at several, and nothing is lost or counted twice."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from authors import more, searches
from processes import EVERYWAY, REPOSITORY, parts, wait_for
from toys import Langford

from everyway import InputError, PlainPuzzle, Puzzle, Search, Step, run, solve
from everyway.core import memory
from everyway.core.protocol.sampling import sample_below
from everyway.core.protocol.tree import ROOT
from everyway.core.text import progress
from everyway.runner import forecast, uneven
from everyway.runner.pending import Pending
from everyway.runner.plan import covers, make_plan, split
from everyway.runner.request import Request, Split, Wanted
from everyway.runner.task import batches_under
from everyway.store.layout import Store
from everyway.store.manifest import Plan, as_lists


class Lopsided(Search):
    """A board is a seed and a wealth. One child at random gets most of that, and the poor have few children."""

    height, node_seconds, beam = 14, 2e-3, 64

    def __init__(self, seed):
        self.seed = seed

    def root(self):
        return np.array([[self.seed], [10_000]])

    def advance(self, depth, boards):
        seeds, wealth = boards
        sizes = np.where(wealth > 3, 4, seeds % 10 > 0)
        parents, places = np.nonzero(np.arange(4) < sizes[:, None])
        mixed = (seeds[parents] * 48_271 + places * 69_621 + 11) % 2_147_483_647
        shares = np.array([0.75, 0.1, 0.1, 0.05])[(places + seeds[parents] // 7) % 4]
        return Step(parents, (seeds[parents] + 61 * places) % 256, np.array([mixed, wealth[parents] * shares], int))

    def batches(self, prefixes):
        assert isinstance(prefixes, np.ndarray)  # They have one length.
        return super().batches(prefixes)

    _step_seconds = 1e-6


@dataclass(frozen=True)
class Random(Puzzle):
    seed: int = 0
    kind, name = "test-random", "random"

    @property
    def columns(self):
        return [f"entry_{at}" for at in range(Lopsided.height)]

    def search(self, mode):
        return Lopsided(self.seed)

    def legal(self, frame):
        return np.ones(len(frame), bool)


def plan_of(puzzle, tmp_path, count=False, **split):
    return Pending(Request(puzzle, Wanted(count=count), Split(**split)), Store.at(tmp_path).dataset("any")).plan


def every_prefix(plan):
    return [tuple(one) for task in range(plan.header.tasks) for one in as_lists(plan.of(task)).to_pylist()]


@pytest.mark.parametrize("seed", range(6))
def test_no_prefix_begins_another_and_they_cover_every_leaf(seed, tmp_path):
    plan, search = plan_of(Random(seed), tmp_path, tasks=8 + 3 * seed), Lopsided(seed)
    prefixes = sorted(every_prefix(plan))
    assert len({*map(len, prefixes)}) > 3
    assert [(one, other) for one, other in pairwise(prefixes) if other[: len(one)] == one] == []
    leaves, known = split(search, search.height).tolist(), set(prefixes)
    assert [leaf for leaf in leaves if not any(tuple(leaf[:length]) in known for length in range(15))] == []
    assert (covers(plan, search), plan_of(Random(seed), tmp_path, tasks=8 + 3 * seed).header) == (True, plan.header)


def test_an_audit_sees_any_hole_or_overlap(tmp_path):
    plan, search = plan_of(Random(), tmp_path, tasks=8), Lopsided(0)

    def with_rows(rows, lengths=plan.lengths):
        return replace(plan, prefixes=plan.prefixes[rows], lengths=lengths[rows], bounds=np.array([0, len(rows)]))

    every = np.arange(len(plan.lengths))
    assert covers(with_rows(every), search)
    for at in (plan.lengths.argmin(), plan.lengths.argmax()):
        for change in (-1, 1):
            lengths = np.minimum(plan.lengths + change * (every == at), plan.prefixes.shape[1])
            assert (lengths == plan.lengths).all() or not covers(with_rows(every, lengths), search)
        assert not covers(with_rows(np.delete(every, at)), search)
        assert not covers(with_rows(np.append(every, at)), search)


@pytest.mark.parametrize("count", [False, True])
def test_the_result_is_that_of_any_depth_through_shards_a_merge_a_lost_plan_and_an_audit(
    count, compute, client, tmp_path
):
    job = partial(run, Random(), count=count, client=client)
    fixed = [job(f"depth-{depth}", depth=depth, tasks=3) for depth in (1, 9)]
    for shard in (1, 2):
        name = job(f"shard-{shard}", tasks=6, shard=(shard, 2)).name
    (merged,) = compute("merge", "out", "shard-1", "shard-2", "--json").json
    assert {(one.solutions, one.digest) for one in fixed} == {(merged["solutions"], merged["digest"])}
    assert (
        Plan.read(Store.at("out").dataset(name)).is_uneven,
        Plan.read(Store.at("depth-9").dataset(name)).is_uneven,
    ) == (True, False)
    for file in (tmp_path / "out" / name / "plan.bin", parts(tmp_path / "out" / name)[0]):
        file.unlink()
    assert job("out", resume=True).tasks_reused == merged["tasks"] - 1
    assert (verified := compute("verify", "out", "--recompute", 1)).status == 0, verified.out


def test_a_killed_run_of_semigroups_is_resumed(hand, command, monkeypatch):
    monkeypatch.setattr(Puzzle, "kinds", dict(Puzzle.kinds))
    job = [
        "--puzzle",
        REPOSITORY / "benchmarks" / "more_searches.py",
        "semigroups",
        "--genus",
        27,
        "--tasks",
        24,
        "--json",
    ]
    driver = hand.start([*EVERYWAY, *job, "--out", hand.out])
    wait_for(lambda: parts(hand.out / "semigroups-27"))
    driver.signal_group()
    driver.wait()
    (resumed,) = command(*job, "--out", hand.out).json
    assert Plan.read(Store.at(hand.out).dataset("semigroups-27")).is_uneven
    assert (resumed["solutions"], resumed["tasks_reused"] > 0) == (1_270_267, True)  # OEIS A007323
    assert resumed["digest"] == command(*job[:5], "--depth", 3, "--json").json[0]["digest"]


@dataclass(frozen=True)
class PlainSums(PlainPuzzle):
    """The partitions of 44, of which there are 75,175."""

    kind, length = "test-plain-sums", 44

    def start(self):
        return ()

    def children(self, row):
        left = self.length - sum(row)
        firsts = [(*row, part) for part in range(row[-1] if row else 1, left // 2 + 1)] if left else []
        return [*firsts, (*row, left, *[0] * (self.length - len(row) - 1))] if left else []

    def check(self, row):
        return sum(row) == self.length


@pytest.mark.parametrize("puzzle", [more.Semigroups(28), PlainSums()], ids=["compiled", "plain"])
def test_the_largest_task_is_near_its_share(puzzle, tmp_path):
    def largest(plan):
        search = puzzle.search("count")
        tasks = (batches_under(search, plan.of(task)) for task in range(plan.header.tasks))
        nodes = [sum(batch.counts.get("nodes", 0) for batch in batches) for batches in tasks]
        return max(nodes) / sum(nodes)

    assert largest(plan_of(puzzle, tmp_path, count=True, tasks=8)) < 0.25


@pytest.mark.parametrize("puzzle", [searches.Queens(13), Langford(11)], ids=["compiled", "plain"])
def test_an_even_tree_keeps_its_one_depth(puzzle, tmp_path):
    plan = plan_of(puzzle, tmp_path, tasks=16)
    assert make_plan(plan.header, puzzle.search("all"), plan.header.depth, 16).header == plan.header


def test_the_estimate_is_exact_if_the_beam_holds_all_and_otherwise_right_on_average():
    search = Lopsided(1)
    leaves = len(split(search, search.height))
    assert sample_below(search, 0, search.root(), np.array([10**6])).leaves.item() == leaves
    found = [sample_below(search, 0, search.root(), np.array([100]), seed).leaves.item() for seed in range(40)]
    assert np.mean(found) == pytest.approx(leaves, rel=0.25)


@pytest.mark.parametrize("options", [{}, {"depth": 10}])
def test_a_dry_run_finds_the_heavy_branch(tmp_path, monkeypatch, options):
    monkeypatch.setattr(forecast, "TIMING_SECONDS", 1)
    found = run(more.Semigroups(30), tmp_path, count=True, dry_run=True, **options)
    assert 5_646_773 / 2 < found.solutions < 5_646_773 * 2
    assert found.core_hours_low < found.core_hours < found.core_hours_high


def test_a_dry_run_whose_estimates_disagree_gives_no_figure(command, monkeypatch):
    def wayward(self, beam=0, honest=uneven.Estimator.whole):
        whole = honest(self, beam)
        return whole._replace(nodes=whole.nodes / (20 if self.seed else 1))

    monkeypatch.setattr(forecast, "TIMING_SECONDS", 0.1)
    monkeypatch.setattr(uneven.Estimator, "whole", wayward)
    (line,), text = command("test-random", "--dry-run", "--json").json, command("test-random", "--dry-run").out
    assert [line[key] for key in ("solutions", "core_hours", "core_hours_high", "disk_bytes")] == [None] * 4
    assert (text.count("unknown"), "not timed" in text) == (3, False), text


def test_solve_sees_that_an_uneven_tree_is_too_large(monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 1 << 30)
    assert more.Semigroups(34).search("all").estimate(ROOT)[1] < 1e6
    with pytest.raises(InputError, match="use run"):
        solve(more.Semigroups(34))


def test_a_task_that_holds_up_the_run_is_named_once(hand, client, capfd, monkeypatch):
    monkeypatch.setattr(progress, "LINE_SECONDS", 0.3)
    said = []

    def noting(text):
        said.extend([text] * ("holding up" in text))
        if said and "tasks," in text:
            hand.open_gate()

    monkeypatch.setattr(progress, "say", noting)
    for ticket in range(3):
        (hand.gate / f"ticket-{ticket}").touch()
    run(Puzzle.kinds["gated"](str(hand.gate)), hand.out, tasks=4, client=client)
    assert len(said) == 1, said
    assert "is holding up slow, while the other workers are idle" in said[0]
