"""A user's own puzzle never gets a stale answer, wherever it is written and however it is changed."""

import json
import os
import re
import sys
from contextlib import nullcontext
from dataclasses import replace
from types import ModuleType

import pytest
from distributed import Client, LocalCluster
from processes import REPOSITORY, contents, parts, unpack
from queens import Queens
from toys import Gated, Waiting

from everyway import InputError, Puzzle, ResultError, Roulette, load, run, solve
from everyway.cluster.dispatch import results
from everyway.cluster.preflight import Needs
from everyway.cluster.reaching import Cluster
from everyway.core.protocol.evidence import Audit
from everyway.runner import stored_work
from everyway.store import audits
from everyway.store.layout import Store
from everyway.store.manifest import Manifest
from everyway.store.opened import Opened

SOURCE = """
import functools, math, re
from dataclasses import dataclass
from everyway import PlainPuzzle

MOST, SIGNS = 3, {"a": {1, 2}}
PATTERN = re.compile("x")

def is_small(row, margin=0):
    return sum(row) <= MOST + margin and 1 in SIGNS["a"] and not PATTERN.match("y") and math.isfinite(1)

@functools.cache
def digits():
    return [digit for digit in range(2)]

@dataclass(frozen=True)
class Bits(PlainPuzzle):
    size: int = 5
    kind = "bits"

    @property
    def length(self):
        return self.size + 0

    def start(self):
        return ()

    def children(self, row):
        return [(*row, digit) for digit in digits()] if len(row) < self.size else []

    def check(self, row):
        return is_small(row)
"""
EDIT = "MOST, SIGNS = 3", "MOST, SIGNS = 2"


@pytest.fixture(autouse=True)
def forgetting(monkeypatch):
    monkeypatch.setattr(Puzzle, "kinds", dict(Puzzle.kinds))


@pytest.fixture
def cell(monkeypatch):
    """Runs some text as a notebook's cell, and returns the puzzle that it defines."""

    def call(text):
        monkeypatch.setitem(sys.modules, "__main__", notebook := ModuleType("__main__"))
        exec(text, vars(notebook))
        return notebook.Bits()

    return call


@pytest.fixture
def dear(monkeypatch):
    """Any stored work counts as too dear to do again unasked."""
    monkeypatch.setattr(stored_work, "CHEAP_SECONDS", 0)


def test_a_file_that_is_edited_between_two_shards_or_afterwards(command, tmp_path, dear):
    file, job = tmp_path / "bits.py", ["--puzzle", "bits.py", "bits", "--json"]
    file.write_text(SOURCE)
    command(*job, "--shard", "1/2")
    for reused in (2, 4):
        file.write_text(SOURCE + "# Even this counts.")
        refused = command(*job, "--resume")
        assert (refused.status, "made by other code" in refused.err, "--again" in refused.err) == (2, True, True)
        file.write_text(SOURCE)
        (line,) = command(*job, "--resume").json
        assert (line["solutions"], line["tasks_reused"]) == (26, reused)
    file.write_text(SOURCE.replace(*EDIT))
    assert command(*job, "--name", "beside").json[0]["verdict"] == "no known value"  # It is another question.
    assert command(*job, "--again").json[0]["solutions"] == 16


def test_a_module_that_the_file_imports_counts_too(command, tmp_path, monkeypatch, dear):
    """It lies beside the file, and on no path."""
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.delitem(sys.modules, "my_limits", raising=False)
    (tmp_path / "bits.py").write_text(SOURCE + "from my_limits import MOST\n")
    for most, status in ((3, 0), (2, 2)):
        (tmp_path / "my_limits.py").write_text(f"MOST = {most}")
        assert command("--puzzle", "bits.py", "bits", "--resume").status == status


@pytest.mark.parametrize("is_dear", [False, True])
def test_a_data_file_that_changes(command, tmp_path, is_dear, request):
    (tmp_path / "bits.py").write_text(SOURCE + "MOST = int(open('most.txt').read())")
    (tmp_path / "most.txt").write_text("3")
    job = ["--puzzle", "bits.py", "bits", "--json"]
    command(*job)
    (tmp_path / "most.txt").write_text("2")
    if is_dear:
        request.getfixturevalue("dear")
        assert "another search tree" in command(*job).err
    assert command(*job, *["--name", "beside"] * is_dear).json[0]["solutions"] == 16


