#!/usr/bin/env python3
"""Ordinary programs to capture. Each prints the median time of a step after a warm-up, and a checksum of its results.

    cltune capture -o captured --kernel 'X*' -- python3 bench/library_programs.py sgemm 1024

Needs PyOpenCL and Mako, and CLBlast's library for sgemm and sgemv. $PYOPENCL_CTX chooses the device.
For those two, use the distribution's PyOpenCL: the wheel has an OpenCL loader of its own, which CLBlast does not use.
"""

import argparse
import ctypes
import hashlib
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np
import pyopencl as cl
from pyopencl import array

Step = Callable[[], list[array.Array]]
ROW_MAJOR, COLUMN_MAJOR, NOT_TRANSPOSED = 101, 102, 111
ONE, ZERO = ctypes.c_float(1), ctypes.c_float(0)


def small_numbers(queue: cl.CommandQueue, count: int) -> array.Array:
    """Their sums are exact in any order, so that every right configuration gives the same checksum."""
    return array.to_device(queue, np.random.default_rng(count).integers(-3, 4, count).astype(np.float32))


def sizes(*values: int) -> list[ctypes.c_size_t]:
    return [ctypes.c_size_t(value) for value in values]


def operand(values: array.Array, stride: int) -> list[object]:
    return [ctypes.c_void_p(values.data.int_ptr), *sizes(0, stride)]


def clblast(routine: str, result: array.Array, *arguments: object) -> Step:
    function = getattr(ctypes.CDLL("libclblast.so.1"), routine)
    queue = ctypes.c_void_p(result.queue.int_ptr)

    def step() -> list[array.Array]:
        if status := function(*arguments, ctypes.byref(queue), None):
            sys.exit(f"{routine} failed with status {status}")
        return [result]

    return step


def sgemm(queue: cl.CommandQueue, n: int, kept: list[array.Array]) -> Step:
    a, b, c = kept[:] = [small_numbers(queue, n * n + k) for k in range(3)]
    shape = [COLUMN_MAJOR, NOT_TRANSPOSED, NOT_TRANSPOSED, *sizes(n, n, n)]
    return clblast("CLBlastSgemm", c, *shape, ONE, *operand(a, n), *operand(b, n), ZERO, *operand(c, n))


def sgemv(queue: cl.CommandQueue, n: int, kept: list[array.Array], layout: int) -> Step:
    a, x, y = kept[:] = [small_numbers(queue, count) for count in (n * n, n, n)]
    shape = [layout, NOT_TRANSPOSED, *sizes(n, n)]
    return clblast("CLBlastSgemv", y, *shape, ONE, *operand(a, n), *operand(x, 1), ZERO, *operand(y, 1))


def arrays(queue: cl.CommandQueue, n: int) -> Step:
    x, y = small_numbers(queue, n), small_numbers(queue, n + 1)[:n]

    def step() -> list[array.Array]:
        z = 2 * x + x * y
        return [array.max(z), array.cumsum(z)]

    return step


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", choices=["sgemm", "sgemv-by-columns", "sgemv-by-rows", "arrays"])
    parser.add_argument("size", type=int)
    arguments = parser.parse_args()
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    kept: list[array.Array] = []  # CLBlast gets only their handles.
    if arguments.program == "arrays":
        step = arrays(queue, arguments.size)
    elif arguments.program == "sgemm":
        step = sgemm(queue, arguments.size, kept)
    else:
        step = sgemv(queue, arguments.size, kept, ROW_MAJOR if arguments.program.endswith("rows") else COLUMN_MAJOR)
    seconds = []
    for _ in range(12):
        start = time.perf_counter()
        results = step()
        queue.finish()
        seconds.append(time.perf_counter() - start)
    checksum = hashlib.sha256(b"".join((result.get() + 0).tobytes() for result in results)).hexdigest()[:16]
    print(f"{queue.device.name}: {1000 * statistics.median(seconds[3:]):.3f} ms, checksum {checksum}")


if __name__ == "__main__":
    main()
