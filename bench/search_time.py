"""Compares how soon cltune and Kernel Tuner meet a configuration within 2% of the best that either finds.

Both search the same space with empty compiler caches, and time with warm device caches. Only cltune verifies, and only
its time includes starting the process. Kernel Tuner uses one core, so its searches run at once, and take turns at the
device with their clocks stopped. The best finds of all searches are then timed side by side in plain PyOpenCL.
Needs NumPy, PyOpenCL and Kernel Tuner.
"""

import json
import multiprocessing
import os
import re
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import careful
import stored_spaces
import workloads
from harness import Result, argument_parser, describe, follow, isolated, opencl_device
from peer_search import best_finds, peer_in_turns, report

SPACES = {"gemm": stored_spaces.gemm, "convolution": stored_spaces.convolution}
LAUNCHES = {"gemm": workloads.gemm_launch, "convolution": workloads.convolution_launch}
WORKLOADS = {"gemm": workloads.gemm, "convolution": workloads.unrolled_convolution}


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
    # It takes the local size only from parameters. A tied one would spoil most of its crossovers and mutations.
    local_size = mock.patch("kernel_tuner.util.get_thread_block_dimensions", lambda p, _=None: (*launch(p).local, 1))
    with local_size, peer_in_turns(search.folder, search.seconds, space["parameters"], seed) as results:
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

    finds = best_finds(ours, theirs)
    workload = WORKLOADS[arguments.case](finds, n)
    careful.build_ahead(device, workload)
    times_ms = careful.measure(careful.Timer(device), workload, False, arguments.rounds)
    report(ours, theirs, finds, times_ms, arguments.peer_time)


if __name__ == "__main__":
    main()
