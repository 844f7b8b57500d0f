"""Compares how soon cltune and Kernel Tuner come within 2% of the best, on T1 files for CUDA.

    python3 bench/t1_search_time.py FILE.json:SECONDS:PEER_SECONDS ...

Both search with empty compiler caches, time with warm device caches, and verify every result against the default
configuration's output, or the first one's. Only cltune's time includes starting the process and making the data. Kernel
Tuner uses one core, so all its searches run at once, and take turns at the device with their clocks stopped.
cltune then times the best finds of all searches in one run. Needs NumPy, Kernel Tuner and CuPy.
"""

import itertools
import json
import multiprocessing
import os
import subprocess
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from harness import Result, argument_parser, cltune, describe, follow, isolated
from peer_search import best_finds, peer_in_turns, report

ATOL = 1e-3
DTYPES = {"float": np.float32, "double": np.float64, "uchar": np.uint8, "int": np.int32}


@dataclass(frozen=True)
class Case:
    t1_file: Path
    space_file: Path
    seconds: float
    peer_seconds: float


def convert(program: Path, argument: str, folder: Path) -> Case:
    name, seconds, peer_seconds = argument.split(":")
    case = Case(Path(name), folder / Path(name).name, float(seconds), float(peer_seconds))
    subprocess.run([program, "init", name, "-o", case.space_file], check=True, capture_output=True)
    space = json.loads(case.space_file.read_text())
    space["variables"] = space.pop("problem")  # Such kernels have their sizes in their source.
    outputs = [name for name, buffer in space["buffers"].items() if buffer["access"] != "in"]
    space["check"] = [{"buffer": name, "kernel": space["launch"]["kernel"], "atol": ATOL} for name in outputs]
    case.space_file.write_text(json.dumps(space))
    return case


def array_for(buffer: dict[str, Any], sizes: dict[str, int]) -> Any:
    count, rng = eval(str(buffer["size"]), dict(sizes)), np.random.default_rng(0)
    names = {
        "i": np.arange(count),
        "normal": lambda mean, deviation: rng.normal(mean, deviation, count),
        "randint": lambda least, most: rng.integers(least, most, count),
    }
    return np.broadcast_to(eval(str(buffer["fill"]), sizes | names), count).astype(DTYPES[buffer["type"]])


def peer_results(case: Case, strategy: str, seed: int) -> list[Result]:
    folder = case.space_file.parent
    os.environ.update(isolated(folder / f"peer-{case.t1_file.stem}-{seed}"))
    warnings.simplefilter("ignore")
    import kernel_tuner

    space, kernel = json.loads(case.space_file.read_text()), json.loads(case.t1_file.read_text())["KernelSpecification"]
    source, lists = folder / space["source"], {name: eval(values) for name, values in space["parameters"].items()}
    arrays = {name: array_for(buffer, space["variables"]) for name, buffer in space["buffers"].items()}
    # It has no stand-in for the header that sources for both HIP and CUDA include.
    text = source.read_text().replace('#include "hip/hip_runtime.h"', "")
    call = (kernel["KernelName"], text, kernel["ProblemSize"], [arrays[name] for name in space["launch"]["args"]])
    symbols = [name for name, buffer in space["buffers"].items() if buffer.get("symbol")]
    options = {
        "grid_div_x": kernel["GridDivX"],
        "grid_div_y": kernel["GridDivY"],
        "cmem_args": {name: arrays[name] for name in symbols if "__constant__" in text},
        "compiler_options": [f"-I{source.resolve().parent}"],
        "lang": "cupy",  # Its other back end overlooks a launch with too many registers, and then fails to verify.
        "quiet": True,
    }
    points = (dict(zip(lists, values, strict=True)) for values in itertools.product(*lists.values()))
    first = next(point for point in points if all(eval(text, dict(point)) for text in space["constraints"]))
    outputs = kernel_tuner.run_kernel(*call, space.get("default", first), **options)
    checked = [check["buffer"] for check in space["check"]]
    answer = [one if name in checked else None for name, one in zip(space["launch"]["args"], outputs, strict=True)]
    with peer_in_turns(folder, case.peer_seconds, lists, seed) as results:
        search = {"strategy": strategy, "strategy_options": {"max_fevals": 5000}, "restrictions": space["constraints"]}
        kernel_tuner.tune_kernel(*call, lists, answer=answer, atol=ATOL, **search, **options)
    return results


def times_of(program: Path, case: Case, finds: list[dict[str, int]]) -> list[float]:
    space, environment = json.loads(case.space_file.read_text()), isolated(case.space_file.with_suffix(""))
    wanted = [*finds, *([space["default"]] if "default" in space else [])]
    space["constraints"] += [" or ".join(" and ".join(f"{k} == {v}" for k, v in one.items()) for one in wanted)]
    case.space_file.write_text(json.dumps(space))
    cltune(program, environment, "run", case.space_file, "--cache", "warm", "--strategy", "exhaustive")
    rows = cltune(program, environment, "results", case.space_file, "--cache", "warm").output
    return [next(row["time_ms"] for row in rows if find.items() <= row["parameters"].items()) for find in finds]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("cases", nargs="+", help="a T1 file, and the seconds for each of the two tuners' searches")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--peer-strategy", default="adaptive_tabu_greywolf")
    arguments = parser.parse_args()
    program, seeds = arguments.cltune, range(arguments.seeds)
    with tempfile.TemporaryDirectory() as name:
        cases = [convert(program, argument, Path(name)) for argument in arguments.cases]
        ours: dict[Case, list[list[Result]]] = {case: [] for case in cases}
        for case, seed in itertools.product(cases, seeds):
            environment = isolated(Path(name, f"{case.t1_file.stem}-{seed}"))
            flags = ("--time", case.seconds, "--cache", "warm", "--seed", seed)
            run, results = follow(program, environment, case.space_file, *flags)
            print(f"cltune on {run.output['device']}, {case.t1_file.name}: {describe(run)}", flush=True)
            ours[case].append(results)
        with ProcessPoolExecutor(len(cases) * len(seeds), multiprocessing.get_context("spawn")) as pool:
            started = [[pool.submit(peer_results, case, arguments.peer_strategy, k) for k in seeds] for case in cases]
        for case, searches in zip(cases, started, strict=True):
            theirs = [search.result() for search in searches]
            finds = best_finds(ours[case], theirs)
            report(ours[case], theirs, finds, times_of(program, case, finds), case.peer_seconds)


if __name__ == "__main__":
    main()
