"""How each kind of the user's code is taken apart, to be built again in another process.

Each piece is first made empty, and filled in later *steps*. cloudpickle does both at once. A set can then be built
before its members' class has its `__hash__`, and a module's functions get other globals than the module has.
"""

import abc
import builtins
import sys
import typing
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum, EnumMeta, IntFlag
from functools import cache, cached_property, lru_cache
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec
from operator import setitem
from types import CellType, CodeType, FunctionType, MemberDescriptorType, ModuleType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numba.extending
from numba.core.registry import CPUDispatcher
from numba.core.typing.templates import builtin_registry
from numba.experimental import jitclass
from numba.experimental.jitclass.base import JitClassType

from everyway.core.own_code.modules import SCRIPTS, codes_in, globals_in, imports_in, is_installed, is_own
from everyway.core.own_code.source import SOURCES

token_of: WeakKeyDictionary[type, str] = WeakKeyDictionary()
"""By its token the driver knows the copy of a class, if that comes back in a result."""
Memo = type(cache(int))
_CODE = (FunctionType, type, ModuleType, CPUDispatcher, Memo, property, cached_property, classmethod, staticmethod)
_PLAIN = (type, abc.ABCMeta, EnumMeta)
_EARLY = ("__module__", "__qualname__", "__slots__", "__orig_bases__", SOURCES)
_MADE_ANEW = ("__dict__", "__weakref__", "_abc_impl", "__annotate_func__", "__builtins__", "__loader__", "__spec__")


