"""Tunes 84 configurations of a sum, whose local memory and number of partial sums depend on the configuration."""

from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array

import cltune

SOURCE = """
kernel void partial_sums(global const float* x, global float* partial, local float* shared, ulong n) {
  size_t id = get_global_id(0), items = get_global_size(0), lane = get_local_id(0);
  float sum = 0;
#if BLOCKED
  size_t each = (n + items - 1) / items;
  for (size_t i = id * each; i < min((ulong)(id + 1) * each, n); ++i) sum += x[i];
#else
  for (size_t i = id; i < n; i += items) sum += x[i];
#endif
  shared[lane] = sum;
  for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < step) shared[lane] += shared[lane + step];
  }
  if (lane == 0) partial[get_group_id(0)] = shared[0];
}
"""

ARGS = {"partial": cltune.out(size="workgroups"), "shared": cltune.local("4 * ls")}
SPACE: dict[str, Any] = dict(
    name="python_sum",
    parameters={"workgroups": [8, 16, 32, 64, 128, 256, 512], "ls": [8, 16, 32, 64, 128, 256], "BLOCKED": [0, 1]},
    groups="workgroups",
    local_size="ls",
    expected={"partial": cltune.check(lambda x: x.sum(dtype=np.float64), reduce="sum", rtol=1e-4)},
)

n = 1_000_000
x = np.random.default_rng(5).random(n, np.float32)
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
print(cltune.tune(SOURCE, args={"x": x, **ARGS, "n": n}, device=queue, **SPACE))

partial_sums = cltune.Kernel(SOURCE, args=ARGS, **SPACE)
dx = pyopencl.array.to_device(queue, x)
partial = pyopencl.array.zeros(queue, 512, np.float32)  # Enough for any configuration.
partial_sums(queue, dx, partial, n)
assert partial_sums.result is None, "the winner was stored, so the call tuned nothing"
assert np.isclose(partial.get().sum(dtype=np.float64), x.sum(dtype=np.float64), rtol=1e-4)
print("PyOpenCL launched", partial_sums.parameters(queue, dx, partial, n))
