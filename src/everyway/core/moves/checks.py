"""The checks that are put into an author's text: on the count of each shift, and on each index."""

import ast
from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload


class TooFar(ArithmeticError):
    """The processor would shift by that many bits modulo 64."""


def _shift(bits: Any) -> Any:
    if np.any(bits < 0) or np.any(bits > 63):
        raise TooFar
    return bits


def _compiled_shift(bits: Any) -> Any:
    def whole(bits: Any) -> Any:
        if np.uint64(bits) > np.uint64(63):
            raise TooFar
        return bits

    return whole if isinstance(bits, types.Integer) else lambda bits: bits


def _index(index: Any, side: Any) -> Any:
    return index


def _compiled_index(index: Any, side: Any) -> Any:
    """Numba checks every index too. But it first works out whether it counts from the end, which is slower."""

    def whole(index: Any, side: Any) -> Any:
        at = np.int64(index)
        if np.uint64(at) >= np.uint64(side):
            at += side
            if np.uint64(at) >= np.uint64(side):
                raise IndexError
        return np.uint64(at)

    return whole if isinstance(index, types.Integer) else lambda index, side: index


overload(_shift, jit_options={"forceinline": True})(_compiled_shift)
overload(_index, jit_options={"forceinline": True})(_compiled_index)
CHECKS = {"_ew_shift": _shift, "_ew_index": _index}
"""The names that a checked text needs."""


class Checking(ast.NodeTransformer):
    def __init__(self, dimensions: Callable[[ast.expr], int]) -> None:
        """`dimensions` gives those of what is known to be an array, and otherwise 0."""
        self.dimensions = dimensions

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        node.right = _checked_count(node.op, node.right)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        node.value = _checked_count(node.op, node.value)
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        """The sooner check pays for an entry that is tested. Elsewhere it keeps the compiler from unrolling loops."""
        self.generic_visit(node)
        tests = (inner.test for inner in ast.walk(node) if isinstance(inner, ast.If))
        tested = {ast.unparse(inner) for test in tests for inner in ast.walk(test) if isinstance(inner, ast.Subscript)}
        for inner in list(ast.walk(node)):
            if isinstance(inner, ast.Subscript) and ast.unparse(inner) in tested:
                self._check_sooner(inner)
        return node

    def _check_sooner(self, node: ast.Subscript) -> None:
        indices = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        if len(indices) == self.dimensions(node.value) and not any(map(_is_no_number, indices)):
            sides = (
                ast.Subscript(ast.Attribute(deepcopy(node.value), "shape", ast.Load()), ast.Constant(axis), ast.Load())
                for axis in range(len(indices))
            )
            checked = [_call("_ew_index", index, side) for index, side in zip(indices, sides, strict=True)]
            node.slice = ast.Tuple(checked, ast.Load()) if len(checked) > 1 else checked[0]


def _is_no_number(index: ast.expr) -> bool:
    return isinstance(index, ast.Slice | ast.Starred) or ast.unparse(index) in ("...", "None", "np.newaxis")


def _checked_count(operator: ast.operator, bits: ast.expr) -> ast.expr:
    return _call("_ew_shift", bits) if isinstance(operator, ast.LShift | ast.RShift) else bits


def _call(name: str, *arguments: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name(name, ast.Load()), list(arguments), []), arguments[0])