@pytest.fixture
def threads():
    options = {
        "host": "127.0.0.1",
        "protocol": "tcp://",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with LocalCluster(n_workers=1, processes=False, **options) as own, Client(own, set_as_default=False) as client:
        yield client


@pytest.mark.parametrize("workers", [None, "threads", "client"])
def test_a_global_that_is_set_anew_gives_the_new_answer_and_the_class_stays_as_it_was(cell, tmp_path, workers, request):
    puzzle, client = cell(SOURCE), workers and request.getfixturevalue(workers)
    members = dict(vars(type(puzzle)))
    for most, solutions in ((3, 26), (2, 16), (1, 6)):
        sys.modules["__main__"].MOST = most
        assert run(puzzle, tmp_path, client=client, again=solutions == 6).solutions == len(solve(puzzle)) == solutions
    assert {name: vars(type(puzzle))[name] for name in members} == members


KERNEL = """
import numba
from everyway import Batch
from toys import Gated, Waiting

@numba.njit
def worth(left):
    return WORTH if left == 0 else worth(left - 1)

class Counting(Waiting):
    def batches(self, prefixes):
        yield Batch({"solutions": len(prefixes) * worth(2)})

class Bits(Gated):
    def search(self, mode):
        return Counting("")
"""


@pytest.mark.parametrize("workers", [None, "client"])
def test_no_worker_keeps_a_kernel_from_an_earlier_run(cell, tmp_path, workers, request):
    puzzle, client = cell(KERNEL), workers and request.getfixturevalue(workers)
    for worth in (5, 6):
        sys.modules["__main__"].WORTH = worth
        summary = run(puzzle, tmp_path, count=True, depth=1, tasks=1, client=client)
        assert summary.solutions == 12 * worth


def test_a_result_comes_back_with_the_users_own_classes(cell, client):
    cell(SOURCE + "import enum\nColour = enum.Enum('Colour', 'red green')\ndef red(): return Colour.red")
    notebook = sys.modules["__main__"]
    assert list(results(Cluster(client=client), [notebook.red], Needs(), "", 0)) == [notebook.Colour.red]


def test_a_subclass_gets_its_own_answer(cell, tmp_path, request):
    """This one has its parent's tree."""
    parent = cell(SOURCE + "class Named(Bits): columns = list('abcde')")
    run(parent, tmp_path)
    assert list(load(run(sys.modules["__main__"].Named(), tmp_path).path))[:5] == list("abcde")
    request.getfixturevalue("dear")
    with pytest.raises(InputError, match=r"that was the class __main__\.Named, and this is __main__\.Bits"):
        run(parent, tmp_path, resume=True)


def test_dear_work_is_reused_in_python_only_at_the_users_word(cell, tmp_path, dear):
    assert run(cell(SOURCE), tmp_path, shard="1/2").tasks_done == 2
    for reused in (2, 4):
        with pytest.raises(InputError, match=r"resume=True.*again=True"):
            run(cell(SOURCE), tmp_path)
        assert run(cell(SOURCE), tmp_path, dry_run=True).solutions == 26
        assert run(cell("unrelated = 1\n\n" + SOURCE), tmp_path, resume=True).tasks_reused == reused
    assert run(cell(SOURCE), tmp_path, shard="2/2").tasks_reused == 4
    with pytest.raises(InputError, match="another search tree"):
        run(cell(SOURCE.replace(*EDIT)), tmp_path, resume=True)
    with pytest.raises(InputError, match="choose one of them"):
        run(cell(SOURCE), tmp_path, resume=True, again=True)
    assert run(cell(SOURCE.replace(*EDIT)), tmp_path, again=True).solutions == 16
    assert run(Roulette(8), tmp_path).tasks == run(Roulette(8), tmp_path).tasks_reused


@pytest.mark.parametrize(
    ("seconds", "options", "reused"),
    [(2.49, [], 0), (2.5, [], None), (0, ["--resume"], 4), (0, ["--time-limit", "1h"], 0), (0, ["--shard", "1/2"], 4)],
)
def test_work_of_under_ten_seconds_is_done_again(command, tmp_path, seconds, options, reused):
    job = ["langford", "--pairs", 4, "--tasks", 4, "--json"]
    dataset = Store.at("results/latest").dataset(command(*job).json[0]["name"])
    manifest = Manifest.read(dataset)
    replace(manifest, receipts=[replace(one, seconds=seconds) for one in manifest.receipts]).write(dataset)
    again = command(*job, *options)
    assert (again.json[0]["tasks_reused"] if again.status == 0 else None) == reused, again.err


def test_a_plan_without_parts_is_not_trusted_either(cell, tmp_path, dear):
    for part in parts(run(cell(SOURCE), tmp_path, depth=2, shard="1/2").path):
        part.unlink()
    assert run(cell(SOURCE), tmp_path).depth != 2


def test_two_datasets_of_a_script_are_compared_unless_their_trees_show_an_edit(cell, tmp_path):
    run(cell(SOURCE), tmp_path)
    assert run(cell(SOURCE), tmp_path, count=True).standings["solutions"].standing == "earlier run"
    assert run(cell(SOURCE.replace(*EDIT)), tmp_path, classes=True).verdict == "no known value"


def test_a_worker_whose_tree_is_another_gets_no_task(client, tmp_path, monkeypatch):
    driver = os.getpid()
    monkeypatch.setattr(Waiting, "height", property(lambda _: 2 + (os.getpid() != driver)))
    monkeypatch.setattr(Gated, "columns", ["a", "b"])
    with pytest.raises(ResultError, match="gets another search tree than the driver"):
        run(Gated(), tmp_path, client=client)
    assert not parts(tmp_path / "slow")


def test_the_manuals_script_runs_twice(python):
    guide = (REPOSITORY / "docs" / "overriding.md").read_text()
    puzzle = re.findall("```python\n(.*?)```", guide, re.DOTALL)[0].partition("if __name__")[0]
    for _ in range(2):
        python(f"{puzzle}assert run(Queens(6)).solutions == 4")


def test_a_released_dataset_of_a_script_can_be_finished(cell, tmp_path):
    store = unpack("ea98aad", tmp_path)
    puzzle = cell((store / "own.py").read_text() + "\nBits = lambda: Derangements(6)")
    expected = json.loads((store / "expected.json").read_text())["own"]
    summary = run(puzzle, store / "unfinished", name="own", resume=True)
    assert (summary.digest, summary.tasks_reused) == (expected["digest"], 2)


@pytest.mark.parametrize("edit", [("size + 0", "size + 0 + 0"), ("return is_small(row)", "return False"), None])
def test_other_code_is_no_evidence(command, cell, tmp_path, edit):
    """Without an edit, the dataset is made in a notebook."""
    (file := tmp_path / "bits.py").write_text(SOURCE)
    command("--puzzle", file, "bits") if edit else run(cell(SOURCE))
    file.write_text(SOURCE.replace(*edit) if edit else SOURCE)
    before, verified = contents(tmp_path), command("--puzzle", file, "verify", "--recompute", 1, "--record")
    assert (verified.status, "NOT VERIFIED" in verified.out, contents(tmp_path)) == (1, True, before)
    assert "Other code is no evidence, so nothing is recorded" in verified.out
    assert command("--puzzle", file, "verify").status == (edit is not None and "False" in edit[1])


def test_rules_that_only_other_code_breaks_condemn_nothing(command, tmp_path):
    (file := tmp_path / "queens.py").write_text(queens := (REPOSITORY / "tests" / "queens.py").read_text())
    command("--puzzle", file, "test-queens")
    file.write_text(queens.replace("(0, b - a)", "(0, 1, b - a)"))
    verified = command("--puzzle", file, "verify")
    assert ("NOT VERIFIED" in verified.out, "differs" in verified.out + verified.err) == (True, False), verified.out


@pytest.mark.parametrize("code", ["puzzle", "files", "other"])
def test_a_failed_audit_stands_only_if_it_had_the_datasets_code(tmp_path, code):
    opened = Opened(dataset := Store.at(tmp_path).dataset(run(Queens(6), tmp_path).name))
    build = "any+" + opened.header.versions.get(code, code)
    wrong = [audits.mark(opened.header, opened.manifest.receipts[0])]
    file = audits.write(dataset, Audit("", [], [], "failed", ["it is"], build, "", "", "2026-12-30", wrong))
    with nullcontext() if code == "other" else pytest.raises(ResultError, match=f"{file} failed.*delete that file"):
        assert len(load(tmp_path, "queens")) == 4


def test_a_renamed_field_is_explained(command, tmp_path):
    (file := tmp_path / "bits.py").write_text(SOURCE)
    command("--puzzle", file, "bits")
    file.write_text(SOURCE.replace("size", "width"))
    assert [command("--puzzle", file, verb).status for verb in ("status", "report")] == [0, 0]
    verified = command("--puzzle", file, "verify")
    assert (verified.status, "its fields were size" in verified.out) == (1, True)