class Call:
    """It is unpickled as the result of a call."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self.recipe = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self.recipe


class Step(NamedTuple):
    label: str
    call: Call
    rank: tuple[int, ...]
    """Code and single values come first. Data follows in the order in which it was defined, and compiling is last."""
    is_named: bool = True
    """Whether some code names it. Otherwise it only stands in a module that is sent."""


class Recipes:
    """The recipes of one pickle. Asking for one adds the steps that fill in its result."""

    def __init__(self, tokens: str) -> None:
        self.tokens, self.steps = tokens, list[Step]()
        self.classes: dict[str, type] = {}
        self.installed = set[str]()
        """The installed packages that the code refers to."""
        self._modules: dict[int, Call] = {}

    def of(self, thing: Any) -> tuple[Any, ...] | str | None:
        """None if cloudpickle's own way serves."""
        if isinstance(thing, CellType):
            with suppress(ValueError):  # It is empty.
                self._set(thing, "cell_contents", thing.cell_contents, "a variable of an enclosing function")
            return CellType, ()
        if isinstance(thing, cached_property):  # Python 3.11 keeps a lock in it.
            return type(thing), (thing.func,), {"attrname": thing.attrname}
        if type(thing) is WeakKeyDictionary:  # `singledispatch` has one.
            return WeakKeyDictionary, (dict(thing),)
        if not isinstance(thing, (*_CODE[:5], typing.TypeVar, typing.NewType)) and not _is_an_alias(thing):
            return None
        module = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__
        if not (
            is_own(module) or (isinstance(thing, FunctionType | CPUDispatcher | Memo) and not _is_importable(thing))
        ):
            self.installed |= {module.partition(".")[0]} if is_installed(module) else set()
            return thing.__name__ if isinstance(thing, CPUDispatcher) else None
        if str(getattr(sys.modules.get(module), "__file__", "")).endswith(tuple(EXTENSION_SUFFIXES)):
            raise TypeError(f"{module} is a compiled extension")
        return self._by_value(thing)

    def _by_value(self, thing: Any) -> tuple[Any, ...]:
        if isinstance(thing, FunctionType):
            return self._function(thing)
        if isinstance(thing, JitClassType):
            return _jitclass, (thing.__bases__[0], dict(thing.class_type.struct))
        if isinstance(thing, type):
            return self._class(thing)
        if isinstance(thing, ModuleType):
            self._members(vars(thing), list(vars(thing)), is_named=False)
            return _same, (self._module(vars(thing)),)
        if isinstance(thing, CPUDispatcher):
            self._hide_its_module(thing.py_func)
            if not thing._can_compile:
                rank = 2, _place(thing.__module__), thing.__code__.co_firstlineno
                self.steps.append(Step(thing.__name__, Call(_compile, thing, thing.nopython_signatures), rank))
            return _kernel, (thing.py_func, thing.py_func.__defaults__, thing.locals, thing.targetoptions)
        if isinstance(thing, Memo):
            return _memo, (thing.__wrapped__, thing.cache_parameters())
        if isinstance(thing, typing.TypeVar):
            return typing.TypeVar, (thing.__name__,)
        return _same, (_same,)  # It is a name for a type. If that can be called at all, it returns its argument.

    def _function(self, function: FunctionType) -> tuple[Any, ...]:
        names, code = function.__globals__, function.__code__
        for name in (
            "__name__",
            "__qualname__",
            "__module__",
            "__doc__",
            "__defaults__",
            "__kwdefaults__",
            *vars(function),
        ):
            self._set(function, name, getattr(function, name), f"{name} of {function.__qualname__}")
        for template in _overloads_of(function):
            options = template._jit_options, template._strict, template._inline.value, template.prefer_literal
            self._hide_its_module(function)
            self.steps.append(
                Step(function.__name__, Call(_overload, function, template._overload_func, options), (1,))
            )
        home = sys.modules.get(names.get("__name__", ""))
        if home and vars(home) is names and not is_own(home.__name__):  # A library has made it, as decorators do.
            return _function, (code, home, function.__closure__)
        looked_up = globals_in(code)
        self._members(names, looked_up)
        self._members(names, list(names) if {"globals", "eval", "exec"} & {*looked_up} else [], is_named=False)
        reached = [*(names.get(name) for name in looked_up), *self._imports(code, names)]
        for module in reached:  # It grows, since `package.module.name` leads from one module to another.
            if isinstance(module, ModuleType) and is_own(module.__name__):
                named = [name for inner in codes_in(code) for name in inner.co_names if name in vars(module)]
                self._members(vars(module), named)
                inside = (vars(module)[name] for name in named)
                reached += [one for one in inside if not any(one is other for other in reached)]
        return _function, (code, self._module(names), function.__closure__)

    def _hide_its_module(self, function: FunctionType) -> None:
        """Numba imports the module that a function names, when it compiles that."""
        self.steps.append(Step(function.__name__, Call(setattr, function, "__module__", None), (1,)))

    def _imports(self, code: CodeType, names: dict[str, Any]) -> Iterator[Any]:
        """A function's own `import` statements are done here and now. Its copy finds the results among its globals."""
        for name, fromlist, level in imports_in(code):
            key, top = _import_key(name, fromlist, level), name.partition(".")[0]
            if key in names or level or is_own(name):
                try:
                    found = names[key] if key in names else __import__(name, names, None, fromlist or (), level)
                except ImportError as error:
                    found = error
                call = Call(setitem, Call(vars, self._module(names)), key, found)
                self.steps.append(Step(f"the module {name}", call, (0,)))
                yield found
            elif is_installed(top) and (top in sys.modules or find_spec(top)):
                self.installed.add(top)

    def _class(self, cls: type) -> tuple[Any, ...]:
        """An empty class has no `__init_subclass__` yet, so what that has done is not done twice."""
        token, own = f"{self.tokens}{id(cls)}", dict(vars(cls))
        self.classes[token] = cls
        early = {name: own[name] for name in _EARLY if name in own} | {"__qualname__": cls.__qualname__}
        early |= {"__hash__": None} if "__hash__" in own else {}  # To hash an instance too soon must fail.
        if issubclass(cls, Enum):
            early |= {name: member._value_ for name, member in cls.__members__.items()}
            own = {name: value for name, value in own.items() if name not in _of_any_enum() or name == "_missing_"}
            for member in cls.__members__.values():
                for name in vars(member).keys() - {"_inverted_"}:
                    self._set(member, name, vars(member)[name], f"{member}.{name}")
        for name, value in own.items():  # What a library's metaclass has put there, it puts into the copy too.
            if name == "__hash__" or not (name in (*early, *_MADE_ANEW) or isinstance(value, MemberDescriptorType)):
                is_the_librarys = name[0] == "_" and type(cls) not in _PLAIN and not is_own(type(cls).__module__)
                self._set(cls, name, value, f"{cls.__qualname__}.{name}", is_named=not is_the_librarys)
        for subclass in abc._get_dump(cls)[0] if isinstance(cls, abc.ABCMeta) else ():  # type: ignore[attr-defined]
            self.steps.append(Step(cls.__qualname__, Call(abc.ABCMeta.register, cls, subclass()), (0,)))
        return _class, (type(cls), cls.__name__, cls.__bases__, early, token)

    def _module(self, names: dict[str, Any]) -> Call:
        about = {name: names[name] for name in ("__name__", "__package__", "__file__") if name in names}
        return self._modules.setdefault(id(names), Call(_module, about))

    def _members(self, names: dict[str, Any], chosen: list[str], is_named: bool = True) -> None:
        module = names.get("__name__", "")
        where = "" if module in SCRIPTS else f" in {names.get('__file__', module)!s}"
        for name in (name for name in chosen if name in names and name not in _MADE_ANEW):
            rank = (0,) if _comes_first(names[name]) else (1, _place(module), list(names).index(name))
            call = Call(setitem, Call(vars, self._module(names)), name, names[name])
            self.steps.append(Step(f"the global {name}{where}", call, rank, is_named))

    def _set(self, target: object, name: str, value: object, label: str, is_named: bool = True) -> None:
        rank = (0,) if _comes_first(value) or name in ("_fields", "__dataclass_fields__") else (1, sys.maxsize)
        self.steps.append(Step(label, Call(_set, target, name, value), rank, is_named))


