"""Someone develops a search of their own. Ten queens have 724 solutions, or 676 if square (9, 8) is blocked.

The fingerprint of the tree doesn't see that edit.
"""

import importlib
import json
import os
import shlex
import sys

import pytest
from distributed import Client
from processes import EVERYWAY, contents, unpack

from everyway import InputError, Puzzle, run
from everyway.runner import stored_work
from everyway.store.layout import Store
from everyway.store.markers import Markers, keep_options, sweep

QUEENS = """
from dataclasses import dataclass
import numpy as np
from everyway import Batch, Puzzle, Search, Step, run

def is_blocked(rank, files):
    return False

# PLACE

class Placing(Search):
    height = 10

    def root(self):
        return np.zeros((3, 1), np.int64)

    def advance(self, depth, boards):
        parents, files = np.nonzero(np.bitwise_or.reduce(boards)[:, None] >> np.arange(10) & 1 == 0)
        kept = np.ones(len(files), bool) & np.logical_not(depth < 9 and is_blocked(depth, files))
        parents, files = parents[kept], files[kept]
        straight, left, right = boards[:, parents] | 1 << files
        return Step(parents, files, np.array([straight, left << 1, right >> 1]))

    def batches(self, prefixes):
        for batch in super().batches(prefixes):
            last = batch.columns[9]
            kept = np.ones(len(last), bool) & np.logical_not(is_blocked(9, last))
            yield Batch({"solutions": int(kept.sum())}, [column[kept] for column in batch.columns])

@dataclass(frozen=True)
class Ten(Puzzle):
    kind = "ten"
    columns = list("abcdefghij")

    def search(self, mode):
        return Placing()

    def legal(self, frame):
        return np.ones(len(frame), bool)
"""
BOARD = "def is_blocked(rank, files):\n    return (files == 8) & (rank == {})\n"
BEFORE, AFTER = BOARD.format(-1), BOARD.format(" 9 ")
JOB = ["--puzzle", "mine/ten.py", "ten", "--json"]


@pytest.fixture(autouse=True)
def mine(tmp_path, monkeypatch):
    """The user's folder. `forget` then makes this process as a new one would be."""
    monkeypatch.setattr(Puzzle, "kinds", dict(Puzzle.kinds))
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "mine").mkdir()
    yield tmp_path / "mine"
    forget()


def forget():
    for name in ("board", "ten", "limits"):
        sys.modules.pop(name, None)
    importlib.invalidate_caches()


def write(folder, place, **others):
    (folder / "ten.py").write_text(QUEENS.replace("# PLACE", place))
    for name, text in others.items():
        (folder / f"{name}.py").write_text(text)
    forget()


@pytest.fixture
def dear(monkeypatch):
    monkeypatch.setattr(stored_work, "CHEAP_SECONDS", 0)


IMPORTS = [
    "from board import is_blocked",
    "import board\ndef is_blocked(*given): return board.is_blocked(*given)",
    "def is_blocked(*given):\n    import board\n    return board.is_blocked(*given)",
    "import board, numba\nis_blocked = numba.njit(board.is_blocked)",
]


def test_a_worker_never_imports_its_own_copy_however_long_it_lives(mine, hand, command):
    (old := hand.folder / "yesterday").mkdir()
    (old / "board.py").write_text(f"open({str(old / 'imported')!r}, 'w')\n{BEFORE}")
    hand.scheduler()
    hand.worker(env={"PYTHONPATH": str(old)})
    cluster = ["--scheduler", hand.address]
    for place in IMPORTS:
        for board, solutions in ((BEFORE, 724), (AFTER, 676)):
            write(mine, place, board=board)
            done = command(*JOB, *cluster, "--again")
            assert [line["solutions"] for line in done.json] == [solutions], (place, done.err)
    verified = command(*JOB[:2], "verify", "--recompute", 1, "--record", *cluster)
    assert (verified.status, (old / "imported").exists()) == (0, False), verified.out


@pytest.mark.parametrize("place", [IMPORTS[0], IMPORTS[2]])
def test_each_worker_hashes_its_own_files_of_an_installed_package(mine, hand, command, place):
    name = f"board_{IMPORTS.index(place)}"
    for machine, text in (("ours", AFTER), ("theirs", BEFORE)):
        (folder := hand.folder / machine / "site-packages").mkdir(parents=True)
        (folder / f"{name}.py").write_text(text)
    sys.path.append(str(hand.folder / "ours" / "site-packages"))
    write(mine, place.replace("board", name))
    hand.scheduler()
    hand.worker(env={"PYTHONPATH": str(folder)})
    assert f"runs other code than the driver (in {name})" in command(*JOB, "--scheduler", hand.address).err
    assert command(*JOB).json[0]["solutions"] == 676


