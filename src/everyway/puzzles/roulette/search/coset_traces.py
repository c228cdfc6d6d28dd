"""The trace of a product of four matrices of whole numbers, exactly, from two of NumPy's products in floating point.

The trace of A B C D is the sum of the entrywise products of A B and of (C D) transposed.

A product is exact if its type holds every sum that the BLAS can form on the way, in any order. Each is a part of one
row times one column, so it is at most the product of their Euclidean lengths. float32 is used only where that is at
most 2**24. float64 always suffices: up to ring 32, an entry is under 2**22, and a row's add up to under 2**25.

Each product P = A B is then checked: u P v must equal (u A)(B v) in wrapping integers, for two fixed vectors of odd
random numbers. One wrong entry always changes that. Several cancel only by a rare chance.
"""

import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from math import isqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import OpenBLASController, get_cached_controller

from everyway.core.compiled import kernel
from everyway.core.errors import Incurable

Array = NDArray[Any]

FLOAT32_HOLDS, INT64_HOLDS = 2**24, 2**63 - 1
MOST_SIDE = 4096
"""A row of so many products of two entries within FLOAT32_HOLDS adds up within int64."""
_U, _V = np.random.default_rng(0).integers(2**64, size=(2, MOST_SIDE), dtype=np.uint64) | np.uint64(1)
_U32, _V32 = _U.astype(np.uint32), _V.astype(np.uint32)


class Factor(NamedTuple):
    """A matrix, with what is needed to bound and to check its products."""

    matrix: NDArray[np.float32]
    square: int
    """The squared length of a left factor's longest row, or of a right factor's longest column."""
    mixed: NDArray[np.uint64]
    """u A of a left factor, or B v of a right one."""


_limiting, _limit, _users = threading.Lock(), ExitStack(), set[int]()


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep the BLAS to one thread. That holds for the whole process, so the last thread to leave puts it back.

    OpenBLAS obeys only the thread that last set its limit, until that thread gives up control.
    Apple's BLAS raises false alarms of overflow. The bounds and the checks here don't rely on such alarms.
    """
    with _limiting:
        if not _users:
            _limit.callback(get_cached_controller().limit(limits=1, user_api="blas").restore_original_limits)
            OpenBLASController.clear_controlling_thread()
        _users.add(threading.get_ident())
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        with _limiting:
            _users.discard(threading.get_ident())
            if not _users:
                _limit.close()
                OpenBLASController.clear_controlling_thread()


def left_factor(matrix: NDArray[np.float32]) -> Factor:
    matrix = np.ascontiguousarray(matrix)
    squares, mixed = np.zeros(matrix.shape[0], np.int64), np.zeros(matrix.shape[1], np.uint64)
    _measure_left(matrix, _U, squares, mixed)
    return Factor(matrix, int(squares.max(initial=0)), mixed)


def right_factor(matrix: NDArray[np.float32]) -> Factor:
    matrix = np.ascontiguousarray(matrix)
    squares, mixed = np.zeros(matrix.shape[1], np.int64), np.zeros(matrix.shape[0], np.uint64)
    _measure_right(matrix, _V, squares, mixed)
    return Factor(matrix, int(squares.max(initial=0)), mixed)


def bound(left: Factor, right: Factor) -> int:
    """No sum within their product is larger."""
    return isqrt(left.square * right.square)


def inner(first: tuple[Factor, Factor], second: tuple[Factor, Factor], room: NDArray[np.float32]) -> int:
    """The sum of the entrywise products of two matrices of one shape, each given as its two factors.

    They are written to `room`, since fresh memory for each would cost a twentieth of the time.
    """
    if max(bound(*first), bound(*second)) > FLOAT32_HOLDS:
        return wide_inner(first, second)
    height, width = first[0].matrix.shape[0], first[1].matrix.shape[1]
    one, other = room[: 2 * height * width].reshape(2, height, width)
    np.matmul(first[0].matrix, first[1].matrix, out=one)
    np.matmul(second[0].matrix, second[1].matrix, out=other)
    rows = np.empty(height, np.int64)
    mixed_one, mixed_other = _sum_rows(one, other, _U32, _V32, rows)
    _check(first, mixed_one, 2**32)
    _check(second, mixed_other, 2**32)
    return sum(rows.tolist())


def wide_inner(first: tuple[Factor, Factor], second: tuple[Factor, Factor]) -> int:
    """`inner` in float64."""
    one, other = _wide_product(*first), _wide_product(*second)
    if bound(*first) * bound(*second) * one.shape[1] > INT64_HOLDS:
        return sum(row.astype(object) @ same.astype(object) for row, same in zip(one, other, strict=True))
    return sum(np.einsum("ij,ij->i", one, other).tolist())


def _wide_product(left: Factor, right: Factor) -> NDArray[np.int64]:
    product: NDArray[np.int64] = np.matmul(left.matrix, right.matrix, dtype=np.float64).astype(np.int64)
    _check((left, right), _U[: product.shape[0]] @ (product.view(np.uint64) @ _V[: product.shape[1]]), 2**64)
    return product


def _check(factors: tuple[Factor, Factor], mixed: int, modulus: int) -> None:
    left, right = factors
    if (int(mixed) - int(left.mixed @ right.mixed)) % modulus:
        raise Incurable(
            f"NumPy multiplied two matrices wrongly on {socket.gethostname()}, so its BLAS or its memory is faulty. "
            "Upgrade NumPy there, or leave that machine out, and then go on from the finished parts; or count with "
            "--method halves, which needs no BLAS"
        )


@kernel
def _measure_left(matrix: Array, u: Array, squares: Array, mixed: Array) -> None:
    for row in range(matrix.shape[0]):
        square, weight = np.int64(0), u[row]
        for column in range(matrix.shape[1]):
            entry = np.int64(np.int32(matrix[row, column]))
            square += entry * entry
            mixed[column] += weight * np.uint64(entry)
        squares[row] = square


@kernel
def _measure_right(matrix: Array, v: Array, squares: Array, mixed: Array) -> None:
    for row in range(matrix.shape[0]):
        total = np.uint64(0)
        for column in range(matrix.shape[1]):
            entry = np.int64(np.int32(matrix[row, column]))
            squares[column] += entry * entry
            total += v[column] * np.uint64(entry)
        mixed[row] = total


@kernel
def _sum_rows(one: Array, other: Array, u: Array, v: Array, rows: Array) -> tuple[Any, Any]:
    """Each row's sum of entrywise products and, from the same whole numbers, u P v of both matrices modulo 2**32."""
    mixed_one = mixed_other = np.uint32(0)
    for row in range(one.shape[0]):
        total, with_one, with_other = np.int64(0), np.uint32(0), np.uint32(0)
        for column in range(one.shape[1]):
            ours, theirs = np.int32(one[row, column]), np.int32(other[row, column])
            total += np.int64(ours) * np.int64(theirs)
            with_one = np.uint32(with_one + np.uint32(ours) * v[column])
            with_other = np.uint32(with_other + np.uint32(theirs) * v[column])
        rows[row] = total
        mixed_one = np.uint32(mixed_one + with_one * u[row])
        mixed_other = np.uint32(mixed_other + with_other * u[row])
    return mixed_one, mixed_other
