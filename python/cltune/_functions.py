"""The caller's functions: what they take, and whether they have changed."""

from __future__ import annotations

import functools
import hashlib
import inspect
import pickle
import sysconfig
import types
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _native
from ._arrays import array_of, is_on_device
from ._elements import Element
from ._errors import unknown

_LIBRARY_FOLDERS = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


@dataclass(frozen=True)
class Function:
    """A function, and the names whose values it is given."""

    code: Callable[..., Any]
    names: Sequence[str]
    takes_mapping: bool = False

    @property
    def keys(self) -> Sequence[str]:
        """The keys of the dict that the function takes, if it takes one."""
        return self.names if self.takes_mapping else ()

    def __call__(self, values: Mapping[str, Any]) -> Any:
        if self.takes_mapping:
            return self.code(values)
        return self.code(**{name: values[name] for name in self.names})


def function_of(
    code: Callable[..., Any], known: Collection[str], place: str, rest: Collection[str] | None = None
) -> Function:
    """A function takes values by its parameters' names. With **keywords it also gets `rest`, or all that is known."""
    if isinstance(code, Function):
        return code
    names: list[str] = []
    for name, parameter in inspect.signature(code).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            names += [other for other in (known if rest is None else rest) if other not in names]
        elif name in known:
            names.append(name)
        elif parameter.default is parameter.empty and parameter.kind is not parameter.VAR_POSITIONAL:
            raise unknown(f"{place} (a function takes its arguments by name)", "name", name, known)
    return Function(code, names)


def code_digest(code: Callable[..., Any]) -> str:
    """Changes when the function's code does, or a function or a value that it refers to. Libraries go by name."""
    return hashlib.sha256(repr(list(_parts_of(code, set()))).encode()).hexdigest()[:16]


def _names_in(code: types.CodeType) -> set[str]:
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, types.CodeType))
    return set(code.co_names).union(*inner)


def _is_library(value: Any) -> bool:
    """Whether a module, a class or a function belongs to Python or to an installed package other than this one."""
    module = inspect.getmodule(value)
    if module is None or module.__name__.partition(".")[0] in ("__main__", __package__):
        return False
    return (getattr(module, "__file__", None) or _LIBRARY_FOLDERS[0]).startswith(_LIBRARY_FOLDERS)


def _state_of(value: Any) -> Any:
    """What a library's object holds, such as a DataFrame's numbers, as far as that can be read."""
    if isinstance(value, types.SimpleNamespace):
        return vars(value)
    try:
        if is_on_device(value):
            return array_of(value, "", Element()).read()
        return hashlib.sha256(pickle.dumps(value)).hexdigest()
    except Exception:
        return None


def _parts_of(value: Any, seen: set[int], attributes: Collection[str] = ()) -> Iterator[Any]:
    if value is None or isinstance(value, (bool, int, float, complex, str, bytes, range, slice, np.generic, np.dtype)):
        yield repr(value)
        return
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield str(value.dtype), value.shape, _native.digest(np.ascontiguousarray(value).reshape(-1).view(np.uint8))
        return
    yield type(value).__name__
    if id(value) in seen:
        return
    inner: list[Any] = []
    if isinstance(value, types.CodeType):
        inner = [value.co_code, value.co_consts, value.co_names, value.co_varnames]
    elif isinstance(value, (list, tuple)):
        inner = list(value)
    elif isinstance(value, (set, frozenset)):
        inner = sorted(value, key=repr)
    elif isinstance(value, dict):
        inner = list(value.items())
    elif isinstance(value, functools.partial):
        inner = [value.func, value.args, value.keywords]
    elif isinstance(value, types.MethodType):
        inner = [value.__func__, value.__self__]
    elif hasattr(value, "__wrapped__") and not isinstance(value, (type, types.ModuleType, types.FunctionType)):
        inner = [value.__wrapped__]
    elif _is_library(value if isinstance(value, (type, types.ModuleType, types.FunctionType)) else type(value)):
        inner = [getattr(value, "__name__", None), _state_of(value)]
    elif isinstance(value, types.FunctionType):
        attributes = sorted(_names_in(value.__code__))
        inner = [value.__code__, value.__defaults__, value.__kwdefaults__]
        inner += [cell.cell_contents for cell in value.__closure__ or () if cell != types.CellType()]
        inner += [value.__globals__[name] for name in attributes if name in value.__globals__]
    elif isinstance(value, types.ModuleType):
        inner = [vars(value)[name] for name in attributes if name in vars(value)]
    elif isinstance(value, type):
        inner = [member for name, member in vars(value).items() if not name.startswith("__") or callable(member)]
    else:
        inner = [type(value), getattr(value, "__dict__", None)]
    for part in inner:
        yield from _parts_of(part, seen | {id(value)}, attributes)
