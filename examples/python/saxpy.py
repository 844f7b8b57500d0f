"""Tunes a saxpy that works in place, and launches the winner on PyOpenCL arrays."""

from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array

import cltune

SOURCE = """
kernel void saxpy(float a, global const float* x, global float* y, uint n) {
  for (uint k = 0; k < WORK; ++k) {
    size_t i = get_global_id(0) + k * get_global_size(0);
    if (i < n) y[i] += a * x[i];
  }
}
"""

SPACE: dict[str, Any] = dict(
    name="python_saxpy",
    parameters={"ls": [None, 32, 64, 256], "WORK": [1, 2, 4]},
    global_size="ceil_div(n, WORK)",
    local_size="ls",
    expected=lambda a, x, y: y + a * x,
)

n = 1_000_000
x, y = np.random.default_rng(2).random((2, n), np.float32)
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
print(cltune.tune(SOURCE, args={"a": 2.5, "x": x, "y": cltune.inout(y), "n": n}, device=queue, **SPACE))

saxpy = cltune.Kernel(SOURCE, **SPACE)
dx, dy = pyopencl.array.to_device(queue, x), pyopencl.array.to_device(queue, y)
saxpy(queue, 0.5, dx, dy, n)
assert saxpy.result is None, "the winner was stored, so the call tuned nothing"
assert np.allclose(dy.get(), y + 0.5 * x)
print("PyOpenCL launched", saxpy.parameters(queue, 0.5, dx, dy, n))
