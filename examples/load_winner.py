#!/usr/bin/env python3
"""Loads the winner of search_spaces/sum.json through `cltune best --json`, and launches it with PyOpenCL.

cltune run sum
load_winner.py [N [DATABASE]]
"""

import json
import subprocess
import sys
from typing import Any, TypedDict

import numpy as np
import numpy.typing as npt
import pyopencl as cl


class Winner(TypedDict):
    """What this example reads of `cltune best --json`."""

    parameters: dict[str, bool | int | float | str]
    match: str
    source: str
    options: str
    launch: list[dict[str, Any]]


def pick_device() -> cl.Device:
    """The first GPU on any platform, else the first CPU, as cltune itself chooses."""
    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    for kind in (cl.device_type.GPU, cl.device_type.CPU):
        for device in devices:
            if device.type & kind:
                return device
    sys.exit("error: there is no OpenCL device")


def best(space: str, device: cl.Device, n: int, database: str | None) -> Winner:
    """Asks cltune, which says on standard error why it has no answer."""
    command = ["cltune", "best", space, "--device", device.name.strip(), "--set", f"n={n}", "--no-imports", "--json"]
    if database:
        command += ["--db", database]
    answer = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if answer.returncode != 0:
        sys.exit(answer.returncode)
    winner: Winner = json.loads(answer.stdout)
    return winner


def sum_on_device(device: cl.Device, winner: Winner, values: npt.NDArray[np.float32]) -> float:
    """Builds and launches the winner, and adds up its partial sums."""
    context = cl.Context([device])
    queue = cl.CommandQueue(context)
    program = cl.Program(context, winner["source"]).build(winner["options"])

    step = winner["launch"][0]
    _, partial_argument, scratch_argument, _ = step["args"]
    partial = np.empty(partial_argument["size"], np.float32)
    x = cl.Buffer(context, cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    sums = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, partial.nbytes)
    scratch = cl.LocalMemory(scratch_argument["local"])
    cl.Kernel(program, step["kernel"])(queue, step["global"], step["local"], x, sums, scratch, np.uint64(values.size))
    cl.enqueue_copy(queue, partial, sums)
    return float(partial.sum(dtype=np.float64))


def main(size: str = "1e7", database: str | None = None) -> int:
    """Returns the exit code: 0 if the device's sum is right."""
    n = int(float(size))
    device = pick_device()
    winner = best("sum", device, n, database)
    print("match  ", winner["match"])
    print("winner ", *(f"{name}={value}" for name, value in sorted(winner["parameters"].items())))

    values = (np.arange(n) % 7).astype(np.float32)
    expected = float(values.sum(dtype=np.float64))
    total = sum_on_device(device, winner, values)
    print(f"sum     {total:g}, expected {expected:g}")
    return 0 if abs(total - expected) <= 1e-4 * expected else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:3]))
