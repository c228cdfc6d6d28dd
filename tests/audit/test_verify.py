"""Wrong results that are stored without a flaw: every checksum holds, and only the mathematics can tell."""

import random
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from processes import parts as part_files
from queens import Queens

from everyway import Batch, ResultError, Roulette, Snake, load, run
from everyway.audit import verify
from everyway.runner.plan import covers
from everyway.store import parts
from everyway.store.layout import Store
from everyway.store.manifest import Manifest, Plan
from everyway.store.origin import build_of
from everyway.store.spot_check import SpotCheck


def forge(dataset, puzzle, change):
    """Rewrite task 0's part with changed batches, as if none of them were among those that a task checks."""
    plan, manifest = Plan.read(dataset), Manifest.read(dataset)
    draft = parts.Draft(plan.header, puzzle, 0, plan.of(0))
    batches = puzzle.search(plan.header.mode, **plan.header.settings).batches(*plan.of(0))
    draft.ledger.check.passing = iter
    forged = parts.write(dataset, draft, map(change, batches), build_of(plan.header.versions))
    Manifest(plan.header, [forged.receipt, *manifest.receipts[1:]]).write(dataset)


@pytest.mark.parametrize(
    ("flaw", "complaint"),
    [("illegal", "breaks the rules"), ("repeats", "repeats a row of"), ("flags", "orbit_size is wrong")],
)
def test_a_wrong_search_that_the_run_let_through_is_caught(flaw, complaint, tmp_path, command, monkeypatch):
    monkeypatch.setattr(verify, "HASHES_A_ROUND", 20)
    monkeypatch.setattr(SpotCheck, "passing", lambda _, batches: batches)
    run(Queens(flaw=flaw), tmp_path, depth=1, tasks=8)
    verified = command("verify", tmp_path)
    assert verified.status == 1
    assert complaint in verified.out


def test_a_count_at_odds_with_the_known_one(client, tmp_path, command):
    with pytest.raises(ResultError, match="differs"):
        run(Queens(flaw="misprint"), tmp_path, client=client)
    for name in ("verify", "report"):
        result = command(name, tmp_path, "--json")
        assert (result.status, result.json[0]["verdict"]) == (1, "differs")
        assert result.json[0]["problems"] == ["solutions is 92, but the known value is 93 (a misprint)"]


def with_rows(change):
    return lambda batch: (
        Batch(batch.counts, change([np.array(column) for column in batch.columns])) if batch.columns else batch
    )


def second_row_as_third(columns):
    for column in columns:
        column[2:3] = column[1:2]
    return columns


def first_two_exchanged(columns):
    return [columns[1], columns[0], *columns[2:]]


def flags_shifted(columns):
    return [*columns[:-2], np.roll(columns[-2], 1), columns[-1]]


@pytest.mark.parametrize("puzzle", [Roulette(12), Snake("?" * 10, "2x2x3")])
@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (second_row_as_third, "not the whole classes"),
        (first_two_exchanged, "breaks the rules"),
        (flags_shifted, "is_canonical or orbit_size"),
    ],
)
def test_wrong_rows_are_caught(puzzle, change, complaint, client, tmp_path, command):
    run(puzzle, tmp_path, client=client)
    assert command("verify", tmp_path).status == 0
    forge(Store.at(tmp_path).dataset(puzzle.name), puzzle, with_rows(change))
    verified = command("verify", tmp_path)
    assert verified.status == 1
    assert "part-000000" in verified.out
    assert complaint in verified.out


def test_only_recomputing_catches_a_wrong_count(client, tmp_path, compute, monkeypatch):
    puzzle = Roulette(14, start=(1, 2))
    name = run(puzzle, tmp_path, count=True, client=client).name
    forge(Store.at(tmp_path).dataset(name), puzzle, lambda batch: Batch({"solutions": batch.counts["solutions"] + 1}))
    for seed, chosen in ((0, 3), (2, 0)):
        monkeypatch.setattr(verify.random, "SystemRandom", partial(random.Random, seed))
        sampled = compute("verify", tmp_path, "--recompute", 0.01, "--json")
        assert (sampled.json[0]["recomputed"], sampled.status) == ([chosen], int(chosen == 0))
    assert compute("verify", tmp_path).status == 0
    audited = compute("verify", tmp_path, "--recompute", 1)
    assert audited.status == 1
    assert "part-000000.parquet says" in audited.out


