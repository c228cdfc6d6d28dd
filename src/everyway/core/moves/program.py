"""A compiled search, frozen: how it is run, and what is said of its author's slips."""

import re
import threading
import traceback
import warnings
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from textwrap import shorten
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaWarning
from numpy.typing import NDArray

from everyway.core.errors import InputError
from everyway.core.moves.board import MOST_MOVES, Layout
from everyway.core.moves.checks import TooFar
from everyway.core.moves.freezing import Frozen, hash_of
from everyway.core.moves.texts import INSTEAD
from everyway.core.moves.walker import NotUndone, Stopped, TooMany, Walker, pausing

Words = NDArray[np.int64]
"""Shape (boards, words)."""
NEVER = 1 << 62

_compiled: deque[tuple[str, Walker]] = deque(maxlen=32)
"""The code that this process has compiled, by the hash of all that it holds. It keeps no state, so threads share it."""
_compiling = threading.Lock()


class Program:
    def __init__(self, functions: Sequence[Frozen], first: Mapping[str, NDArray[Any]], steps: int) -> None:
        """The first function is `moves`."""
        self.functions, self.first, self.steps = functions, first, steps
        self.hash = hash_of(functions, first, steps)

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self.functions, self.first, self.steps)

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.first)

    @cached_property
    def walker(self) -> Walker:
        if numba.config.DISABLE_JIT:
            return Walker(self.functions, self.layout, compiled=False)
        with _compiling:
            if self.hash not in dict(_compiled):
                _compiled.append((self.hash, self._compile()))
            return dict(_compiled)[self.hash]

    def _compile(self) -> Walker:
        try:
            with warnings.catch_warnings(action="ignore", category=NumbaWarning):
                (walker := Walker(self.functions, self.layout, compiled=True)).compile()
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"{self._why_not_compiled(error)}. {INSTEAD}") from None
        return walker

    def _why_not_compiled(self, error: Exception) -> str:
        """Numba's message holds the whole chain of calls. The first of the user's lines in it is the innermost."""
        text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
        lines = [line.strip(" >") for line in text.splitlines() if line.strip() and "mode pipeline" not in line]
        reason = lines[1] if lines[0].startswith("No implementation") else lines[0]
        if missing := re.search(
            r"(?:Unknown attribute|resolve setattr: \(board\)\.) ?'?(\w+)'?(?: of type board| =)", text
        ):
            reason = f"the board has no entry {missing[1]!r} of that type; it has {', '.join(self.layout.own)}"
        elif "setitem(readonly" in text:
            reason = "a search may change only its board"
        places = re.findall(r'File "(.*?)", line ([0-9]+)|at (.*?) \(([0-9]+)\)|Raised from (.*?):([0-9]+)', text)
        found = [(one[0] or one[2] or one[4], int(one[1] or one[3] or one[5])) for one in places]
        return f"{self._place(found)}: this can't be compiled ({shorten(reason.rstrip('.'), 200)})"

    def _place(self, places: Sequence[tuple[str, int | None]]) -> str:
        """The first of these that is the user's, or else the beginning of `moves`."""
        for file, line in places:
            for one in self.functions:
                if line and line in one.lines and re.split(r"[/\\]", one.file)[-1] == re.split(r"[/\\]", file)[-1]:
                    return one.place(line)
        return self.functions[0].place(self.functions[0].text.lineno)

    def new_board(self, last: int, **counters: int) -> Any:
        """A block of memory for one walk. By default it keeps nothing, and never pauses."""
        board = self.layout.board(np.empty(self.layout.size, np.int64))
        settings = dict.fromkeys(("at", "work", "nodes", "found", "price", "kept", "bits", "go"), 0)
        settings |= {"last": last, "limit": NEVER, "due": NEVER, "room": self.layout.rows - 1, "as_rows": 1}
        for name, value in (settings | counters).items():
            setattr(board, f"_ew_{name}", value)
        return board

    def walk(self, board: Any, boards: Words, depth: int, on_pause: Callable[[], None]) -> None:
        """Walk under all the boards. Raises `Stopped` unless `on_pause` sets the counter `go`."""
        walker, pausing.handler = self.walker, on_pause
        try:
            walker.enter(board._ew_memory, boards, depth, np.empty(len(boards), np.int64))
        except Stopped:
            raise
        except Exception as error:
            raise self._slip(error, board, boards[board._ew_at], depth) from self._cause(error)

    def children(self, boards: Words, depth: int) -> tuple[NDArray[np.int64], Words, int]:
        """How many children the boards have so far, after each; those children; and the work that this took."""
        board = self.new_board(depth, due=0, as_rows=0, room=self.layout.boards - 1)
        walker, ends, found = self.walker, np.empty(len(boards), np.int64), [boards[:0]]
        pausing.handler = int
        while board._ew_at < len(boards):
            try:
                walker.enter(board._ew_memory, boards, depth, ends)
            except Exception as error:
                raise self._slip(error, board, boards[board._ew_at], depth) from self._cause(error)
            found.append(board._ew_boards[: board._ew_kept].copy())
            board._ew_kept = 0
        return ends, np.vstack(found), board._ew_work

    def _cause(self, error: Exception) -> Exception | None:
        """A debugger wants the frames, if they are Python's."""
        return None if self.walker.compiled else error

    def _slip(self, error: Exception, board: Any, before: NDArray[np.int64], depth: int) -> InputError:
        """Go down to the one board whose own moves fail, and make those in Python, which knows the line."""
        if depth < board._ew_last:
            for child in self.children(before[None], depth)[1]:
                again = self.new_board(board._ew_last)

                def go_on(again: Any = again) -> None:
                    again._ew_kept, again._ew_bits, again._ew_go = 0, 0, 1

                self.walk(again, child[None], depth + 1, go_on)
        moves = self._place([])
        if isinstance(error, TooMany | Stopped):
            return InputError(
                f"{moves}: a board at depth {depth} has more than the {MOST_MOVES} moves that labels allow."
            )
        if isinstance(error, NotUndone):
            return InputError(
                f"{moves}: at depth {depth} it {self._change(before, board)}. Undo each move after its `yield`."
            )
        again = self.new_board(depth)
        again._ew_words[:] = before
        try:
            with np.errstate(all="ignore", divide="raise"):
                deque(Walker(self.functions, self.layout, compiled=False).helpers[0](again, depth), maxlen=0)
        except Exception as in_python:
            error = in_python
        place = self._place([(one.filename, one.lineno) for one in reversed(traceback.extract_tb(error.__traceback__))])
        what = (
            "whole numbers have 64 bits here, so a shift must be by 0 to 63"
            if isinstance(error, TooFar)
            else f"{type(error).__name__}: {error}"
        )
        return InputError(f"{place}: {what.rstrip(': .')}, at depth {depth}.")

    def _change(self, before: NDArray[np.int64], board: Any) -> str:
        for name in self.layout.own:
            old, new = (self.layout.entries[name].view(words) for words in (before.copy(), board._ew_memory))
            if old.tobytes() != new.tobytes():
                at = np.unravel_index(np.argmax(old != new), old.shape)
                index = f"[{', '.join(map(str, at))}]" if at else ""
                return f"leaves board.{name}{index} as {new[at]}, and not as the {old[at]} that it was"
        return "leaves the board changed"
