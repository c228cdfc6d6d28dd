"""A puzzle whose recursive search is plain Python, and is compiled (docs/new-puzzle.md)."""

import queue
import threading
from abc import abstractmethod
from collections.abc import Iterator
from copy import copy
from functools import cached_property
from numbers import Integral
from types import MethodType
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from everyway.core.errors import InputError, PuzzleError
from everyway.core.moves.board import first_board
from everyway.core.moves.freezing import Freezer, hash_of
from everyway.core.moves.program import Program, Words
from everyway.core.moves.texts import note_texts
from everyway.core.moves.walker import CALL_WORK
from everyway.core.protocol.search import Batch, Mode, Output, Search
from everyway.core.protocol.tree import ROOT, Boards, Rows, Step, as_bytes, descend, estimate_size
from everyway.core.protocol.tuples import TuplePuzzle

MOST_STEPS = 900
"""Python itself allows 1,000 calls within each other."""
FIRST_CHECKS, WORK_A_CHECK, ROWS_A_CHECK = 512, 1 << 18, 1024
"""A task checks so many rows, and one more for so many turns of the search's loops, or so many rows that it stores."""
FIRST_KEPT = 4096
"""Even a count hands over so many of a task's rows, in which repeats are looked for."""
WORK_A_BATCH = 1 << 27
WORK_SECONDS = 2e-9


class _Steps:
    """The default of `steps`. It is no property, since a dataclass would take that for the default of a field."""

    def __get__(self, puzzle: "CompiledPuzzle | None", _: type) -> int:
        if puzzle is None:
            raise AttributeError("steps")
        return len(first_board(puzzle.start())["row"])


class CompiledPuzzle(TuplePuzzle):
    """The solutions are the rows of the boards that `steps` moves lead to, from the board that `start` gives."""

    steps: Any = _Steps()
    """How many moves lead to a solution. By default it is the length of the row."""
    _checked_classes = 16

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if taken := sorted({"table", "key", "schema", "subtotal_field", "ways"} & vars(cls).keys()):
            raise InputError(f"{cls.__name__}.{taken[0]} has a name that everyway relies on; give it another.")
        note_texts(vars(cls).values())

    @abstractmethod
    def start(self) -> dict[str, Any]:
        """The first board, as NumPy arrays and plain numbers. Its entry `row` is the solution that gets stored."""

    @abstractmethod
    def moves(self, board: Any, depth: int) -> Iterator[None]:
        """For each move: make it on the board, `yield`, and undo it."""

    @property
    def columns(self) -> list[str]:
        first = self._program.first if "_program" in vars(self) else first_board(self.start())
        return [f"entry_{number}" for number in range(len(first["row"]))]

    def search(self, mode: Mode, **settings: Any) -> Search:
        return _CompiledSearch(self, mode)

    def _as_it_is_now(self) -> Self:
        now = copy(self)
        for name in ("_program", "_exact_code"):
            vars(now).pop(name, None)
        now._program, now._exact_code  # noqa: B018
        return now

    @cached_property
    def _program(self) -> Program:
        first, steps, freezer = first_board(self.start()), self.steps, Freezer(self, to_compile=True)
        if not isinstance(steps, Integral) or not 0 <= int(steps) <= MOST_STEPS:
            raise InputError(f"`steps` must be a whole number from 0 to {MOST_STEPS}, not {steps!r}.")
        freezer.method(self.moves)
        return Program(freezer.functions, first, int(steps))

    @cached_property
    def _exact_code(self) -> str | None:
        """The search, and whatever else decides what its parts hold."""
        if type(self).search is not CompiledPuzzle.search:
            return None
        freezer, program = Freezer(self, to_compile=False), self._program
        for name in ("symmetries", "images", "count_rows"):
            method: MethodType = getattr(self, name)
            if freezer.is_the_users(method.__module__):
                freezer.value(method, name)
        return hash_of(program.hash, freezer.functions, list(self.columns), self.whole_classes)