@pytest.mark.parametrize("job", [JOB, ["all", "--job", "job.toml", *JOB[:2], "--json"]])
def test_an_edited_data_file_is_refused_without_the_users_word(mine, command, tmp_path, dear, job):
    write(mine, f"RANK = int(open('rank.txt').read())\n{BOARD.format('RANK')}")
    (tmp_path / "job.toml").write_text("[[ten]]\n[[roulette]]\nring = 6")
    (tmp_path / "rank.txt").write_text("-1")
    assert command(*job, "--resume").json[0]["solutions"] == 724  # It is harmless where nothing is stored.
    (tmp_path / "rank.txt").write_text("9")
    before, refused = contents(tmp_path), command(*job)
    assert (refused.status, "--resume" in refused.err, "--again" in refused.err) == (2, True, True), refused.err
    assert contents(tmp_path) == before
    if job is not JOB:
        assert [line["tasks_reused"] for line in command(*job, "--again", "--resume").json] == [4, 4]
    ours, *others = command(*job, "--again").json
    assert (ours["solutions"], [one["tasks_reused"] for one in others]) == (676, [4] * len(others))


def test_a_script_is_known_by_its_file_less_its_main_block(mine, hand, command):
    def script(board, shard, more=""):
        write(mine, board)
        main = f"if __name__ == '__main__':\n    {more}\n    print(run(Ten(), shard='{shard}/2').solutions)\n"
        (mine / "ten.py").write_text((mine / "ten.py").read_text() + main)
        (process := hand.start([sys.executable, mine / "ten.py"])).wait()
        return process

    assert script(BEFORE, 1).out == "None\n"
    assert "the puzzle's files are not as they were" in script(AFTER, 2).err
    assert "the puzzle's files are not as they were" in script(BEFORE, 2, "def is_blocked(*_): return True").err
    assert script(BEFORE, 2, "pass").out == "724\n"
    assert command(*JOB[:2], "verify", "--recompute", 1, "--record").status == 0


def test_a_scripts_dataset_that_has_no_hash_of_its_file_can_be_finished(hand, tmp_path):
    """The released dataset is given the header that its release stored for a script."""
    store = unpack("f116fbd", tmp_path)
    text = (store / "own.py").read_text()
    (tmp_path / "old.py").write_text(f"""{text}
from everyway import run
from everyway.core.own_code import source
from everyway.runner import plan
from unittest.mock import patch
old = {{"class": "__main__.Derangements", "files": source.short_hash(), "source": "269aaf7904c7ff1a"}}
old["puzzle"] = source.short_hash(old["class"], old["files"])
with patch.object(plan, "code_of", lambda *_: old):
    run(Derangements(6), shard="1/2")
print(run(Derangements(6), resume=True).digest)
""")
    process = hand.start([sys.executable, "old.py"])
    expected = json.loads((store / "expected.json").read_text())["own"]["digest"]
    assert (process.wait(), process.out.strip()) == (0, expected), process.err


def test_work_of_a_half_reloaded_python_is_not_reused_by_a_command(mine, command, dear):
    write(mine, IMPORTS[0], board=BEFORE)
    sys.path.insert(0, str(mine))
    ten = importlib.import_module("ten")
    (mine / "board.py").write_text(AFTER)
    assert run(importlib.reload(ten).Ten()).solutions == 724
    forget()
    assert command(*JOB).status == 2


def test_numbas_cache_gives_no_old_answer(mine, tmp_path):
    """The stale kernel blocks a first move, so the plan too must come from a fresh one."""
    kernel = f"import numba\nfrom limits import RANK\n@numba.njit(cache=True)\n{BOARD.format('RANK')}"
    write(mine, IMPORTS[0], board=kernel)
    sys.path.insert(0, str(mine))
    for rank, solutions in ((0, 676), (-1, 724)):
        (mine / "limits.py").write_text(f"RANK = {rank}")
        forget()
        ten = importlib.import_module("ten")
        assert len(ten.Placing().advance(0, ten.Placing().root()).labels) == 9  # The second time, from the cache.
        assert run(ten.Ten(), tmp_path, again=True).solutions == solutions


def test_drivers_that_start_together_on_cheap_work_take_turns(mine, hand):
    write(mine, BEFORE)
    for _ in range(2):
        drivers = [hand.start([*EVERYWAY, *JOB]) for _ in range(3)]
        assert [(line["solutions"], line["tasks_reused"]) for line in (one.summary() for one in drivers)] == [
            (724, 0)
        ] * 3