def _comes_first(value: object) -> bool:
    is_code = isinstance(value, _CODE) and not isinstance(value, JitClassType)  # That is made from a whole class.
    return value is None or is_code or type(value) in (bool, int, float, str)


def _place(module: str) -> int:
    """Modules stand in `sys.modules` in the order in which they were finished, but for the script."""
    return list(sys.modules).index(module) if module in sys.modules and module not in SCRIPTS else len(sys.modules)


def _is_an_alias(thing: object) -> bool:
    return type(thing).__name__ == "TypeAliasType"


def _is_importable(function: Any) -> bool:
    found = sys.modules.get(function.__module__)
    for name in (function.__name__ if isinstance(function, CPUDispatcher) else function.__qualname__).split("."):
        found = getattr(found, name, None)
    return getattr(found, "__func__", found) is function


@cache
def _of_any_enum() -> set[str]:
    """What Python's own machinery puts into such a class."""
    kinds: list[Any] = [Enum, IntFlag]
    samples = [kind("Sample", "a") for kind in kinds]
    return {name for sample in samples for name in vars(sample) if name[:2] != "__" or name == "__new__"} - {"a"}


def _overloads_of(function: FunctionType) -> list[Any]:
    """What `register_jitable` and `overload` have told Numba of this function."""
    kinds = (kind for key, kind in builtin_registry.globals if key is function)
    return [template for kind in kinds for template in kind.templates]


def _import_key(name: str, fromlist: object, level: int) -> str:
    return f"<import {name} {fromlist} {level}>"


def _import(name: str, names: Any = None, local: Any = None, fromlist: Any = (), level: int = 0) -> Any:
    found = (names or {}).get(_import_key(name, fromlist, level))
    if isinstance(found, ImportError):
        raise found
    return found or __import__(name, names, local, fromlist, level)


def _module(about: dict[str, Any]) -> ModuleType:
    module = ModuleType("")
    vars(module).update(about, __builtins__={**vars(builtins), "__import__": _import})
    return module


def _function(code: CodeType, module: ModuleType, closure: Any) -> FunctionType:
    return FunctionType(code, vars(module), closure=closure)


def _class(metaclass: Any, name: str, bases: tuple[type, ...], early: dict[str, Any], token: str) -> Any:
    body = metaclass.__prepare__(name, bases)
    for key, value in early.items():
        body[key] = value
    token_of[cls := metaclass(name, bases, body)] = token
    return cls


def _set(target: object, name: str, value: object) -> None:
    """An enumeration would refuse `setattr`."""
    kind: Any = type if isinstance(target, EnumMeta) else object if isinstance(target, Enum) else type(target)
    kind.__setattr__(target, name, value)


def _same(thing: object) -> object:
    return thing


def _memo(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def _kernel(function: FunctionType, defaults: Any, types: Any, options: dict[str, Any]) -> Any:
    """It has no cache, which could hold code that was compiled with other globals."""
    function.__defaults__ = defaults
    return numba.jit(locals=types, **options)(function)


def _compile(kernel: Any, signatures: list[Any]) -> None:
    for signature in signatures:
        kernel.compile(signature)
    kernel.disable_compile()


def _overload(function: FunctionType, chooser: FunctionType, options: tuple[Any, ...]) -> None:
    numba.extending.overload(function, *options)(chooser)


def _jitclass(cls: type, fields: dict[str, Any]) -> Any:
    if sys.version_info >= (3, 13):  # Numba expects what Python's compiler puts into every class.
        cls.__static_attributes__, cls.__firstlineno__ = (), 0
    return jitclass(cls, fields)
