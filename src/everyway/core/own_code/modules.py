"""Which modules are the user's own. All others are Python's, or are installed."""

import dis
import hashlib
import sys
import sysconfig
from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import CodeType

SCRIPTS = ("__main__", "__mp_main__")
_OURS = {"everyway", "numba", "llvmlite", "numpy", "pandas", "pyarrow", "dask", "distributed", "fsspec", "s3fs"}
_OURS |= {"cloudpickle", "markupsafe", "matplotlib"}
"""everyway and its libraries. `cluster/identity.py` says which of them must be the same on every worker."""
_PYTHONS = {Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "platstdlib")}


def files_of(module: str) -> list[Path]:
    """The files of the whole package that a module is in."""
    folders, file = _place(module.partition(".")[0])
    files = [file for folder in folders for file in Path(folder).rglob("*.py")] or [Path(file or "")]
    return [file for file in files if file.is_file()]


def _place(top: str) -> tuple[list[str], str | None]:
    if loaded := sys.modules.get(top):
        return list(getattr(loaded, "__path__", [])), getattr(loaded, "__file__", None)
    spec = find_spec(top) if top else None
    return (
        (list(spec.submodule_search_locations or []), spec.origin if spec.has_location else None)
        if spec
        else ([], None)
    )


def source_hash(module: str, read: Callable[[Path], bytes] = Path.read_bytes) -> str | None:
    """A hash of the whole package that a module is in. It is None if there are no files, as in a notebook."""
    texts = sorted(read(file).replace(b"\r\n", b"\n") for file in files_of(module))
    return hashlib.sha256(b"\0".join(texts)).hexdigest()[:16] if texts else None


@cache
def installed_hash(package: str) -> str | None:
    """It is taken once, so that it describes the code in memory even if the package is upgraded later."""
    return source_hash(import_module(package).__name__)


def is_own(module: str | None) -> bool:
    top = (module or "").partition(".")[0]
    if not top or top in _OURS or top in SCRIPTS:
        return top in SCRIPTS
    folders, file = _place(top)
    return (
        not _is_a_library_folder(Path(place).parent) if (place := [*folders, file][0]) else _is_no_part_of_python(top)
    )


def is_installed(module: str | None) -> bool:
    """Whether the user has installed it, beside everyway."""
    return (
        bool(module)
        and _is_no_part_of_python(top := str(module).partition(".")[0])
        and not (top in _OURS or is_own(top))
    )


def _is_no_part_of_python(top: str) -> bool:
    return top not in sys.stdlib_module_names


@cache
def _is_a_library_folder(folder: Path) -> bool:
    """Windows keeps Python's compiled modules in `DLLs`, and `pip install --target` leaves records in any folder."""
    is_named_so = bool({"site-packages", "dist-packages", "lib-dynload", "DLLs"} & {*folder.parts})
    return is_named_so or folder.resolve() in _PYTHONS or any(folder.glob("*.dist-info/RECORD"))


def codes_in(code: CodeType) -> Iterator[CodeType]:
    """Some code, and that of the functions, classes and comprehensions within it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


def globals_in(code: CodeType) -> list[str]:
    """The names that it may look up in its module."""
    steps = (step for inner in codes_in(code) for step in dis.get_instructions(inner))
    return list(dict.fromkeys(step.argval for step in steps if step.opname.endswith(("_GLOBAL", "LOAD_NAME"))))


def imports_in(code: CodeType) -> Iterator[tuple[str, tuple[str, ...] | None, int]]:
    """The name, the `fromlist` and the level with which it calls `__import__`."""
    for inner in codes_in(code):
        steps = [step for step in dis.get_instructions(inner) if step.opname != "EXTENDED_ARG"]
        for at, step in enumerate(steps):
            if step.opname == "IMPORT_NAME":
                yield step.argval, steps[at - 1].argval, steps[at - 2].argval