def test_a_plan_that_leaves_out_a_prefix(client, tmp_path, command):
    puzzle, dataset = Roulette(12, start=(1,)), Store.at(tmp_path).dataset("short")
    run(puzzle, tmp_path, name="short", client=client)
    plan = Plan.read(dataset)
    short = Plan(
        replace(plan.header, prefixes=len(plan.prefixes) - 1),
        plan.prefixes[1:],
        plan.lengths[1:],
        np.maximum(plan.bounds - 1, 0),
    )
    short.identified().write(dataset, replace=True)
    (tmp_path / "short" / "manifest.json").unlink()
    run(puzzle, tmp_path, name="short", client=client)
    verified = command("verify", tmp_path)
    assert verified.status == 1
    assert "doesn't hold each prefix of the tree once" in verified.out


def test_a_part_that_is_intact_but_not_the_manifests_is_computed_again(store, client):
    dataset = Store.at(store).dataset("roulette-12")
    honest = (store / "roulette-12" / "manifest.json").read_bytes()
    forge(dataset, Roulette(12), with_rows(second_row_as_third))
    (store / "roulette-12" / "manifest.json").write_bytes(honest)
    with pytest.raises(ResultError, match="what the manifest says"):
        load(store, "roulette-12")
    assert run(Roulette(12), store, client=client).tasks_reused == len(part_files(store / "roulette-12")) - 1
    assert not load(store, "roulette-12").duplicated().any()


def test_rows_must_have_the_digest_that_their_receipt_gives(store, command, monkeypatch):
    honest = parts.Draft.receipt
    monkeypatch.setattr(parts.Draft, "receipt", lambda draft: replace(honest(draft), digest="0" * 16))
    forge(Store.at(store).dataset("roulette-12"), Roulette(12), lambda batch: batch)
    assert "don't have the number or digest" in command("verify", store, "roulette-12").out


def test_a_subtotal_must_be_that_of_the_plans_prefixes(tmp_path, command, monkeypatch):
    puzzle, honest = Roulette(12, method="halves"), Plan.of
    name = run(puzzle, tmp_path, count=True).name
    with monkeypatch.context() as patch:
        patch.setattr(Plan, "of", lambda plan, task: [honest(plan, task)[0][::-1]])
        forge(Store.at(tmp_path).dataset(name), puzzle, lambda batch: batch)
    assert "prefixes are not those of the plan" in command("verify", tmp_path).out


def test_a_dataset_of_classes_may_hold_only_canonical_rows(tmp_path, command):
    def mirrored(columns):
        return [*(12 - moves for moves in columns[:-2]), ~columns[-2], columns[-1]]

    def change(batch):
        return Batch({"nodes": 0}, with_rows(mirrored)(batch).columns)

    forge(Store.at(tmp_path).dataset(run(Roulette(12), tmp_path, classes=True).name), Roulette(12), change)
    assert "a row that is not canonical" in command("verify", tmp_path).out


def test_a_fraction_over_1_is_refused(store, command):
    refused = command("verify", store, "snake-kev", "--recompute", 5)
    assert (refused.status, "a fraction from 0 to 1" in refused.err) == (2, True)


def test_the_plan_must_be_the_one_that_the_parts_were_made_by(store, command):
    """This one has the same prefixes and claims the same hash, but gives one of them to another task."""
    dataset = Store.at(store).dataset("snake-king")
    plan = Plan.read(dataset)
    replace(plan, bounds=plan.bounds + np.array([0, 1, 0, 0, 0])).write(dataset, replace=True)
    assert "is not the plan that the manifest names" in command("verify", store, "snake-king").out


def test_a_prefix_that_belongs_to_no_task_is_not_covered(store):
    plan, search = Plan.read(Store.at(store).dataset("roulette-12")), Roulette(12).search("all")
    assert covers(plan, search)
    assert not covers(replace(plan, bounds=np.maximum(plan.bounds, 1)), search)
    assert not covers(replace(plan, bounds=np.minimum(plan.bounds, plan.bounds[-1] - 1)), search)


def test_an_audit_that_runs_out_of_time_records_what_it_redid_and_the_next_goes_on(store, compute, monkeypatch):
    def late_after_two(*given, honest=verify.dispatch):
        for done, outcome in enumerate(honest(*given)):
            if done == 2:
                given[0]._deadline = 0
                given[0].seconds_left()
            yield outcome

    monkeypatch.setattr(verify, "dispatch", late_after_two)
    audit = ["verify", store, "roulette-12", "--record", "--json", "--time-limit", "1h", "--recompute"]
    first = compute(*audit, 1)
    assert (first.status, len(first.json[0]["recomputed"]), "time limit" in first.err) == (3, 2, True), first.err
    second = compute(*audit, 0.5)
    assert (second.status, sorted(first.json[0]["recomputed"] + second.json[0]["recomputed"])) == (0, [0, 1, 2, 3])
    too_short = compute("verify", store, "roulette-12", "--time-limit", "0.000001s")
    assert (too_short.status, "NOT VERIFIED" in too_short.out) == (3, True), too_short.out
