"""NumPy's dtypes as OpenCL C's types."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError, unknown

_CODES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "long": "i8"}
_CODES |= {"ulong": "u8", "half": "f2", "float": "f4", "double": "f8"}
SCALARS = {name: np.dtype(code) for name, code in _CODES.items()}
#: NumPy has no bfloat16. This stands for it, and functions get such numbers as float32.
BFLOAT16 = np.dtype([("bfloat16", "u2")])
_NAMES = {dtype: name for name, dtype in SCALARS.items()} | {np.dtype(bool): "uchar", BFLOAT16: "bfloat16"}
SCALARS["bfloat16"] = np.dtype("u2")


@dataclass(frozen=True)
class Element:
    """A scalar, a vector or a struct."""

    scalar: str = "uchar"
    width: int = 1
    #: A struct's members. Each has a name, a type, and a count if it is an array. They are in the order of memory.
    fields: tuple[tuple[str, Element, int | None], ...] = ()
    layout: np.dtype[Any] | None = None  #: A struct's dtype, whose offsets and size are the kernel's.
    is_complex: bool = field(default=False, compare=False)  #: To a kernel, it is a vector of two floats.

    def complex_fields(self) -> list[str]:
        """The names of a struct's complex members, such as "inner.z"."""
        own = [name for name, inner, _ in self.fields if inner.is_complex]
        return own + [f"{name}.{nested}" for name, inner, _ in self.fields for nested in inner.complex_fields()]

    @property
    def is_floating(self) -> bool:
        return self.scalar == "bfloat16" or SCALARS[self.scalar].kind == "f"

    def numbers_in(self, stored: NDArray[Any]) -> NDArray[Any]:
        """The inverse of convert(), for an array of scalars."""
        return (stored.astype(np.uint32) << 16).view(np.float32) if self.scalar == "bfloat16" else stored

    @property
    def slots(self) -> int:
        return 4 if self.width == 3 else self.width

    @property
    def name(self) -> str:
        return "struct" if self.fields else f"{self.scalar}{self.width if self.width > 1 else ''}"

    @property
    def dtype(self) -> np.dtype[Any]:
        if self.layout is not None:
            return self.layout
        return np.dtype((SCALARS[self.scalar], (self.slots,))) if self.width > 1 else SCALARS[self.scalar]

    def as_type(self) -> Any:
        """A buffer's "type" in a space."""
        if not self.fields:
            return self.name
        members = {}
        for name, inner, count in self.fields:
            if count is None:
                members[name] = inner.as_type()
            else:
                members[name] = {**inner.as_type(), "count": count} if inner.fields else f"{inner.name}[{count}]"
        offsets = [_offset_of(self.dtype, name) for name in members]
        return {"struct": members, "offsets": offsets, "bytes": self.dtype.itemsize}

    def convert(self, array: NDArray[Any], place: str) -> NDArray[Any]:
        """A flat array of these elements in C order. It shares the array's memory if nothing has to change."""
        if self.fields:
            array = np.ascontiguousarray(array).reshape(-1)
            if array.dtype == self.dtype:
                return array
            structs = np.zeros(array.size, self.dtype)
            try:
                structs[:] = array if array.dtype.names else ()
            except (TypeError, ValueError):
                raise InputError(f"{place}: give a structured array of {self.dtype}, not {array.dtype}") from None
            return structs
        array = _scalars_in(array, place)
        if self.width == 3 and array.shape[-1:] == (3,):
            array = np.pad(array.reshape(-1, 3), ((0, 0), (0, 1)))
        if array.size % self.slots != 0:
            raise InputError(f"{place}: {array.size} numbers do not make whole elements of type {self.name}")
        if self.scalar == "bfloat16":
            array = _bfloat16_bits(array)
        with np.errstate(invalid="ignore", over="ignore"):
            converted = np.ascontiguousarray(array, SCALARS[self.scalar])
        if converted.dtype != array.dtype and converted.dtype.kind != "f" and np.any(converted != array):
            raise InputError(f"{place}: the type {self.name} cannot hold {array[converted != array].flat[0]}")
        return converted.reshape(-1, self.slots) if self.width > 1 else converted.reshape(-1)


def _bfloat16_bits(array: NDArray[Any]) -> NDArray[Any]:
    """Rounds to the nearest, and ties to even."""
    floats = np.ascontiguousarray(array, np.float32)
    bits = floats.view(np.uint32)
    return np.where(np.isnan(floats), 0x7FC0, (bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16)


def _offset_of(dtype: Any, field: str) -> int:
    return int(dtype.fields[field][1])


def _vector_width(dtype: np.dtype[Any]) -> int | None:
    """PyOpenCL's vector types are structured, with the fields s0, s1 and so on."""
    names = [name for name in dtype.names or () if not name.startswith("padding")]
    is_vector = len(names) in (2, 3, 4, 8, 16) and names == [f"s{k}" for k in range(len(names))]
    if not is_vector or len({dtype[name] for name in names}) != 1:
        return None
    step, offsets = dtype[0].itemsize, [_offset_of(dtype, name) for name in names]
    is_dense = offsets == list(range(0, step * len(names), step)) and dtype[0] in _NAMES
    return len(names) if is_dense and dtype.itemsize == step * (4 if len(names) == 3 else len(names)) else None


def _scalars_in(array: NDArray[Any], place: str) -> NDArray[Any]:
    element = element_of(array.dtype, place)
    if element.fields:
        raise InputError(f"{place}: give numbers, not a structured array")
    if element.width == 1:
        return array
    flat = np.ascontiguousarray(array).reshape(-1)
    return flat.view(flat.real.dtype if flat.dtype.kind == "c" else flat.dtype[0]).reshape(flat.size, -1)


def element_of(kind: Any, place: str) -> Element:
    """The element that an OpenCL C type's name, or anything that np.dtype takes, stands for."""
    if isinstance(kind, Element):
        return kind
    if isinstance(kind, str):
        parts = re.fullmatch(r"(bfloat16|[a-z]+)(2|3|4|8|16)?", kind)
        if parts is None or parts[1] not in SCALARS:
            raise unknown(place, "OpenCL C type", kind, SCALARS)
        return Element(parts[1], int(parts[2] or 1))
    dtype = BFLOAT16 if np.dtype(kind).name == "bfloat16" else np.dtype(kind).newbyteorder("=")
    if dtype in _NAMES:
        return Element(_NAMES[dtype])
    if dtype in (np.complex64, np.complex128):
        return Element("float" if dtype == np.complex64 else "double", 2, is_complex=True)
    if width := _vector_width(dtype):
        return Element(element_of(dtype[0], place).scalar, width)
    if not dtype.names:
        raise InputError(f"{place}: OpenCL has no type for the dtype {dtype}")
    fields = []
    for name in sorted(dtype.names, key=lambda name: _offset_of(dtype, name)):
        member = dtype[name]
        if member.base.kind in "SUV" and not member.base.names:  # Text, or padding with a name.
            member = np.dtype((np.uint8, (member.itemsize,)))
        fields.append((name, element_of(member.base, place), math.prod(member.shape) if member.shape else None))
    return Element(fields=tuple(fields), layout=dtype)
