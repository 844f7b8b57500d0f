"""Compares what cltune finds for gemm.json in a short time with what Kernel Tuner's genetic algorithm finds in longer.

Both search the same space with empty compiler caches, and time with warm device caches. Only cltune verifies. The two
winners are then timed side by side in plain PyOpenCL. Needs NumPy, PyOpenCL and Kernel Tuner.
"""

import json
import multiprocessing
import os
import random
import re
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any
from unittest import mock

import careful
import numpy as np
import workloads
from harness import SPACES, argument_parser, cltune, describe, isolated, opencl_device, spell

SPACE = SPACES / "gemm.json"


def workload_for(configurations: list[dict[str, Any]], n: int) -> workloads.Workload:
    return workloads.gemm(configurations, workloads.uniform(n * n, 1, -1), workloads.uniform(n * n, 2, -1), n)


def genetic_search(environment: dict[str, str], device_name: str, n: int, seconds: float) -> tuple[dict[str, Any], int]:
    """Kernel Tuner's winner, and how many configurations it measured."""
    os.environ.update(environment)
    warnings.simplefilter("ignore")
    import kernel_tuner

    space = json.loads(SPACE.read_text())
    workload = workload_for([], n)
    platform, device = opencl_device(device_name)
    random.seed(0)
    np.random.seed(0)

    def local_size(p: dict[str, Any], _names: object = None) -> tuple[int, int, int]:
        return (p["TILE_M"] // p["ITEM_M"]) * (p["TILE_N"] // p["ITEM_N"]), 1, 1

    # It takes the local size only from parameters. A tied one would spoil most of its crossovers and mutations.
    with mock.patch("kernel_tuner.util.get_thread_block_dimensions", local_size):
        results, _ = kernel_tuner.tune_kernel(
            "gemm",
            workload.source,
            (n, n),
            workload.arguments,
            space["parameters"],
            restrictions=[re.sub(r"\bitems\b", f"({space['variables']['items']})", c) for c in space["constraints"]],
            grid_div_x=["TILE_N"],
            grid_div_y=["TILE_M"],
            strategy="genetic_algorithm",
            strategy_options={"time_limit": seconds, "max_fevals": 10**6},
            lang="OpenCL",
            platform=platform,
            device=device,
            quiet=True,
        )
    timed = [row for row in results if isinstance(row.get("time"), float | np.floating)]
    best = min(timed, key=lambda row: row["time"])
    distinct = {tuple(row[name] for name in space["parameters"]) for row in results}
    return {name: int(best[name]) for name in space["parameters"]}, len(distinct)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--size", type=int, default=4096)
    parser.add_argument("--time", type=float, default=20, help="seconds for cltune")
    parser.add_argument("--peer-time", type=float, default=120, help="seconds for Kernel Tuner")
    parser.add_argument("--rounds", type=int, default=50, help="of the measurement side by side")
    parser.add_argument("--keep", type=Path, help="a new folder for cltune's database, which is otherwise removed")
    arguments = parser.parse_args()
    n = arguments.size
    with tempfile.TemporaryDirectory() as folder:
        options = ("--set", f"n={n}", "--time", arguments.time, "--cache", "warm")
        ours = cltune(arguments.cltune, isolated(arguments.keep or Path(folder) / "ours"), "run", SPACE, *options)
        device = ours.output["device"]
        print(f"cltune on {device}: {describe(ours)}; best {ours.output['best']['time_ms']:.4f} ms", flush=True)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            search = pool.submit(genetic_search, isolated(Path(folder) / "peer"), device, n, arguments.peer_time)
            theirs, their_count = search.result()
    winners = [ours.output["best"]["parameters"], theirs]
    times = careful.measure(careful.Timer(device), workload_for(winners, n), False, arguments.rounds)
    rows = (("cltune", arguments.time, ours.output["measured"]), ("Kernel Tuner", arguments.peer_time, their_count))
    for (name, seconds, count), winner, ms in zip(rows, winners, times, strict=True):
        print(f"{name:13}{seconds:4.0f} s, {count:4} configurations: {ms:.4f} ms  {' '.join(spell(winner))}")
    print(f"cltune's winner is {times[1] / times[0]:.3f}x as fast")


if __name__ == "__main__":
    main()
