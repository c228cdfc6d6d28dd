"""How kernels are compiled.

Kernels allocate nothing and never recurse. They may call functions of their own file and of this folder:
Numba's cache watches only a kernel's own file, so this folder's hash is made part of the cache's name.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

from everyway.core.compiled.instructions import PROCESSOR
from everyway.core.errors import InputError

F = TypeVar("F", bound=Callable[..., Any])

_SOURCE = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
# Unlike processors that share a cache folder would otherwise race for the same file names.
_CACHE_TAG = hashlib.sha256(_SOURCE + repr(PROCESSOR).encode()).hexdigest()[:8]


class _Cache(FunctionCache):  # type: ignore[misc]
    """Only a saving of time, so a full disk or a damaged file must cost no more than compiling."""

    def load_overload(self, *arguments: Any) -> Any:
        with suppress(Exception):
            return super().load_overload(*arguments)
        return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


def _not_compiled(*_: Any) -> None:
    raise InputError("NUMBA_DISABLE_JIT is set, but everyway's kernels only run compiled; unset it.")


def kernel(function: F) -> F:
    """Compile on first use, without the GIL so that a worker's heartbeat goes on, and cache if possible."""
    if numba.config.DISABLE_JIT:
        return cast(F, _not_compiled)
    function.__qualname__ += f"_{_CACHE_TAG}"
    compiled = numba.njit(nogil=True, error_model="numpy", _nrt=False)(function)
    with suppress(RuntimeError):  # No folder is writable: each process compiles for itself.
        compiled._cache = _Cache(function)
    return cast(F, compiled)


def inline(function: F) -> F:
    """A piece of a kernel, compiled into its caller."""
    return cast(F, numba.njit(forceinline=True, error_model="numpy", _nrt=False)(function))
