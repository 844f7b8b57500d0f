"""Compares cltune's times of CUDA kernels with two profilers', and a Kernel's call with CuPy's RawKernel.

    python3 bench/cuda_times.py

Needs PyTorch, CuPy and Nsight Compute.
"""

import csv
import functools
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import cupy
import numpy as np
import torch
from harness import FLUSH_BYTES, isolated

import cltune

SOURCE = """
extern "C" __global__ void work(const float* x, float* y, int n, int rounds) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float value = x[i];
  for (int k = 0; k < rounds; ++k) value = fmaf(value, 0.5f, 0.25f);
  y[i] = value;
}"""
LAUNCH: dict[str, Any] = {
    "parameters": {"threads": [256]},
    "global_size": "n",
    "local_size": "threads",
    "progress": False,
}


SIZES = ((1 << 16, 4000), (1 << 18, 4000), (1 << 22, 0), (1 << 24, 0), (1 << 22, 400), (1 << 20, 20000), (1 << 26, 200))
CACHES: tuple[Literal["cold", "warm"], ...] = ("cold", "warm")
CASES = list(itertools.product(CACHES, SIZES))
LAUNCHES = 15


def launch_often(n: int, rounds: int, cache: str) -> None:
    """Like cltune, it overwrites the output before each launch."""
    x, y, zeros = cupy.random.rand(n, dtype="f"), cupy.empty(n, "f"), cupy.zeros(FLUSH_BYTES // 4, "f")
    kernel = cupy.RawKernel(SOURCE, "work")
    for _ in range(LAUNCHES):
        y.fill(1)
        if cache == "cold":
            zeros.sum()
        kernel((-(-n // 256),), (256,), (x, y, np.int32(n), np.int32(rounds)))
    cupy.cuda.Device().synchronize()


def us_in_pytorch(n: int, rounds: int, cache: str) -> float:
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA], acc_events=True) as profile:
        launch_often(n, rounds, cache)
    return float(statistics.median(event.device_time for event in profile.events() if event.name == "work"))


def us_in_nsight() -> list[float]:
    """One time for each case."""
    options = "--clock-control none --cache-control none --metrics gpu__time_duration.sum --kernel-name work"
    command = ["ncu", *options.split(), "--csv", "--print-units", "base", sys.executable, __file__, "--only-launch"]
    rows = csv.reader(subprocess.check_output(command, text=True).splitlines())
    times = [float(row[-1].replace(",", "")) / 1000 for row in rows if "gpu__time_duration.sum" in row]
    return [statistics.median(times[k : k + LAUNCHES]) for k in range(0, len(times), LAUNCHES)]


def compare_times() -> None:
    for (cache, (n, rounds)), nsight in zip(CASES, us_in_nsight(), strict=True):
        arguments = {"x": cltune.buffer("uniform(0, 1)", size="n"), "y": cltune.out(size="n"), "n": n, "rounds": rounds}
        result = cltune.tune(SOURCE, args=arguments, expected={"y": "0.5" if rounds else "x[i]"}, cache=cache, **LAUNCH)
        ours, pytorch = 1000 * result.timings[0].time_ms, us_in_pytorch(n, rounds, cache)
        print(f"{cache} n={n} rounds={rounds}: {ours:.2f} us, Nsight {nsight:.2f}, PyTorch {pytorch:.2f}", flush=True)


def microseconds_of(call: Callable[[], object]) -> float:
    """The host's time, in batches that are too short to fill the stream."""
    times = []
    for _ in range(60):
        torch.cuda.synchronize()
        began = time.perf_counter()
        for _ in range(200):
            call()
        times.append((time.perf_counter() - began) / 200 * 1e6)
    return statistics.median(times)


def compare_calls() -> None:
    n = 4096
    x, y = torch.rand(n, device="cuda"), torch.empty(n, device="cuda")
    own_x, own_y = cupy.asarray(x), cupy.asarray(y)
    ours, raw = cltune.Kernel(SOURCE, key="n", expected=lambda x: x, **LAUNCH), cupy.RawKernel(SOURCE, "work")
    calls: dict[str, Callable[[], object]] = {
        "Kernel on PyTorch's tensors": functools.partial(ours, x, y, n, 0),
        "Kernel on CuPy's arrays": functools.partial(ours, own_x, own_y, n, 0),
        "RawKernel on PyTorch's tensors": lambda: raw(
            (16,), (256,), (x.data_ptr(), y.data_ptr(), np.int32(n), np.int32(0))
        ),
        "RawKernel on CuPy's arrays, with its arguments made before": functools.partial(
            raw, (16,), (256,), (own_x, own_y, np.int32(n), np.int32(0))
        ),
    }
    for _ in range(2):
        for name, call in calls.items():
            call()
            print(f"{name}: {microseconds_of(call):.2f} us", flush=True)


def main() -> None:
    if "--only-launch" in sys.argv:
        for cache, (n, rounds) in CASES:
            launch_often(n, rounds, cache)
        return
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(isolated(Path(folder)), CLTUNE_SANITIZER="off")
        print(torch.cuda.get_device_name())
        compare_times()
        compare_calls()


if __name__ == "__main__":
    main()
