"""Take a function together with every value and helper that it reads, so that nothing can change it afterwards."""

import ast
import hashlib
import pickle
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from functools import partial
from types import FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np
from numba.core.registry import CPUDispatcher

from everyway.core.errors import InputError
from everyway.core.moves.texts import INSTEAD, definition
from everyway.core.own_code.modules import codes_in, globals_in, imports_in, installed_hash, is_installed, is_own
from everyway.core.own_code.recipes import Memo
from everyway.core.own_code.source import short_hash

MOST_BYTES = 1 << 30
"""Of one table. Each worker holds it a few times over."""


class Helper(NamedTuple):
    """Stands for another frozen function, by its place among them."""

    place: int


class Library(NamedTuple):
    """Stands for a module of Python's or of NumPy's, or for a member of one."""

    name: str
    thing: Any


@dataclass
class Frozen:
    """One function. Its text names nothing but its own variables, Python's built-ins, and its `values`."""

    text: ast.FunctionDef
    file: str
    lines: Mapping[int, str]
    values: dict[str, Any] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    """What its author has told Numba."""
    signatures: tuple[Any, ...] = ()

    def place(self, line: int) -> str:
        return f"{self.file}, line {line}, `{self.lines.get(line, '').strip()}`"


def refuse_unsafe_numbers(value: Any, what: str) -> None:
    """Numba would take them for unsigned, and their sum with a signed number for a float."""
    if isinstance(value, np.ndarray | np.generic) and (value.dtype == np.uint64 or value.dtype.kind not in "biufc"):
        raise InputError(f"{what} has the type {value.dtype}; use int64, a smaller integer, bool or a float.")
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise InputError(f"{what} is {value}, which doesn't fit a signed number of 64 bits. {INSTEAD}")


class Freezer:
    """It refuses what can't be compiled, unless the functions stay Python, and are frozen only to be hashed."""

    def __init__(self, puzzle: object, to_compile: bool) -> None:
        self.puzzle, self.to_compile, self.functions = puzzle, to_compile, list[Frozen]()
        self._met: dict[tuple[int, int], tuple[Any, ...]] = {}

    def function(self, given: Any, owner: object = None) -> Helper:
        """A method's `self` is frozen too, as its `owner`."""
        if (key := (id(given), id(owner))) in self._met:
            return Helper(self._met[key][0])
        function = given.py_func if isinstance(given, CPUDispatcher) else given
        text, lines = definition(function)
        own_lines = dict(enumerate(lines[text.lineno - 1 : text.end_lineno], text.lineno))
        frozen, place = Frozen(text, function.__code__.co_filename, own_lines), len(self.functions)
        if isinstance(given, CPUDispatcher):
            kept = {
                name: given.targetoptions[name] for name in ("error_model", "fastmath") if name in given.targetoptions
            }
            frozen.options = {**kept, "locals": dict(given.locals)} if given.locals else kept
            frozen.signatures = () if given._can_compile else tuple(given.nopython_signatures)
        self._met[key] = place, given, owner
        self.functions.append(frozen)
        _Reading(self, frozen, function, owner).freeze()
        return Helper(place)

    def is_the_users(self, module: str | None) -> bool:
        is_the_puzzles = str(module).partition(".")[0] == type(self.puzzle).__module__.partition(".")[0]
        return is_own(module) or (is_installed(module) and (self.to_compile or is_the_puzzles))

    def has_members(self, value: object) -> bool:
        """Whether `value.name` is frozen, in place of the value itself."""
        if isinstance(value, ModuleType | type):
            return self.is_the_users(value.__name__ if isinstance(value, ModuleType) else value.__module__)
        return not isinstance(value, tuple) and (value is self.puzzle or self.is_the_users(type(value).__module__))

    def value(self, value: Any, what: str) -> Any:
        value = value.__wrapped__ if isinstance(value, Memo) else value
        if isinstance(value, MethodType) and self.has_members(value.__self__):
            return self.method(value)
        module = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
        if isinstance(value, FunctionType | CPUDispatcher) and self.is_the_users(module):
            return self.function(value)
        if isinstance(value, ModuleType) or (callable(value) and hasattr(value, "__name__")):
            if not self.is_the_users(module) and isinstance(getattr(value, "__self__", None), ModuleType | None):
                hashed = installed_hash(str(module).partition(".")[0]) if is_installed(module) else ""
                return Library(f"{value.__name__}{hashed}", value)
        elif isinstance(value, int | float | complex | str | bytes | np.generic | np.ndarray | None):
            return self._constant(value, what)
        elif isinstance(value, tuple | list | range | set | frozenset):
            members = sorted(value, key=repr) if isinstance(value, set | frozenset) else value
            members = [self.value(one, what) for one in members]
            return value._make(members) if hasattr(value, "_make") else tuple(members)
        if self.to_compile:
            raise InputError(
                f"{what} is a {type(value).__name__}, and a compiled search reads only numbers, tuples, arrays and "
                f"functions. {INSTEAD}"
            )
        return self._any_other(value, what)

    def method(self, bound: Any) -> Helper:
        function = bound.__func__
        return self.function(function.__wrapped__ if isinstance(function, Memo) else function, bound.__self__)

    def _constant(self, value: Any, what: str) -> Any:
        if not self.to_compile:
            return value.tolist() if getattr(value, "dtype", None) == object else value  # noqa: E721
        refuse_unsafe_numbers(value, what)
        if isinstance(value, np.ndarray) and value.nbytes > MOST_BYTES:
            raise InputError(f"{what} has {value.nbytes:,} bytes, and the limit is {MOST_BYTES:,}.")
        return value.value if isinstance(value, Enum) else value

    def _any_other(self, value: Any, what: str) -> Any:
        """Enough to tell it from any value that would act otherwise."""
        if value is self.puzzle or (id(value), 0) in self._met:
            return type(value).__name__
        self._met[id(value), 0] = (value,)
        if isinstance(value, Mapping):
            return self.value(list(value.items()), what)
        if isinstance(value, partial):
            return self.value([value.func, value.args, value.keywords], what)
        if isinstance(value, property | staticmethod | classmethod):
            return self.value(value.fget if isinstance(value, property) else value.__func__, what)
        if self.has_members(value):
            members = [
                one for name, one in getattr(value, "__dict__", {}).items() if name[0] != "_" or _is_written(one)
            ]
            kinds = value.__bases__ if isinstance(value, type) else [type(value)]
            return self.value([*kinds, *members], what)
        with suppress(Exception):
            return pickle.dumps(value, protocol=4)
        return type(value).__name__


