"""Pickle calls and their results, so that a run's workers have copies of the user's code that are that run's alone.

cloudpickle and Numba each give a lasting name to code that they send by value. A process that already has a class of
that name overwrites its methods, and one that has such a kernel keeps the old one. With workers that are threads, that
would be the user's own class. So each run sends code under names of its own.
"""

import io
from functools import cache, lru_cache
from typing import Any
from weakref import WeakValueDictionary

import cloudpickle
from numba.core.dispatcher import Dispatcher

_originals: WeakValueDictionary[str, type] = WeakValueDictionary()
"""The classes that this process has sent, by the names of their copies."""
_Memo = type(cache(int))


def pack(thing: object, run: str) -> bytes:
    """`pickle.loads` opens it."""
    packed = io.BytesIO()
    _Packer(packed, run).dump(thing)
    return packed.getvalue()


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, run: str) -> None:
        super().__init__(file)
        self.run = run

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, Dispatcher) and not str(thing.__module__).startswith("everyway."):
            state = thing._reduce_states()  # type: ignore[attr-defined]
            return _kernel, (type(thing), {**state, "uuid": self.run + state["uuid"]})
        if isinstance(thing, _Memo) and _cannot_be_imported(thing):
            return _memo, (thing.__wrapped__, thing.cache_parameters())
        recipe = super().reducer_override(thing)
        if not (isinstance(thing, type) and isinstance(recipe, tuple) and len(recipe) > 2):  # It goes by reference.
            return recipe
        make, (*arguments, name, extra), *state = recipe
        if name.startswith(self.run):  # A copy on its way back, in a result.
            return _original, (name,)
        _originals[self.run + name] = thing
        return make, (*arguments, self.run + name, extra), *state


def _cannot_be_imported(function: Any) -> bool:
    modules = ("__main__", *cloudpickle.list_registry_pickle_by_value())
    return function.__module__ in modules or "<locals>" in function.__qualname__


def _kernel(kind: Any, state: dict[str, Any]) -> Any:
    return kind._rebuild(**state)


def _memo(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def _original(name: str) -> type:
    return _originals[name]