def test_a_driver_removes_nothing_under_another_and_asks_once_the_work_is_dear(mine, command, monkeypatch, tmp_path):
    write(mine, BEFORE)
    command(*JOB)
    before = contents(tmp_path)
    with Markers() as other:
        other.place(Store.at("results/latest").dataset("ten"))
        assert "is in use by" in command(*JOB, "--time-limit", "0.1s").err
        monkeypatch.setattr(
            "everyway.runner.resume_or_redo.say", lambda _: monkeypatch.setattr(stored_work, "CHEAP_SECONDS", 0)
        )
        assert "only you can know" in command(*JOB).err
    assert contents(tmp_path) == before


def test_no_draft_is_swept_while_a_plan_is_written(mine, command, monkeypatch):
    def swept_first(folder, *given, name=Store._name):
        sweep(folder)
        return name(folder, *given)

    monkeypatch.setattr("everyway.store.folder.Folder._name", swept_first)
    for line in (["roulette", "--ring", 6], ["verify", "--record"], ["merge", "joined", "results/latest"]):
        assert (done := command(*line)).status == 0, done.err


def test_status_gives_the_command_of_a_users_puzzle(mine, command, monkeypatch):
    def status():
        Puzzle.kinds.pop("ten", None)
        return command("status", "--json").json[0]["resume"]

    write(mine, BEFORE)
    command(*JOB, "--count", "--shard", "1/2")
    resume = shlex.split(status())
    assert (resume[1:5], resume[-1]) == (["--puzzle", str(mine / "ten.py"), "ten", "--count"], "--resume")
    with monkeypatch.context() as patch:
        patch.setattr(os, "getuid", lambda: mine.stat().st_uid + 1)
        assert status() is None
    dataset = Store.at("results/latest").dataset("ten-count")
    keep_options(dataset, [*resume[1:4], "--puzzle=/elsewhere.py"])
    assert status() is None
    assert "2 of 4 tasks were done already" in command(*resume[1:]).out


def test_the_command_that_status_gives_after_an_edit_works(mine, command):
    write(mine, BEFORE)
    command(*JOB, "--shard", "1/2")
    write(mine, AFTER)
    printed = command(*JOB[:2], "status").out
    assert "676 solutions" in command(*shlex.split(printed.splitlines()[-1])[1:]).out, printed


@pytest.mark.parametrize(
    ("made", "name"),
    [
        ("import threading\nHELD = threading.Lock()", "the global HELD in .*board.py"),
        ("import numba\nHELD = numba.typed.Dict.empty(numba.int64, numba.int64)", "the global HELD in .*board.py"),
        ("import threading\nclass HELD: lock = threading.Lock()", "HELD.lock"),
    ],
)
@pytest.mark.parametrize("place", IMPORTS[:3])
def test_what_cannot_travel_is_named_before_anything_is_removed(mine, tmp_path, made, name, place):
    sys.path.insert(0, str(mine))
    write(mine, place, board=f"{made}\n{BEFORE}")  # Nothing names it yet.
    run(importlib.import_module("ten").Ten(), tmp_path)
    write(mine, place, board=f"{made}\ndef is_blocked(*_): return HELD is None")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"^{name} can't be sent to the workers .*functools.cache"):
        run(importlib.import_module("ten").Ten(), tmp_path, again=True)
    assert contents(tmp_path) == before


TURNS = """
import time
from dataclasses import dataclass
from everyway import PlainPuzzle

inside = []

@dataclass(frozen=True)
class Turns(PlainPuzzle):
    kind, length = "turns", 2
    def start(self): return ()
    def children(self, state):
        inside.append(state)
        time.sleep(0.05)
        assert inside.pop() is state and not inside, "two threads are in here"
        return [(*state, number) for number in range(4) if len(state) < 2]
    def check(self, state): return True
"""


def test_the_threads_of_a_worker_take_turns_at_an_installed_puzzle(tmp_path, monkeypatch):
    monkeypatch.setattr(Puzzle, "kinds", dict(Puzzle.kinds))
    (folder := tmp_path / "site-packages").mkdir()
    (folder / "installed_turns.py").write_text(TURNS)
    monkeypatch.syspath_prepend(folder)
    puzzle = importlib.import_module("installed_turns").Turns()
    with Client(processes=False, n_workers=1, threads_per_worker=4, dashboard_address="127.0.0.1:0") as client:
        assert run(puzzle, tmp_path / "out", depth=1, tasks=4, client=client).solutions == 16
