"""Hashes of code, to tell whether two processes, or two runs, have the same.

Code that can be imported is known by its files, and those of the user's other modules that they import. A class in a
notebook has no file, and a script's file also holds lines that are no part of the puzzle, such as the call of `run`.
Such a class is known by its compiled functions, and by all that they refer to.
"""

import copyreg
import dis
import hashlib
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any


def _hash(*pieces: object) -> str:
    return hashlib.sha256("".join(map(str, pieces)).encode(errors="replace")).hexdigest()[:16]


def _files(module: str) -> list[Path]:
    """The files of the whole package that a module is in."""
    name = module.partition(".")[0]
    if top := sys.modules.get(name):
        folders, file = getattr(top, "__path__", None), getattr(top, "__file__", None)
    else:
        spec = find_spec(name) if name else None
        folders, file = spec and spec.submodule_search_locations, spec and spec.origin
    files = [file for folder in folders or [] for file in Path(folder).rglob("*.py")] or [Path(file or "")]
    return [file for file in files if file.is_file()]


def source_hash(module: str) -> str | None:
    """A hash of the whole package that a module is in. It is None if there are no files, as in a notebook."""
    texts = sorted(file.read_bytes().replace(b"\r\n", b"\n") for file in _files(module))
    return hashlib.sha256(b"\0".join(texts)).hexdigest()[:16] if texts else None


@cache
def _is_library(module: str) -> bool:
    """Whether it is Python's, everyway's, or installed in the usual way. The rest is the user's own."""
    name = module.partition(".")[0]
    if name in sys.stdlib_module_names or name == "everyway":
        return True
    places = [sys.modules[name].__file__] if getattr(sys.modules.get(name), "__file__", None) else _files(name)[:1]
    return name != "__main__" and any({"site-packages", "dist-packages"} & {*Path(str(one)).parts} for one in places)


@cache
def _imports(source: bytes) -> set[str]:
    """`ast.parse` would do, but on Python 3.11 it fails if two threads call it at once."""
    with suppress(SyntaxError, ValueError):  # It is compiled code, or can't be imported anyway.
        return _names_in(compile(source, "", "exec"), "IMPORT_NAME")
    return set()


def _sources(module: str) -> frozenset[str]:
    """The hashes of a module's package, and of all the user's own that are imported from there."""
    packages = [module.partition(".")[0]]
    for package in packages:
        imported = {name.partition(".")[0] for file in _files(package) for name in _imports(file.read_bytes())}
        packages += [name for name in imported if name not in packages and not _is_library(name)]
    return frozenset(filter(None, map(source_hash, packages)))


def _names_in(code: CodeType, *operations: str) -> set[str]:
    inner = (_names_in(one, *operations) for one in code.co_consts if isinstance(one, CodeType))
    return {step.argval for step in dis.get_instructions(code) if step.opname in operations}.union(*inner)


def _contents(thing: Any) -> Iterable[Any]:
    """What settles how this behaves, leaving out where it is written and where it lies in memory."""
    if isinstance(thing, ModuleType):
        return [thing.__name__, frozenset() if _is_library(thing.__name__) else _sources(thing.__name__)]
    if isinstance(thing, type):
        if _is_library(thing.__module__):
            return [thing.__qualname__]
        members = vars(thing).items()
        own = {name: one for name, one in members if callable(one) or not name.startswith(("__", "_abc_"))}
        return [thing.__bases__, own]
    if isinstance(thing, FunctionType) and not _is_library(thing.__globals__.get("__name__") or "__main__"):
        code, cells = thing.__code__, [cell.cell_contents for cell in thing.__closure__ or ()]
        used = {name: thing.__globals__.get(name) for name in _names_in(code, "LOAD_GLOBAL", "LOAD_NAME")}
        imported = {_sources(name) for name in _names_in(code, "IMPORT_NAME") if not _is_library(name)}
        return [code, thing.__defaults__, thing.__kwdefaults__, cells, used, imported]
    if isinstance(thing, CodeType):
        return [thing.co_code, thing.co_consts, thing.co_names, thing.co_exceptiontable]
    if isinstance(thing, property | cached_property):
        return [thing.fget if isinstance(thing, property) else thing.func]
    if hasattr(type(thing), "__get__") and hasattr(thing, "__wrapped__"):  # as by `cache`, `njit` or `staticmethod`
        return [thing.__wrapped__]
    if isinstance(thing, FunctionType):
        return [thing.__qualname__]
    try:
        reducer = copyreg.dispatch_table.get(type(thing))
        recipe = reducer(thing) if reducer else thing.__reduce_ex__(2)  # How pickle would make it again.
    except Exception:
        return [type(thing)]
    return [recipe] if isinstance(recipe, str) else [*recipe[:3], *(list(items or ()) for items in recipe[3:5])]


def _described(thing: Any, known: dict[int, tuple[Any, str]]) -> str:
    """`known` has each object that was met before, so that a circle of references ends."""
    if thing is None or type(thing) in (str, bytes, int, bool, float, complex):
        return _hash(repr(thing))
    if id(thing) not in known:
        known[id(thing)] = thing, "itself"
        if isinstance(thing, Mapping):
            pieces = [_described(pair, known) for pair in sorted(thing.items(), key=lambda pair: str(pair[0]))]
        elif isinstance(thing, set | frozenset):
            pieces = sorted(_described(one, known) for one in thing)
        else:
            pieces = [_described(one, known) for one in (thing if type(thing) in (list, tuple) else _contents(thing))]
        known[id(thing)] = thing, _hash(type(thing).__name__, *pieces)
    return known[id(thing)][1]


def note_sources(cls: type) -> None:
    """A class from outside everyway notes its files' hashes as it is defined, since they may be edited later."""
    if not cls.__module__.startswith("everyway."):
        importable = cls.__module__ not in ("__main__", "__mp_main__") and "<locals>" not in cls.__qualname__
        cls._sources = _sources(cls.__module__) if importable else frozenset()  # type: ignore[attr-defined]


def outside_code(puzzle: object) -> dict[type, frozenset[str]]:
    """The classes behind a puzzle that are not everyway's own, each with the hashes of its files."""
    return {cls: vars(cls)["_sources"] for cls in type(puzzle).__mro__ if "_sources" in vars(cls)}


def code_hash(puzzle: object) -> str | None:
    """A hash of the user's code behind a puzzle. It is None for one of everyway's own."""
    hashes = {one for cls, sources in outside_code(puzzle).items() for one in sources or [_described(cls, {})]}
    return _hash(*sorted(hashes)) if hashes else None


def files_hash(*things: object) -> str:
    """A hash of just the packages or scripts that define these objects' classes, as datasets of format 1 may hold."""
    modules = {cls.__module__ for thing in things for cls in type(thing).__mro__}
    ours = ("everyway", *sys.stdlib_module_names)
    return _hash(*sorted({str(source_hash(name)) for name in modules if name.partition(".")[0] not in ours}))
