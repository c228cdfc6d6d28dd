"""A user's own code is part of what the puzzle is, wherever it is written."""

import sys
from types import ModuleType

import pytest

from everyway import InputError, Puzzle, run
from everyway.core.protocol.source import code_hash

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


def test_a_file_that_is_edited_between_two_shards_or_afterwards(command, tmp_path):
    file, job = tmp_path / "bits.py", ["--puzzle", "bits.py", "bits", "--json"]
    file.write_text(SOURCE)
    command(*job, "--shard", "1/2")
    for _ in ("unfinished", "complete"):
        file.write_text(SOURCE.replace(*EDIT))
        refused = command(*job)
        assert (refused.status, "made by other code" in refused.err, "--again" in refused.err) == (2, True, True)
        file.write_text(SOURCE)
        assert command(*job).json[0]["solutions"] == 26
    file.write_text(SOURCE.replace(*EDIT))
    assert command(*job, "--name", "beside").json[0]["verdict"] == "no known value"  # It is another question.
    assert command(*job, "--again").json[0]["solutions"] == 16


def test_a_module_that_the_file_imports_counts_too(command, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "my_limits", raising=False)
    (tmp_path / "bits.py").write_text(SOURCE + "from my_limits import MOST\n")
    for most, status in ((3, 0), (2, 2)):
        (tmp_path / "my_limits.py").write_text(f"MOST = {most}")
        assert command("--puzzle", "bits.py", "bits").status == status


def test_a_class_in_a_notebook(cell, tmp_path):
    assert run(cell(SOURCE), tmp_path).solutions == 26
    assert run(cell("unrelated = 1\n\n" + SOURCE), tmp_path).tasks_reused == 4
    with pytest.raises(InputError, match="made by other code"):
        run(cell(SOURCE.replace(*EDIT)), tmp_path)
    assert run(cell(SOURCE.replace(*EDIT)), tmp_path, again=True).solutions == 16


@pytest.mark.parametrize(
    "edit",
    [
        ("return is_small(row)", "return not is_small(row)"),
        ("margin=0", "margin=1"),
        ("<= MOST", "< MOST"),
        ("{1, 2}", "{2, 3}"),
        ('compile("x")', 'compile("y")'),
        ("isfinite", "isinf"),
        ("range(2)", "range(3)"),
        ("size + 0", "size + 1"),
    ],
)
def test_whatever_a_notebooks_class_refers_to_is_part_of_its_code(cell, edit):
    assert code_hash(cell(SOURCE)) == code_hash(cell(SOURCE)) != code_hash(cell(SOURCE.replace(*edit)))


def test_a_renamed_field_is_explained(command, tmp_path):
    (file := tmp_path / "bits.py").write_text(SOURCE)
    command("--puzzle", file, "bits")
    file.write_text(SOURCE.replace("size", "width"))
    assert [command("--puzzle", file, verb).status for verb in ("status", "report")] == [0, 0]
    verified = command("--puzzle", file, "verify")
    assert (verified.status, "its fields were size" in verified.out) == (1, True)
