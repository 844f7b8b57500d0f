"""Launches the output of `cltune best --json` through PyOpenCL, and compares the result with NumPy's.

It shares no code with cltune's own checks. It reads a list of such outputs, and exits with 0 if all are right.
"""

import json
import sys

import numpy as np
import pyopencl as cl

TYPES = {"float": np.float32, "uint": np.uint32, "ulong": np.uint64}


def smoothed(x):
    return np.convolve(np.pad(x, 1, mode="edge"), [0.25, 0.5, 0.25], "valid")


def product(before, n):
    return (before["a"].reshape(n, n) @ before["b"].reshape(n, n)).ravel()


# For each space: the actual and the expected output, from the buffers before and after the launch.
OUTPUTS = {
    "sum": lambda before, after, n: (after["partial"].sum(), before["x"].sum()),
    "reduce": lambda before, after, n: (after["total"], before["x"].sum()),
    "smooth": lambda before, after, n: (after["y"], smoothed(before["x"])),
    "gemm": lambda before, after, n: (after["c"], product(before, n)),
    "histogram": lambda before, after, n: (after["bins"] - before["bins"], np.bincount(before["x"] % 16, minlength=16)),
}


def is_right(queue, best):
    random = np.random.default_rng(0)
    program = cl.Program(queue.context, best["source"]).build(best["options"], cache_dir=False)
    before, buffers = {}, {}

    def argument(given):
        if "local" in given:
            return cl.LocalMemory(given["local"])
        if "buffer" not in given:
            ((name, value),) = given.items()
            return TYPES[name](value)
        name = given["buffer"]
        if name not in buffers:
            before[name] = random.uniform(1, 100, given["size"]).astype(TYPES[given["type"]])
            flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
            buffers[name] = cl.Buffer(queue.context, flags, hostbuf=before[name])
        return buffers[name]

    for step in best["launch"]:
        cl.Kernel(program, step["kernel"])(queue, step["global"], step["local"], *map(argument, step["args"]))
    after = {name: np.empty_like(array) for name, array in before.items()}
    for name, array in after.items():
        cl.enqueue_copy(queue, array, buffers[name])
    return np.allclose(*OUTPUTS[best["space"]](before, after, best["asked"]["problem"]["n"]), rtol=1e-4)


if __name__ == "__main__":
    first_device = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
    sys.exit(0 if all(is_right(first_device, best) for best in json.load(sys.stdin)) else 1)
