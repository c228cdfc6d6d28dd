"""The walk of a compiled search: the author's `moves`, with a call of itself in place of each `yield`.

The walk can't be left half-way, since the author's code must undo its moves. So when it has something to hand over, it
calls `pause`, and goes on when that returns. These counters lie behind the board:

| Counter | Meaning |
|---|---|
| `last` | The depth whose moves are only counted or kept, and not followed |
| `at` | Which of the given boards is being walked |
| `work`, `limit` | The turns of the author's loops so far, which stand for time; and at how many to pause |
| `nodes`, `found` | The moves made, and how many of them were at the last depth |
| `due`, `price` | Moves at the last depth are kept once `work` has reached `due`. Each then adds its `price` to that. |
| `kept`, `room` | How many are waiting to be handed over, and past how many to pause |
| `as_rows`, `bits` | Whether they are kept as rows of bytes, or as whole boards; and every bit of those rows' entries |
| `go` | `pause` sets it, if the walk is to go on. |
"""

import ast
import ctypes
import threading
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import numba
import numpy as np
from numba.core import ir

from everyway.core.errors import InputError
from everyway.core.moves.board import MOST_MOVES, BoardType, Layout, board_in
from everyway.core.moves.checks import CHECKS, Checking
from everyway.core.moves.freezing import Frozen, Helper, Library
from everyway.core.moves.texts import INSTEAD

CALL_WORK = 4
"""A call costs about as much as so many turns of a loop."""
LONGEST_TUPLE = 64
"""A longer one becomes an array, since Numba is slow to compile it."""

_COUNT = """
def _ew_count(_ew_board, _ew_depth):
    _ew_moves = _ew_work = 0
    BODY
    END
"""
_COUNT_YIELD = "_ew_moves += 1"
_COUNT_END = "return _ew_moves"
"""The last moves are only counted, in a loop that the compiler can see through. Their turns are no `work`."""
_WALK = f"""
def _ew_walk(_ew_board, _ew_depth):
    _ew_moves, _ew_work = 0, {CALL_WORK}
    if _ew_board._ew_work >= _ew_board._ew_limit:
        _ew_pause(_ew_board)
    _ew_left = _ew_board._ew_last - _ew_depth
    if _ew_left < 0:
        return 0
    BODY
    END
"""
_WALK_YIELD = f"""
_ew_moves += 1
if _ew_left == 0:
    _ew_keep(_ew_board)
elif _ew_left > 1 or _ew_board._ew_work >= _ew_board._ew_due:
    _ew_walk(_ew_board, _ew_depth + 1)
else:
    _ew_found = _ew_count(_ew_board, _ew_depth + 1)
    if _ew_found > {MOST_MOVES}:
        raise _ew_TooMany
    _ew_board._ew_found += _ew_found
    _ew_work += {CALL_WORK}
"""
_WALK_END = f"""
if _ew_moves > {MOST_MOVES}:
    raise _ew_TooMany
_ew_board._ew_nodes += _ew_moves if _ew_left else 0
_ew_board._ew_work += _ew_work
return 0
"""


class TooMany(Exception):
    """One board has more moves than there are labels."""


class NotUndone(Exception):
    """The board is not as it was before."""


class Stopped(Exception):
    """`pause` didn't say that the walk is to go on."""


pausing = threading.local()
"""Its `handler` is what `pause` calls in this thread."""
_hand_over = ctypes.CFUNCTYPE(None)(lambda: pausing.handler())


def _pause(board: Any) -> None:
    board._ew_go = 0
    _hand_over()
    if not board._ew_go:
        raise Stopped


