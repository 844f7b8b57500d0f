"""Compares cltune's times of CUDA kernels with those of PyTorch's profiler, and a Kernel's call with CuPy's RawKernel.

    python3 bench/cuda_times.py
"""

import functools
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cltune
import cupy
import numpy as np
import torch
from harness import FLUSH_BYTES, isolated

SOURCE = """
extern "C" __global__ void work(const float* x, float* y, int n, int rounds) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float value = x[i];
  for (int k = 0; k < rounds; ++k) value = fmaf(value, 0.5f, 0.25f);
  y[i] = value;
}"""
LAUNCH: dict[str, Any] = {"parameters": {"threads": [256]}, "global_size": "n", "local_size": "threads", "progress": False}


def profiled_us(n: int, rounds: int, cache: str) -> float:
    x, y, zeros = torch.rand(n, device="cuda"), torch.empty(n, device="cuda"), torch.zeros(FLUSH_BYTES // 4, device="cuda")
    kernel = cupy.RawKernel(SOURCE, "work")
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        for _ in range(41):
            y.fill_(1)
            if cache == "cold":
                zeros.sum()
            kernel((-(-n // 256),), (256,), (x.data_ptr(), y.data_ptr(), np.int32(n), np.int32(rounds)))
        torch.cuda.synchronize()
    return float(statistics.median(event.device_time for event in profile.events() if event.name == "work"))


def compare_times() -> None:
    for cache in ("cold", "warm"):
        for n, rounds in ((256, 0), (1 << 16, 4000), (1 << 22, 0), (1 << 24, 0), (1 << 22, 400), (1 << 26, 200)):
            arguments = {"x": cltune.buffer("uniform(0, 1)", size="n"), "y": cltune.out(size="n"), "n": n, "rounds": rounds}
            expected = {"y": "0.5" if rounds else "x[i]"}
            result = cltune.tune(SOURCE, args=arguments, expected=expected, cache=cache, **LAUNCH)
            ours, theirs = 1000 * result.timings[0].time_ms, profiled_us(n, rounds, cache)
            print(f"{cache} n={n} rounds={rounds}: {ours:.2f} us, profiler {theirs:.2f} us, {ours - theirs:+.2f} us", flush=True)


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
    calls = {
        "Kernel on PyTorch's tensors": functools.partial(ours, x, y, n, 0),
        "Kernel on CuPy's arrays": functools.partial(ours, own_x, own_y, n, 0),
        "RawKernel on PyTorch's tensors": lambda: raw((16,), (256,), (x.data_ptr(), y.data_ptr(), np.int32(n), np.int32(0))),
        "RawKernel on CuPy's arrays, with its arguments made before": functools.partial(raw, (16,), (256,), (own_x, own_y, np.int32(n), np.int32(0))),
    }
    for _ in range(2):
        for name, call in calls.items():
            call()
            print(f"{name}: {microseconds_of(call):.2f} us", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(isolated(Path(folder)), CLTUNE_SANITIZER="off")
        print(torch.cuda.get_device_name())
        compare_times()
        compare_calls()


if __name__ == "__main__":
    main()
