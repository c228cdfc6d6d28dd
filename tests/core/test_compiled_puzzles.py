"""A search that its author writes in plain Python gives what Python would give, or one clear error."""

import json
import sys
import time
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pytest
from authors import more, searches
from processes import REPOSITORY, contents, rows_of

from everyway import CompiledPuzzle, InputError, Puzzle, ResultError, load, run, solve
from everyway.core.moves import program
from everyway.core.protocol import compiled, registry
from everyway.core.protocol.tree import ROOT
from everyway.runner import stored_work
from everyway.runner.plan import split


def in_python(puzzle):
    """The author's generator, by plain recursion. It gives the rows, and the number of moves."""
    board = SimpleNamespace(**{name: np.array(one) if np.ndim(one) else one for name, one in puzzle.start().items()})
    rows, moves, steps = [], 0, puzzle.steps

    def walk(depth):
        nonlocal moves
        if depth == steps:
            return rows.append(tuple(board.row.tolist()))
        for _ in puzzle.moves(board, depth):
            moves += 1
            walk(depth + 1)

    walk(0)
    return sorted(rows), moves


@pytest.mark.parametrize(
    ("puzzle", "published"),
    [
        (searches.Queens(8), 92),
        (searches.Costas(8), 444),
        (searches.Langford(8), 300),
        (searches.Walks(8), 5916),
        (searches.Partitions(9), 21147),
        (more.Latin(2), 1854),
        (more.Knight(4), 32),
        (more.Semigroups(15), 2857),
        (more.Sums(20), 627),
    ],
    ids=lambda one: getattr(one, "name", ""),
)
def test_the_rows_are_those_of_python_at_any_depth(puzzle, published, monkeypatch):
    monkeypatch.setattr(compiled, "WORK_A_BATCH", 1000)
    rows, moves = in_python(puzzle)
    assert (rows_of(solve(puzzle)), len(rows)) == (rows, published)
    assert set(rows_of(solve(puzzle, limit=3))) < set(rows)
    for mode in ("all", "count"):
        search = puzzle.search(mode)
        for depth in (0, 1, puzzle.steps - 1, puzzle.steps):
            counts = [batch.counts for batch in search.batches(split(search, depth))]
            assert sum(one.get("solutions", 0) for one in counts) == published, (mode, depth)
            assert depth or sum(one.get("nodes", 0) for one in counts) == moves


def test_the_pentominoes_read_their_table_and_the_rulers_call_their_helpers():
    assert [len(solve(puzzle)) for puzzle in (searches.Pentominoes(3), more.Golomb(43), more.Golomb(44))] == [8, 0, 2]


def test_it_is_sharded_merged_classified_estimated_and_verified(compute, command, tmp_path, monkeypatch):
    monkeypatch.setitem(Puzzle.kinds, "langford", searches.Langford)
    job = ["langford", "--pairs", 8, "--json"]
    assert [compute(*job, "--shard", f"{k}/2", "--out", f"shard-{k}").status for k in (1, 2)] == [0, 0]
    (merged,) = command("merge", "out", "shard-1", "shard-2", "--json").json
    assert (merged["solutions"], merged["classes"], len(load("out", "langford-8"))) == (300, 150, 300)
    assert command(*job, "--out", "out").json[0]["tasks_reused"] == 4
    assert [command(*job, mode, "--out", "out").json[0]["classes"] for mode in ("--count", "--classes")] == [150, 150]
    assert compute("verify", "out", "--recompute", 1, "--record").status == 0
    assert command(*job, "--dry-run").json[0]["solutions"] == 300
    assert searches.Langford(8).check(tuple(command(*job, "--first").json[0]["solution"]))


SOURCE = """
from dataclasses import dataclass
import numba
import numpy as np
from everyway import CompiledPuzzle, Known

TABLE = np.array([1, 1, 1, 0])

def is_allowed(digit, most=3):
    return TABLE[digit] and digit <= most  # HELPER

@numba.njit
def peek(array, at):
    return array[at]  # KERNEL

@dataclass(frozen=True)
class Digits(CompiledPuzzle):
    size: int = 4
    kind = "digits"

    def start(self):
        return {"row": np.zeros(self.size, np.uint8), "used": np.zeros(4, bool), "total": 0}

    def moves(self, board, depth):
        for digit in range(4):
            if is_allowed(digit):
                board.row[depth] = digit
                board.total += digit
                yield
                board.total -= digit
        board.row[depth] = 0

    def check(self, row):
        return 3 not in row
"""
YIELD = "                yield\n"


@pytest.fixture
def digits(tmp_path, monkeypatch):
    """Loads the file, after some edits."""
    monkeypatch.setattr(Puzzle, "kinds", dict(Puzzle.kinds))
    monkeypatch.setattr(sys, "path", [*sys.path])

    def call(*edits):
        text = SOURCE
        for old, new in edits:
            assert old in text
            text = text.replace(old, new)
        (tmp_path / "digits.py").write_text(text)
        registry.load_file(tmp_path / "digits.py")
        return Puzzle.kinds["digits"]()

    return call