class Walker:
    """The functions of one search, compiled or as Python."""

    def __init__(self, functions: Sequence[Frozen], layout: Layout, compiled: bool) -> None:
        self.functions, self.layout, self.compiled = functions, layout, compiled
        self._names: list[dict[str, Any]] = [{**CHECKS, "__name__": None} for _ in functions]
        self.helpers = [self._helper(place) for place in range(len(functions))]
        """The first is the author's `moves`, as the generator that it is."""
        for frozen, names in zip(functions, self._names, strict=True):
            names.update({name: self._value(value) for name, value in frozen.values.items()})
        pause, names = self._jit(_pause), self._names[0]
        names.update(_ew_pause=pause, _ew_keep=self._jit(_keeper(pause)), _ew_TooMany=TooMany)
        names["_ew_count"] = self._jit(self._rewritten(_COUNT, _COUNT_YIELD, _COUNT_END), forceinline=True)
        names["_ew_walk"] = self._jit(self._rewritten(_WALK, _WALK_YIELD, _WALK_END))
        cast = board_in(BoardType(layout)) if compiled else layout.board
        self.enter = self._jit(_entrance(cast, names["_ew_walk"], names["_ew_keep"]))

    def compile(self) -> None:
        for frozen, helper in reversed(list(zip(self.functions, self.helpers, strict=True))):
            for signature in frozen.signatures:
                helper.compile(signature)
            if frozen.signatures:
                helper.disable_compile()
        words, count = numba.types.int64, self._names[0]["_ew_count"]
        count.compile((BoardType(self.layout), words))
        for frozen, function in zip(self.functions, [count, *self.helpers[1:]], strict=True):
            for compiled in function.overloads.values():
                _refuse_lossy_settings(frozen, compiled.type_annotation)
        self.enter.compile((words[::1], words[:, ::1], words, words[::1]))

    def _jit(self, function: Any, **options: Any) -> Any:
        is_the_users = function.__module__ is None
        return numba.njit(nogil=True, boundscheck=is_the_users, **options)(function) if self.compiled else function

    def _helper(self, place: int) -> Any:
        frozen = self.functions[place]
        defaults = {name: value for name, value in frozen.values.items() if name.startswith("<default_")}
        self._names[place].update({name: self._value(value) for name, value in defaults.items()})
        function = self._defined(place, deepcopy(frozen.text))
        return self._jit(function, **frozen.options) if place else function

    def _defined(self, place: int, text: ast.FunctionDef) -> Any:
        frozen = self.functions[place]
        variables = {one.id for one in ast.walk(text) if isinstance(one, ast.Name) and isinstance(one.ctx, ast.Store)}

        def dimensions(node: ast.expr) -> int:
            if text.name == "_ew_count":  # Numba's own check is then faster, since it lets the last moves be unrolled.
                return 0
            if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.attr in self.layout.own:
                is_a_board = node.value.id in (one.arg for one in frozen.text.args.args)
                return len(self.layout.entries[node.attr].shape or ()) * is_a_board
            table = frozen.values.get(node.id) if isinstance(node, ast.Name) and node.id not in variables else None
            return table.ndim if isinstance(table, np.ndarray) else 0

        module, made = ast.fix_missing_locations(ast.Module([Checking(dimensions).visit(text)], [])), dict[str, Any]()
        exec(compile(module, frozen.file, "exec", dont_inherit=True), self._names[place], made)
        return made[text.name]

    def _value(self, value: Any) -> Any:
        if isinstance(value, Helper):
            return self.helpers[value.place]
        if isinstance(value, Library):
            return value.thing
        if isinstance(value, np.ndarray):
            (table := value.copy(order="C")).flags.writeable = False
            return table
        if not isinstance(value, tuple):
            return value
        members = [self._value(one) for one in value]
        if hasattr(value, "_make"):
            return value._make(members)
        if self.compiled and len({len(one) for one in value if isinstance(one, tuple)}) > 1:
            return self._ragged(value)
        is_long = self.compiled and len(value) > LONGEST_TUPLE and all(np.isscalar(one) for one in value)
        return self._value(np.array(value)) if is_long else tuple(members)

    def _ragged(self, value: tuple[Any, ...]) -> Any:
        """Numba can index a tuple by a variable only if its members have one type, and arrays of any length have."""
        try:
            (whole := np.array([member for one in value for member in one])).flags.writeable = False
        except (TypeError, ValueError):
            return tuple(self._value(one) for one in value)
        return tuple(np.split(whole, np.cumsum([len(one) for one in value])[:-1]))

    def _rewritten(self, frame: str, at_yield: str, at_end: str) -> Any:
        moves = self.functions[0]
        parameters = [one.arg for one in (*moves.text.args.posonlyargs, *moves.text.args.args)]
        if len(parameters) != 2:
            raise InputError(f"{moves.place(moves.text.lineno)}: `moves` takes self, the board and the depth.")
        rewriting = _Rewriting(moves, at_yield, at_end)
        body = [one for statement in deepcopy(moves.text.body) for one in rewriting.statements(statement)]
        if not rewriting.yields:
            raise InputError(f"{moves.place(moves.text.lineno)}: `moves` never does `yield`, so it makes no move.")
        naming = _at(f"{', '.join(parameters)} = _ew_board, _ew_depth", moves.text)
        (text,) = _at(frame, moves.text)
        text.body[-2:] = [*naming, *body, *_at(at_end, moves.text)]
        return self._defined(0, text)


