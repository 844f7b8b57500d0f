"""Compares how soon cltune and Kernel Tuner meet a configuration within 2% of the best that either finds.

Both search the same space with empty compiler caches, and time with warm device caches. Only cltune verifies, and only
its time includes starting the process. Kernel Tuner uses one core, so its searches run at once, and take turns at the
device with their clocks stopped. The best finds of all searches are then timed side by side in plain PyOpenCL.
Needs NumPy, PyOpenCL and Kernel Tuner.
"""

import fcntl
import json
import math
import multiprocessing
import os
import random
import re
import statistics
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import careful
import numpy as np
import stored_spaces
import workloads
from harness import Result, argument_parser, describe, follow, isolated, opencl_device, spell

SPACES = {"gemm": stored_spaces.gemm, "convolution": stored_spaces.convolution}
LAUNCHES = {"gemm": workloads.gemm_launch, "convolution": workloads.convolution_launch}
WORKLOADS = {"gemm": workloads.gemm, "convolution": workloads.unrolled_convolution}
NEAR = 1.02
WORTH_TIMING_AGAIN = 1.06


class OutOfTime(BaseException):
    """Ends a search from inside Kernel Tuner."""


@dataclass(frozen=True)
class PeerSearch:
    case: str
    n: int
    folder: Path  # which holds the space
    device_name: str
    strategy: str
    seconds: float


def peer_results(search: PeerSearch, seed: int) -> list[Result]:
    os.environ.update(isolated(search.folder / f"peer-{seed}"))
    warnings.simplefilter("ignore")
    import kernel_tuner

    space = json.loads((search.folder / "space.json").read_text())
    restrictions = space["constraints"]
    for name, value in space.get("variables", {}).items():
        restrictions = [re.sub(rf"\b{name}\b", f"({value})", text) for text in restrictions]
    workload = WORKLOADS[search.case]([], search.n)
    launch: Any = partial(LAUNCHES[search.case], search.n)
    platform, device = opencl_device(search.device_name)
    random.seed(seed)
    np.random.seed(seed)
    results = []
    benchmark = kernel_tuner.core.DeviceInterface.benchmark
    start = time.perf_counter()

    def benchmark_in_turn(interface: Any, function: Any, values: Any, instance: Any, *rest: Any, **named: Any) -> Any:
        nonlocal start
        asked = time.perf_counter()
        if asked - start > search.seconds:
            raise OutOfTime
        with (search.folder / "turn").open("w") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            start += time.perf_counter() - asked
            found = benchmark(interface, function, values, instance, *rest, **named)
        if isinstance(found.get("time"), float | np.floating):
            parameters = {name: int(instance.params[name]) for name in space["parameters"]}
            results.append(Result(time.perf_counter() - start, parameters, float(found["time"])))
        return found

    # It takes the local size only from parameters. A tied one would spoil most of its crossovers and mutations.
    local_size = mock.patch("kernel_tuner.util.get_thread_block_dimensions", lambda p, _=None: (*launch(p).local, 1))
    in_turn = mock.patch("kernel_tuner.core.DeviceInterface.benchmark", benchmark_in_turn)
    with local_size, in_turn, suppress(OutOfTime):
        kernel_tuner.tune_kernel(
            search.case,
            workload.source,
            lambda p: tuple(items // size for items, size in zip(launch(p).items, launch(p).local, strict=True)),
            workload.arguments,
            space["parameters"],
            restrictions=restrictions,
            grid_div_x=[],
            grid_div_y=[],
            strategy=search.strategy,
            strategy_options={"max_fevals": 1000},
            lang="OpenCL",
            platform=platform,
            device=device,
            quiet=True,
        )
    return results


def leaders_in(results: list[Result]) -> list[Result]:
    """The results that were the best so far, or within the noise of it."""
    return [one for k, one in enumerate(results) if one.time_ms <= 1.005 * min(r.time_ms for r in results[: k + 1])]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("case", choices=SPACES)
    parser.add_argument("--size", type=int, default=4096)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--time", type=float, default=15, help="seconds for each of cltune's searches")
    parser.add_argument("--peer-time", type=float, default=300, help="seconds for each of Kernel Tuner's")
    parser.add_argument("--peer-strategy", default="adaptive_tabu_greywolf")
    parser.add_argument("--rounds", type=int, default=30, help="of the measurement side by side")
    arguments = parser.parse_args()
    n, seeds = arguments.size, range(arguments.seeds)
    ours = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        common = (SPACES[arguments.case](folder, n), "--time", arguments.time, "--cache", "warm")
        for seed in seeds:
            run, results = follow(arguments.cltune, isolated(folder / str(seed)), *common, "--seed", seed)
            print(f"cltune on {run.output['device']}: {describe(run)}", flush=True)
            ours.append(results)
        device = run.output["device"]
        search = PeerSearch(arguments.case, n, folder, device, arguments.peer_strategy, arguments.peer_time)
        with ProcessPoolExecutor(len(seeds), multiprocessing.get_context("spawn")) as pool:
            theirs = list(pool.map(partial(peer_results, search), seeds))

    finds: list[dict[str, int]] = []
    for searches in (ours, theirs):
        leaders = [one for results in searches for one in leaders_in(results)]
        for one in leaders:
            if one.time_ms <= WORTH_TIMING_AGAIN * min(r.time_ms for r in leaders) and one.parameters not in finds:
                finds.append(one.parameters)
    print(f"Timing the {len(finds)} best finds side by side", flush=True)
    workload = WORKLOADS[arguments.case](finds, n)
    careful.build_ahead(device, workload)
    times_ms = careful.measure(careful.Timer(device), workload, False, arguments.rounds)
    near = [find for find, ms in zip(finds, times_ms, strict=True) if ms <= NEAR * min(times_ms)]
    print(f"The best takes {min(times_ms):.4f} ms: {' '.join(spell(finds[times_ms.index(min(times_ms))]))}")

    def median_seconds(tuner: str, searches: list[list[Result]]) -> float:
        seconds = [next((one.seconds for one in results if one.parameters in near), math.inf) for results in searches]
        for results, after in zip(searches, seconds, strict=True):
            best_ms = min((one.time_ms for one in results), default=math.inf)
            print(f"{tuner:13}{len(results):5} correct, the best {best_ms:.4f} ms; within 2% after {after:.1f} s")
        return statistics.median(seconds)

    our_seconds, their_seconds = median_seconds("cltune", ours), median_seconds("Kernel Tuner", theirs)
    ratio = min(their_seconds, arguments.peer_time) / our_seconds
    bound = "more than " if math.isinf(their_seconds) else ""
    print(f"By the medians, cltune is {bound}{ratio:.1f}x as soon" if ratio else "Most of cltune's searches fell short")


if __name__ == "__main__":
    main()
