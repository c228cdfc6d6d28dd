"""Puzzles that users write, rightly and wrongly."""

import shlex
from collections import Counter
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from processes import rows_of
from queens import Queens
from toys import Gated, Langford, Waiting

from everyway import (
    Batch,
    Exhibit,
    InputError,
    PlainPuzzle,
    Presenter,
    Puzzle,
    ResultError,
    Roulette,
    Step,
    load,
    run,
    solve,
)
from everyway.puzzles.roulette.search.listing import Listing
from everyway.store import parts


def test_langford_pairs_are_those_of_brute_force():
    rows = sorted({row for row in permutations((1, 1, 2, 2, 3, 3, 4, 4)) if Langford(4).check(row)})
    assert rows_of(solve(Langford(4))) == rows != []
    assert len(solve(Langford(5))) == 0


@dataclass(frozen=True)
class SymmetricQueens(Queens):
    def images(self, rows):
        for form in (rows, np.argsort(rows, axis=1).astype(np.uint8)):
            for mirrored in (form, form[:, ::-1]):
                yield from (mirrored, self.size - 1 - mirrored)


@dataclass(frozen=True)
class Necklaces(PlainPuzzle):
    """It starts empty, and its classes differ in size."""

    length: int = 6
    kind = "test-necklaces"

    def start(self):
        return ()

    def children(self, beads):
        return [(*beads, colour) for colour in (0, 1) if len(beads) < self.length]

    def check(self, beads):
        return True

    def symmetries(self):
        return [lambda beads: (*beads[1:], beads[0]), lambda beads: beads[::-1]]


# Langford pairs are OEIS A014552; queens A000170 and A002562; bracelets A000029.
@pytest.mark.parametrize(
    ("puzzle", "solutions", "classes"), [(Langford(7), 52, 26), (SymmetricQueens(), 92, 12), (Necklaces(), 64, 13)]
)
def test_declaring_symmetries_is_enough(puzzle, solutions, classes, tmp_path, command, monkeypatch):
    monkeypatch.setitem(puzzle.kinds, puzzle.kind, type(puzzle))
    for options in ({}, {"classes": True}, {"count": True}):
        summary = run(puzzle, tmp_path, depth=2, **options)
        assert summary.figures == {"solutions": solutions, "classes": classes}
    frame = solve(puzzle)
    assert (
        rows_of(load(tmp_path, f"{puzzle.name}-classes"))
        == rows_of(frame[frame.is_canonical])
        == rows_of(solve(puzzle, classes=True))
    )
    assert frame.orbit_size[frame.is_canonical].sum() == solutions
    assert command("verify", tmp_path, "--recompute", 1).status == 0


def test_an_installed_puzzle_is_a_command_and_a_table(compute, command, tmp_path):
    assert "Two of each number" in command("langford", "--help").out
    assert "langford-8: 300 solutions in 150 classes" in compute("langford", "--pairs", 8).out
    (tmp_path / "job.toml").write_text("[[langford]]\npairs = 4\ncount = true")
    assert compute("all", "--job", "job.toml", "--json").json[0]["solutions"] == 2
    assert ",".join(map(str, rows_of(solve(Langford(8)))[0])) in command("show", "results/latest", "langford-8").out


@pytest.mark.parametrize(
    ("member", "wrong", "says"),
    [
        ("children", lambda self, beads: [(*beads, 0)] * 2 * (len(beads) < 6), "in two ways"),
        ("children", lambda self, beads: [(*beads, 0)], "than the `length` of 6"),
        ("children", lambda self, beads: [(*beads, 300)] * (len(beads) < 6), "has one of 300"),
        ("children", lambda self, beads: [(*beads, 0.5)] * (len(beads) < 6), "whole numbers"),
        ("check", lambda self, beads: beads[0] == 1, "which is none"),
    ],
)
def test_a_slip_in_a_plain_puzzle_is_named(member, wrong, says, monkeypatch):
    monkeypatch.setattr(Necklaces, member, wrong)
    with pytest.raises(InputError, match=says):
        solve(Necklaces())


