"""A board in memory: its entries at fixed places in one block of words, with the walk's own counters behind them.

To Numba a board is a pointer, and every array in it has a constant shape, so that checking an index costs little.
Numba's own records can't hold an array of `bool`.
"""

from collections.abc import Mapping
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numba import from_dtype, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)
from numba.np.arrayobj import populate_array
from numpy.typing import NDArray

from everyway.core.errors import InputError
from everyway.core.moves.freezing import refuse_unsafe_numbers

MOST_BYTES = 1 << 16
MOST_MOVES = 256
"""From one board, since a label is a byte."""
COUNTERS = ("last", "at", "work", "limit", "nodes", "found", "due", "price", "kept", "room", "as_rows", "bits", "go")
"""`walker.py` explains them. Like all that is not the user's, each is an entry whose name begins with `_ew_`."""
_KINDS = (types.Boolean, types.Integer, types.Float, types.Complex)
"""A number may be set only to one of its own kind or an earlier one, since Python would not cut it down."""


class Entry(NamedTuple):
    dtype: str
    shape: tuple[int, ...] | None
    """None for a plain number."""
    offset: int

    def view(self, words: NDArray[np.int64]) -> NDArray[Any]:
        return np.ndarray(self.shape or (), self.dtype, words, self.offset)


def first_board(start: object) -> dict[str, Any]:
    """What `start` gave, with plain numbers as NumPy's. The row gets 64 bits, so that no entry can wrap round."""
    if not isinstance(start, Mapping) or "row" not in start:
        raise InputError('`start` must give a dict with the entry "row", such as {"row": np.zeros(8, int)}.')
    board = {}
    for name, value in start.items():
        what = f"the entry {name!r} of the first board"
        if not (isinstance(name, str) and name.isidentifier()):
            raise InputError(f"{what} has a name that can't follow `board.`; give it another.")
        refuse_unsafe_numbers(value, what)
        try:
            array = np.array(value, order="C")
        except ValueError as error:
            raise InputError(f"{what} is no array: its rows differ in length.") from error
        refuse_unsafe_numbers(array, what)
        board[name] = array
    row = board["row"]
    if row.ndim != 1 or not row.size or row.dtype.kind not in "biu":
        raise InputError('the entry "row" must be whole numbers in one dimension, such as np.zeros(8, int).')
    if (size := sum(one.nbytes for one in board.values())) > MOST_BYTES:
        raise InputError(
            f"the board has {size:,} bytes, and the limit is {MOST_BYTES:,}. Make a table that never changes a "
            "property of the puzzle."
        )
    return board | {"row": row if row.dtype == bool else row.astype(np.int64)}


class Layout:
    def __init__(self, first: Mapping[str, NDArray[Any]]) -> None:
        self.entries, self.size = dict[str, Entry](), 0
        """`size` is the words of the whole block."""
        for name in sorted(first):
            self._add(name, first[name].dtype, first[name].shape or None)
        self.own, self.words = list(self.entries), self.size
        """The user's entries, and the words that they take."""
        self.entries["_ew_words"] = Entry("i8", (self.words,), 0)
        for name in COUNTERS:
            self._add(f"_ew_{name}", np.int64, None)
        length = len(first["row"])
        self.rows = (
            max(4 * MOST_MOVES, min(1 << 17, (1 << 22) // length)) + 64
        )  # A power of two would thrash the cache.
        self.boards = max(2 * MOST_MOVES, (1 << 17) // self.words)
        self._add("_ew_rows", np.uint8, (length, self.rows))
        self._add("_ew_boards", np.int64, (self.boards, self.words))
        self.first = np.zeros(self.words, np.int64)
        for name, value in first.items():
            self.entries[name].view(self.first)[...] = value
        self.in_python = type(
            "Board", (), {"__slots__": ["_ew_memory"]} | {name: _property(one) for name, one in self.entries.items()}
        )

    def _add(self, name: str, dtype: Any, shape: tuple[int, ...] | None) -> None:
        self.entries[name] = Entry(np.dtype(dtype).str, shape, 8 * self.size)
        self.size += -(-np.dtype(dtype).itemsize * prod(shape or ()) // 8)

    def board(self, memory: NDArray[np.int64]) -> Any:
        """The board that lies in this block, for Python."""
        board = self.in_python()
        board._ew_memory = memory
        return board


def _property(entry: Entry) -> property:
    def get(board: Any) -> Any:
        view = entry.view(board._ew_memory)
        return view if entry.shape else view.item()

    def set_number(board: Any, value: Any) -> None:
        entry.view(board._ew_memory)[...] = value

    return property(get, None if entry.shape else set_number)


class BoardType(types.Type):  # type: ignore[misc]
    def __init__(self, layout: Layout) -> None:
        self.entries = layout.entries
        super().__init__("board")

    @property
    def key(self) -> tuple[Any, ...]:
        return tuple(self.entries.items())

    @property
    def mangling_args(self) -> tuple[str, tuple[int]]:
        return "board", (self._code,)

    def type_of(self, name: str) -> Any:
        entry = self.entries[name]
        number = from_dtype(np.dtype(entry.dtype))
        return types.Array(number, len(entry.shape), "C") if entry.shape else number

    def can_hold(self, name: str, given: Any) -> bool:
        kinds = type(self.type_of(name)), type(types.unliteral(given))
        return {*kinds} <= {*_KINDS} and _KINDS.index(kinds[0]) >= _KINDS.index(kinds[1])


register_model(BoardType)(models.OpaqueModel)


@infer_getattr
class _Entries(AttributeTemplate):  # type: ignore[misc]
    key = BoardType

    def generic_resolve(self, board: BoardType, name: str) -> Any:
        return board.type_of(name) if name in board.entries else None


def _address(context: Any, builder: Any, board: BoardType, pointer: Any, name: str) -> tuple[Any, Any]:
    entry = board.entries[name]
    number = from_dtype(np.dtype(entry.dtype))
    place = builder.gep(pointer, [context.get_constant(types.intp, entry.offset)], inbounds=True)
    return number, builder.bitcast(place, context.get_data_type(number).as_pointer())


@lower_getattr_generic(BoardType)  # type: ignore[untyped-decorator]
def _get(context: Any, builder: Any, board: BoardType, pointer: Any, name: str) -> Any:
    number, address = _address(context, builder, board, pointer, name)
    if not (shape := board.entries[name].shape):
        return context.unpack_value(builder, number, address)
    size, array = (
        np.dtype(board.entries[name].dtype).itemsize,
        context.make_array(board.type_of(name))(context, builder),
    )
    strides = [size * prod(shape[axis + 1 :]) for axis in range(len(shape))]
    sides, steps = ([context.get_constant(types.intp, one) for one in some] for some in (shape, strides))
    populate_array(array, data=address, shape=sides, strides=steps, itemsize=size, meminfo=None)
    return array._getvalue()


@lower_setattr_generic(BoardType)  # type: ignore[untyped-decorator]
def _set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    board, given = signature.args
    number, address = _address(context, builder, board, arguments[0], name)
    context.pack_value(builder, number, context.cast(builder, arguments[1], given, number), address)


def board_in(board: BoardType) -> Any:
    """A function for kernels, which gives the board that lies in an array of words."""

    @intrinsic  # type: ignore[untyped-decorator]
    def cast(_: Any, memory: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            data = context.make_array(memory)(context, builder, arguments[0]).data
            return builder.bitcast(data, context.get_value_type(board))

        return board(memory), lower

    return cast
