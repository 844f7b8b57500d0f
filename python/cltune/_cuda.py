"""PyTorch's and CuPy's arrays on a CUDA device. Neither library is imported here before its caller has done so."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._elements import BFLOAT16
from ._errors import InputError


def is_tensor(value: Any) -> bool:
    """Whether it is one of PyTorch's, on any device."""
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def _is_cupy_array(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("cupy"), "ndarray", ()))


def is_on_cuda(value: Any) -> bool:
    return bool(value.is_cuda) if is_tensor(value) else _is_cupy_array(value)


def library_of(value: Any) -> tuple[int, type, Callable[[int], int]] | None:
    """For the native launcher: the library's number, its type of arrays, and what gives a device's current stream."""
    if is_tensor(value):
        torch = sys.modules["torch"]
        # The public way makes a Stream object, which takes as long as a launch.
        quick = getattr(torch._C, "_cuda_getCurrentRawStream", None)
        return 0, torch.Tensor, quick or (lambda ordinal: int(torch.cuda.current_stream(ordinal).cuda_stream))
    if _is_cupy_array(value):
        cupy = sys.modules["cupy"]
        current = cupy.cuda.get_current_stream
        return 1, cupy.ndarray, lambda ordinal: int(current(ordinal).ptr)
    return None


def ordinal_of(array: Any) -> int:
    return int(array.get_device() if is_tensor(array) else array.device.id)


def dtype_of(array: Any, place: str) -> np.dtype[Any]:
    name = str(array.dtype).removeprefix("torch.")
    try:
        return BFLOAT16 if name == "bfloat16" else np.dtype(name if is_tensor(array) else array.dtype)
    except TypeError:
        raise InputError(f"{place}: cltune has no type for {array.dtype}; view it as an integer of that size") from None


def require_plain(array: Any, place: str) -> None:
    """A kernel sees an array's memory, and knows nothing of strides."""
    is_lazy = is_tensor(array) and (array.is_conj() or array.is_neg())
    if is_lazy or not (array.is_contiguous() if is_tensor(array) else array.flags.c_contiguous):
        remedy = ".resolve_conj().resolve_neg().contiguous()" if is_tensor(array) else "cupy.ascontiguousarray"
        raise InputError(f"{place}: its memory does not hold its elements in C order; use {remedy}")


def on_host(array: Any) -> NDArray[Any]:
    """A copy, once the current stream has written the array. A bfloat16 becomes a float32."""
    is_bfloat16 = str(array.dtype).endswith("bfloat16")
    if is_tensor(array):
        return np.asarray((array.float() if is_bfloat16 else array).detach().cpu().resolve_conj().resolve_neg().numpy())
    return np.asarray(array.get(), np.float32 if is_bfloat16 else None)


def overwrite(array: Any, contents: NDArray[Any]) -> None:
    if is_tensor(array):
        array.detach().copy_(sys.modules["torch"].from_numpy(contents))
    else:
        array.set(contents.astype(array.dtype, copy=False))


def stream_handle(stream: Any) -> int | None:
    """None stands for the current stream of the call's arrays."""
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if handle is not None and type(handle) is not int:
        raise InputError(f"stream: give a stream of PyTorch or CuPy, or a stream's handle, not {type(stream).__name__}")
    return handle


@dataclass(frozen=True)
class CudaDevice:
    """The device of a call's arrays, as their library drives it."""

    ordinal: int
    library: Any

    @staticmethod
    def of(arrays: Iterable[Any], name: str) -> CudaDevice:
        found = {ordinal_of(one): sys.modules["torch" if is_tensor(one) else "cupy"] for one in arrays}
        if len(found) != 1:
            raise InputError(f"{name}: a call needs arrays on one CUDA device, but this one has them on {len(found)}")
        return CudaDevice(*found.popitem())

    @property
    def name(self) -> str:
        return f"cuda:{self.ordinal}"

    def finish(self) -> None:
        cuda = self.library.cuda
        cuda.synchronize(self.ordinal) if self.library.__name__ == "torch" else cuda.Device(self.ordinal).synchronize()

    def holding(self, data: NDArray[np.uint8]) -> Any:
        """An array with those bytes."""
        if self.library.__name__ == "torch":
            return self.library.from_numpy(data).to(self.name)
        with self.library.cuda.Device(self.ordinal):
            return self.library.asarray(data)