def before_yield(line):
    return YIELD, f"                {line}\n{YIELD}"


SLIPS = [
    (
        ("                board.total -= digit\n", ""),
        r"line 24, .*at depth 0 it leaves board.total as 3, and not as the 0",
    ),
    (before_yield("board.used[2] |= depth == 2"), r"at depth 2 it leaves board.used\[2\] as True"),
    (before_yield("board.used[depth + digit] = False"), r"line 29, `board.used.*IndexError: index 4 is out of bounds"),
    (before_yield("board.used[-depth - digit] = False"), r"line 29, .*IndexError: index -5"),
    (("TABLE[digit]", "TABLE[digit + 1]"), r"line 10, `return TABLE.*IndexError"),
    (before_yield("peek(board.used, depth + digit)"), r"line 14, `return array.*IndexError"),
    (before_yield("board.total += 0 * (1 << 32 * digit)"), r"line 29, .*a shift must be by 0 to 63"),
    (before_yield("board.total += 0 // (3 - depth)"), r"line 29, .*ZeroDivisionError"),
    (("= digit\n                board.total +=", "= digit * 150\n                board.total +="), "has one of 300"),
    (
        (YIELD, f"                for _ in range(100 if depth == 3 else 1):\n    {YIELD}"),
        "depth 3 has more than the 256",
    ),
    (("3 not in row", "row != (2, 1, 0, 2)"), r"found \[2, 1, 0, 2\], which breaks the rules"),
    (("board.row[depth] = digit", "board.row[depth] = 0"), "in two ways"),
    (before_yield("open('log')"), r"line 29, `open.*can't be compiled .*PlainPuzzle"),
    (before_yield("board.totl += 1"), r"line 29, .*no entry 'totl'.*; it has row, total, used"),
    (before_yield("board.total += 0.5"), r"line 29, .*board.total"),
    (before_yield("TABLE[0] = 1"), r"line 29, .*may change only its board"),
    (before_yield("self.size = 1"), r"line 29, .*may change only its board"),
    (before_yield("self.sise"), r"line 29, .*no attribute 'sise'"),
    (("digit <= most", "str.upper(digit)"), r"line 10, .*can't be compiled"),
    (("np.array([1, 1, 1, 0])", "{0: 1}"), r"line 10, .*TABLE is a dict.*PlainPuzzle"),
    (("np.array([1, 1, 1, 0])", "(1 << 63, 1, 1, 0)"), r"TABLE is 9223372036854775808, which doesn't fit"),
    (("np.zeros(4, bool)", "np.zeros(4, np.uint64)"), "the entry 'used' of the first board has the type uint64"),
    (("np.zeros(4, bool)", "np.zeros(99_999, bool)"), "the limit is 65,536"),
    (('"row":', '"line":'), 'with the entry "row"'),
    ((YIELD, "                yield digit\n"), "line 29, .*write `yield` alone"),
    ((YIELD, ""), "never does `yield`"),
    (
        ("def is_allowed(digit, most=3):", "is_allowed = eval('lambda d: d < 3')\ndef other(digit, most):"),
        "can't be found.*PlainPuzzle",
    ),
]


@pytest.mark.parametrize(("edit", "says"), SLIPS, ids=[says[-30:] for _, says in SLIPS])
def test_a_slip_is_one_error_and_never_a_count(digits, edit, says, tmp_path):
    puzzle = digits(edit)
    for action in (lambda: solve(puzzle), lambda: run(puzzle, tmp_path / "out", count=True, depth=1)):
        with pytest.raises((InputError, ResultError), match=says) as refused:
            action()
        assert len(str(refused.value).replace(str(tmp_path), "")) < 400, refused.value


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("board.used[1] |= depth == 11 and board.total == 23", r"at depth 11 it leaves board.used\[1\]"),
        ("board.used[4 * (depth == 10 and board.total == 22)] = False", r"line 29, .*IndexError.*at depth 10"),
    ],
)
def test_a_slip_that_no_sample_meets_is_found_by_its_task(digits, line, says):
    search = replace(digits(before_yield(line)), size=12).search("count")
    with pytest.raises(InputError, match=says):
        list(search.batches(ROOT))


