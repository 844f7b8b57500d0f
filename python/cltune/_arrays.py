"""The caller's data, on the host or on a device. Nothing is read from a device until it is needed."""

from __future__ import annotations

import functools
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._elements import Element
from ._errors import InputError


@dataclass(frozen=True)
class Array:
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    read: Callable[[], NDArray[Any]]
    is_fortran: bool = False  #: The kernel sees the first axis run fastest, as after a copy of the array's memory.
    is_image: bool = False
    normalized: bool = False

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def is_on_device(value: Any) -> bool:
    cl, arrays = sys.modules.get("pyopencl"), sys.modules.get("pyopencl.array")
    return bool((cl and isinstance(value, cl.MemoryObjectHolder)) or (arrays and isinstance(value, arrays.Array)))


def is_array(value: Any) -> bool:
    return is_on_device(value) or (hasattr(value, "__array__") and np.ndim(value) > 0)


def array_of(value: Any, place: str, element: Element | None = None, queue: Any = None) -> Array:
    """`element` gives the type of a PyOpenCL buffer, which has none of its own."""
    if not is_on_device(value):
        host = np.asarray(value).view()
        host.flags.writeable = False
        return Array(host.dtype, host.shape, lambda: host, host.flags.fnc)
    import pyopencl as cl

    if not isinstance(value, cl.MemoryObjectHolder):
        if not value.flags.forc:
            raise InputError(f"{place}: a PyOpenCL array must be contiguous")
        is_fortran = value.flags.f_contiguous and not value.flags.c_contiguous
        get = functools.cache(lambda: value.get(queue or value.queue or cl.CommandQueue(value.context)))
        return Array(value.dtype, value.shape, get, is_fortran)
    region: dict[str, Any] = {}
    normalized = False
    if isinstance(value, cl.Image):
        extents = tuple(extent for extent in (value.width, value.height, value.depth) if extent > 0)
        dtype, normalized = _channel_type(cl.channel_type.to_string(value.format.channel_data_type), place)
        shape = (*reversed(extents), value.format.channel_count)
        region = {"origin": (0,) * len(extents), "region": extents}
    elif element is None:
        raise InputError(f"{place}: a PyOpenCL buffer has no type here; write cltune.buffer(..., type=...)")
    else:
        dtype = element.dtype.base
        shape = (value.size // element.dtype.itemsize * element.slots,)

    @functools.cache
    def read() -> NDArray[Any]:
        host = np.empty(shape, dtype)
        cl.enqueue_copy(queue or cl.CommandQueue(value.context), host, value, **region)
        return host[..., 0] if region and shape[-1] == 1 else host

    return Array(dtype, shape, read, is_image=bool(region), normalized=normalized)


def _channel_type(name: str, place: str) -> tuple[np.dtype[Any], bool]:
    if name in ("FLOAT", "HALF_FLOAT"):
        return np.dtype("f4" if name == "FLOAT" else "f2"), False
    kind, _, bits = name.partition("_INT")
    if bits not in ("8", "16", "32"):
        raise InputError(f"{place}: images of the channel type {name} are not supported")
    return np.dtype(f"{'u' if kind.startswith('U') else 'i'}{int(bits) // 8}"), kind.endswith("NORM")
