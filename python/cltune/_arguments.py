"""Says what an array alone cannot: how a kernel uses an argument, and how an output is checked."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

#: A number, an expression in a string, or a function of sizes and parameters, which it takes by name.
Formula: TypeAlias = "int | float | str | Callable[..., Any]"


@dataclass(frozen=True, eq=False)
class Buffer:
    contents: Any = None
    access: str | None = None
    type: Any = None
    size: Formula | None = None
    memory: str | None = None
    is_image: bool = False
    extents: Sequence[Formula] | None = None
    normalized: bool = False
    is_symbol: bool = False
    sampler: dict[str, Any] | None = None


@dataclass(frozen=True, eq=False)
class Check:
    expected: Any = None
    verify: Any = None
    keys: dict[str, Any] = field(default_factory=dict)


def buffer(contents: Any = None, *, type: Any = None, size: Formula | None = None, memory: str | None = None) -> Buffer:
    """A buffer.

    `contents` is an array, a function that returns one, or a fill such as "uniform(0, 1)". `type` is an OpenCL C type
    or a dtype, and `size` a number of elements. Both come from the array if they are left out.
    """
    return Buffer(contents, type=type, size=size, memory=memory)


def image(
    contents: Any = None,
    *,
    type: Any = None,
    extents: Sequence[Formula] | None = None,
    normalized: bool = False,
    sampler: dict[str, Any] | None = None,
) -> Buffer:
    """An image, from an array whose last axis is x, or with 3 or more axes holds 2 or 4 channels.

    `extents` starts with the width. With `normalized`, a kernel reads 8-bit and 16-bit integers as floats.
    `sampler` is for CUDA, where it is a part of the texture object.
    """
    return Buffer(contents, type=type, is_image=True, extents=extents, normalized=normalized, sampler=sampler)


def symbol(contents: Any = None, *, type: Any = None, size: Formula | None = None) -> Buffer:
    """The contents of a CUDA kernel's __constant__ or __device__ array, under that array's name."""
    return Buffer(contents, type=type, size=size, is_symbol=True)


def _with_access(access: str, contents: Any, type: Any, size: Formula | None) -> Buffer:
    inner = contents if isinstance(contents, Buffer) else Buffer(contents)
    return replace(
        inner, access=access, type=inner.type if type is None else type, size=inner.size if size is None else size
    )


def out(contents: Any = None, *, type: Any = None, size: Formula | None = None) -> Buffer:
    """An output that the kernel must write whole. An array or an image gives only its type and its size."""
    return _with_access("out", contents, type, size)


def inout(contents: Any = None, *, type: Any = None, size: Formula | None = None) -> Buffer:
    """A buffer or an image that the kernel reads and writes. Every launch starts from these contents."""
    return _with_access("inout", contents, type, size)


def scratch(contents: Any = None, *, type: Any = None, size: Formula | None = None) -> Buffer:
    """A buffer that the kernel may write, and that is never checked."""
    return _with_access("scratch", contents, type, size)


def local(bytes: Formula) -> dict[str, Any]:
    """That many bytes of local memory. For CUDA this is the dynamic shared memory, and may have any name."""
    return {"local": bytes}


def sampler(address: str = "clamp_to_edge", filter: str = "nearest", normalized: bool = False) -> dict[str, Any]:
    """A sampler."""
    return {"sampler": {"address": address, "filter": filter, "normalized": normalized}}


def check(
    expected: Any = None,
    *,
    rtol: Formula | Mapping[str, Formula] | None = None,
    atol: Formula | Mapping[str, Formula] | None = None,
    total_atol: Formula | None = None,
    reduce: Literal["sum", "min", "max"] | None = None,
    unordered: bool | None = None,
    first: str | int | None = None,
    complex: bool | Sequence[str] | None = None,
    verify: Callable[..., Any] | Sequence[str] | None = None,
    kernel: str | Sequence[dict[str, Any]] | None = None,
    command: Sequence[str] | None = None,
) -> Check:
    """One output's check, for `expected`. Give one of `expected`, `verify`, `kernel` and `command`.

    `verify` takes buffers by name, as the launch left them, and returns whether they are right.
    The other keywords are those of a check in a space's file.
    """
    keys = dict(rtol=rtol, atol=atol, total_atol=total_atol, reduce=reduce, unordered=unordered, first=first)
    given = {**keys, "complex": complex, "kernel": kernel, "command": command}
    return Check(expected, verify, {key: value for key, value in given.items() if value is not None})