class _CompiledSearch(Search):
    """A board is a few words of memory, and label k is its k-th move."""

    def __init__(self, puzzle: CompiledPuzzle, mode: Mode) -> None:
        self.puzzle, self.program, self.height = puzzle, puzzle._program, puzzle._program.steps
        self.is_sampled = mode == "count" and not puzzle._has_symmetries
        self.is_slow = puzzle._has_symmetries and type(puzzle).images is TuplePuzzle.images
        """Whether each row goes through Python, to be classified."""
        self.leaf_seconds = 0 if self.is_sampled else 1e-5 if self.is_slow else 2e-7
        self.words, self._work, self._boards = self.program.layout.words, 0, 0
        self._checks, self._kept = float(FIRST_CHECKS), 0
        """How many rows it may still check, and how many it has handed over. Each task has a search of its own."""
        self.chunk = self.beam = int(np.clip((1 << 19) // self.words, 64, 2048))
        if len(puzzle.columns) != len(self.program.first["row"]):
            raise InputError(
                f"there are {len(puzzle.columns)} `columns`, but the row has {len(self.program.first['row'])} entries."
            )

    @cached_property
    def node_seconds(self) -> float:  # type: ignore[override]
        """From the turns that its loops take in a small sample of the tree, which are the same on any machine."""
        self._work = self._boards = 0
        widths = estimate_size(self, ROOT, 64).widths
        return float(
            WORK_SECONDS * max(1, self._work) / max(1, self._boards) * max(1, widths[:-1].sum()) / widths.sum()
        )

    @property
    def _step_seconds(self) -> float:
        return 5e-8 + 1e-9 * self.words + self.node_seconds / 4

    def root(self) -> Boards:
        return self._as_boards(self.program.layout.first[None])

    def advance(self, depth: int, boards: Boards) -> Step:
        ends, children, work = self.program.children(self._as_words(boards), depth)
        work = CALL_WORK * len(ends) if self.is_sampled and depth + 1 == self.height else work  # As the walk has it.
        self._work, self._boards = self._work + work, self._boards + len(ends)
        sizes = np.diff(ends, prepend=0)
        parents = np.repeat(np.arange(len(ends)), sizes)
        return Step(parents, np.arange(len(parents)) - (ends - sizes)[parents], self._as_boards(children))

    def _as_boards(self, words: Words) -> Boards:
        return words.view(f"V{8 * self.words}").reshape(1, -1)

    def _as_words(self, boards: Boards) -> Words:
        return np.ascontiguousarray(boards[0]).view(np.int64).reshape(-1, self.words)

    def output(self, leaves: float) -> Output:
        return Output(leaves, leaves, leaves * len(self.program.first["row"]) / 2)

    def batches(self, prefixes: Rows) -> Iterator[Batch]:
        price, most_rows = WORK_A_CHECK * self.is_sampled, 2048 if self.is_slow else self.program.layout.rows - 1
        due, work = -max(0, FIRST_KEPT - self._kept) * price, 0
        board = self.program.new_board(self.height - 1, due=due, price=price, room=0, limit=WORK_A_BATCH)
        self._checks += 0 if prefixes.shape[1] else 3 * FIRST_CHECKS  # The whole tree would be at least four tasks.
        for is_paused in self._pauses(board, prefixes):
            if not is_paused:
                yield Batch({})
                continue
            if board._ew_bits >> 8:
                as_bytes(board.row, "an entry of the row")
            rows, found = board._ew_rows[:, : board._ew_kept].copy().T, board._ew_found
            self._checks += (board._ew_work - work) / WORK_A_CHECK + (not self.is_sampled) * len(rows) / ROWS_A_CHECK
            self._check(rows)
            self._kept, work = self._kept + len(rows), board._ew_work
            alone, nodes = np.ones(len(rows), np.bool_), board._ew_nodes + found * (prefixes.shape[1] < self.height)
            board._ew_kept = board._ew_found = board._ew_nodes = 0
            board._ew_room, board._ew_limit = min(most_rows, 32 * board._ew_room + 32), work + WORK_A_BATCH
            yield Batch.of(rows, alone, alone, nodes=nodes, solutions=found, classes=found)

    def _check(self, rows: NDArray[np.uint8]) -> None:
        """Hold as many of the rows against the rules as the task can afford, evenly spread."""
        how_many = min(int(self._checks), len(rows))
        self._checks -= how_many
        for row in rows[np.arange(how_many) * len(rows) // max(1, how_many)].tolist():
            if not self.puzzle.check(tuple(row)):
                raise PuzzleError(f"the search found {row}, which breaks the rules")

    def _pauses(self, board: Any, prefixes: Rows) -> Iterator[bool]:
        """Walk in a thread, which stands still while this yields True. False only gives the caller a chance to stop."""
        news, answers = queue.SimpleQueue[BaseException | bool](), queue.SimpleQueue[bool]()

        def pause() -> None:
            news.put(True)
            board._ew_go = answers.get()

        def walk() -> None:
            try:
                for first in range(0, len(prefixes), self.chunk):
                    board._ew_at, boards = 0, descend(self, prefixes[first : first + self.chunk])
                    self.program.walk(board, self._as_words(boards), prefixes.shape[1], pause)
                news.put(False)
            except BaseException as error:
                news.put(error)

        threading.Thread(target=walk, daemon=True).start()
        try:
            while True:
                try:
                    goes_on = news.get(timeout=0.25)
                except queue.Empty:
                    yield False
                    continue
                if isinstance(goes_on, BaseException):
                    raise goes_on
                yield True
                if not goes_on:
                    return
                answers.put(True)
        finally:
            board._ew_limit = -1
            answers.put(False)