def test_a_search_that_misses_images_of_its_solutions_differs(tmp_path, monkeypatch, command):
    monkeypatch.setattr(
        Necklaces, "children", lambda self, beads: [(*beads, c) for c in {0, len(beads) > 0} if len(beads) < 6]
    )
    for action in (lambda: solve(Necklaces()), lambda: run(Necklaces(), tmp_path, count=True)):
        with pytest.raises(ResultError, match="fewer solutions than their classes hold"):
            action()
    assert command("status", tmp_path).status == command("report", tmp_path).status == 1


def test_rows_that_are_dropped_fail_the_task(tmp_path, monkeypatch):
    honest = Listing.batches
    monkeypatch.setattr(
        Listing, "batches", lambda *given: (Batch(b.counts, [c[::10] for c in b.columns]) for b in honest(*given))
    )
    for action in (lambda: solve(Roulette(12)), lambda: run(Roulette(12), tmp_path)):
        with pytest.raises(ResultError, match=r"the search counted [0-9,]+ solutions, but its rows hold"):
            action()


def test_rows_of_a_puzzles_own_kind_are_recounted(tmp_path, monkeypatch):
    monkeypatch.setattr(Gated, "table", "things")
    monkeypatch.setattr(Gated, "count_rows", lambda self, frame, mode: Counter(solutions=len(frame)))
    monkeypatch.setattr(Gated, "schema", pa.schema([(name, pa.uint8()) for name in "abc"]))
    monkeypatch.setattr(Waiting, "batches", lambda self, prefixes: [Batch({"solutions": 2}, [[1], [2], [3]])])
    with pytest.raises(ResultError, match="counted 8 solutions, but its rows hold 4"):
        run(Gated(), tmp_path)


def test_nothing_above_255_wraps(monkeypatch):
    with pytest.raises(InputError, match="has one of 256"):
        Batch.of(np.zeros((1, 3), np.uint8), np.ones(1, bool), np.array([256]))
    monkeypatch.setattr(
        Waiting, "advance", lambda self, depth, boards: Step(np.zeros(1, int), np.array([100 * depth + 100]), boards)
    )
    with pytest.raises(InputError, match="has one of 300"):
        solve(Gated())


def test_looks_come_from_a_presenter(tmp_path, command):
    class Looks(Presenter):
        introduction, examples = "Told by the presenter.", 2

        def exhibits(self, puzzle, tally, examples):
            return [Exhibit(f"{tally['corners']} in a corner, {len(examples)} shown", pd.DataFrame({"a": [1]}))]

    @dataclass(frozen=True)
    class Presented(Queens):
        kind, presenter = "test-presented", Looks()

        def count_rows(self, frame, mode):
            return super().count_rows(frame, mode) + Counter(corners=int((frame.queen_0 == 0).sum()))

    run(Presented(), tmp_path)
    assert command("report", tmp_path, "--json").json[0]["corners"] == 4
    page = (tmp_path / "report.html").read_text()
    assert ("Told by the presenter" in page, "4 in a corner, 2 shown" in page) == (True, True)


ONE_FILE = """
from dataclasses import dataclass
from everyway import PlainPuzzle

@dataclass(frozen=True)
class Bits(PlainPuzzle):
    length: int = 5
    kind = "test-bits"

    def start(self):
        return ()

    def children(self, bits):
        return [(*bits, bit) for bit in (0, 1) if len(bits) < self.length]

    def check(self, bits):
        return sum(bits) == 2

    def known(self):
        return {"solutions": 10}

if __name__ == "__main__":
    raise SystemExit("not as a script")
"""