def _refuse_lossy_settings(frozen: Frozen, typed: Any) -> None:
    """Numba would cut a fraction down to fit the entry, where Python would keep it."""
    for step in (step for block in typed.blocks.values() for step in block.find_insts(ir.SetAttr)):
        board, given = typed.typemap[step.target.name], typed.typemap[step.value.name]
        if isinstance(board, BoardType) and not board.can_hold(step.attr, given):
            advice = (
                "Set its members, as in `[:] = 0`" if board.entries[step.attr].shape else "Let `start` give that type"
            )
            raise InputError(
                f"{frozen.place(step.loc.line)}: board.{step.attr} is {board.type_of(step.attr)}, and can't be set to "
                f"{numba.types.unliteral(given)}. {advice}."
            )


def _keeper(pause: Callable[[Any], None]) -> Callable[[Any], None]:
    def keep(board: Any) -> None:
        kept = board._ew_kept
        if board._ew_as_rows:
            bits = np.int64(0)
            for column in range(len(board.row)):
                entry = np.int64(board.row[column])
                board._ew_rows[column, np.uint64(kept)], bits = entry & 255, bits | entry
            board._ew_bits |= bits
        else:
            for word in range(len(board._ew_words)):
                board._ew_boards[kept, word] = board._ew_words[word]
        board._ew_kept, board._ew_found = kept + 1, board._ew_found + 1
        board._ew_due += board._ew_price
        if kept >= board._ew_room or board._ew_bits >> 8:
            pause(board)

    return keep


def _entrance(cast: Any, walk: Any, keep: Any) -> Callable[..., None]:
    def enter(memory: Any, boards: Any, depth: int, found: Any) -> None:
        """Walk the boards from `at` on, and note how much has been `found` after each. It stops early to make room."""
        board = cast(memory)
        for at in range(board._ew_at, len(boards)):
            if not board._ew_as_rows and board._ew_kept + MOST_MOVES > board._ew_room:
                return
            for word in range(len(board._ew_words)):
                board._ew_words[word] = boards[at, word]
            if depth > board._ew_last:
                keep(board)
            else:
                walk(board, depth)
            for word in range(len(board._ew_words)):
                if board._ew_words[word] != boards[at, word]:
                    raise NotUndone
            board._ew_at, found[at] = at + 1, board._ew_found

    return enter


def _at(text: str, node: ast.stmt) -> list[Any]:
    """Some statements, which a debugger takes for the first line of this one."""
    tree = ast.parse(text)
    for inner in ast.walk(tree):
        vars(inner).update(lineno=node.lineno, end_lineno=node.lineno, col_offset=0, end_col_offset=0)
    return tree.body


class _Rewriting(ast.NodeTransformer):
    def __init__(self, moves: Frozen, at_yield: str, at_end: str) -> None:
        self.moves, self.at_yield, self.at_end, self.yields = moves, at_yield, at_end, 0

    def statements(self, statement: ast.stmt) -> list[ast.stmt]:
        found = self.visit(statement)
        return found if isinstance(found, list) else [found]

    def visit_Expr(self, node: ast.Expr) -> Any:
        if ast.unparse(node) not in ("yield", "yield None"):
            return self.generic_visit(node)
        self.yields += 1
        return _at(self.at_yield, node)

    def visit_Return(self, node: ast.Return) -> Any:
        return [*([self.visit(ast.Expr(node.value))] if node.value else []), *_at(self.at_end, node)]

    def visit_For(self, node: ast.For | ast.While) -> ast.AST:
        self.generic_visit(node)
        node.body[:0] = _at("_ew_work += 1", node)
        return node

    visit_While = visit_For

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        return node

    def visit_Yield(self, node: ast.AST) -> Any:
        raise self._refusal(node, "write `yield` alone on its line, within `moves` itself")

    visit_YieldFrom = visit_Yield

    def visit_Try(self, node: ast.AST) -> Any:
        raise self._refusal(node, "`try` and `with` can't be compiled")

    visit_With = visit_Try

    def _refusal(self, node: Any, why: str) -> InputError:
        return InputError(f"{self.moves.place(node.lineno)}: {why}. {INSTEAD}")
