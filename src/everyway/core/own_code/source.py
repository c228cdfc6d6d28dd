"""What can be seen of a user's code: the files that it was read from. Nothing here sees the state of a running Python.

A class is known by its name, by its module's or its script's file, and by the user's other modules that are imported
from there. A class in a notebook has no file, and is known only by its name.
"""

import ast
import hashlib
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from everyway.core.own_code.modules import (
    SCRIPTS,
    files_of,
    imports_in,
    installed_hash,
    is_installed,
    is_own,
    source_hash,
)

BY_NAME_ALONE = "__main__."
"""How the stored name of a class begins whose file is not known."""
SOURCES = "_sources"
_MAIN = ("__name__ == '__main__'", "'__main__' == __name__")


class Sources(NamedTuple):
    """The hashes of the files behind one class."""

    kept: frozenset[str] = frozenset()
    """Each file without its block `if __name__ == "__main__":`."""
    whole: frozenset[str] = frozenset()
    """As the releases up to 0.5.0 took them: each file whole, and none for a script."""


def short_hash(*pieces: object) -> str:
    return hashlib.sha256("".join(map(str, pieces)).encode(errors="replace")).hexdigest()[:16]


@cache
def _without_main(text: bytes) -> bytes:
    """The functions and classes that are defined in that block stay."""
    dropped = set[int]()
    with suppress(SyntaxError, ValueError):  # It is compiled code, or can't be imported anyway.
        for block in ast.parse(text).body if b"__main__" in text else []:
            if isinstance(block, ast.If) and ast.unparse(block.test) in _MAIN:
                dropped |= {*range(block.lineno, _lines(block.body[-1]).stop)}
                kept = (node for node in ast.walk(block) if isinstance(node, ast.FunctionDef | ast.ClassDef))
                dropped -= {line for node in kept for line in _lines(node)}
    lines = [line for number, line in enumerate(text.splitlines(keepends=True), 1) if number not in dropped]
    return b"".join(lines).rstrip() + b"\n" if dropped else text


def _lines(node: ast.stmt) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


@cache
def _imported_by(text: bytes) -> set[str]:
    with suppress(SyntaxError, ValueError):
        return {name.partition(".")[0] for name, _, _ in imports_in(compile(text, "", "exec"))}
    return set()


def _hashes(module: str, read: Callable[[Path], bytes]) -> frozenset[str]:
    """The hashes of a module's package, and of all the user's own that are imported from there."""
    packages = [module.partition(".")[0], getattr(sys.modules.get(module), "__package__", None) or module]
    for package in packages:
        imported = {name for file in files_of(package) for name in _imported_by(file.read_bytes())}
        packages += [name for name in imported if name not in packages and is_own(name)]
    return frozenset(filter(None, (source_hash(package, read) for package in packages)))


def _is_in_a_notebook(cls: type) -> bool:
    """An editor that runs the cells of a file may name that file too, but runs other text."""
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    running = {frame.f_code.co_filename for frame, _ in traceback.walk_stack(None)}
    return cls.__module__ in SCRIPTS and file not in running


def note_sources(cls: type) -> None:
    """A class from outside everyway notes its files' hashes as it is defined, since they may be edited later."""
    module = cls.__module__
    if module.startswith("everyway.") or SOURCES in vars(cls):
        return
    if is_installed(module):
        installed_hash(module.partition(".")[0])
    kept = frozenset() if _is_in_a_notebook(cls) else _hashes(module, lambda file: _without_main(file.read_bytes()))
    setattr(cls, SOURCES, Sources(kept, frozenset() if module in SCRIPTS else _hashes(module, Path.read_bytes)))


def outside_code(puzzle: object) -> dict[type, Sources]:
    """The classes behind a puzzle that are not everyway's own, each with the hashes of its files."""
    return {cls: vars(cls)[SOURCES] for cls in type(puzzle).__mro__ if SOURCES in vars(cls)}


def seen_code(puzzle: object, whole: bool = False) -> dict[str, str]:
    """The `class` and the `files` of a puzzle from outside, and as `puzzle` a hash of both. Ours have none."""
    if not (code := {cls: one.whole if whole else one.kept for cls, one in outside_code(puzzle).items()}):
        return {}
    cls, files = type(puzzle), short_hash(*sorted(frozenset[str]().union(*code.values())))
    name = (BY_NAME_ALONE if cls.__module__ in SCRIPTS and not code[cls] else "") + cls.__qualname__
    return {"class": name, "files": files, "puzzle": short_hash(name, files)}