def test_a_puzzle_from_one_file_is_known_to_every_command_and_to_the_workers(compute, command, tmp_path, monkeypatch):
    def afresh(runner, *arguments):
        monkeypatch.setattr(Puzzle, "kinds", {kind: one for kind, one in Puzzle.kinds.items() if kind != "test-bits"})
        return runner(*arguments)

    (tmp_path / "my bits.py").write_text(ONE_FILE)
    (tmp_path / "job.toml").write_text("[[test-bits]]\nlength = [5]")
    known = ["--puzzle", "my bits.py"]
    assert afresh(compute, *known, "test-bits", "--shard", "1/2").status == 0
    resume = afresh(command, *known, "status", "--json").json[0]["resume"]
    assert shlex.split(resume)[1:4] == ["--puzzle", str(tmp_path / "my bits.py"), "test-bits"]
    (line,) = afresh(compute, "all", "--job", "job.toml", "--puzzle=my bits.py", "--json", "--resume").json
    assert (line["solutions"], line["tasks_reused"], line["standings"]["solutions"]["standing"]) == (10, 2, "no source")
    assert afresh(compute, *known, "verify", "--recompute", 1).status == 0
    assert afresh(command, *known, "test-bits", "--first", "--json").json[0]["solution"] == [0, 0, 0, 1, 1]
    assert "give it as --puzzle FILE.py" in afresh(command, "verify").out
    assert "bits.py" not in "".join(file.read_text("latin-1") for file in tmp_path.glob("results/*/*/*.*"))


@pytest.mark.parametrize(
    ("change", "says"),
    [
        (("from everyway", "from nowhere"), "line 3, fails: ModuleNotFoundError"),
        (("def start", "def start("), "SyntaxError"),
        (('kind = "test-bits"', "pass"), "defines no puzzle"),
        (("test-bits", "roulette"), "which is taken"),
        (("length: int = 5", "table: int = 5"), "has a field 'table'"),
        (("length: int = 5", "length: int"), "has a field 'length'"),
        (("return ()", "return (0, 0)"), "`length` is 5"),
        (('{"solutions": 10}', '{"solutions": "ten"}'), "Known(value, source)"),
    ],
)
def test_a_slip_in_a_puzzles_file_is_one_clear_error(change, says, command, tmp_path, monkeypatch):
    monkeypatch.setattr(Puzzle, "kinds", dict(Puzzle.kinds))
    text = ONE_FILE.replace(*change)
    (tmp_path / "bits.py").write_text(text.replace("(*bits, bit)", "(bits[1], bit)") if "(0, 0)" in text else text)
    refused = command("--puzzle", "bits.py", "test-bits")
    assert (refused.status, says in refused.err, refused.err.count("error:")) == (2, True, 1), refused.err


def test_a_puzzles_frames_are_those_that_load_gives(tmp_path, command, monkeypatch):
    seen = set()

    @dataclass(frozen=True)
    class Noting(Gated):
        kind = "test-noting"

        def legal(self, frame):
            return (np.diff(frame[self.columns].to_numpy()) < 12).all(axis=1)

        def count_rows(self, frame, mode):
            return super().count_rows(frame, mode) + Counter(falls=int((frame.b - frame.a < 0).sum()))

        def export_forms(self):
            return {"steps": lambda frame: seen.update(frame.dtypes) or frame}

    monkeypatch.setitem(Puzzle.kinds, Noting.kind, Noting)
    assert run(Noting(), tmp_path).figures["falls"] == 66 * 12 == len(solve(Noting()).query("b < a"))
    for line in (["verify", tmp_path], ["test-noting", "--first"], ["export", tmp_path, "slow", "-"]):
        assert command(*line).status == 0, line
    assert seen == {load(tmp_path, "slow").a.dtype}


def test_the_subclass_of_a_built_in_puzzle_works_with_such_frames(tmp_path):
    class Mine(Roulette):
        pass

    assert run(Mine(12, fixed_by="R"), tmp_path).solutions == 176


