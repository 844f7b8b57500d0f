"""Runs one Kernel Tuner script through Kernel Tuner and through cltune.kernel_tuner, with empty compiler caches.

    python3 bench/peer_script.py [--side 4096] [--platform 0] [--lang nvcuda]

The script tunes a filter in 108 distinct builds. Both winners are then timed in turn by Kernel Tuner. With --lang, the
filter is in CUDA, and Kernel Tuner uses that back end.
"""

import argparse
import functools
import importlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from harness import isolated

SOURCE = """
__kernel void filter(__global float* out, __global const float* in, __constant float* weights, int side) {
  int left = get_group_id(0) * block_size_x * COLUMNS + get_local_id(0);
  int top = (get_group_id(1) * block_size_y + get_local_id(1)) * ROWS;
  float sums[ROWS][COLUMNS] = {{0}};
  #pragma unroll
  for (int v = 0; v < 7; ++v)
    #pragma unroll
    for (int u = 0; u < 7; ++u)
      #pragma unroll
      for (int k = 0; k < ROWS * COLUMNS; ++k) {
        int x = left + k % COLUMNS * block_size_x, y = top + k / COLUMNS;
        sums[k / COLUMNS][k % COLUMNS] += weights[7 * v + u] * in[(y + v) * (side + 6) + x + u];
      }
  #pragma unroll
  for (int k = 0; k < ROWS * COLUMNS; ++k)
    out[(top + k / COLUMNS) * side + left + k % COLUMNS * block_size_x] = sums[k / COLUMNS][k % COLUMNS];
}
"""
IN_CUDA = {"__kernel": 'extern "C" __global__', "__global ": "", "__constant": "const"}
IN_CUDA |= {
    f"get_{word}_id({k})": f"{name}Idx.{axis}"
    for word, name in (("group", "block"), ("local", "thread"))
    for k, axis in enumerate("xy")
}
LISTS = {"block_size_x": [16, 32, 64], "block_size_y": [1, 2, 4], "COLUMNS": [1, 2, 4], "ROWS": [1, 2, 4, 8]}


def script(module: str, side: int, platform: int, lang: str | None, lists: dict[str, list[int]]) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    picture, weights = rng.random((side + 6, side + 6), np.float32), rng.random((7, 7), np.float32)
    answer = sum(weights[v, u] * picture[v : v + side, u : u + side] for v in range(7) for u in range(7))
    tune_kernel = importlib.import_module(module).tune_kernel
    began = time.perf_counter()
    results, environment = tune_kernel(
        "filter",
        functools.reduce(lambda text, words: text.replace(*words), IN_CUDA.items() if lang else (), SOURCE),
        (side, side),
        [np.zeros((side, side), np.float32), picture, weights, np.int32(side)],
        lists,
        grid_div_x=["block_size_x", "COLUMNS"],
        grid_div_y=["block_size_y", "ROWS"],
        answer=[answer, None, None, None],
        atol=1e-4,
        platform=platform,
        lang=lang,
        quiet=True,
    )
    best = environment["best_config"]
    return {
        "seconds": time.perf_counter() - began,
        "results": len(results),
        "device": environment["device_name"],
        "winner": {name: best[name] for name in lists},
        "time_ms": best["time"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=4096, help="a multiple of 256")
    parser.add_argument("--platform", type=int, default=0)
    parser.add_argument("--lang", choices=["nvcuda", "cupy"])
    parser.add_argument("--module", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.module:
        print(json.dumps(script(arguments.module, arguments.side, arguments.platform, arguments.lang, LISTS)))
        return
    runs = {}
    for module in ("kernel_tuner", "cltune.kernel_tuner"):
        with tempfile.TemporaryDirectory() as folder:
            variables = isolated(Path(folder))
            printed = subprocess.check_output([sys.executable, *sys.argv, "--module", module], env=variables)
        runs[module] = json.loads(printed.splitlines()[-1])
        print(module, runs[module], flush=True)
    if len({run["device"] for run in runs.values()}) > 1:
        sys.exit("The tuners chose different devices.")
    print(f"{runs['kernel_tuner']['seconds'] / runs['cltune.kernel_tuner']['seconds']:.1f}x faster")
    times: dict[str, list[float]] = {module: [] for module in runs}
    for _ in range(5):
        for module, run in runs.items():
            lists = {name: [value] for name, value in run["winner"].items()}
            times[module].append(
                script("kernel_tuner", arguments.side, arguments.platform, arguments.lang, lists)["time_ms"]
            )
    for module, samples in times.items():
        print(f"{module}'s winner: {statistics.median(samples):.4f} ms")


if __name__ == "__main__":
    main()
