"""The text of a function that is in memory. Its file may have been edited since, so a text counts only if it fits."""

import ast
import dis
import linecache
import tokenize
from collections.abc import Iterable
from contextlib import suppress
from copy import deepcopy
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

from everyway.core.errors import InputError
from everyway.core.own_code.modules import codes_in, is_own

INSTEAD = "For a search that needs all of Python, write a PlainPuzzle."
_noted: dict[str, dict[str, None]] = {}
"""The texts that each file had when a puzzle was defined."""


def note_texts(members: Iterable[object]) -> None:
    """Read the files of these functions, and of the user's functions and modules beside them."""
    functions = [one for one in members if isinstance(one, FunctionType)]
    beside = [one for function in functions for one in list(function.__globals__.values())]
    files = {one.__code__.co_filename for one in [*functions, *beside] if isinstance(one, FunctionType)}
    modules = (one for one in beside if isinstance(one, ModuleType) and is_own(one.__name__))
    for file in files | {getattr(one, "__file__", None) or "" for one in modules}:
        _noted.setdefault(file, {})[_text(file)] = None


def _text(file: str) -> str:
    with suppress(OSError, SyntaxError, ValueError), tokenize.open(file) as source:
        return source.read()
    return "".join(linecache.getlines(file))  # A notebook keeps its cells there.


def definition(function: FunctionType) -> tuple[ast.FunctionDef, list[str]]:
    """The function as a `def`, and the lines of its file."""
    code, file = function.__code__, function.__code__.co_filename
    for text in (_text(file), *_noted.get(file, ())):
        tree, codes = _parsed(text)
        if any(_meaning(one) == _meaning(code) for one in codes if one.co_firstlineno == code.co_firstlineno):
            found = [node for node in ast.walk(tree) if _is_at(node, code)]
            return _as_def(deepcopy(found[-1])), text.splitlines()
    raise InputError(
        f"the source of {function.__qualname__} can't be found in {file}, so it can't be compiled. Define it in a file "
        f"or a notebook, and import it again if that was edited. {INSTEAD}"
    )


@lru_cache(maxsize=32)
def _parsed(text: str) -> tuple[ast.AST, list[CodeType]]:
    with suppress(SyntaxError, ValueError):
        tree = ast.parse(text)
        return tree, list(codes_in(compile(tree, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)))
    return ast.Module([], []), []


def _meaning(code: CodeType) -> list[Any]:
    """Its instructions, less what differs where a notebook compiles a cell statement by statement."""
    found: list[Any] = []
    for step in dis.get_instructions(code):
        if isinstance(step.argval, CodeType):
            found.append(_meaning(step.argval))
        elif step.opname.startswith(("LOAD_FAST", "STORE_")):
            found.append((step.opname, step.argval, step.positions))
        elif step.opname not in ("PUSH_NULL", "EXTENDED_ARG"):
            found.append((step.opname.replace("METHOD", "ATTR"), None if step.opcode in dis.hasjrel else step.argval))
    return found


def _is_at(node: ast.AST, code: CodeType) -> bool:
    if isinstance(node, ast.FunctionDef):
        first_line = min([node.lineno, *(one.lineno for one in node.decorator_list)])
        return (node.name, first_line) == (code.co_name, code.co_firstlineno)
    if not (isinstance(node, ast.Lambda) and (code.co_name, node.lineno) == ("<lambda>", code.co_firstlineno)):
        return False
    first, last = (node.body.lineno, node.body.col_offset), (node.body.end_lineno, node.body.end_col_offset)
    return all(first <= (line, start) <= last for line, _, start, end in code.co_positions() if end)


def _as_def(node: Any) -> ast.FunctionDef:
    """Without what only a reader needs: decorators, annotations and docstrings."""
    if isinstance(node, ast.Lambda):
        named: Any = ast.copy_location(ast.parse("def unnamed(): pass").body[0], node)
        named.args, named.body = node.args, [ast.copy_location(ast.Return(node.body), node.body)]
        node = named
    node.decorator_list = []
    for inner in ast.walk(node):
        if isinstance(inner, ast.arg):
            inner.annotation = None
        elif isinstance(inner, ast.FunctionDef):
            inner.returns = None
            inner.body = inner.body[ast.get_docstring(inner) is not None :] or inner.body
    found: ast.FunctionDef = node
    return found
