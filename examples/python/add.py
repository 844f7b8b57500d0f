"""Tunes a vector addition from NumPy arrays. If PyOpenCL is installed, it then launches the winner."""

import importlib.util

import numpy as np

import cltune

SOURCE = """
kernel void add(global const float* a, global const float* b, global float* c, uint n) {
  size_t i = get_global_id(0);
  if (i < n) c[i] = a[i] + b[i];
}
"""

n = 1_000_000
a, b = np.random.default_rng(1).random((2, n), np.float32)

result = cltune.tune(
    SOURCE,
    "add",
    name="python_add",
    args={"a": a, "b": b, "c": cltune.out(a), "n": n},
    parameters={"ls": [None, 32, 64, 128, 256]},  # None lets the driver choose.
    global_size="n",
    local_size="ls",
    default={"ls": None},
    expected={"c": a + b},
)
print(result)

if importlib.util.find_spec("pyopencl"):
    import pyopencl as cl
    import pyopencl.array

    # A stored winner has all that PyOpenCL needs for a launch by hand. The other examples use cltune.Kernel.
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    winner = cltune.best("python_add", n=n, device=queue)
    step = winner.launch[0]
    da, db = pyopencl.array.to_device(queue, a), pyopencl.array.to_device(queue, b)
    dc = pyopencl.array.empty_like(da)
    program = cl.Program(queue.context, winner.source).build(winner.options)
    program.add(queue, step["global"], step["local"] or None, da.data, db.data, dc.data, np.uint32(n))
    assert np.array_equal(dc.get(), a + b)
    print("PyOpenCL launched", winner.parameters)