@pytest.mark.parametrize("puzzle", [["test-queens", "--flaw", "illegal"], ["test-necklaces"]])
def test_a_broken_rule_is_said_once_and_not_tried_again(puzzle, command, monkeypatch):
    tried, honest = [], parts.write
    monkeypatch.setattr(parts, "write", lambda to, draft, *more: tried.append(draft.task) or honest(to, draft, *more))
    monkeypatch.setattr(Necklaces, "check", lambda self, beads: beads[0] == 1)
    monkeypatch.setitem(Puzzle.kinds, Queens.kind, Queens)
    failed = command(*puzzle, "--depth", 1, "--tasks", 8)
    assert (failed.status, failed.err.count("\n"), "is wrong: " in failed.err) == (1, 1, True), failed.err
    assert ("resume" in failed.err, len(tried)) == (False, len(set(tried)))


def test_without_symmetries_nothing_is_said_of_classes(tmp_path, command, monkeypatch):
    monkeypatch.setattr(Necklaces, "symmetries", PlainPuzzle.symmetries)
    for puzzle in (Queens(), Necklaces()):
        for count in (False, True):
            summary = run(puzzle, tmp_path, count=count)
            assert (summary.classes, "classes" in str(summary)) == (summary.solutions, False)
    assert "classes" not in command("report", tmp_path).out + (tmp_path / "REPORT.md").read_text()
    assert "in 0 classes" in str(run(Langford(5), tmp_path))


@pytest.mark.parametrize("line", [["bits", "--puzzle", "bits.py"], ["verify", "out", "--puzzle=bits.py"]])
def test_a_puzzles_file_after_the_command_is_told_where_it_goes(line, command):
    refused = command(*line)
    assert (refused.status, f"everyway --puzzle FILE.py {line[0]}" in refused.err) == (2, True)


def test_a_puzzle_may_have_an_option_of_that_name(command, tmp_path, monkeypatch):
    monkeypatch.setattr(Puzzle, "kinds", dict(Puzzle.kinds))
    (tmp_path / "bits.py").write_text(ONE_FILE.replace("length: int = 5", "length: int = 5\n    puzzle: int = 0"))
    assert command("--puzzle", "bits.py", "test-bits", "--puzzle", 1).status == 0


def test_a_state_may_be_a_list(tmp_path, monkeypatch):
    monkeypatch.setattr(Necklaces, "start", lambda self: [])
    monkeypatch.setattr(Necklaces, "children", lambda self, beads: [beads + [c] for c in (0, 1) if len(beads) < 6])  # noqa: RUF005
    monkeypatch.setattr(Necklaces, "check", lambda self, beads: beads != [1] * 6)
    monkeypatch.setattr(Necklaces, "symmetries", lambda self: [lambda beads: beads[1:] + [beads[0]]])  # noqa: RUF005
    assert len(solve(Necklaces(), classes=True)) == run(Necklaces(), tmp_path).classes == 13


@pytest.mark.parametrize(
    ("family", "member", "wrong", "says"),
    [
        (Necklaces, "children", lambda self, beads: [(*beads, (0, 1))] * (len(beads) < 6), "must be whole numbers"),
        (Necklaces, "children", lambda self, beads: [(*beads, [0, 1])] * (len(beads) < 6), "must be whole numbers"),
        (Waiting, "advance", lambda self, depth, boards: backwards(boards), "not in the order of their parents"),
    ],
)
def test_other_slips_get_plain_errors_from_solve_and_from_run(family, member, wrong, says, tmp_path, monkeypatch):
    monkeypatch.setattr(family, member, wrong)
    puzzle = Necklaces() if family is Necklaces else Gated()
    for action in (lambda: solve(puzzle), lambda: run(puzzle, tmp_path)):
        with pytest.raises(InputError, match=says):
            action()


def backwards(boards):
    labels, parents = np.nonzero(np.ones((2, boards.shape[1])))
    return Step(parents, labels, boards[:, parents])
