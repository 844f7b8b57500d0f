"""Tunes a copy of bytes, which must be exact. Nothing is tuned beforehand: the Kernel's first call does it."""

import numpy as np
import pyopencl as cl
import pyopencl.array

import cltune

SOURCE = """
#define JOIN(a, b) a##b
#define WIDE(name, width) JOIN(name, width)

kernel void copy(global const uchar* from, global uchar* to, ulong n) {
  size_t i = get_global_id(0);
  if ((i + 1) * WIDTH <= n) {
    WIDE(vstore, WIDTH)(WIDE(vload, WIDTH)(i, from), i, to);
  } else {
    for (size_t k = i * WIDTH; k < n; ++k) to[k] = from[k];
  }
}
"""

copy = cltune.Kernel(
    SOURCE,
    name="python_copy",
    args={"to": cltune.out()},
    parameters={"ls": [None, 64, 256], "WIDTH": [2, 4, 8, 16]},
    global_size="ceil_div(n, WIDTH)",
    local_size="ls",
    expected={"to": lambda from_: from_},  # `from` is a keyword in Python, so its name here is `from_`.
)

n = 4_000_037
data = np.random.default_rng(4).integers(0, 256, n, np.uint8)
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
original = pyopencl.array.to_device(queue, data)
duplicate = pyopencl.array.empty_like(original)
copy(queue, original, duplicate, n)
print(copy.result or "The winner was stored already.")
assert np.array_equal(duplicate.get(), data)
print("PyOpenCL launched", copy.parameters(queue, original, duplicate, n))