def _is_written(member: object) -> bool:
    """Whether it is a function with a text, unlike those that `dataclass` makes."""
    return (
        isinstance(member, FunctionType)
        and member.__code__.co_name == member.__name__
        and member.__code__.co_filename[0] != "<"
    )


class _Reading(ast.NodeTransformer):
    """Put a name of its own in place of each `self.size` or `module.TABLE`, and note the value of every outer name."""

    def __init__(self, freezer: Freezer, frozen: Frozen, function: FunctionType, owner: object) -> None:
        self.freezer, self.frozen, self.function = freezer, frozen, function
        code, names = function.__code__, function.__globals__
        self.outer = {name: names[name] for name in globals_in(code) if name in names}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # It has no value yet.
                self.outer[name] = cell.cell_contents
        self.variables = {name for inner in codes_in(code) for name in (*inner.co_varnames, *inner.co_cellvars)}
        if owner is not None:
            parameters = frozen.text.args
            self.outer[me := (parameters.posonlyargs or parameters.args).pop(0).arg] = owner
            self.variables.discard(me)

    def freeze(self) -> None:
        text, function = self.frozen.text, self.function
        defaults = enumerate(function.__defaults__ or ())
        text.args.defaults = [self._named(f"default_{at}", value, text) for at, value in defaults]
        text.args.kw_defaults = [
            default and self._named(f"default_{one.arg}", (function.__kwdefaults__ or {})[one.arg], text)
            for one, default in zip(text.args.kwonlyargs, text.args.kw_defaults, strict=True)
        ]
        for name, fromlist, level in imports_in(function.__code__) if not self.freezer.to_compile else ():
            if level or is_own(name):
                self._named(f"import_{name}", __import__(name, function.__globals__, None, fromlist or (), level), text)
        text.body = [self.visit(statement) for statement in text.body]
        for constant in (one for inner in codes_in(function.__code__) for one in inner.co_consts):
            if self.freezer.to_compile:
                refuse_unsafe_numbers(constant, f"a number in {function.__qualname__}")

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id in self.outer and isinstance(node.ctx, ast.Load):
            self._note(node.id, self.outer[node.id], node.id, node)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if not (found := self._member(node)):
            return self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load) and self.freezer.to_compile:
            raise InputError(f"{self.frozen.place(node.lineno)}: a search may change only its board. {INSTEAD}")
        return self._named(ast.unparse(node), found[0], node)

    def _member(self, node: ast.expr) -> tuple[Any] | None:
        if isinstance(node, ast.Name):
            return (self.outer[node.id],) if node.id in self.outer.keys() - self.variables else None
        if not (
            isinstance(node, ast.Attribute)
            and (found := self._member(node.value))
            and self.freezer.has_members(found[0])
        ):
            return None
        try:
            return (getattr(found[0], node.attr),)
        except AttributeError as error:
            raise InputError(f"{self.frozen.place(node.lineno)}: {error}.") from error

    def _named(self, spelt: str, value: object, node: ast.expr | ast.stmt) -> ast.Name:
        self._note(name := f"<{spelt}>", value, spelt, node)
        return ast.copy_location(ast.Name(name, ast.Load()), node)

    def _note(self, name: str, value: object, spelt: str, node: ast.expr | ast.stmt) -> None:
        if name not in self.frozen.values:
            self.frozen.values[name] = self.freezer.value(value, f"{self.frozen.place(node.lineno)}: {spelt}")


def hash_of(*things: object) -> str:
    """The same for frozen things that differ only in their comments, their layout and their files."""
    return short_hash(repr(_spelt(things)))


def _spelt(thing: object) -> object:
    if isinstance(thing, Frozen):
        return ast.unparse(thing.text), _spelt(thing.values), repr(thing.options), repr(thing.signatures)
    if isinstance(thing, np.ndarray | np.generic):
        return thing.dtype.str, thing.shape, hashlib.sha256(thing.tobytes()).hexdigest()
    if isinstance(thing, Library):
        return "library", thing.name
    if isinstance(thing, dict):
        return {name: _spelt(thing[name]) for name in sorted(thing)}
    return [getattr(thing, "_fields", ()), *map(_spelt, thing)] if isinstance(thing, tuple | list) else thing
