"""What can be seen of code: the files that it was read from. Nothing here can see the state of a running Python.

Code that can be imported is known by its files, and those of the user's other modules that they import. A class in a
notebook has no file, and a script's file also holds lines that are no part of the puzzle, such as the call of `run`.
Such a class is known only by its name.
"""

import dis
import hashlib
import sys
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import CodeType

IN_A_SCRIPT = "__main__."
"""How the name of a class begins that was defined in a script or a notebook."""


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
        return _imported_in(compile(source, "", "exec"))
    return set()


def _sources(module: str) -> frozenset[str]:
    """The hashes of a module's package, and of all the user's own that are imported from there."""
    packages = [module.partition(".")[0]]
    for package in packages:
        imported = {name.partition(".")[0] for file in _files(package) for name in _imports(file.read_bytes())}
        packages += [name for name in imported if name not in packages and not _is_library(name)]
    return frozenset(filter(None, map(source_hash, packages)))


def _imported_in(code: CodeType) -> set[str]:
    inner = (_imported_in(one) for one in code.co_consts if isinstance(one, CodeType))
    return {step.argval for step in dis.get_instructions(code) if step.opname == "IMPORT_NAME"}.union(*inner)


def _is_in_a_script(cls: type) -> bool:
    return cls.__module__ in ("__main__", "__mp_main__")


def note_sources(cls: type) -> None:
    """A class from outside everyway notes its files' hashes as it is defined, since they may be edited later."""
    if not cls.__module__.startswith("everyway."):
        cls._sources = frozenset() if _is_in_a_script(cls) else _sources(cls.__module__)  # type: ignore[attr-defined]


def outside_code(puzzle: object) -> dict[type, frozenset[str]]:
    """The classes behind a puzzle that are not everyway's own, each with the hashes of its files."""
    return {cls: vars(cls)["_sources"] for cls in type(puzzle).__mro__ if "_sources" in vars(cls)}


def files_hash(puzzle: object) -> str:
    """A hash of the user's files behind a puzzle, as they were when its classes were defined."""
    return _hash(*sorted(frozenset[str]().union(*outside_code(puzzle).values())))


def packages_hash(*things: object) -> str:
    """A hash of just the packages or scripts that define these objects' classes, as they are now."""
    modules = {cls.__module__ for thing in things for cls in type(thing).__mro__}
    ours = ("everyway", *sys.stdlib_module_names)
    return _hash(*sorted({str(source_hash(name)) for name in modules if name.partition(".")[0] not in ours}))


def seen_code(puzzle: object) -> dict[str, str]:
    """The `class` and the `files` of a puzzle from outside, and as `puzzle` a hash of both. Ours have none."""
    if not outside_code(puzzle):
        return {}
    name = (IN_A_SCRIPT if _is_in_a_script(type(puzzle)) else "") + type(puzzle).__qualname__
    return {"class": name, "files": files_hash(puzzle), "puzzle": _hash(name, files_hash(puzzle))}