ORDINARY = [
    (
        "is_allowed(digit)",
        "self.likes(digit)",
        "    def check",
        "    def likes(self, d):\n        return d < self.size - 1\n\n    def check",
    ),
    (
        "is_allowed(digit)",
        "(depth, digit) not in NONE and digit in SOME",
        "TABLE =",
        "NONE, SOME = (), {0, 1, 2}\nTABLE =",
    ),
    (
        "is_allowed(digit)",
        "ALLOWS(digit) and not ~board.used[0] > 1",
        "TABLE =",
        "_, ALLOWS = lambda d: 0, lambda d: d < 3\nTABLE =",
    ),
    (
        "is_allowed(digit)",
        "down(digit) and np.abs(board.row[-1]) < 9",
        "TABLE =",
        "@numba.njit('int64(int64)')\ndef down(d):\n    return 0 if d == 3 else 1 if d == 0 else down(d - 1)\nTABLE =",
    ),
    (
        "            if is_allowed(digit):",
        "            depth += 0\n            if digit == 3:\n"
        "                board.row[depth] = 0\n                return\n            else:",
        "    kind",
        "    steps: int = 4\n    kind",
    ),
]


@pytest.mark.parametrize("edit", ORDINARY, ids=lambda edit: edit[1][:20])
def test_ordinary_python_is_compiled(digits, edit):
    assert len(solve(digits(edit[:2], edit[2:]))) == 81


def test_a_flag_is_true_or_false_as_in_numpy(digits):
    puzzle = digits(before_yield("board.used[0] = 256; assert board.used[0]; board.used[0] = False"))
    assert len(solve(puzzle)) == 81


@pytest.mark.parametrize(
    ("edit", "is_kept"),
    [
        (("# HELPER", "# Another comment\n    \n"), True),
        (("    def moves(self, board, depth):", '    def moves(self, board, depth: int):\n        """New."""'), True),
        (
            ("    def check", "    def known(self):\n        return {'solutions': Known(81, 'here')}\n\n    def check"),
            True,
        ),
        (("[1, 1, 1, 0]", "[1, 1, 2, 0]"), False),
        (("most=3", "most=4"), False),
        (("digit <= most", "digit < most"), False),
        (('"total": 0', '"total": 1'), False),
        (("row[::-1]", "row[1:] + row[:1]"), False),
        (("STEP = -1", "STEP = 1"), False),
        (("    def check", "    columns = list('abcd')\n\n    def check"), False),
    ],
)
def test_its_code_is_known_exactly(digits, edit, is_kept, tmp_path, monkeypatch):
    monkeypatch.setattr(stored_work, "CHEAP_SECONDS", 0)
    symmetric = (
        "    def moves",
        "    def symmetries(self):\n        return [lambda row: row[::-1][::STEP]]\n\n    def moves",
    )
    edits = symmetric, ("TABLE =", "STEP = -1\nTABLE =")
    run(digits(*edits), tmp_path / "out", shard="1/2")
    if is_kept:
        assert run(digits(*edits, edit), tmp_path / "out").tasks_reused == 2
        return
    before = contents(tmp_path / "out")
    with pytest.raises(InputError, match="was made by other code"):
        run(digits(*edits, edit), tmp_path / "out", resume=True)
    assert contents(tmp_path / "out") == before


def test_a_value_that_is_set_anew_gives_the_new_answer_and_a_later_edit_changes_nothing(digits, tmp_path):
    puzzle = digits()
    (tmp_path / "digits.py").write_text(SOURCE.replace("range(4)", "range(1)"))
    for table, solutions in (([1, 1, 1, 0], 81), ([1, 1, 0, 0], 16)):
        sys.modules[type(puzzle).__module__].TABLE[:] = table
        assert len(solve(puzzle)) == run(puzzle, tmp_path / "out").solutions == solutions
    assert vars(puzzle) == {"size": 4}


def test_a_worker_needs_neither_the_source_nor_the_table_and_compiles_once(digits, client, tmp_path):
    (tmp_path / "table.txt").write_text("1 0 1 0")
    file = repr(str(tmp_path / "table.txt"))
    reading = f"    @property\n    def given(self):\n        return np.loadtxt({file})\n\n    def check"
    puzzle = digits(("is_allowed(digit)", "self.given[digit]"), ("    def check", reading))

    def compiled_so_far():
        return sum(client.run(lambda: len(program._compiled)).values())

    def tidying(*given, honest=client.map, **options):
        for name in ("digits.py", "table.txt"):
            (tmp_path / name).unlink(missing_ok=True)
        return honest(*given, **options)

    before = compiled_so_far()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(client, "map", tidying)
        assert run(puzzle, tmp_path / "out", client=client, tasks=16).solutions == 16
    assert compiled_so_far() - before in (1, 2)


