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

from ._cuda import dtype_of, is_on_cuda, is_tensor, on_host, require_plain
from ._elements import BFLOAT16, Element
from ._errors import InputError


@dataclass(frozen=True)
class Array:
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    read: Callable[[], NDArray[Any]]
    is_fortran: bool = False  #: The kernel sees the first axis run fastest, as after a copy of the array's memory.
    is_image: bool = False
    normalized: bool = False
    is_on_device: bool = False

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def is_on_device(value: Any) -> bool:
    cl, arrays = sys.modules.get("pyopencl"), sys.modules.get("pyopencl.array")
    is_of_opencl = (cl and isinstance(value, cl.MemoryObjectHolder)) or (arrays and isinstance(value, arrays.Array))
    return bool(is_of_opencl) or is_on_cuda(value)


def is_array(value: Any) -> bool:
    return is_on_device(value) or (hasattr(value, "__array__") and np.ndim(value) > 0)


def is_null(value: Any) -> bool:
    """Whether a pointer gets no memory. OpenCL has no buffer for an empty array."""
    return value is None or (
        is_array(value) and (value.numel() if is_tensor(value) else getattr(value, "size", None)) == 0
    )


def as_numpy(value: Any) -> NDArray[Any]:
    return on_host(value) if is_tensor(value) or is_on_cuda(value) else np.asarray(value)


def array_of(value: Any, place: str, element: Element | None = None, queue: Any = None) -> Array:
    """`element` gives the type of a PyOpenCL buffer, which has none of its own."""
    if is_on_cuda(value):
        require_plain(value, place)
        shape = tuple(value.shape) or (1,)
        return Array(
            dtype_of(value, place), shape, functools.cache(lambda: on_host(value).reshape(shape)), is_on_device=True
        )
    if not is_on_device(value):
        is_bfloat16 = str(getattr(value, "dtype", "")).endswith("bfloat16")
        host = (on_host(value) if is_tensor(value) else np.asarray(value, np.float32 if is_bfloat16 else None)).view()
        host.flags.writeable = False
        return Array(BFLOAT16 if is_bfloat16 else host.dtype, host.shape, lambda: host, host.flags.fnc)
    import pyopencl as cl

    is_memory, normalized = isinstance(value, cl.MemoryObjectHolder), False
    region: dict[str, Any] = {}
    if not is_memory:
        if not value.flags.forc or not value.dtype.isnative:
            raise InputError(f"{place}: a PyOpenCL array must be contiguous, and in the machine's byte order")
        if value.size and not isinstance(value.base_data, cl.MemoryObjectHolder):
            raise InputError(f"{place}: the array is in shared virtual memory; give one in a buffer")
        dtype, shape, region = value.dtype, value.shape, {"src_offset": value.offset}
    elif isinstance(value, cl.Image):
        form = value.format
        if cl.channel_order.to_string(form.channel_order) not in ("R", "RG", "RGBA") or value.array_size:
            raise InputError(f"{place}: give a single image whose channels are R, RG or RGBA")
        extents = tuple(extent for extent in (value.width, value.height, value.depth) if extent > 0)
        dtype, normalized = _channel_type(cl.channel_type.to_string(form.channel_data_type), place)
        shape, region = (*reversed(extents), form.channel_count), {"origin": (0,) * len(extents), "region": extents}
    elif element is None:
        raise InputError(f"{place}: a PyOpenCL buffer has no type here; write cltune.buffer(..., type=...)")
    else:
        dtype, shape = element.dtype.base, (value.size // element.dtype.itemsize * element.slots,)
    is_fortran, is_image = not is_memory and not value.flags.c_contiguous, "origin" in region

    @functools.cache
    def read() -> NDArray[Any]:
        host = np.empty(shape, dtype, "F" if is_fortran else "C")
        memory, events = (value, None) if is_memory else (value.base_data, value.events)
        try:
            on = queue or getattr(value, "queue", None) or cl.CommandQueue(value.context)
            cl.enqueue_copy(on, host.ravel("K").view(np.uint8), memory, wait_for=events, **region)
        except cl.Error as error:
            raise InputError(f"{place}: cltune needs a copy of it, but reading it failed: {error}") from error
        return host[..., 0] if is_image and shape[-1] == 1 else host

    return Array(dtype, shape, read, is_fortran, is_image, normalized, is_on_device=True)


def _channel_type(name: str, place: str) -> tuple[np.dtype[Any], bool]:
    if name in ("FLOAT", "HALF_FLOAT"):
        return np.dtype("f4" if name == "FLOAT" else "f2"), False
    kind, _, bits = name.partition("_INT")
    if bits not in ("8", "16", "32"):
        raise InputError(f"{place}: images of the channel type {name} are not supported")
    return np.dtype(f"{'u' if kind.startswith('U') else 'i'}{int(bits) // 8}"), kind.endswith("NORM")
