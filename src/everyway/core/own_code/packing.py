"""Pickle calls and their results, so that workers run the user's code just as the driver has it in memory.

The user's own modules travel by value, and no worker imports one. An installed package is imported by each worker,
which must then have the driver's files. A puzzle is packed once for a job, as a *parcel*. The driver and each thread
of a worker then use a copy of their own, so no copy is run by two threads, and no later job uses it.
"""

import io
import pickle
import threading
import uuid
import weakref
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import invalidate_caches
from typing import Any, NamedTuple, TypeVar

import cloudpickle

from everyway.core.errors import InputError
from everyway.core.own_code.modules import installed_hash, is_own
from everyway.core.own_code.recipes import Call, Recipes, Step, token_of

T = TypeVar("T")
KEPT = 4
"""A worker keeps so many parcels, since it may serve several drivers at once."""

_originals: weakref.WeakValueDictionary[str, type] = weakref.WeakValueDictionary()
"""The driver's class for each token."""
_in_parcels: dict[int, tuple[str, bytes, int]] = {}
"""For the `id` of each of the driver's copies: its parcel's name and content, and its place there."""
_received: deque[tuple[str, bytes]] = deque(maxlen=KEPT)
_thread = threading.local()


class OtherCode(Exception):
    """This process can't have the driver's code. The message can follow "it"."""


class NotReceived(Exception):
    """This process has not been sent a parcel that the call needs."""


class Packed(NamedTuple):
    content: bytes
    parcels: dict[str, bytes]
    """The parcels that it refers to, by name."""


def copies(things: Sequence[T]) -> list[T]:
    """Copies that `pack` sends as they are now, whatever becomes of them. Raises `InputError` if that can't be done."""
    name = uuid.uuid4().hex
    content = pack(list(things), name).content
    try:
        _, classes, _, found = _Strict(io.BytesIO(content)).load()
    except Exception as error:
        raise _cannot_travel(type(things[0]).__name__, error) from error
    _originals.update({token_of[cls]: cls for cls in classes})
    for place, copy in enumerate(found):
        _in_parcels[id(copy)] = name, content, place
        weakref.finalize(copy, _in_parcels.pop, id(copy), None)
    return list(found)


def pack(thing: object, tokens: str = "", is_a_result: bool = False) -> Packed:
    packer = _Packer(recipes := Recipes(tokens), is_a_result)
    if error := packer.failure(([], thing)):
        members = [(one, *item) for one in (thing if tokens else []) for item in vars(one).items()]  # type: ignore[attr-defined]
        labels = (f"{type(one).__name__}.{name}" for one, name, value in members if packer.failure(value))
        raise _cannot_travel(next(labels, "the puzzle"), error) from error
    if recipes.steps or recipes.installed:
        steps = sorted(_steps_that_travel(packer), key=lambda step: step.rank)
        _originals.update(recipes.classes)
        hashes = {} if is_a_result else {package: installed_hash(package) for package in sorted(recipes.installed)}
        packer.clear_memo()
        packer.file.truncate(packer.file.seek(0))
        packer.dump((Call(_held_to, hashes), list(recipes.classes.values()), [one.call for one in steps], thing))
    return Packed(packer.file.getvalue(), packer.parcels)


def _steps_that_travel(packer: "_Packer") -> list[Step]:
    """Try each step, and so find those that it needs in turn. What no code names is left behind if it can't travel."""
    found, waiting = [], packer.recipes.steps
    for is_needed in (True, False):
        unnamed = []
        for step in waiting:
            if is_needed and not step.is_named:
                unnamed.append(step)
            elif not (error := packer.failure(step.call)):
                found.append(step)
            elif is_needed:
                raise _cannot_travel(step.label, error) from error
        waiting[:] = unnamed
    return found


def _cannot_travel(what: str, error: Exception) -> InputError:
    return InputError(
        f"{what} can't be sent to the workers ({error}). Make it in a function with `functools.cache`, so that each "
        "worker makes its own; or move it to a package that is installed on every machine."
    )


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, recipes: Recipes, is_a_result: bool) -> None:
        self.file, self.recipes, self.is_a_result = io.BytesIO(), recipes, is_a_result
        super().__init__(self.file)
        self.parcels: dict[str, bytes] = {}
        self._asked: dict[int, tuple[Any, Any]] = {}

    def failure(self, thing: object) -> Exception | None:
        try:
            self.dump(thing)
        except Exception as error:
            self.clear_memo()
            return error
        return None

    def reducer_override(self, thing: Any) -> Any:
        if id(thing) in _in_parcels:
            name, self.parcels[name], place = _in_parcels[id(thing)]
            return _from_parcel, (name, place)
        if self.is_a_result and isinstance(thing, type) and thing in token_of:
            return _original, (token_of[thing],)
        if id(thing) not in self._asked and (recipe := self.recipes.of(thing)):
            self._asked[id(thing)] = thing, recipe
        return self._asked[id(thing)][1] if id(thing) in self._asked else super().reducer_override(thing)


class _Strict(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if is_own(module):
            raise TypeError(f"{module}.{name} would have to be imported there")
        return super().find_class(module, name)


def unpack(content: bytes, parcels: Mapping[str, bytes] = {}) -> Any:
    """The `parcels` are kept for later calls too."""
    _received.extend(parcel for parcel in parcels.items() if parcel[0] not in dict(_received.copy()))
    try:
        return pickle.loads(content)[-1]
    except (ImportError, AttributeError) as error:
        raise OtherCode(f"lacks code that the driver has ({error})") from error


def _from_parcel(name: str, place: int) -> Any:
    opened = vars(_thread).setdefault("opened", deque(maxlen=KEPT))
    if name not in dict(opened):
        if (content := dict(_received.copy()).get(name)) is None:
            raise NotReceived
        opened.append((name, unpack(content)))
    return dict(opened)[name][place]


def _held_to(hashes: Mapping[str, str | None]) -> None:
    """A package that is lacking fails only if it is used."""
    invalidate_caches()
    for package, theirs in hashes.items():
        with suppress(ImportError):
            if installed_hash(package) != theirs:
                raise OtherCode(f"runs other code than the driver (in {package})")


def _original(token: str) -> type:
    return _originals[token]
