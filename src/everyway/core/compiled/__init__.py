"""How kernels are compiled.

Kernels allocate nothing and never recurse. They may call functions of their own file and of this folder.

Numba's cache can serve the wrong code. It watches only a kernel's own file. And it writes its index before the code,
under file names that it uses again, so a save that fails half-way leaves the index pointing at older code. So the
cache's name holds a hash of all that the code depends on, and no name is ever used for two versions.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

from everyway.core.compiled.instructions import PROCESSOR
from everyway.core.errors import InputError

F = TypeVar("F", bound=Callable[..., Any])

_SOURCE = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))


@cache
def _cache_tag(file: str) -> str:
    """A hash of all that a kernel's code depends on.

    That includes the processor, since unlike ones may share a cache.
    """
    compiler = repr((PROCESSOR, numba.__version__)).encode()
    return hashlib.sha256(_SOURCE + Path(file).read_bytes() + compiler).hexdigest()[:12]


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, with its errors ignored. A full disk or a damaged file must cost no more than compiling."""

    def load_overload(self, types: Any, context: Any) -> Any:
        with suppress(Exception):
            # Two processes that compile one kernel for different types may both number their code the same.
            if (code := super().load_overload(types, context)).signature.args == tuple(types):
                return code
        return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


def _not_compiled(*_: Any) -> None:
    raise InputError("NUMBA_DISABLE_JIT is set, but the kernels of the built-in puzzles only run compiled; unset it.")


def kernel(function: F) -> F:
    """Compile on first use, without the GIL so that a worker's heartbeat goes on, and cache if possible."""
    if numba.config.DISABLE_JIT:
        return cast(F, _not_compiled)
    function.__qualname__ += f"_{_cache_tag(function.__code__.co_filename)}"
    compiled = numba.njit(nogil=True, error_model="numpy", _nrt=False)(function)
    with suppress(RuntimeError):  # No folder is writable: each process compiles for itself.
        compiled._cache = _Cache(function)
    return cast(F, compiled)


def kernel_or_python(function: F) -> F:
    """A kernel that a user's puzzle needs too, and that so must run while Numba is switched off for a debugger."""
    return function if numba.config.DISABLE_JIT else kernel(function)


def inline(function: F) -> F:
    """A piece of a kernel, compiled into its caller."""
    return cast(F, numba.njit(forceinline=True, error_model="numpy", _nrt=False)(function))