def test_it_works_in_a_notebook(tmp_path):
    nbformat, nbclient = pytest.importorskip("nbformat"), pytest.importorskip("nbclient")
    helpers, _, puzzle = SOURCE.replace("is_allowed(digit):", "is_allowed(np.abs(digit)):").partition("@dataclass")
    cells = [
        helpers,
        f"import numpy as np\n@dataclass{puzzle}",
        "from everyway import run\nassert run(Digits()).solutions == 81",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": str(tmp_path)}}).execute()
    assert json.loads((tmp_path / "results/latest/digits-4/manifest.json").read_text())["figures"]["solutions"] == 81


def test_without_numba_a_script_runs_as_python_and_a_debugger_sees_its_lines(digits, hand, tmp_path):
    expected = run(digits(), tmp_path / "compiled")
    main = """
import threading
from everyway import run
lines = set()
def note(frame, *_):
    lines.add(frame.f_lineno)
    return note
threading.settrace(lambda frame, *_: note if frame.f_code.co_filename == __file__ else None)
print(run(Digits(), "compiled").tasks_reused, run(Digits()).digest, {10, 27, 30} <= lines)
"""
    (tmp_path / "script.py").write_text(SOURCE + main)
    script = hand.start([sys.executable, "script.py"], env={"NUMBA_DISABLE_JIT": "1"})
    assert (script.wait(), script.out) == (0, f"4 {expected.digest} True\n"), script.err


@dataclass(frozen=True)
class Barren(CompiledPuzzle):
    """It would take for ever, and finds nothing. Each move calls a slow helper."""

    kind = "test-barren"

    def start(self):
        return {"row": np.zeros(40, int)}

    def moves(self, board, depth):
        for _ in range(2 * (depth < 39)):
            if slowly(depth) != 5:
                yield

    def check(self, row):
        return True


def slowly(number):
    for _ in range(100_000):
        number = number * number % 1_000_003 + 1
    return number


def test_a_task_can_be_stopped_however_slow_its_moves_are():
    (search := Barren().search("count")).advance(0, search.root())
    batches = search.batches(ROOT)
    assert next(batches).counts == {}
    walkers = [frame for frame in sys._current_frames().values() if frame.f_code.co_filename == program.__file__]
    batches.close()
    assert walkers
    deadline = time.monotonic() + 60
    while any(frame.f_code.co_filename == program.__file__ for frame in sys._current_frames().values()):
        assert time.monotonic() < deadline


@pytest.mark.parametrize("mode", ["count", "all"])
def test_check_does_not_set_the_pace_and_batches_stay_small(mode, monkeypatch):
    checked = []
    monkeypatch.setattr(searches.Partitions, "check", lambda self, row: checked.append(row) or True)
    search = searches.Partitions(12).search(mode)
    assert max(len(batch.columns[0]) for batch in search.batches(ROOT) if batch.columns) < 140_000
    first, checked[:] = list(checked), []
    search = searches.Partitions(12).search(mode)
    assert sum(batch.counts.get("solutions", 0) for batch in search.batches(ROOT)) == 4_213_597
    assert (checked == first, 2048 < len(checked) < 8000, checked[-1][:2]) == (True, True, (0, 1))


def test_a_range_is_one_job_that_ends_with_its_terms_and_gives_a_b_file(digits, command, hand, tmp_path):
    digits()
    job = ["--puzzle", "digits.py", "digits", "--size", "1..3", "--count"]
    command(*job, "--shard", "1/2")
    assert " digits --size 1..3 --count " in command("status", "--json").json[-1]["resume"]
    table = command(*job).out.splitlines()
    assert [line.split()[:2] for line in (table[0], *table[-3:])] == [
        ["--size", "solutions"],
        ["1", "3"],
        ["2", "9"],
        ["3", "27"],
    ]
    terms = hand.start([sys.executable, REPOSITORY / "jobs" / "b_file.py", "results/latest/counts.csv", "solutions"])
    assert (terms.wait(), terms.out) == (0, "1 3\n2 9\n3 27\n"), terms.err


def test_a_table_may_not_take_a_name_of_the_protocol(digits):
    with pytest.raises(InputError, match=r"Digits\.table has a name that everyway relies on"):
        digits(("    kind =", "    table = TABLE\n    kind ="))


@dataclass(frozen=True)
class Wide(CompiledPuzzle):
    """Every board has 40 moves, but the very last of one depth has `most`."""

    at: int
    most: int
    steps = 3

    def start(self):
        return {"row": np.zeros(3, int), "at": self.at, "most": self.most}

    def moves(self, board, depth):
        is_last = depth == board.at and board.row[:depth].sum() == 39 * depth
        for move in range(board.most if is_last else 40):
            board.row[depth] = move % 256
            yield
            board.row[depth] = 0

    def check(self, row):
        return True


@pytest.mark.parametrize("at", [1, 2])
def test_a_board_may_have_just_256_moves_even_where_they_are_only_counted(at):
    def count(most):
        return sum(batch.counts.get("solutions", 0) for batch in Wide(at, most).search("count").batches(ROOT))

    assert count(256) == 40**3 + 216 * 40 ** (2 - at)
    with pytest.raises(InputError, match="more than the 256 moves"):
        count(257)
