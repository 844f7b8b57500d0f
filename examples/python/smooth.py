"""Tunes a three-point filter against a NumPy function, with a function as a constraint."""

from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array
from numpy.typing import NDArray

import cltune

SOURCE = """
kernel void smooth(global const float* x, global float* y, int n) {
  int first = get_global_id(0) * RUN;
  for (int i = first; i < min(first + RUN, n); ++i)
    y[i] = 0.25f * x[max(i - 1, 0)] + 0.5f * x[i] + 0.25f * x[min(i + 1, n - 1)];
}
"""


def smoothed(x: NDArray[np.float32]) -> NDArray[Any]:
    return np.convolve(np.pad(x, 1, mode="edge"), [0.25, 0.5, 0.25], mode="valid")


SPACE: dict[str, Any] = dict(
    name="python_smooth",
    parameters={"ls": [32, 64, 128, 256], "RUN": [1, 2, 4, 8]},
    constraints=lambda ls, RUN: ls * RUN <= 512,
    global_size=lambda n, RUN: (n + RUN - 1) // RUN,
    local_size="ls",
    expected={"y": smoothed},
)

n = 1_000_003
x = np.random.default_rng(3).random(n, np.float32)
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
print(cltune.tune(SOURCE, args={"x": x, "y": cltune.out(x), "n": n}, device=queue, **SPACE))

smooth = cltune.Kernel(SOURCE, args={"y": cltune.out()}, **SPACE)
dx = pyopencl.array.to_device(queue, x)
dy = pyopencl.array.empty_like(dx)
smooth(queue, dx, dy, n)
assert smooth.result is None, "the winner was stored, so the call tuned nothing"
assert np.allclose(dy.get(), smoothed(x))
print("PyOpenCL launched", smooth.parameters(queue, dx, dy, n))
